import itertools
import json

import numpy as np
import pytest

from placement.fleets import placement

DAYS = 3
SHAPE = "--host-shape", "cpu=10,memory=100GiB"


def write_days(whorl, days, **more):
    """From {entity: (cores, GiB)}, each a number or one for each hour of the day."""
    fleet = {name: {metric: np.resize(np.array(hours, float), 24 * DAYS)
                    for metric, hours in zip(["cpu [cores]", "mem [GiB]"], use)} for name, use in days.items()}
    return whorl.write_fleet("a.csv", {**fleet, **more}, step=3600)


def write_rules(whorl, rules):
    return "--rules", whorl.write("rules.json", json.dumps({"rules": [
        {"name": f"rule{i}", "kind": kind, "entities": entities, "soft": soft}
        for i, (kind, entities, soft) in enumerate(rules)]}))


def write_current(whorl, where):
    return "--current", whorl.write("now.csv", "entity,host\n" + "".join(f"{e},{h}\n" for e, h in where.items()))


def random_case(random):
    days = {f"v{i}": np.round(random.random((2, 1)) ** 2 * random.uniform(.5, 1, (2, 24)) * [[4], [40]], 2)
            for i in range(random.integers(6, 25))}
    hosts = {f"h{i}": np.array([[10], [100]]) * random.choice([1, 1, 1.5]) for i in range(random.integers(7, 12))}
    current = {name: f"h{random.integers(5)}" for name in days if random.random() < .9}
    rules = [(random.choice(["affinity", "anti-affinity", "anti-affinity"]),
              list(random.choice(list(days), random.integers(2, 4), replace=False)), bool(random.random() < .3))
             for _ in range(random.integers(4))]
    return days, hosts, current, rules


@pytest.mark.parametrize("seed", range(4))
def test_random_plans_are_safe_keep_their_rules_and_lose_nobody(whorl, seed):
    random, solved = np.random.default_rng(seed), 0
    for _ in range(15):
        days, hosts, where, rules = random_case(random)
        pinned, drained = next(iter(where)), f"h{random.integers(1, 7)}"
        spare, budget = random.integers(3), random.choice([6, 1000, 1000])
        whorl.write("hosts.csv", "name,cpu,memory\n"
                    + "".join(f"{name},{size[0, 0]},{size[1, 0]}GiB\n" for name, size in hosts.items()))
        words = ("plan", write_days(whorl, days), "--hosts", "hosts.csv", *write_rules(whorl, rules), "--pin", pinned,
                 "--drain", drained, "--spare", spare)
        done = whorl.attempt(*words, *write_current(whorl, where), "--max-moves", budget, "-o", "json")
        assert done.returncode in (0, 1), done.stderr
        if done.returncode:
            continue
        solved += 1
        plan = json.loads(done.stdout)

        def fits(host):
            return np.all(sum(days[name] for name in where if where[name] == host) <= hosts[host] * 1.0001)

        for move in plan["moves"]:
            assert where.get(move["entity"]) == move["from"] and move["entity"] != pinned
            where[move["entity"]] = move["to"]
            assert fits(move["to"]) and move["to"] != drained
        assert where == placement(plan) and set(where) == set(days) and drained not in where.values()
        assert sum(move["from"] is not None for move in plan["moves"]) <= budget
        for kind, names, soft in rules:
            assert soft or len({where[name] for name in names}) == (1 if kind == "affinity" else len(names))
        assert all(fits(host) or any(f"{host} stays overfull" in w or "more like" in w for w in plan["warnings"])
                   for host in hosts)
        if budget > 6:
            assert sum(host["spare"] for host in plan["hosts"]) == spare
            assert whorl.json(*words, *write_current(whorl, where))["moves"] == []
    assert solved >= 6


def fewest_hosts(sizes, hosts=()):
    """By trying everything."""
    if not sizes:
        return len(hosts)
    options = [(*hosts[:i], load + sizes[0], *hosts[i + 1:]) for i, load in enumerate(hosts)
               if (load + sizes[0] <= [10.00001, 100.0001]).all()]
    return min(fewest_hosts(sizes[1:], option) for option in [*options, (*hosts, sizes[0])])


def test_small_fleets_get_the_hosts_of_an_exact_search(plain_whorl):
    random, extra = np.random.default_rng(9), []
    for _ in range(40):
        sizes = np.round(random.uniform(.1, .7, (8, 2)) * [10, 100], 1)
        plan = plain_whorl.json("plan", write_days(plain_whorl, dict(enumerate(sizes))), *SHAPE, "--spare", 0)
        extra.append(len(plan["hosts"]) - fewest_hosts(list(sizes)))
        assert plan["lower_bound"] == np.ceil((sizes.sum(0) / [10, 100]).max() - 1e-5)
    assert set(extra) <= {0, 1} and sum(extra) <= 2


DAY, NIGHT = [8] * 12 + [1] * 12, [1] * 12 + [8] * 12


