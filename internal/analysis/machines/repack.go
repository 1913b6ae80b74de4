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
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Why a type does not hold the pods, and which rules no type could meet.
const (
	PodIsTooLarge  finding.Cause = "pod_is_too_large"
	NoNewNodeTakes finding.Cause = "no_new_node_takes"
	RulesLeftOut   finding.Cause = "rules_left_out"
)

// repacker packs one pool's pods on new nodes. The other pools' pods stay, and count for spread and affinity.
type repacker struct {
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

	gaps finding.List
}

func newRepacker(ctx context.Context, view *state.View, pool *ledger.PoolBooks) *repacker {
	s := scheduler.NewSnapshot(ctx, view)
	r := &repacker{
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
	r.spreadsOverZones = slices.ContainsFunc(r.pods, func(pod *kube.PodFacts) bool {
		return pod.Details.Constraints != nil && slices.ContainsFunc(pod.Details.Constraints.Spread, isHardZoneSpread)
	})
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
	labelKeys, _ := scaleup.Selected(r.snapshot, pods)
	shapes, nodes := slices.Clone(r.catalog.Shapes(labelKeys...)), r.snapshot.View.Books.Nodes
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

func isHardZoneSpread(c corev1.TopologySpreadConstraint) bool {
	return c.WhenUnsatisfiable != corev1.ScheduleAnyway && kube.StableLabel(c.TopologyKey) == corev1.LabelTopologyZone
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
	// nodes counts those that have a pod.
	nodes int
}

// pack starts with so many nodes, and adds one whenever a pod fits on none.
func (r *repacker) pack(size *machineSize, policy scheduler.Policy, nodes int) *packing {
	s, machine := r.snapshot, size.machine()
	defer s.Revert(s.Mark())
	s.Budget.Renew()
	policy.FirstNode = len(s.Nodes)
	p := &packing{Packer: scaleup.Packer{Catalog: r.catalog, Policy: policy, EvensZones: true}}
	for _, t := range r.templates {
		t.Machine = machine
		p.Templates = append(p.Templates, t)
	}
	if p.LimitedBy = scheduler.TopologySpread; r.spreadsOverZones {
		nodes = max(nodes, r.zones)
	}
	for i := range nodes {
		p.Open(s, p.Templates[i%r.zones])
	}
	p.Run = p.Pack(s, r.demands)
	used := sets.New[int]()
	for _, placed := range p.Placed {
		used.Insert(placed.Node)
	}
	p.nodes = used.Len()
	return p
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

// nodesBySum is how many nodes the pods' requests of one resource fill. It is not rounded.
func (r *repacker) nodesBySum(size *machineSize, resource amount.Resource) float64 {
	return float64(r.requested[resource]) / float64(max(r.usable(size, resource), 1))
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
		pod, usable := r.largest[resource], r.usable(size, resource)
		if request := pod.Takes(resource); request > usable {
			unsuitable.BlockedBy = []scheduler.Reason{scheduler.Reason(resource)}
			unsuitable.Detail = PodIsTooLarge.With(string(resource)).Counting(request, usable)
			unsuitable.Pods = []*kube.PodFacts{pod}
			return Option{}, unsuitable
		}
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
		if best == nil || p.nodes < best.nodes {
			best = p
		}
		if best.nodes <= least {
			break
		}
	}
	if best == nil {
		return Option{}, unsuitable
	}
	option := size.option(best.nodes)
	option.LimitedBy = scheduler.Reason(binding)
	if option.Nodes > least {
		option.LimitedBy = best.LimitedBy
	}
	r.fillAmounts(&option, size, binding)
	return option, nil
}

func (r *repacker) fillAmounts(option *Option, size *machineSize, binding amount.Resource) {
	nodes := float64(option.Nodes)
	option.Allocatable, option.Stranded = Amounts{}, Amounts{}
	for resource, allocatable := range size.allocatable {
		if resource.IsMetered() || resource == amount.Pods || isGPU(resource) && allocatable > 0 {
			option.Allocatable[resource] = allocatable
		}
		if resource.IsMetered() || isGPU(resource) && allocatable > 0 {
			unusable := 1 - r.nodesBySum(size, resource)/r.nodesBySum(size, binding)
			stranded := math.Round(nodes * float64(r.usable(size, resource)) * unusable)
			if resource == amount.CPU {
				stranded = math.Round(stranded/100) * 100 // it is an estimate
			}
			option.Stranded[resource] = int64(stranded)
		}
	}
}
