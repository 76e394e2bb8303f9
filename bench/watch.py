"""The phase paper's evaluation of whorl watch, on real servers. Start it with bench/watch."""
import argparse
import random
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import watch_measures
from watch_processes import Server
from watch_servers import SERVERS, durable_redis

MEASURES = "phases", "boundaries", "naming", "overhead", "faults", "memory"


def measure_server(whorl: Path, server: Server, measures: set[str], pairs: int, rounds: int) -> None:
    if measures & {"phases", "boundaries"}:
        recording = watch_measures.record(whorl, server, rounds)
        if "phases" in measures:
            watch_measures.phases(server, recording)
        if "boundaries" in measures:
            watch_measures.boundaries(server, recording)
    if "naming" in measures:
        watch_measures.naming(whorl, server)
    if "overhead" in measures:
        with SERVERS[server.name]() as twin:
            watch_measures.overhead(whorl, [server, twin], pairs)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("whorl", type=Path)
    parser.add_argument("names", nargs="*", metavar="SERVER|MEASURE",
                        help=f"of {', '.join(SERVERS)}; and of {', '.join(MEASURES)}. Default: all")
    parser.add_argument("--pairs", type=int, default=20, help="of runs, for overhead")
    parser.add_argument("--rounds", type=int, default=3, help="through the workloads, for phases and boundaries")
    parser.add_argument("--minutes", type=float, default=30, help="for memory")
    parser.add_argument("--workloads", type=int, default=10, help="the most for each server")
    parser.add_argument("--seed", type=int, default=0, help="for the order and lengths of runs")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.names) - {*SERVERS, *MEASURES}:
        parser.error(f"not a server or a measure: {', '.join(sorted(unknown))}")
    if min(arguments.pairs, arguments.workloads) < 2:
        parser.error("--pairs and --workloads must be at least 2")
    if min(arguments.rounds, arguments.minutes) <= 0:
        parser.error("--rounds and --minutes must be above 0")
    if set(arguments.names) & set(SERVERS) and "faults" in arguments.names and "redis" not in arguments.names:
        parser.error("faults are injected into redis only")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    whorl = arguments.whorl.resolve()
    servers = [name for name in SERVERS if name in arguments.names] or list(SERVERS)
    measures = set(arguments.names) & set(MEASURES) or set(MEASURES)
    # Exiting by an exception stops the servers and removes their folders.
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    for name in servers if measures - {"faults", "memory"} else []:
        random.seed(arguments.seed)
        with SERVERS[name]() as server:
            server.workloads = dict(list(server.workloads.items())[:arguments.workloads])
            measure_server(whorl, server, measures, arguments.pairs, arguments.rounds)
    if "faults" in measures and "redis" in servers:
        random.seed(arguments.seed)
        with durable_redis() as server:
            watch_measures.faults(whorl, server)
    if "memory" in measures:
        random.seed(arguments.seed)
        with ExitStack() as running:
            watch_measures.memory(whorl, [running.enter_context(SERVERS[name]()) for name in servers],
                                  arguments.minutes)


if __name__ == "__main__":
    main()
