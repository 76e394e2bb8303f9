"""The served page, in a browser. No test may leave anything in its console."""
import json
import os
import re
import shutil
import subprocess
import time
from urllib.parse import quote

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from browsing import HOSTILE, Page
from placement.pods import autoscaler, busy_cluster, write_cluster
from serving import Server, eventually
from support import BUILDS, ROOT, T0, Whorl, install, seconds
from watched import watched_store

STEP, STEPS = 900, 4 * 96
SPIKE = range(300, 312)
LABELS = "--name-pattern", "web-(?<rack>.)(?<host>.)"
VIEWS = ["overview", "attention", "outliers", "groups", "machines", "patterns", "plan", "rightsize", "replay", "rules",
         "anomalies", "phases", "months", "epochs", "data", "explain?during=-6h.."]
OWN_PAGES = ["entity?name=web-07", "compare?subject=web-07&against=web-01", "host?name=3", "incident?name=web-07"]
AXE = "axe-core@4.14.1"


def machines(names, seed=0):
    random = np.random.default_rng(seed)
    levels = {"cpu usage [cores]": 2, "memory usage [MiB]": 4000, "disk write latency [ms]": 4}
    return {name: {"cpu capacity [cores]": np.full(STEPS, 12),
                   **{metric: level * np.exp(random.normal(0, 0.05) + random.normal(0, 0.05, STEPS))
                      for metric, level in levels.items()}} for name in names}


def import_fleet(whorl):
    """Four days of 24 peers. One's disk turns slow on the last day, and another has a spike of CPU."""
    fleet = machines(f"web-{i:02}" for i in range(24))
    fleet["web-07"]["disk write latency [ms]"][288:] = 41
    fleet["web-03"]["cpu usage [cores]"][SPIKE] = 9
    fleet["web-05"]["memory usage [MiB]"][101] = 400000
    whorl.run("import", "s.whorl", whorl.write_fleet("f.csv", fleet, STEP), *LABELS)


def browse(browser, server):
    browser.get_log("browser")
    yield Page(browser, f"{server.url}/")
    log = browser.get_log("browser")
    browser.get("about:blank")
    assert log == []


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    whorl = Whorl(BUILDS["plain"], tmp_path_factory.mktemp("served"))
    import_fleet(whorl)
    with Server(whorl, "s.whorl", "--tz", "Asia/Tokyo") as running:
        yield running


@pytest.fixture
def page(browser, shared_server):
    yield from browse(browser, shared_server)


@pytest.fixture
def server(plain_whorl):
    import_fleet(plain_whorl)
    with Server(plain_whorl, "s.whorl") as running:
        yield running


@pytest.fixture
def own_page(browser, server):
    """For a test that changes the store."""
    yield from browse(browser, server)


@pytest.fixture
def watched_page(browser, plain_whorl):
    with Server(plain_whorl, watched_store(plain_whorl)) as running:
        yield from browse(browser, running)


def drag(page, element, start, end):
    """Between two offsets from its middle."""
    with page.redrawing():
        ActionChains(page.browser).move_to_element_with_offset(element, start, 0).click_and_hold().move_by_offset(
            end - start, 0).release().perform()


def test_from_the_first_screen_to_the_odd_machine_by_keyboard(page):
    page.open("")
    assert page.texts(".tiles strong")[0] == "1"
    page.follow("Look at web-07: disk write latency high")
    assert "41 ms" in page.texts(".incident p")[1] and page.rows("#members") == [["web-07", "7"]]
    page.follow("web-07")
    assert page.rows("#fingerprint")[0][0] == "disk write latency (unusual)"
    assert page.texts("#peers")[0].startswith("Its 23 peers are") and len(page.texts("#peers a")) == 8
    assert len(page.charts("#series")) == 3 and page.texts("#phases h2") and page.texts("#incidents a")
    page.follow("7")
    assert sorted(row[0] for row in page.rows("#members") if row[1] != "arrives") == ["web-07", "web-17"]


def test_a_chart_shows_its_sentences_figure_and_keeps_the_extremes(page):
    page.open("entity?name=web-05")
    index = page.texts("#series figcaption").index("memory usage")
    chart, sentence = page.charts("#series")[index], page.texts("#series figure > .note")[index]
    statistic, figure = re.search(r"has a (median|p95) of ([\d.]+ GiB)", sentence).groups()
    assert f"{statistic}, {figure}" in chart["labels"] and float(figure.split()[0]) > chart["top"] / 10
    assert max(chart["lines"]["its extremes, high"]) == pytest.approx(400000 / 1024, rel=1e-3)
    assert "Spikes of up to 391 GiB" in page.texts("#series .legend")[index]


