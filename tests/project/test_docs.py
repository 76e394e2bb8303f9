"""Follows the manual's links, and runs its commands: all but those that ONLY_PARSED and NOT_RUN match."""
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from serving import Server
from support import BUILDS, ROOT, T0, Whorl
from watched import watched_store

PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in (ROOT / "docs").rglob("*.md"))]

# Their words are held against the option tables.
ONLY_PARSED = {
    r"(sudo )?whorl collect ": "needs a server, or root",
    r"whorl serve ": "never ends, and takes a fixed port",
    r"whorl watch ": "needs a process",
    r"mpirun ": "needs ranks",
}
PAGES_ONLY_PARSED = {"docs/benchmarks.md": "needs the public data", "docs/scale.md": "takes minutes"}
# These do not call whorl's command. Only their syntax is checked here, and that the scripts exist.
NOT_RUN = {
    r"\./quickstart|cpack |(sudo )?cmake --install |sudo apt install ": "test_release.py has these",
    r"\./check|(python3 )?bench/": "the tests and benchmarks themselves",
    r"cc ": "test_install.py has this",
    r"pip ": "test_pip.py has these",
    r"curl ": "test_the_urls_are_answered has these",
    r"sudo examples/record": "needs root and four servers",
    r"read -rs ": "asks for a password",
}
# Flags of other programs that the prose names.
FOREIGN_FLAGS = {"--quick", "--full", "--pairs", "--bind-to", "--period", "--live", "--bytes", "--mem-adv",
                 "--no-headers", "--top-cpu"}


def parts(page):
    """Its prose, and the lines of its shell blocks."""
    text = (ROOT / page).read_text()
    blocks = re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S)
    return re.sub(r"^```.*?^```", "", text, flags=re.M | re.S), "".join(blocks).replace("\\\n", "").splitlines()


def anchors(page):
    """As GitHub makes them. A heading that comes twice gives none, since a link to it could mean either."""
    names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
             for heading in re.findall(r"^#+ (.*)", parts(page)[0], re.M)]
    return {name for name in names if names.count(name) == 1}


def links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", parts(page)[0]):
        yield ((ROOT / page).parent / path).resolve() if path else ROOT / page, anchor


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    assert page == "README.md" or (ROOT / page, "") in links("README.md"), "The README's index lacks it."
    for target, anchor in links(page):
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{target}#{anchor}"


def test_the_pages_that_the_sources_name_exist():
    named = subprocess.check_output(["grep", "-rIohE", r"\bdocs/[a-z/]+\.md", "src", "include", "web", "bench",
                                     "examples", "schemas"], cwd=ROOT, text=True)
    assert set(named.split()) <= set(PAGES)


