import os
import pty
import re
import signal
import subprocess
import time

import pytest

from support import T0


@pytest.mark.parametrize("words, says", [
    ([], "no command"),
    (["grups"], "Did you mean groups?"),
    (["groups"], "no input"),
    (["groups", "a", "--epok", "1h"], "Did you mean --epoch?"),
    (["groups", "a", "-k"], "needs a value"),
    (["groups", "a", "-k", "2.5"], "whole number"),
    (["groups", "a", "-o", "xml"], "table|json|csv"),
    (["groups", "a", "--step", "5"], "length of time"),
    (["groups", "a", "--model", "s.whorl", "-k", "2"], "does not go with"),
    (["report", "a", "--only", "grups"], "no section"),
    (["simulate"], "--out"),
])
def test_wrong_usage_exits_with_2(whorl, words, says):
    assert says in whorl.error(*words, status=2)


def test_data_and_warnings_go_their_own_ways(whorl):
    whorl.write("a.csv", f"time,cpu,mem\n{T0},1,1\n{T0 + 60},2,2\n{T0 + 120},3")
    done = whorl.run("export", "a.csv")
    assert "cut off" in done.stderr and "cut off" not in done.stdout
    assert whorl.run("export", "a.csv", "-q").stderr == ""
    for command in "inspect", "export", "groups", "report":
        document = whorl.json(command, "a.csv")
        assert document["schema"] == f"whorl.{command}.v1" and "cut off" in document["warnings"][0]
        assert document["span"] == {"from": "2024-03-01T00:00:00Z", "to": "2024-03-01T00:02:00Z"}


def test_output_that_cannot_be_written_is_a_failure(whorl):
    whorl.write("a.csv", f"time,cpu\n{T0},1\n")
    with open("/dev/full", "w") as full:
        assert subprocess.run(whorl.command("export", whorl.folder / "a.csv"), stdout=full).returncode == 1
    assert "no/page.html" in whorl.error("report", "a.csv", "--out", "no/page.html")


def test_a_terminal_sees_progress_and_ctrl_c_stops_cleanly(whorl):
    master, terminal = pty.openpty()
    command = whorl.command("simulate", "--out", "s.whorl", "--entities", 5000)
    with subprocess.Popen(command, cwd=whorl.folder, stderr=terminal,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        os.close(terminal)
        seen = b""
        while not re.search(rb"Storing +\[[# ]+\] +\d+%", seen):
            seen += os.read(master, 1000)
        process.send_signal(signal.SIGINT)
        while b"stopped" not in seen:
            seen += os.read(master, 1000)
    os.close(master)
    assert process.returncode == -signal.SIGINT
    assert "is empty" in whorl.error("inspect", "s.whorl")


def test_ctrl_c_ends_a_wait_for_input(whorl):
    with subprocess.Popen(whorl.command("report", "-"), cwd=whorl.folder, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"time,cpu\n" + f"{T0},1\n".encode() * 20000)  # More than a pipe holds.
        process.stdin.flush()
        time.sleep(.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert list(whorl.folder.iterdir()) == []


@pytest.mark.parametrize("words", [[], ["--openmetrics"], ["-o", "json"]])
def test_export_gives_a_terminal_no_escape_codes(whorl, words):
    whorl.write_fleet("a.csv", {"red\x1b[31m\x9b": {"cpu": [1, 2]}})
    ours, theirs = pty.openpty()
    subprocess.run(whorl.command("export", "a.csv", *words), cwd=whorl.folder, stdout=theirs, check=True)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        shown = terminal.read(4096).decode()
    assert "red" in shown and "\x1b" not in shown and "\x9b" not in shown
    assert whorl.samples("a.csv")[0][0] == "red\x1b[31m\x9b"
