"""`profile`, on stores whose stacks are known."""
import re
import subprocess

import numpy as np
import pytest

from probe.conftest import perf_works
from support import install, need
from watched import GETS, KEYS, PHASES, busy_store, model, phase, save_counters, save_model, watched_store


def moves(whorl, *words):
    comparison, = whorl.json("profile", *words)["comparisons"]
    return {move["function"]: (round(move["before"], 6), round(move["after"], 6))
            for move in comparison["moves"] if not move["noise"]}


def builds(whorl, old, new, **more):
    return [busy_store(whorl, name, phase("busy", stacks, **more))
            for name, stacks in (("old.whorl", old), ("new.whorl", new))]


def verdict(whorl, *words):
    return whorl.json("profile", *words)["sentences"]["verdict"]


def folded(whorl, *words, counts=1):
    lines = [line.rsplit(" ", counts) for line in whorl.run("profile", *words, "--folded").stdout.splitlines()]
    return {stack: tuple(map(int, numbers)) for stack, *numbers in lines}


def test_each_phase_has_its_functions_shares(whorl):
    store = watched_store(whorl)
    phases = whorl.json("profile", store)["phases"]
    assert [(each["name"], each["role"], each["cores"], each["samples"]) for each in phases] == [
        ("idle", "serving", 0, 0), ("lookupKey", "serving", .5, 10000), ("dictNext", "serving", 1, 10000),
        ("collect", "gc", .1, 200)]
    shares = {each["function"]: (each["own"], each["on_stack"]) for each in phases[2]["functions"]}
    assert list(shares)[:2] == ["stringmatchlen", "dictNext"]
    assert (shares["dictNext"], shares["keysCommand"], shares["main"]) == ((.31, .31), (0, .71), (0, 1))
    assert re.search(r"\n50% +50% +lookupKey\n", whorl.run("profile", store, "--phase", "get").stdout)
    assert whorl.csv("profile", store, "--phase", 4)[0] == {
        "entity": "redis", "phase": "4", "function": "collect", "own": "1", "on_stack": "1"}


def test_a_recursive_function_counts_once_on_a_stack(plain_whorl):
    sorting = phase("busy", {"main;sort;sort;sort": 30, "main;sort;swap": 20, "main": 50})
    listed, = plain_whorl.json("profile", busy_store(plain_whorl, "w.whorl", sorting))["phases"]
    assert {"function": "sort", "own": .3, "on_stack": .5} in listed["functions"]


def test_a_difference_names_the_work_that_came_and_not_its_callers_or_callees(whorl):
    words = watched_store(whorl), "--phase", 3, "--against", "get"
    assert moves(whorl, *words) == {"keysCommand": (0, .71), "lookupKey": (.5, .1), "write": (.4, .09)}
    assert verdict(whorl, *words) == (
        "From workload get to phase 3: keysCommand 0 to 71%, lookupKey 50 to 10%, write 40 to 9%.")


def test_two_samplings_of_one_program_do_not_differ(plain_whorl):
    random = np.random.default_rng(0)
    truth = random.dirichlet([.5] * 200)
    phases = [phase("busy", {f"main;g{i % 10};f{i}": int(k) for i, k in enumerate(random.multinomial(n, truth))})
              for n in (300, 3000, 30000, 100, 1000, 10000)]
    store = busy_store(plain_whorl, "w.whorl", *phases)
    assert [moves(plain_whorl, store, "--phase", n + 1, "--against", n) for n in range(1, 6)] == [{}] * 5


def test_few_samples_cannot_tell(plain_whorl):
    said = verdict(plain_whorl, *builds(plain_whorl, {"main;a": 6, "main;b": 2}, {"main;a": 2, "main;b": 6}))
    assert "Within sampling noise: b 25 to 75%, a 75 to 25%. There are too few samples" in said


def test_builds_are_matched_without_what_a_rebuild_changes(whorl):
    alike = [("dictFind", "dictFind.isra.0"), ("dictFind.constprop.3", "dictFind.part.0.lto_priv.1"),
             ("f.llvm.123", "f.llvm.456"), ("f", "f;f.cold"), ("A::f(int) [clone .cold]", "A::f(int)"),
             ("A$$Lambda$14/0x0000000800c03000.run", "A$$Lambda/0x00007f01.run"), ("libc.so+0x1a2b", "libc.so+0x99"),
             ("A.lambda$main$0", "A.lambda$main$3"), ("jdk.proxy2.$Proxy12.get", "jdk.proxy1.$Proxy7.get")]
    unlike = [("Range.part", "Range.size"), ("A$1.run", "A$2.run"), ("sha1", "sha256")]
    old, new = ({f"case{i};{pair[side]}": 100 for i, pair in enumerate(alike + unlike)} for side in (0, 1))
    lines = folded(whorl, *builds(whorl, old, new), counts=2)
    assert [counts for counts in lines.values() if all(counts)] == [(100, 100)] * len(alike)
    assert {stack.split(";")[1] for stack, counts in lines.items() if not all(counts)} == set(sum(unlike, ()))


