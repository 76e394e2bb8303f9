import os
import re
import subprocess

import pytest

from support import BUILDS, ROOT, need

# A folder may include only itself and the folders on rows above its own.
LAYERS = ["base", "math", "model", "dialects", "meaning", "formats store simulation probe", "collect fleet stacks",
          "study", "patterns", "placement diagnosis behaviour", "incidents", "document", "load saved", "watch",
          "commands", "api serve", "cli", "mpi"]
C_FILES = sorted(str(path.relative_to(ROOT)) for folder in ("src", "include", "tests", "examples", "bench")
                 for path in (ROOT / folder).rglob("*.[ch]"))
C_FOLDERS = sorted({os.path.dirname(path) for path in C_FILES if path.endswith(".c")})
# The analyzer's own budget for a shallow run. Its default takes a quarter of the whole test run.
PATH_BUDGET = [f"--extra-arg={word}" for word in ("-Xclang", "-analyzer-config", "-Xclang", "max-nodes=75000")]


def lint(program, *words):
    environment = {**os.environ, "NODE_PATH": "/usr/share/nodejs:/usr/lib/nodejs"}
    done = subprocess.run([need(program), *words], cwd=ROOT, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr


def test_folders_include_only_what_lies_above_them():
    row = {folder: number for number, layer in enumerate(LAYERS) for folder in layer.split()}
    for path in (ROOT / "src").rglob("*.[ch]"):
        own = path.relative_to(ROOT / "src").parts[0]
        for other in re.findall(r'#include "([^/"]*)', path.read_text()):
            assert other == own or row[other] < row[own], f"{path} includes {other}"


@pytest.mark.parametrize("words", [
    ["clang-format", "--dry-run", "--Werror", *C_FILES],
    ["shellcheck", "-x", "check", "quickstart", ".ci/run", "scripts/packages.sh", "bench/run", "bench/watch",
     "examples/whorl.sbatch"],
    ["/usr/bin/eslint", "--format", "unix", "web"],
    ["/usr/bin/tsc", "-p", "web"],
    ["/usr/bin/flake8", ".", "examples/record"],
    ["/usr/bin/mypy", "bench", "examples", "examples/record", "build-check/plain/python/whorl"],
], ids=lambda words: os.path.basename(words[0]))
def test_linter(words):
    lint(*words)


@pytest.mark.parametrize("folder", C_FOLDERS)
def test_clang_tidy(folder, pytestconfig):
    """One file at a time: given several, clang-tidy 14 loses track of va_start."""
    checks = "" if pytestconfig.getoption("--full") else "-clang-analyzer-*"
    for path in (ROOT / folder).glob("*.c"):
        lint("clang-tidy", "--quiet", f"--checks={checks}", *PATH_BUDGET, "-p", BUILDS["plain"], path)


def test_all_headers_go_together(tmp_path):
    """No two of them give one name different meanings."""
    headers = sorted(path.relative_to(ROOT / "src") for path in (ROOT / "src").rglob("*.h"))
    (tmp_path / "all.c").write_text("".join(f'#include "{header}"\n' for header in headers))
    flags = subprocess.check_output([need("pkg-config"), "--cflags", "libxml-2.0"], text=True).split()
    flags += ["-Isrc", "-Iinclude"]
    lint("gcc", "-std=c17", "-D_GNU_SOURCE", "-Werror", "-fsyntax-only", *flags, tmp_path / "all.c")
