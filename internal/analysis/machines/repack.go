package machines

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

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

// Why a type does not hold the pods, and which rules no type could meet.
const (
	PodIsTooLarge    finding.Cause = "pod_is_too_large"
	PodIsOverCeiling finding.Cause = "pod_is_over_ceiling"
	NoNewNodeTakes   finding.Cause = "no_new_node_takes"
	RulesLeftOut     finding.Cause = "rules_left_out"
)

// repacker packs one pool's pods on new nodes. The other pools' pods stay, and count for spread and affinity.
type repacker struct {
	Question
	pool *ledger.PoolBooks
	// guard is nil if nothing is to be survived.
	guard *survival.Guard
	// snapshot lacks the pool's nodes, and the others are closed.
	snapshot *scheduler.Snapshot
	catalog  *scaleup.Catalog
	pods     []*kube.PodFacts
	demands  []scheduler.Demand
	// templates starts with one for each of the pool's zones. The rest are for pods that need a node unlike those.
	templates []scaleup.Template
	zones     int
	// requested is the pods' sum, largest the pod that asks for most, and overhead what comes with each node.
	requested, overhead map[amount.Resource]int64
	largest             map[amount.Resource]*kube.PodFacts
	// spreadsOverZones keeps every zone in the pool, since spread would else be met by having only one.
	spreadsOverZones bool
	// spreadsOtherwise says that a node which is added late could make an earlier placement break a constraint.
	spreadsOtherwise bool
	// selectedLabels lists the node labels that the pods select by.
	selectedLabels []string
	// neededForLoss is about what the new nodes must offer for the loss of a zone.
	neededForLoss map[amount.Resource]float64

	gaps finding.List
}

func newRepacker(ctx context.Context, view *state.View, pool *ledger.PoolBooks, question Question) *repacker {
	s := scheduler.NewSnapshot(ctx, view)
	s.LimitRequests(question.MaxRequested)
	question.Survive.KeepRedundant(s)
	r := &repacker{
		Question: question, pool: pool, neededForLoss: map[amount.Resource]float64{},
		snapshot: s, catalog: scaleup.NewCatalog(view), requested: map[amount.Resource]int64{},
		overhead: map[amount.Resource]int64{}, largest: map[amount.Resource]*kube.PodFacts{},
	}
	for i, node := range view.Books.Nodes {
		if node.Pool != pool.Name {
			s.Close(i)
			continue
		}
		s.RemoveNode(i)
		// Whoever made a pod with no controller will want it on the new nodes too.
		r.pods = append(r.pods, eviction.PodsThat(view.Pods[node.Name], eviction.Moves, eviction.IsLost)...)
	}
	r.demands = s.Replacements(r.pods)
	r.findSpread()
	if r.findTemplates(pool.Name); len(r.templates) == 0 {
		return r
	}
	for _, account := range pool.Accounts {
		r.addUp(account.Resource)
	}
	r.loosenTiedPods()
	return r
}

func (r *repacker) findTemplates(pool string) {
	var pods []*scheduler.Pod
	for _, demand := range r.demands {
		pods = append(pods, demand.Pod)
	}
	r.selectedLabels, _ = scaleup.Selected(r.snapshot, pods)
	shapes, nodes := slices.Clone(r.catalog.Shapes(r.selectedLabels...)), r.snapshot.View.Books.Nodes
	// Nodes whose DaemonSets have all started come first.
	slices.SortStableFunc(shapes, func(a, b scaleup.Template) int {
		byPods := cmp.Compare(scaleup.Overhead(nodes[b.Like], amount.Pods),
			scaleup.Overhead(nodes[a.Like], amount.Pods))
		return cmp.Or(byPods, a.Like-b.Like)
	})
	var others []scaleup.Template
	for _, t := range shapes {
		switch {
		case r.catalog.Pool(t) != pool:
		case slices.ContainsFunc(r.templates, func(known scaleup.Template) bool { return known.Zone == t.Zone }):
			others = append(others, t)
		default:
			r.templates = append(r.templates, t)
		}
	}
	r.zones, r.templates = len(r.templates), append(r.templates, others...)
}

func (r *repacker) findSpread() {
	for _, pod := range r.pods {
		for _, c := range cmp.Or(pod.Details.Constraints, &kube.Constraints{}).Spread {
			switch {
			case c.WhenUnsatisfiable == corev1.ScheduleAnyway:
			case kube.StableLabel(c.TopologyKey) == corev1.LabelTopologyZone:
				r.spreadsOverZones = true
			default:
				r.spreadsOtherwise = true
			}
		}
	}
}

