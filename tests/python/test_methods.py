"""The package against the command."""
import csv
import inspect
import io
import re
import signal
import threading
import time
from datetime import datetime, timedelta, timezone

import pandas as pd
import pytest

from support import BUILDS, T0, Whorl, seconds
from watched import watched_store

SHAPE = "cpu=32,memory=256GiB"
CALLS = {"groups": {"k": 4}, "describe": {"subject": "web-001"}, "plan": {"host_shape": SHAPE},
         "replay": {"plan": "plan.json"}, "learn": {"library": "jobs.whorl", "workload": "all"},
         "identify": {"library": "known.whorl"}, "report": {"out": "report.html"}, "explain": {"subject": "web-001"},
         **dict.fromkeys("attention outliers phases anomalies factors correlate dominant rules rightsize compare "
                         "inspect".split(), {})}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    whorl = Whorl(BUILDS["plain"], tmp_path_factory.mktemp("fleet"))
    whorl.simulate("fleet.whorl", "--entities", 30, "--samples", 900, "--step", "15m")
    return whorl.folder / "fleet.whorl"


def shown(value):
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if pd.isna(value) else value.timestamp() if isinstance(value, datetime) else value


@pytest.mark.parametrize("name", CALLS)
def test_a_method_answers_as_its_command(package, plain_whorl, store, name):
    if name == "replay":
        plain_whorl.write("plan.json", plain_whorl.run("plan", store, "--host-shape", SHAPE, "-o", "json").stdout)
    if name in ("learn", "identify"):
        for workload in "web", "batch":
            plain_whorl.run("learn", store, "-e", f"{workload}*", "--workload", workload, "--library",
                            CALLS[name]["library"])
    words = [word for key, value in CALLS[name].items()
             for word in (f"-{key}" if key == "k" else "--" + key.replace("_", "-"), value)]
    result = getattr(package.open(store), name)(**CALLS[name])
    expected = plain_whorl.json(name, store, *words)
    if name == "learn":  # The second time, it has been taught already.
        assert result.document["workloads"] == expected["workloads"]
        return
    assert result.document == expected and result.summary == expected["summary"]
    assert repr(result).split() == plain_whorl.run(name, store, *words).stdout.split()
    titles, *rows = csv.reader(io.StringIO(plain_whorl.run(name, store, *words, "-o", "csv").stdout))
    assert list(result.table.columns) == titles and len(result.table) == len(rows)
    for row, own in zip(rows[:200], result.table.to_dict("records")):
        for text, value in zip(row, own.values()):
            number = isinstance(shown(value), (int, float))
            assert shown(value) == (seconds(text) if text and isinstance(value, datetime) else
                                    pytest.approx(float(text)) if number else text.removeprefix("'"))
    assert all(len(table) == len(expected[key]) for key, table in result.tables.items())


def test_every_analysis_is_a_method_with_its_commands_options(package, plain_whorl):
    commands = set(re.findall(r"^  (\w+)  ", plain_whorl.run("--help").stdout, re.M))
    assert commands - set(CALLS) == {"export", "import", "collect", "watch", "serve", "verify", "prune", "simulate",
                                     "profile"}
    for name in CALLS:
        own = plain_whorl.run(name, "--help").stdout.partition("Reading files:")[0]
        flags = set(re.findall(r"^  (?:-\w, )?--([\w-]+)", own, re.M)) - {"fail-on-findings"}
        keywords = set(inspect.signature(getattr(package.Fleet, name)).parameters) - {"self", "k"}
        assert {keyword.rstrip("_").replace("_", "-") for keyword in keywords} == flags
        assert all(keyword in getattr(package.Fleet, name).__doc__ for keyword in keywords)


def test_profile_is_run_by_name(package, plain_whorl):
    table = package.run("profile", watched_store(plain_whorl), phase=3, against=2).table
    assert table.loc[0, ["function", "before", "after"]].tolist() == ["keysCommand", 0, .71]


def test_a_call_can_choose_data_with_pythons_own_types(package, plain_whorl, store):
    start = datetime.fromisoformat(plain_whorl.json("inspect", store)["span"]["from"]) + timedelta(days=2)
    found = package.open(store, exclude="web-001").inspect(
        entity=["web-*", "batch-*"], from_=start.astimezone(timezone(timedelta(hours=2))), step=timedelta(hours=1))
    assert found.document == plain_whorl.json("inspect", store, "--exclude", "web-001", "-e", "web-*", "-e", "batch-*",
                                              "--from", start.isoformat(), "--step", "1h")
    with pytest.raises(package.UsageError, match="opened with entity="):
        package.open(store, entity="web-*").inspect(entity="web-001")
    with pytest.raises(package.UsageError, match="entity is empty"):
        package.open(store).inspect(entity=[])


