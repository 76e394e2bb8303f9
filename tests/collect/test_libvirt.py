import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import ROOT, install, seconds

MIB = 1 << 20
NOBODY = 65534
UUID = "6f1c0b7e-52a4-4d0a-8c3e-9b7d5e2f1a10"
ONCE = "--step", "1h", "--for", "1s"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("LIBVIRT_AUTOSTART", "0")
    # ASan wraps the XDR functions that libvirt uses, and calls NULL unless they are there from the start.
    monkeypatch.setenv("LD_PRELOAD", "libtirpc.so.3")
    monkeypatch.setenv("ASAN_OPTIONS", os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def entities(whorl):
    return {entity["name"]: entity for entity in whorl.json("inspect", "s.whorl")["entities"]}


def series(whorl, kind="vm"):
    """(time, value) by entity, metric and instance. Counters come as rates."""
    found = {}
    for row in whorl.csv("export", "s.whorl", "--kind", kind):
        found.setdefault((row["entity"], row["metric"], row.get("instance", "")), []).append(
            (seconds(row["time"]), float(row["value"])))
    return found


def last_amounts(whorl, name):
    """Each gauge's last value, and how far each counter rose in the last step."""
    found = {key[1:]: values for key, values in series(whorl).items() if key[0] == name}
    (before, _), (last, _) = found["memory_capacity_bytes", ""][-2:]
    return {f"{metric} {instance}".strip(): values[-1][1] * (last - before if metric.endswith("_total") else 1)
            for (metric, instance), values in found.items()}


def follow(stack, whorl, *words):
    """Its warnings go to the file `log`."""
    log = stack.enter_context(open(whorl.folder / "log", "w"))
    child = stack.enter_context(subprocess.Popen(
        whorl.command("collect", "libvirt", "--store", "s.whorl", "--follow", "--step", "100ms", *words),
        cwd=whorl.folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=log))
    stack.callback(child.kill)
    return child


@pytest.fixture
def fake(tmp_path, monkeypatch):
    subprocess.run(["cc", "-shared", "-fPIC", "-o", tmp_path / "libvirt.so.0", ROOT / "tests/collect/fake_libvirt.c"],
                   check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))


def test_cards_and_balloons_have_their_values_after_a_lost_connection(whorl, fake):
    with ExitStack() as stack:
        child = follow(stack, whorl)
        wait_until(lambda: (whorl.folder / "calls").exists() and (whorl.folder / "calls").stat().st_size >= 5)
        child.send_signal(signal.SIGTERM)
        assert child.wait() == 0
    log = (whorl.folder / "log").read_text()
    assert log.count("fake:///default: the connection was lost") == 1
    sizes = {"memory_capacity_bytes": 4096 * MIB, "memory_balloon_bytes": 1024 * MIB}
    counters = {"cpu_steal_seconds_total": 0.003, "network_received_bytes_total device=vnet0": 1000,
                "network_transmitted_bytes_total device=vnet0": 2000, "network_receive_drops_total device=vnet0": 3,
                "network_transmit_drops_total device=vnet0": 4, "network_received_bytes_total device=vnet1": 5000}
    assert last_amounts(whorl, "polled") == pytest.approx(
        sizes | counters | {"memory_usage_bytes": 2000 * MIB, "memory_guest_used_bytes": 1200 * MIB}, rel=1e-3)
    assert last_amounts(whorl, "unpolled") == pytest.approx(
        sizes | counters | {"memory_usage_bytes": 3072 * MIB}, rel=1e-3)
    assert last_amounts(whorl, "migrating") == sizes


def test_globs_choose_domains_and_metrics_and_the_host_comes_along(whorl, fake):
    whorl.run("collect", "libvirt", "--store", "s.whorl", *ONCE, "-e", "un*", "-e", "*-*2", "-m", "*capacity*")
    assert {name: entity["kind"] for name, entity in entities(whorl).items()} == {
        "unpolled": "vm", "migrating": "vm", "kvm-1": "host"}
    assert {metric: values[0][1] for (_, metric, _), values in series(whorl, "host").items()} == {
        "cpu_capacity_cores": 16, "memory_capacity_bytes": 65536 * MIB}
    assert {metric for _, metric, _ in series(whorl)} == {"memory_capacity_bytes"}
    assert "gave no samples" in whorl.error("collect", "libvirt", "--store", "none.whorl", "-e", "nobody")


def test_a_library_that_does_not_load_is_named_with_its_package(whorl, monkeypatch):
    whorl.write("libvirt.so.0", "")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(whorl.folder))
    message = whorl.error("collect", "libvirt", "--store", "s.whorl", "--url", "test:///default")
    assert "cannot load libvirt" in message and "libvirt.so.0" in message and "libvirt0" in message


def test_a_refused_connection_is_one_message_with_cause_and_remedy(whorl):
    message = whorl.error("collect", "libvirt", "--store", "s.whorl", "--url",
                          f"qemu+unix:///system?socket={whorl.folder}/absent&keyfile=private")
    assert message.startswith("whorl: ") and message.count("\n") == 1 and "private" not in message
    assert "No such file or directory" in message and "Check that libvirtd runs" in message


def test_a_daemon_that_hangs_up_is_a_failure_and_no_broken_pipe(whorl, monkeypatch):
    monkeypatch.chdir(whorl.folder)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("sock")
        server.listen()
        hang_up = threading.Thread(target=lambda: server.accept()[0].close(), daemon=True)
        hang_up.start()
        assert "Check that libvirtd runs" in whorl.error("collect", "libvirt", "--store", "s.whorl", "--url",
                                                         "qemu+unix:///system?socket=sock")


