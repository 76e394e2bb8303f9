"""Against VMware's own simulator, over TLS."""
import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from support import install, need, seconds

pytestmark = pytest.mark.slow
STORE, PASSWORD = "v.whorl", "p<a>ss&word"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    install("golang-go", "golang-github-vmware-govmomi-dev")
    path = tmp_path_factory.mktemp("vcsim") / "vcsim"
    subprocess.run([need("go"), "build", "-o", path, Path(__file__).with_name("vcsim.go")], check=True,
                   env={**os.environ, "GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "CGO_ENABLED": "0"})
    return path


def make_certificate(whorl, name):
    subprocess.run([need("openssl"), "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", f"/CN={name}",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", f"{name}.key", "-out", f"{name}.pem"],
                   cwd=whorl.folder, check=True, capture_output=True)


@pytest.fixture
def start(program, whorl, monkeypatch):
    def start_simulator(*words):
        make_certificate(whorl, "ca")
        process = stack.enter_context(subprocess.Popen([program, "-password", PASSWORD, *words], cwd=whorl.folder,
                                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        truth = json.loads(process.stdout.readline())
        for name, value in {"URL": truth["url"], "USERNAME": "reader@vsphere.local", "PASSWORD": PASSWORD,
                            "INSECURE": "", "TLS_CA_CERTS": "ca.pem"}.items():
            monkeypatch.setenv("GOVC_" + name, value)
        return truth

    with contextlib.ExitStack() as stack:
        yield start_simulator


def collect(whorl, *words, status=0):
    end = int(time.time()) - 100
    return whorl.run("collect", "vsphere", "--store", STORE, "--from", end - 599, "--to", end, *words,
                     status=status).stderr


def served(whorl):
    return [json.loads(line) for line in (whorl.folder / "served.jsonl").read_text().splitlines()]


def assert_stored_as_served(whorl, truth):
    """Sums are read back as rates."""
    expected = {(item["vm"], item["metric"], item["instance"], at):
                value / (100 if item["unit"] == "percent" else 1) / (20 if "summation" in item["metric"] else 1)
                for item in served(whorl) for at, value in zip(item["times"], item["values"])}
    stored = {(row["entity"], row["metric"], row["instance"], seconds(row["time"])): float(row["value"])
              for row in whorl.csv("export", STORE, "--kind", "vm", "-m", "*.*.*")}
    assert len({key[0] for key in expected}) == 4 and len({key[1] for key in expected}) == truth["counters"]
    assert stored == pytest.approx(expected, rel=1e-6)


def test_values_metadata_and_report(whorl, start):
    truth = start()
    collect(whorl, "--threads", 3)
    assert_stored_as_served(whorl, truth)
    for name, vm in truth["vms"].items():
        found = whorl.json("inspect", STORE, "-e", name, "-l", f"host={vm['host']}", "-l", "cluster=DC0_C0",
                           "-l", "resource-pool=Resources")
        assert [entity["id"] for entity in found["entities"]] == [vm["id"]]
    whorl.run("report", STORE, "--out", "report.html")
    assert "DC0_C0_RP0_VM3" in (whorl.folder / "report.html").read_text()


def test_plan_needs_no_flags_and_keeps_the_rules(whorl, start):
    truth = start()
    collect(whorl)
    plan = whorl.json("plan", STORE)
    homes = {name: host["name"] for host in plan["hosts"] for name in host["entities"]}
    first, second, third, fourth = (homes[f"DC0_C0_RP0_VM{n}"] for n in range(4))
    assert len({first, second, third}) == 3 and third == fourth
    assert plan["before"]["basis"] == "current"
    assert {move["entity"]: move["from"] for move in reversed(plan["moves"])} == {
        name: vm["host"] for name, vm in truth["vms"].items() if vm["host"] != homes[name]}
    assert plan["hosts"][0]["capacity"] == pytest.approx({"cpu": truth["host_hertz"], "memory": truth["host_bytes"]},
                                                         rel=1e-4)


def test_lapsed_logins_are_survived(whorl, start):
    truth = start("-expire")
    collect(whorl, "--threads", 1)
    assert len({item["login"] for item in served(whorl)}) == 4
    assert_stored_as_served(whorl, truth)


def test_certificates_and_passwords(whorl, start, monkeypatch):
    start()
    few = ("-m", "cpu.usage.average")
    make_certificate(whorl, "other")
    for authorities in ("", "other.pem"):
        monkeypatch.setenv("GOVC_TLS_CA_CERTS", authorities)
        assert "certificate is not trusted" in collect(whorl, *few, status=1)
    collect(whorl, *few, "--ca-file", "ca.pem")
    monkeypatch.setenv("GOVC_TLS_CA_CERTS", "other.pem:ca.pem")
    collect(whorl, *few)
    monkeypatch.setenv("GOVC_TLS_CA_CERTS", "")
    monkeypatch.setenv("GOVC_INSECURE", "1")
    collect(whorl, *few)
    assert "certificate is not trusted" in collect(whorl, *few, "--ca-file", "other.pem", status=1)
    monkeypatch.setenv("GOVC_PASSWORD", "wrong")
    assert "refused the user or password" in collect(whorl, *few, status=1)
