"""The schemas list every key that whorl writes, and no other."""
import copy
import itertools
import json
import lzma
import re
import subprocess

import numpy as np
import pytest
from jsonschema import Draft202012Validator, ValidationError

from placement import manifests
from placement.months import every_change
from placement.pods import autoscaler, busy_cluster, write_cluster
from schemas import FILES, Schemas
from serving import Server, eventually
from stores import execute
from support import BUILDS, ROOT, T0
from watched import watched_store

HOUR = 3600
SHAPE = "--host-shape", "cpu=16,memory=64GiB,disk=1GB/s,network=1GB/s"
SMALL_SHAPE = "--host-shape", "cpu=4,memory=64GiB"


def fleet():
    """Four days of two kinds of machine, with something for each analysis to find."""
    random, hours = np.random.default_rng(0), np.arange(192) / 2
    day = 1.2 + np.sin(hours * np.pi / 12)
    usual = {"cpu [cores]": 1, "mem [GiB]": 2, "disk read [MB/s]": 3, "net in [MB/s]": 1, "net out [MB/s]": 1}
    made = {f"{kind}-{i}": {metric: level * shape * random.lognormal(0, .05, 192) for metric, level in usual.items()}
            for kind, shape in (("web", day), ("db", 3 - day)) for i in range(8)}
    bursts = 6 * (random.random(192) < .1)
    for name, series in made.items():
        series["cpu [cores]"] += bursts * (name in ("web-1", "web-2", "web-3"))
        series.update({"cpu cores": np.full(192, 8), "memory capacity [GiB]": np.full(192, 16)})
    made["web-0"]["disk read [MB/s]"][140:] *= 40
    for metric in usual:
        made["db-0"][metric][144:] = made["web-4"][metric][144:]
    return made


def quietened():
    """No incident, but one machine that turns into the other kind, and a new one that is odd."""
    random = np.random.default_rng(0)
    made = {f"{kind}-{i}": {metric: level * random.lognormal(0, .05, 192) for metric in ("cpu [%]", "mem [%]")}
            for kind, level in (("web", 60), ("db", 5)) for i in range(8)}
    for values in made["web-0"].values():
        values[144:] /= 12
    made["web-1"]["cpu [%]"][:144] = made["web-1"]["mem [%]"][:144] = np.nan
    made["web-1"]["cpu [%]"] /= 2.5
    return made


