"""What a real vCenter does and VMware's simulator does not: paging, rollups, gaps and limits."""
import itertools
import threading
from collections import Counter
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from support import T0, seconds

USER, PASSWORD = "reader@vsphere.local", "s3cret<&>/#@\"x"
KEPT_FOR = {20: 3600, 300: 86400, 1800: 7 * 86400, 7200: 30 * 86400}
# By key: the name, the unit and the instances.
COUNTERS = {2: ("cpu.usage.average", "percent", [""]), 6: ("cpu.usagemhz.average", "megaHertz", ["", "0", "1"]),
            12: ("cpu.ready.summation", "millisecond", [""]), 29: ("mem.granted.average", "kiloBytes", [""]),
            33: ("mem.active.average", "kiloBytes", [""]), 143: ("net.usage.average", "kiloBytesPerSecond", ["a<b"])}
ENVELOPE = ('<?xml version="1.0"?>\n<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/" '
            'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">\n<e:Body>\n{}\n</e:Body></e:Envelope>')


class Fault(Exception):
    """Its type, and its words."""


def tags(**texts):
    return "".join(f"<{name}>{text}</{name}>" for name, text in texts.items())


def stamp(time):
    return datetime.fromtimestamp(time, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def vm(number, changes=()):
    return {"name": f"vm{number}", "config.instanceUuid": f"uuid-{number}", "config.hardware.numCPU": 2,
            "config.hardware.memoryMB": 4096, "runtime.powerState": "poweredOn", "resourcePool": "pool-1",
            "runtime.connectionState": "connected", "runtime.host": "host-0", **dict(changes)}


def host(number):
    return {"name": f"esx{number}", "parent": "domain-1", "summary.hardware.cpuMhz": 2000,
            "summary.hardware.numCpuCores": 16, "summary.hardware.memorySize": 64 << 30,
            "runtime.connectionState": "connected", "runtime.inMaintenanceMode": "false"}


def rule(kind, name, *numbers):
    members = "".join(f'<vm type="VirtualMachine">vm-{number}</vm>' for number in numbers)
    return f'<rule xsi:type="Cluster{kind}">{tags(enabled="true", name=escape(name))}{members}</rule>'


def host_rule(name, side, vms, hosts):
    """A ClusterVmHostRuleInfo, with the two groups that it names."""
    vms = "".join(f'<vm type="VirtualMachine">vm-{number}</vm>' for number in vms)
    hosts = "".join(f'<host type="HostSystem">host-{number}</host>' for number in hosts)
    groups = tags(vmGroupName=f"{name} VMs", **{f"{side}HostGroupName": f"{name} hosts"})
    return (f'<rule xsi:type="ClusterVmHostRuleInfo">{tags(enabled="true", name=name)}{groups}</rule>'
            f'<group xsi:type="ClusterVmGroup">{tags(name=f"{name} VMs")}{vms}</group>'
            f'<group xsi:type="ClusterHostGroup">{tags(name=f"{name} hosts")}{hosts}</group>')


def counter_info(key, name, unit):
    group, name, rollup = name.split(".")
    return tags(PerfCounterInfo=tags(key=key, nameInfo=tags(key=name), groupInfo=tags(key=group),
                                     unitInfo=tags(key=unit), rollupType=rollup, statsType="absolute"))


class Vcenter(ThreadingHTTPServer):
    """Its clock stands still. Each value is the length of its interval, unless a test sets `values`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.now, self.lock = f"http://127.0.0.1:{self.server_port}", T0, threading.Lock()
        self.vms = {f"vm-{n}": vm(n) for n in range(3)}
        self.hosts = {f"host-{n}": host(n) for n in range(4)}
        self.cluster = {"name": "prod", "configurationEx": ""}
        self.kept_for, self.most_metrics = dict(KEPT_FOR), 64
        self.values = lambda reference, key, step, times: [step] * len(times)
        self.logins, self.numbers, self.calls = {}, itertools.count(), Counter()
        self.instead = {}  # By (method, which call): a function that gives the body, or None to go on.

    def objects(self, kind):
        intervals = "".join(tags(PerfInterval=tags(samplingPeriod=step, length=length, enabled="true"))
                            for step, length in KEPT_FOR.items() if step > 20)
        counters = "".join(counter_info(key, name, unit) for key, (name, unit, _) in COUNTERS.items())
        return {"VirtualMachine": self.vms, "HostSystem": self.hosts, "ResourcePool": {"pool-1": {"name": "gold"}},
                "ClusterComputeResource": {"domain-1": self.cluster},
                "PerformanceManager": {"perf": {"perfCounter": counters, "historicalInterval": intervals}}}[kind]

    def RetrievePropertiesEx(self, request, held):
        kind, paths = request.findtext(".//{*}propSet/{*}type"), request.findall(".//{*}pathSet")
        if kind != "PerformanceManager" and request.findtext(".//{*}obj") not in held:
            raise Fault("ManagedObjectNotFound", "no such view")
        return self.page(held, [
            tags(objects=tags(obj=reference) + "".join(tags(propSet=tags(name=path.text, val=known[path.text]))
                                                       for path in paths if path.text in known))
            for reference, known in self.objects(kind).items()])

    def ContinueRetrievePropertiesEx(self, request, held):
        return self.page(held, held.pop(request.findtext("{*}token")))

    def page(self, held, objects):
        token = tags(token=self.hold(held, objects[100:])) if objects[100:] else ""
        return tags(returnval=token + "".join(objects[:100])) if objects else ""

    def hold(self, held, what):
        name = f"held-{next(self.numbers)}"
        held[name] = what
        return name

    def CreateContainerView(self, request, held):
        return tags(returnval=self.hold(held, None))

    def DestroyView(self, request, held):
        del held[request.findtext("{*}_this")]
        return ""

    def CurrentTime(self, request, held):
        return tags(returnval=stamp(self.now))

    def QueryAvailablePerfMetric(self, request, held):
        return "".join(tags(returnval=tags(counterId=key, instance=escape(instance)))
                       for key, (_, _, instances) in COUNTERS.items() for instance in instances)

    def QueryPerf(self, request, held):
        spec = request.find("{*}querySpec")
        start, end = (int(seconds(spec.findtext("{*}" + name))) for name in ("startTime", "endTime"))
        step, ids = int(spec.findtext("{*}intervalId")), spec.findall("{*}metricId")
        if step > 20 and len(ids) > self.most_metrics:
            raise Fault("RuntimeFault", "This operation is restricted by the administrator - "
                        "'vpxd.stats.maxQueryMetrics'. Contact your system administrator.")
        if step > 20:
            step = min(longer for longer in KEPT_FOR if longer >= step and start >= self.now - KEPT_FOR[longer])
        times = range(max(start, self.now - self.kept_for[step]) // step * step + step, min(end, self.now) + 1, step)
        reply = "".join(tags(sampleInfo=tags(timestamp=stamp(time), interval=step)) for time in times)
        for key, instance in ((int(item.findtext("{*}counterId")), item.findtext("{*}instance")) for item in ids):
            values = self.values(spec.findtext("{*}entity"), key, step, times)
            reply += tags(value=tags(id=tags(counterId=key, instance=escape(instance))) +
                          "".join(f"<value>{value}</value>" for value in values))
        return tags(returnval=reply) if times else ""

    def answer(self, method, request, handler):
        cookie = handler.headers.get("Cookie")
        if method == "RetrieveServiceContent":
            return tags(returnval=tags(rootFolder="root", propertyCollector="properties", viewManager="views",
                                       sessionManager="logins", perfManager="perf"))
        if method == "Login":
            if (request.findtext("{*}userName"), request.findtext("{*}password")) != (USER, PASSWORD):
                raise Fault("InvalidLogin", "Cannot complete login due to an incorrect user name or password.")
            handler.cookie = f"vmware_soap_session={next(self.numbers)}"
            self.logins[handler.cookie] = {}
            return ""
        if cookie not in self.logins and method == "RetrievePropertiesEx":
            return tags(returnval=tags(objects=tags(obj="view", missingSet=tags(
                path="view", fault='<fault xsi:type="NotAuthenticated"/>'))))
        if cookie not in self.logins:
            raise Fault("NotAuthenticated", "The session is not authenticated.")
        if method == "Logout":
            del self.logins[cookie]
            return ""
        return getattr(self, method)(request, self.logins[cookie])


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        request = ElementTree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))[0][0]
        method, server, status, self.cookie = request.tag.split("}")[1], self.server, 200, None
        with server.lock:
            server.calls[method] += 1
            try:
                body = server.instead.get((method, server.calls[method]), lambda: None)()
                if body is None:
                    body = ENVELOPE.format(f'<{method}Response xmlns="urn:vim25">'
                                           f'{server.answer(method, request, self)}</{method}Response>')
            except Fault as fault:
                kind, words = fault.args
                status, body = 500, ENVELOPE.format("<e:Fault>" + tags(
                    faultstring=escape(words), detail=f'<{kind}Fault xsi:type="{kind}"/>') + "</e:Fault>")
        self.send_response(status if self.path == "/sdk" else 404)
        if self.cookie:
            self.send_header("Set-Cookie", self.cookie)
        self.send_header("Content-Length", len(body.encode()))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *words):
        pass
