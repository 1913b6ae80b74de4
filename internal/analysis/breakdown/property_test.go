package breakdown_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

var keys = strings.Fields("node pool zone node-label:rack namespace workload pod container label:team label:absent")

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) resources() string {
	return strings.TrimSpace(d.pick("", "cpu=1m ", "cpu=333m ", "cpu=3 ") + d.pick("", "memory=1 ", "memory=3Gi ") +
		d.pick("", "", "ephemeral-storage=1Gi", "nvidia.com/gpu=1"))
}

func (d dice) pod(name string, nodes int) *corev1.Pod {
	node := d.pick("", "gone", "n0", fmt.Sprint("n", d.IntN(nodes)), fmt.Sprint("n", d.IntN(nodes)))
	pod := fixture.Pod(d.pick("a/", "b/", "c/")+name, node, d.resources(), d.resources())
	pod.Labels = fixture.Pairs(d.pick("", "team=", "team=red", "team=blue") + " pod-template-hash=1")
	for i := range d.IntN(4) {
		container := fixture.Container(fmt.Sprint("c", i), d.resources(), d.resources())
		switch d.pick("app", "init", "sidecar") {
		case "app":
			pod.Spec.Containers = append(pod.Spec.Containers, container)
		case "sidecar":
			container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
			fallthrough
		default:
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, container)
		}
	}
	switch d.IntN(8) {
	case 0:
		pod.Spec.Overhead = fixture.Resources("cpu=250m memory=120Mi")
	case 1:
		size := fixture.Resources("cpu=2 memory=2Gi")
		pod.Spec.Resources = &corev1.ResourceRequirements{Requests: size, Limits: size}
	case 2:
		pod.Status.Phase = corev1.PodSucceeded
	}
	if kind := d.pick("", "ReplicaSet", "Job", "DaemonSet"); kind != "" {
		fixture.OwnedBy(kind, d.pick("web-1", "web-29539440"), pod)
	}
	return pod
}

// cluster also returns what Kubernetes' own helpers say that the pods on its nodes request and are limited to.
func (d dice) cluster() ([]kube.Object, map[string]int64) {
	objects := []kube.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: fixture.Pairs("team=red")}},
	}
	nodes := 1 + d.IntN(5)
	for i := range nodes {
		labels := d.pick("", "agentpool=p ", "agentpool=q ") + d.pick("", "rack= ", "rack=1 ") +
			d.pick("", "topology.kubernetes.io/zone=x", "topology.kubernetes.io/zone=y")
		capacity := "cpu=8 memory=16Gi pods=110" + d.pick("", " nvidia.com/gpu=2")
		objects = append(objects, fixture.Node(fmt.Sprint("n", i), labels, capacity, "cpu=7"))
	}
	want := map[string]int64{}
	for i := range d.IntN(40) {
		pod := d.pod(fmt.Sprint("p", i), nodes)
		objects = append(objects, pod)
		if d.IntN(8) > 0 {
			objects = append(objects, fixture.PodMetrics(pod.Namespace+"/"+pod.Name, "cpu=70m memory=1Mi", time.Unix(9, 0)))
		}
		if !strings.HasPrefix(pod.Spec.NodeName, "n") || pod.Status.Phase == corev1.PodSucceeded {
			continue
		}
		for measure, list := range map[string]corev1.ResourceList{
			"requested": podresource.PodRequests(pod.DeepCopy(), podresource.PodResourcesOptions{}),
			"limit":     podresource.PodLimits(pod.DeepCopy(), podresource.PodResourcesOptions{}),
		} {
			for name, quantity := range list {
				want[string(name)+" "+measure] += amount.Named(name).Of(quantity)
			}
		}
	}
	return objects, want
}