def commands(whorl):
    """Each command, with the options and the data that change the shape of its document."""
    machines = fleet()
    whorl.write_fleet("in/fleet.csv", machines, step=1800)
    whorl.write("in/notes.bin", bytes(range(256)))
    hosts = whorl.write("hosts.csv", "entity,host\n" + "".join(f"{name},h{i % 2}\n" for i, name in enumerate(machines)))
    kinds = whorl.write("kinds.csv", "entity,workload\n" + "".join(f"{name},{name[:2]}\n" for name in machines))
    data = "f.whorl", "--name-pattern", "(?<type>[a-z]+)-", "--labels", hosts
    during = "--during", f"{T0 + 70 * HOUR}..+6h"
    yield "import", "f.whorl", "in/fleet.csv"
    yield "simulate", "--out", "split.whorl", "--preset", "uniform", "--plant", "memory-pressure", "--entities", 60, \
        "--samples", 48
    yield "collect", "cgroups", "--url", cgroups(whorl), "--store", "c.whorl", "--step", "1h", "--for", "1s"
    yield "verify", "c.whorl", "--out", "copy.whorl"
    yield "prune", "split.whorl", "--to", "-30d"
    yield "prune", "copy.whorl", "--to", "2200-01-01"
    yield "inspect", "in"
    yield "export", *data, "-e", "web-0", "--from", "-2h"
    yield "groups", *data, "--epoch", "1d", "--by-label", "type", "--save", "g.whorl"
    yield "groups", *data, "--model", "g.whorl"
    yield "outliers", *data, "--peers", "type"
    yield "outliers", "split.whorl"
    yield "explain", "split.whorl"
    yield "explain", *data, *during
    calls = whorl.write("calls.csv", "from,to\nweb-1,proxy\nproxy,web-0\n")
    yield "learn", *data, *during, "--incident", "burst", "--library", "l.whorl"
    yield "explain", *data, *during, "--calls", calls, "--library", "l.whorl"
    yield "explain", *data, "--during", "auto", "-e", "web-1"
    yield "explain", *data, "--subject", "web-0"
    yield "explain", *data, "--subject", "web-*", "--against", "db-*"
    yield "explain", *data, "--kpi", "cpu"
    yield "attention", *data, *SHAPE
    known = whorl.write("known.csv", "entity,to,reason\nweb-0,2030-01-01,a restore\n")
    yield "attention", *data, "--expected", known
    yield "anomalies", *data, "--expected", known
    yield "learn", *data, *during, "--incident", "reads", "--library", "i.whorl"
    yield "attention", *data, "--library", "i.whorl"
    yield "explain", whorl.write("pods.prom", "".join(
        f'container_memory_working_set_bytes{{pod="a-{letter * 8}-bbbbb"}} 5 {(T0 + 600 * k) * 1000}\n'
        for letter, steps in (("b", range(40)), ("c", range(30, 60))) for k in steps)), "--during", f"{T0 + 18000}..+1h"
    yield "attention", whorl.write_fleet("calm.csv", quietened(), step=1800)
    yield "describe", *data, "--subject", "web-0"
    yield "phases", *data, "-e", "*-0"
    yield "report", watched_store(whorl), "--only", "phases"
    yield "profile", "w.whorl", "--folded", "--pprof", "cpu.pb.gz"
    yield "profile", "w.whorl", "--phase", 3, "--against", 2
    yield "anomalies", *data, "--scores"
    yield "anomalies", whorl.write_fleet("young.csv", {"old": {"x": [1] * 80}, "young": {"x": [1] * 9}})
    yield "learn", *data, "--workloads", kinds, "--library", "l.whorl"
    yield "learn", "--library", "l.whorl"
    yield "identify", *data, "--library", "l.whorl", "--phases", "-e", "*-0"
    yield "factors", *data, "--rank", 3
    yield "correlate", *data
    yield "correlate", *data, "-e", "*-0"
    yield "dominant", *data, *SHAPE
    yield "rules", *data, "--script", "govc"
    yield "rules", *data, "--needs", "web-0=cpu"
    yield "plan", *data, *SHAPE, "--compare"
    yield "plan", "f.whorl", *SHAPE, "--name-pattern", "(?<cluster>[a-z]+)-", "--add", "2=web-*"
    yield "plan", write_cluster(whorl, *busy_cluster(), autoscaler("web", 20)), "--spare", 0
    yield "replay", *data, *SMALL_SHAPE
    yield "rightsize", *data, "--by", "type"
    advice = whorl.json("rightsize", *data)
    advice["entities"][0]["memory"]["suggested"] = 1
    yield "replay", "f.whorl", "--sizes", whorl.write("sizes.json", json.dumps(advice))
    yield "compare", "cluster.prom"
    yield "compare", whorl.write_fleet("months.csv", every_change(), step=6 * 3600), "--name-pattern", "(?<cluster>.)"
    yield "compare", "months.csv", "--hosts", whorl.write("one.csv", "name,cpu,memory\nh,16,64GiB\n")
    yield "rightsize", manifests.write(whorl, *manifests.contenders()), "--script", "kustomize"
    yield "rules", "cluster.prom"
    yield "report", *data, *SHAPE, *during, "--library", "l.whorl"
    yield "report", *data, "--out", "plan.xlsx"
    for little in ("-e", "web-0"), ("--from", "-3h"), ("-m", "cpu"):
        yield "report", "f.whorl", *little