@pytest.mark.parametrize("this, other", [("web-07", "web-01"), ("rack=0", "rack=1")])
def test_both_sides_of_a_comparison_have_a_name_a_line_and_figures(page, this, other):
    page.open(f"compare?subject={quote(this)}&against={quote(other)}")
    assert page.texts("#differences th")[1:3] == [this, other] and "peer" not in page.texts("main")[0]
    assert [all("→" in cell for cell in row[1:3]) for row in page.rows("#differences")] == [True] * 3
    assert all(chart["labels"][0].startswith(this) and any(chart["lines"][other]) for chart in page.charts())
    assert len(page.charts()) == 3


def test_dragging_over_a_spike_explains_it_against_a_baseline_of_choice(page):
    page.open("entity?name=web-03")
    chart = page.browser.find_element(By.XPATH, "//figure[figcaption='cpu usage']//canvas")
    left, right, width = page.script(
        "arguments[0].scrollIntoView({block: 'center'}); const {chartArea, width} = Chart.getChart(arguments[0]);"
        "return [chartArea.left, chartArea.right, width]", chart)
    drag(page, chart, *(round(left + (right - left) * step / STEPS - width / 2) for step in (SPIKE.start, SPIKE.stop)))
    asked = [(seconds(time) - T0) / STEP for time in page.query()["during"].split("..")]
    assert asked == pytest.approx([SPIKE.start, SPIKE.stop], abs=2)
    page.follow("Ask the same of the whole fleet")
    assert "entity" not in page.query() and "suspect is web-03: cpu usage" in page.texts("#explain p")[0]
    assert re.match(r"4 Mar, 1[12]:\d\d to 4 Mar, 1[45]:", page.texts("#explain h2")[0])  # 03:00 UTC
    assert "the span" in page.texts("#explain .legend span") and page.rows("#misses")
    page.fill(baseline_from="2024-03-02T09:00", baseline_to="2024-03-02T21:00")
    assert "2 Mar, 09:00" in page.texts("#explain .note")[0]


def test_every_finding_of_an_explanation_can_be_reached(own_page, plain_whorl):
    fleet = machines((f"db-{i}" for i in range(30)), 1)
    for metrics in fleet.values():
        metrics["disk write latency [ms]"][-8:] = 90
    plain_whorl.run("import", "s.whorl", plain_whorl.write_fleet("g.csv", fleet, STEP))
    own_page.open("explain?during=-2h..&suspects.rows=100")
    assert set(fleet) <= {row[0] for row in own_page.rows("#suspects")}
    assert own_page.texts("#suspects h2") == [f"All {len(own_page.rows('#suspects'))} findings"]


def test_a_new_machine_has_its_points_and_no_verdict(own_page, plain_whorl):
    plain_whorl.run("import", "s.whorl", plain_whorl.write("new.csv", "time,entity,metric,value\n" + "".join(
        f"{T0 + STEP * step},new,cpu usage [cores],11\n" for step in range(STEPS - 3, STEPS))))
    own_page.open("entity?name=new")
    (chart,) = own_page.charts("#series")
    assert [value for value in chart["lines"][chart["labels"][0]] if value] == [11] * 3
    assert "unusual" not in own_page.texts("main")[0] and not own_page.texts("#fingerprint .weight")


def test_a_hidden_or_mistyped_name_gets_one_message_with_a_link(page):
    page.open("entity?name=web-07&label=rack%3D1")
    assert page.texts("main .notice, main .failed") == ["The filters hide web-07. Show it without them."]
    page.follow("Show it without them")
    assert page.charts("#series") and page.query() == {"name": "web-07"}
    page.open("entity?name=wev-23")
    assert len(page.texts("main .notice, main .failed")) == 1 and page.texts(".notice a")[0] == "web-23"


