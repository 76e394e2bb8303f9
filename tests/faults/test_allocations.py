"""Each of whorl's allocations fails in turn. starve.c judges the answers, and ASan the rest."""
import gzip
import json
import os
import re
import shutil
import subprocess

import pytest

from faults.fleet import SHAPE, hour, small_fleet, write_inputs
from formats.test_exports import EXPORTS, MEANINGS
from formats.test_prometheus import FORMS
from formats.test_rvtools import HOSTS, VMS
from formats.test_tools import TRUTH
from formats.test_unix_tools import TRUTH as UNIX_TOOLS
from formats.test_workbooks import SMALL, book
from support import BUILDS, ROOT, T0, Whorl, tar
from watched import KEYS, model, phase, save_counters, save_model

TABLE = f"time;vm;team;cpu [%];sent [KB]\n{T0};v0;a;1,5;7\n{T0};v1;b;n/a;8\n{T0 + 60};v0;a;2;9\n{T0 + 60};v1;b;3;\n"
SAMPLED = 6

# By name: the function, its paths and its flags.
OPENINGS = {
    "csv": ("dataset_open", ["small.csv"], ["--tz", "Europe/Berlin", "--labels", "labels.csv", "--name-pattern",
                                            "(?<letter>[a-z])", "--role", "disk-write=sent:KB/s", "-e", "v*"]),
    "archive": ("dataset_open", ["small.tar.gz"], ["--step", "2m"]),
    "store": ("dataset_open", ["small.whorl", "small.csv"], ["--from", "-1h", "-l", "team=a"]),
    "rvtools": ("dataset_open", ["rvtools"], ["--start", "2024-03-01"]),
    **{tool: ("dataset_open", [f"tools/{tool}"], flags) for tool, (_, flags, _) in (TRUTH | UNIX_TOOLS).items()},
    **{f"prometheus {form}": ("dataset_open", [f"tools/{form}"], []) for form in FORMS},
    **{name: ("dataset_open", [f"exports/{name}"], []) for name in [*EXPORTS, *MEANINGS]},
    "workbook": ("dataset_open", ["small.xlsx"], ["--labels", "labels.xlsx"]),
    "arrays": ("dataset_from_series", [], []),
}
# The costliest take the least that reaches all their steps: "coarse" has one metric, and "pair" two entities.
ANALYSES = [
    ["inspect", "small.whorl"],
    ["groups", "coarse.csv"],
    ["groups", "coarse.csv", "-k", 2, "--epoch", "2d", "--space", "pca", "--save", "saved.whorl"],
    ["groups", "coarse.csv", "--model", "saved.whorl"],
    ["factors", "coarse.csv"],
    ["factors", "coarse.csv", "--method", "svd", "--rank", 1],
    ["correlate", "fleet.csv"],
    ["correlate", "pair.csv", "--method", "distance"],
    ["dominant", "fleet.csv", "--epoch", "1d", *SHAPE],
    ["rules", "pair.csv", "--script", "govc"],
    ["rules", "fleet.csv", "--needs", "v0=cpu", "--current", "current.csv"],
    ["plan", "fleet.csv", "--hosts", "hosts.csv", "--current", "current.csv", "--rules", "rules.json", "--spare", 0],
    ["replay", "fleet.csv", "--plan", "plan.json"],
    ["replay", "owned.csv", "--sizes", "sizes.json"],
    ["rightsize", "fleet.csv"],
    ["rightsize", "owned.csv", "--by", "owner"],
    ["compare", "fleet.csv"],
    ["outliers", "fleet.csv"],
    ["explain", "fleet.csv", "--during", f"{hour(84)}.."],
    ["explain", "fleet.csv", "--calls", "calls.csv", "--during", "auto", "--library", "saved.whorl"],
    ["explain", "fleet.csv", "--subject", "v0", "--against", "v[2-5]"],
    ["explain", "fleet.csv", "--kpi", "cpu", "--subject", "v0"],
    ["phases", "pair.csv", "--store", "saved.whorl"],
    ["phases", "single.csv", "--method", "paper"],
    ["anomalies", "fleet.csv"],
    ["anomalies", "pair.csv", "--method", "paper"],
    ["attention", "fleet.csv", *SHAPE],
    ["describe", "fleet.csv", "--subject", "v2"],
    ["learn", "fleet.csv", "--workloads", "labels.csv", "--library", "saved.whorl"],
    ["learn", "fleet.csv", "--incident", "burst", "--during", "auto", "--library", "saved.whorl"],
    ["identify", "fleet.csv", "--library", "saved.whorl"],
    ["run", "pair.csv", "inspect", "-e", "v0"],
    ["run", "old.whorl", "report", "--only", "phases"],
    ["run", "old.whorl", "profile", "old.whorl", "new.whorl", "--folded", "--pprof", "cpu.pb.gz"],
    ["dataset_read", "pair.csv", "--resources"],
]
CASES = {**OPENINGS, **{" ".join([name, *flags[:1]]): (name, [path], flags) for name, path, *flags in ANALYSES}}
FIRST_CASES = {function: case for case, (function, _, _) in reversed(CASES.items()) if function != "dataset_open"}
# Recording each allocation's stack would take half the time. Take this away to trace a leak.
QUICK_ASAN = {**os.environ, "ASAN_OPTIONS": "exitcode=99:malloc_context_size=0:quarantine_size_mb=8"}


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    whorl = Whorl(BUILDS["plain"], tmp_path_factory.mktemp("inputs"))
    write_inputs(whorl)
    whorl.run("import", "small.whorl", whorl.write("small.csv", TABLE))
    cpu = {entity: series["cpu [cores]"] for entity, series in small_fleet().items()}
    whorl.write_fleet("coarse.csv", {entity: {"cpu [cores]": cpu[entity][::6]} for entity in cpu}, step=6 * 3600)
    whorl.write_fleet("pair.csv", {entity: {"cpu [cores]": cpu[entity]} for entity in ("v0", "v1")}, step=3600)
    whorl.write_fleet("single.csv", {"v2": small_fleet()["v2"]}, step=3600)
    whorl.run("groups", "coarse.csv", "-k", 2, "--save", "saved.whorl")
    whorl.run("learn", "fleet.csv", "--workloads", "labels.csv", "--library", "saved.whorl")
    whorl.run("learn", "fleet.csv", "--incident", "leak", "--during", "auto", "--library", "saved.whorl")
    whorl.write("owned.csv", "time,vm,owner,cpu [cores],cpu capacity [cores]\n" + "".join(
        f"{hour(6 * k)},v{i},{'ab'[i]},{1 if k < 32 else 3},8\n" for i in range(2) for k in range(36 - 4 * i)))
    # jansson silently drops a byte of a text when its buffer fails to grow, so an unread long text comes first.
    advice = {"note": "x" * 200} | whorl.json("rightsize", "owned.csv", "--to", hour(6 * 32))
    whorl.write("sizes.json", json.dumps(advice))
    for store, content in ("old.whorl", model()), ("new.whorl", model([phase("busy", KEYS, workload="get")], [])):
        save_model(whorl, save_counters(whorl, store), {"note": "x" * 200} | content)
    members = {"a": TABLE.encode("utf-16"), "b": gzip.compress(TABLE.encode()), "README": b"Hello"}
    whorl.write("small.tar.gz", tar(members, "w:gz"))
    whorl.write("rvtools/vHost.csv", HOSTS)
    whorl.write("rvtools/vInfo.csv", VMS)
    for name, text in {**{tool: text for tool, (text, _, _) in (TRUTH | UNIX_TOOLS).items()}, **FORMS}.items():
        whorl.write(f"tools/{name}", text)
    for name, text in [*((name, case[0]) for name, case in EXPORTS.items()),
                       *((name, case[0][0]) for name, case in MEANINGS.items())]:
        whorl.write(f"exports/{name}", text)
    whorl.write("small.xlsx", SMALL)
    whorl.write("labels.xlsx", book({"a": [["vm", "team"], ["a&b", "x"]]}))
    return whorl.folder


def starve(inputs, folder, case, tries):
    function, paths, flags = CASES[case]
    shutil.copytree(inputs, folder, dirs_exist_ok=True)
    done = subprocess.run([BUILDS["sanitized"] / "tests/starve", str(tries), f"whorl_{function}", *paths, "--",
                           *map(str, flags)], cwd=folder, env=QUICK_ASAN, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    made, refused = map(int, done.stdout.split())
    assert refused > (tries or made) / 3


@pytest.mark.parametrize("case", ["csv", "archive", "store", *FIRST_CASES.values()])
def test_a_sample_of_allocations_fail(inputs, tmp_path, case):
    starve(inputs, tmp_path, case, SAMPLED)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_every_allocation_fails(inputs, tmp_path, case):
    starve(inputs, tmp_path, case, 0)


def test_every_public_function_is_covered():
    def functions(path):
        return set(re.findall(r"\bwhorl_(\w+)\(", (ROOT / path).read_text()))
    allocate_nothing = {"version", "cancel", "cause"}
    covered = {function for function, _, _ in CASES.values()} | functions("tests/faults/starve.c")
    assert functions("include/whorl/whorl.h") == covered | allocate_nothing
