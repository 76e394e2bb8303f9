"""Speed and memory, as ratios to a peer in the same run. Start it with bench/run."""
import argparse
import sys
import tempfile
from pathlib import Path

import solvers
from timing import compare, measure

PEER = [sys.executable, Path(__file__).with_name("peer.py")]


def inspect(whorl: Path, data: Path) -> None:
    compare("inspect", [whorl, "inspect", data / "fleet", "-q", "-o", "json"], [*PEER, "inspect", data / "fleet"])


def groups(whorl: Path, data: Path) -> None:
    compare("groups", [whorl, "groups", data / "fleet", "-q", "-o", "json"], [*PEER, "groups", data / "fleet"])


def outliers(whorl: Path, data: Path) -> None:
    words = data / "fleet", "-q", "-o", "json"
    compare("outliers, against whorl's groups", [whorl, "outliers", *words], [whorl, "groups", *words])


def plan(whorl: Path, data: Path) -> None:
    words = "-q", "-o", "json", "--host-shape", "cpu=92.8GHz,memory=256GiB", "--memory", "usage"
    compare("plan", [whorl, "plan", data / "fleet", *words], [*PEER, "plan", data / "fleet"])
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "large.whorl")
        measure([whorl, "simulate", "--out", store, "--entities", 10000])
        cost = measure([whorl, "plan", store, *words])
    print(f"plan for 10,000 simulated VMs over two weeks: {cost.seconds:.1f} s and {cost.mebibytes:.0f} MiB")


if __name__ == "__main__":
    benchmarks = {"inspect": inspect, "groups": groups, "factors": solvers.factors, "correlate": solvers.correlate,
                  "plan": plan, "outliers": outliers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("whorl", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", metavar="BENCHMARK", help=", ".join(benchmarks))
    arguments = parser.parse_args()
    for name in arguments.names or benchmarks:
        benchmarks[name](arguments.whorl, arguments.data)
