"""What takes room in a plan: pods that end, VMs that are off, and those too large for the hosts."""
import pytest

from placement.fleets import DAY, HOUR, SHAPE, in_use, placement, write_fleet, write_hosts
from support import T0

A_TEBIBYTE = pytest.approx({"cpu": 16, "memory": 2**40})


@pytest.mark.parametrize("at_once, hosts", [(1, 1), (12, 2)])
def test_ended_jobs_are_not_placed_but_keep_room_for_the_most_at_once(whorl, at_once, hosts):
    jobs = {f"backup-{28490000 + n}-{i}": lambda t, n=n: 0 <= t - 6 * HOUR * n < 2 * HOUR and (1, 1, 7, 8)
            for n in range(20) for i in range(at_once if n == 9 else 1)}
    plan = whorl.json("plan", write_fleet(whorl, {"web-0": (1, 2, 3, 4), **jobs}, "pod", days=5, step=1800), *SHAPE)
    assert (list(placement(plan)), len(in_use(plan))) == (["web-0"], hosts)
    assert sum(host["job_rooms"] for host in plan["hosts"]) == at_once


@pytest.mark.parametrize("overlap", [0, 900])
def test_replaced_and_deleted_pods_take_no_room(whorl, overlap):
    pods = {f"api-{n}f7c9d8b6-x2k4{replica}": lambda t, n=n: 0 <= t - 2 * DAY * n < 2 * DAY + overlap and (1, 8, 6, 8)
            for n in range(3) for replica in "bcdfgh"} | {"deleted-0": lambda t: t < 2 * DAY and (8, 8, 60, 60)}
    plan = whorl.json("plan", write_fleet(whorl, pods, "pod", days=4.25, step=900), *SHAPE)
    # The last are six hours old. Without their predecessors' history, each would get its 8 cores.
    assert (sorted(placement(plan)), len(in_use(plan))) == (list(pods)[12:18], 1)


@pytest.mark.parametrize("off", [(0, 0, 0, 0), None])
def test_a_vm_that_is_off_keeps_its_provisioned_memory(whorl, off):
    fleet = {"on": (1, 2, 2, 40), "off": lambda t: (1, 2, 2, 40) if t < HOUR else off}
    words = "plan", write_fleet(whorl, fleet), *SHAPE
    assert [len(in_use(whorl.json(*words, *more))) for more in ([], ["--memory", "usage"])] == [2, 1]


def test_a_vm_just_switched_on_is_not_sized_by_its_zeros(whorl):
    fleet = {"by night": lambda t: (12 if t % DAY < 6 * HOUR else 1, 12, 1, 2),
             "new": lambda t: (8, 8, 1, 2) if t > 13.8 * DAY else (0, 0, 0, 0)}
    assert len(in_use(whorl.json("plan", write_fleet(whorl, fleet), *SHAPE))) == 2


def test_a_vm_needs_a_host_with_its_vcpus(whorl):
    fleet = {"wide": (1, 32, 2, 8), "a": (1, 2, 2, 40), "b": (1, 2, 2, 4)}
    table = write_hosts(whorl, {"narrow": (16, 256, ""), "wide": (32, 32, "")})
    for labels in {}, {"host": dict.fromkeys(fleet, "narrow")}:
        plan = whorl.json("plan", write_fleet(whorl, fleet, labels=labels), *table, "--spare", 0)
        assert placement(plan)["wide"] == "wide"
    plan = whorl.json("plan", "fleet.csv", *SHAPE)
    assert plan["oversized"] == ["wide"] and "32 vCPUs" in plan["warnings"][0] and "for wide" in plan["summary"][0]
    assert whorl.json("plan", write_fleet(whorl, fleet, "pod"), *SHAPE)["oversized"] == []


def test_a_shape_that_most_do_not_fit_is_an_error(whorl):
    fleet = write_fleet(whorl, {"a": (1, 2, 2, 4), "b": (1, 2, 2, 4), "off": (0, 0, 0, 0)})
    assert "too small for 2 of the 3" in whorl.error("plan", fleet, "--host-shape", "cpu=32,memory=256MiB")


@pytest.mark.parametrize("table", [
    'name,cpu,memory [GiB]\na,16,"1,024"\nb,16,1024\nc,16,1024\nTotal,48,"3,072"\n',
    "name,cpu,memory\n,cores,GiB\na,16,1024\nb,16,1024\nprod Total,32,2048\nc,16,1024\n",
    "name;cpu;memory\nunit;[cores];[MiB]\na;16;1048576\nb;16;1.048.576\nc;16;1048576\n;48;3145728\n",
    "name,cpu,memory\na,16,1TiB\nb,16,1TiB\nc,16,1TiB\nestate,48,3TiB\n",
    "name,cpu,memory\n,-,\na,16,1TiB\nb,16,1TiB\nTOTAL_ALL,32,2TiB\nc,16,1TiB\n",
])
def test_rows_of_totals_and_units_are_no_hosts(whorl, table):
    plan = whorl.json("plan", write_fleet(whorl, {"v": (1, 2, 2, 4)}), "--hosts", whorl.write("hosts.csv", table),
                      "--spare", 2)
    assert {host["name"]: host["capacity"] for host in plan["hosts"]} == dict.fromkeys("abc", A_TEBIBYTE)