@pytest.mark.parametrize("method, flags", [("samples", []), ("resources", ["--resources"])])
def test_samples_are_those_of_export(package, plain_whorl, store, method, flags):
    frame = getattr(package.open(store), method)(entity="web-001")
    rows = plain_whorl.csv("export", store, "-e", "web-001", *flags)
    assert [(row["metric"], row["unit"], seconds(row["time"])) for row in rows] == list(
        zip(frame["metric"], frame["unit"], (time.timestamp() for time in frame["time"])))
    assert list(frame["value"]) == pytest.approx([float(row["value"]) for row in rows], rel=1e-6)


def test_lists_and_dicts_are_given_whole(package, store):
    fleet = package.open(store)
    assert fleet.report(only=["groups", "rightsize"]).document["sections"] == ["rightsize", "groups"]
    assert fleet.plan(host_shape={"cpu": 32, "memory": "256GiB"}).summary == fleet.plan(host_shape=SHAPE).summary
    with pytest.raises(package.UsageError, match="hosts= takes a file's path"):
        fleet.plan(hosts=fleet.entities())


def test_a_fleet_outlives_a_change_of_folder(package, plain_whorl, monkeypatch):
    plain_whorl.simulate("near.whorl", "--entities", 3, "--samples", 50)
    fleet = package.open("near.whorl")
    monkeypatch.chdir("/")
    assert len(fleet.inspect(step="1h").table) == 3


def test_errors_have_their_kind_and_warnings_point_at_the_caller(package, plain_whorl, store):
    with pytest.raises(package.FileError, match="missing.csv"):
        package.open("missing.csv")
    with pytest.raises(package.UsageError, match="max_k= takes a whole number"):
        package.open(store).groups(max_k=-1)
    damaged = bytearray(store.read_bytes())
    damaged[len(damaged) // 2:len(damaged) // 2 + 9000] = bytes(9000)
    with pytest.raises(package.DamagedStore):
        package.open(plain_whorl.write("damaged.whorl", bytes(damaged))).inspect()
    with pytest.raises(package.EmptyStore):
        package.open(plain_whorl.write("empty.whorl", b""))
    with pytest.warns(package.DataWarning, match='"oops" in column') as caught:
        fleet = package.open(plain_whorl.write("a.csv", f"time,x\n{T0},1\n{T0 + 60},oops\n{T0 + 120},2\n"))
        assert "oops" in fleet.inspect().document["warnings"][0]
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(package.CannotTell, match="sizes cannot be judged"):
        fleet.rightsize()


def test_ctrl_c_stops_a_call_while_other_threads_run(package, tmp_path):
    def interrupt():
        while not list(tmp_path.glob("endless.whorl*")):
            time.sleep(.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    signal.siginterrupt(signal.SIGINT, False)  # As importing polars does.
    before = threading.active_count()
    watcher = threading.Thread(target=interrupt, daemon=True)
    watcher.start()
    with pytest.raises(KeyboardInterrupt):
        package.run("simulate", out="endless.whorl", entities=20000, samples=20000)
    watcher.join()
    assert threading.active_count() == before and not (tmp_path / "endless.whorl.truth.csv").exists()


def test_a_notebook_shows_the_report_and_its_links_work(package, store, tmp_path, browser):
    from selenium.webdriver.support.wait import WebDriverWait
    report = package.open(store).report()
    assert not list(tmp_path.iterdir())
    (tmp_path / "notebook.html").write_text(f"<!doctype html><meta charset=utf-8>{report._repr_html_()}")
    browser.get((tmp_path / "notebook.html").as_uri())
    browser.switch_to.frame(0)
    try:
        name = report.document["groups"]["groups"][0]["name"]
        WebDriverWait(browser, 20).until(lambda _: browser.find_elements("css selector", "nav a"))
        browser.execute_script("document.querySelector('nav a[href*=workloads], nav a[href*=groups]').click()")
        WebDriverWait(browser, 20).until(lambda _: browser.find_elements("partial link text", name))
        assert browser.execute_script("return location.href").startswith("about:srcdoc#")
    finally:
        browser.switch_to.default_content()
