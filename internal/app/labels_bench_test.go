//go:build unix

package app

import (
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

const (
	benchPods                   = benchNodes * benchPodsPerNode
	benchNamespaces, benchTeams = 500, 200
	replicas                    = 30
)

// teamCluster is what serve holds of 5,000 workloads. Every namespace has a team, and pods in nearly every pool.
// Half of its workloads name a team of their own, which is one of two others.
type teamCluster struct {
	*Cluster
	b      *testing.B
	random *rand.Rand
	sizes  []*corev1.Pod
}

func newTeamCluster(b *testing.B, options Options) *teamCluster {
	options.Purposes = kube.ForUsage
	settings := options.withDefaults().stateOptions()
	settings.Watch = &state.WatchOptions{Log: slog.New(slog.DiscardHandler), MaxPollGap: time.Hour}
	prices := statetest.Config(b, "prices: {default: {perCoreHour: 0.0316, perGiBHour: 0.0042}}")
	c := &teamCluster{
		Cluster: &Cluster{options: options, state: state.New(settings, prices)},
		b:       b, random: rand.New(rand.NewPCG(1, 2)),
	}
	for size := range 199 {
		requests := fmt.Sprintf("cpu=%dm memory=%dMi", 50+3*size, 200+8*size)
		c.sizes = append(c.sizes, fixture.Pod("a/b", "", requests, "memory=2Gi"))
	}
	nodes := busyCluster{State: c.state}
	for i := range benchNodes {
		nodes.putNode(i)
	}
	c.state.MarkSynced(kube.Node)
	c.replace(kube.Pod, benchPods, func(i int) kube.Object { return c.pod(i) })
	if options.TeamLabel != "" {
		c.replace(kube.Namespace, benchNamespaces, func(i int) kube.Object {
			labels := map[string]string{"team": teamName(i)}
			return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("space-", i), Labels: labels}}
		})
	}
	return c
}

func teamName(i int) string { return "team-" + strconv.Itoa(i%benchTeams) }

func podName(i int) (namespace, name string) {
	return "space-" + strconv.Itoa(i/replicas%benchNamespaces), "service-6d8f7c9b5-" + strconv.Itoa(i)
}

// pod is on another node each time, and holds only until the next call.
func (c *teamCluster) pod(i int) *corev1.Pod {
	workload := i / replicas
	pod := c.sizes[workload%len(c.sizes)]
	pod.Namespace, pod.Name = podName(i)
	pod.Spec.NodeName, pod.Labels = "node-"+strconv.Itoa(c.random.IntN(benchNodes)), nil
	if nth := workload / benchNamespaces; nth%2 == 1 {
		pod.Labels = map[string]string{"team": teamName(workload%benchNamespaces + nth%4)}
	}
	return pod
}

func (c *teamCluster) replace(kind kube.Kind, count int, item func(int) kube.Object) {
	c.must(c.state.Replace(kind, func(visit func(kube.Object) error) error {
		for i := range count {
			c.must(visit(item(i)))
		}
		return nil
	}))
}

func (c *teamCluster) must(err error) {
	if err != nil {
		c.b.Fatal(err)
	}
}

// halfMinute is 200 new pods a second, a reading of every node and pod, and two scrapes.
func (c *teamCluster) halfMinute() {
	ofNode := fixture.NodeMetrics("", "cpu=5300m memory=30Gi", time.Now())
	c.replace(kube.NodeMetrics, benchNodes, func(i int) kube.Object {
		ofNode.Name = "node-" + strconv.Itoa(i)
		return ofNode
	})
	ofPod := fixture.PodMetrics("a/b", "cpu=40m memory=180Mi", time.Now())
	c.replace(kube.PodMetrics, benchPods, func(i int) kube.Object {
		ofPod.Namespace, ofPod.Name = podName(i)
		return ofPod
	})
	runtime.GC() // as serve does after a poll
	for range 2 {
		for range 200 * 15 {
			c.must(c.state.Put(kube.Pod, c.pod(c.random.IntN(benchPods))))
		}
		c.must(collector.New(c.Snapshot, collector.Options{}).WriteText(io.Discard))
	}
}

// cpuTime is the process's own, which a busy machine changes far less than it does the clock.
func (c *teamCluster) cpuTime() time.Duration {
	var usage syscall.Rusage
	c.must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func liveMebibytes() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// measureServing gives the CPU seconds of each of some half minutes, and the memory that is held after them.
func measureServing(b *testing.B, options Options) (seconds []float64, mebibytes float64) {
	before := liveMebibytes()
	c := newTeamCluster(b, options)
	for range 3 {
		began := c.cpuTime()
		c.halfMinute()
		seconds = append(seconds, (c.cpuTime() - began).Seconds())
	}
	mebibytes = liveMebibytes() - before

	var page strings.Builder
	c.must(collector.New(c.Snapshot, collector.Options{OmitNodes: true}).WriteText(&page))
	teams, zones := benchTeams*benchPools, 3
	if options.TeamLabel == "" {
		teams, zones = 0, 0
	}
	count := func(name string) int { return strings.Count(page.String(), "\ncapacity_"+name+"{") }
	if count("team_cost_per_hour") != teams || count("group_nodes") != zones || count("namespace_usage") == 0 {
		b.Fatalf("the scrape has %d teams on pools, %d groups and %d readings of namespaces",
			count("team_cost_per_hour"), count("group_nodes"), count("namespace_usage"))
	}
	return seconds, mebibytes
}

// BenchmarkGroupAndTeamLabels fails if the two labels add more than a fifth to serve's live heap or its CPU time.
// It leaves out the runtime and the API server's wire format, which cost both sides alike and would lower the shares.
func BenchmarkGroupAndTeamLabels(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(50)) // as serve does
	sides := [2]Options{{}, {GroupLabels: []string{corev1.LabelTopologyZone}, TeamLabel: "team"}}
	var seconds [2][]float64
	var mebibytes [2]float64
	for b.Loop() {
		for side, options := range sides {
			took, held := measureServing(b, options)
			seconds[side], mebibytes[side] = append(seconds[side], took...), held
		}
	}
	judge := func(unit string, without, with float64) {
		added := 100 * (with/without - 1)
		b.ReportMetric(without, unit+"-without")
		b.ReportMetric(with, unit+"-with")
		b.ReportMetric(added, unit+"-added-%")
		if added > 20 {
			b.Errorf("%s: %.2f with the labels is %.0f%% more than %.2f without", unit, with, added, without)
		}
	}
	median := func(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
	b.ReportMetric(0, "ns/op")
	judge("MiB", mebibytes[0], mebibytes[1])
	judge("CPU-s", median(seconds[0]), median(seconds[1]))
}
