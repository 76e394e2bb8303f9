"""The live detectors, on snapshots that were recorded or made up."""
import json
import lzma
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
    times = [time for time, _ in switches[1:]]
    assert [seconds(phase["start"]) for phase in phases[1:]] == pytest.approx(times, abs=0.04)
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
        for step in range(int(length * 100)):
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
