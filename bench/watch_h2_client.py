"""usage: watch_h2_client.py PORT CONNECTIONS STATEMENT

Repeats a statement, with a random number for {key}, over PostgreSQL's protocol. pgbench will not do for H2, which
holds back the end of each reply until the start is acknowledged: 40 ms, unless the client sets TCP_QUICKACK.
"""
import random
import socket
import struct
import sys

KEYS = 20000
PROTOCOL_VERSION = 3 << 16


class Connection:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.unread = b""
        self.send(b"", struct.pack("!I", PROTOCOL_VERSION) + b"user\0bench\0database\0bench\0\0")
        self.read_until(b"R")
        self.send(b"p", b"bench\0")
        self.read_until(b"Z")

    def send(self, kind: bytes, body: bytes) -> None:
        self.socket.sendall(kind + struct.pack("!I", len(body) + 4) + body)

    def read(self, size: int) -> bytes:
        while len(self.unread) < size:
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            received = self.socket.recv(65536)
            if not received:
                raise SystemExit("H2 closed the connection")
            self.unread += received
        wanted, self.unread = self.unread[:size], self.unread[size:]
        return wanted

    def read_until(self, last_kind: bytes) -> None:
        kind = b""
        while kind != last_kind:
            kind, size = struct.unpack("!cI", self.read(5))
            body = self.read(size - 4)
            if kind == b"E":
                raise SystemExit(f"H2 refused: {body!r}")

    def ask(self, statement: str) -> None:
        self.send(b"Q", statement.encode() + b"\0")

    def await_answer(self) -> None:
        self.read_until(b"Z")


def repeat(port: int, count: int, statement: str) -> None:
    connections = [Connection(port) for _ in range(count)]
    for connection in connections:
        connection.ask(statement.format(key=1))
    while True:
        for connection in connections:
            connection.await_answer()
            connection.ask(statement.format(key=random.randint(1, KEYS)))


if __name__ == "__main__":
    repeat(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