def test_time_and_labels_come_from_menus_and_the_header_says_what_is_left(page):
    page.open("machines")
    page.find("#labels summary").click()
    for label in "rack=1", "rack=2", "host=3":
        eventually(lambda: page.texts(".ticks label"))
        page.find(f".ticks input[value='{label}']").click()
    with page.redrawing():
        page.find("#submit-Apply").click()
    page.find("#time summary").click()
    eventually(lambda: page.texts("#time a"))
    page.follow("Last day")
    assert [row[0] for row in page.rows("#machines")] == ["web-13", "web-23"]
    assert re.match(r"2 machines of 24, 4 Mar, 0\d:\d\d to 5 Mar, 0\d:\d\d \(Asia/Tokyo\)", page.texts(".scope")[0])
    page.follow("Groups")
    assert page.query() == {"label": ["host=3", "rack=1", "rack=2"], "from": "-24h"}
    page.find("#time summary").click()
    eventually(lambda: page.texts(".range"))
    drag(page, page.find(".range"), 0, page.find(".range").size["width"] // 4)
    assert [(seconds(page.query()[end]) - T0) / 86400 for end in ("from", "to")] == pytest.approx([2, 3], abs=.05)


def test_a_table_keeps_its_state_through_back_new_data_and_a_change_of_theme(own_page, plain_whorl):
    page = own_page
    more = plain_whorl.write_fleet("g.csv", machines(f"web-{i}" for i in range(30, 70)), STEP)
    plain_whorl.run("import", "s.whorl", more)
    page.open("machines")
    page.find("#machines th button").click()
    page.find("#machines th button").click()
    page.find("#machines .more").click()
    page.find("#machines input").send_keys("web")
    page.script("window.scrollTo(0, 700)")

    def state():
        return page.texts("#machines td:first-child")[:1], len(page.rows("#machines")), page.script("return scrollY")

    with page.redrawing():
        page.script("document.querySelectorAll('#machines td a')[30].click()")
    with page.redrawing():
        page.browser.back()
    assert state() == (["web-69"], 64, 700)
    assert page.query() == {"members.search": "web", "members.sort": "-Name", "members.rows": "100"}
    page.script("document.querySelector('#machines input').focus({preventScroll: true})")
    plain_whorl.run("import", "s.whorl", plain_whorl.write_fleet("h.csv", machines(["web-00x", "db"]), STEP))
    eventually(lambda: state() == (["web-69"], 65, 700))
    assert page.browser.switch_to.active_element.get_attribute("value") == "web"
    with page.screen("dark", 1200):
        assert state() == (["web-69"], 65, 700)


def test_a_search_matches_what_is_shown(page):
    page.open("anomalies?anomalies.rows=99")
    rows = page.rows("#anomalies")
    for wanted, column in ("4 Mar", 1), ("high", 2):
        page.open(f"anomalies?anomalies.rows=99&anomalies.search={wanted}")
        assert page.rows("#anomalies") == [row for row in rows if wanted in row[column]] != []


def test_plans_are_tried_named_kept_and_downloaded(page, shared_server, tmp_path):
    page.open("plan")
    page.fill(plan_cpu="16", plan_memory="64", plan_spare="0")
    few = int(page.texts(".tiles strong")[0])
    page.fill(plan_price="100", plan_cpu2="64", plan_memory2="256", plan_price2="900", plan_spare="2")
    assert page.browser.switch_to.active_element.get_attribute("id") == "field-plan-spare"
    assert [row[0] for row in page.rows("#tried")] == [
        "The defaults", "16 cores, 64 GiB; 0 spare", "16 cores, 64 GiB at 100; 64 cores, 256 GiB at 900; 2 spare"]
    assert page.rows("#options")[0][:3] == ["16 cores, 64 GiB (chosen)", str(few + 2), f"{100 * (few + 2)}"]
    assert len([row for row in page.rows("#hosts") if "spare" in row[1].lower()]) == 2
    page.find("#field-plan-risk").send_keys("3")
    with page.screen("dark", 1200):
        assert page.find("#field-plan-risk").get_attribute("value") == "3"
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.browser.find_element(By.LINK_TEXT, "The plan (JSON)").click()
    plan = tmp_path / "plan.json"
    eventually(lambda: plan.exists() and plan.stat().st_size)
    assert len(json.loads(plan.read_text())["hosts"]) == few + 2
    page.follow("Overview")
    assert f"{few + 2} hosts needed" in page.texts(".tiles")[0]


def test_epochs_have_a_usable_length_are_whole_and_go_by_time(page):
    page.open("epochs?epoch=1m&from=2024-03-01T05:45:00Z")
    assert page.query()["epoch"] == "6h" and page.texts("#field-epoch option") == ["6 hours", "day"]
    page.find("#epoch-at").send_keys(Keys.HOME)
    first = page.texts(".stepper span")[0]
    assert 0 <= seconds(page.query()["at"]) - T0 - 5.75 * 3600 < 6 * 3600
    page.open(page.browser.current_url.partition("#/")[2].replace("&from=2024-03-01T05%3A45%3A00Z", ""))
    assert page.texts(".stepper span") == [first] and page.find("#epoch-at").get_attribute("value") == "2"


def test_charts_fit_a_phone_and_follow_the_theme(page):
    ticks = """return [...document.querySelectorAll('#series canvas')].map(Chart.getChart).map(({ctx, scales: {x}}) => [
        x.options.ticks.color, x.ticks.every((tick, i) => !i || x.getPixelForTick(i) - x.getPixelForTick(i - 1)
            > ctx.measureText(tick.label).width)])"""
    with page.screen("light", 360):
        page.open("entity?name=web-07")
        assert page.script(ticks) == [["#566070", True]] * 3
        with page.screen("dark", 360):
            eventually(lambda: page.script(ticks) == [["#a3acba", True]] * 3)


def test_messages_name_fields_and_a_lost_server_is_said(own_page, server):
    page = own_page.open("plan?plan-add=3&plan-like=nobody")
    assert page.texts("main .notice")[0].startswith('"Like": nothing')
    server.process.terminate()
    eventually(lambda: "does not answer" in "".join(page.texts(".banner")))
    page.browser.get("about:blank")
    assert all("Failed to load resource" in entry["message"] for entry in page.browser.get_log("browser"))


def test_names_stay_text(own_page, plain_whorl):
    names = [name for name in HOSTILE if name.isprintable()] + ["a?b=c#d*"]
    plain_whorl.run("import", "s.whorl", plain_whorl.write_fleet("g.csv", machines(names), STEP))
    page = own_page.open("machines?members.rows=99")
    assert set(names) <= set(page.texts("#machines td:first-child"))
    for name in names:
        page.open(f"entity?name={quote(name, safe='')}")
        assert page.texts("h1") == [name] and page.charts("#series") and not page.texts("main img, .failed")


@pytest.fixture
def cluster_page(browser, plain_whorl):
    plain_whorl.run("import", "k.whorl", write_cluster(plain_whorl, *busy_cluster(), autoscaler("web", 20)))
    with Server(plain_whorl, "k.whorl") as running:
        yield from browse(browser, running)


def test_a_cluster_speaks_of_pods_and_leads_from_a_size_to_its_workload_and_node(cluster_page):
    page = cluster_page.open("rightsize?show=all")
    assert "6 nodes" in page.texts(".scope")[0]
    assert page.script("return [...document.querySelectorAll('.downloads a')].map((a) => a.download)") == [
        "sizes.csv", "sizes.sh", "sizes.yaml"]
    page.follow("shop/db")
    assert [row[:2] for row in page.rows("#members")] == [[f"db-{i}", f"n{i}"] for i in range(3)]
    page.follow("n1")
    assert "db-1" in page.texts("#members td:first-child") and "machine" not in page.texts("body")[0]


@pytest.mark.slow
def test_the_page_follows_a_collector_of_this_machines_cgroups(browser, plain_whorl):
    words = "collect", "cgroups", "--store", "c.whorl", "--step", "1s"
    first = plain_whorl.attempt(*words, "--for", "3s")
    if first.returncode:
        pytest.skip(f"this machine's cgroups cannot be read: {first.stderr}")
    with Server(plain_whorl, "c.whorl") as server:
        page = Page(browser, f"{server.url}/").open("data")
        before = page.texts("#data p")[0]
        with subprocess.Popen(plain_whorl.command(*words, "--follow"), cwd=plain_whorl.folder) as collector:
            try:
                eventually(lambda: time.sleep(.5) or page.texts("#data p")[0] != before)
                assert collector.poll() is None
            finally:
                collector.terminate()
        browser.get("about:blank")


@pytest.fixture(scope="session")
def axe():
    if not shutil.which("npm"):
        install("npm")
    folder = ROOT / "build-check" / f"axe-{os.getpid()}"
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, AXE], check=True)
    yield (folder / "node_modules/axe-core/axe.min.js").read_text()
    shutil.rmtree(folder)


