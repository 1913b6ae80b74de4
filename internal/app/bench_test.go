package app

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

const benchNodes, benchPodsPerNode, benchPools = 5000, 30, 10

// busyCluster is 5,000 nodes in ten pools, two of them tainted, with 150,000 pods.
type busyCluster struct {
	*state.State
	random   *rand.Rand
	readings []kube.Object
	pods     []*corev1.Pod
	// age is a label of each node. To the classes, a node with a new one is as much work as a new node.
	age [benchNodes]int
}

func newBusyCluster(configuration config.Config) *busyCluster {
	c := &busyCluster{State: statetest.Watched(configuration, time.Hour), random: rand.New(rand.NewPCG(1, 2))}
	for size := 1; size <= 8; size++ {
		c.pods = append(
			c.pods,
			fixture.Pod("a/b", "node", fmt.Sprintf("cpu=%dm memory=%dMi", 50*size, 200*size), "memory=2Gi"),
		)
	}
	for node := range benchNodes {
		c.putNode(node)
		for pod := range benchPodsPerNode {
			c.putPod(node, pod)
		}
		reading := fixture.NodeMetrics(fmt.Sprint("node-", node), "cpu=5300m memory=30Gi", time.Now())
		c.readings = append(c.readings, reading)
	}
	return c
}

func (c *busyCluster) putNode(i int) {
	name := fmt.Sprint("node-", i)
	labels := fmt.Sprintf(
		"karpenter.sh/nodepool=pool-%d kubernetes.io/hostname=%s topology.kubernetes.io/zone=zone-%d age=%d",
		i%benchPools,
		name,
		i%3,
		c.age[i],
	)
	for k := range 16 {
		labels += fmt.Sprintf(" example.com/label-%d=value", k)
	}
	node := fixture.Node(
		name,
		labels,
		"cpu=16 memory=64Gi ephemeral-storage=100Gi pods=110",
		"cpu=15890m memory=58Gi ephemeral-storage=90Gi",
	)
	if i%benchPools < 2 {
		node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
	}
	_ = c.Put(kube.Node, node)
}

func (c *busyCluster) putPod(node, i int) {
	pod := c.pods[c.random.IntN(len(c.pods))]
	pod.Namespace, pod.Name, pod.Spec.NodeName = fmt.Sprint(
		"team-",
		(node+i)%100,
	), fmt.Sprint(
		"pod-",
		node,
		"-",
		i,
	), fmt.Sprint(
		"node-",
		node,
	)
	_ = c.Put(kube.Pod, pod)
}

// pass lets 30 seconds go by: a new reading of every node, a heartbeat from a tenth, five
// new nodes, and other pods on one node in every so many.
func (c *busyCluster) pass(every int) {
	_ = c.Replace(kube.NodeMetrics, func(visit func(kube.Object) error) error {
		for _, reading := range c.readings {
			_ = visit(reading)
		}
		return nil
	})
	for node, turn := 0, c.random.IntN(benchNodes); node < benchNodes; node++ {
		if (node+turn)%1000 == 0 {
			c.age[node]++
		}
		if (node+turn)%10 == 0 {
			c.putNode(node)
		}
		if (node+turn)%every == 0 {
			c.putPod(node, c.random.IntN(benchPodsPerNode))
			c.putPod(node, c.random.IntN(benchPodsPerNode))
		}
	}
}

// twentyClasses has four pools, three with a quota. Half the classes have an affinity that every node must be matched with.
func twentyClasses(b *testing.B) config.Config {
	text := "version: 1\nresourcePools:\n"
	for pool := range 4 {
		access := "default: true"
		if pool > 0 {
			access = "quota: {cpu: 100000, memory: 400Ti}"
		}
		text += fmt.Sprintf("- {name: pool-%d, namespace: team-0, %s, classes: [", pool, access)
		for class := range 5 {
			text += fmt.Sprintf(
				"{name: class-%d, default: %t, cpu: %dm, memory: %dGi",
				class,
				class == 0,
				250<<class,
				1+pool+class,
			)
			if (pool+class)%2 == 0 {
				text += ", tolerations: [{key: dedicated}], nodeAffinities: [{key: topology.kubernetes.io/zone, values: [zone-0, zone-1]}]"
			}
			text += "},"
		}
		text += "]}\n"
	}
	parsed, err := config.Parse(strings.NewReader(text))
	if err != nil {
		b.Fatal(err)
	}
	return parsed
}

// BenchmarkClasses times a whole scrape, books included, with no classes and with twenty.
// The two take turns, so that a busy machine slows both alike; added-% is the difference.
func BenchmarkClasses(b *testing.B) {
	cluster := newBusyCluster(twentyClasses(b))
	with := &Cluster{state: cluster.State}
	without := func() collector.Snapshot {
		return collector.Snapshot(figures.Scrape{Books: cluster.View().Books}.Seal())
	}
	collectors := []*collector.Collector{
		collector.New(without, collector.Options{}), collector.New(with.Snapshot, collector.Options{}),
	}
	if got := len(figures.Sealed(with.Snapshot()).Open().Headroom.Classes); got != 20 {
		b.Fatalf("%d classes are counted", got)
	}
	for _, every := range []int{10, 1} {
		b.Run(fmt.Sprintf("pods change on %d%% of nodes", 100/every), func(b *testing.B) {
			var took [2]time.Duration
			for b.Loop() {
				for i, c := range collectors {
					cluster.pass(every)
					start := time.Now()
					if err := c.WriteText(io.Discard); err != nil {
						b.Fatal(err)
					}
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took[0].Seconds()*1000/float64(b.N), "ms/scrape-0-classes")
			b.ReportMetric(took[1].Seconds()*1000/float64(b.N), "ms/scrape-20-classes")
			b.ReportMetric(100*(took[1]-took[0]).Seconds()/took[0].Seconds(), "added-%")
		})
	}
	b.Run("the first count, after a start or a change of the classes", func(b *testing.B) {
		view := cluster.View()
		for b.Loop() {
			new(fit.ClassCounter).Count(view)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/count")
	})
}
