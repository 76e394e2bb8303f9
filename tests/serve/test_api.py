import sqlite3
from contextlib import closing

import pytest

from serving import Gate, Server, eventually
from stores import execute

SHAPE = "cpu=32,memory=256GiB"


def add_entity(whorl, store, name):
    whorl.run("import", store, whorl.write_fleet("more.csv", {name: {"cpu": [1, 2, 3]}}))


def entities(server):
    return len(server.json("/api/v1/inspect")["entities"])


def revision(server):
    return server.json("/api/v1/status")["revision"]


def test_an_answer_is_that_of_the_command_line(whorl, store):
    names = [row["entity"] for row in whorl.csv("export", store, "--step", "7d")]
    first, last = names[0], names[-1]
    with Server(whorl, store) as server:
        for query, words in {
            "groups?groups=3&from=-12h": ["groups", "-k", 3, "--from=-12h"],
            f"export?entity={first}&entity={last}&step=6h": ["export", "-e", first, "-e", last, "--step", "6h"],
            "dominant?tz=%2B05:30": ["dominant", "--tz", "+05:30"],
            f"plan?host-shape={SHAPE}&pool-clusters": ["plan", "--host-shape", SHAPE, "--pool-clusters"],
            f"plan?host-shape={SHAPE}&pool-clusters=true": ["plan", "--host-shape", SHAPE, "--pool-clusters"],
            f"plan?host-shape={SHAPE}&pool-clusters=false": ["plan", "--host-shape", SHAPE],
        }.items():
            assert server.json(f"/api/v1/{query}") == whorl.json(words[0], store, *words[1:]), query
        for form, kind in ("csv", "text/csv"), ("table", "text/plain"):
            answer = server.get(f"/api/v1/dominant?output={form}")
            assert answer.text == whorl.run("dominant", store, "-o", form).stdout
            assert answer.headers.get_content_type() == kind


def test_it_writes_nothing(whorl, store):
    before = {path: path.read_bytes() for path in whorl.folder.iterdir()}
    with Server(whorl, store) as server:
        report = server.json("/api/v1/report?only=dominant")
    assert "dominant" in report and "page" not in report
    assert {path: path.read_bytes() for path in whorl.folder.iterdir()} == before


def test_the_page_comes_under_a_strict_policy(whorl, store):
    with Server(whorl, store) as server:
        for path, kind in {"/": "text/html", "/whorl.js": "text/javascript", "/whorl.css": "text/css",
                           "/healthz": "application/json", "/api/v1/openapi.json": "application/json"}.items():
            answer, head = server.get(path), server.get(path, method="HEAD")
            assert (answer.status, answer.headers.get_content_type()) == (200, kind)
            assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
            assert answer.headers["X-Content-Type-Options"] == "nosniff"
            assert (head.status, int(head.headers["Content-Length"])) == (200, len(answer.body))


def test_errors_are_json_with_a_cause(whorl, store):
    with Server(whorl, store) as server:
        for query, status, cause in [
            ("groups?grups=3", 400, "Did you mean groups?"),
            ("groups?groups=many", 400, "whole number"),
            ("groups?groups", 400, "whole number"),
            ("groups?from=soon", 400, "takes a time"),
            ("groups?entity=%FF", 400, "UTF-8"),
            ("groups?entity=a%00b", 400, "UTF-8"),
            ("groups?threads=9", 400, "not a parameter"),
            ("groups?input-format=table", 400, "not a parameter"),
            ("groups?tz=../zoneinfo/UTC", 400, "unknown"),
            ("groups?name-pattern=(a)", 400, "not a parameter"),
            ("plan?pool-clusters=yes", 400, "true or false"),
            ("groups?entity=nobody", 422, "nobody"),
            ("identify", 422, "s.whorl: holds no workloads"),
            *((query, 400, "name a file") for query in (
                "groups?save=x.whorl", "groups?labels=x", "report?out=x", "phases?store=x.whorl", "plan?rules=x")),
            *((name, 404, "no command") for name in ("learn", "import", "collect", "watch", "simulate", "serve")),
        ]:
            assert cause in server.error(f"/api/v1/{query}", status), query
        assert "nothing at" in server.error("/%FF", 404)


def test_serves_options_are_defaults_that_a_request_overrides(whorl, store, gate):
    hosts = gate.path
    with Server(whorl, store, "--hosts", hosts, "--tz", "Asia/Tokyo") as server:
        assert server.json("/api/v1/status") == {"schema": "whorl.status.v1", "store": store, "zone": "Asia/Tokyo",
                                                 "revision": revision(server), "running": []}
        assert server.json("/api/v1/plan") == whorl.json("plan", store, "--hosts", hosts, "--tz", "Asia/Tokyo")
        assert (server.json(f"/api/v1/plan?host-shape={SHAPE}&tz=UTC")
                == whorl.json("plan", store, "--host-shape", SHAPE, "--tz", "UTC"))
        whorl.write(hosts, gate.content.replace("1TiB", "2TiB"))
        assert server.json("/api/v1/plan") == whorl.json("plan", store, "--hosts", hosts, "--tz", "Asia/Tokyo")


