import os
import signal
import subprocess
import threading
import time as clock

import pytest

from collect.mock_vsphere import ENVELOPE, PASSWORD, USER, Fault, Vcenter, host_rule, rule, vm
from support import T0

STORE = "v.whorl"


@pytest.fixture
def vcenter(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GOVC_")]:
        monkeypatch.delenv(name)
    with Vcenter() as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        for name, value in {"URL": server.url, "USERNAME": USER, "PASSWORD": PASSWORD}.items():
            monkeypatch.setenv("GOVC_" + name, value)
        yield server
        server.shutdown()


def collect(whorl, *words, start=-300, end=-100, status=0):
    """The span is in seconds after T0."""
    done = whorl.run("collect", "vsphere", "--store", STORE, "--to", T0 + end,
                     *(("--from", T0 + start) if start else ()), *words, status=status)
    assert "s3cret" not in done.stdout + done.stderr
    return done.stderr


def series(whorl, metric, entity="vm0"):
    return {time: value for _, _, time, value in whorl.samples(STORE, "-e", entity, "-m", metric)}


def entities(whorl, *words):
    return {item["name"]: item for item in whorl.json("inspect", STORE, *words)["entities"]}


def hosts_in_plan(whorl, *words):
    return {name: host["name"] for host in whorl.json("plan", STORE, *words)["hosts"] for name in host["entities"]}


def refuse(kind, words=""):
    def raise_it():
        raise Fault(kind, words)
    return raise_it


def test_names_units_and_instances(whorl, vcenter):
    vcenter.values = lambda reference, key, step, times: [1250] * len(times)
    collect(whorl)
    assert {(row["metric"], row["instance"], row["unit"], float(row["value"]))
            for row in whorl.csv("export", STORE, "-e", "vm1")} == {
        ("cpu.usage.average", "", "%", 12.5), ("cpu.ready.summation", "", "ms/s", 62.5),
        *(("cpu.usagemhz.average", instance, "MHz", 1250) for instance in ("", "0", "1")),
        ("mem.granted.average", "", "KiB", 1250), ("mem.active.average", "", "KiB", 1250),
        ("net.usage.average", "a<b", "KiB/s", 1250),
        ("cpu.cores", "", "cores", 2), ("cpu.provisioned", "", "MHz", 4000), ("mem.provisioned", "", "MiB", 4096)}
    assert list(series(whorl, "cpu.usage.average")) == list(range(-300, -100, 20))
    assert vcenter.logins == {}
    assert all(b"s3cret" not in path.read_bytes() for path in whorl.folder.iterdir())


def test_only_running_vms_are_kept_under_their_uuids(whorl, vcenter):
    vcenter.vms = {"vm-0": vm(0, {"name": "a%2fb &amp; 100%25"}), "vm-1": vm(1, {"runtime.powerState": "poweredOff"}),
                   "vm-2": vm(2, {"runtime.connectionState": "disconnected"})}
    collect(whorl)
    found = entities(whorl, "--kind", "vm", "-l", "host=esx0", "-l", "cluster=prod", "-l", "resource-pool=gold")
    assert {name: item["id"] for name, item in found.items()} == {"a/b & 100%": "uuid-0"}
    assert len(entities(whorl)) == 1 + 4


def test_gaps_and_short_series(whorl, vcenter):
    vcenter.values = lambda reference, key, step, times: [5, -1, 0, 7]
    collect(whorl)
    assert series(whorl, "mem.active.average") == {-300: 5, -260: 0, -240: 7}


@pytest.mark.parametrize("real_time", [3600, 1000], ids=["whole hour", "moved to another host"])
def test_the_finest_interval_wins(whorl, vcenter, real_time):
    vcenter.kept_for[20], vcenter.most_metrics = real_time, 3
    collect(whorl, "-e", "vm0", start=-10 * 86400)
    lengths = series(whorl, "mem.active.average")
    times = list(lengths)
    assert [time for time in times if lengths[time] == 20] == list(range(20 - real_time, -100, 20))
    assert set(lengths.values()) == {20, 300, 1800, 7200}
    assert times[0] == -10 * 86400 + 7200
    for before, time in zip(times, times[1:]):
        assert 0 <= time - lengths[time] - before < lengths[before]
    assert list(series(whorl, "net.usage.average", "vm0")) == times


def test_a_later_run_does_not_lay_rollups_over_the_last(whorl, vcenter):
    collect(whorl, start=-600)
    vcenter.now += 7200
    collect(whorl, start=None, end=7000)
    assert series(whorl, "mem.active.average") == {
        **dict.fromkeys(range(-600, -100, 20), 20), **dict.fromkeys(range(300, 3601, 300), 300),
        **dict.fromkeys(range(3620, 7000, 20), 20)}


def test_a_backfill_adds_no_rollups_among_finer_samples(whorl, vcenter):
    collect(whorl, start=-600)
    vcenter.now += 7200
    collect(whorl, start=-1800, end=1000)
    assert series(whorl, "mem.active.average") == {
        **dict.fromkeys([-1500, -1200, -900, 300, 600, 900], 300), **dict.fromkeys(range(-600, -100, 20), 20)}


def test_a_first_run_takes_the_last_hour_by_the_servers_clock(whorl, vcenter):
    whorl.run("collect", "vsphere", "--store", STORE)
    assert set(range(-3000, -100, 20)) <= set(series(whorl, "mem.active.average"))


@pytest.mark.slow
def test_following_sees_a_move_and_logs_out_when_stopped(whorl, vcenter):
    def move():
        vcenter.vms["vm-1"]["runtime.host"] = "host-2"
        vcenter.now += 600

    vcenter.instead["CreateContainerView", 5] = move  # The second epoch's first request.
    deadline = clock.monotonic() + 300
    with subprocess.Popen(whorl.command("collect", "vsphere", "--store", STORE, "--follow"), cwd=whorl.folder) as run:
        while run.poll() is None and clock.monotonic() < deadline and whorl.attempt(
                "inspect", STORE, "-l", "host=esx2").returncode:
            clock.sleep(1)
        run.send_signal(signal.SIGINT)
    assert run.returncode == 0 and vcenter.logins == {}
    assert set(entities(whorl, "-l", "host=esx2")) == {"vm1"}
    times = list(series(whorl, "mem.active.average"))
    assert times == list(range(int(times[0]), int(times[-1]) + 1, 20))


def test_step_chooses_an_interval(whorl, vcenter):
    collect(whorl, "--step", "5m", start=-3000, end=-1000)
    assert series(whorl, "mem.active.average") == dict.fromkeys(range(-3000, -1000, 300), 300)
    assert "20s, 5m, 30m, 120m" in collect(whorl, "--step", "1m", status=2)


@pytest.mark.parametrize("call", [("ContinueRetrievePropertiesEx", 2), ("RetrievePropertiesEx", 2), ("QueryPerf", 70)],
                         ids=lambda call: call[0])
def test_pages_and_a_lapsed_login(whorl, vcenter, call):
    vcenter.vms = {f"vm-{n}": vm(n) for n in range(205)}
    vcenter.instead[call] = vcenter.logins.clear
    collect(whorl, "-m", "mem.active.*", "--threads", 3, start=-120)
    assert sorted(whorl.samples(STORE)) == sorted((f"vm{n}", "mem.active.average", -120, 20) for n in range(205))
    assert vcenter.calls["Login"] > 1 and vcenter.logins == {}


def test_globs(whorl, vcenter):
    collect(whorl, "-e", "*1", "-e", "uuid-2", "-m", "mem.a*")
    assert {sample[:2] for sample in whorl.samples(STORE)} == {("vm1", "mem.active.average"),
                                                               ("vm2", "mem.active.average")}
    assert "no running VM that -e names" in collect(whorl, "-e", "db*", status=1)
    assert "no counter that -m names" in collect(whorl, "-m", "gpu.*", status=1)


def test_plan_packs_configured_sizes_on_hosts_in_service(whorl, vcenter):
    vcenter.vms = {f"vm-{n}": vm(n, {"config.hardware.memoryMB": 40 << 10}) for n in range(2)}
    vcenter.hosts["host-3"]["runtime.inMaintenanceMode"] = "true"
    collect(whorl)
    assert set(entities(whorl, "--kind", "host")) == {"esx0", "esx1", "esx2"}
    assert [move["from"] for move in whorl.json("plan", STORE)["moves"]] == ["esx0"]


def test_a_rule_binds_until_it_goes(whorl, vcenter):
    vcenter.cluster["configurationEx"] = (rule("AntiAffinityRuleSpec", "db; <1>", 0, 1, 9) +
                                          rule("AffinityRuleSpec", "shop", 1, 2))
    collect(whorl, start=-600, end=-400)
    homes = hosts_in_plan(whorl)
    assert homes["vm0"] != homes["vm1"] == homes["vm2"]
    assert len(set(hosts_in_plan(whorl, "--no-drs-rules").values())) == 1
    assert len(set(hosts_in_plan(whorl, "--exclude", "vm1", "--alone").values())) == 1
    whorl.write("own.json", '{"rules": [{"name": "own", "kind": "anti-affinity", "entities": ["vm1", "vm2"]}]}')
    assert "affinity rules keep them together" in whorl.error("plan", STORE, "--rules", "own.json")
    vcenter.cluster["configurationEx"] = ""
    collect(whorl, start=None)
    assert len(set(hosts_in_plan(whorl).values())) == 1
    assert hosts_in_plan(whorl, "--to", T0 - 400) == homes
    whorl.write("labels.csv", "entity,drs-rules\nvm0,apart\n")
    assert "is no rule" in whorl.error("plan", STORE, "--labels", "labels.csv")


def test_a_vm_stays_on_the_hosts_that_vcenter_ties_it_to(whorl, vcenter):
    vcenter.cluster["configurationEx"] = (host_rule("licence=1", "affine", [0], [2, 3]) +
                                          host_rule("not there", "antiAffine", [0, 1], [0, 2]))
    collect(whorl)
    homes = hosts_in_plan(whorl)
    assert homes["vm0"] == "esx3" and homes["vm1"] in ("esx1", "esx3")
    assert "prod/" in whorl.error("plan", STORE, "--drain", "esx3")


def test_a_vm_that_goes_costs_only_its_own_samples(whorl, vcenter):
    vcenter.instead["QueryPerf", 2] = refuse("ManagedObjectNotFound")
    assert "vm1 has gone" in collect(whorl, "--threads", 1)
    assert set(entities(whorl, "--kind", "vm")) == {"vm0", "vm2"}


@pytest.mark.parametrize("body, words", [
    ("", "is empty"), (ENVELOPE.format("<QueryPerfResponse><returnval>")[:-30], "cut off"),
    ("<html>Sign in</html>", "not vSphere's"),
    ('<!DOCTYPE e [<!ENTITY x "y">]><e><Body><QueryPerfResponse>&x;</QueryPerfResponse></Body></e>', "not vSphere's"),
], ids=["empty", "cut off", "a page", "a DTD"])
def test_a_broken_reply_fails_and_the_next_run_mends_it(whorl, vcenter, body, words):
    vcenter.instead["QueryPerf", 2] = lambda: body
    assert words in collect(whorl, "--threads", 1, status=1)
    assert vcenter.logins == {} and hosts_in_plan(whorl) == {"vm0": "esx0"}
    collect(whorl)
    assert [len(series(whorl, "mem.active.average", f"vm{n}")) for n in range(3)] == [10] * 3


def test_empty_results_say_why(whorl, vcenter):
    vcenter.values = lambda reference, key, step, times: [-1] * len(times)
    assert "statistics level" in collect(whorl, status=1)
    vcenter.vms = {"vm-0": vm(0, {"runtime.powerState": "suspended"})}
    assert "no VM that is powered on" in collect(whorl, status=1)
    vcenter.vms = {}
    assert "Read-only role" in collect(whorl, status=1)


def test_logins(whorl, vcenter, monkeypatch):
    vcenter.instead["Login", 1] = refuse("InvalidRequest", f"cannot parse {PASSWORD[:8]}")
    assert "InvalidRequest" in collect(whorl, status=1)
    monkeypatch.setenv("GOVC_PASSWORD", "s3cret, but wrong")
    assert "refused the user or password" in collect(whorl, status=1)
    assert vcenter.calls["Login"] == 2  # More tries could lock the account.
    monkeypatch.delenv("GOVC_PASSWORD")
    assert "Set GOVC_USERNAME and GOVC_PASSWORD" in collect(whorl, status=2)
    monkeypatch.delenv("GOVC_USERNAME")
    monkeypatch.setenv("GOVC_URL", vcenter.url.replace("://", f"://{USER}:{PASSWORD}@") + "/sdk")
    collect(whorl)
    assert b"s3cret" not in (whorl.folder / STORE).read_bytes()
    monkeypatch.delenv("GOVC_URL")
    assert "--url or GOVC_URL" in collect(whorl, status=2)
