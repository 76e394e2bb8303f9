"""A store is an ordinary SQLite file, and one of format 1 becomes one of format 2 whole or not at all."""
import os
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from store import format1
from store.test_crashes import kill, on_failing_disk, rehearse, remove_store
from stores import execute, rows_of, table
from support import T0

OLD = Path(__file__).with_name(format1.NAME).read_bytes()


def write_more(whorl):
    return whorl.write("more.csv", table([(T0, "new", 7)], "time,vm,long"))


def format_of(whorl):
    return execute(whorl, "SELECT user_version FROM pragma_user_version")[0][0]


@pytest.mark.parametrize("tool", ["backup", "VACUUM INTO", "VACUUM", "ANALYZE"])
@pytest.mark.parametrize("version", [1, 2])
def test_sqlites_own_tools_leave_a_store_whole(plain_whorl, version, tool):
    whorl, source, copy = plain_whorl, plain_whorl.folder / "source.whorl", plain_whorl.folder / "s.whorl"
    source.write_bytes(OLD)
    if version == 2:
        whorl.run("prune", source, "--to", "2000-01-01")
    samples, rows = whorl.samples(source), rows_of(whorl, source.name)
    with closing(sqlite3.connect(source)) as database:
        if tool == "backup":
            with closing(sqlite3.connect(copy)) as target:
                database.backup(target)
        else:
            database.execute(*[("VACUUM INTO ?", [str(copy)]) if tool == "VACUUM INTO" else (tool,)][0])
    if not copy.exists():
        shutil.copy(source, copy)
    assert whorl.json("verify", copy)["damage"] == [] and whorl.samples(copy) == samples and format_of(whorl) == version
    assert whorl.json("import", copy, write_more(whorl))["added"] == 1
    assert whorl.json("verify", copy)["damage"] == [] and format_of(whorl) == 2
    assert rows.items() < rows_of(whorl, copy.name).items()
    assert whorl.json("identify", format1.write_fleet(whorl, 1), "--library", copy)["matches"]


def test_a_read_only_store_of_format_1_opens(plain_whorl):
    folder = plain_whorl.folder / "archive"
    plain_whorl.write("archive/s.whorl", OLD)
    (folder / "s.whorl").chmod(0o444)
    folder.chmod(0o555)
    humbled = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    for command in "export", "verify":
        subprocess.run([*humbled, *plain_whorl.command(command, folder / "s.whorl")], check=True, capture_output=True)
    assert os.listdir(folder) == ["s.whorl"] and (folder / "s.whorl").read_bytes() == OLD


@pytest.mark.parametrize("kills", [5, pytest.param(60, marks=pytest.mark.slow)])
def test_a_kill_during_the_upgrade_loses_nothing(plain_whorl, kills):
    whorl, draw, seen = plain_whorl, random.Random(0), set()
    words = "import", whorl.write("s.whorl", OLD), write_more(whorl)
    before = whorl.samples("s.whorl")
    for _ in range(kills):
        remove_store(whorl)
        whorl.write("s.whorl", OLD)
        kill(whorl, words, draw)
        assert whorl.json("verify", "s.whorl")["damage"] == []
        seen.add(format_of(whorl))
        assert sorted(whorl.samples("s.whorl")) == sorted(before + [("new", "long", 0, 7)] * (format_of(whorl) == 2))
    assert 1 in seen and (2 in seen or kills < 10)


def test_a_log_that_cannot_be_merged_is_named(plain_whorl):
    whorl = plain_whorl
    words = "import", whorl.write("s.whorl", OLD), write_more(whorl)
    writes, _ = rehearse(whorl, words)
    for write in range(writes, 0, -4):
        remove_store(whorl)
        whorl.write("s.whorl", OLD)
        done = whorl.run(*words, env=on_failing_disk(FULL_AT=write))
        if done.stderr:
            break
    assert "s.whorl-wal" in done.stderr and ("new", "long", 0, 7) in whorl.samples("s.whorl")
    assert "-wal" not in whorl.run(*words).stderr
