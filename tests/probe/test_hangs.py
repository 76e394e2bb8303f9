"""Each program has threads that only look stuck from its start, so a false alarm would come before the true one."""
import json
import re
import signal
import subprocess

import pytest

from support import BUILDS, ROOT, need

ONE_BUILD = pytest.mark.parametrize("build", [BUILDS["sanitized"]], ids=["sanitized"])


def until(watching, name, wanted=lambda event: True):
    """Skips the test if whorl says first that it may not look."""
    for event in map(json.loads, watching.process.stdout):
        if "may not read the memory" in event["reason"]:
            pytest.skip("this machine does not let one process read another's memory")
        if event["event"] == name and wanted(event):
            return event
    pytest.fail(f"no {name} event came")


def hang(watching):
    return until(watching, "anomaly", lambda event: event["kind"] == "hang")


def holders(event):
    names = {thread["id"]: thread["name"] for thread in event["threads"]}
    return {thread["name"]: names[thread["held_by"]] for thread in event["threads"]}


def deadlock(process, watching):
    until(watching, "phase")
    print(file=process.stdin, flush=True)
    event = hang(watching)
    assert event["hang"] == "deadlock"
    return event


@ONE_BUILD
def test_a_deadlock_on_mutexes(start, watch):
    process = start(BUILDS["plain"] / "tests/stuck")
    watching = watch(process.pid, "--no-perf")
    event = deadlock(process, watching)
    ids = dict(process.stdout.readline().split() for _ in range(3))
    assert {thread["name"]: str(thread["id"]) for thread in event["threads"]} == ids
    assert holders(event) == {"teller-0": "teller-1", "teller-1": "teller-2", "teller-2": "teller-0"}
    for thread in event["threads"]:
        assert (thread["pid"], thread["lock"], thread["waits_in"]) == (process.pid, "mutex", "take_next")
        assert thread["stack"][thread["stack"].index("take_next") + 1] == "transfer"
    assert '"teller-2" waits in take_next for a lock that "teller-0" holds' in event["reason"]
    watching.stop()


@pytest.mark.slow
@ONE_BUILD
def test_a_deadlock_in_a_container_is_told_once_and_hides_no_other_hang(start, watch):
    contain = need("unshare"), "--map-root-user", "--pid", "--fork"
    if subprocess.run([*contain, "true"]).returncode:
        pytest.skip("this machine refuses PID namespaces")
    process = start(*contain, BUILDS["plain"] / "tests/stuck")
    watching = watch(process.pid, "--no-perf")
    for thread in deadlock(process, watching)["threads"]:
        with open(f"/proc/{thread['pid']}/task/{thread['id']}/comm") as name:
            assert name.read() == thread["name"] + "\n"
    process.send_signal(signal.SIGSTOP)
    event = hang(watching)
    assert (event["hang"], event["threads"]) == ("stopped", [])


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    subprocess.check_call([need("javac"), "-d", folder, ROOT / "tests/probe/Stuck.java"])
    return folder


def jstack(pid):
    """Who holds the lock that each deadlocked thread wants, and every thread's methods."""
    dump = subprocess.check_output([need("jstack"), "-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8", str(pid)],
                                   encoding="utf-8")
    return (dict(re.findall(r'^"(teller.*)":\n.*\n +which is held by "(.*)"', dump, re.M)),
            {name: re.findall(r"\tat ([^(]+)", frames)
             for name, frames in re.findall(r'^"(.*)" #.*\n((?:.+\n)*)', dump, re.M)})


def without_lambdas(stack):
    """jstack numbers them in its own way."""
    return [name for name in stack if "$$Lambda" not in name]


@pytest.mark.slow
@ONE_BUILD
@pytest.mark.parametrize("flags", [
    "-Xint -XX:+UseG1GC",
    "-Xcomp -XX:-Inline -XX:CompileCommand=quiet -XX:CompileCommand=compileonly,Stuck::* -XX:+UseSerialGC",
    "-XX:-Inline -XX:-UseCompressedOops -XX:+UseParallelGC"], ids=["interpreted", "compiled", "wide"])
def test_a_java_deadlock_is_as_jstack_tells_it(start, watch, classes, flags):
    process = start(need("java"), *flags.split(), "-Xmx32m", "-cp", classes, "Stuck")
    assert process.stdout.readline() == "ready\n"
    event = deadlock(process, watch(process.pid, "--no-perf"))
    expected, stacks = jstack(process.pid)
    assert holders(event) == expected and len(expected) == 4
    for thread in event["threads"]:
        methods = without_lambdas(stacks[thread["name"]])
        assert methods and without_lambdas(thread["stack"])[:len(methods)] == methods
    assert sorted((thread["lock"], thread["waits_in"]) for thread in event["threads"]) == [
        *[("java.util.concurrent", "Stuck.withLock")] * 2, *[("monitor", "Stuck.withMonitor")] * 2]


@pytest.mark.slow
@ONE_BUILD
def test_the_locks_that_zgc_hides_are_told_of(start, watch, classes):
    process = start(need("java"), "-XX:+UseZGC", "-Xmx32m", "-cp", classes, "Stuck")
    assert process.stdout.readline() == "ready\n"
    assert "uses ZGC" in until(watch(process.pid, "--no-perf"), "notice")["reason"]
