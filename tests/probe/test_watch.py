"""`watch` on live processes. These wait for events, and never time them."""
import os
import pty
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from serving import eventually
from support import BUILDS, need

STORE = "--store", "w.whorl"


def busy(event):
    return not event["idle"]


def test_a_phase_keeps_its_id_and_label_after_a_restart(perf, whorl, known, watch):
    first = known("late")
    watching = watch(first.pid, *STORE)
    assert watching.until("phase")["name"] == "idle"
    print(file=first.stdin, flush=True)
    watching.until("change")
    phase = watching.until("phase", busy)
    assert 0 < watching.stop()["cpu_share"] < 1
    first.kill()
    whorl.run("watch", *STORE, "--name", "known", "--name-phase", f"{phase['phase']}=checkout")
    again = watch(known("").pid, *STORE)
    assert again.until("phase", busy)["workload"] == "checkout"
    again.stop()
    inspected = whorl.json("inspect", "w.whorl")
    names = {metric["name"] for metric in inspected["metrics"]}
    assert {"CPU usage", "memory usage", "minor faults"} <= names and names.isdisjoint(again.events[0]["lacking"])
    segments = whorl.json("phases", "w.whorl")["segments"]
    assert {segment["entity"] for segment in segments} == {"known"} and len(segments) == 3
    folded = whorl.run("profile", "w.whorl", "--phase", "checkout", "--folded").stdout.splitlines()
    assert sum(int(line.split()[-1]) for line in folded if ";main;outer;shop::Cart::total;inner" in line) > 0.9 * sum(
        int(line.split()[-1]) for line in folded)


def test_without_perf_it_says_what_is_lost_and_goes_on(known, watch):
    watching = watch(known("").pid, "--no-perf")
    assert not watching.events[0]["stacks"] and "only by their use of CPU" in watching.events[0]["reason"]
    assert watching.until("phase")["name"].startswith("busy at")
    watching.stop()


def test_a_commands_status_is_passed_on(whorl):
    assert "exited with status 7" in whorl.run("watch", "--", "sh", "-c", "exit 7", status=7).stdout
    assert "killed by signal 9" in whorl.run("watch", "--", "sh", "-c", "kill -9 $$", status=137).stdout
    assert "cannot run" in whorl.error("watch", "--", "/no/such/program")


def test_an_exec_and_a_crash(known, watch):
    process = known("late-exec")
    watching = watch(process.pid)
    print(file=process.stdin, flush=True)
    assert "another program" in watching.until("notice")["reason"]
    process.kill()
    assert watching.until("anomaly")["kind"] == "crash"
    watching.until("end")
    assert watching.process.wait() == 0


def test_a_server_that_reads_no_requests_is_hung(start, watch):
    server = start(sys.executable, "-c", "import socket; s = socket.create_server(('127.0.0.1', 0)); "
                                         "print(s.getsockname()[1], flush=True); input()")
    with socket.create_connection(("127.0.0.1", int(server.stdout.readline()))):
        assert watch(server.pid).until("anomaly")["hang"] == "unread-requests"


ECHO = """
import os, socket, threading, time, zlib
def tidy():
    while True:
        time.sleep(0.05)
        zlib.compress(os.urandom(100000))
ours, theirs = socket.socketpair()
if os.fork():
    threading.Thread(target=tidy, daemon=True).start()
    print(flush=True)
else:
    ours.close()
    ours = theirs
    ours.send(b"x")
while ours.send(ours.recv(1)):
    pass
"""


@pytest.mark.slow
def test_a_thread_with_no_socket_is_in_the_background_whatever_its_name(perf, start, watch):
    server = start(sys.executable, "-c", ECHO)
    server.stdout.readline()
    assert watch(server.pid).until("background", busy)["role"] == "other"


