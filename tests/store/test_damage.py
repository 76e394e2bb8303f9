"""Damage is named, and never read as data."""
import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from store import format1
from stores import CONTENT, PAGE, execute, rows_of, table
from support import T0, seconds

OLD = Path(__file__).with_name(format1.NAME).read_bytes()


@pytest.fixture(params=[1, 2], ids=["format 1", "format 2"])
def small(request, plain_whorl):
    """The kept store, as it is or after a writer has opened it."""
    plain_whorl.write("small.whorl", OLD)
    if request.param == 2:
        plain_whorl.run("prune", "small.whorl", "--to", "2000-01-01")
    return (plain_whorl.folder / "small.whorl").read_bytes()


def flipped(content, *places, mask=1):
    changed = bytearray(content)
    for place in places:
        changed[place] ^= mask
    return bytes(changed)


def verify(whorl, *words):
    """The document, or None if not even the first page is sound."""
    done = whorl.attempt("verify", "s.whorl", *words, "-o", "json")
    assert done.stdout or "damaged" in done.stderr, done.stderr
    document = json.loads(done.stdout or "null")
    assert done.returncode == (not document or bool(document["damage"]))
    return document


def is_named(lost, damage):
    part, name, *rest = lost
    for item in damage:
        if "more may be lost" in item["reason"] or (item["part"] == "metric" and part != "model"
                                                    and (part != "samples" or item["metric"] == rest[0])):
            return True
        if name not in (item["entity"], item["model"]):
            continue
        if part == "samples" and item["part"] == part and [item["metric"], item["instance"]] == rest[:2]:
            if round(seconds(item["start"]) * 1000) <= rest[2] and rest[3] < round(seconds(item["end"]) * 1000):
                return True
        # An entity that loses all of its samples goes, and its labels with it.
        if part != "samples" and item["part"] in (part, "samples"):
            return True
    return False


def check_salvage(whorl, original, was_refused=False):
    """Whatever the copy has is as it was, and whatever it lacks was named. Gives the share that was saved."""
    (whorl.folder / "saved.whorl").unlink(missing_ok=True)
    document = verify(whorl, "--out", "saved.whorl")
    if not document:
        assert not (whorl.folder / "saved.whorl").exists()
        return 0
    assert document["damage"] or not was_refused
    assert whorl.json("verify", "saved.whorl")["samples"] == document["samples"]
    saved = rows_of(whorl, "saved.whorl")
    assert all(original[key] == row or (key[0], row) == ("entity", (key[1], "")) for key, row in saved.items())
    assert [key for key in original if saved.get(key) != original[key] and not is_named(key, document["damage"])] == []
    return len(saved) / len(original)


def check_damages(whorl, content, damages, reads):
    whorl.write("s.whorl", content)
    answers, original = [whorl.run(*words).stdout for words in reads], rows_of(whorl, "s.whorl")
    refused = 0
    for damaged in damages:
        whorl.write("s.whorl", damaged)
        before = refused
        for words, answer in zip(reads, answers):
            done = whorl.attempt(*words)
            if done.returncode == 0:
                assert done.stdout == answer
            else:
                assert done.returncode == 1 and "damaged" in done.stderr and answer.startswith(done.stdout), done.stderr
                refused += 1
        check_salvage(whorl, original, refused > before)
    assert refused


def small_reads(whorl):
    return [("export", "s.whorl"), ("inspect", "s.whorl", "-o", "json"),
            ("identify", format1.write_fleet(whorl, 1), "--library", "s.whorl")]


@pytest.mark.parametrize("every", [6, pytest.param(1, marks=pytest.mark.slow)])
def test_a_flip_in_a_page_and_a_lost_end(plain_whorl, small, every):
    draw = random.Random(0)
    damages = [flipped(small, start + draw.randrange(CONTENT + 4)) for start in range(0, len(small), PAGE)]
    damages += [small[:size] for size in (50, PAGE, 9 * PAGE + 7, len(small) - 1, len(small) - PAGE)]
    check_damages(plain_whorl, small, damages[::-every], small_reads(plain_whorl))


def test_a_damaged_header_and_pages_in_the_wrong_place(plain_whorl, small):
    """The magic, the page size, the reserved bytes, the format and the application's id."""
    damages = [flipped(small, place, mask=mask) for place, mask in ((0, 1), (16, 24), (20, 12), (63, 2), (68, 1))]
    damages += [flipped(small, small.index(text) + 20) for text in (b"series (id INTEGER P", b"CREATE INDEX chunk")]
    damages += [bytes(PAGE) + small[PAGE:], small[:-PAGE] + small[-2 * PAGE:-PAGE], small[:-PAGE] + bytes(PAGE)]
    check_damages(plain_whorl, small, damages, [("inspect", "s.whorl")])


@pytest.mark.slow
def test_flips_all_over_a_small_store(plain_whorl, small):
    draw = random.Random(1)
    used = [place for place, byte in enumerate(small) if byte and place % PAGE < CONTENT + 4]
    damages = (flipped(small, place, mask=1 << draw.randrange(8)) for place in [*range(100), *draw.sample(used, 300)])
    check_damages(plain_whorl, small, damages, small_reads(plain_whorl))


@pytest.fixture
def deep(plain_whorl):
    """A store whose tables and indexes have several pages each."""
    plain_whorl.simulate("deep.whorl", "--entities", 250, "--samples", 24)
    execute(plain_whorl, "UPDATE entity SET name = key", "deep.whorl")
    return (plain_whorl.folder / "deep.whorl").read_bytes()


