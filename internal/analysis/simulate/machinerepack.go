package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// repacker packs one pool's pods on new nodes. The other pools' pods stay, and count for spread and affinity.
type repacker struct {
	// world lacks the pool's nodes.
	world   *placement.World
	pods    []*kube.PodFacts
	batches []Batch
	// templates has a node for each of the pool's zones, of which new nodes are copies.
	templates []int
	// requested is the pods' sum, largest the pod that asks for most, and overhead what comes with each node.
	requested, overhead map[amount.Resource]int64
	largest             map[amount.Resource]*kube.PodFacts
	// spreadsOverZones keeps every zone in the pool, since spread would else be met by having only one.
	spreadsOverZones bool

	unmodelled []string
	// steps measures the work on one type, so that the answer does not depend on the clock.
	steps int64
}

func newRepacker(view *state.View, pool *ledger.PoolBooks) *repacker {
	r := &repacker{
		world: placement.NewWorld(view), requested: map[amount.Resource]int64{}, overhead: map[amount.Resource]int64{},
		largest: map[amount.Resource]*kube.PodFacts{},
	}
	byZone := map[string]int{}
	for _, node := range pool.Nodes {
		at, _ := r.world.NodeIndex(node.Name)
		r.world.RemoveNode(at)
		r.pods = append(r.pods, r.podsToRepack(view.Pods[node.Name])...)
		best, seen := byZone[node.Zone]
		if !seen || countOverheadPods(node) > countOverheadPods(r.world.Nodes[best].NodeBooks) {
			byZone[node.Zone] = at
		}
	}
	r.templates = slices.Sorted(maps.Values(byZone))
	for _, account := range pool.Accounts {
		r.addUp(account.Resource)
	}
	r.batches = Batches(r.world, r.pods)
	r.loosenTiedPods()
	return r
}

// countOverheadPods tells a settled node from one whose DaemonSets have not all started.
func countOverheadPods(node *ledger.NodeBooks) int64 { return overheadOf(node, amount.Pods) }

func overheadOf(node *ledger.NodeBooks, resource amount.Resource) int64 {
	if account := node.Accounts.Of(resource); account != nil {
		return account.ComesWithNode()
	}
	return 0
}

// podsToRepack includes the pods with no controller: whoever made them will want them on the new nodes too.
func (r *repacker) podsToRepack(onNode []*kube.PodFacts) (pods []*kube.PodFacts) {
	for _, pod := range onNode {
		switch FateOf(pod) {
		case IsLost:
			owned, details := *pod, *pod.Details
			details.Controller, owned.Details = kube.Owner{Kind: kube.Pod.Name, Name: pod.Name}, &details
			pod = &owned
		case Stays, Ends:
			continue
		}
		pods = append(pods, pod)
		if c := pod.Details.Constraints; c != nil && slices.ContainsFunc(c.Spread, isHardZoneSpread) {
			r.spreadsOverZones = true
		}
	}
	return pods
}

func isHardZoneSpread(c corev1.TopologySpreadConstraint) bool {
	return c.WhenUnsatisfiable != corev1.ScheduleAnyway && kube.StableLabel(c.TopologyKey) == corev1.LabelTopologyZone
}

func (r *repacker) addUp(resource amount.Resource) {
	var most int64
	for _, pod := range r.pods {
		request := requestOf(pod, resource)
		r.requested[resource] = amount.Add(r.requested[resource], request)
		if request > most {
			most, r.largest[resource] = request, pod
		}
	}
	r.overhead[resource] = math.MaxInt64
	for _, template := range r.templates {
		r.overhead[resource] = min(r.overhead[resource], overheadOf(r.world.Nodes[template].NodeBooks, resource))
	}
}

// loosenTiedPods finds the pods that no new node takes whatever its size, such as those with a local volume.
// They would rule out every type, so they count by their requests alone.
func (r *repacker) loosenTiedPods() {
	boundless := &machineSize{allocatable: map[amount.Resource]int64{}}
	for resource := range r.requested {
		boundless.allocatable[resource] = math.MaxInt64 / 2
	}
	trial := r.newPacking(boundless, packTightest, 1)
	tied := map[placement.Reason][]*kube.PodFacts{}
	tiedBy := map[*placement.Pod]placement.Reason{}
	for _, batch := range r.batches {
		if r.world.VolumesRuleOutNewNodes(batch.Replacement) {
			tiedBy[batch.Replacement] = placement.Volume
		}
	}
	isTied := func(batch Batch) bool { return tiedBy[batch.Replacement] != "" }
	free := slices.DeleteFunc(slices.Clone(r.batches), isTied)
	trial.placeAll(free, func(batch Batch) bool {
		tiedBy[batch.Replacement] = trial.refusal
		return true
	})
	r.unmodelled = nil // the trial's may be about rules that are now dropped
	for i, batch := range r.batches {
		reason := tiedBy[batch.Replacement]
		if reason == "" {
			continue
		}
		loose := *batch.Pods[0]
		anyTaint := []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		loose.Details = &kube.PodDetails{
			Labels: loose.Details.Labels, Constraints: &kube.Constraints{Tolerations: anyTaint},
		}
		r.batches[i].Replacement, tied[reason] = r.world.Replacement(&loose), append(tied[reason], batch.Pods...)
	}
	for _, reason := range slices.Sorted(maps.Keys(tied)) {
		r.leaveOut(fmt.Sprintf("the rules of %s, which no new node meets (%s)",
			podsInBrief(tied[reason]), reason.Words()))
	}
}

func (r *repacker) leaveOut(what ...string) {
	const most = 20
	for _, one := range what {
		if len(r.unmodelled) < most && !slices.Contains(r.unmodelled, one) {
			r.unmodelled = append(r.unmodelled, one)
		}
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
func (r *repacker) repack(size *machineSize) (MachineOption, *UnsuitableMachine) {
	unsuitable := &UnsuitableMachine{Type: size.Name}
	for _, resource := range r.resources() {
		pod, usable := r.largest[resource], r.usable(size, resource)
		if request := requestOf(pod, resource); request > usable {
			unsuitable.BlockedBy = []placement.Reason{placement.Reason(resource)}
			unsuitable.Detail = fmt.Sprintf("%s/%s needs %s %s, and a node has %s after its reservation and DaemonSets",
				pod.Namespace, pod.Name, resource, resource.Human(request), resource.Human(usable))
			return MachineOption{}, unsuitable
		}
	}
	least, binding := r.lowerBound(size)
	var best *repacking
	for _, score := range []packScore{packTightest, packEvenly} {
		packing := r.newPacking(size, score, least)
		isWhole := packing.placeAll(slices.Clone(r.batches), func(batch Batch) bool {
			unsuitable.BlockedBy = []placement.Reason{packing.refusal}
			unsuitable.Detail = "no new node takes " + podsInBrief(batch.Pods) + ": " + packing.refusal.Words()
			return false
		})
		if isWhole && (best == nil || packing.used() < best.used()) {
			best = packing
		}
		if best != nil && best.used() <= least {
			break
		}
	}
	if best == nil {
		return MachineOption{}, unsuitable
	}
	option := size.option(best.used())
	option.LimitedBy = placement.Reason(binding)
	if option.Nodes > least {
		option.LimitedBy = best.limitedBy
	}
	r.fillAmounts(&option, size, binding)
	return option, nil
}

func (r *repacker) fillAmounts(option *MachineOption, size *machineSize, binding amount.Resource) {
	nodes := float64(option.Nodes)
	option.Allocatable, option.Stranded = MachineAmounts{}, MachineAmounts{}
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
