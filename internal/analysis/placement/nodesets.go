package placement

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// What follows from a node alone is worked out once for the view. A world then corrects it for the few nodes that it
// has changed, so that a simulation of each node in turn does not filter every node again.

// nodeTest reads only a node's own name, labels, taints and kind. What its result means is its caller's affair.
type nodeTest func(*Node) uint8

// testResults has a test's result for each node, as it was after so many of the world's alterations.
type testResults struct {
	byNode      []uint8
	alterations int
}

// testNodes has the result of a test for each node, which must not be changed. The key names the test.
func (w *World) testNodes(key string, test nodeTest) []uint8 {
	known, isCached := w.tested[key]
	if isCached && known.alterations == len(w.altered) {
		return known.byNode
	}
	if !isCached {
		known.byNode = w.testViewNodes(key, test)
	}
	if since := w.altered[known.alterations:]; len(since) > 0 {
		known = testResults{extended(known.byNode, len(w.Nodes)), len(w.altered)}
		for _, node := range since {
			known.byNode[node] = test(&w.Nodes[node])
		}
	}
	w.tested[key] = known
	return known.byNode
}

func (w *World) testViewNodes(key string, test nodeTest) []uint8 {
	results, isCached := w.viewTested[key]
	if !isCached {
		results = make([]uint8, len(w.viewNodes))
		for node := range results {
			results[node] = test(&w.viewNodes[node])
		}
		w.viewTested[key] = results
	}
	return results
}

// extended copies the values of the view's nodes, with room for the added ones.
func extended[T any](ofView []T, nodes int) []T {
	all := make([]T, nodes)
	copy(all, ofView)
	return all
}

// alter records that a node is no longer as the view has it.
func (w *World) alter(node int) *Node {
	w.altered = append(w.altered, node)
	return &w.Nodes[node]
}

// nodeRules is equal for two pods only if FilterNode treats them alike.
func (p *Pod) nodeRules() string {
	spec := &p.Object.Spec
	words := []string{spec.NodeName, strconv.FormatBool(p.UsesVirtualNodes), strconv.Itoa(len(spec.Tolerations))}
	for _, t := range spec.Tolerations {
		words = append(words, t.Key, string(t.Operator), t.Value, string(t.Effect))
	}
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		words = append(words, key, spec.NodeSelector[key])
	}
	if p.nodeAffinity != nil {
		words = append(words, spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.String())
	}
	return strings.Join(words, "\x00")
}

// nodeReasons is every reason that FilterNode gives, after none.
var nodeReasons = []Reason{"", NodeName, Cordoned, Taint, NodeSelector, NodeAffinity, VirtualNode, Reason(amount.Pods)}

// filterNodes has, for each node, the index in nodeReasons of the first thing that is wrong with it.
func (w *World) filterNodes(pod *Pod) []uint8 {
	return w.testNodes("filter\x00"+pod.nodeRules(), func(node *Node) uint8 {
		if node.Removed {
			return uint8(slices.Index(nodeReasons, NodeName))
		}
		if failures := pod.FilterNode(node); len(failures) > 0 {
			return uint8(slices.Index(nodeReasons, failures[0].Reason))
		}
		return 0
	})
}

// Cordon empties no node, but closes it to every pod, even to one that tolerates a cordon.
// The node stays a domain of every topology.
func (w *World) Cordon(node int) {
	w.close(node, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	w.Nodes[node].Cordoned = true
}

// Uncordon undoes Cordon for one of the view's nodes.
func (w *World) Uncordon(node int) {
	n := w.alter(node)
	n.NodeBooks, n.IsLeaving = w.viewNodes[node].NodeBooks, false
}

// Lose is Cordon for a node that has stopped answering, with the taints that it then gets.
func (w *World) Lose(node int) {
	w.close(node,
		corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule},
		corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute})
	w.Nodes[node].Ready = false
}

// close gives the node books of its own, which may then be changed.
func (w *World) close(node int, taints ...corev1.Taint) {
	n := w.alter(node)
	books, facts := *n.NodeBooks, *n.Node
	facts.Taints = slices.Concat(facts.Taints, taints)
	books.Node = &facts
	n.NodeBooks, n.IsLeaving = &books, true
}

// column is one resource on every node, laid out for a quick pass over them.
type column struct {
	resource                 amount.Resource
	allocatable, unrequested []int64
}

func (c *column) set(i int, node *Node) {
	c.unrequested[i] = node.unrequested(c.resource)
}

func (c *column) fill(nodes []Node, from int) {
	for i := from; i < len(nodes); i++ {
		if account := nodes[i].Accounts.Of(c.resource); account != nil {
			c.allocatable[i] = account.Allocatable
		}
		c.set(i, &nodes[i])
	}
}

// columnOf is kept up to date until a node is added.
func (w *World) columnOf(resource amount.Resource) *column {
	for _, c := range w.columns {
		if c.resource == resource {
			return c
		}
	}
	ofView := w.viewColumns[resource]
	if ofView == nil {
		ofView = &column{resource, make([]int64, len(w.viewNodes)), make([]int64, len(w.viewNodes))}
		ofView.fill(w.viewNodes, 0)
		w.viewColumns[resource] = ofView
	}
	c := &column{resource, ofView.allocatable, extended(ofView.unrequested, len(w.Nodes))}
	if len(w.Nodes) > len(w.viewNodes) {
		c.allocatable = extended(c.allocatable, len(w.Nodes))
		c.fill(w.Nodes, len(w.viewNodes))
	}
	for _, node := range w.booked {
		c.set(node, &w.Nodes[node])
	}
	w.columns = append(w.columns, c)
	return c
}