@pytest.mark.slow
def test_flips_all_over_a_deep_store(plain_whorl, deep):
    draw = random.Random(2)
    places = [start + draw.randrange(CONTENT) for start in range(0, len(deep), PAGE)]
    damages = [flipped(deep, place) for place in places] + [flipped(deep, *draw.sample(places, 6)) for _ in range(20)]
    damages += [deep[:draw.randrange(len(deep))] for _ in range(10)]
    check_damages(plain_whorl, deep, damages, [("export", "s.whorl"), ("inspect", "s.whorl", "-o", "json")])


@pytest.mark.slow
@pytest.mark.parametrize("tree, share", [("chunk", .95), ("series", 1), ("chunk_by_time", 1), ("entity", .9)])
def test_one_damaged_page_costs_no_more_than_it_holds(plain_whorl, deep, tree, share):
    pages = execute(plain_whorl, f"SELECT pageno FROM dbstat WHERE name = '{tree}' AND pagetype = 'leaf'", "deep.whorl")
    plain_whorl.write("s.whorl", flipped(deep, (pages[0][0] - 1) * PAGE))
    assert check_salvage(plain_whorl, rows_of(plain_whorl, "deep.whorl")) >= share


def test_a_lost_page_of_names_and_one_of_samples_are_stepped_over(whorl, small):
    whorl.write("sound.whorl", small)
    (page,), *_ = execute(whorl, "SELECT pageno FROM dbstat WHERE name = 'chunk' AND ncell AND payload", "sound.whorl")
    damaged = flipped(small, small.rindex(b"numbersnumbers"), (page - 1) * PAGE)
    whorl.write("s.whorl", damaged)
    assert check_salvage(whorl, rows_of(whorl, "sound.whorl")) > 0


def test_verify_names_the_samples_and_the_model(whorl, small):
    whorl.write("s.whorl", small)
    execute(whorl, "UPDATE chunk SET data = x'00' WHERE count = 2500 AND first > 1709251200000")
    execute(whorl, "UPDATE model SET data = '{}' WHERE name = 'groups'")
    samples, model = verify(whorl)["damage"]
    assert (samples["entity"], samples["metric"], model["model"]) == ("times", "long", "groups")
    assert (seconds(samples["start"]) - T0, seconds(samples["end"]) - T0) == (25000, pytest.approx(49990.001))
    assert '"times", "long"' in whorl.run("verify", "s.whorl", status=1).stdout
    assert whorl.run("verify", "s.whorl", "-o", "csv", status=1).stdout.count("\nsamples,times,long,") == 1


def test_verify_overwrites_nothing_and_a_writer_does_not_hide_damage(whorl, small):
    whorl.write("s.whorl", small)
    assert "is there already" in whorl.error("verify", "s.whorl", "--out", "s.whorl", status=2)
    assert "ends in .whorl" in whorl.error("verify", "s.whorl", "--out", "a.csv", status=2)
    assert "No such file" in whorl.error("verify", "none.whorl", "--out", "new.whorl")
    whorl.run("verify", "s.whorl", "--out", "new.whorl")
    assert rows_of(whorl, "new.whorl") == rows_of(whorl, "s.whorl")
    damaged = flipped(small, small.rindex(b"numbersnumbers"))
    whorl.write("s.whorl", damaged)
    assert "damaged" in whorl.error("import", "s.whorl", whorl.write("a.csv", table([(T0, "a", 1, 2)])))
    assert "damaged" in whorl.error("prune", "s.whorl", "--to", T0 + 100)
    assert (whorl.folder / "s.whorl").read_bytes() == damaged


@pytest.mark.parametrize("sql", [
    "UPDATE entity SET kind = 'pod'", "UPDATE metric SET unit = 'MB'", "UPDATE series SET instance = 'x' || instance",
    "UPDATE label SET value = 'h3' WHERE value = 'h2'", "DELETE FROM label WHERE value = 'h2'",
    "DELETE FROM series WHERE id = 2", "DELETE FROM chunk WHERE count = 2500 AND first > 1709251200000",
    "UPDATE chunk SET series = 3 - series WHERE series < 3", "DELETE FROM model WHERE name = 'groups'"])
@pytest.mark.parametrize("small", [2], indirect=True)
def test_a_row_that_is_changed_or_gone_is_damage(plain_whorl, small, sql):
    with closing(sqlite3.connect(plain_whorl.folder / plain_whorl.write("s.whorl", small))) as database, database:
        assert database.execute(sql).rowcount
    words = ("groups", format1.write_fleet(plain_whorl, 1), "--model") if "model" in sql else ("export",)
    assert "damaged" in plain_whorl.error(*words, "s.whorl") and verify(plain_whorl)["damage"]


def test_sqlite_itself_can_recover_the_log_and_move_it_into_the_file(whorl):
    def add(second):
        whorl.run("import", "s.whorl", whorl.write("a.csv", table([(T0 + second, "a", second)], "time,vm,cpu")))

    add(0)
    with closing(sqlite3.connect(whorl.folder / "s.whorl")) as reader:
        reader.execute("SELECT * FROM entity").fetchall()
        add(1), add(2)
        shutil.copy(whorl.folder / "s.whorl-wal", whorl.folder / "crashed.whorl-wal")
        shutil.copy(whorl.folder / "s.whorl", whorl.folder / "crashed.whorl")
    for name in "s.whorl", "crashed.whorl":
        assert execute(whorl, "SELECT sum(count) FROM chunk", name) == [(3,)]
        assert whorl.samples(name) == [("a", "cpu", i, i) for i in range(3)]
