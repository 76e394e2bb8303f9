import pytest


@pytest.mark.parametrize("preset", ["mixed", "view-planner"])
def test_a_folder_and_a_store_hold_the_same_fleet(whorl, preset):
    words = "--preset", preset, "--entities", 4, "--samples", 30
    assert whorl.simulate("folder", *words) == whorl.simulate("s.whorl", *words)
    assert whorl.run("export", "folder").stdout == whorl.run("export", "s.whorl").stdout
    assert "SIMULATED" in whorl.run("inspect", "folder").stdout


def test_size_gaps_and_hosts_are_as_asked(whorl):
    truth = whorl.simulate("s.whorl", "--entities", 25, "--metrics", 11, "--samples", 1000, "--gaps", "20%")
    found = whorl.json("inspect", "s.whorl")
    assert found["samples"] + found["missing"] == 25 * 11 * 1000
    assert found["missing"] / (25 * 11 * 1000) == pytest.approx(.2, abs=.04)
    assert {e["name"]: e["labels"]["host"] for e in found["entities"]} == {n: t["host"] for n, t in truth.items()}


def test_made_up_data_never_joins_other_data(whorl):
    whorl.write("real/a.csv", "time,cpu\n")
    assert "exists" in whorl.error("simulate", "--out", "real")


def test_a_truth_file_is_not_overwritten(whorl):
    whorl.write("s.whorl.truth.csv", "precious")
    assert "s.whorl.truth.csv: is there already" in whorl.error("simulate", "--out", "s.whorl", status=2)
    assert [path.read_text() for path in whorl.folder.iterdir()] == ["precious"]
