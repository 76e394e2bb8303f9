"""Makes redis.jsonl.xz: snapshots of a real redis, after a first line that says when each load began.

usage: record_redis.py BUILD
"""
import json
import lzma
import random
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LOADS = {"idle": b"", "get": b"GET k\r\n" * 600, "set": b"SET k v\r\n" * 450, "hash": b"HINCRBY h f 1\r\n" * 350}

with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as link, tempfile.TemporaryFile() as lines:
    server = subprocess.Popen(["redis-server", "--port", "0", "--unixsocket", "s", "--save", ""], cwd=folder,
                              stdout=subprocess.DEVNULL)
    time.sleep(1)
    link.connect(f"{folder}/s")
    link.sendall(b"SET k v\r\n")  # A GET that finds nothing would be another workload.
    link.recv(16)
    recorder = subprocess.Popen([f"{sys.argv[1]}/tests/snapshots", "record", str(server.pid), "99999", "0"],
                                stdout=lines)
    switches = []
    for name in "idle", "get", "set", "hash", "get", "idle":
        switches.append([time.time(), name])
        while time.time() < switches[-1][0] + 2.5:
            link.sendall(LOADS[name] + b"PING\r\n" * bool(LOADS[name]))
            received = b""
            while LOADS[name] and not received.endswith(b"PONG\r\n"):
                received += link.recv(1 << 16)
            time.sleep(random.expovariate(600))
    recorder.terminate()
    server.terminate()
    lines.seek(0)
    Path(__file__).with_name("redis.jsonl.xz").write_bytes(
        lzma.compress(json.dumps(switches).encode() + b"\n" + lines.read()))
