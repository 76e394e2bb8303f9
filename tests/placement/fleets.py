"""Made-up fleets with labels, sizes and lifetimes."""
from support import T0

HOUR, DAY, GIB = 3600, 86400, 2**30
COLUMNS = "cpu usage [cores]", "cpu capacity [cores]", "memory usage [GiB]", "memory capacity [GiB]"
SHAPE = "--host-shape", "cpu=16,memory=64GiB"


def write_fleet(whorl, entities, kind="vm", days=14, step=HOUR, labels=None, columns=COLUMNS):
    """An entity is a row of values, or a function from seconds since the start to such a row or to None.
    `labels` is {key: {entity: value}}."""
    labels = labels or {}
    lines = [",".join(["time", kind, *labels, *columns])]
    for name, values in entities.items():
        start = [name, *(of.get(name, "") for of in labels.values())]
        for time in range(0, int(days * DAY), step):
            if row := values(time) if callable(values) else values:
                lines.append(",".join(map(str, [T0 + time, *start, *row])))
    return whorl.write("fleet.csv", "\n".join(lines) + "\n")


def write_hosts(whorl, hosts):
    """From {name: (cores, GiB, cluster)}."""
    return "--hosts", whorl.write("hosts.csv", "name,cpu,memory [GiB],cluster\n" + "".join(
        ",".join(map(str, [name, *host])) + "\n" for name, host in hosts.items()))


def placement(plan):
    pairs = [(entity, host["name"]) for host in plan["hosts"] for entity in host["entities"]]
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


def in_use(plan):
    return [host["name"] for host in plan["hosts"] if not host["spare"]]
