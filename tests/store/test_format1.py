"""A store of format 1, which every build must read whole and add to."""
import hashlib
import json
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from store import format1
from store.format1 import NAME
from stores import execute, prometheus
from support import T0, membership, need, seconds

CONTENT = Path(__file__).with_name(NAME).read_bytes()


@pytest.fixture
def old(plain_whorl):
    plain_whorl.write(NAME, CONTENT)
    return plain_whorl


def exported(whorl):
    read = defaultdict(list)
    for row in whorl.csv("export", NAME, "--exclude", "*a"):
        value = (np.float32 if row["metric"] == "cpu" else float)(row["value"])
        read[row["entity"], row["metric"], row["instance"], row["unit"]].append((seconds(row["time"]) - T0, value))
    return read


def test_the_file_is_the_first_one_and_has_all_of_the_format(plain_whorl):
    assert hashlib.sha256(CONTENT).hexdigest() == "1351ee13c3078116da5421a925d7bbeab7427ffde75b7013366dcb91982a58f3"
    plain_whorl.write(NAME, CONTENT)
    mappings = {subprocess.check_output([need("zstd"), "-dc"], input=data)[0]
                for data, in execute(plain_whorl, "SELECT data FROM chunk", NAME)}
    assert mappings == {*range(10), *range(32, 42), 64}
    assert execute(plain_whorl, "SELECT codec FROM chunk UNION SELECT codec FROM clock", NAME) == [(1,), (2,), (3,)]
    assert execute(plain_whorl, "SELECT DISTINCT type FROM metric ORDER BY 1", NAME) == [(0,), (1,), (2,)]


def test_every_sample_and_label_is_read(old):
    assert old.json("verify", NAME)["damage"] == []
    assert exported(old) == format1.as_read()
    for end, host in (200, "h1"), (201, "h2"):
        entity, = old.json("inspect", NAME, "-e", "numbers", "--to", T0 + end)["entities"]
        assert (entity["kind"], entity["labels"]) == ("vm", {"host": host, "owner": "Zoë"})


def test_it_takes_more_samples(old):
    more = {("rates", "sent_bytes_total", "", "B"): [(400, 6000)], ("times", "long", "", ""): [(15, -1)],
            ("new", "long", "", ""): [(0, 7)]}
    assert old.json("import", NAME, format1.write_series(old, "more.csv", more))["added"] == 3
    expected = format1.as_read() | {("new", "long", "", ""): [(0, 7)]}
    expected["rates", "sent_bytes_total", "", "B/s"].append((400, 100))
    expected["times", "long", "", ""].insert(2, (15, -1))
    assert exported(old) == expected and old.json("verify", NAME)["damage"] == []


def test_its_groups_and_workloads_know_new_data(old):
    fleet = format1.write_fleet(old, seed=1)
    groups = membership(old.json("groups", fleet, "--model", NAME))
    assert len({(groups[name], kind) for name, kind in format1.KINDS.items()}) == len(set(groups.values())) == 2
    matches = old.json("identify", fleet, "--library", NAME)["matches"]
    assert {match["entity"]: match["nearest"] for match in matches} == format1.KINDS


def test_its_phases_keep_their_ids(old):
    """They were saved from a low stretch and then a high one."""
    segments = old.json("phases", format1.write_phases(old, [80, 10, 45], day=1), "--store", NAME)["segments"]
    assert [segment["phase"] for segment in segments][-3:] == [2, 1, 3]


def test_its_watched_phases_can_be_labelled(old):
    def phases():
        return json.loads(execute(old, "SELECT data FROM model WHERE name = 'watched phases of spin'", NAME)[0][0])

    expected = phases()
    assert expected[0]["workload"] == "spinning"
    expected[0]["workload"] = "looping"
    old.run("watch", "--store", NAME, "--name", "spin", "--name-phase", "1=looping")
    assert [{key: phase[key] for key in saved} for phase, saved in zip(phases(), expected, strict=True)] == expected


def test_its_collector_resumes(old):
    with prometheus() as url:
        execute(old, f"UPDATE model SET name = replace(name, 'URL', '{url}')", NAME)
        done = old.json("collect", "prometheus", "--url", url, "--store", NAME, "--to", T0 + 900)
    assert (done["added"], done["present"]) == (30, 0)
    assert [sample[2:] for sample in old.samples(NAME, "-e", "*a")] == [
        (time, (T0 + time) % 100000) for time in range(0, 900, 10)]


def test_a_later_format_is_refused_and_left_alone(old):
    execute(old, "DROP TABLE chunk", NAME)
    execute(old, "PRAGMA user_version = 3", NAME)
    later = (old.folder / NAME).read_bytes()
    for words in ["inspect"], ["verify"], ["prune", "--to", "-1h"], ["import", format1.write_fleet(old, 0)]:
        assert "has format 3, and this whorl reads up to 2. Upgrade" in old.error(words[0], NAME, *words[1:])
    assert (old.folder / NAME).read_bytes() == later