def test_an_answer_is_kept_under_any_spelling(whorl, store, gate):
    """It comes while both workers are held up."""
    with Server(whorl, store, "--hosts", gate.path) as server:
        with gate:
            first = server.get("/api/v1/groups?groups=3&from=-12h")
            held = [server.send(f"/api/v1/plan?seed={seed}") for seed in range(2)]
            eventually(lambda: len(server.running()) == 2)
            assert server.get("/api/v1/groups?output=json&from=%2D12h&&groups=3").body == first.body
            again = server.get("/api/v1/groups?groups=3&from=-12h", {"If-None-Match": first.headers["ETag"]})
            assert (again.status, again.body) == (304, b"")
        assert 200 in [server.receive(connection).status for connection in held]


def test_equal_requests_share_one_computation(whorl, store, gate):
    with Server(whorl, store, "--hosts", gate.path) as server:
        with gate:
            leaver = server.send("/api/v1/plan?spare=0&risk=1%25")
            eventually(server.running)
            others = [server.send("/api/v1/plan?risk=1%25&spare=0") for _ in range(4)]
            server.json("/api/v1/groups")
            leaver.close()
            server.json("/api/v1/inspect")
            assert server.running() == ["plan?spare=0&risk=1%25"]
        assert [server.receive(connection).status for connection in others] == [200] * 4


def test_a_request_after_a_change_does_not_join_one_from_before(whorl, store, gate):
    with Server(whorl, store, "--hosts", gate.path) as server:
        with gate:
            early = server.send("/api/v1/plan")
            eventually(lambda: (whorl.folder / f"{store}-wal").exists() and server.running())
            entities(server)
            add_entity(whorl, store, "new")
            assert (whorl.folder / f"{store}-wal").exists(), "the second analysis dropped the first one's lock"
            late = server.send("/api/v1/plan")
            eventually(lambda: server.running() == ["plan", "plan"])
        early.close()
        late.close()


@pytest.mark.parametrize("has_other_reader", [False, True])
def test_each_import_shows_at_once(whorl, store, has_other_reader):
    """Another reader keeps the commits in the log."""
    with Server(whorl, store) as server, closing(sqlite3.connect(whorl.folder / store)) as other:
        if has_other_reader:
            other.execute("SELECT count(*) FROM entity").fetchall()
        count, seen = entities(server), [revision(server)]
        for added in range(1, 4):
            add_entity(whorl, store, f"new{added}")
            assert entities(server) == count + added
            seen.append(revision(server))
        assert len(set(seen)) == len(seen)
        if has_other_reader:
            assert other.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)
        other.close()
        eventually(lambda: not (whorl.folder / f"{store}-wal").exists())


def test_only_a_commit_changes_the_version(whorl, store):
    with Server(whorl, store) as server, closing(sqlite3.connect(whorl.folder / store)) as writer:
        before = revision(server)
        entities(server)
        writer.execute("PRAGMA cache_size = 1")
        writer.execute("INSERT INTO model VALUES ('large', 1, 0, zeroblob(1000000))")
        assert (whorl.folder / f"{store}-wal").stat().st_size > 0
        assert revision(server) == before
        writer.commit()
        assert revision(server) != before


def test_a_store_may_be_replaced_damaged_or_removed(whorl, store):
    path = whorl.folder / store
    add_entity(whorl, "other.whorl", "only")
    with Server(whorl, store) as server:
        assert entities(server) > 1
        (whorl.folder / "other.whorl").replace(path)
        assert entities(server) == 1
        path.write_bytes(path.read_bytes()[:8192])
        assert "is damaged" in server.error("/api/v1/inspect", 500)
        assert "is damaged" in whorl.error("serve", store, "--listen", "127.0.0.1:0")
        path.unlink()
        assert "No such file" in server.error("/api/v1/inspect", 422)


def test_a_store_without_samples_is_served_until_it_has_some(whorl):
    with Server(whorl, whorl.write("new.whorl", "")) as server:
        assert "Import into it first" in server.error("/api/v1/inspect", 422)
        add_entity(whorl, "new.whorl", "first")
        assert entities(server) == 1


def test_metrics_give_the_last_result_while_the_next_is_made(whorl, store):
    name = whorl.csv("export", store, "--step", "7d")[0]["entity"]
    gate = Gate(whorl.folder / "labels.csv", f"entity,owner\n{name},ann\n")
    with Server(whorl, store, "--labels", gate.path) as server:
        with gate:
            with closing(server.send("/metrics")):
                eventually(server.running)
        eventually(lambda: not server.running())
        eventually(lambda: not (whorl.folder / f"{store}-wal").exists())
        execute(whorl, f"UPDATE entity SET name = 'renamed' WHERE name = '{name}'", store)
        gate.content = "entity,owner\nrenamed,ann\n"
        with gate:
            for answer in [server.get("/metrics") for _ in range(3)]:
                assert answer.headers["Content-Type"].startswith("text/plain; version=0.0.4") and name in answer.text
            assert server.running() == ["attention"]
        eventually(lambda: "renamed" in server.get("/metrics").text)
