"""Plans of a part of a fleet, and of several clusters."""
import json

import numpy as np
import pytest

from placement.fleets import DAY, HOUR, SHAPE, in_use, placement, write_fleet, write_hosts

HOSTS = {f"h{i}": (32, 64, "prod" if i < 4 else "dev") for i in range(8)}
HOME = {f"vm{i}": f"h{i % 8}" for i in range(16)}


def write_estate(whorl, home=HOME, **labels):
    return write_fleet(whorl, {name: (.5, 2, 6, 12) for name in home}, days=7, step=6 * HOUR,
                       labels={"host": home, **labels})


def write_rules(whorl, *rules):
    return "--rules", whorl.write("rules.json", json.dumps({"rules": [
        {"name": f"rule{i}", "kind": kind, "entities": entities} for i, (kind, *entities) in enumerate(rules)]}))


def spares(plan):
    return sorted(str(host["cluster"]) for host in plan["hosts"] if host["spare"])


@pytest.mark.parametrize("told_by", ["table", "labels", "labels and a shape"])
def test_each_cluster_is_planned_by_itself_unless_pooled(whorl, told_by):
    labels = {} if told_by == "table" else {"cluster": {name: HOSTS[host][2] for name, host in HOME.items()}}
    table = write_hosts(whorl, {name: (32, 64, host[2] * (told_by == "table")) for name, host in HOSTS.items()})
    words = "plan", write_estate(whorl, **labels), *(SHAPE if "shape" in told_by else table)
    plan, pooled = whorl.json(*words), whorl.json(*words, "--pool-clusters")
    assert all(HOSTS[host][2] == HOSTS[HOME[name]][2] for name, host in placement(plan).items())
    assert [(cluster["name"], cluster["hosts"]) for cluster in plan["clusters"]] == [("dev", 2), ("prod", 2)]
    assert (spares(plan), spares(pooled), len(in_use(pooled))) == (["dev", "prod"], ["None"], 4)
    assert "Cluster" in whorl.run(*words).stdout


def test_new_hosts_are_named_after_their_cluster(whorl):
    fleet = write_fleet(whorl, {"a": (1, 2, 1, 2), "b": (1, 2, 1, 2)}, labels={"cluster": {"a": "x", "b": "y"}})
    assert placement(whorl.json("plan", fleet, *SHAPE)) == {"a": "x-host-1", "b": "y-host-1"}
    table = write_hosts(whorl, {f"h{i}": (8, 8, "") for i in range(4)})
    assert len({host["name"] for host in whorl.json("plan", fleet, *table)["hosts"]}) == 4
    assert "in the cluster y, there is no host" in whorl.error("plan", fleet, *write_hosts(whorl, {"h": (8, 8, "x")}),
                                                               "--spare", 0)


def test_a_label_that_differs_on_one_host_is_no_cluster_of_hosts(whorl):
    brokers = {name: f"kafka{i % 3}" for i, name in enumerate(HOME)}
    plan = whorl.json("plan", write_estate(whorl, cluster=brokers), *SHAPE)
    assert len(in_use(plan)) == 4 and "not taken for clusters" in plan["warnings"][0]


@pytest.mark.parametrize("cluster, host",
                         [("Cluster", "Host"), ("cluster_name", "node"), ("vsphere_cluster", "VMHost")])
def test_other_names_for_the_labels_and_one_that_is_wrong(whorl, cluster, host):
    clusters = {name: HOSTS[HOME[name]][2] for name in HOME} | {"vm0": "dev"}
    plan = whorl.json("plan", write_fleet(whorl, dict.fromkeys(HOME, (.5, 2, 6, 12)), days=7, step=6 * HOUR,
                                          labels={cluster: clusters, host: HOME}), *SHAPE)
    assert plan["moves"] and all(HOSTS[move["from"]][2] == HOSTS[move["to"]][2] for move in plan["moves"])
    assert [name for name, host in placement(plan).items() if host == "h0"] == ["vm0", "vm8"]


def test_a_cluster_of_one_host_does_not_stop_the_plan(whorl):
    plan = whorl.json("plan", write_estate(whorl, HOME | {"lone": "h8"}),
                      *write_hosts(whorl, HOSTS | {"h8": (8, 64, "x")}))
    assert spares(plan) == ["dev", "prod"] and "h8 is the only host" in plan["warnings"][0]


def test_a_host_outside_all_clusters_is_left_alone(whorl):
    plan = whorl.json("plan", write_estate(whorl, HOME | {"lone": "h8"}),
                      *write_hosts(whorl, HOSTS | {"h8": (8, 64, "")}))
    assert [name for name, host in placement(plan).items() if host == "h8"] == ["lone"]


