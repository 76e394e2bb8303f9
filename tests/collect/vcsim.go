// Runs VMware's simulator of vCenter, with three DRS rules, until its input ends. It prints a line
// of JSON with its URL and VMs, and appends each series that it serves to a file.
package main

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"flag"
	"io"
	"log"
	"net/url"
	"os"
	"sync"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/simulator/vpx"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

var (
	served   = flag.String("served", "served.jsonl", "where to note what is served")
	password = flag.String("password", "", "of the user reader@vsphere.local")
	expire   = flag.Bool("expire", false, "end the caller's login after each query")
	noting   sync.Mutex
)

type fields map[string]any

// The simulator adds noise to its values, so only a record of them can be compared.
type recorder struct{ simulator.PerformanceManager }

func (r *recorder) QueryPerf(ctx *simulator.Context, request *types.QueryPerf) soap.HasFault {
	reply := r.PerformanceManager.QueryPerf(ctx, request)
	counters := map[int32]types.PerfCounterInfo{}
	for _, counter := range r.PerfCounter {
		counters[counter.Key] = counter
	}
	noting.Lock()
	defer noting.Unlock()
	file, err := os.OpenFile(*served, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(err)
	defer file.Close()
	for _, item := range reply.(*methods.QueryPerfBody).Res.Returnval {
		result := item.(*types.PerfEntityMetric)
		times := []int64{}
		for _, info := range result.SampleInfo {
			times = append(times, info.Timestamp.Unix())
		}
		for _, value := range result.Value {
			series := value.(*types.PerfMetricIntSeries)
			for i := range series.Value {
				series.Value[i]++ // Its XML leaves a zero out, which would shift the values after it.
			}
			counter := counters[series.Id.CounterId]
			check(json.NewEncoder(file).Encode(fields{
				"vm": nameOf(result.Entity), "instance": series.Id.Instance, "login": ctx.Session.Key,
				"metric": counter.GroupInfo.GetElementDescription().Key + "." +
					counter.NameInfo.GetElementDescription().Key + "." + string(counter.RollupType),
				"unit": counter.UnitInfo.GetElementDescription().Key, "times": times, "values": series.Value}))
		}
	}
	if *expire {
		simulator.Map.SessionManager().Logout(ctx, nil)
	}
	return reply
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func nameOf(reference types.ManagedObjectReference) string {
	return simulator.Map.Get(reference).(interface{ Entity() *mo.ManagedEntity }).Entity().Name
}

func addRules(server *url.URL, vms map[string]types.ManagedObjectReference) {
	ctx := context.Background()
	client, err := govmomi.NewClient(ctx, server, true)
	check(err)
	info := func(name string, enabled bool) types.ClusterRuleInfo {
		return types.ClusterRuleInfo{Name: name, Enabled: &enabled}
	}
	members := func(numbers ...string) (all []types.ManagedObjectReference) {
		for _, number := range numbers {
			all = append(all, vms["DC0_C0_RP0_VM"+number])
		}
		return all
	}
	var spec types.ClusterConfigSpecEx
	for _, rule := range []types.BaseClusterRuleInfo{
		&types.ClusterAntiAffinityRuleSpec{ClusterRuleInfo: info("apart", true), Vm: members("0", "1", "2")},
		&types.ClusterAffinityRuleSpec{ClusterRuleInfo: info("together", true), Vm: members("2", "3")},
		&types.ClusterAntiAffinityRuleSpec{ClusterRuleInfo: info("disabled", false), Vm: members("2", "3")},
	} {
		spec.RulesSpec = append(spec.RulesSpec,
			types.ClusterRuleSpec{ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: "add"}, Info: rule})
	}
	cluster := simulator.Map.Any("ClusterComputeResource").Reference()
	task, err := object.NewClusterComputeResource(client.Client, cluster).Reconfigure(ctx, &spec, true)
	check(err)
	check(task.Wait(ctx))
}

func main() {
	flag.Parse()
	model := simulator.VPX()
	model.Host, model.ClusterHost, model.Machine = 0, 5, 4
	check(model.Create())
	defer model.Remove()
	manager := simulator.Map.Get(*model.ServiceContent.PerfManager).(*simulator.PerformanceManager)
	simulator.Map.Put(&recorder{*manager})
	certificate, err := tls.LoadX509KeyPair("ca.pem", "ca.key")
	check(err)
	model.Service.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	model.Service.Listen = &url.URL{Host: "127.0.0.1:0", User: url.UserPassword("reader@vsphere.local", *password)}
	server := model.Service.NewServer()
	defer server.Close()

	references, vms := map[string]types.ManagedObjectReference{}, fields{}
	for _, entity := range simulator.Map.All("VirtualMachine") {
		vm := entity.(*simulator.VirtualMachine)
		references[vm.Name] = vm.Self
		vms[vm.Name] = fields{"id": vm.Config.InstanceUuid, "host": nameOf(*vm.Runtime.Host)}
	}
	addRules(server.URL, references)
	counters := map[int32]bool{}
	for _, id := range vpx.VmMetrics {
		counters[id.CounterId] = true
	}
	host := simulator.Map.Any("HostSystem").(*simulator.HostSystem).Summary.Hardware
	check(json.NewEncoder(os.Stdout).Encode(fields{
		"url": "https://" + server.URL.Host + "/sdk", "vms": vms, "counters": len(counters),
		"host_hertz": 1e6 * float64(host.CpuMhz) * float64(host.NumCpuCores), "host_bytes": host.MemorySize}))
	io.Copy(io.Discard, os.Stdin)
}