def write_usage(path, first_day, days):
    kinds = {"web": (2000, 2048, 20), "db": (6000, 12000, 5)}
    random, rows = np.random.default_rng(first_day), []
    for kind, levels in kinds.items():
        for number in range(1, 7):
            for step, (cpu, memory, latency) in enumerate(levels * random.lognormal(0, .1, (days * 144, 3))):
                rows.append(f"{T0 + first_day * 86400 + step * 600},{kind}-{number},esx-{number % 3},prod,"
                            f"{cpu:.0f},{memory:.0f},{latency:.1f},10400,16384\n")
    path.parent.mkdir(exist_ok=True)
    path.write_text("time,vm,host,cluster,CPU usage [MHz],Memory usage [MiB],latency [ms],CPU capacity [MHz],"
                    "Memory capacity [MiB]\n" + "".join(rows))


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A small, made-up input of each name that the manual uses."""
    whorl = Whorl(BUILDS["plain"], tmp_path_factory.mktemp("inputs"))
    for names, first_day, days in ("exports vms march runs .", 0, 3), ("april next-week new-runs", 31, 1):
        for name in names.split():
            write_usage(whorl.folder / name / "usage.csv", first_day, days)
    entities = [(f"{kind}-{number}", kind, f"esx-{number % 3}") for kind in ("web", "db") for number in range(1, 7)]
    tables = {
        "owners.csv": ["entity,owner", *(f"{name},finance" for name, _, _ in entities)],
        "names.csv": ["entity,workload", *(f"{name},{kind}" for name, kind, _ in entities)],
        "now.csv": ["entity,host", *(f"{name},{host}" for name, _, host in entities)],
        "hosts.csv": ["name,cpu,memory", *(f"esx-{number},80GHz,256GiB" for number in range(4))],
        "vHost.csv": ["Host,Speed,# Cores,# Memory", *(f"esx-{number},2600,32,262144" for number in range(3))],
        "vInfo.csv": ["VM,Powerstate,CPUs,Memory,Host",
                      *(f"{name},poweredOn,4,16384,{host}" for name, _, host in entities)],
    }
    for name, rows in tables.items():
        whorl.write(name, "\n".join(rows) + "\n")
    for store in "fleet.whorl", "here.whorl", "vms.whorl":  # In place of what `collect` would fetch.
        whorl.run("import", store, "exports")
    for store in "redis.whorl", "old.whorl", "new.whorl":  # And of what `watch` would record.
        watched_store(whorl, store)
    shutil.copytree(ROOT / "examples", whorl.folder / "examples")
    return whorl.folder


def assert_parses(whorl, line):
    """--help is heeded only once all the other words have passed."""
    words = shlex.split(re.split(r" [>|]| &&", line)[0], comments=True)
    command, *rest = words[next(i for i, word in enumerate(words) if Path(word).name in ("whorl", "whorl-mpi")) + 1:]
    done = whorl.attempt(command, "--help", *rest)
    assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", [page for page in PAGES if parts(page)[1]])
def test_commands_run_in_order(page, inputs, plain_whorl, tmp_path):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    environment = {**os.environ, "PATH": f"{BUILDS['plain']}:{os.environ['PATH']}"}
    for line in parts(page)[1]:
        if any(re.match(pattern, line) for pattern in NOT_RUN):
            subprocess.run(["bash", "-n", "-c", line], check=True)
            assert all((ROOT / path).exists() for path in re.findall(r"\b(?:bench|examples)/[\w.]+", line)), line
        elif page in PAGES_ONLY_PARSED or any(re.match(pattern, line) for pattern in ONLY_PARSED):
            assert_parses(plain_whorl, line)
        else:
            done = subprocess.run(["bash", "-o", "pipefail", "-ec", line], cwd=tmp_path, env=environment, text=True,
                                  capture_output=True, stdin=subprocess.DEVNULL, timeout=300)
            assert done.returncode in ((0, 3) if "--fail-on-findings" in line else (0,)), f"{line}\n{done.stderr}"


def test_the_prose_names_only_commands_and_flags_that_exist(plain_whorl):
    spans = {" ".join(span.split()) for page in PAGES for span in re.findall(r"`([^`]+)`", parts(page)[0])}
    known = set(re.findall(r"--[\w-]+", plain_whorl.run("help", "bash").stdout))
    assert {flag for span in spans for flag in re.findall(r"(?<!\S)--\w[\w-]*", span)} - known <= FOREIGN_FLAGS
    for span in spans:
        if re.match(r"whorl [a-z]", span):
            assert_parses(plain_whorl, span)


def test_the_urls_are_answered(inputs, plain_whorl):
    paths = [path for page in PAGES for line in parts(page)[1] for path in re.findall(r"^curl .*:8475([^'\s]+)", line)]
    assert paths
    with Server(plain_whorl, inputs / "fleet.whorl", "--labels", inputs / "owners.csv") as server:
        for path in paths:
            answer = server.get(path)
            assert answer.status == 200, f"{path}\n{answer.text}"


def test_the_tutorial_finds_what_it_says(plain_whorl):
    first = {}
    for line in parts("docs/tutorial.md")[1]:
        first.setdefault(line.split()[1], line.split()[1:])
    plain_whorl.run(*first["simulate"])
    assert len(plain_whorl.json(*first["groups"])["groups"]) == 6
    assert [outlier["entity"] for outlier in plain_whorl.json(*first["outliers"])["outliers"]] == ["web-001"]
    suspect = plain_whorl.json(*first["explain"])["suspects"][0]
    assert (suspect["entity"], suspect["metric"], suspect["finding"]) == ("web-001", "Disk write", True)
