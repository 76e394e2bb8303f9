"""Servers, load tools and watchers as processes that never outlive the benchmark."""
import json
import os
import pwd
import re
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
PATIENCE_SECONDS = 60
Command = Sequence[object]
Event = dict[str, Any]


@contextmanager
def server_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="whorl-bench-") as folder:
        if os.geteuid() == 0:
            os.chown(folder, pwd.getpwnam("nobody").pw_uid, -1)
        yield Path(folder)


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def launcher(as_server: bool) -> list[str]:
    """The kernel ends the process even if the benchmark is killed outright. Some servers refuse to be root."""
    words = ["setpriv", "--pdeathsig", "KILL"]
    if as_server and os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        words += [f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
    return words


def run(command: Command, folder: Path, as_server: bool = False) -> None:
    result = subprocess.run([*launcher(as_server), *map(str, command)], cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"failed: {command}\n{result.stdout}{result.stderr}")


@dataclass
class Process:
    command: Command
    child: subprocess.Popen[bytes]
    log: Path

    def failure(self, what: str) -> SystemExit:
        return SystemExit(f"{what}: {' '.join(map(str, self.command))}\n{self.log.read_text(errors='replace')[-2000:]}")

    def resident_mebibytes(self) -> float:
        if self.child.poll() is not None:
            raise self.failure("ended early")
        return int(Path(f"/proc/{self.child.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2 ** 20

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_ready():
            if self.child.poll() is not None:
                raise self.failure("ended early")
            if time.monotonic() > deadline:
                raise self.failure("never became ready")
            time.sleep(0.02)


@contextmanager
def started(command: Command, folder: Path, stop: signal.Signals = signal.SIGKILL,
            as_server: bool = False) -> Iterator[Process]:
    with tempfile.NamedTemporaryFile(dir=folder, suffix=".log") as log:
        # In a session of its own, Ctrl-C does not reach it before its turn to stop.
        child = subprocess.Popen([*launcher(as_server), *map(str, command)], cwd=folder, stdin=subprocess.DEVNULL,
                                 stdout=log, stderr=log, start_new_session=True)
        try:
            yield Process(command, child, Path(log.name))
        finally:
            child.send_signal(stop)
            try:
                child.wait(10)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()


@dataclass
class Server:
    name: str
    pid: int
    port: int
    folder: Path
    # Each gives its load tool's command for a number of connections. The first is the one to saturate with.
    workloads: dict[str, Callable[[int], Command]]

    def requests(self) -> int:
        """Sent on the connections now open. A request is one TCP segment, so every tool is counted alike."""
        table = subprocess.check_output(["ss", "-Htin", "state", "established", "dst", f"{HOST}:{self.port}"],
                                        text=True)
        return sum(map(int, re.findall(r"\bdata_segs_out:(\d+)", table)))


@dataclass
class Load:
    """A load tool takes a varying time to connect. Once it has, a signal starts or ends its work at a known time."""
    process: Process

    def resume(self) -> float:
        return self.send(signal.SIGCONT)

    def pause(self) -> float:
        return self.send(signal.SIGSTOP)

    def send(self, number: signal.Signals) -> float:
        if self.process.child.poll() is not None:
            raise self.process.failure("ended early")
        # Read first, since the tool may take this core as it wakes.
        now = time.time()
        self.process.child.send_signal(number)
        return now


@contextmanager
def paused_load(server: Server, workload: str, connections: int = 2, warm_seconds: float = 0.2) -> Iterator[Load]:
    """Any other load on the server must be paused."""
    past_logging_in = server.requests() + 100 * connections
    with started(server.workloads[workload](connections), server.folder) as process:
        process.wait_until(lambda: server.requests() > past_logging_in)
        time.sleep(warm_seconds)
        load = Load(process)
        load.pause()
        yield load


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


@contextmanager
def watching(whorl: Path, server: Server, *options: object) -> Iterator[list[Event]]:
    """Enters once whorl has attached. The list is filled on leaving, so that reading it disturbs nothing."""
    events: list[Event] = []
    with started([whorl, "watch", server.pid, "-o", "json", *options], server.folder) as process:
        def written() -> list[Event]:
            return [json.loads(line) for line in process.log.read_text().split("\n")[:-1] if line.startswith("{")]

        process.wait_until(lambda: bool(written()))
        yield events
        process.child.send_signal(signal.SIGINT)
        if process.child.wait(PATIENCE_SECONDS):
            raise process.failure("failed")
        events += written()
