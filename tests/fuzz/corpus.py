"""The folder that the fuzz targets run in, and for each target some inputs that it accepts."""
import gzip
import io
import json
import lzma
import os
import sqlite3
import struct
import tarfile
import threading
import zipfile
from contextlib import closing

from collect.mock_vsphere import ENVELOPE, PASSWORD, USER, Vcenter, rule
from collect.test_cgroups import v1_files, v2_files
from faults.fleet import SIDE_FILES, small_fleet, write_inputs
from formats.test_exports import EXPORTS
from formats.test_prometheus import FORMS
from formats.test_rvtools import HOSTS, VMS
from formats.test_tools import TRUTH
from formats.test_unix_tools import TRUTH as UNIX_TOOLS
from formats.test_workbooks import SMALL
from fuzz.programs import call_frames, jvm_images, library
from support import T0
from watched import model, save_counters

ID, UID = "0123456789abcdef" * 4, "0f3c5a1e-7b2d-4c6e-9a8f-1d2e3f4a5b6c"
TABLES = [f"time,vm,team,cpu [%],sent_total\n{T0},a,x,1.5,7\n{T0 + 60},a,x,,9\n{T0},\"b \"\"c\",y,2,1e3\n",
          "sep=;\nDate;Time;Memory (MB)\n25.03.2024;10:00:00;1.234,5\n25.03.2024;10:05:00;n/a\n",
          "# a remark\ntime\tentity\tmetric\tunit\tvalue\n2024-10-27 02:30\ta\tmem\tKB\t1\n"
          "2024-10-27 02:30\ta\tmem\tMiB\t2\n",
          "time  cpu  mem\n2024-03-01T00:00Z  1%  2GB\n"]
WATCHED = [{"role": 0, "idle": False, "cpu": .5, "count": 2, "workload": "w", "stacks": 9.0,
            "functions": [["key", "main", 9.0]], "normal": [1, 2, 3, 4]}]
