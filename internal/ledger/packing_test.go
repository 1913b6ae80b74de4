package ledger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func (l testLedger) packing() Packing { return l.Packings(l.Books(everything))[0] }

func describePacking(p Packing) string {
	text := fmt.Sprint(p.SpareNodes, " spare")
	for _, unplaced := range p.Unplaced {
		if unplaced.Pods != amount.Some(0) {
			text += fmt.Sprintf(", %s lack %s", unplaced.Pods.Human(amount.Pods), unplaced.Resource)
		}
	}
	return text
}

func TestPacking(t *testing.T) {
	// Each node has 4 cores, 8Gi and a GPU. It is given as its pods, and as the words that say what else is so of it.
	for name, c := range map[string]struct {
		nodes []string
		want  string
	}{
		"the sum has room, and no node has":     {[]string{"cpu=2500m", "cpu=2500m", "cpu=2500m", "cpu=2500m"}, "0 spare, 1 lack cpu"},
		"pods that just fit in pairs":           {[]string{"cpu=2", "cpu=2", "cpu=2", "cpu=2"}, "2 spare"},
		"one node can go, and another cannot":   {[]string{"cpu=3", "cpu=1500m", "cpu=1500m"}, "1 spare, 1 lack cpu"},
		"memory is free where cpu is not":       {[]string{"cpu=1,memory=5Gi", "cpu=4", "memory=4Gi", "memory=4Gi"}, "2 spare, 1 lack memory"},
		"a device":                              {[]string{"a.io/gpu=1", "a.io/gpu=1"}, "0 spare, 1 lack a.io/gpu"},
		"the large hole is kept":                {[]string{"cpu=1500m cpu=1 cpu=1", "daemon:cpu=2", "daemon:cpu=2500m"}, "2 spare"},
		"the last node stays":                   {[]string{"", ""}, "1 spare"},
		"an only node":                          {[]string{"daemon:cpu=1"}, "0 spare"},
		"the control plane stays":               {[]string{"control-plane", "control-plane", "control-plane"}, "0 spare"},
		"a DaemonSet's pod takes room and ends": {[]string{"daemon:cpu=3 cpu=1", "daemon:cpu=3 cpu=1"}, "0 spare, 1 lack cpu"},
		"a cordoned node's pods need room":      {[]string{"cordoned cpu=3", "cpu=2", ""}, "0 spare, 1 lack cpu"},
		"a taint keeps other nodes' pods away":  {[]string{"cpu=1", "tainted"}, "1 spare, 1 lack cpu"},
		"a taint that both have":                {[]string{"tainted cpu=1", "tainted cpu=1"}, "1 spare"},
	} {
		l := newTestLedger(t)
		for n, words := range c.nodes {
			node := fixture.Node(fmt.Sprint("n", n), "pool=p", "cpu=4 memory=8Gi pods=9 a.io/gpu=1", "")
			for i, word := range strings.Fields(words) {
				requests, isDaemon := strings.CutPrefix(strings.ReplaceAll(word, ",", " "), "daemon:")
				id := fmt.Sprint("x/", n, "-", i)
				switch {
				case word == "cordoned":
					node.Spec.Unschedulable = true
				case word == "tainted":
					node.Spec.Taints = []corev1.Taint{{Key: "team", Effect: corev1.TaintEffectNoSchedule}}
				case word == "control-plane":
					node.Labels["node-role.kubernetes.io/control-plane"] = ""
				case isDaemon:
					l.pods(fixture.OwnedBy("DaemonSet", "agent", fixture.Pod(id, node.Name, requests, "")))
				default:
					l.pods(fixture.Pod(id, node.Name, requests, ""))
				}
			}
			l.nodes(node)
		}
		equal(t, name, describePacking(l.packing()), c.want)
	}
}

func TestAPackingFollowsPodsAndNodes(t *testing.T) {
	l := newTestLedger(t)
	node := func(name, pool string) *corev1.Node { return fixture.Node(name, "pool="+pool, "cpu=4 pods=9", "") }
	want := func(what, packing string) { equal(t, what, describePacking(l.packing()), packing) }
	l.nodes(node("a", "p"), node("b", "p"))
	l.pods(fixture.Pod("x/a", "a", "cpu=3", ""))
	want("at first", "1 spare")
	l.pods(fixture.Pod("x/b", "b", "cpu=2", ""))
	want("with a new pod", "0 spare, 1 lack cpu")
	l.pods(fixture.Pod("x/b", "b", "cpu=1", ""))
	want("with that resized", "1 spare")
	l.nodes(node("c", "p"))
	want("with a new node", "2 spare")
	l.nodes(node("c", "q"))
	want("with that in another pool", "1 spare")
	l.pods(fixture.Pod("x/b", "b", "cpu=2", ""))
	want("with the pod large again", "0 spare, 1 lack cpu")
	l.RemovePod("x", "b")
	want("without it", "1 spare")
	equal(t, "with pods unknown", len(l.Packings(l.Books(Known{Nodes: true}))), 0)
}

