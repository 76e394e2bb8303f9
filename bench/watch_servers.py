"""The servers to watch, and their workloads.

A paused load tool must not hold up another, so each workload either commits every statement or has its own tables.
Requests are short, so that a server falls idle within a millisecond or two of the pause.
"""
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from watch_h2_client import KEYS, Connection
from watch_processes import HOST, Command, Server, free_port, is_listening, paused_load, run, server_folder, started

BENCH = Path(__file__).resolve().parent
POSTGRESQL = Path("/usr/lib/postgresql/15/bin")
A_DAY = 86400
SLOW_DISK_FLAG = "disk-is-slow"


@contextmanager
def listening(command: Command, folder: Path, port: int) -> Iterator[int]:
    with started(command, folder, as_server=True) as process:
        process.wait_until(lambda: is_listening(port))
        yield process.child.pid


def redis_server(port: int) -> Command:
    return ["redis-server", "--bind", HOST, "--port", port, "--save", ""]


def redis_benchmark(port: int, request: str, connections: int, count: int = 2 ** 31 - 1) -> Command:
    return ["redis-benchmark", "-h", HOST, "-p", port, "-c", connections, "-n", count, "-r", 1000, "--csv",
            *request.split()]


@contextmanager
def redis() -> Iterator[Server]:
    requests = {
        "get": "GET key:__rand_int__",
        "set": "SET key:__rand_int__ value",
        "incr": "INCR counter:__rand_int__",
        "mset": "-t mset",
        "hset": "HSET hash field:__rand_int__ value",
        "zadd": "ZADD ranking __rand_int__ member:__rand_int__",
        "lrange": "LRANGE list 0 99",
        "sort": "SORT list LIMIT 0 10",
        "geoadd": "GEOADD places 13.__rand_int__ 52.__rand_int__ place:__rand_int__",
        "lua": "EVAL return(redis.sha1hex(string.rep(ARGV[1],50))) 0 __rand_int__",
    }
    port = free_port()
    with server_folder() as folder, listening(redis_server(port), folder, port) as pid:
        run(redis_benchmark(port, requests["set"], 2, count=10000), folder)
        run(redis_benchmark(port, "RPUSH list __rand_int__", 1, count=200), folder)
        yield Server("redis", pid, port, folder,
                     {name: partial(redis_benchmark, port, request) for name, request in requests.items()})