WRITTEN = {
    "number": ["0", "-12.5e+3", "0.1234567890123456789", "9007199254740993", "1e308"],
    "cell": ["1,234.5", "1.234,5 MB", "40 %", "1 000", "1'000.5"],
    "time": [str(T0), f"{T0}123456", "2024-03-01T10:00:00.5+05:30", "03/04/2024 1:02:03 PM", "25.03.24 10:00",
             "Fri Mar  1 00:00:00 UTC 2024", "1 March 2024", "1.70925E+12"],
    "duration": ["90s", "1h30m", "2.5d", "250ms", "1w"],
    "unit": ["disk read [KB/s]", "cpu (MHz)", "net [Mbit/s]", "x [kiloBytesPerSecond]", "wait [µs]"],
    "utf8": ["vm10 é 漢 😀", b"\x80\xe9\x1b[0m"],
    # Times, differences with a repeated instant, and a dictionary.
    "codec": [bytes([3, 10, 5, 1, 1, 2]), bytes([2, 1, 2, 7, 1, 2, 4, 1, 0]),
              bytes([0, 0, 2, 5, 1, 4, 1, 0, 1, 1, 0])],
    "options": ["groups\n-k8\n--epoch=1h\n-q\n-e\nweb*\n--scale\nlog\n--\n-x",
                "plan\n--risk\n1%\n--spare=2\n--pool-clusters",
                "explain\n--during\n-1h..\n--top=3", "report\n--only\ngroups,plan",
                "collect\nprometheus\n--url\nhttp://user@host/a@b\n--store=a.whorl\n--from\n-7d\n--step=20s",
                "watch\n--store\na.whorl\n--name-phase\n3=a\n--overhead=2%\n--\njava\n-jar"],
    "query": ["groups?groups=3&entity=a%2Ab+c&label=a=%C3%A9", "plan?pool-clusters&compare=false&output=csv"],
    "address": ["127.0.0.1:80", "[::1]:8475", "localhost"],
    "table": TABLES,
    "rvtools": [HOSTS, VMS],
    "prometheus": [FORMS["text"], FORMS["openmetrics"]],
    "prometheus-json": [FORMS["reply"], FORMS["lines"]],
    "any-format": [*TABLES, *FORMS.values(),
                   *(text for text, flags, _ in (TRUTH | UNIX_TOOLS).values() if not flags)],
    "encoding": [(TABLES[0] + f"{T0},é😀,z,1,1\n").replace("\n", end).encode(name, "replace") for name, end in [
        ("utf-16", "\r\n"), ("utf-32", "\n"), ("utf-8-sig", "\r"), ("cp1252", "\n")]],
    **{name.split(".")[0]: [text] for name, text in SIDE_FILES.items()},
    "selection": [f"-3h\n{T0 + 86400}\ncpu=cpu:cores\nteam=t*",
                  "2024-03-01\n2024-03-02T10:00Z\nmemory=memory\nteam=t1"],
    "columns": ["time,vm,cpu [%]"],
    "span": [f"-2h..\n{T0}..+10h"],
    "shape": ["cpu=92.8GHz,memory=256GiB\n20%"],
    "percentiles": ["10,50,99.5"],
    "pattern": ["(?<letter>[a-z])([[:digit:]]+)"],
    "saved-watch": ["watched phases of x\n" + json.dumps(WATCHED)],
    "saved-profiles": [json.dumps(model())],
    "prometheus-reply": [json.dumps({"status": "success", "warnings": ["w"], "data": {"result": [
        {"metric": labels, "values": [[T0 - 30, "1"], [T0 - 20, "2"]]} for labels in [
            {"__name__": "node_cpu_seconds_total", "instance": "a:9100", "cpu": "0", "mode": "idle"},
            {"__name__": "node_memory_MemTotal_bytes", "instance": "a:9100"},
            {"__name__": "node_memory_MemAvailable_bytes", "instance": "a:9100"},
            {"__name__": "kube_pod_info", "namespace": "n", "pod": "p", "node": "a"},
            {"__name__": "kube_pod_container_resource_limits", "pod": "p", "container": "c", "resource": "cpu"},
            {"__name__": "container_cpu_usage_seconds_total", "pod": "p", "container": "c"}]]}})],
    "cgroup-path": [f"system.slice/docker-{ID}.scope", f"kubepods/pod{UID}", "user.slice/user@1.service/a.service",
                    "lxc.payload.web"],
    "proc": ["7 (a) b) S " + "1 " * 50, "rchar: 12\n",
             "0: 0:50 0:0 0A 00:00 00:0 0 0 0 76 1\n1: 0100007F:50 0:0 01 00:1F 00:0 0 0 0 77 1\n"],
}


def archives():
    table, tarred, zipped = TABLES[0].encode(), io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=tarred, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        entry = tarfile.TarInfo("a/b.csv")
        entry.size = len(table)
        tar.addfile(entry, io.BytesIO(table))
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr(zipfile.ZipInfo("b.csv"), table)
    return [gzip.compress(table, mtime=0), lzma.compress(table, preset=0), tarred.getvalue()[:2048], zipped.getvalue(),
            SMALL]


def workbook():
    with zipfile.ZipFile(io.BytesIO(SMALL)) as parts:
        return b"\f".join(name.encode() + b"\f" + parts.read(name) for name in parts.namelist())


def zone():
    def header(changes):
        return b"TZif2" + bytes(15) + struct.pack(">6I", 0, 0, 0, changes, 1, 4)
    kind = struct.pack(">iBB", 3600, 0, 0) + b"CET\0"
    return header(0) + kind + header(1) + struct.pack(">qB", 0, 0) + kind + b"\nCET-1CEST,M3.5.0,M10.5.0/3\n"


def saved_models(whorl):
    whorl.run("groups", "tiny.csv", "-k", 2, "-m", "cpu", "--save", "models.whorl")
    whorl.run("phases", "fleet.csv", "-e", "v2", "--store", "models.whorl")
    whorl.run("learn", "tiny.csv", "-m", "cpu", "--workloads", "labels.csv", "--library", "models.whorl")
    with closing(sqlite3.connect(whorl.folder / "models.whorl")) as store:
        return {f"saved-{name.split()[0]}": [name.encode() + b"\n" + data]
                for name, data in store.execute("SELECT name, data FROM model")}