func (r *repacker) addUp(resource amount.Resource) {
	var most int64
	for _, pod := range r.pods {
		request := pod.Takes(resource)
		r.requested[resource] = amount.Add(r.requested[resource], request)
		if request > most {
			most, r.largest[resource] = request, pod
		}
	}
	r.overhead[resource] = math.MaxInt64
	for _, template := range r.templates[:r.zones] {
		r.overhead[resource] = min(r.overhead[resource],
			scaleup.Overhead(r.snapshot.Nodes[template.Like].NodeBooks, resource))
	}
}

// packing is the pool's pods on one type.
type packing struct {
	*scheduler.Run
	scaleup.Packer
	// used lists the nodes that have a pod.
	used []int
}

// pack starts with so many nodes, and adds one whenever a pod fits on none.
func (r *repacker) pack(size *machineSize, policy scheduler.Policy, nodes int) *packing {
	if r.spreadsOverZones {
		nodes = max(nodes, r.zones)
	}
	templates, machine := slices.Clone(r.templates), size.machine()
	for i := range templates {
		templates[i].Machine = machine
	}
	var opened []scaleup.Template
	for i := range nodes {
		opened = append(opened, templates[i%r.zones])
	}
	limitedBy := scheduler.TopologySpread
	for round := 0; ; round++ {
		p := r.packOn(opened, scaleup.Packer{Templates: templates, Policy: policy, LimitedBy: limitedBy},
			r.demandsOn(size))
		if !r.spreadsOtherwise || len(p.Unscheduled) > 0 || len(p.Added) == len(opened) {
			return p
		}
		// The moves must hold with every node there from the start. A large pool gets more each time, to end sooner.
		opened, limitedBy = nil, p.LimitedBy
		for _, node := range slices.Sorted(maps.Keys(p.Added)) {
			opened = append(opened, p.Added[node])
		}
		opened = append(opened, opened[:min(round*len(opened)/200, len(opened))]...)
	}
}

func (r *repacker) packOn(opened []scaleup.Template, packer scaleup.Packer, demands []scheduler.Demand) *packing {
	s := r.snapshot
	defer s.Revert(s.Mark())
	s.Budget.Renew()
	p := &packing{Packer: packer}
	p.Catalog, p.EvensZones, p.FirstNode = r.catalog, true, len(s.Nodes)
	for _, t := range opened {
		p.Open(s, t)
	}
	p.Run = p.Pack(s, demands)
	used := sets.New[int]()
	for _, placed := range p.Placed {
		used.Insert(placed.Node)
	}
	p.used = sets.List(used)
	return p
}

// demandsOn lets a pod that is over the ceiling by itself keep a node of today's type, as it would in shrink.
func (r *repacker) demandsOn(size *machineSize) []scheduler.Demand {
	if !size.isPresent {
		return r.demands
	}
	demands := slices.Clone(r.demands)
	for i, demand := range demands {
		isOver := func(resource amount.Resource) bool {
			return demand.Pod.Facts.Takes(resource) > r.underCeiling(size, resource)
		}
		if isOver(amount.CPU) || isOver(amount.Memory) {
			demands[i].Pod = new(*demand.Pod)
			demands[i].Pod.IgnoresCeiling = true
		}
	}
	return demands
}

// loosenTiedPods finds the pods that no new node takes whatever its size, such as those with a local volume.
// They would rule out every type, so they count by their requests alone.
func (r *repacker) loosenTiedPods() {
	boundless := &machineSize{allocatable: map[amount.Resource]int64{}}
	for resource := range r.requested {
		boundless.allocatable[resource] = math.MaxInt64 / 2
	}
	trial := r.pack(boundless, scheduler.Packing(scheduler.Fullest), 1)
	for _, left := range trial.Unscheduled {
		demand := &r.demands[left.Demand]
		loose := *demand.Replaces[0]
		anyTaint := []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		loose.Details = &kube.PodDetails{
			Labels: loose.Details.Labels, Constraints: &kube.Constraints{Tolerations: anyTaint},
		}
		demand.Pod = r.snapshot.Replacement(&loose)
		r.gaps.Add(finding.NotModelled, RulesLeftOut.With(string(trial.Refusals[left.Demand])),
			finding.Pods(demand.Replaces))
	}
}

func (r *repacker) resources() []amount.Resource {
	return slices.SortedFunc(maps.Keys(r.largest), amount.Resource.Compare)
}

// usable is what a node of a size has for the repacked pods.
func (r *repacker) usable(size *machineSize, resource amount.Resource) int64 {
	return max(size.allocatable[resource]-r.overhead[resource], 0)
}