def test_complementary_workloads_share_and_the_methods_compare(whorl):
    write_days(whorl, {"d1": (DAY, 1), "d2": (DAY, 1), "n1": (NIGHT, 1), "n2": (NIGHT, 1)})
    plan = whorl.json("plan", "a.csv", *SHAPE, "--compare")
    assert sorted(sorted(name[0] for name in host["entities"]) for host in plan["hosts"]) == [[], *[["d", "n"]] * 2]
    assert plan["lower_bound"] == 2 and "longer history" in plan["warnings"][0]
    assert plan["kwh_per_year"] == pytest.approx((3 * 150 + 1.8 * 250) * 8.766, rel=1e-5)
    assert plan["growth"]["room"] == pytest.approx(1 / 9, abs=.012)
    assert {trial["pack_on"]: trial["hosts"] for trial in plan["comparison"]} == {
        "hourly": 2, "groups": 2, "factors": 2, "mean": 2, "provisioned": 4, "peak": 4, "p95": 4, "dominant": 4}
    assert len(whorl.json("plan", "a.csv", *SHAPE, "--growth", "20%", "--spare", 0)["hosts"]) == 4
    assert "(lower bound)" in whorl.run("plan", "a.csv", *SHAPE, "--compare").stdout
    assert {row["entity"]: row["host"] for row in whorl.csv("plan", "a.csv", *SHAPE)} == placement(plan)


