"""The phase paper's measures, taken on a running server."""
import math
import random
import shutil
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from scipy import stats

from watch_processes import Event, Load, Server, paused_load, seconds, started, watching
from watch_servers import SLOW_DISK_FLAG

METHODS = "default", "paper"
TOLERANCE_SECONDS = 0.01
# A phase is reported up to 1.3 s after its start, and an anomaly up to 2 s after its cause.
PHASE_SECONDS = 1.5
ANOMALY_SECONDS = 3.0
RUN_SECONDS = 2.5
HISTORY_SECONDS = 20.0
FAULT_RUNS = 20
MEMORY_READINGS = 6
SATURATING_CONNECTIONS = 16
TURN_SECONDS = 0.1
TURNS = 20
# In these the watcher reads the binaries, and its governor settles.
SETTLING_TURNS = 6


class Boundary(NamedTuple):
    kind: str
    time: float


class Recording(NamedTuple):
    boundaries: list[Boundary]
    minutes: float
    events: dict[str, list[Event]]


def of_kind(events: list[Event], kind: str) -> list[Event]:
    return [event for event in events if event["event"] == kind]


def cpu_share(events: list[Event]) -> float:
    return float(of_kind(events, "end")[0]["cpu_share"])


def shuffled(server: Server) -> list[str]:
    return random.sample(list(server.workloads), len(server.workloads))


def dwell(least_seconds: float) -> None:
    """Of uneven length, so that boundaries fall anywhere between the watcher's ticks."""
    time.sleep(least_seconds + random.uniform(0, 0.2))


@contextmanager
def watching_by_each_method(whorl: Path, server: Server) -> Iterator[dict[str, list[Event]]]:
    with ExitStack() as watchers:
        yield {method: watchers.enter_context(watching(whorl, server, "--method", method)) for method in METHODS}


def record(whorl: Path, server: Server, rounds: int) -> Recording:
    """A round runs each workload twice: between idle spells, and then straight after another."""
    boundaries = []
    with ExitStack() as tools:
        loads = {name: tools.enter_context(paused_load(server, name)) for name in server.workloads}
        with watching_by_each_method(whorl, server) as events:
            start = time.time()
            dwell(PHASE_SECONDS)
            for chain in (chain for _ in range(rounds)
                          for chain in [*([name] for name in shuffled(server)), shuffled(server)]):
                boundaries.append(Boundary("starts", loads[chain[0]].resume()))
                dwell(RUN_SECONDS)
                for ending, starting in zip(chain, chain[1:]):
                    boundaries.append(Boundary("direct switches", loads[ending].pause()))
                    loads[starting].resume()
                    dwell(RUN_SECONDS)
                boundaries.append(Boundary("ends", loads[chain[-1]].pause()))
                dwell(PHASE_SECONDS)
            minutes = (time.time() - start) / 60
    return Recording(boundaries, minutes, events)


def phases(server: Server, recording: Recording) -> None:
    for method, events in recording.events.items():
        visits = Counter(event["phase"] for event in of_kind(events, "phase"))
        print(f"{server.name} phases, {method}: {len(visits)} found, of which "
              f"{sum(count > 1 for count in visits.values())} recur, in {len(server.workloads)} workloads "
              f"and idleness; the watcher took {cpu_share(events):.1%} of a core")


def false_alarms(truth: list[Boundary], events: list[Event]) -> int:
    """Each boundary accounts for one change, if that comes soon after it."""
    changes = [seconds(event["time"]) for event in of_kind(events, "change")]
    return len(changes) - sum(any(-TOLERANCE_SECONDS <= change - boundary.time < PHASE_SECONDS - TOLERANCE_SECONDS
                                  for change in changes) for boundary in truth)


def boundaries(server: Server, recording: Recording) -> None:
    for method, events in recording.events.items():
        found = [seconds(event["start"]) for event in of_kind(events, "phase")]

        def dated(*kinds: str) -> str:
            hits = [any(abs(start - boundary.time) <= TOLERANCE_SECONDS for start in found)
                    for boundary in recording.boundaries if boundary.kind in kinds]
            return share(sum(hits), len(hits))

        alarms = false_alarms(recording.boundaries, events)
        print(f"{server.name} boundaries, {method}: within {TOLERANCE_SECONDS * 1000:.0f} ms, "
              f"{dated('starts', 'ends')} starts and ends (starts {dated('starts')}, ends {dated('ends')}) and "
              f"{dated('direct switches')} direct switches; {alarms / recording.minutes:.1f} false alarms a minute "
              f"({alarms} in {recording.minutes * 60:.0f} s)")


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} = {part / whole:.1%}"


def watch_one_run(whorl: Path, server: Server, workload: str, *options: object) -> str | None:
    """Returns the name given for the longest time."""
    with paused_load(server, workload) as load:
        load.resume()
        with watching(whorl, server, "--name", server.name, *options) as events:
            time.sleep(RUN_SECONDS)
            end = time.time()
    durations: dict[str | None, float] = {None: 0}
    for event in reversed(of_kind(events, "phase")):
        start = seconds(event["start"])
        durations[event["workload"]] = durations.get(event["workload"], 0) + end - start
        end = start
    return max(durations, key=durations.__getitem__)


def naming(whorl: Path, server: Server) -> None:
    taught, copy = server.folder / "taught.whorl", server.folder / "copy.whorl"
    for workload in shuffled(server):
        watch_one_run(whorl, server, workload, "--store", taught, "--workload", workload)
    mistakes = []
    for workload in shuffled(server):
        # So that no test learns from an earlier one.
        shutil.copy(taught, copy)
        name = watch_one_run(whorl, server, workload, "--store", copy)
        if name != workload:
            mistakes.append(f"; {workload} taken for {name or 'a stranger'}")
    count = len(server.workloads)
    print(f"{server.name} naming: {share(count - len(mistakes), count)} workloads named rightly{''.join(mistakes)}")