// underCeiling is the part of that which they may be packed into.
func (r *repacker) underCeiling(size *machineSize, resource amount.Resource) int64 {
	if !resource.IsMetered() {
		return r.usable(size, resource)
	}
	return max(r.usable(size, resource)-scheduler.Headroom(size.allocatable[resource], r.MaxRequested), 0)
}

// nodesBySum is how many nodes the pods' requests of one resource fill. It is not rounded.
func (r *repacker) nodesBySum(size *machineSize, resource amount.Resource) float64 {
	return float64(r.requested[resource]) / float64(max(r.underCeiling(size, resource), 1))
}

// lowerBound is the nodes that the sums call for, and the resource that calls for most.
func (r *repacker) lowerBound(size *machineSize) (nodes int, binding amount.Resource) {
	binding = slices.MaxFunc(r.resources(), func(a, b amount.Resource) int {
		return cmp.Compare(r.nodesBySum(size, a), r.nodesBySum(size, b))
	})
	return int(min(math.Ceil(r.nodesBySum(size, binding)), float64(len(r.pods)))), binding
}

// repack takes the better of two packings. Best fit suits large pods, and an even fill suits pods of unlike shapes.
func (r *repacker) repack(size *machineSize) (Option, *Unsuitable) {
	unsuitable := &Unsuitable{Type: size.Name}
	for _, resource := range r.resources() {
		pod, usable, packable := r.largest[resource], r.usable(size, resource), r.underCeiling(size, resource)
		switch request := pod.Takes(resource); {
		case request > usable:
			unsuitable.BlockedBy, unsuitable.Pods = []scheduler.Reason{scheduler.Reason(resource)},
				[]*kube.PodFacts{pod}
			unsuitable.Detail = PodIsTooLarge.With(string(resource)).Counting(request, usable)
			return Option{}, unsuitable
		case request > packable && !size.isPresent:
			unsuitable.BlockedBy, unsuitable.Pods = []scheduler.Reason{scheduler.MaxRequested}, []*kube.PodFacts{pod}
			unsuitable.Detail = PodIsOverCeiling.With(string(resource)).Counting(request, packable, r.MaxRequested)
		}
	}
	if unsuitable.Pods != nil {
		return Option{}, unsuitable
	}
	least, binding := r.lowerBound(size)
	var best *packing
	for _, score := range []scheduler.Score{scheduler.Fullest, scheduler.Evenest} {
		policy := scheduler.Packing(score)
		policy.StopsAtFailure = true
		p := r.pack(size, policy, least)
		if len(p.Unscheduled) > 0 {
			demand := p.Unscheduled[0].Demand
			unsuitable.BlockedBy, unsuitable.Pods = []scheduler.Reason{p.Refusals[demand]}, r.demands[demand].Replaces
			unsuitable.Detail = NoNewNodeTakes.With(string(p.Refusals[demand]))
			continue
		}
		r.gaps = append(r.gaps, p.Gaps...).Merged()
		if best == nil || len(p.used) < len(best.used) {
			best = p
		}
		if len(best.used) <= least {
			break
		}
	}
	if best == nil {
		return Option{}, unsuitable
	}
	layout, losses := r.layOut(best)
	option := size.option(len(layout.Nodes))
	option.Layout, option.losses, option.SpareNodes = layout, losses, option.Nodes-len(best.used)
	switch {
	case option.SpareNodes > 0:
		option.LimitedBy = ByALoss
	case option.Nodes > least:
		option.LimitedBy = best.LimitedBy
	default:
		option.LimitedBy = scheduler.Reason(binding)
	}
	r.fillAmounts(&option, size)
	return option, nil
}

func (r *repacker) fillAmounts(option *Option, size *machineSize) {
	nodes := float64(option.Nodes)
	// More pods would not stop at the ceiling, so the resource that runs out first may be another than it is there.
	fills := func(resource amount.Resource) float64 {
		return float64(r.requested[resource]) / float64(max(r.usable(size, resource), 1))
	}
	binding := slices.MaxFunc(r.resources(), func(a, b amount.Resource) int { return cmp.Compare(fills(a), fills(b)) })
	option.Allocatable, option.Stranded = Amounts{}, Amounts{}
	for resource, allocatable := range size.allocatable {
		if resource.IsMetered() || resource == amount.Pods || resource.IsAccelerator() && allocatable > 0 {
			option.Allocatable[resource] = allocatable
		}
		if resource.IsMetered() || resource.IsAccelerator() && allocatable > 0 {
			unusable := 1 - fills(resource)/fills(binding)
			stranded := math.Round(nodes * float64(r.usable(size, resource)) * unusable)
			if resource == amount.CPU {
				stranded = math.Round(stranded/100) * 100 // it is an estimate
			}
			option.Stranded[resource] = int64(stranded)
		}
	}
}
