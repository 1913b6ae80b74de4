package alerts

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

type machine struct{ labels, version, capacity, allocatable string }

// plain has round figures and no known policy.
func plain() machine {
	return machine{"", "v1.34.1", "cpu=10 memory=11000Mi pods=20", "memory=10000Mi"}
}

// kubeadm reserves nothing: it holds back only the eviction threshold of 100Mi.
func kubeadm() machine {
	return machine{"", "v1.34.1", "cpu=4 memory=8000Mi ephemeral-storage=50758604Ki pods=110", "memory=7900Mi ephemeral-storage=46779129369"}
}

// gke is a real n1-standard-2: 1736Mi reserved, and a threshold of 100Mi.
func gke() machine {
	return machine{"cloud.google.com/gke-nodepool=general", "v1.33.5-gke.1200000", "cpu=2 memory=7658196Ki pods=110", "cpu=1930m memory=5778132Ki"}
}

// karpenter is a real m5a.xlarge: 893Mi reserved, and a threshold of 100Mi.
func karpenter() machine {
	return machine{"karpenter.sh/nodepool=batch", "v1.34.2-eks-ecaa3a6", "cpu=4 memory=16164852Ki pods=58", "cpu=3920m memory=15148020Ki"}
}

func fargate() machine {
	return machine{"eks.amazonaws.com/compute-type=fargate", "v1.33.0-eks-2d5f260", "cpu=2 memory=4000Mi pods=1", "memory=3744Mi"}
}

// but changes what is allocatable.
func (m machine) but(allocatable string) machine {
	m.allocatable += " " + allocatable
	return m
}

type pod struct{ requests, limits, usage string }

func requesting(requests string) pod { return pod{requests: requests} }

func pods(count int, each pod) []pod { return slices.Repeat([]pod{each}, count) }

// cluster is what an exporter reads. Its first object is a node.
type cluster []kube.Object

const light = "cpu=100m memory=300Mi"

// node is a cluster of one node with its pods.
func (m machine) node(name, usage string, pods ...pod) cluster {
	node := fixture.Node(name, m.labels, m.capacity, m.allocatable)
	node.Status.NodeInfo.KubeletVersion = m.version
	c := cluster{node, fixture.NodeMetrics(name, usage, start())}
	for i, p := range pods {
		id := fmt.Sprintf("shop/%s-%d", name, i)
		if c = append(c, fixture.Pod(id, name, p.requests, p.limits)); p.usage != "" {
			c = append(c, fixture.PodMetrics(id, p.usage, start()))
		}
	}
	return c
}

// nodes is so many alike, named n1, n2 and so on.
func (m machine) nodes(count int, usage string, pods ...pod) cluster {
	var c cluster
	for i := range count {
		c = c.and(m.node(fmt.Sprint("n", i+1), usage, pods...)...)
	}
	return c
}

func (c cluster) and(more ...kube.Object) cluster { return slices.Concat(c, more) }

func (c cluster) cordoned() cluster {
	c[0].(*corev1.Node).Spec.Unschedulable = true
	return c
}

func (c cluster) notReady() cluster {
	c[0].(*corev1.Node).Status.Conditions[0].Status = corev1.ConditionUnknown
	return c
}

func (c cluster) under(pressure corev1.NodeConditionType) cluster {
	status := &c[0].(*corev1.Node).Status
	status.Conditions = append(status.Conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionTrue})
	return c
}

// waiting is a pod that was created so long after the start.
func waiting(name string, created time.Duration) *corev1.Pod {
	pod := fixture.Pod("shop/"+name, "", "cpu=1", "")
	pod.CreationTimestamp = metav1.NewTime(start().Add(created))
	return pod
}

func unschedulable(name string, created time.Duration) *corev1.Pod {
	return fixture.Unschedulable("0/1 nodes are available", waiting(name, created))
}

func (c cluster) snapshot(t *testing.T) *collector.Snapshot { return c.snapshotUnder(t, "") }

// snapshotUnder reads the cluster with these settings in the config file.
func (c cluster) snapshotUnder(t *testing.T, settings string) *collector.Snapshot {
	t.Helper()
	return c.snapshotWith(t, app.Options{Config: app.Config{Config: statetest.Config(t, settings)}})
}

func (c cluster) snapshotWith(t *testing.T, options app.Options) *collector.Snapshot {
	t.Helper()
	options.Purposes, options.MaxStaleness = kube.ForUsage, time.Minute
	input := app.Input{Objects: c.and(kube.NewSnapshotHeader(start())), Warn: func(string) {}}
	opened, err := app.Read(t.Context(), input, options)
	must(t, err)
	snapshot := withSources(new(opened.Snapshot()), sources())
	checkers.Store(snapshot, func() *check.Answer { return c.check(t, options) })
	return snapshot
}

// altered is a copy of a snapshot with a change that no cluster in these tests can bring about.
func altered(snapshot *collector.Snapshot, change func(*figures.Scrape)) *collector.Snapshot {
	scrape := figures.Sealed(*snapshot).Open()
	change(&scrape)
	return new(collector.Snapshot(scrape.Seal()))
}

func withSources(snapshot *collector.Snapshot, all []state.SourceStatus) *collector.Snapshot {
	return altered(snapshot, func(scrape *figures.Scrape) { scrape.Sources = all })
}

// sources are all up but the lost ones, which last answered at the start.
func sources(lost ...string) []state.SourceStatus {
	var all []state.SourceStatus
	for _, name := range []string{"nodes", "pods", "node_metrics", "pod_metrics", "idle_metrics", "quotas", "loss_simulation"} {
		all = append(all, state.SourceStatus{Name: name, Up: !slices.Contains(lost, name), LastSuccess: start()})
	}
	return all
}

// without is a healthy cluster's snapshot that has lost these sources.
func without(t *testing.T, lost ...string) *collector.Snapshot {
	return withSources(plain().node("n1", light).snapshot(t), sources(lost...))
}

// starting is what an exporter serves before its first sync.
func starting() *collector.Snapshot {
	var unread []state.SourceStatus
	for _, source := range sources() {
		unread = append(unread, state.SourceStatus{Name: source.Name})
	}
	return withSources(&collector.Snapshot{}, unread)
}
