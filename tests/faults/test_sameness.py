"""What must not change an answer: threads, the order of files, a store in their place, and units."""
import csv
import re

import pytest

from support import BUILDS, Whorl, membership

LIBRARY = "--library", "library.whorl"
COMMANDS = [
    ["report", "--out", "page.html"], ["attention"], ["groups"], ["groups", "-k", 9, "--epoch", "1d"],
    ["describe", "--subject", "web-001"], ["outliers"], ["explain", "--during", "-6h.."],
    ["explain", "--subject", "web-001"], ["explain", "--kpi", "CPU usage"], ["phases"], ["anomalies"],
    ["learn", "--workloads", "workloads.csv", "--library", "new.whorl"], ["identify", *LIBRARY], ["factors"],
    ["correlate"], ["dominant"], ["rules"], ["plan"], ["replay", "--host-shape", "cpu=64,memory=512GiB"],
    ["rightsize"], ["compare"], ["inspect"], ["export"],
]
NOT_ANALYSES = {"watch", "import", "collect", "simulate", "serve", "verify", "prune", "profile", "help"}
# The old title's end, the new one, and what the values are multiplied by.
UNITS = {"KB to MiB": ("[KB/s]", "[MiB/s]", 1000 / 2 ** 20), "MiB to GiB": ("[MiB]", "[GiB]", 1 / 1024),
         "MHz to GHz": ("[MHz]", "[GHz]", .001), "ms to s": ("[ms]", "[s]", .001), "no unit": ("depth", "depth", 1000)}


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    whorl = Whorl(BUILDS["plain"], tmp_path_factory.mktemp("sameness"))
    truth = whorl.simulate("in", "--entities", 36, "--samples", 100, "--step", "1h", "--plant", "runaway")
    whorl.write("workloads.csv", "entity,workload\n" + "".join(f"{name},{truth[name]['group']}\n" for name in truth))
    whorl.run("import", "s.whorl", "in")
    whorl.run("learn", "in", "--workloads", "workloads.csv", *LIBRARY)
    return whorl


def output(whorl, command, *words):
    (whorl.folder / "new.whorl").unlink(missing_ok=True)
    text = whorl.run(command[0], *words, *command[1:], "-o", "json").stdout
    return text + (whorl.folder / "page.html").read_text() if command[0] == "report" else text


@pytest.mark.parametrize("command", COMMANDS, ids=lambda words: " ".join(words[:2]))
def test_threads_file_order_and_a_store_change_nothing(simulated, command):
    files = sorted(f"in/{path.name}" for path in (simulated.folder / "in").iterdir())
    expected = output(simulated, command, *files, "--threads", 1)
    others = [[*files[::-1], "--threads", 2], [*files[1::2], *files[::2], "--threads", 5]]
    if command[0] not in ("inspect", "report", "attention"):  # These name their inputs.
        others.append(["s.whorl", "--threads", 3])
    assert [words[-1] for words in others if output(simulated, command, *words) != expected] == []


def test_every_analysis_is_in_the_table(plain_whorl):
    listed = set(re.findall(r"^  ([a-z]+)  +[A-Z]", plain_whorl.run("--help").stdout, re.MULTILINE))
    assert listed - NOT_ANALYSES == {command[0] for command in COMMANDS}


def rewrite(whorl, name, old="", new="", factor=1):
    """The fleet in one file, with a latency and a metric of no unit, and one unit changed."""
    rows = [row for path in sorted((whorl.folder / "in").iterdir()) for row in csv.DictReader(path.open())]
    for row in rows:
        row["disk latency [ms]"] = row["Disk write [KB/s]"] and float(row["Disk write [KB/s]"]) ** .5 / 4
        row["queue depth"] = row["CPU usage [MHz]"] and float(row["CPU usage [MHz]"]) ** .5 / 50
    changed = [title for title in rows[0] if old and title.endswith(old)]
    assert changed or not old
    with open(whorl.folder / name, "w") as file:
        table = csv.writer(file)
        table.writerow(title.replace(old, new) for title in rows[0])
        table.writerows([float(cell) * factor if title in changed and cell != "" else cell
                         for title, cell in row.items()] for row in rows)
    return name


def partitions(whorl, name):
    found = [membership(whorl.json("groups", name, *words))
             for words in ([], ["-k", 9], ["-k", 9, "--scale", "log"], ["-k", 9, "--method", "paper"])]
    return [{frozenset(e for e in groups if groups[e] == group) for group in groups.values()} for groups in found]


@pytest.fixture(scope="module")
def usual_partitions(simulated):
    return partitions(simulated, rewrite(simulated, "usual.csv"))


@pytest.mark.parametrize("change", UNITS)
def test_a_change_of_unit_changes_no_group(simulated, usual_partitions, change):
    assert len(usual_partitions[0]) > 1
    assert partitions(simulated, rewrite(simulated, "changed.csv", *UNITS[change])) == usual_partitions
