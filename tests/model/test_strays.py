"""A wrong clock and a wrapped counter change no answer."""
import numpy as np
import pytest

from stores import table
from support import T0, seconds

DAY, HEADER = 86400, "time,vm,cpu [cores],mem [GiB]"
FUTURE = 4070908800  # 2099


def write_rows(whorl, name, times, machines=("vm3",), cpu=1):
    return whorl.write(name, table([(time, machine, cpu, 1) for machine in machines for time in times], HEADER))


@pytest.fixture
def fleet(whorl):
    return write_rows(whorl, "fleet.csv", range(T0, T0 + 14 * DAY, 3600), [f"vm{i}" for i in range(12)])


def span_of(document):
    return seconds(document["span"]["from"]), seconds(document["span"]["to"])


@pytest.mark.parametrize("times, machines", [
    ([FUTURE], ["vm3"]), ([T0 - 50 * 365 * DAY], ["vm3", "vm4"]), ([T0 + 30 * DAY], [f"vm{i}" for i in range(12)]),
    (range(T0 - 400 * DAY, T0 - 400 * DAY + 3 * 3600, 3600), ["vm3"]),
    (range(FUTURE, FUTURE + 14 * DAY, 3600), ["vm3x"]),
], ids=["future", "past", "one scrape of all", "a few hours", "a whole machine"])
def test_strays_are_named_and_left_out_unless_asked_for(whorl, fleet, times, machines):
    stray = write_rows(whorl, "stray.csv", times, machines)
    clean, found = whorl.json("inspect", fleet, "--from", "-3d"), whorl.json("inspect", fleet, stray, "--from", "-3d")
    assert (found["span"], found["samples"]) == (clean["span"], clean["samples"])
    found = whorl.json("inspect", fleet, stray)
    assert span_of(found) == (T0, T0 + 14 * DAY) and f"{machines[0]} has a stray" in found["warnings"][0]
    asked = ("--from", times[0]) if times[0] > T0 else ("--to", times[-1] + 1)
    assert whorl.json("inspect", fleet, stray, *asked)["samples"] == 2 * len(times) * len(machines)


@pytest.mark.parametrize("times, machines", [
    (range(T0 - 900 * DAY, T0 - 898 * DAY, 3600), ["old"]),
    (range(T0 + 60 * DAY, T0 + 60 * DAY + 4 * 3600, 3600), [f"vm{i}" for i in range(12)]),
], ids=["an old archive", "collecting resumed"])
def test_real_data_beyond_a_gap_is_no_stray(whorl, fleet, times, machines):
    found = whorl.json("inspect", fleet, write_rows(whorl, "more.csv", times, machines))
    assert found["samples"] == 2 * (12 * 14 * 24 + len(times) * len(machines)) and not found["warnings"]


def test_a_stray_is_stored_and_does_not_move_a_prune(whorl, fleet):
    whorl.run("import", "s.whorl", fleet)
    assert "vm3 has a stray" in whorl.run("import", "s.whorl", write_rows(whorl, "stray.csv", [FUTURE])).stderr
    assert whorl.samples("s.whorl", "-e", "vm3", "-m", "cpu")[-1][2] == FUTURE - T0
    assert whorl.json("prune", "s.whorl", "--to", "-30d")["samples"] == 0
    assert whorl.json("prune", "s.whorl", "--from", "2090-01-01")["samples"] == 2
    assert not whorl.json("inspect", "s.whorl")["warnings"]


@pytest.mark.parametrize("value, impossible", [(2**32 - 1, True), (2**64 - 1, True), (-2**31, True), (5000, False)])
def test_an_impossible_value_is_a_gap_and_a_huge_one_is_not(whorl, fleet, value, impossible):
    done = whorl.json("export", fleet, write_rows(whorl, "odd.csv", [T0 + 7], cpu=value), "-e", "vm3", "-m", "cpu")
    assert np.max([abs(sample[1]) for sample in done["series"][0]["samples"]]) == (1 if impossible else value)
    assert any("vm3" in warning and "impossible" in warning for warning in done["warnings"]) == impossible
