"""Stores like those of `watch`, with known stacks. They are written from docs/reference/store.md alone."""
import json
import sqlite3
import zlib
from contextlib import closing

from stores import execute, row_sum
from support import T0

LOOP = "main;aeMain;"
READ, WRITE = LOOP + "readQuery;processCommand;", LOOP + "beforeSleep;writeToClient;write"
GETS = {READ + "getCommand;lookupKey": 5000, WRITE: 4000, LOOP + "epoll_wait": 1000}
KEYS = {READ + "keysCommand;stringmatchlen": 4000, READ + "keysCommand;dictNext": 3100,
        READ + "getCommand;lookupKey": 1000, WRITE: 900, LOOP + "epoll_wait": 1000}


def phase(name, stacks, cores=.5, seconds=60, **more):
    return {"role": "serving", "name": name, "workload": None, "idle": not stacks, "count": 1, "seconds": seconds,
            "cpu_seconds": cores * seconds, "stacks": stacks, **more}


PHASES = [phase("idle", {}, 0, 10), phase("lookupKey", GETS, workload="get"), phase("dictNext", KEYS, 1, 30),
          phase("collect", {"start_thread;collect": 200}, .1, role="gc")]
# From and to in seconds, and the phase.
VISITS = [(0, 5, 1), (5, 35, 2), (35, 65, 3), (65, 95, 2), (95, 100, 1)]


def model(phases=PHASES, visits=VISITS):
    functions, items = {}, []
    for number, each in enumerate(phases, 1):
        places, nodes = {}, []
        for stack, samples in each["stacks"].items():
            parent = 0
            for name in stack.split(";") if isinstance(stack, str) else stack:
                if (parent, name) not in places:
                    nodes.append([parent, functions.setdefault(name, len(functions)), 0])
                    places[parent, name] = len(nodes)
                parent = places[parent, name]
            nodes[parent - 1][2] += samples
        items.append({"phase": number, "tree": [part for node in nodes for part in node],
                      **{key: value for key, value in each.items() if key != "stacks"}})
    return {"functions": list(functions), "phases": items, "segments": [
        [round(1000 * (T0 + start)), round(1000 * (T0 + end)), number, cores_of(phases[number - 1])]
        for start, end, number in visits]}


def cores_of(phase):
    return phase["cpu_seconds"] / phase["seconds"]


def save_model(whorl, store, content, name="redis", version=1):
    key = f"watched profiles of {name}"
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    with closing(sqlite3.connect(whorl.folder / store)) as database, database:
        database.create_function("row_sum", -1, row_sum)
        database.execute("INSERT OR REPLACE INTO model (name, version, data, checksum) VALUES (?, ?, ?, ?)",
                         [key, version, data, zlib.crc32(data) + row_sum(key, version)])
        database.execute("UPDATE total SET models = (SELECT sum(row_sum(name)) FROM model)")


def save_counters(whorl, store, phases=PHASES, visits=VISITS, name="redis"):
    rows = [f"{T0 + half / 2},{name},{cores_of(phases[number - 1])},{number * 2 ** 20}\n"
            for start, end, number in visits for half in range(round(2 * start), round(2 * end))]
    whorl.write("counters.csv", "time,entity,CPU usage [cores],memory usage [B]\n" + "".join(rows))
    whorl.run("import", store, "counters.csv")
    execute(whorl, "UPDATE entity SET kind = 'process'", store)
    return store


def watched_store(whorl, store="w.whorl", phases=PHASES, visits=VISITS, name="redis"):
    save_model(whorl, save_counters(whorl, store, phases, visits, name), model(phases, visits), name)
    return store


def busy_store(whorl, store, *phases):
    return watched_store(whorl, store, phases, [(0, 10, 1)])
