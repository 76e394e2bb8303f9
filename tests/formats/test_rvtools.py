import pytest

from support import T0

HOSTS = """Host,Datacenter,Cluster,in Maintenance Mode,Speed,# CPU,# Cores,CPU usage %,# Memory
esx1,dc,prod,False,"2,000",2,16,10,"65,536"
esx2,dc,prod,False,"2,000",2,16,10,"65,536"
esx3,dc,prod,True,"2,000",2,16,0,"65,536"
"""
VMS = """VM,Powerstate,Template,Creation date,CPUs,Memory,Annotation,Cluster,Host
web,poweredOn,False,2019/01/01 10:00:00,4,"8,192","two
lines",prod,esx1
db,poweredOn,False,2019/01/01 10:00:00,2,"4,096",,prod,esx2
old,poweredOff,False,2019/01/01 10:00:00,2,"4,096",,prod,esx2
"""
USAGE = "time,vm,vm_uuid,cpu usage [%],memory usage [%]\n" + "".join(
    f"{T0 + 300 * i},{name},id-{name},50,25\n" for i in range(48) for name in ("web", "db"))


def write(whorl, hosts=HOSTS, vms=VMS):
    return whorl.write("vHost.csv", hosts), whorl.write("vInfo.csv", vms), whorl.write("usage.csv", USAGE)


def german(text):
    return text.replace(",", ";").replace('"2;000"', "2.000").replace('"65;536"', "65.536").replace(
        '"8;192"', "8.192").replace('"4;096"', "4.096").replace("True", "WAHR").replace("False", "FALSCH")


@pytest.mark.parametrize("saved", [str, german])
def test_sizes_take_the_time_of_the_usage_data(whorl, saved):
    files = write(whorl, saved(HOSTS), saved(VMS))
    sizes = {"esx1": (16, 32000, 65536), "esx2": (16, 32000, 65536), "web": (4, 8000, 8192), "db": (2, 4000, 4096)}
    assert set(whorl.samples(*files, "-m", "*capacity", "-m", "CPU cores")) == {
        (name, metric, 0, value) for name, values in sizes.items()
        for metric, value in zip(["CPU cores", "CPU capacity", "Memory capacity"], values)}
    assert {time for _, _, time, _ in whorl.samples(*files)} == set(range(0, 48 * 300, 300))


@pytest.mark.parametrize("span", [[], ["--from", "-2h", "--to", "-1h"]])
def test_plan_needs_no_flags_for_hosts(whorl, span):
    plan = whorl.json("plan", *write(whorl), *span)
    [host] = [host for host in plan["hosts"] if host["entities"]]
    [move] = plan["moves"]
    assert sorted(host["entities"]) == ["db", "web"]
    assert {move["from"], move["to"]} == {"esx1", "esx2"}


def test_a_store_keeps_the_sizes(whorl):
    files = write(whorl)
    whorl.run("import", "s.whorl", *files)
    assert whorl.samples("s.whorl") == whorl.samples(*files)


def test_a_running_vm_with_no_usage_is_named(whorl):
    done = whorl.run("export", *write(whorl, vms=VMS.replace("poweredOff", "poweredOn")))
    assert '1 running VM, such as "old"' in done.stderr and "old" not in done.stdout


def test_sizes_alone_need_a_time(whorl):
    hosts = write(whorl)[0]
    assert "--start" in whorl.error("export", hosts)
    assert ("esx1", "CPU cores", 60, 16) in whorl.samples(hosts, "--start", T0 + 60)


def test_a_bad_size_names_its_line(whorl):
    assert 'vInfo.csv:4: "two"' in whorl.error("export", *write(whorl, vms=VMS.replace(":00,2,", ":00,two,")))
