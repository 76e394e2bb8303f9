import contextlib
import json
import os
import signal
import subprocess
from functools import cache

import pytest

from support import BUILDS

NO_PERF = 77


@cache
def perf_works():
    words = [BUILDS["plain"] / "tests/snapshots", "record", str(os.getpid()), "0", "0"]
    return subprocess.run(words).returncode != NO_PERF


@pytest.fixture
def perf():
    if not perf_works():
        pytest.skip("this machine refuses perf events")


@pytest.fixture
def start():
    """Starts programs that are killed after the test, even if it hangs waiting for them."""
    started = []

    def run(*words, **options):
        started.append(subprocess.Popen([str(word) for word in words], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True, start_new_session=True, **options))
        return started[-1]

    def kill(*_):
        for process in started:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

    signal.signal(signal.SIGALRM, kill)
    signal.alarm(120)
    yield run
    signal.alarm(0)
    kill()
    for process in started:
        process.communicate()


@pytest.fixture
def known(start):
    def run(mode, path=BUILDS["plain"] / "tests/known"):
        process = start(path, mode)
        assert process.stdout.readline() == "ready\n"
        return process
    return run


class Watch:
    """`whorl watch`, whose events a test waits for however long they take."""

    def __init__(self, process):
        self.process, self.events = process, []

    def until(self, name, wanted=lambda event: True):
        for line in self.process.stdout:
            self.events.append(json.loads(line))
            if self.events[-1]["event"] == name and wanted(self.events[-1]):
                return self.events[-1]
        pytest.fail(f"no {name} event came, but {self.events}")

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        end = self.until("end")
        assert self.process.wait() == 0
        return end


@pytest.fixture
def watch(whorl, start):
    def run(*words):
        watching = Watch(start(whorl.path, "watch", "-o", "json", *words, cwd=whorl.folder))
        watching.until("start")
        return watching
    return run
