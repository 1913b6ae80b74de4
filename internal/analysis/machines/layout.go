package machines

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// ByALoss is the limit of an option that has more nodes than its pods fill.
const ByALoss scheduler.Reason = "survive"

// RulesWorsenLoss is the cause for a loss that no number of new nodes keeps as it is today.
const RulesWorsenLoss finding.Cause = "rules_worsen_loss"

// Layout is the proof of an option.
type Layout struct {
	// Nodes has only the pods that come with every node. The spare ones are last, and join after the moves.
	Nodes []*ledger.NodeBooks
	// Moves pass the scheduler's filters in this order, with the pool's present nodes deleted.
	Moves []eviction.Move
}

// layOut names a packing's nodes, and adds the spare ones that a loss needs. It returns the findings about losses.
func (r *repacker) layOut(p *packing) (*Layout, finding.List) {
	var templates []scaleup.Template
	for _, node := range p.used {
		templates = append(templates, p.Added[node])
	}
	if r.guard != nil {
		templates = withAmpleSpares(templates, p.Templates[:r.zones])
	}
	layout, podsOn := &Layout{Nodes: r.emptyNodes(templates)}, make([][]*kube.PodFacts, len(templates))
	done := make([]int, len(r.demands))
	for _, placed := range p.Placed {
		at, _ := slices.BinarySearch(p.used, placed.Node)
		for range placed.Count {
			pod := r.demands[placed.Demand].Replaces[done[placed.Demand]]
			podsOn[at], done[placed.Demand] = append(podsOn[at], pod), done[placed.Demand]+1
			layout.Moves = append(layout.Moves,
				eviction.Move{Namespace: pod.Namespace, Pod: pod.Name, From: pod.Node, To: layout.Nodes[at].Name})
		}
	}
	if r.guard == nil {
		return layout, nil
	}
	nodes, losses := r.nodesToSurvive(r.viewsOf(layout.Nodes, podsOn), layout.Nodes, len(p.used))
	layout.Nodes = slices.Clone(layout.Nodes[:nodes])
	return layout, losses
}

// withAmpleSpares adds more nodes than any loss could need, each in the zone that has the fewest so far.
func withAmpleSpares(templates, ofEachZone []scaleup.Template) []scaleup.Template {
	choices := slices.Clone(ofEachZone)
	inZone, spares := map[string]int{}, map[scaleup.Template]int{}
	for _, t := range templates {
		if inZone[t.Zone]++; !slices.Contains(choices, t) {
			choices = append(choices, t)
		}
	}
	for range len(templates) + 2*len(choices) {
		t := slices.MinFunc(choices, func(a, b scaleup.Template) int {
			return cmp.Or(inZone[a.Zone]-inZone[b.Zone], spares[a]-spares[b])
		})
		templates, inZone[t.Zone], spares[t] = append(templates, t), inZone[t.Zone]+1, spares[t]+1
	}
	return templates
}

func (r *repacker) emptyNodes(templates []scaleup.Template) (nodes []*ledger.NodeBooks) {
	s := r.snapshot
	defer s.Revert(s.Mark())
	for _, t := range templates {
		node := r.catalog.Add(s, t)
		nodes = append(nodes, s.Nodes[node].NodeBooks)
	}
	return nodes
}

// viewsOf returns the cluster with the first so many of some new nodes in place of the pool's.
func (r *repacker) viewsOf(empty []*ledger.NodeBooks, podsOn [][]*kube.PodFacts) func(nodes int) *state.View {
	view := r.snapshot.View
	filled, pods := make([]*ledger.NodeBooks, len(empty)), make([][]*kube.PodFacts, len(empty))
	for i, node := range empty {
		for _, pod := range slices.Concat(eviction.PodsThat(view.Pods[node.CopyOf], eviction.Stays), podsOn[i]) {
			pod = new(*pod)
			pod.Node, pods[i] = node.Name, append(pods[i], pod)
		}
		// The order of a node's pods is the order in which a loss meets them.
		slices.SortFunc(pods[i], kube.ComparePods)
		filled[i] = node.WithPods(pods[i])
	}
	return func(count int) *state.View {
		nodes := slices.DeleteFunc(slices.Clone(view.Books.Nodes), func(node *ledger.NodeBooks) bool {
			return node.Pool == r.pool.Name
		})
		byNode := maps.Clone(view.Pods)
		for _, node := range r.pool.Nodes {
			delete(byNode, node.Name)
		}
		for i, node := range filled[:count] {
			nodes, byNode[node.Name] = append(nodes, node), pods[i]
		}
		slices.SortFunc(nodes, func(a, b *ledger.NodeBooks) int { return cmp.Compare(a.Name, b.Name) })
		return view.WithNodes(nodes, byNode)
	}
}

// nodesToSurvive finds how few of some ample nodes, of which the first have the pods, make no loss worse.
func (r *repacker) nodesToSurvive(
	viewOf func(nodes int) *state.View, ample []*ledger.NodeBooks, packed int,
) (int, finding.List) {
	floor, spares := sync.OnceValue(func() *state.View { return viewOf(len(ample)) }), slices.Clone(ample[packed:])
	slices.Reverse(spares)
	found := r.guard.Most(survival.Search{
		Nodes: len(spares), Guess: r.guard.Guess(floor(), spares), ClusterSize: packed, Floor: floor,
		Without: func(count int) *state.View { return viewOf(len(ample) - count) },
	})
	if found.Result == nil {
		found.Result = r.guard.Check(floor(), floor)
	}
	return len(ample) - found.Good, r.guard.Findings(found.Result, RulesWorsenLoss)
}

// guardAgainstLosses makes every option bear what the question asks.
func (r *repacker) guardAgainstLosses(guard *survival.Guard) {
	r.guard = guard
	for _, resource := range []amount.Resource{amount.CPU, amount.Memory} {
		r.neededForLoss[resource] = guard.RoomNeeded(r.pool.Nodes, resource)
	}
}

// fewestLikely is the lowerBound, or what the sums of a loss call for. That is an estimate, and so is taken low.
func (r *repacker) fewestLikely(size *machineSize) int {
	const margin = 0.95
	nodes, _ := r.lowerBound(size)
	for resource, needed := range r.neededForLoss {
		nodes = max(nodes, int(min(math.Ceil(margin*needed/float64(max(r.usable(size, resource), 1))),
			float64(len(r.pods)))))
	}
	return nodes
}

// steps is the work so far.
func (r *repacker) steps() int64 {
	if r.guard == nil {
		return r.snapshot.Budget.Spent()
	}
	return r.snapshot.Budget.Spent() + r.guard.Steps()
}
