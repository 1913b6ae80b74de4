package ledger

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// history applies random changes to a ledger and to a plain model of the cluster.
type history struct {
	testLedger
	*rand.Rand
	nodePool map[string]string
	podsNow  map[string]*corev1.Pod
}

func (h *history) node(name string) *corev1.Node {
	return fixture.Node(name, "pool="+h.nodePool[name], "cpu=4 pods=9", "")
}

func (h *history) step() {
	node, id := fmt.Sprint("n", h.IntN(4)), fmt.Sprintf("ns%d/p%d", h.IntN(2), h.IntN(6))
	switch h.IntN(10) {
	case 0, 1:
		h.nodePool[node] = fmt.Sprint("pool", h.IntN(2))
		h.nodes(h.node(node))
	case 2:
		delete(h.nodePool, node)
		h.RemoveNode(node)
	case 3:
		delete(h.podsNow, id)
		h.RemovePod(id[:3], id[4:])
	case 4: // a relist, which finds that a pod and a node went unseen
		delete(h.podsNow, id)
		delete(h.nodePool, node)
		var pods []*kube.PodFacts
		var nodes []*Node
		for _, pod := range h.podsNow {
			pods = append(pods, kube.FactsOf(pod))
		}
		for name := range h.nodePool {
			nodes = append(nodes, ShrinkNode(h.node(name)))
		}
		h.ReplacePods(slices.Values(pods))
		h.ReplaceNodes(nodes)
	default:
		if h.IntN(4) == 0 {
			node = ""
		}
		pod := fixture.Pod(id, node, fmt.Sprintf("cpu=%dm", h.IntN(3)*h.IntN(900)), "")
		pod.CreationTimestamp = metav1.NewTime(noon.Add(time.Duration(h.IntN(3)) * time.Second))
		if h.podsNow[id] = pod; h.IntN(8) == 0 {
			pod.Status.Phase = corev1.PodSucceeded
			delete(h.podsNow, id)
		}
		h.pods(pod)
	}
}

// recount adds the model up from nothing.
func (h *history) recount() map[string]int64 {
	sums := map[string]int64{}
	for node, pool := range h.nodePool {
		sums["node "+node+" in "+pool], sums["pool "+pool] = 0, 0
	}
	for _, pod := range h.podsNow {
		cpu := pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue()
		if pool, ok := h.nodePool[pod.Spec.NodeName]; ok {
			sums["node "+pod.Spec.NodeName+" in "+pool] += cpu
			sums["pool "+pool] += cpu
			sums["holding "+pod.Namespace+" "+pool] += cpu
		} else if pod.Spec.NodeName == "" {
			sums["pending "+pod.Namespace] += cpu
			if oldest, ok := sums["oldest "+pod.Namespace]; !ok || pod.CreationTimestamp.Unix() < oldest {
				sums["oldest "+pod.Namespace] = pod.CreationTimestamp.Unix()
			}
		}
	}
	return sums
}

func figuresOf(books *Books) map[string]int64 {
	sums := map[string]int64{}
	for _, node := range books.Nodes {
		sums["node "+node.Name+" in "+node.Pool] = node.Accounts.Of(amount.CPU).Requested.Value
	}
	for _, pool := range books.Pools {
		sums["pool "+pool.Name] = pool.Accounts.Of(amount.CPU).Requested.Value
	}
	for _, holding := range books.Holdings {
		sums["holding "+holding.Namespace+" "+holding.Pool] = DemandOf(holding.Demands, amount.CPU).Requested.Value
	}
	for _, queue := range books.Queues {
		sums["pending "+queue.Namespace] = DemandOf(queue.Demands, amount.CPU).Requested.Value
		sums["oldest "+queue.Namespace] = queue.Oldest.Value
	}
	return sums
}

// Pods come before their node and outlive it, names are used again, and nodes change pool.
func TestRunningTotalsEqualARecountAfterAnyHistory(t *testing.T) {
	for seed := range uint64(50) {
		h := &history{newTestLedger(t), rand.New(rand.NewPCG(seed, 0)), map[string]string{}, map[string]*corev1.Pod{}}
		for step := 0; step < 200 && !t.Failed(); step++ {
			earlier := h.Books(everything)
			before := figuresOf(earlier)
			h.step()
			if got, want := figuresOf(h.Books(everything)), h.recount(); !maps.Equal(got, want) {
				equal(t, fmt.Sprintf("seed %d, step %d", seed, step), got, want)
			}
			if !maps.Equal(figuresOf(earlier), before) {
				t.Fatalf("seed %d, step %d changed a snapshot taken before it", seed, step)
			}
		}
		h.ReplacePods(slices.Values([]*kube.PodFacts{}))
		h.ReplaceNodes(nil)
		equal(
			t,
			"entries left in an empty ledger",
			len(h.Ledger.nodes)+len(h.namespaces)+len(h.holdings)+len(h.queues),
			0,
		)
	}
}