def take_turns(sides: list[list[Load]], turns: int) -> list[float]:
    """Returns each side's seconds. Turns vary in length, so as not to keep time with the watcher's ticks."""
    spent = [0.0] * len(sides)
    for _ in range(turns):
        for index, side in enumerate(sides):
            start = max(process.resume() for process in side)
            time.sleep(TURN_SECONDS * random.uniform(0.8, 1.2))
            spent[index] += min(process.pause() for process in reversed(side)) - start
    return spent


def throughputs(whorl: Path, servers: list[Server], loads: list[Load]) -> tuple[float, float]:
    """Requests a second, of the first server watched and of the second alone. The watcher runs only in its turns."""
    # Half the default, since it runs half the time.
    with started([whorl, "watch", servers[0].pid, "--max-cpu", "1.5%"], servers[0].folder) as watcher:
        watcher.wait_until(lambda: "Watching" in watcher.log.read_text())
        sides = [[Load(watcher), loads[0]], [loads[1]]]
        take_turns(sides, SETTLING_TURNS)
        before = [server.requests() for server in servers]
        spent = take_turns(sides, TURNS)
        watched, alone = ((server.requests() - count) / time for server, count, time in zip(servers, before, spent))
    return watched, alone


def overhead(whorl: Path, twins: list[Server], pairs: int) -> None:
    """A shared machine's speed drifts by a tenth within a second, so two like servers take quick turns under load.
    Each is the watched one in one run of a pair, which cancels any difference between them."""
    workload = next(iter(twins[0].workloads))
    with ExitStack() as tools:
        loads = [tools.enter_context(paused_load(twin, workload, SATURATING_CONNECTIONS, warm_seconds=3))
                 for twin in twins]
        runs = [[throughputs(whorl, twins[::way], loads[::way]) for way in (1, -1)] for _ in range(pairs)]
    log_ratios = [statistics.mean(math.log(watched / alone) for watched, alone in pair) for pair in runs]
    margin = stats.t.ppf(0.975, pairs - 1) * stats.sem(log_ratios)
    lost, least, most = (1 - math.exp(statistics.mean(log_ratios) + offset) for offset in (0, margin, -margin))
    rate = statistics.mean(alone for pair in runs for _, alone in pair)
    print(f"{twins[0].name} overhead: {lost:.1%} of {rate:,.0f} requests a second lost on {workload} "
          f"(95% interval {least:.1%} to {most:.1%}, {pairs} pairs)")


def memory(whorl: Path, servers: list[Server], minutes: float) -> None:
    """The servers take turns under a workload, and each has a watcher with a store."""
    with ExitStack() as tools:
        loads = [[tools.enter_context(paused_load(server, name)) for name in server.workloads] for server in servers]
        watchers = [tools.enter_context(started([whorl, "watch", server.pid, "--store", "memory.whorl"], server.folder))
                    for server in servers]
        start, readings = time.monotonic(), []
        for step in range(1, MEMORY_READINGS + 1):
            while time.monotonic() < start + 60 * minutes * step / MEMORY_READINGS:
                for choices in loads:
                    load = random.choice(choices)
                    load.resume()
                    dwell(RUN_SECONDS)
                    load.pause()
            readings.append([watcher.resident_mebibytes() for watcher in watchers])
    for server, sizes in zip(servers, zip(*readings)):
        print(f"{server.name} memory: {', '.join(f'{size:.1f}' for size in sizes)} MiB resident, "
              f"after each {minutes / MEMORY_READINGS:g} minutes")


class FaultRun(NamedTuple):
    is_faulty: bool
    start: float
    onset: float
    end: float


def faults(whorl: Path, server: Server) -> None:
    """The runs follow one history, with idle spells between. In half, the disk turns slow partway."""
    flag = server.folder / SLOW_DISK_FLAG
    runs = []
    with paused_load(server, "set") as load, watching_by_each_method(whorl, server) as events:
        load.resume()
        time.sleep(HISTORY_SECONDS)
        load.pause()
        dwell(PHASE_SECONDS)
        for is_faulty in random.sample([False, True], FAULT_RUNS, counts=[FAULT_RUNS // 2] * 2):
            start = load.resume()
            dwell(PHASE_SECONDS)
            onset = time.time()
            if is_faulty:
                flag.touch()
            time.sleep(ANOMALY_SECONDS)
            load.pause()
            flag.unlink(missing_ok=True)
            dwell(PHASE_SECONDS)
            runs.append(FaultRun(is_faulty, start, onset, time.time()))
    for method in METHODS:
        judge_faults(method, runs, [seconds(event["time"]) for event in of_kind(events[method], "anomaly")])


def judge_faults(method: str, runs: list[FaultRun], alarms: list[float]) -> None:
    def has_alarm(start: float, end: float) -> bool:
        return any(start <= alarm < end for alarm in alarms)

    missed = [run for run in runs if run.is_faulty and not has_alarm(run.onset - TOLERANCE_SECONDS, run.end)]
    accused = [run for run in runs if has_alarm(run.start, run.onset - TOLERANCE_SECONDS if run.is_faulty else run.end)]
    print(f"redis faults, {method}: {share(len(runs) - len({*missed, *accused}), len(runs))} runs judged right; "
          f"{len(missed)} of {sum(run.is_faulty for run in runs)} faults missed; "
          f"{len(accused)} runs with an alarm while the disk was sound")