func viewOf(t *testing.T, objects []kube.Object) *state.View {
	s := state.New(
		state.Options{Purposes: kube.ForEverything, EveryPod: true, MaxStaleness: time.Hour, TeamLabel: "team"},
		statetest.Config(t, "prices: {default: {perCoreHour: 0.0316, perGiBHour: 0.0042}}"))
	statetest.Put(t, s, objects...)
	if _, err := s.Finish(); err != nil {
		t.Fatal(err)
	}
	return s.View()
}

type sums map[string]int64

func (s sums) add(resource amount.Resource, requested, limit amount.Optional) {
	if resource != amount.Pods {
		s[string(resource)+" requested"] += requested.Value
		s[string(resource)+" limit"] += limit.Value
	}
	maps.DeleteFunc(s, func(_ string, value int64) bool { return value == 0 })
}

func sumOfRows(rows ...breakdown.Row) (sums, amount.Money) {
	sum := sums{}
	var perHour amount.Money
	for _, row := range rows {
		if row.Pod != "" && row.Node == "" {
			continue // it waits
		}
		perHour += row.Cost.PerHour
		for _, line := range row.Lines {
			sum.add(line.Resource, line.Requested, line.Limit)
		}
	}
	return sum, perHour
}

func TestEveryGroupingHasTheSameRequestsAndLimitsInTotal(t *testing.T) {
	for seed := range uint64(200) {
		d := dice{rand.New(rand.NewPCG(seed, 15))}
		objects, want := d.cluster()
		view := viewOf(t, objects)
		groupings := append([]string{}, keys...)
		for range 10 {
			groupings = append(groupings, d.pick(keys...)+","+d.pick(keys...)+d.pick("", ","+d.pick(keys...)))
		}
		var unused *amount.Optional
		for _, text := range groupings {
			by, err := breakdown.ParseGrouping(text)
			if err != nil {
				t.Fatal(err)
			}
			result, err := breakdown.New(view, breakdown.Options{By: by, Basis: ledger.OfAllocatable})
			if err != nil {
				t.Fatal(err)
			}
			rows, rowsCost := sumOfRows(result.Rows...)
			total, totalCost := sumOfRows(result.Total)
			if !maps.Equal(rows, want) || !maps.Equal(total, want) || rowsCost != totalCost {
				t.Fatalf("seed %d, by %s:\n rows %v, %d\ntotal %v, %d\n want %v", seed, by, rows, rowsCost, total, totalCost, want)
			}
			if cpu := result.Total.Line(amount.CPU); len(result.Total.Lines) > 0 {
				if unused != nil && *unused != cpu.Unused {
					t.Fatalf("seed %d, by %s: %v is unused, and %v by the grouping before", seed, by, cpu.Unused, *unused)
				}
				unused = &cpu.Unused
			}
		}
	}
}

func TestTheSeriesOfGroupsAndTeamsHaveTheReportsFigures(t *testing.T) {
	for seed := range uint64(200) {
		objects, _ := dice{rand.New(rand.NewPCG(seed, 16))}.cluster()
		view := viewOf(t, objects)
		series, report := map[string]sums{}, map[string]sums{}
		for _, team := range view.Teams() {
			sum := sums{}
			for _, demand := range team.Demands {
				sum.add(demand.Resource, demand.Requested, demand.Limit)
			}
			series[team.Team+"/"+team.Pool] = sum
		}
		for _, group := range view.Books.Groups("rack") {
			sum := sums{}
			for _, account := range group.Accounts {
				sum.add(account.Resource, account.Requested, account.Limit)
			}
			series[group.Name+"/"] = sum
		}
		for _, by := range []breakdown.Grouping{"label:team,pool", "node-label:rack"} {
			result, err := breakdown.New(view, breakdown.Options{By: by})
			if err != nil {
				t.Fatal(err)
			}
			for _, row := range result.Rows {
				report[row.Group[by.Keys()[0]]+"/"+row.Pool], _ = sumOfRows(row)
			}
		}
		if diff := cmp.Diff(report, series); diff != "" {
			t.Fatalf("seed %d (-report +series):\n%s", seed, diff)
		}
	}
}
