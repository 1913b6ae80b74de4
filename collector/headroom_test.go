package collector_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// wantSeries compares the series that begin with one of these names, in any order.
func wantSeries(t *testing.T, configuration string, objects []kube.Object, names []string, want string) {
	t.Helper()
	objects = append(objects, fixture.Node("n", "", "cpu=4 memory=8G pods=110", ""))
	text := scrape(t, snapshotOf(t, configuration, objects), collector.Options{})
	got := slices.DeleteFunc(slices.Sorted(strings.Lines(text)), func(line string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(line, name) })
	})
	if diff := cmp.Diff(slices.Sorted(strings.Lines(strings.TrimPrefix(want, "\n"))), got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestAQuotasKeysKeepTheirNamesAndGetTheirUnits(t *testing.T) {
	const gold = "gold.storageclass.storage.k8s.io/requests.storage"
	counted := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "q"}, Status: corev1.ResourceQuotaStatus{
		Hard: fixture.Resources("limits.cpu=2 requests.nvidia.com/gpu=0 " + gold + "=1k"),
		Used: fixture.Resources("limits.cpu=2500m requests.nvidia.com/gpu=0 " + gold + "=250"),
	}}
	counted.Spec.Hard = fixture.Resources("limits.cpu=9")
	uncounted := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: "b", Name: "q"}, Spec: corev1.ResourceQuotaSpec{Hard: fixture.Resources("count/pods=5")}}
	wantSeries(t, "", []kube.Object{counted, uncounted}, []string{"capacity_quota_"}, `
capacity_quota_hard{namespace="a",resource="limits.cpu",resourcequota="q",unit="core"} 2
capacity_quota_used{namespace="a",resource="limits.cpu",resourcequota="q",unit="core"} 2.5
capacity_quota_used_ratio{namespace="a",resource="limits.cpu",resourcequota="q"} 1.25
capacity_quota_hard{namespace="a",resource="requests.nvidia.com/gpu",resourcequota="q",unit="integer"} 0
capacity_quota_used{namespace="a",resource="requests.nvidia.com/gpu",resourcequota="q",unit="integer"} 0
capacity_quota_hard{namespace="a",resource="`+gold+`",resourcequota="q",unit="byte"} 1000
capacity_quota_used{namespace="a",resource="`+gold+`",resourcequota="q",unit="byte"} 250
capacity_quota_used_ratio{namespace="a",resource="`+gold+`",resourcequota="q"} 0.25
capacity_quota_hard{namespace="b",resource="count/pods",resourcequota="q",unit="integer"} 5
`)
}

func TestTheSeriesOfAClass(t *testing.T) {
	const pool = "resourcePools: [{name: p, namespace: ns, sidecar: {cpu: 50m}, classes: [{name: c, cpu: 1, memory: 500k}]}]"
	wantSeries(t, pool, nil, []string{"capacity_class_", "capacity_resource_pool_"}, `
capacity_class_fits{class="c",resource_pool="p"} 3
capacity_class_fits_after_node_loss{class="c",resource_pool="p"} 0
capacity_class_limited_by{class="c",limit="cpu",resource_pool="p"} 1
capacity_class_info{autoscaled="false",class="c",resource_pool="p"} 1
capacity_class_requested{class="c",resource="cpu",resource_pool="p",unit="core"} 1.05
capacity_class_requested{class="c",resource="memory",resource_pool="p",unit="byte"} 500000
capacity_resource_pool_info{default="true",namespace="ns",public="true",resource_pool="p",resourcequota=""} 1
`)
}

func TestADumpShowsIdlenessNoLongerThanItsSamplesWindow(t *testing.T) {
	const rules = `idle: {selector: nb, hibernateAfter: 10s, deleteAfter: 1h,
  owner: {apiVersion: example.com/v1, kind: Notebook, resource: notebooks, nameLabel: nb, hibernatedSince: {annotation: stopped}}}`
	now := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	pod, sample := fixture.Pod("ns/a-0", "n", "cpu=1500m", ""), fixture.PodMetrics("ns/a-0", "cpu=1m memory=1Mi", now)
	pod.Labels, sample.Window.Duration = fixture.Pairs("nb=a"), 15*time.Second
	stopped := &kube.CustomResource{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "b", Annotations: fixture.Pairs("stopped=2026-03-01T10:30:00Z")}}
	names := []string{"capacity_idle_", "capacity_workload_"}
	wantSeries(t, rules, []kube.Object{pod, sample, stopped}, names, `
capacity_idle_workloads{resource_pool="",state="active"} 0
capacity_idle_workloads{resource_pool="",state="idle"} 1
capacity_idle_workloads{resource_pool="",state="hibernated"} 1
capacity_idle_workloads{resource_pool="",state="unknown"} 0
capacity_idle_due_workloads{action="hibernate",resource_pool=""} 1
capacity_idle_due_workloads{action="delete",resource_pool=""} 1
capacity_idle_requested{resource="cpu",resource_pool="",unit="core"} 1.5
capacity_idle_requested{resource="memory",resource_pool="",unit="byte"} 0
capacity_idle_due_requested{resource="cpu",resource_pool="",unit="core"} 1.5
capacity_idle_due_requested{resource="memory",resource_pool="",unit="byte"} 0
capacity_idle_omitted_workloads 0
capacity_workload_idle_seconds{namespace="ns",resource_pool="",workload="a"} 15
capacity_workload_idle_requested{namespace="ns",resource="cpu",resource_pool="",unit="core",workload="a"} 1.5
capacity_workload_overdue_seconds{action="hibernate",namespace="ns",resource_pool="",workload="a"} 5
capacity_workload_hibernated_seconds{namespace="ns",resource_pool="",workload="b"} 5400
capacity_workload_overdue_seconds{action="delete",namespace="ns",resource_pool="",workload="b"} 1800
`)
}