@contextmanager
def durable_redis() -> Iterator[Server]:
    """It syncs every write, and slowly while its folder holds SLOW_DISK_FLAG."""
    port = free_port()
    with server_folder() as folder:
        library = folder / "slow_disk.so"
        run(["cc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, BENCH / "slow_disk.c"], folder)
        library.chmod(0o755)
        # A rewrite of the log would be a real anomaly in a run that is scored as normal.
        command = ["env", f"LD_PRELOAD={library}", f"SLOW_DISK_FLAG={folder / SLOW_DISK_FLAG}", *redis_server(port),
                   "--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", 0]
        with listening(command, folder, port) as pid:
            yield Server("redis", pid, port, folder, {"set": partial(redis_benchmark, port, "-t set")})


@contextmanager
def memcached() -> Iterator[Server]:
    port = free_port()

    def memcaslap(share_of_sets: float, value_bytes: int, *options: object) -> Callable[[int], Command]:
        mix = folder / f"{share_of_sets}-{value_bytes}.cnf"
        mix.write_text(f"key\n64 64 1\nvalue\n{value_bytes} {value_bytes} 1\n"
                       f"cmd\n0 {share_of_sets}\n1 {1 - share_of_sets}\n")
        # Most sets overwrite, since new keys would fill the cache and change the workload partway.
        return lambda connections: ["memcaslap", "-s", f"{HOST}:{port}", "-T", 1, "-c", connections, "-w", "1k",
                                    "-t", f"{A_DAY}s", "-F", mix, "-o", 0.99, *options]

    command = ["memcached", "-l", HOST, "-p", port, "-U", 0, "-t", 2, "-m", 512]
    with server_folder() as folder, listening(command, folder, port) as pid:
        yield Server("memcached", pid, port, folder, {
            "get": memcaslap(0.05, 64),
            "set": memcaslap(1, 64),
            "multi-get": memcaslap(0.01, 64, "-d", 32),
            "large-set": memcaslap(1, 32000),
            "binary-get": memcaslap(0.05, 64, "-B"),
            "binary-set": memcaslap(1, 64, "-B"),
        })


@contextmanager
def postgresql() -> Iterator[Server]:
    nearby = "FROM pgbench_accounts WHERE aid BETWEEN :key AND :key + 500"
    statements = {
        "sum": f"SELECT sum(abalance) {nearby}",
        "sort": f"SELECT aid {nearby} ORDER BY aid::text DESC OFFSET 495",
        "join": "SELECT count(*) FROM pgbench_accounts JOIN pgbench_tellers USING (bid) "
                "WHERE aid BETWEEN :key AND :key + 100",
        "json": f"SELECT length(jsonb_agg(jsonb_build_object('id', aid))::text) {nearby}",
        "regex": f"SELECT count(*) {nearby} AND aid::text ~ '(1|3)+.*7$'",
        "insert": "INSERT INTO pgbench_history VALUES (1, 1, :key, 0, now())",
    }
    port = free_port()
    address = "-h", HOST, "-p", port, "-U", "bench"

    def pgbench(database: str, *options: object) -> Callable[[int], Command]:
        return lambda connections: [POSTGRESQL / "pgbench", *address, "-n", "-c", connections, "-T", A_DAY, *options,
                                    database]

    with server_folder() as folder:
        run([POSTGRESQL / "initdb", "-D", "data", "-U", "bench", "--no-sync", "--no-locale"], folder, as_server=True)
        command = [POSTGRESQL / "postgres", "-D", "data", "-h", HOST, "-p", port, "-k", "", "--synchronous_commit=off"]
        # Killed outright, it would leave its shared memory behind.
        with started(command, folder, stop=signal.SIGQUIT, as_server=True) as postmaster:
            postmaster.wait_until(lambda: "ready to accept connections" in postmaster.log.read_text())
            run([POSTGRESQL / "pgbench", *address, "-i", "postgres"], folder)
            workloads = {"select": pgbench("postgres", "-S"), "prepared": pgbench("postgres", "-S", "-M", "prepared")}
            for script in ("tpcb-like", "simple-update"):
                run([POSTGRESQL / "createdb", *address, "-T", "postgres", script], folder)
                workloads[script] = pgbench(script, "-b", script)
            for name, statement in statements.items():
                (folder / f"{name}.sql").write_text(f"\\set key random(1, 99000)\n{statement};\n")
                workloads[name] = pgbench("postgres", "-f", f"{name}.sql")
            yield Server("postgresql", postmaster.child.pid, port, folder, workloads)


@contextmanager
def mariadb() -> Iterator[Server]:
    port = free_port()

    def sysbench(script: str, database: str, connections: int, action: str = "run") -> Command:
        return ["sysbench", script, f"--mysql-host={HOST}", f"--mysql-port={port}", f"--mysql-db={database}",
                "--mysql-ignore-errors=1062,1213", "--skip_trx=on", "--rand-type=uniform", "--time=0",
                f"--threads={connections}", action]

    # Those that write have their own tables, so that they do not change what the others read.
    databases = {"oltp_point_select": "shared", "oltp_read_only": "shared", "select_random_points": "shared",
                 "select_random_ranges": "shared", "oltp_update_index": "updated", "oltp_update_non_index": "updated",
                 "oltp_write_only": "updated", "oltp_read_write": "updated", "oltp_insert": "growing"}
    with server_folder() as folder:
        options = "--no-defaults", f"--datadir={folder}/data"
        run(["mariadb-install-db", *options, "--skip-test-db"], folder, as_server=True)
        command = ["/usr/sbin/mariadbd", *options, f"--bind-address={HOST}", f"--port={port}",
                   f"--socket={folder}/socket", "--skip-grant-tables", "--innodb-flush-log-at-trx-commit=2"]
        with listening(command, folder, port) as pid:
            for database in set(databases.values()):
                run(["mariadb", "--no-defaults", "-h", HOST, "-P", port, "-e", f"CREATE DATABASE {database}"], folder)
                run(sysbench("oltp_read_write", database, 1, "prepare"), folder)
            yield Server("mariadb", pid, port, folder,
                         {script: partial(sysbench, script, database) for script, database in databases.items()})


@contextmanager
def h2() -> Iterator[Server]:
    nearby = "FROM accounts WHERE id BETWEEN {key} AND {key} + 300"
    statements = {
        "select": "SELECT name FROM accounts WHERE id = {key}",
        "update": "UPDATE counters SET hits = hits + 1 WHERE id = {key}",
        "sum": f"SELECT sum(balance) {nearby}",
        "sort": f"SELECT id {nearby} ORDER BY name DESC LIMIT 5",
        "group": f"SELECT mod(balance, 5) AS bucket, count(*) {nearby} GROUP BY bucket",
        "regex": f"SELECT count(*) {nearby} AND regexp_like(name, '(1|3)+.*7$')",
        "hash": f"SELECT max(hash('SHA-256', name)) {nearby}",
        "join": "SELECT count(*) FROM accounts a JOIN accounts b ON b.id = a.balance "
                "WHERE a.id BETWEEN {key} AND {key} + 100",
    }
    port = free_port()

    def client(statement: str, connections: int) -> Command:
        return [sys.executable, BENCH / "watch_h2_client.py", port, connections, statement]

    with server_folder() as folder:
        # Without the second option, a killed JVM leaves a file in /tmp.
        command = ["java", f"-Dh2.bindAddress={HOST}", "-XX:+PerfDisableSharedMem", "-cp", "/usr/share/java/h2.jar",
                   "org.h2.tools.Server", "-pg", "-pgPort", port, "-ifNotExists", "-baseDir", folder]
        with listening(command, folder, port) as pid:
            # H2 closes a database with its last connection, so this one stays open.
            owner = Connection(port)
            for table, values in (("accounts (id INT PRIMARY KEY, balance INT, name VARCHAR)",
                                   f"x, mod(x * 7919, {KEYS}), 'name' || mod(x * 104729, 99991)"),
                                  ("counters (id INT PRIMARY KEY, hits INT)", "x, 0")):
                owner.ask(f"CREATE TABLE {table} AS SELECT {values} FROM system_range(1, {KEYS}) AS keys (x)")
                owner.await_answer()
            server = Server("h2", pid, port, folder, {name: partial(client, text) for name, text in statements.items()})
            # Otherwise a workload would be taught while interpreted, and tested once compiled.
            for workload in statements:
                with paused_load(server, workload, warm_seconds=5):
                    pass
            yield server


SERVERS = {"redis": redis, "memcached": memcached, "postgresql": postgresql, "mariadb": mariadb, "h2": h2}
