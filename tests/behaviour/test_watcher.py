"""The live detectors, on snapshots that were recorded or made up."""
import json
import lzma
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import T0, seconds

CPU, MEMORY, DISK, WAIT = 11, 12, 14, 15


@pytest.fixture
def play(build):
    def run(lines, method="default"):
        output = subprocess.check_output([build / "tests/snapshots", "play", method], input="\n".join(lines), text=True)
        return [json.loads(line) for line in output.splitlines()]
    return run


def of_kind(events, name):
    return [event for event in events if event["event"] == name]


@pytest.fixture(scope="module")
def redis():
    first, *lines = lzma.decompress(Path(__file__).with_name("redis.jsonl.xz").read_bytes()).decode().splitlines()
    return json.loads(first), lines


def test_a_recorded_redis(play, redis):
    switches, lines = redis
    events = play(lines)
    phases, changes = of_kind(events, "phase"), of_kind(events, "change")
    assert [phase["phase"] for phase in phases] == [1, 2, 3, 4, 2, 1] and not of_kind(events, "anomaly")
    assert "set" in phases[2]["name"].lower() and "hincrby" in phases[3]["name"]
    assert [(move["function"], move["after"] > move["before"]) for move in phases[3]["moves"]] == [
        ("hincrbyCommand", True), ("setCommand", False)]
    times = [time for time, _ in switches[1:]]
    assert [seconds(phase["start"]) for phase in phases[1:]] == pytest.approx(times, abs=0.01)
    delays = np.array([seconds(change["time"]) for change in changes]) - times
    assert -0.001 <= delays.min() and delays[0] < 0.02 and delays.max() < 0.5


def test_the_papers_detector_sees_it_wake(play, redis):
    switches, lines = redis
    changes = of_kind(play(lines, "paper"), "change")
    assert any(-0.001 <= seconds(change["time"]) - switches[1][0] < 0.02 for change in changes)


def made_up(*stretches):
    """Each stretch is its seconds, and how it differs from a healthy server's."""
    random, tick = np.random.default_rng(0), 0
    for length, changes in stretches:
        state = {"cpu": 0.3, "disk": 2000, "wait": 1, "leak": 0, "gc": 0, "work": ["parse", "write"], **changes}
        for step in range(round(length * 100)):
            tick += 1
            time, memory = T0 * 10 ** 6 + tick * 10000, 2e8 + state["leak"] * step / 100
            stacks = [[time, role, str(random.choice(names)), "main"] for role, names, cpu in
                      [(0, state["work"], state["cpu"]), (2, ["mark"], state["gc"])]
                      for _ in range(random.poisson(10 * cpu))]
            counts = np.zeros(17)
            counts[[CPU, DISK, WAIT]] = [state[key] * random.lognormal(0, 0.1) for key in ("cpu", "disk", "wait")]
            counts[MEMORY] = memory
            yield json.dumps([time, 0.01, [state["cpu"] * random.gamma(4) / 400, 0, state["gc"] / 100, 0], memory,
                              stacks, None if tick % 50 else [counts.tolist(), False]])


def test_a_steady_server_raises_nothing(play):
    assert [event["event"] for event in play(made_up((120, {})))] == ["phase"]


KEYS, IDLE = {"work": ["keys"], "cpu": 0.9}, {"cpu": 0, "disk": 0}


def starts(events):
    return [(event["phase"], pytest.approx(seconds(event["start"]) - T0, abs=0.01))
            for event in of_kind(events, "phase")]


def test_a_change_says_what_grew_and_what_shrank(play):
    events = play(made_up((4, {}), (3, {"work": ["parse", "keys"]})))
    (change,), (_, phase) = of_kind(events, "change"), of_kind(events, "phase")
    assert re.search(r"keys 0 to \d+%", change["reason"])
    assert re.search(r"keys 0 to \d+%, write \d+ to 0%", phase["reason"])
    assert [(move["before"], move["after"]) for move in phase["moves"]] == [
        pytest.approx(shares, abs=0.1) for shares in [(0, 0.5), (0.5, 0)]]