class Hypervisor:
    """An unprivileged libvirtd, in a folder of its own."""

    def __init__(self, folder):
        self.folder, self.daemon = folder, None
        self.uri = f"qemu+unix:///session?socket={folder}/libvirt/libvirt-sock"
        (folder / ".config/libvirt").mkdir(parents=True)
        (folder / ".config/libvirt/qemu.conf").write_text('stdio_handler = "file"\n')
        # A boot sector that halts: cli; hlt; jmp back.
        (folder / "disk").write_bytes(b"\xfa\xf4\xeb\xfd".ljust(510, b"\0") + b"\x55\xaa" + bytes(MIB - 512))
        (folder / "guest.xml").write_text(f"""<domain type='qemu'><name>guest</name><uuid>{UUID}</uuid>
            <memory unit='MiB'>64</memory><vcpu>2</vcpu><os><type arch='x86_64'>hvm</type></os>
            <devices><disk type='file'><driver type='raw'/><source file='{folder}/disk'/><target dev='vda'/></disk>
            <disk type='file' device='cdrom'><target dev='hdc'/></disk></devices></domain>""")
        self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        for path in (folder, *folder.rglob("*")) if self.user else ():
            os.chown(path, NOBODY, NOBODY)

    def virsh(self, *words):
        return subprocess.run(["virsh", "-q", "-c", self.uri, *words], capture_output=True, text=True)

    def statistics(self):
        return dict(line.strip().split("=", 1) for line in self.virsh("domstats").stdout.splitlines() if "=" in line)

    def start(self):
        self.daemon = subprocess.Popen(["/usr/sbin/libvirtd"], cwd=self.folder, **self.user, env={
            "PATH": "/usr/bin:/usr/sbin", "HOME": self.folder, "XDG_RUNTIME_DIR": self.folder})
        wait_until(lambda: self.daemon.poll() is not None or self.virsh("list").returncode == 0)
        assert self.daemon.poll() is None

    def stop(self):
        self.daemon.terminate()
        self.daemon.wait()

    def remove(self):
        self.stop()
        for pid_file in self.folder.glob("libvirt/qemu/run/guest.pid"):
            os.kill(int(pid_file.read_text()), signal.SIGKILL)
        shutil.rmtree(self.folder)


@pytest.fixture
def hypervisor():
    install("libvirt-daemon", "libvirt-daemon-driver-qemu", "libvirt-clients", "qemu-system-x86")
    # Not pytest's folder: that is private, and too long for a socket's path.
    own = Hypervisor(Path(tempfile.mkdtemp(dir="/tmp")))
    try:
        own.start()
        yield own
    finally:
        own.remove()


@pytest.mark.slow
def test_a_real_guest_agrees_with_virsh_and_outlasts_a_restart_of_the_daemon(whorl, hypervisor):
    collect = "collect", "libvirt", "--url", hypervisor.uri
    assert "no domain is running" in whorl.run(*collect, *ONCE, "--store", "empty.whorl").stderr
    created = hypervisor.virsh("create", "--paused", hypervisor.folder / "guest.xml")
    assert created.returncode == 0, created.stderr

    def sample():
        before = hypervisor.statistics()
        assert whorl.run(*collect, *ONCE, "--store", "s.whorl").stderr == ""
        return before, hypervisor.statistics()

    first = sample()
    hypervisor.virsh("resume", "guest")
    wait_until(lambda: int(hypervisor.statistics()["block.0.rd.bytes"]) >= 512)
    hypervisor.virsh("suspend", "guest")
    second = sample()
    found = last_amounts(whorl, "guest")
    for metric, field, scale in (("cpu_usage_seconds_total", "cpu.time", 1e9),
                                 ("disk_read_bytes_total device=vda", "block.0.rd.bytes", 1),
                                 ("disk_reads_total device=vda", "block.0.rd.reqs", 1)):
        least, most = ((int(second[i][field]) - int(first[1 - i][field])) / scale for i in (0, 1))
        assert 0 < least * 0.999 <= found[metric] <= most * 1.001
    assert found["disk_written_bytes_total device=vda"] == 0
    assert found["memory_usage_bytes"] == pytest.approx(min(int(second[1]["balloon.rss"]) * 1024, 64 * MIB), rel=0.1)
    assert (found["cpu_capacity_cores"], found["memory_capacity_bytes"]) == (2, 64 * MIB)
    host = hypervisor.virsh("hostname").stdout.strip()
    guest = entities(whorl)["guest"]
    assert (guest["id"], guest["kind"], entities(whorl)[host]["kind"]) == (UUID, "vm", "host")

    (whorl.folder / "s.whorl").unlink()
    with ExitStack() as stack:
        child = follow(stack, whorl, "--url", hypervisor.uri)
        wait_until(lambda: whorl.attempt("inspect", "s.whorl").returncode == 0)
        hypervisor.stop()
        wait_until(lambda: "Trying again" in (whorl.folder / "log").read_text())
        restarted = time.time()
        hypervisor.start()
        # Once it has connected again, it finishes that sample before it stops.
        wait_until(lambda: any("socket:" in os.path.realpath(file) for file in Path(f"/proc/{child.pid}/fd").iterdir()))
        child.send_signal(signal.SIGTERM)
        assert child.wait() == 0
    assert series(whorl)["guest", "cpu_capacity_cores", ""][-1][0] > restarted
    assert all(line.startswith("whorl: ") for line in (whorl.folder / "log").read_text().splitlines())
    assert host in whorl.run("plan", "s.whorl", "--spare", 0, "-o", "json").stdout
    assert "1 VM" in whorl.run("report", "s.whorl").stdout
