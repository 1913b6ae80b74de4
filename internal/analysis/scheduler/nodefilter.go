package scheduler

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// VirtualNode is the reason of a node that stands for a service.
const VirtualNode Reason = "virtual_node"

// The causes of a node whose free room is not real.
const (
	NodeIsClosed  finding.Cause = "node_is_closed"
	NodeIsFargate finding.Cause = "node_is_fargate"
	NodeIsVirtual finding.Cause = "node_is_virtual"
)

// nodeFilter is the checks that read only the node itself, such as those of taints.go and nodeaffinity.go.
// They run once for each node and each set of rules, however many pods have those.
type nodeFilter struct {
	stateless
	cycle *Cycle
	// failed has, for each node, the index in nodeReasons of the first thing that is wrong with it.
	failed []uint8
}

// nodeReasons is every reason that FilterNode gives, after none.
var nodeReasons = []Reason{"", NodeName, Cordoned, Taint, NodeSelector, NodeAffinity, VirtualNode, Reason(amount.Pods)}

func newNodeFilter(c *Cycle) nodeFilter {
	return nodeFilter{cycle: c, failed: c.snapshot.filterNodes(c.pod)}
}

func (s *Snapshot) filterNodes(pod *Pod) []uint8 {
	return s.testNodes(pod.nodeRules, func(node *Node) uint8 {
		if failures := pod.FilterNode(node); len(failures) > 0 {
			return uint8(slices.Index(nodeReasons, failures[0].Reason))
		}
		return 0
	})
}

func (f *nodeFilter) passes(node int) bool { return f.failed[node] == 0 }

func (f *nodeFilter) room(node int, _ int64) (int64, Status) {
	if f.passes(node) {
		return math.MaxInt64, Status{}
	}
	return 0, Status{nodeReasons[f.failed[node]], OfNode}
}

func (f *nodeFilter) explain(node int) []Failure {
	return f.cycle.pod.FilterNode(&f.cycle.snapshot.Nodes[node])
}

// FilterNode lists what is wrong with a node itself: what MatchNode finds, and a node whose free room is not real.
func (p *Pod) FilterNode(node *Node) []Failure {
	if node.IsClosed || node.Removed {
		return failure(Cordoned, OfNode, NodeIsClosed.With())
	}
	found := p.MatchNode(node)
	switch {
	case node.Fargate:
		return append(found, failure(Reason(amount.Pods), OfNode, NodeIsFargate.With())...)
	case node.Virtual && !p.usesVirtualNodes && len(found) == 0:
		return failure(VirtualNode, OfNode, NodeIsVirtual.With())
	}
	return found
}

// MatchNode checks the node's name, cordon, taints and labels. It does not read
// Ready: the scheduler knows of that only through taints, which a pod may tolerate.
func (p *Pod) MatchNode(node *Node) []Failure {
	if found := p.matchName(node); found != nil {
		return found
	}
	found := p.MatchTaints(node)
	if p.SelectsNodes() {
		found = append(found, p.MatchLabels(node.asObject())...)
	}
	return found
}

// describeNodeRules has all that FilterNode reads of the pod.
func (p *Pod) describeNodeRules() string {
	c := p.constraints
	words := []string{p.Facts.Node, strconv.FormatBool(p.usesVirtualNodes), strconv.Itoa(len(c.Tolerations))}
	for _, t := range c.Tolerations {
		words = append(words, t.Key, string(t.Operator), t.Value, string(t.Effect))
	}
	if len(c.NodeSelector) > 0 {
		for _, key := range slices.Sorted(maps.Keys(c.NodeSelector)) {
			words = append(words, key, c.NodeSelector[key])
		}
	}
	if c.NodeAffinity != nil {
		words = append(words, c.NodeAffinity.String())
	}
	// Most pods have the same, and a large question holds many.
	return unique.Make(strings.Join(words, "\x00")).Value()
}
