package cost

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// churn changes a small cluster at random. Its nodes are often overcommitted, and often make no sense.
type churn struct {
	*rand.Rand
	ledger *ledger.Ledger
	rules  ledger.Rules
	nodes  map[string]*corev1.Node
	pods   map[string]*corev1.Pod
}

func (c *churn) pick(choices ...string) string { return choices[c.IntN(len(choices))] }

func (c *churn) amounts(scale int64) string {
	text := fmt.Sprintf("cpu=%dm memory=%d ", c.Int64N(scale*1000), c.Int64N(scale<<32))
	text += c.pick("", "", fmt.Sprintf("nvidia.com/gpu=%d ", c.Int64N(scale)))
	text += c.pick("", "", fmt.Sprintf("hugepages-2Mi=%dMi ", c.Int64N(scale<<11)))
	return c.pick(text, text, text, text, text, "", "cpu=3", text+"memory=500Pi")
}

func (c *churn) price() string {
	units := fmt.Sprintf("perCoreHour: %g, perGiBHour: %g", c.Float64(), c.Float64()/7)
	return "{" + c.pick(fmt.Sprintf("perHour: %g", c.Float64()*30), "perHour: 0", units, units+", perGPUHour: 0.95") + "}"
}

func (c *churn) step(t *testing.T) {
	node, id := c.pick("n1", "n2", "n3", "n4"), c.pick("a/", "b/", "c/")+c.pick("1", "2", "3", "4")
	switch roll := c.IntN(20); {
	case roll == 0:
		c.rules = rulesOf(t, fmt.Sprintf("nodePools: [{name: x, price: %s}]\nprices: {instanceTypes: {big: %s}, %s}",
			c.price(), c.price(), c.pick("", "default: "+c.price())))
		c.ledger.SetRules(c.rules)
	case roll == 1:
		delete(c.nodes, node)
		c.ledger.RemoveNode(node)
	case roll < 6:
		labels := c.pick("pool=x ", "pool=y ") + ofType(c.pick("big", "small"))
		c.nodes[node] = fixture.Node(node, labels, c.amounts(8), "")
		c.nodes[node].Status.Allocatable = fixture.Resources(c.amounts(6))
		c.ledger.PutNode(ledger.ShrinkNode(c.nodes[node]))
	case roll < 9:
		gone := fixture.Pod(id, "", "", "")
		delete(c.pods, id)
		c.ledger.RemovePod(gone.Namespace, gone.Name)
	default:
		pod := fixture.Pod(id, c.pick(node, node, node, ""), c.amounts(3), "")
		c.pods[id] = fixture.OwnedBy(c.pick("DaemonSet", "ReplicaSet"), "owner", pod)
		c.ledger.PutPod(kube.FactsOf(pod))
	}
}

func TestPartsAddUpToThePriceAndPodsToTheirParts(t *testing.T) {
	pricedNodes := int64(0)
	for seed := range uint64(40) {
		c := &churn{
			Rand: rand.New(rand.NewPCG(seed, 15)), rules: rulesOf(t, "prices: {"+roundUnits+"}"),
			nodes: map[string]*corev1.Node{}, pods: map[string]*corev1.Pod{},
		}
		c.ledger = ledger.New(c.rules)
		for step := range 100 {
			for range 1 + c.IntN(3) {
				c.step(t)
			}
			books := c.ledger.Books(ledger.Known{Nodes: true, Pods: true})
			for _, node := range books.Nodes {
				checkParts(t, OfNodes(node))
			}
			total := OfNodes(books.Nodes...)
			checkParts(t, total)
			c.checkPods(t, books, total)
			pricedNodes += total.Priced
			if t.Failed() {
				t.Fatalf("seed %d, step %d", seed, step)
			}
		}
	}
	if pricedNodes < 4000 {
		t.Errorf("only %d priced nodes were checked", pricedNodes)
	}
}

func checkParts(t *testing.T, total Total) {
	t.Helper()
	var sum amount.Money
	for _, part := range total.Parts {
		sum += part
	}
	if sum != total.PerHour || slices.Min(total.Parts[:]) < 0 {
		t.Errorf("the parts of %d are %v", total.PerHour, total.Parts)
	}
}

// checkPods holds the running totals to a ledger that has seen no change, to the pods one by one, and to the parts.
func (c *churn) checkPods(t *testing.T, books *ledger.Books, total Total) {
	t.Helper()
	fresh := booksOf(c.rules, slices.Collect(maps.Values(c.nodes)), slices.Collect(maps.Values(c.pods)))
	if diff := cmp.Diff(fresh.Holdings, books.Holdings); diff != "" {
		t.Errorf("the running totals have drifted (-fresh +running):\n%s", diff)
	}
	var namespaces amount.Cost
	for _, holding := range books.Holdings {
		namespaces = namespaces.Plus(holding.Cost)
	}
	var pods []ledger.PodBooks
	for _, pod := range c.pods {
		pods = append(pods, c.ledger.PodBooks(kube.FactsOf(pod)))
	}
	if sum := ledger.SumPods(pods).Cost; sum.PerHour != namespaces.PerHour || sum.Priced != namespaces.Priced {
		t.Errorf("the pods cost %+v, but their namespaces %+v", sum, namespaces)
	}
	// Each request of each pod is rounded to a billionth, and a float64 holds 15 digits.
	rounding := amount.Money(4*len(pods)) + total.PerHour/1e14
	if off := namespaces.PerHour - total.Parts[DaemonSets] - total.Parts[Workloads]; max(off, -off) > rounding {
		t.Errorf("the namespaces cost %d, but the parts are %v", namespaces.PerHour, total.Parts)
	}
}
