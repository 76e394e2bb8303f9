"""What the tests of the store share. Seals and sums are written here from docs/reference/store.md alone."""
import sqlite3
import struct
import threading
import zlib
from contextlib import closing, contextmanager
from http.server import ThreadingHTTPServer

from collect.test_prometheus_mock import Handler

PAGE, CONTENT = 4096, 4084


def table(rows, header="time,vm,cpu [%],other"):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def sealed(content):
    pages = bytearray(content)
    for number, start in enumerate(range(0, len(pages), PAGE), 1):
        checksum = zlib.crc32(pages[start:start + CONTENT]) ^ number
        pages[start + CONTENT:start + CONTENT + 4] = checksum.to_bytes(4, "little")
    return bytes(pages)


def row_sum(*values):
    texts = [value.encode() if isinstance(value, str) else value for value in values]
    return zlib.crc32(b"".join(struct.pack("<qq", 1, value) if isinstance(value, int)
                               else struct.pack("<qq", 3, len(value)) + value for value in texts))


def execute(whorl, sql, name="s.whorl"):
    """Runs SQL on a store that nobody has open, and renews the checksums of its pages or of its entities."""
    path = whorl.folder / name
    with closing(sqlite3.connect(path)) as database, database:
        (version,), = database.execute("PRAGMA user_version")
        rows = database.execute(sql).fetchall()
        if version == 2 and sql.startswith("UPDATE entity"):
            database.create_function("row_sum", -1, row_sum)
            database.execute("UPDATE entity SET checksum = row_sum(id, key, name, kind)")
            database.execute("UPDATE total SET names = " + " + ".join(
                f"(SELECT sum(checksum) FROM {part})" for part in ("entity", "metric", "series")))
    if version == 1 and not sql.startswith("SELECT"):
        path.write_bytes(sealed(path.read_bytes()))
    return rows


def rows_of(whorl, name):
    """All that a store says, whatever its ids: {what a row is about: its content}."""
    whose = "JOIN entity ON entity.id = entity"
    queries = [
        ("entity", 1, "SELECT key, name, kind FROM entity"),
        ("labels", 3, f"SELECT entity.key, label.key, since, value FROM label {whose}"),
        ("model", 1, "SELECT name, version, data FROM model"),
        ("samples", 5, "SELECT key, metric.name, instance, chunk.first, chunk.last, unit, type, chunk.data, clock.data"
         f" FROM chunk JOIN clock ON clock.id = clock JOIN series ON series.id = series {whose}"
         " JOIN metric ON metric.id = metric")]
    return {(part, *row[:width]): row[width:] for part, width, sql in queries for row in execute(whorl, sql, name)}


@contextmanager
def prometheus():
    """Gives the URL of a mock with one series, whose value every 10 seconds is its Unix time modulo 100,000."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.seen, server.longest = [], [], 10 ** 9
        server.handle_error = lambda *_: None  # Its clients get killed.
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
