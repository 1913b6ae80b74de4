package scheduler

import (
	"math"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The reason and causes of a node that would leave all of a workload's pods in one place.
const (
	Redundancy Reason = "redundancy"

	NeedsTwoNodes finding.Cause = "needs_two_nodes"
	NeedsTwoZones finding.Cause = "needs_two_zones"
)

// workload is some of the view's pods that are on several nodes.
type workload struct {
	pods         []*kube.PodFacts
	isInTwoZones bool
}

// KeepRedundant keeps the replacements of each list of the view's pods on two Ready nodes, and in two zones, if the
// pods are so in the view. The scheduler has no such filter: it is for a plan. It holds for every fork.
func (s *Snapshot) KeepRedundant(workloads [][]*kube.PodFacts) {
	s.workloadOf = map[*kube.PodFacts]*workload{}
	for _, pods := range workloads {
		var today footprint
		for _, pod := range pods {
			if node, isKnown := s.NodeIndex(pod.Node); isKnown {
				today.add(&s.viewNodes[node])
			}
		}
		w := &workload{pods: pods, isInTwoZones: today.zones.areSeveral}
		for i := 0; i < len(pods) && today.nodes.areSeveral; i++ {
			s.workloadOf[pods[i]] = w
		}
	}
}

// footprint is where some pods are.
type footprint struct {
	pods         int
	nodes, zones places
}

// places tells none from one, and one from several.
type places struct {
	first      string
	areSeveral bool
}

func (p places) with(name string) places {
	switch {
	case p.first == "":
		p.first = name
	case name != "" && name != p.first:
		p.areSeveral = true
	}
	return p
}

func (f *footprint) add(node *Node) {
	if f.pods++; node.Ready {
		f.nodes, f.zones = f.nodes.with(node.Name), f.zones.with(node.Zone)
	}
}

func (w *workload) isRedundantIn(f footprint) bool {
	return f.nodes.areSeveral && (f.zones.areSeveral || !w.isInTwoZones)
}

// redundancyFilter restricts only the last of a workload's pods to get a node, so the pods may come in any order.
type redundancyFilter struct {
	snapshot *Snapshot
	workload *workload
	others   footprint
}

func newRedundancyFilter(c *Cycle) Filter {
	s, w := c.snapshot, c.pod.workload
	if w == nil {
		return nil
	}
	var others footprint
	for _, node := range s.replaced[w] {
		if others.add(&s.Nodes[node]); w.isRedundantIn(others) {
			return nil
		}
	}
	for _, pod := range w.pods {
		if node, isKnown := s.NodeOf(pod); isKnown && !s.Nodes[node].Removed && !s.removed[pod] {
			if others.add(&s.Nodes[node]); w.isRedundantIn(others) {
				return nil
			}
		}
	}
	return &redundancyFilter{snapshot: s, workload: w, others: others}
}

func (f *redundancyFilter) room(node int, _ int64) (int64, Status) {
	with := f.others
	if with.add(&f.snapshot.Nodes[node]); f.workload.isRedundantIn(with) {
		return math.MaxInt64, Status{}
	}
	return int64(max(len(f.workload.pods)-with.pods, 0)), Status{Reason: Redundancy}
}

func (f *redundancyFilter) explain(int) []Failure {
	if f.workload.isInTwoZones {
		return failure(Redundancy, OfLoad, NeedsTwoZones.With())
	}
	return failure(Redundancy, OfLoad, NeedsTwoNodes.With())
}

func (f *redundancyFilter) reserve(node int) func() {
	s, others, nodes := f.snapshot, f.others, f.snapshot.replaced[f.workload]
	if f.workload.isRedundantIn(others) {
		return nil
	}
	f.others.add(&s.Nodes[node])
	s.replaced[f.workload] = append(slices.Clip(nodes), node)
	s.onRevert(func() { s.replaced[f.workload] = nodes })
	return func() { f.others = others }
}

func (f *redundancyFilter) couple(c *coupling) { c.isContested, c.irregular = true, true }
