import numpy as np
import pytest

from support import T0, seconds

KINDS = {"sort": (60, 9000, 100), "scan": (20, 30000, 100), "serve": (20, 100, 5000), "mine": (100, 1, 1)}
LIBRARY = "--library", "l.whorl"


def run(kind, random, steps=60):
    return {metric: level * random.lognormal(0, 0.1) * random.lognormal(0, 0.2, steps)
            for metric, level in zip(["cpu [%]", "disk read [KB/s]", "network out [KB/s]"], KINDS[kind])}


def runs(whorl, name, kinds, each, seed):
    random = np.random.default_rng(seed)
    fleet = {f"{kind}-{seed}-{i}": run(kind, random) for kind in kinds for i in range(each)}
    whorl.write("w.csv", "entity,workload\n" + "".join(f"{entity},{entity.split('-')[0]}\n" for entity in fleet))
    return whorl.write_fleet(name, fleet)


def learn(whorl, kinds, *words, each=12):
    return whorl.json("learn", runs(whorl, "train.csv", kinds, each, 0), "--workloads", "w.csv", *LIBRARY, *words)


def named(whorl, kinds):
    found = whorl.json("identify", runs(whorl, "test.csv", kinds, 5, 1), *LIBRARY)["matches"]
    return {(row["entity"].split("-")[0], row["workload"]) for row in found}


def test_known_workloads_are_named(whorl):
    assert learn(whorl, ["sort", "scan", "serve"])["accuracy"] == 1
    assert named(whorl, ["sort", "scan", "serve"]) == {("sort", "sort"), ("scan", "scan"), ("serve", "serve")}


def test_the_papers_classifier(whorl):
    assert learn(whorl, ["sort", "serve"], "--method", "paper")["accuracy"] == 1
    assert named(whorl, ["sort", "serve"]) == {("sort", "sort"), ("serve", "serve")}


@pytest.mark.parametrize("left_out", KINDS)
def test_a_workload_left_out_is_a_stranger(whorl, left_out):
    learn(whorl, [kind for kind in KINDS if kind != left_out])
    assert named(whorl, KINDS) == {(kind, None if kind == left_out else kind) for kind in KINDS}
    whorl.run("identify", "test.csv", *LIBRARY, "--fail-on-findings", status=3)


def test_confidence_is_about_the_share_named_rightly(plain_whorl, monkeypatch):
    monkeypatch.setitem(KINDS, "scan", (66, 10000, 100))
    assert "scan" in learn(plain_whorl, ["sort", "scan"], each=150)["workloads"][1]["taken_for"]
    found = plain_whorl.json("identify", runs(plain_whorl, "test.csv", ["sort", "scan"], 200, 1), *LIBRARY)["matches"]
    sure, right = np.array([(row["confidence"], row["entity"].startswith(row["workload"])) for row in found
                            if row["workload"]]).T
    for half in sure < np.median(sure), sure >= np.median(sure):
        assert sure[half].mean() == pytest.approx(right[half].mean(), abs=0.1)


def test_a_library_is_added_to_listed_and_cut(whorl):
    def listed():
        return {row["workload"]: int(row["examples"]) for row in whorl.csv("learn", *LIBRARY)}
    learn(whorl, ["sort", "scan"])
    learn(whorl, ["sort", "scan"])
    added = whorl.run("learn", runs(whorl, "one.csv", ["mine"], 1, 5), "--workload", "mine", *LIBRARY)
    assert "mine has only one example" in added.stdout
    assert listed() == {"scan": 12, "sort": 12, "mine": 1}
    whorl.run("learn", "--forget", "scan", *LIBRARY)
    assert "no workload" in whorl.error("learn", "--forget", "scan", *LIBRARY)
    assert listed() == {"sort": 12, "mine": 1}


def test_each_phase_of_a_long_run(whorl):
    learn(whorl, ["sort", "scan", "serve"])
    random = np.random.default_rng(7)
    parts = [run(kind, random) for kind in ("scan", "serve", "sort")]
    path = whorl.write_fleet("long.csv", {"a": {metric: np.concatenate([part[metric] for part in parts])
                                                for metric in parts[0]}})
    found = whorl.json("identify", path, "--phases", *LIBRARY)["matches"]
    assert [row["workload"] for row in found] == ["scan", "serve", "sort"]
    assert [(seconds(row["start"]) - T0) / 300 for row in found] == pytest.approx([0, 60, 120], abs=1)
    assert all(row["features"] for row in found)


def test_units_convert_and_other_metrics_are_refused(whorl):
    learn(whorl, ["sort", "scan", "serve"])
    series = run("scan", np.random.default_rng(3))
    series["disk read [MB/s]"] = series.pop("disk read [KB/s]") / 1000
    (match,) = whorl.json("identify", whorl.write_fleet("a.csv", {"a": series}), *LIBRARY)["matches"]
    assert match["workload"] == "scan"
    other = whorl.write_fleet("b.csv", {"a": {"temperature": np.arange(20)}})
    assert "lacks 3 of the library's 3 metrics" in whorl.error("identify", other, *LIBRARY)
