"""`phases`, `report` and `attention` take the phases that `watch` named."""
import pytest

from stores import execute
from support import T0, seconds
from watched import GETS, PHASES, VISITS, phase, save_counters, watched_store


def visits(document):
    return [(seconds(row["start"]) - T0, seconds(row["end"]) - T0, row["phase"]) for row in document["segments"]]


def test_every_command_gives_the_phases_of_watch(whorl):
    store = watched_store(whorl)
    report = whorl.json("report", store)
    for document in whorl.json("phases", store), report["phases"]:
        assert visits(document) == VISITS
        assert [(each["name"], each["workload"], each["idle"], each["share"], each["use"])
                for each in document["entities"][0]["phases"]] == [
            (name, workload, idle, share, {"CPU usage": cores, "memory usage": mebibytes * 2 ** 20})
            for name, workload, idle, share, cores, mebibytes in [
                ("idle", None, True, .1, 0, 1), ("lookupKey", "get", False, .6, .5, 2),
                ("dictNext", None, False, .3, 1, 3)]]
    assert any('busy for 90% of that, longest in phase 2, "lookupKey"' in sentence for sentence in report["summary"])
    assert "get: lookupKey" in whorl.run("report", store).stdout
    busy = watched_store(whorl, "busy.whorl", visits=VISITS[:3])
    assert whorl.json("attention", busy)["entities"][0]["phase_name"] == "dictNext"


def test_the_time_between_runs_is_no_outage(plain_whorl):
    store = watched_store(plain_whorl, visits=[(0, 300, 2), (900, 1000, 2)])
    assert plain_whorl.json("attention", store)["incidents"] == []
    assert "sent nothing" not in plain_whorl.run("anomalies", store).stdout
    execute(plain_whorl, "UPDATE entity SET kind = 'vm'", store)
    assert all("sent nothing" in plain_whorl.run(command, store).stdout for command in ("attention", "anomalies"))


def test_a_span_cuts_the_timeline(plain_whorl):
    assert visits(plain_whorl.json("phases", watched_store(plain_whorl), "--from", T0 + 20, "--to", T0 + 50)) == [
        (20, 35, 2), (35, 50, 3)]


@pytest.mark.slow
def test_a_pause_between_runs_is_no_change_however_long(whorl):
    later = 30 * 86400
    runs = [(0, 20, 2), (later, later + 20, 2), (later + 20, later + 20.25, 3), (later + 20.25, later + 30, 1)]
    document = whorl.json("phases", watched_store(whorl, visits=runs))
    assert visits(document) == runs and document["entities"][0]["change_count"] == 2
    assert [each["use"]["CPU usage"] for each in document["entities"][0]["phases"]] == [0, .5, 1]


@pytest.mark.slow
def test_all_hundred_phases_are_kept_apart(whorl):
    many = [(i, i + 1, i % 100 + 1) for i in range(300)]
    store = watched_store(whorl, phases=[phase(f"p{i}", GETS) for i in range(100)], visits=many)
    assert visits(whorl.json("report", store, "--only", "phases")["phases"]) == many


@pytest.mark.parametrize("case", ["no model", "--method", "two stores"])
def test_otherwise_phases_are_found_in_the_counters(plain_whorl, case):
    words = [(save_counters if case == "no model" else watched_store)(plain_whorl, "w.whorl")]
    if case != "no model":
        words += ["--method", "default"] if case == "--method" else [watched_store(plain_whorl, "other.whorl")]
    document = plain_whorl.json("phases", *words)
    assert [start for start, _, _ in visits(document)] == [start for start, _, _ in VISITS]
    assert "watched" not in document["entities"][0] and PHASES[1]["name"] not in str(document)
    assert len(document["warnings"]) == (case == "two stores")