@pytest.mark.slow
def test_sampling_the_cpus_leaves_out_other_processes(perf, whorl, start, known, watch):
    def events():
        return sum("perf_event" in os.path.realpath(file) for file in
                   Path(f"/proc/{watching.process.pid}/fd").iterdir())

    server = start(sys.executable, "-c", ECHO)
    server.stdout.readline()
    known("")
    watching = watch(server.pid, *STORE)
    if os.geteuid() or os.cpu_count() > 4 or len(watching.events[0]["lacking"]) < 9:
        pytest.skip("it takes root, a small machine and no hardware counters")
    eventually(lambda: events() == os.cpu_count())
    watching.until("phase", busy)
    server.send_signal(signal.SIGSTOP)
    eventually(lambda: events() == 3 * os.cpu_count())
    watching.stop()
    folded = whorl.run("profile", "w.whorl", "--folded").stdout
    assert "recv" in folded and "Cart::total" not in folded


CONTENDING = """import hashlib, threading
input()
for _ in range(4):
    threading.Thread(target=hashlib.pbkdf2_hmac, args=("sha256", b"", b"", 10 ** 9)).start()
"""


@pytest.mark.slow
def test_it_is_real_time_only_while_the_server_queues_for_a_cpu(start, watch):
    def policy(watching):
        return os.sched_getscheduler(watching.process.pid) & ~os.SCHED_RESET_ON_FORK

    if subprocess.run(["chrt", "--fifo", "1", "true"]).returncode:
        pytest.skip("it takes the right to real-time priority")
    server = start("taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), sys.executable, "-c", CONTENDING)
    watching, nice = watch(server.pid, "--no-perf"), watch(server.pid, "--no-perf")
    os.setpriority(os.PRIO_PROCESS, nice.process.pid, 5)
    print(file=server.stdin, flush=True)
    eventually(lambda: policy(watching) == os.SCHED_FIFO)
    nice.until("phase", busy)
    assert policy(nice) == os.SCHED_OTHER
    server.send_signal(signal.SIGSTOP)
    eventually(lambda: policy(watching) == os.SCHED_OTHER)


def test_mistakes(whorl):
    gone = subprocess.Popen(["true"])
    gone.wait()
    assert "there is no process" in whorl.error("watch", gone.pid)
    assert "put -- before it" in whorl.error("watch", "redis-server", status=2)
    assert "need --store" in whorl.error("watch", 1, "--workload", "x", status=2)


def test_anothers_process_is_refused(known):
    if os.geteuid() != 0:
        pytest.skip("only root can start processes of two users")
    with open(BUILDS["plain"] / "whorl") as program:
        done = subprocess.run([f"/proc/self/fd/{program.fileno()}", "watch", str(known("late").pid)], user=65534,
                              pass_fds=[program.fileno()], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "not yours" in done.stderr


def test_the_live_view(perf, whorl, known):
    screen, terminal = pty.openpty()
    with subprocess.Popen([whorl.path, "watch", str(known("").pid)], stdout=terminal) as watching:
        os.close(terminal)
        shown = b""
        while b"Now in phase 1" not in shown or b"inner" not in shown.partition(b"Now in phase 1")[2]:
            shown += os.read(screen, 4096)
        watching.send_signal(signal.SIGINT)
        while b"whorl took" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert watching.returncode == 0 and "█".encode() in shown


@pytest.mark.slow
def test_a_real_redis(perf, start, watch, tmp_path):
    path = tmp_path / "redis.sock"
    server = start(need("redis-server"), "--port", 0, "--unixsocket", path, "--save", "", "--dir", tmp_path)
    next(line for line in server.stdout if "accept connections" in line)
    command = [b"SET k v\r\n"]

    def drive():
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(str(path))
            while current := command[:]:
                link.sendall(current[0] * 500)
                lines = 0
                while lines < 500 and (received := link.recv(1 << 16)):
                    lines += received.count(b"\n")

    driver = threading.Thread(target=drive)
    driver.start()
    try:
        watching = watch(server.pid, *STORE, "--workload", "writes")
        assert watching.until("phase", busy)["workload"] == "writes"
        command[0] = b"HINCRBY h f 1\r\n"
        watching.until("phase", lambda event: "hincrby" in event["name"] or "hashType" in event["name"])
        command[0] = b"SET k v\r\n"
        watching.until("phase", lambda event: "set" in event["name"].lower())
        watching.stop()
    finally:
        command.clear()
        driver.join()