def cgroups(whorl):
    whorl.write("cgroup/cgroup.controllers", "cpu\n")
    for name, text in {"cgroup.procs": "7\n", "cpu.stat": "usage_usec 1\n", "pids.current": "1\n"}.items():
        whorl.write(f"cgroup/system.slice/a.service/{name}", text)
    return "cgroup"


def watched(whorl):
    """The events of a process that gets a phase, runs a program that deadlocks, and is then killed."""
    words = "sh", "-c", 'read go; exec "$0"', BUILDS["plain"] / "tests/stuck"
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0) as process:
        watch = subprocess.Popen(whorl.command("watch", process.pid, "--no-perf", "-o", "json"), stdout=subprocess.PIPE)
        events = []
        for event in map(json.loads, watch.stdout):
            events.append(event)
            if event["event"] == "phase" and not any(earlier["event"] == "phase" for earlier in events[:-1]):
                process.stdin.write(b"\n\n")
            elif event.get("kind") == "hang" or "may not read" in event["reason"]:
                process.kill()
    assert watch.wait() == 0
    return events + replayed()


def replayed():
    """The events of a recorded redis, which has stacks even where this machine can sample none."""
    recording = lzma.decompress((ROOT / "tests/behaviour/redis.jsonl.xz").read_bytes()).split(b"\n", 1)[1]
    output = subprocess.check_output([BUILDS["plain"] / "tests/snapshots", "play", "default"], input=recording)
    return [json.loads(line) for line in output.splitlines()]


def damaged(whorl):
    execute(whorl, "UPDATE chunk SET data = x'00'", "c.whorl")
    return json.loads(whorl.run("verify", "c.whorl", "-o", "json", status=1).stdout)


def served(whorl):
    """The server's own documents, by the name of their schema."""
    def status_while_busy():
        connection = server.send(f"/api/v1/report?seed={next(seeds)}")
        status = server.json("/api/v1/status")
        connection.close()
        return status["running"] and status

    seeds = itertools.count()
    with Server(whorl, "f.whorl") as server:
        return {"health": server.json("/healthz"), "error": server.get("/nothing").json(),
                "status": eventually(status_while_busy)}


def test_the_schemas_list_exactly_the_keys_that_are_written(plain_whorl):
    schemas = Schemas(FILES)
    for words in commands(plain_whorl):
        document = plain_whorl.json(*words)
        schemas.check(f"{words[0]}.json", document)
        assert "warnings" in document
    schemas.check("verify.json", damaged(plain_whorl))
    for event in watched(plain_whorl):
        schemas.check("watch.json", event)
    for name, document in served(plain_whorl).items():
        schemas.check(f"{name}.json", document)
    assert schemas.unseen() == []


def test_each_command_has_a_valid_schema_that_is_installed(plain_whorl, tmp_path):
    names = set(re.findall(r"^  (\w+)  ", plain_whorl.run("--help").stdout, re.M))
    assert {f"{name}.json" for name in names - {"serve"}} <= set(FILES)
    subprocess.run(["cmake", "--install", BUILDS["plain"], "--prefix", tmp_path], check=True, capture_output=True)
    for name, schema in FILES.items():
        Draft202012Validator.check_schema(schema)
        assert json.loads((tmp_path / "share/whorl/schemas" / name).read_text()) == schema


def test_a_new_key_is_allowed_to_users_but_not_here(plain_whorl):
    schemas = Schemas(FILES)
    document = plain_whorl.json("inspect", plain_whorl.write_fleet("a.csv", {"a": {"cpu": [1, 2]}}))
    grown = copy.deepcopy(document)
    grown["metrics"][0]["later"] = 1
    schemas.validator(schemas.files["inspect.json"]).validate(grown)
    with pytest.raises(AssertionError, match=r"metrics\[\].later"):
        schemas.check("inspect.json", grown)
    for broken in {"span": {"from": "today", "to": "now"}}, {"samples": None}, {"metrics": [{}]}:
        with pytest.raises(ValidationError):
            schemas.check("inspect.json", {**document, **broken})
