"""A process gets names however it was started, or its user is told why not."""
import json
import shutil
import subprocess
import sys

import pytest

from support import BUILDS, ROOT, need

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("perf")]


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", 'sleep 0.3; exec "$@"', "sh"], ["sh", "-c", '"$@"; exit', "sh"]],
                         ids=["direct", "exec", "fork"])
def test_a_jvm_that_whorl_starts_has_names(plain_whorl, start, tmp_path, wrapper):
    subprocess.check_call([need("javac"), "-d", tmp_path, ROOT / "tests/probe/Known.java"])
    watching = start(*plain_whorl.command("watch", "-o", "json", "--", *wrapper, need("java"), "-Xint",
                                          "-cp", tmp_path, "Known", 60))
    events = (json.loads(line) for line in watching.stdout if line != "ready\n")
    assert any("Known." in event["reason"] for event in events)


def test_a_jvm_of_another_make_is_told_of(start, watch, tmp_path):
    library = shutil.copy(BUILDS["plain"] / "tests/libfailing_disk.so", tmp_path / "libjvm.so")
    process = start(sys.executable, "-c", "import ctypes, sys; input(); ctypes.CDLL(sys.argv[1])\nwhile True: pass",
                    library)
    watching = watch(process.pid)
    print(file=process.stdin, flush=True)
    assert f"{library} is not HotSpot" in watching.until("notice")["reason"]