@pytest.mark.slow
@pytest.mark.parametrize("scheme, width", [("light", 1200), ("dark", 360)])
@pytest.mark.parametrize("fixture, views", [
    ("page", VIEWS + OWN_PAGES), ("cluster_page", [*VIEWS, "workload?name=shop/db"]),
    ("watched_page", ["phases", "entity?name=redis"])])
def test_every_view_passes_axe_fits_the_screen_and_speaks_plainly(request, axe, fixture, views, scheme, width):
    page = request.getfixturevalue(fixture)
    with page.screen(scheme, width):
        for view in views:
            page.open(view)
            page.script("document.querySelectorAll('main details').forEach((details) => { details.open = true; })")
            faults = page.browser.execute_async_script(axe + """; axe.run().then((found) => arguments[0](
                found.violations.filter((fault) => ['serious', 'critical'].includes(fault.impact))
                    .map((fault) => [fault.id, fault.nodes[0].html])))""")
            assert (view, faults, page.texts(".failed")) == (view, [], [])
            assert not re.findall(r".*(?:\s--[a-z]|\d{4}-\d\d-\d\d|undefined|NaN).*",
                                  page.script("return document.body.innerText")), view
            assert page.script("return document.documentElement.scrollWidth") <= width, view
            assert all(url.startswith(page.url) for url in page.script(
                "return performance.getEntriesByType('resource').map((entry) => entry.name)"))
