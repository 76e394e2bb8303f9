import os
import random
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from stores import execute, table
from support import T0


def test_imports_in_any_pieces_give_what_the_files_give(whorl):
    draw = random.Random(1)
    rows = [(T0 + draw.randrange(9000), f"vm{draw.randrange(2)}", draw.random(), draw.gauss(0, 1e9))
            for _ in range(24000)]
    rows.sort()
    pieces = [rows[15000:], rows[:4000], rows[3000:16000], rows[::50], rows[4000:4001]]
    for number, piece in enumerate(pieces):
        whorl.run("import", "s.whorl", whorl.write(f"in/{number}.csv", table(piece)))
    assert whorl.run("export", "s.whorl").stdout == whorl.run("export", "in").stdout
    assert execute(whorl, "SELECT count(*) FROM clock WHERE id NOT IN (SELECT clock FROM chunk)") == [(0,)]


def test_unknown_metrics_and_whole_numbers_lose_nothing(whorl):
    whorl.write("a.csv", table([(T0, "a", 8589934593, 0.1 + 0.2)], "time,vm,memory,other"))
    whorl.run("import", "s.whorl", "a.csv")
    assert [value for *_, value in whorl.samples("s.whorl")] == [8589934593, 0.1 + 0.2]


def test_importing_twice_changes_nothing(whorl):
    whorl.simulate("in", "--entities", 5, "--samples", 100, "--gaps", 0)
    assert whorl.json("import", "s.whorl", "in")["added"] == 4000
    before = (whorl.folder / "s.whorl").read_bytes()
    again = whorl.json("import", "s.whorl", "in")
    assert (again["added"], again["present"]) == (0, 4000)
    assert (whorl.folder / "s.whorl").read_bytes() == before
    assert [path.name for path in whorl.folder.glob("s.whorl*")] == ["s.whorl"]


def test_a_rate_is_right_across_two_imports_in_two_units(whorl):
    whorl.run("import", "s.whorl", whorl.write("1.csv", table([(T0, "a", 1000)], "time,vm,in_bytes_total [KB]")))
    whorl.run("import", "s.whorl", whorl.write("2.csv", table([(T0 + 10, "a", 3)], "time,vm,in_bytes_total [MB]")))
    assert whorl.samples("s.whorl", "--from", T0 + 5) == [("a", "in_bytes_total", 10, 200)]
    whorl.write("3.csv", table([(T0, "a", 3)], "time,vm,in_bytes_total [%]"))
    assert "cannot be converted" in whorl.error("import", "s.whorl", "3.csv")


def test_the_three_queries_read_only_the_chunks_that_they_need(whorl):
    rows = [(T0 + i, vm, "h1" if i < 6000 else "h2", i % 50) for i in range(12000) for vm in "abc"
            if vm != "c" or not 10000 <= i < 11000]
    whorl.run("import", "s.whorl", whorl.write("a.csv", table(rows, "time,vm,host,cpu")))
    execute(whorl, f"UPDATE chunk SET data = x'00' WHERE last < {(T0 + 9000) * 1000}")
    epoch = "s.whorl", "--from", T0 + 10200, "--to", T0 + 10203
    assert [entity["name"] for entity in whorl.json("inspect", *epoch)["entities"]] == ["a", "b"]
    execute(whorl, "UPDATE chunk SET data = x'00' WHERE series != 2")
    found = whorl.json("inspect", *epoch, "-e", "b")
    assert (found["entities"][0]["labels"], found["metrics"][0]["name"]) == ({"host": "h2"}, "cpu")
    assert whorl.samples(*epoch, "-e", "b", "-m", "cpu") == [("b", "cpu", 10200 + i, i) for i in range(3)]
    assert "damaged" in whorl.error("export", "s.whorl", "-e", "b")


@pytest.fixture
def stored(whorl):
    whorl.run("import", "s.whorl", whorl.write("a.csv", table([(T0, "a", 1, 2)])))
    return whorl


ORIGINAL = [("a", "cpu", 0, 1), ("a", "other", 0, 2)]


def test_a_full_disk_leaves_the_store_as_it_was(stored):
    stored.simulate("big.whorl", "--entities", 20)
    done = stored.run("import", "s.whorl", "big.whorl", status=1,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200000, 200000)))
    assert "free space" in done.stderr
    assert stored.samples("s.whorl") == ORIGINAL


def test_a_bad_file_among_the_inputs_stores_nothing(stored):
    stored.write("more/1.csv", table([(T0 + 1, "a", 1, 2)]))
    stored.write("more/2.csv", table([(T0, "b", 1, 2), ("soon", "b", 1, 2), (T0, "c", 1, 2)]))
    assert "2.csv:3" in stored.error("import", "s.whorl", "more")
    assert stored.samples("s.whorl") == ORIGINAL


def test_a_store_is_read_where_nothing_may_be_written(stored):
    folder = stored.folder / "a #read?only% folder"
    folder.mkdir()
    shutil.copy(stored.folder / "s.whorl", folder)
    (folder / "s.whorl").chmod(0o444)
    folder.chmod(0o555)
    # Root obeys permissions only once it gives up its capabilities.
    humbled = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    output = subprocess.check_output([*humbled, *stored.command("export", folder / "s.whorl")], text=True)
    assert output.count("\na,") == 2 and os.listdir(folder) == ["s.whorl"]


def test_other_files_are_never_taken_for_a_store(stored):
    assert "store comes first" in stored.error("import", "a.csv", "s.whorl", status=2)
    assert "not a whorl store" in stored.error("import", stored.write("text.whorl", "precious\n" * 200), "a.csv")
    with closing(sqlite3.connect(stored.folder / "their.whorl")) as theirs:
        theirs.execute("CREATE TABLE theirs (a)")
    assert "not a whorl store" in stored.error("import", "their.whorl", "a.csv")
    execute(stored, "PRAGMA user_version = 3")
    assert "Upgrade whorl" in stored.error("export", "s.whorl")


def test_the_users_own_label_outlasts_later_imports(whorl):
    whorl.write("a.csv", table([(T0, "a", "h2", 1)], "time,vm,host,cpu"))
    whorl.run("import", "s.whorl", "a.csv", "--labels", whorl.write("labels.csv", "vm,host\na,h9\n"))
    whorl.run("import", "s.whorl", "a.csv")
    assert whorl.json("inspect", "s.whorl")["entities"][0]["labels"] == {"host": "h9"}
    assert "overwrite" in whorl.error("report", "s.whorl", "--out", "a.csv", status=2)
