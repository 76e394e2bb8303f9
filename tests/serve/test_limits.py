import base64
import os
import signal
import ssl
import subprocess
from contextlib import ExitStack, closing

import pytest

from serving import Server, eventually
from support import need

TOKEN = "a token for these tests"
LONG = "/api/v1/factors?step=1s&rank=12"  # Minutes of work.
WORKERS, WAITING, CONNECTIONS = 2, 32, 256


def test_requests_past_a_limit_are_refused_with_its_status(whorl, store):
    with Server(whorl, store) as server:
        assert "URL is over" in server.error("/api/v1/groups?entity=" + "x" * 9000, 414)
        assert "headers are over" in server.error("/", 431, headers={"Cookie": "x" * 33000})
        assert "no body" in server.error("/", 413, headers={"Content-Length": "1000000"})
        assert "no body" in server.error("/", 413, headers={"Transfer-Encoding": "chunked"})
        for method in "POST", "PUT", "DELETE", "OPTIONS":
            assert "only reads" in server.error("/api/v1/groups", 405, method=method)
        assert server.get("/", method="POST").headers["Allow"] == "GET, HEAD"


def test_broken_requests_do_no_harm(whorl, store):
    with Server(whorl, store) as server:
        for request in (b"GET\r\n\r\n", b"GET HTTP/1.1\r\n\r\n", b"\xff\0 ? \r\n\r\n", b"GET /?% HTTP/1.0\r\n\r\n",
                        b"GET /?" + b"a&" * 4000 + b" HTTP/1.1\r\n\r\n"):
            with server.connect() as connection:
                connection.sendall(request)
                assert b" 200 " not in connection.recv(20)
        with server.connect() as connection:
            connection.sendall(b"GET /api/v1/groups?a=b HTTP/1.1\r\nHo")
        assert server.json("/healthz") == {"status": "ok"}


def test_one_connection_carries_many_requests(whorl, store):
    with Server(whorl, store) as server, closing(server.send("/api/v1/inspect?from=soon")) as connection:
        first = connection.sock
        assert b"takes a time" in connection.getresponse().read()
        connection.request("GET", "/api/v1/inspect")
        assert b"whorl.inspect.v1" in connection.getresponse().read()
        connection.request("GET", "/", headers={"Host": "site.example"})
        assert connection.sock is first and connection.getresponse().status == 403


def test_connections_past_the_limit_are_told_to_come_back(whorl, store):
    with Server(whorl, store) as server:
        with ExitStack() as stack:
            for _ in range(CONNECTIONS):
                stack.enter_context(server.connect())
            assert "connections are open" in server.error("/", 503)
            assert server.get("/healthz").status == 200
        eventually(lambda: server.get("/").status == 200)


def test_a_full_queue_refuses_at_once_and_empties_when_its_askers_leave(whorl, store, gate):
    with Server(whorl, store, "--hosts", gate.path) as server:
        with gate:
            with ExitStack() as stack:
                for seed in range(WORKERS + WAITING):
                    stack.enter_context(closing(server.send(f"/api/v1/plan?seed={seed}")))
                eventually(lambda: len(server.running()) == WORKERS + WAITING)
                assert "are waiting" in server.error("/api/v1/groups", 503)
                assert server.get("/api/v1/groups").headers["Retry-After"] == "2"
                assert server.get("/healthz").status == 200
            eventually(lambda: len(server.running()) <= WORKERS + 1)
        assert server.get("/api/v1/groups").status == 200


def test_a_quick_request_does_not_wait_behind_long_ones(plain_whorl, store):
    with Server(plain_whorl, store) as server, ExitStack() as stack:
        for seed in range(WORKERS + 1):
            stack.enter_context(closing(server.send(f"{LONG}&seed={seed}")))
        eventually(lambda: len(server.running()) == WORKERS + 1)
        assert server.get("/api/v1/inspect").status == 200 and len(server.running()) == WORKERS + 1


def test_equal_requests_share_an_analysis_while_imports_run(plain_whorl, store):
    with Server(plain_whorl, store) as server, ExitStack() as stack:
        for number in range(4):
            stack.enter_context(closing(server.send(LONG)))
            eventually(lambda: len(server.running()) == min(number + 1, 2))
            plain_whorl.run("import", store, plain_whorl.write_fleet("more.csv", {f"new{number}": {"cpu": [1, 2]}}))
        eventually(lambda: server.json("/api/v1/status")["running"][0]["stage"])
        assert [item["stage"] is None for item in server.json("/api/v1/status")["running"]] == [False, True]


@pytest.mark.slow
def test_answers_that_nobody_reads_take_bounded_memory(plain_whorl):
    plain_whorl.simulate("big.whorl", "--entities", 60, "--samples", 1500)
    with Server(plain_whorl, "big.whorl") as server:
        with ExitStack() as stack:
            unread = [stack.enter_context(closing(server.send(f"/api/v1/export?output=csv&seed={seed}")))
                      for seed in range(8)]
            replies = [stack.enter_context(connection.getresponse()) for connection in unread]
            sent = [reply.length for reply in replies if reply.status == 200]
            assert {reply.status for reply in replies} == {200, 503} and 64 << 20 < sum(sent) <= 128 << 20
            assert server.get("/api/v1/inspect").status == 200
        eventually(lambda: server.get("/api/v1/export?output=csv").status == 200)


def test_an_analysis_shows_progress_and_stops_when_nobody_waits(whorl, store):
    with Server(whorl, store) as server:
        with closing(server.send(LONG)):
            [progress] = eventually(lambda: [item for item in server.json("/api/v1/status")["running"]
                                             if item["stage"]])
            assert LONG.endswith(progress["request"]) and progress["done"] <= progress["total"]
        eventually(lambda: not server.running())
        with closing(server.send(LONG)):
            assert eventually(server.running), "it was finished and kept, not stopped"


