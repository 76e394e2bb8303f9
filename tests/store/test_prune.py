import random

import pytest

from store import format1
from stores import execute, table
from support import T0


def test_old_samples_go_with_what_only_they_used(whorl):
    draw = random.Random(0)
    rows = [(T0 + i, "a", f"h{i // 3000}", draw.random()) for i in range(12000)]
    whorl.run("import", "s.whorl", whorl.write("a.csv", table(rows, "time,vm,host,level")),
              "--labels", whorl.write("labels.csv", "vm,owner\na,ann\n"))
    whorl.run("import", "s.whorl", whorl.write("b.csv", table([(T0 + 7, "b", "h0", 1)], "time,vm,host,rare")))
    whorl.run("phases", format1.write_phases(whorl, [10, 80], 0), "--store", "s.whorl")
    size, models = (whorl.folder / "s.whorl").stat().st_size, execute(whorl, "SELECT * FROM model")
    done = whorl.json("prune", "s.whorl", "--to", T0 + 8500)
    assert (done["samples"], done["series"], done["entities"]) == (8501, 1, 1)
    assert whorl.samples("s.whorl") == [("a", "level", time - T0, value) for time, _, _, value in rows[8500:]]
    assert execute(whorl, "SELECT value FROM label ORDER BY 1") == [("ann",), ("h2",), ("h3",)]
    assert execute(whorl, "SELECT (SELECT count(*) FROM entity), (SELECT count(*) FROM metric), first,"
                          " (SELECT count(*) FROM clock) FROM series") == [(1, 1, (T0 + 8500) * 1000, 1)]
    assert execute(whorl, "SELECT * FROM model") == models
    assert (whorl.folder / "s.whorl").stat().st_size < size - 8500 * 6
    assert whorl.json("prune", "s.whorl", "--to", T0 + 8500)["samples"] == 0
    assert whorl.json("prune", "s.whorl", "--to", "-100s", "--force")["samples"] == 3400
    assert whorl.json("verify", "s.whorl")["samples"] == 100


@pytest.mark.parametrize("metric, values, rates, kept", [
    ("sent_bytes_total", [100, 200, 300, 400, 500, 700], [10, 20], 3),
    ("sent_bytes_total", [100, 200, 300, 0, 500, 700], [10, 20], 4),
    ("sent_bytes_total", [1000, 2000, 3000, 2990, 3500, 3700], [50, 20], 4),
    ("cpu.ready.summation", [10, 20, 30, 40, 50, 60], [5, 6], 2),
    ("cpu.ready.summation", [10, 20, 30, 40, 50], [5], 2),
], ids=["counter", "stray zero", "dip", "delta", "lone delta"])
def test_rates_from_the_time_on_are_unchanged(plain_whorl, metric, values, rates, kept):
    whorl = plain_whorl
    whorl.run("import", "s.whorl", whorl.write_fleet("a.csv", {"a": {metric: values}}, step=10))
    assert whorl.json("prune", "s.whorl", "--to", T0 + 40)["samples"] == len(values) - kept
    assert [value for *_, value in whorl.samples("s.whorl", "--from", T0 + 40)] == rates


def test_a_store_may_be_emptied_and_filled_again(whorl):
    whorl.write_fleet("a.csv", {"a": {"sent_bytes_total": [0, 3600, 7200]}}, step=3600)
    whorl.run("import", "s.whorl", "a.csv")
    assert whorl.json("prune", "s.whorl", "--to", "2024-03-01T02:00", "--tz", "+02:00")["samples"] == 0
    done = whorl.json("prune", "s.whorl", "--to", "2024-03-02")
    assert (done["samples"], done["span"], whorl.json("verify", "s.whorl")["samples"]) == (3, None, 0)
    assert whorl.json("import", "s.whorl", "a.csv")["added"] == 3


def test_it_needs_a_time_and_a_store(whorl):
    assert "--to -30d" in whorl.error("prune", "s.whorl", status=2)
    assert "No such file" in whorl.error("prune", "s.whorl", "--to", "-1d")
    assert "not a whorl store" in whorl.error("prune", whorl.write("a.csv", "time,cpu\n1,1\n"), "--to", "-1d")
    assert [path.name for path in whorl.folder.iterdir()] == ["a.csv"]


def test_a_span_an_entity_a_dry_run_and_nearly_everything(whorl):
    rows = [(T0 + i, vm, f"h{i // 3000}", i) for vm in "ab" for i in range(9000)]
    whorl.run("import", "s.whorl", whorl.write("a.csv", table(rows, "time,vm,host,level")))
    content = (whorl.folder / "s.whorl").read_bytes()
    assert whorl.json("prune", "s.whorl", "--to", "-1m", "--dry-run")["samples"] == 2 * 8940
    assert "--force" in whorl.error("prune", "s.whorl", "--to", "-1m")
    assert 'no entity "c"' in whorl.error("prune", "s.whorl", "-e", "a", "-e", "c")
    assert (whorl.folder / "s.whorl").read_bytes() == content
    for start, end in (100, 200), (2000, 7000):
        done = whorl.json("prune", "s.whorl", "--from", T0 + start, "--to", T0 + end, "-e", "a")
        assert done["samples"] == end - start
    assert whorl.json("prune", "s.whorl", "-e", "b")["entities"] == 1
    assert [sample[2] for sample in whorl.samples("s.whorl")] == [*range(100), *range(200, 2000), *range(7000, 9000)]
    assert execute(whorl, "SELECT value FROM label ORDER BY 1") == [("h0",), ("h2",)]
    assert whorl.json("verify", "s.whorl")["damage"] == []
