"""Stacks of small programs whose calls are known."""
import json
import shutil
import subprocess

import pytest

from support import BUILDS, ROOT, need

CALLS = ["inner", "shop::Cart::total", "outer"]
pytestmark = pytest.mark.usefixtures("perf")


@pytest.fixture
def stacks_of(build, start):
    def record(process):
        recorder = start(build / "tests/snapshots", "record", process.pid, 0, 300)
        recorder.stdout.readline()
        print(file=process.stdin, flush=True)  # Only now does a late program start its work.
        stacks = [stack[1:] for line in recorder.stdout for stack in json.loads(line)[4]]
        assert recorder.wait() == 0
        return stacks
    return record


def share_with(stacks, calls):
    return sum([name for name in stack if name in calls] == calls for stack in stacks) / len(stacks)


@pytest.mark.parametrize("mode, calls", [("", [*CALLS, "main"]), ("signal", [*CALLS, "handler", "raise", "main"]),
                                         ("late-thread", CALLS), ("late-child", [*CALLS, "main"])])
def test_native_stacks_are_whole(known, stacks_of, mode, calls):
    stacks = stacks_of(known(mode))
    assert share_with(stacks, calls) > 0.95
    assert any("clock_gettime" in str(name) for stack in stacks for name in stack)


def test_a_stripped_and_deleted_binary_keeps_its_functions_apart(known, stacks_of, tmp_path):
    symbols = subprocess.check_output([need("nm"), "-C", BUILDS["plain"] / "tests/known"], text=True)
    starts = {line.split()[2].split("(")[0]: int(line.split()[0], 16) for line in symbols.splitlines()
              if line[0] != " "}
    subprocess.check_call([need("strip"), shutil.copy(BUILDS["plain"] / "tests/known", tmp_path / "bare")])
    process = known("", tmp_path / "bare")
    (tmp_path / "bare").unlink()
    assert share_with(stacks_of(process), [f"bare+{starts[name]:#x}" for name in CALLS]) > 0.95


def test_a_flushing_thread_is_not_a_serving_one(known, stacks_of):
    assert {stack[0] for stack in stacks_of(known("flusher"))[100:]} == {3}


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["-Xint", "-XX:-Inline"])
def test_java_stacks_are_whole(start, stacks_of, tmp_path, flag):
    subprocess.check_call([need("javac"), "-d", tmp_path, ROOT / "tests/probe/Known.java"])
    process = start(need("java"), flag, "-cp", tmp_path, "Known", 120)
    assert process.stdout.readline() == "ready\n"
    serving = [stack for stack in stacks_of(process) if stack[0] == 0]
    assert share_with(serving, ["Known.middle", "Known.outer", "Known.main"]) > 0.85
    assert share_with(serving, ["Known.inner", "Known.middle"]) > 0.5