func TestALargePoolIsPackedAtEverySoManyCalls(t *testing.T) {
	l := newTestLedger(t)
	l.nodes(fixture.Node("a", "pool=p", "cpu=4 pods=99999", ""), fixture.Node("b", "pool=p", "cpu=4 pods=99999", ""))
	pod := *kube.FactsOf(fixture.Pod("x/p", "a", "", ""))
	for i := range 2 * podsPerCall {
		pod.Name = fmt.Sprint(i)
		l.PutPod(&pod)
	}
	equal(t, "the first is never put off", describePacking(l.packing()), "1 spare")
	l.packing()
	l.pods(fixture.Pod("x/a", "a", "cpu=3", ""), fixture.Pod("x/b", "b", "cpu=3", ""))
	for _, want := range []string{"1 spare", "1 spare", "0 spare, 1 lack cpu"} {
		equal(t, "after a change", describePacking(l.packing()), want)
	}
}

// canPlace tries every way to put the pods, each a cpu and a memory request, into the holes.
func canPlace(pods, holes [][2]int) bool {
	if len(pods) == 0 {
		return true
	}
	for i, hole := range holes {
		holes[i] = [2]int{hole[0] - pods[0][0], hole[1] - pods[0][1]}
		fits := min(holes[i][0], holes[i][1]) >= 0 && canPlace(pods[1:], holes)
		if holes[i] = hole; fits {
			return true
		}
	}
	return false
}

func TestAPackingPromisesNothingThatAFullSearchDenies(t *testing.T) {
	const pools = 500
	var tight, missedLosses, missedSpares int
	for seed := range uint64(pools) {
		random, l := rand.New(rand.NewPCG(seed, 24)), newTestLedger(t)
		count := 2 + random.IntN(4)
		pods, holes := make([][][2]int, count), make([][2]int, count)
		for n := range count {
			name, hole := fmt.Sprint("n", n), [2]int{8 << random.IntN(2), 16}
			l.nodes(fixture.Node(name, "pool=p", fmt.Sprintf("cpu=%d memory=%d pods=99", hole[0], hole[1]), ""))
			for i := range random.IntN(4) {
				if pod := [2]int{1 + random.IntN(6), 1 + random.IntN(8)}; pod[0] <= hole[0] && pod[1] <= hole[1] {
					l.pods(fixture.Pod(fmt.Sprint("x/", n, "-", i), name, fmt.Sprintf("cpu=%d memory=%d", pod[0], pod[1]), ""))
					pods[n], hole = append(pods[n], pod), [2]int{hole[0] - pod[0], hole[1] - pod[1]}
				}
			}
			holes[n] = hole
		}
		canLoseAny, mostSpare := true, 0
		for gone := 1; gone < 1<<count-1; gone++ {
			var moved, left [][2]int
			for n := range count {
				if gone>>n&1 == 1 {
					moved = append(moved, pods[n]...)
				} else {
					left = append(left, holes[n])
				}
			}
			if canPlace(moved, left) {
				mostSpare = max(mostSpare, count-len(left))
			} else if len(left) == count-1 {
				canLoseAny = false
			}
		}
		got := l.packing()
		saysCanLose := !slices.ContainsFunc(got.Unplaced, func(u UnplacedPods) bool { return u.Pods != amount.Some(0) })
		if saysCanLose && !canLoseAny || int(got.SpareNodes) > mostSpare {
			t.Fatalf("seed %d: %s, but %d are spare, and any can be lost: %t", seed, describePacking(got), mostSpare, canLoseAny)
		}
		if !canLoseAny {
			tight++
		} else if !saysCanLose {
			missedLosses++
		}
		if int(got.SpareNodes) < mostSpare {
			missedSpares++
		}
	}
	t.Logf("of %d pools, %d cannot lose a node; %d more are said not to, and %d have a spare node more", pools, tight, missedLosses, missedSpares)
	if tight < pools/10 || missedLosses > pools/100 || missedSpares > pools/10 {
		t.Fail()
	}
}

// largePool has 5,000 nodes of 16 cores, each with 30 pods, in so many pools and sizes of pod.
func largePool(pools, sizes, meanMillicores int) *Ledger {
	l, random := New(Rules{PoolLabels: []string{"pool"}}), rand.New(rand.NewPCG(1, 2))
	var shapes []*kube.PodFacts
	for range sizes {
		requests := fmt.Sprintf("cpu=%dm memory=%dMi", 1+random.IntN(2*meanMillicores), 1+random.IntN(3000))
		shapes = append(shapes, kube.FactsOf(fixture.Pod("x/p", "n", requests, "")))
	}
	for n := range 5000 {
		name := fmt.Sprint("n", n)
		l.PutNode(ShrinkNode(fixture.Node(name, fmt.Sprint("pool=p", n%pools), "cpu=16 memory=64Gi ephemeral-storage=99Gi pods=110", "")))
		for i := range 30 {
			pod := *shapes[random.IntN(sizes)]
			pod.Name, pod.Node = fmt.Sprint(n, "-", i), name
			l.PutPod(&pod)
		}
	}
	return l
}

// BenchmarkPackings packs every pool, as one scrape in ten does at this size.
func BenchmarkPackings(b *testing.B) {
	for _, c := range []struct{ pools, sizes, meanMillicores int }{{40, 8, 300}, {40, 500, 400}, {1, 500, 400}, {1, 3000, 520}} {
		b.Run(fmt.Sprintf("%+v", c), func(b *testing.B) {
			l := largePool(c.pools, c.sizes, c.meanMillicores)
			books := l.Books(everything)
			for b.Loop() {
				clear(l.packings.byPool)
				l.Packings(books)
			}
			cpu := books.Pools[0].Accounts.Of(amount.CPU)
			b.Logf("%s of cpu is requested: %s", cpu.Ratio(Requested, OfAllocatable), describePacking(l.Packings(books)[0]))
		})
	}
}