def test_weekends_get_their_own_slots_given_the_history(whorl):
    weekend = np.isin(np.arange(35 * 24) // 24 % 7, (1, 2))
    whorl.write_fleet("a.csv", {name: {"cpu [cores]": 8 * (weekend == busy), "mem [GiB]": weekend * 0 + 1}
                                for name, busy in [("office", False), ("weekend", True)]}, step=3600)
    words = "plan", "a.csv", *SHAPE, "--spare", 0
    assert [len(whorl.json(*words, *span)["hosts"]) for span in ([], ["--from", "-14d"])] == [1, 2]


def test_the_stated_risk_is_that_of_the_following_days(plain_whorl):
    random = np.random.default_rng(3)
    use = random.lognormal(0, .1, (30, 24 * 12)) * random.lognormal(0, .15, 24 * 12) * 1.5
    plain_whorl.write_fleet("a.csv", {f"v{i}": {"cpu [cores]": row, "mem [GiB]": row} for i, row in enumerate(use)},
                            step=3600)
    words = "plan", "a.csv", *SHAPE, "--spare", 0, "--to", "-6d"
    mean, bold, careful = (plain_whorl.json(*words, *more) for more in (["--pack-on", "mean"], ["--risk", "50%"], []))
    assert len(mean["hosts"]) <= len(bold["hosts"]) < len(careful["hosts"])
    for plan in mean, careful:
        real = np.mean([use[[int(name[1:]) for name in host["entities"]], 144:].sum(0) > 10 for host in plan["hosts"]])
        assert real == pytest.approx(plan["risk"], abs=.003, rel=.5)
    assert mean["risk"] > .05 and "above the ceiling" in mean["warnings"][0]


def test_the_risk_is_that_of_the_placement_delivered(whorl):
    random = np.random.default_rng(1)
    use = {f"{kind}{i}": random.normal(3, spread, 24 * 14) for kind, spread in (("calm", 0), ("wild", .3))
           for i in range(3)}
    whorl.write_fleet("a.csv", {name: {"cpu [cores]": row, "mem [GiB]": row} for name, row in use.items()}, step=3600)
    words = "plan", "a.csv", "--spare", 0, "--pin", "*"
    sorted_out, mixed = (whorl.json(*words, "--pack-on", "mean", "--host-shape", "cpu=9.9,memory=100GiB",
                                    *write_current(whorl, dict(zip(use, hosts)))) for hosts in ("aaabbb", "aabbcc"))
    # Three normal loads of 3 and 0.3 pass 9.9 at 1.73 deviations, which is 4.2% of the time.
    assert [host["risk"] for host in sorted_out["hosts"]] == pytest.approx([0, .042], abs=.025)
    assert sorted_out["worst_host"] == "b" and "at risk is b" in sorted_out["summary"][2]
    assert 0 < mixed["risk"] < mixed["worst_risk"] < sorted_out["risk"] < sorted_out["worst_risk"]


def test_the_bound_is_never_zero(whorl):
    given = {"cpu capacity [cores]": [2] * 72, "mem capacity [GiB]": [2] * 72}
    whorl.write_fleet("a.csv", {"v": {"cpu [cores]": [1] * 72, "mem [GiB]": [1] * 72, **given}}, step=3600)
    plan = whorl.json("plan", "a.csv", *SHAPE)
    assert (plan["risk"], plan["worst_risk"]) == (0, pytest.approx(1 / 72))


def test_machines_that_peak_at_the_same_moments_are_kept_apart(whorl):
    """By the hour of the day, these four look the same."""
    days = np.arange(24 * 8) // 24 % 2
    whorl.write_fleet("a.csv", {f"{kind}{i}": {"cpu [cores]": 1 + 3.9 * (days == day), "mem [GiB]": days * 0 + 1}
                                for day, kind in enumerate("ab") for i in range(2)}, step=3600)
    plan = whorl.json("plan", "a.csv", *SHAPE, "--spare", 0)
    assert [sorted(name[0] for name in host["entities"]) for host in plan["hosts"]] == [["a", "b"]] * 2


def test_a_trend_says_when_the_hosts_run_out(whorl):
    rising = np.linspace(3, 5, 20 * 24)
    whorl.write_fleet("a.csv", {"v": {"cpu [cores]": rising / 2, "mem [GiB]": rising},
                                "w": {"cpu [cores]": rising / 2, "mem [GiB]": rising}}, step=3600)
    assert whorl.json("plan", "a.csv", *SHAPE)["growth"]["days_left"] == pytest.approx(50, rel=.05)


def test_short_histories_and_provisioned_memory(whorl):
    given = {"cpu capacity [cores]": [9] * 72, "mem capacity [GiB]": [60] * 72}
    fleet = {name: {"cpu [cores]": [1] * 72, "mem [GiB]": [1] * 72, **given} for name in "ab"}
    words = "plan", whorl.write_fleet("a.csv", fleet, step=3600), *SHAPE, "--spare", 0
    assert [len(whorl.json(*words, *more)["hosts"]) for more in ([], ["--memory", "usage"])] == [2, 1]
    brief = whorl.json(*words, "--memory", "usage", "--from", "-5h")
    assert (len(brief["hosts"]), brief["risk"]) == (2, None) and "not known" in brief["summary"][0]


def test_soft_rules_are_kept_where_they_cost_nothing(whorl):
    words = "plan", write_days(whorl, {name: (4, 1) for name in "abcd"}), *SHAPE, "--spare", 0
    for pair in itertools.combinations("abcd", 2):
        where = placement(whorl.json(*words, *write_rules(whorl, [("affinity", pair, True)])))
        assert where[pair[0]] == where[pair[1]]
    plan = whorl.json(*words, *write_rules(whorl, [("anti-affinity", list("abc"), True)]))
    assert len(plan["hosts"]) == 2 and "not kept: rule0" in plan["summary"][-1] and plan["broken_rules"] == ["rule0"]


@pytest.mark.parametrize("rules, words, says", [
    ([("anti-affinity", ["a", "b", "c"], False)], [], '"rule0" keeps 3'),
    ([("affinity", ["a", "b"], False), ("anti-affinity", ["b", "a"], False)], [], '"rule1" keeps b and a apart'),
    ([("affinity", ["a", "b", "c"], False)], [], '"rule0"'),
    ([("affinity", ["a", "ghost"], False)], [], '"ghost"'),
    ([("near", ["a", "b"], False)], [], "affinity or anti-affinity"),
    ([], ["--spare", 1], "too few hosts"),
    ([], ["--growth", "50%"], "too few hosts"),
    ([], ["--pin", "ghost"], '"ghost"'),
    ([], ["--drain", "h9"], '"h9"'),
])
def test_what_cannot_be_done_is_named(whorl, rules, words, says):
    write_days(whorl, {name: (4, 1) for name in "abc"})
    whorl.write("hosts.csv", "name,cpu,memory\nh0,10,100GiB\nh1,10,100GiB\n")
    assert says in whorl.error("plan", "a.csv", "--hosts", "hosts.csv", "--spare", 0, *write_rules(whorl, rules),
                               *words)


def test_an_entity_too_large_for_any_host_is_named_and_still_placed(whorl):
    plan = whorl.json("plan", write_days(whorl, {"giant": (1, 150), "small": (1, 1)}), *SHAPE)
    assert plan["oversized"] == ["giant"] and "1.50 times the memory" in plan["warnings"][0] and plan["risk"] > .49
    assert ["giant"] in [host["entities"] for host in plan["hosts"]]


def test_replay_finds_the_overloads_and_who_caused_them(whorl):
    spike = np.r_[[1] * 30, 7, 9, [1] * 40]
    write_days(whorl, {"steady": (5, 1), "alone": (1, 1), "new": (1, 1)},
               spiky={"cpu [cores]": spike, "mem [GiB]": spike})
    now = write_current(whorl, {"steady": "h0", "spiky": "h0", "alone": "h1"})
    found = whorl.json("replay", "a.csv", *SHAPE, *now)
    assert found["overloaded"] == pytest.approx(2 / 144) and found["unplaced"] == ["new"]
    worst, = found["worst"]
    assert (worst["host"], worst["start"], worst["end"], worst["entities"][0]) == (
        "h0", "2024-03-02T06:00:00Z", "2024-03-02T08:00:00Z", "spiky")
    assert worst["load"] == pytest.approx(1.4)
    assert "spiky at 9 cores" in whorl.run("replay", "a.csv", *SHAPE, *now).stdout
    whorl.write("plan.json", json.dumps(whorl.json("plan", "a.csv", *SHAPE, "--to", "-47h", "--pack-on", "peak")))
    assert whorl.json("replay", "a.csv", "--plan", "plan.json")["worst"][0]["load"] == pytest.approx(1.6)
    assert len(whorl.csv("replay", "a.csv", "--plan", "plan.json")) == 2
    assert "plan.json:2" in whorl.error("replay", "a.csv", "--plan", whorl.write("plan.json", "{\n,"))