def test_builds_without_symbols_cannot_be_told_apart(plain_whorl):
    stripped = {"server+0x10;server+0x20": 5000}
    assert "cannot tell. 100% of the frames have no symbol" in verdict(
        plain_whorl, *builds(plain_whorl, stripped, {"server+0x18;server+0x38": 5000}))
    assert "cannot tell. 0% of the frames have no symbol before, and 100% after" in verdict(
        plain_whorl, *builds(plain_whorl, GETS, stripped))


def test_builds_are_compared_workload_by_workload_whatever_their_ids(whorl):
    old = busy_store(whorl, "old.whorl", phase("a", GETS, workload="get"), phase("b", KEYS, workload="keys"),
                     phase("c", {"main;save": 900}, workload="save"))
    new = busy_store(whorl, "new.whorl", phase("b", KEYS, workload="keys"),
                     phase("a", {**GETS, "main;aeMain;log.isra.0": 2500}, workload="get"))
    document = whorl.json("profile", old, new)
    assert [(each["workload"], each["before"]["phases"], each["after"]["phases"]) for each in
            document["comparisons"]] == [("get", [1], [2]), ("keys", [2], [1])]
    assert moves(whorl, old, new, "--phase", "get")["log"] == (0, .2) and document["comparisons"][1]["moves"] == []
    assert "only this side has the workload save" in document["warnings"][0]
    assert "--phase get" in whorl.error("profile", old, new, "--folded", status=2)


def test_two_processes_of_one_store_are_compared_by_name(whorl):
    store = watched_store(whorl, phases=[phase("a", GETS)], visits=[(0, 9, 1)], name="v1")
    save_model(whorl, store, model([phase("a", KEYS)], []), "v2")
    assert moves(whorl, store, "--name", "v1", "--name", "v2")["keysCommand"] == (0, .71)
    assert "v1 and v2. Choose one with --name" in whorl.error("profile", store, "--folded", status=2)


def test_folded_stacks_are_those_that_were_sampled(whorl):
    store = watched_store(whorl)
    assert folded(whorl, store, "--phase", 3) == {stack: (count,) for stack, count in KEYS.items()}
    assert folded(whorl, store, "--phase", 3, "--against", 2, counts=2) == {
        stack: (GETS.get(stack, 0), KEYS.get(stack, 0)) for stack in GETS | KEYS}


def test_phases_count_by_their_cpu_time_and_not_by_their_samples(plain_whorl):
    store = busy_store(plain_whorl, "w.whorl", phase("a", {"a": 900}, cores=1), phase("b", {"b": 100}, cores=3))
    assert folded(plain_whorl, store) == {"a": (250,), "b": (750,)}


def test_no_name_breaks_a_folded_line_or_reaches_the_terminal_raw(whorl):
    store = busy_store(whorl, "w.whorl", phase("\x1b[31m", {("a;b", "c\nd", "\x1b[31m", "", "step 2"): 7}))
    (stack, count), = folded(whorl, store).items()
    assert count == (7,) and len(stack.split(";")) == 5 and stack.endswith("step_2")
    assert "\x1b" not in stack + whorl.run("profile", store).stdout + whorl.run("phases", store).stdout


def test_a_wrong_choice_is_explained(whorl):
    store = watched_store(whorl)
    for words, status, message in [
            (["--phase", 9], 1, 'no phase or sampled workload "9"'), (["--phase", 1], 1, '"idle", has no stacks'),
            (["--against", 2], 2, "needs a --phase"), (["--name", "nginx"], 2, "has the stacks of redis"),
            *((["--pprof", path], 2, "a file of its own") for path in ("-", "/dev/stdout", store))]:
        assert message in whorl.error("profile", store, *words, status=status)


def test_a_report_on_a_process_does_not_ask_for_hosts(plain_whorl):
    report = plain_whorl.json("report", watched_store(plain_whorl))
    assert report["plan"]["hosts"] and "hosts" not in [each["topic"] for each in report["actions"] + report["figures"]]
    assert "1 host" not in plain_whorl.run("report", "w.whorl").stdout


def test_a_call_that_is_its_own_caller_is_damage(whorl):
    looped = model()
    looped["phases"][1]["tree"][0] = 1
    save_model(whorl, save_counters(whorl, "w.whorl"), looped)
    for command in "profile", "phases", "report":
        assert "is damaged: the profiles of redis" in whorl.error(command, "w.whorl")


