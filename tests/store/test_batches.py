"""import under --memory-limit."""
import gzip
import os

import pytest

from stores import rows_of, table
from support import T0

LIMIT = "--memory-limit", "64MiB"


def test_batches_change_neither_samples_nor_warnings(whorl):
    """Files that only together say what a metric's unit and type are. Each long document ends a batch."""
    whorl.write("in/1/a.csv", table([(T0, 1000, 5, "t1"), (T0 + 10, 2000, 5, "t1")], "time,in_bytes_total [KB],n,team"))
    whorl.write("in/1/vInfo.csv", "VM,Powerstate,CPUs,Memory,Host\nb,poweredOn,4,8192,h7\n")
    whorl.write("in/3/a.csv.gz", gzip.compress(table([(T0 + 20, 3, .1)], "time,in_bytes_total [MB],n").encode()))
    whorl.write("in/5/b.csv", table([(T0 + 10, 1.5), (T0 + 20, ""), (T0 + 30, 2.5)], "time,n"))
    whorl.write("in/7/c.csv", table([(T0 + 10, 9)], "time,n"))
    for number in 2, 4, 6:
        os.truncate(whorl.folder / whorl.write(f"in/{number}.pdf", ""), 9 << 20)
    words = "in", "--from", "-25s", "--exclude", "c"
    batched, whole = whorl.json("import", "s.whorl", *words, *LIMIT), whorl.json("import", "whole.whorl", *words)
    assert sorted(batched["warnings"]) == sorted(whole["warnings"]) and "have the same name" in str(whole["warnings"])
    assert rows_of(whorl, "s.whorl") == rows_of(whorl, "whole.whorl")
    assert whorl.samples("s.whorl", "-m", "n", "-m", "in_*", "-m", "CPU cores", "--step", "10s") == [
        ("a", "in_bytes_total", 20, 100), ("a", "n", 10, 5), ("a", "n", 20, .1),
        ("b", "CPU cores", 10, 4), ("b", "n", 10, 1.5), ("b", "n", 30, 2.5)]
    whorl.write("in/8.csv", table([(T0, "b", 1, 2), ("soon", "b", 1, 2), (T0, "c", 1, 2)]))
    assert "8.csv:3" in whorl.error("import", "new.whorl", "in", *LIMIT)
    assert sorted(path.name for path in whorl.folder.iterdir()) == ["in", "s.whorl", "whole.whorl"]


def wide(rows):
    """100 values a row, each of which takes 8 bytes of memory."""
    lines = [",".join(f".{(row + column) % 9 + 1}" for column in range(100)) for row in range(9)]
    return table([(T0 + row, lines[row % 9]) for row in range(rows)], "time," + ",".join(f"m{i}" for i in range(100)))


@pytest.mark.slow
def test_many_files_stay_under_the_limit(plain_whorl):
    content = wide(4000)
    for number in range(60):
        plain_whorl.write(f"in/{number}.csv", content)
    assert plain_whorl.peak("import", "s.whorl", "in", *LIMIT, "--threads", 2)[0] < 64
    assert plain_whorl.json("verify", "s.whorl")["samples"] == 60 * 4000 * 100
    assert [value for *_, value in plain_whorl.samples("s.whorl", "-e", "7", "-m", "m3")] == [
        ((row + 3) % 9 + 1) / 10 for row in range(4000)]


def test_a_file_far_too_large_is_refused_unread(whorl):
    os.truncate(whorl.folder / whorl.write("a.csv", ""), 513 << 20)
    message = whorl.error("import", "s.whorl", "a.csv", *LIMIT)
    assert "a.csv: is too large to read under a --memory-limit of 64 MiB" in message


@pytest.mark.slow
def test_the_default_limit_holds_for_files_too(plain_whorl):
    """These hold 1.2 GiB of samples, of which an eighth of 4 GiB may stay in memory."""
    plain_whorl.write("in/0.csv", wide(20000))
    for number in range(1, 80):
        os.link(plain_whorl.folder / "in/0.csv", plain_whorl.folder / f"in/{number}.csv")
    assert "nowhere" in plain_whorl.run("inspect", "in", status=1, env={**os.environ, "TMPDIR": "nowhere"}).stderr


@pytest.mark.slow
def test_a_file_whose_samples_do_not_fit_is_refused(plain_whorl):
    assert "too large" in plain_whorl.error("import", "s.whorl", plain_whorl.write("a.csv", wide(90000)), *LIMIT)
    assert not (plain_whorl.folder / "s.whorl").exists()