def test_an_analysis_stops_at_the_timeout(whorl, store):
    with Server(whorl, store, "--timeout", "1ms") as server:
        assert "--timeout" in server.error(LONG, 422)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_cleanly_during_analyses(whorl, store, number):
    with Server(whorl, store) as server, ExitStack() as stack:
        for seed in range(WORKERS + 1):
            stack.enter_context(closing(server.send(f"{LONG}&seed={seed}")))
        stack.enter_context(server.connect())
        eventually(lambda: len(server.running()) == WORKERS + 1)
        server.process.send_signal(number)
        assert server.process.wait(60) == 0
    assert not list(whorl.folder.glob("*-wal"))


@pytest.mark.slow
def test_an_answer_has_a_largest_size_and_the_cache_a_budget(plain_whorl):
    plain_whorl.simulate("large.whorl", "--entities", 20, "--metrics", 10, "--samples", 12000)
    with Server(plain_whorl, "large.whorl") as server:
        assert "limit of 64 MiB" in server.error("/api/v1/export?output=csv", 422)
        sent = sum(len(server.get(f"/api/v1/export?output=csv&from=-7d&seed={seed}").body) for seed in range(24))
        with open(f"/proc/{server.process.pid}/statm") as memory:
            assert int(memory.read().split()[1]) * os.sysconf("SC_PAGESIZE") < 250 << 20 < sent / 1.5


def test_only_this_machines_names_and_pages_may_ask(whorl, store):
    with Server(whorl, store) as server:
        for host in "localhost", "LocalHost:9000", "127.0.0.2:1", "[::1]:8475":
            assert server.get("/", {"Host": host}).status == 200
        for host in "site.example", "localhost.example", "127.0.0.1.example", "localhost:1@site.example", "[::1", "":
            assert "Host header" in server.error("/api/v1/status", 403, headers={"Host": host})
        for site, status in {"cross-site": 403, "same-site": 403, "same-origin": 200, "none": 200}.items():
            assert server.get("/api/v1/status", {"Sec-Fetch-Site": site}).status == status
        assert server.get("/metrics", {"Sec-Fetch-Site": "cross-site"}).status == 403
        assert server.get("/", {"Sec-Fetch-Site": "cross-site"}).status == 200


def basic(text):
    return "Basic " + base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize("source", ["file", "environment"])
def test_a_token_guards_all_but_the_health_check(whorl, store, source):
    flags = ["--token-file", whorl.write("token", TOKEN + "\n")] if source == "file" else []
    with Server(whorl, store, *flags, env={**os.environ, "WHORL_TOKEN": TOKEN[::-1] if flags else TOKEN}) as server:
        for path in "/", "/whorl.js", "/metrics", "/api/v1/status", "/api/v1/groups":
            assert "token" in server.error(path, 401)
        assert server.get("/").headers["WWW-Authenticate"].startswith("Basic ")
        assert server.get("/healthz").status == 200
        for wrong in (f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN * 2}", f"Bearer {TOKEN[::-1]}", "Bearer ", TOKEN,
                      basic(f"{TOKEN}:"), basic(TOKEN), "Basic !", "Basic "):
            assert server.get("/", {"Authorization": wrong}).status == 401, wrong
        for right in f"Bearer {TOKEN}", f"bearer {TOKEN}", basic(f"anyone:{TOKEN}"), basic(f":{TOKEN}"):
            assert server.get("/", {"Authorization": right, "Host": "whorl.example"}).status == 200, right


def test_tls(whorl, store):
    subprocess.run([need("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=whorl", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out",
                    "cert.pem"], cwd=whorl.folder, check=True, capture_output=True)
    client = ssl.create_default_context(cafile=whorl.folder / "cert.pem")
    with Server(whorl, store, "--tls-cert", "cert.pem", "--tls-key", "key.pem", tls=client) as server:
        assert server.url.startswith("https://")
        assert server.json("/api/v1/dominant") == whorl.json("dominant", store)
        with closing(server.send(LONG)):
            eventually(server.running)
        eventually(lambda: not server.running())
    assert "belong together" in whorl.error("serve", store, "--listen", "127.0.0.1:0", "--tls-cert", "cert.pem",
                                            "--tls-key", "cert.pem")


def test_it_says_why_it_cannot_start(whorl, store, monkeypatch):
    monkeypatch.delenv("WHORL_TOKEN", raising=False)
    for words, status, cause in [
        ([], 2, "one store"),
        (["missing.whorl"], 1, "No such file"),
        ([whorl.write("table.csv", "time,cpu\n")], 1, "whorl import"),
        ([whorl.write("text.whorl", "x" * 999)], 1, "not a whorl store"),
        ([store, "--tz", "Mars/Olympus"], 2, "unknown"),
        ([store, "--labels", "missing.csv"], 1, "missing.csv"),
        ([store, "--tls-key", "key.pem"], 2, "both"),
        ([store, "--token-file", whorl.write("short", "secret\n")], 2, "at least 16"),
        # With no store, these could not listen even if the check were broken.
        *((["missing.whorl", "--listen", address], 2, "needs a token") for address in ("0.0.0.0:0", "[::]:0")),
        *((["missing.whorl", "--listen", address], 2, "IP address") for address in ("8475", "127.0.0.1:65536")),
    ]:
        assert cause in whorl.error("serve", "--listen", "127.0.0.1:0", *words, status=status), words
    with Server(whorl, store) as server:
        assert "in use" in whorl.error("serve", store, "--listen", f"127.0.0.1:{server.port}")