class Recorder(Vcenter):
    replies = ()

    def answer(self, method, request, handler):
        body = super().answer(method, request, handler)
        self.replies += (ENVELOPE.format(f"<r>{body}</r>"),)
        return body


def vsphere_replies(whorl):
    with Recorder() as server:
        server.vms, server.hosts = dict(list(server.vms.items())[:2]), dict(list(server.hosts.items())[:1])
        server.cluster["configurationEx"] = rule("AntiAffinityRuleSpec", "apart", 0, 1)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            whorl.run("collect", "vsphere", "--url", server.url, "--store", "v.whorl", "--from", T0 - 60, "--to", T0,
                      "--threads", 1, env={**os.environ, "GOVC_USERNAME": USER, "GOVC_PASSWORD": PASSWORD})
        finally:
            server.shutdown()
        return "\f".join(server.replies)


def kernel_files(whorl):
    """Each target writes the pieces of its input over the files that its list names."""
    v1 = {f"cgroup-v1/{controller}/a.service/{name}": text
          for controller, files in v1_files(1).items() for name, text in files.items()}
    v2 = {f"cgroup-v2/{ID}/{name}": text for name, text in v2_files(1).items()} | {
        f"machine/var/lib/docker/containers/{ID}/config.v2.json": '{"Name": ""}',
        "machine/var/lib/containers/storage/overlay-containers/containers.json": '[{"id": "a", "names": ["b"]}]',
        f"machine/run/containerd/io.containerd.runtime.v2.task/k8s.io/{ID}/config.json":
            '{"annotations": {"io.kubernetes.cri.container-name": "c"}}'}
    family = {"proc/meminfo": "Cached: 12 kB\n", "process/stat": WRITTEN["proc"][0], "process/statm": "9 5 2\n",
              "process/io": "read_bytes: 1\nwrite_bytes: 2\n", "process/task/7/schedstat": "1 2 3\n",
              "process/task/7/comm": "GC Thread#0\n", "process/task/7/children": "8 9 ",
              "process/maps": "1000-2000 r-xp 0 08:01 12 /lib/libjvm.so\n3000-5000 r-xp 0 00:00 0 [vdso]\n"}
    whorl.write("cgroup-v2/cgroup.controllers", "")
    whorl.write(f"machine/var/log/pods/shop_cart_{UID}/log", "")
    for target, files in ("cgroup-v1", v1), ("cgroup-v2", v2), ("proc-family", family):
        whorl.write(f"{target}.list", "\n".join(whorl.write(*file) for file in files.items()))
        yield target, ["\f".join(files.values())]


def prepare(whorl):
    """Fills whorl's folder. The seeds of each target go in seeds/TARGET."""
    write_inputs(whorl)
    whorl.write_fleet("tiny.csv", small_fleet(steps=16), step=3600)
    whorl.write("bare.csv", f"{T0},a,1\n{T0 + 60},a,2\n")
    whorl.write("local.csv", "time,cpu\n1970-01-01 00:30,1\n2024-03-01 10:00,1\n2024-10-27 02:30,2\n")
    save_counters(whorl, "watched.whorl")
    whorl.write("process/net/tcp", "")
    (whorl.folder / "process/fd").mkdir()
    (whorl.folder / "process/fd/3").symlink_to("socket:[77]")
    seeds = {**WRITTEN, "archive": archives(), "zone": [zone()], "vsphere": [vsphere_replies(whorl)],
             **saved_models(whorl), **dict(kernel_files(whorl)), "workbook": [workbook()],
             "elf": [library(whorl)], "call-frames": [call_frames()], "jvm": jvm_images()}
    for name, (text, _) in EXPORTS.items():
        seeds[name.split()[0]] = [*seeds.get(name.split()[0], []), text]
    for tool, (text, _, _) in (TRUTH | UNIX_TOOLS).items():
        seeds.setdefault(tool.removeprefix("old ").removesuffix(" -x"), []).append(text)
    for target, inputs in seeds.items():
        for number, content in enumerate(inputs):
            whorl.write(f"seeds/{target}/{number}", content)