def test_one_file_of_rules_serves_all_clusters(whorl):
    words = "plan", write_estate(whorl), *write_hosts(whorl, HOSTS)
    rules = write_rules(whorl, ("anti-affinity", "vm0", "vm8", "vm4", "vm12"), ("affinity", "vm5", "vm6"))
    where = placement(whorl.json(*words, *rules))
    assert len({where[f"vm{i}"] for i in (0, 8, 4, 12)}) == 4 and where["vm5"] == where["vm6"]
    assert placement(whorl.json(*words, *rules, "-e", "vm1"))["vm0"] == "h0"
    assert "another cluster" in whorl.error(*words, *write_rules(whorl, ("affinity", "vm0", "vm4")))
    assert "in the cluster dev, there are too few hosts" in whorl.error(*words, "--spare", 3)


def test_what_is_not_selected_stays_and_takes_its_room(whorl):
    home = {f"vm{i}": f"h{i % 3}" for i in range(12)} | {"s0": "h3", "s1": "h3", "s2": "h4", "s3": "h4"}
    inputs = write_estate(whorl, home), *write_hosts(whorl, {f"h{i}": (32, 64, "") for i in range(5)})
    plan = whorl.json("plan", *inputs, "-e", "s*", "--spare", 0)
    assert len(in_use(plan)) == 4 and max(len(host["entities"]) for host in plan["hosts"]) <= 5
    assert all(move["entity"].startswith("s") for move in plan["moves"]) and "12 that stay" in plan["summary"][0]
    assert len(in_use(whorl.json("plan", *inputs, "-e", "s*", "--spare", 0, "--alone"))) == 1
    assert "0 hosts are kept spare" in whorl.run("plan", *inputs, "-e", "vm0").stderr
    assert "h0 cannot be drained" in whorl.error("plan", *inputs, "-e", "s*", "--drain", "h0")
    for more, peak in ([], 24), (["--alone"], 6):
        host = whorl.json("replay", *inputs, "-e", "vm0", *more)["hosts"][0]
        assert host["peak"]["memory"] == pytest.approx(peak / 64)


@pytest.mark.parametrize("seed", range(4))
def test_random_fleets_filters_and_clusters_are_planned_safely(whorl, seed):
    random, solved = np.random.default_rng(seed), 0
    for _ in range(8):
        hosts = {f"h{i}": (random.choice([8, 16, 24]), random.choice([64, 96]), f"c{i % random.integers(1, 4)}")
                 for i in range(random.integers(8, 14))}
        home = {f"v{i}": random.choice(list(hosts)) for i in range(random.integers(10, 30))}
        cpu = {name: (random.random() * random.uniform(0, 3, 4)).round(2) for name in home}
        given = {name: (random.choice([4, 4, 4, 12]), random.choice([4, 8, 16])) for name in home}
        stops = {name: random.choice([2, 9, 9, 9]) * DAY for name in home}
        owners = {name: random.choice(["sales", "other"]) for name in home} | {"v0": "sales"}
        fleet = {name: lambda t, n=name: (cpu[n][t // (6 * HOUR) % 4], given[n][0], 1, given[n][1]) if t < stops[n]
                 else (0, 0, 0, 0) for name in home}
        filtered = random.random() < .6
        done = whorl.attempt("plan", write_fleet(whorl, fleet, days=5, step=6 * HOUR,
                                                 labels={"host": home, "owner": owners}),
                             *write_hosts(whorl, hosts), "--spare", random.integers(2), "-o", "json",
                             *["-l", "owner=sales"] * filtered)
        if done.returncode:
            assert done.returncode == 1 and "too few hosts" in done.stderr or "too small" in done.stderr, done.stderr
            continue
        solved += 1
        plan, where = json.loads(done.stdout), dict(home)

        def fits(host):
            here = [name for name in where if where[name] == host]
            return (np.max(sum(cpu[name] for name in here)) <= hosts[host][0] + 1e-3
                    and sum(given[name][1] for name in here) <= hosts[host][1])

        for move in plan["moves"]:
            name, to = move["entity"], move["to"]
            assert where[name] == move["from"] and hosts[to][2] == hosts[home[name]][2]
            assert owners[name] == "sales" or not filtered
            assert given[name][0] <= hosts[to][0] or name in plan["oversized"]
            where[name] = to
            assert fits(to)
        assert where == placement(plan) and set(in_use(plan)) == set(where.values())
        assert all(fits(host) for name, host in where.items() if owners[name] == "sales" or not filtered)
    assert solved >= 4
