"""A watched process's timeline and flame graphs, in the report and on the served page."""
import pytest
from selenium.webdriver import Keys

from browsing import HOSTILE, Page
from serving import Server, eventually
from watched import KEYS, PHASES, READ, busy_store, model, phase, save_model, watched_store

KEYS_GRAPH = '.profile[data-phase="3"]'


def boxes(page, graph):
    """By name: a box's left edge and width as percentages of the graph's, and its row."""
    return page.script("""const graph = document.querySelector(arguments[0] + ' [role=tree]');
        const whole = graph.getBoundingClientRect(), [top, next] = graph.children;
        return Object.fromEntries([...graph.children].map((box) => [box.textContent, [
            ...[box.getBoundingClientRect().left - whole.left, box.getBoundingClientRect().width].map(
                (pixels) => Math.round(100 * pixels / whole.width)),
            box.offsetTop / (next.offsetTop - top.offsetTop)]]))""", graph)


def report_page(whorl, browser, store):
    return Page(browser, (whorl.folder / whorl.json("report", store)["page"]).as_uri()).open("phases")


def test_a_flame_graph_has_the_stacks_shares_and_works_from_the_keyboard(plain_whorl, browser):
    browser.get_log("browser")
    page = report_page(plain_whorl, browser, watched_store(plain_whorl))
    assert page.texts(".timeline span") == list("12321") and len(page.texts(".profile")) == 3
    drawn = boxes(page, KEYS_GRAPH)
    assert (drawn["main"], drawn["keysCommand"], drawn["stringmatchlen"]) == ([0, 100, 1], [29, 71, 5], [60, 40, 6])
    graph = page.find(f"{KEYS_GRAPH} [role=tree]")
    graph.send_keys(Keys.DOWN * 5, Keys.ENTER, Keys.DOWN, Keys.LEFT)
    assert page.texts(f"{KEYS_GRAPH} > p") == ["dictNext: 31%, 3,100 stacks"]
    assert page.texts(f"#{graph.get_attribute('aria-activedescendant')}") == ["dictNext"]
    zoomed = boxes(page, KEYS_GRAPH)
    assert zoomed["dictNext"] == [0, round(100 * 31 / 71), 6] and "write" not in zoomed
    graph.send_keys(Keys.ESCAPE)
    assert boxes(page, KEYS_GRAPH) == drawn and browser.get_log("browser") == []


def test_names_stay_text_and_the_timeline_leads_to_a_graph(plain_whorl, browser):
    phases = [*PHASES[1:3], phase(HOSTILE[0], {tuple(HOSTILE): 10}, .1, workload=HOSTILE[1])]
    store = watched_store(plain_whorl, phases=phases, visits=[(0, 9, 1), (9, 20, 2), (86400, 86420, 3)])
    page = report_page(plain_whorl, browser, store)
    assert len(page.texts(".timeline")) == 2 and not page.texts(f"{KEYS_GRAPH} [role=treeitem]")
    page.find('.timeline [data-phase="3"]').click()
    assert eventually(lambda: page.texts(f"{KEYS_GRAPH} [role=treeitem]")) == ["all", *HOSTILE]
    assert f"{HOSTILE[1]}: {HOSTILE[0]}" in page.texts(f"{KEYS_GRAPH} summary")[0] and browser.title != "taken"


@pytest.mark.slow
def test_a_large_tree_keeps_its_widest_calls(whorl):
    stacks = {f"main;g{i % 50};f{i}": 1 for i in range(8000)} | {"main;late;hot": 2000}
    report = whorl.json("report", busy_store(whorl, "w.whorl", phase("busy", stacks)), "--only", "phases")
    graphs = report["phases"]["entities"][0]["flame_graphs"]
    frames = graphs["phases"][0]["frames"]
    widths = {graphs["functions"][name]: width for name, width in zip(frames[1::3], frames[2::3])}
    assert len(widths) == 2000 and (widths["main"], widths["hot"], widths["g49"]) == (10000, 2000, 160)


@pytest.mark.slow
def test_the_served_graph_keeps_its_zoom_and_focus_as_the_store_grows(plain_whorl, browser):
    store = watched_store(plain_whorl)
    with Server(plain_whorl, store) as server:
        page = Page(browser, f"{server.url}/").open("phases")
        page.find(f"{KEYS_GRAPH} [role=tree]").send_keys(Keys.DOWN * 5, Keys.ENTER)
        grown = phase("dictNext", {"main;load": 9000, READ + "keysCommand;addReply": 7100, **KEYS}, 1, 30)
        save_model(plain_whorl, store, model([*PHASES[:2], grown, PHASES[3]]))
        eventually(lambda: "addReply" in boxes(page, KEYS_GRAPH))
        assert boxes(page, KEYS_GRAPH)["addReply"] == [0, 50, 6]
        assert browser.switch_to.active_element == page.find(f"{KEYS_GRAPH} [role=tree]")
        browser.get("about:blank")
