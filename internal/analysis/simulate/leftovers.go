package simulate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// workloadKey names a workload.
type workloadKey struct {
	namespace string
	kube.Owner
}

func (s *scenario) workloadOf(pod *kube.PodFacts) workloadKey {
	return workloadKey{pod.Namespace, s.view.Workload(pod)}
}

// addLeftovers says why each pod that a trial left over has no node. It returns the batches that could preempt.
func (s *scenario) addLeftovers(a *Disruption, t *trial) (preempting map[int]bool) {
	a.Unplaced, a.Workloads, preempting = []UnplacedPod{}, []UnplacedWorkload{}, map[int]bool{}
	at, preemption := map[workloadKey]int{}, preemption{scenario: s}
	for _, left := range t.leftovers {
		obstacles, preemptsOn := s.obstacles(left), preemption.findNode(left)
		if preemptsOn != "" {
			preempting[left.batch] = true
		}
		var reasons []placement.Reason
		for _, obstacle := range obstacles {
			reasons = append(reasons, obstacle.Reason)
		}
		for _, pod := range left.pods {
			a.Unplaced = append(a.Unplaced, UnplacedPod{Namespace: pod.Namespace, Pod: pod.Name, BlockedBy: reasons})
		}
		key := s.workloadOf(left.pods[0])
		if _, isKnown := at[key]; !isKnown {
			at[key], a.Workloads = len(a.Workloads), append(a.Workloads, UnplacedWorkload{
				Namespace: key.namespace, Kind: key.Kind, Name: key.Name, Obstacles: obstacles, PreemptsOn: preemptsOn,
			})
		}
		a.Workloads[at[key]].Pods += len(left.pods)
	}
	slices.SortFunc(a.Unplaced, func(a, b UnplacedPod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Pod, b.Pod))
	})
	slices.SortFunc(a.Workloads, func(a, b UnplacedWorkload) int {
		return cmp.Or(b.Pods-a.Pods, cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return preempting
}

// obstacles leaves out the nodes of the wrong sort, unless there are no others.
func (s *scenario) obstacles(left leftover) (obstacles []Obstacle) {
	pod := s.batches[left.batch].Replacement
	probe := left.world.NewProbe(pod)
	isOfWrongSort := func(b placement.Blocker) bool { return b.OfNode || b.Absent }
	blockers := probe.Blockers()
	if len(blockers) == 0 {
		return []Obstacle{{Reason: fit.NoNodes}}
	}
	if !isOfWrongSort(blockers[0]) {
		blockers = slices.DeleteFunc(blockers, isOfWrongSort)
	}
	for _, blocker := range rootCausesFirst(blockers, pod) {
		obstacle := Obstacle{Reason: blocker.Reason, Nodes: blocker.Nodes, Node: s.nodeName(blocker.Example)}
		for _, failure := range slices.Backward(probe.Failures(blocker.Example)) {
			if failure.Reason == blocker.Reason {
				obstacle.Detail = failure.Detail
			}
		}
		obstacles = append(obstacles, obstacle)
	}
	return obstacles
}

// rootCausesFirst leads with what no freed room would lift: what the pod
// needs of a node itself, or a rule that stops it on the most nodes.
func rootCausesFirst(blockers []placement.Blocker, pod *placement.Pod) []placement.Blocker {
	most := slices.MaxFunc(blockers, func(a, b placement.Blocker) int { return a.Nodes - b.Nodes }).Nodes
	rank := func(b placement.Blocker) int {
		isRule := !b.OfNode && pod.Requests.Of(amount.Resource(b.Reason)).Requested == 0
		lacksLabel := b.Reason == placement.NodeSelector || b.Reason == placement.NodeAffinity
		if b.Absent || lacksLabel || isRule && b.Nodes == most {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(blockers, func(a, b placement.Blocker) int { return rank(a) - rank(b) })
	return blockers
}

// preemption finds where a leftover would fit without the pods of lower priority, as the scheduler would.
type preemption struct {
	*scenario
	without map[preemptorKey]*placement.World
}

type preemptorKey struct {
	world    *placement.World
	priority int32
}

// findNode is empty if there is none.
func (p *preemption) findNode(left leftover) string {
	pod := p.batches[left.batch].Replacement
	if policy := pod.Object.Spec.PreemptionPolicy; policy != nil && *policy == corev1.PreemptNever {
		return ""
	}
	world := p.withoutLowerPods(preemptorKey{left.world, pod.Priority})
	if world == nil {
		return ""
	}
	probe := world.NewProbe(pod)
	// Only the pods of the node itself are ever pushed out.
	for node, books := range p.view.Books.Nodes {
		if books.LowestPriority < pod.Priority && probe.Allows(node) {
			return books.Name
		}
	}
	return ""
}

// withoutLowerPods is nil if no node that stays has any.
func (p *preemption) withoutLowerPods(key preemptorKey) *placement.World {
	world, isKnown := p.without[key]
	if isKnown {
		return world
	}
	for node, books := range p.view.Books.Nodes {
		if books.LowestPriority >= key.priority || key.world.Nodes[node].IsLeaving {
			continue
		}
		if world == nil {
			world = key.world.Fork()
		}
		for _, pod := range p.view.Pods[books.Name] {
			if pod.Priority < key.priority {
				world.RemovePod(pod)
			}
		}
	}
	if p.without == nil {
		p.without = map[preemptorKey]*placement.World{}
	}
	p.without[key] = world
	return world
}

// findGrowable names the autoscaled pools that would take a trial's leftovers. It returns a test of any batch.
func (s *scenario) findGrowable(a *Disruption, t *trial) func(batch int) bool {
	poolsFor, isHopeless := s.autoscaledPools(), map[int]bool{}
	withNewNodes := map[*placement.World]*placement.World{}
	for _, left := range t.leftovers {
		pod := s.batches[left.batch].Replacement
		pools := poolsFor(pod)
		if len(pools) == 0 {
			continue
		}
		if withNewNodes[left.world] == nil {
			withNewNodes[left.world] = left.world.Fork()
			for _, template := range s.usableTemplates() {
				s.addNode(withNewNodes[left.world], template)
			}
		}
		isHopeless[left.batch] = !someZoneAllows(withNewNodes[left.world], len(left.world.Nodes), pod)
		if !isHopeless[left.batch] {
			a.GrowablePools = append(a.GrowablePools, pools...)
		}
	}
	slices.Sort(a.GrowablePools)
	a.GrowablePools = slices.Compact(a.GrowablePools)
	return func(batch int) bool { return !isHopeless[batch] && len(poolsFor(s.batches[batch].Replacement)) > 0 }
}

// autoscaledPools returns what lists the pools whose next node would hold a pod, in whichever zone it needs.
func (s *scenario) autoscaledPools() func(*placement.Pod) []string {
	var empty []string
	var templates []template
	usable := s.usableTemplates()
	for _, pool := range s.view.Books.Pools {
		if pool.Autoscaled != ledger.AutoscaledTrue {
			continue
		}
		// Of a pool with no nodes, nothing rules a pod out.
		if len(pool.Nodes) == 0 {
			empty = append(empty, pool.Name)
		}
		for _, t := range usable {
			if s.poolOf(t) == pool.Name {
				templates = append(templates, t)
			}
		}
	}
	return func(pod *placement.Pod) []string {
		pools := slices.Clone(empty)
		for _, t := range templates {
			node := &s.today.Nodes[t.original]
			if !slices.Contains(pools, node.Pool) && fit.NewNodeHolds(s.view, s.today, node, pod) {
				pools = append(pools, node.Pool)
			}
		}
		return pools
	}
}

// someZoneAllows reports whether the pod's volumes, and its rules about other pods, leave it any of the new nodes.
func someZoneAllows(world *placement.World, firstNew int, pod *placement.Pod) bool {
	isAboutPlace := func(f placement.Failure) bool {
		return f.Reason == placement.Volume || f.Reason == placement.TopologySpread ||
			f.Reason == placement.PodAffinity || f.Reason == placement.PodAntiAffinity
	}
	probe := world.NewProbe(pod)
	for node := firstNew; node < len(world.Nodes); node++ {
		if !slices.ContainsFunc(probe.Failures(node), isAboutPlace) {
			return true
		}
	}
	return false
}