@pytest.mark.parametrize("turn, most_changes", [(0.1, 2), (0.25, 2), (0.6, 2), (1.5, 6)])
def test_quick_alternation_is_one_phase(play, turn, most_changes):
    turns = round(12 / turn)
    events = play(made_up((4, {}), *[(turn, KEYS), (turn, {})] * turns, (5, {})))
    *_, storm, calm = of_kind(events, "phase")
    assert len(of_kind(events, "change")) <= most_changes and "keys" in storm["name"]
    assert (calm["phase"], seconds(calm["start"]) - T0) == (1, pytest.approx(28 - turn, abs=0.02))


@pytest.mark.parametrize("turns", range(4, 10))
def test_a_storm_ends_whenever_it_does(play, turns):
    events = play(made_up((4, {}), *[(0.2, KEYS), (0.2, {})] * turns, (6, {})))
    assert of_kind(events, "phase")[-1]["phase"] == 1


def test_an_alarm_that_came_to_nothing_is_not_told_again(play):
    events = play(made_up(*[(3, {}), (0.3, KEYS)] * 5, (3, {}), (2, {"work": ["parse", "sort"]})))
    first, second = (seconds(change["time"]) - T0 for change in of_kind(events, "change"))
    assert 3 < first < 3.2 and 19.5 < second < 19.7 and starts(events) == [(1, 0), (2, 19.5)]


def test_a_slow_start_and_a_blip_do_not_move_the_edges(play):
    blip = 0.01, {"cpu": 0.3, "work": ["purge"]}
    events = play(made_up((2, IDLE), (0.5, {"cpu": 0.2, "work": ["load"]}), (3, {"cpu": 0.8}),
                          (0.7, IDLE), blip, (2, IDLE)))
    assert starts(events) == [(1, 0), (2, 2), (1, 5.5)] and len(of_kind(events, "change")) == 2


@pytest.mark.parametrize("blip_at", [0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 1.2, 1.4])
def test_housekeeping_does_not_hide_a_short_idle_spell(play, blip_at):
    vacuum = 0.05, {"cpu": 0.6, "work": ["vacuum"]}
    events = play(made_up((4, KEYS), (blip_at, IDLE), vacuum, (1.65 - blip_at, IDLE), (3, {})))
    assert starts(events) == [(1, 0), (2, 4), (3, 5.7)]


def test_a_threefold_load_is_a_change_within_a_phase(play):
    events = play(made_up((4, {"cpu": 0.1}), (3, {"cpu": 0.6})))
    (change,) = of_kind(events, "change")
    shares = re.search(r"CPU has gone from (\d+) to (\d+)%", change["reason"]).groups()
    assert list(map(int, shares)) == pytest.approx([10, 60], rel=0.2) and starts(events) == [(1, 0)]


def test_a_collection_is_no_change_of_the_serving_threads(play):
    events = play(made_up((3, {}), (3, {"gc": 0.5}), (3, {})))
    assert not of_kind(events, "change")
    assert [(event["role"], event["idle"]) for event in of_kind(events, "background")] == [("gc", False), ("gc", True)]


@pytest.mark.parametrize("kind, fault", [
    ("slow-disk", {"cpu": 0.05, "disk": 150}),
    ("slow-disk", {"cpu": 0.005, "disk": 50}),
    ("slow-disk", {"cpu": 0.05, "disk": 150, "work": ["parse", "write", "retry"]}),
    ("cpu-starvation", {"cpu": 0.15, "disk": 1000, "wait": 60}),
    ("leak", {"leak": 2e6}),
])
def test_a_fault_is_told_once(play, kind, fault):
    (anomaly,) = of_kind(play(made_up((20, {}), (60, fault))), "anomaly")
    assert anomaly["kind"] == kind and seconds(anomaly["time"]) > T0 + 20


def test_another_workload_is_no_fault(play):
    events = play(made_up((20, {}), (20, {"disk": 0, "cpu": 0.1, "work": ["parse", "read"]}),
                          (5, {"cpu": 0, "disk": 0}), (9, {})))
    assert [event["phase"] for event in of_kind(events, "phase")] == [1, 2, 3, 1] and not of_kind(events, "anomaly")


def test_a_fault_that_comes_again_is_told_again(play):
    fault, idle = (4, {"cpu": 0.05, "disk": 150}), (2, {"cpu": 0, "disk": 0})
    events = play(made_up((20, {}), fault, idle, (1.5, {}), fault))
    assert [anomaly["kind"] for anomaly in of_kind(events, "anomaly")] == ["slow-disk"] * 2