def test_a_store_without_stacks_says_how_to_get_them(whorl):
    assert "whorl watch PID --store" in whorl.error("profile", save_counters(whorl, "old.whorl"))
    assert "perf events" in whorl.error("profile", busy_store(whorl, "w.whorl", phase("busy", {}, idle=False)))


@pytest.mark.slow
def test_a_model_that_breaks_the_format_is_damaged(whorl):
    store, sound = watched_store(whorl), model()
    chain = [part for depth in range(300) for part in (depth, 0, 1)]
    of_a_phase = [{"tree": tree} for tree in ([1, 0, 1], [0, 99, 1], [0, 0, -1], [0, 0], [0, 0, 2 ** 62], chain, None,
                                              [0, 0, 1] * 8193)]
    of_a_phase += [{"phase": 2}, {"phase": 101}, {"name": 7}, {"seconds": -1}, {"cpu_seconds": 1e300}]
    broken = [b"{", b"[]", sound | {"functions": [None] * 99},
              *(sound | {"segments": [segment]} for segment in ([2, 1, 1, 0], [1, 2, 9, 0], [1, 2 ** 62, 1, 0], [])),
              *(sound | {"phases": [sound["phases"][0] | change, *sound["phases"][1:]]} for change in of_a_phase)]
    for content in broken:
        save_model(whorl, store, content)
        assert "is damaged: the profiles of redis" in whorl.error("profile", store), content
    save_model(whorl, store, sound, version=2)
    assert re.search("later|newer", whorl.error("profile", store))


SERVER = """#include <time.h>
#define SPIN(ms) for (clock_t end = clock() + ms * 1000; clock() < end;) for (volatile int i = 0; i < 50000; i++)
void parse(void) { SPIN(1); }
void audit(void) { SPIN(3); }
int main(void) { for (time_t end = time(0) + 6; time(0) < end;) { parse(); if (AUDIT) audit(); } }
"""


@pytest.mark.slow
def test_two_builds_that_were_really_watched(plain_whorl):
    if not perf_works():
        pytest.skip("this machine refuses perf events")
    for audit, name in enumerate(["old", "new"]):
        subprocess.run([need("gcc"), "-x", "c", "-", f"-DAUDIT={audit}", "-o", name], input=SERVER, text=True,
                       cwd=plain_whorl.folder, check=True)
        plain_whorl.run("watch", "--store", f"{name}.whorl", "--", f"./{name}")
    assert moves(plain_whorl, "old.whorl", "new.whorl") == {
        "audit": (0, pytest.approx(.75, abs=.1)), "parse": pytest.approx((1, .25), abs=.1)}
    watched, = plain_whorl.json("phases", "new.whorl")["entities"]
    assert watched["watched"] and not max(watched["phases"], key=lambda each: each["share"])["idle"]


@pytest.fixture
def pprof(plain_whorl):
    """Runs Go's pprof on the export of `profile` with these words."""
    def read(words, *flags):
        plain_whorl.run("profile", *words, "--pprof", "cpu.pb.gz")
        done = subprocess.run([need("go"), "tool", "pprof", *flags, "cpu.pb.gz"], cwd=plain_whorl.folder, check=True,
                              capture_output=True, text=True)
        assert done.stderr == ""
        return done.stdout

    install("golang-go")
    return read


def top(text):
    """By function, the flat and cumulative values of `pprof -top`."""
    return {name: (float(flat), float(cumulative)) for flat, cumulative, name in
            re.findall(r"^ *(-?[\d.]+)s? +\S+% +\S+% +(-?[\d.]+)s? +\S+%  (.*)", text, re.M)}


@pytest.mark.slow
def test_gos_pprof_reads_a_phase(plain_whorl, pprof):
    words = watched_store(plain_whorl), "--phase", 3
    traces = [part.split() for part in re.split(r"-+\+-+", pprof(words, "-traces", "-sample_index=samples"))[1:-1]]
    assert {";".join(reversed(frames)): int(count) for count, *frames in traces} == KEYS
    times = pprof(words, "-top", "-unit=s")
    assert "Type: cpu" in times and f"Duration: {PHASES[2]['seconds']}s, Total samples = 30s" in times
    assert (top(times)["keysCommand"], top(times)["dictNext"]) == ((0, 21.3), (9.3, 9.3))


@pytest.mark.slow
def test_gos_pprof_reads_a_difference_as_shares_of_the_base(plain_whorl, pprof):
    name = "std::vector<é>::push_back(int const&)"
    text = pprof(builds(plain_whorl, {"main;a": 600, "main;b": 400}, {"main;a": 300, f"main;{name}": 2700}),
                 "-top", "-sample_index=samples")
    assert "of 1000 total" in text
    assert {name: flat for name, (flat, _) in top(text).items() if flat} == {"a": -500, "b": -400, name: 900}