def test_a_host_that_entities_are_on_is_no_total(whorl):
    hosts = write_hosts(whorl, {"a": (8, 8, ""), "b": (8, 8, ""), "c": (16, 16, ""), "d": (32, 32, "")})
    fleet = write_fleet(whorl, {"v": (1, 2, 2, 20)}, labels={"host": {"v": "d"}})
    assert placement(whorl.json("plan", fleet, *hosts, "--spare", 0)) == {"v": "d"}


@pytest.mark.parametrize("jobs", [
    {f"etl-{28490000 + n}-x": lambda t, n=n: t // DAY == n and t % DAY > 20 * HOUR and (1, 1, 1, 50 if n < 13 else 4)
     for n in range(14)},
    {f"train-{letter * 5}": lambda t, n=n: 0 <= t - 2 * DAY * n < 30 * HOUR and (1, 1, 1, 50)
     for n, letter in enumerate("bcdfg")}], ids=["a small run is under way", "long runs"])
def test_room_is_kept_for_the_largest_run_of_a_job(whorl, jobs):
    assert len(in_use(whorl.json("plan", write_fleet(whorl, {"web-0": (1, 2, 3, 30), **jobs}, "pod"), *SHAPE))) == 2


def test_a_pod_with_a_fixed_name_outlasts_a_short_silence(whorl):
    pods = {"db-0": lambda t: t < 4.9 * DAY and (1, 2, 3, 4), "db-1": (1, 2, 3, 4), "db-2": (1, 2, 3, 4)}
    assert list(placement(whorl.json("plan", write_fleet(whorl, pods, "pod", days=5, step=900), *SHAPE))) == list(pods)


def test_the_overload_of_what_fits_no_host_counts_in_the_risk(whorl):
    pods = {"big": lambda t: (20 if t % DAY < 6 * HOUR else 1, 32, 1, 1), "small": (8, 8, 1, 1)}
    assert whorl.json("plan", write_fleet(whorl, pods, "pod"), *SHAPE)["risk"] == pytest.approx(1 / 8, abs=.001)


def test_a_size_with_a_thousands_mark(whorl):
    words = "plan", write_fleet(whorl, {"v": (1, 2, 1, 1)}), "--host-shape"
    assert whorl.json(*words, "memory=1,024GiB,cpu=16")["hosts"][0]["capacity"] == A_TEBIBYTE
    assert "1024" in whorl.error(*words, "cpu=16,memory=1.024GiB")
    assert "hosts.csv:2" in whorl.error(*words[:2], "--hosts", whorl.write("hosts.csv", "name,cpu,memory\n,8,8GiB\n"))


def test_no_host_is_freed_on_too_short_a_history(whorl):
    fleet = write_fleet(whorl, {f"v{i}": (1, 2, 2, 4) for i in range(4)},
                        labels={"host": {f"v{i}": f"h{i}" for i in range(4)}})
    for hosts in SHAPE, write_hosts(whorl, {f"h{i}": (16, 64, "") for i in range(4)}):
        short, long = (whorl.json("plan", fleet, *hosts, *span) for span in (["--from", "-2d"], []))
        assert (short["risk"], len(short["hosts"]), len(long["hosts"])) == (None, 4, 2)
        assert "three days" in short["summary"][0]


def test_a_plan_says_when_hosts_must_be_added_and_how_fast_a_core_is(whorl):
    columns = "cpu usage [MHz]", "cpu capacity [MHz]", "cpu cores", "memory usage [GiB]"
    fleet = write_fleet(whorl, {name: (30000, 36000, 12, 1) for name in "ab"}, columns=columns,
                        labels={"host": {"a": "h", "b": "h"}})
    text = " ".join(whorl.json("plan", fleet, *SHAPE)["summary"])
    assert "2 hosts more than the 1 in use now" in text and "A core counts as 3 GHz" in text


def test_a_grid_made_coarser_keeps_the_peaks(plain_whorl):
    times = [*range(600), *range(DAY, 15 * DAY, HOUR)]
    plain_whorl.write("a.csv", "time,vm,cpu [cores],mem [GiB]\n" + "".join(
        f"{T0 + t},{name},{12 if t == 50 else 1},1\n" for name in "ab" for t in times))
    plan = plain_whorl.json("plan", "a.csv", *SHAPE, "--pack-on", "peak")
    assert len(in_use(plan)) == 2 and any("highest value in each" in warning for warning in plan["warnings"])
