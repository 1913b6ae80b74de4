package placement

import (
	"math/big"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const (
	// mostHelpChecks bounds the demands that are compared with every other.
	mostHelpChecks = 64
	// mostExactWork is the demands times nodes up to which each demand's own usable nodes are worked out.
	mostExactWork = 200_000
)

// RulesOut reports whether it can be proved that no placement meets all the demands. It starts from the indexes of
// those that an attempt left short. Unlike Arrange, it is quick for any number of demands. None may have OnNodes.
func (w *World) RulesOut(demands []Demand, short []int) bool {
	helpChecks := 0
	for _, i := range short {
		pod := demands[i].Pod
		if len(pod.affinity)+len(pod.spread) == 0 {
			if len(w.NewProbe(pod).Candidates(nil, 0, 1)) == 0 {
				return true
			}
		} else if helpChecks++; helpChecks <= mostHelpChecks && w.mostWithHelp(demands, i) < demands[i].Count {
			return true
		}
	}
	suspects := short[:min(len(short), mostSuspects)]
	usable, anywhere := w.usableByEach(demands)
	isProof := func(i int) bool {
		suspect := demands[i].Pod
		return w.mostAlone(demands, i) < demands[i].Count ||
			w.overfills(demands, usable, usable[i], suspect) || w.overfills(demands, usable, anywhere, suspect)
	}
	return slices.ContainsFunc(suspects, isProof)
}

// HasNoArrangement tries every placement of a few pods on a few nodes. It is false if there are too many.
func (w *World) HasNoArrangement(demands []Demand) bool {
	found, complete := w.searchArrangement(demands)
	return found == nil && complete
}

// mostWithHelp bounds a demand that has affinity or spread. Other pods cannot loosen a
// spread constraint whose emptiest domain is closed, as a drained or a lost zone is.
func (w *World) mostWithHelp(demands []Demand, i int) int64 {
	demand := demands[i]
	p := w.NewPlacer(demand.Pod)
	mayLoosen := func(s *spreadCounts) bool { return !s.hasFixedMinimum(w) }
	if (len(demand.Pod.affinity) > 0 || slices.ContainsFunc(p.spread, mayLoosen)) && demand.mayBeHelpedByAny(demands) {
		p = w.newPlacer(demand.Pod, false)
	}
	count, _ := p.countByBounds()
	return count.AtMost
}

func (s *spreadCounts) hasFixedMinimum(w *World) bool {
	isOpen := make([]bool, len(s.pods))
	for node, domain := range s.domainOf {
		if domain != noDomain && !w.Nodes[node].IsLeaving {
			isOpen[domain] = true
		}
	}
	for domain, pods := range s.pods {
		if pods == s.minimum && !isOpen[domain] {
			return true
		}
	}
	return s.tooFewDomains
}

// usableByEach has at least the usableNodes of each demand. For many, it goes by the nodes' own filters alone.
func (w *World) usableByEach(demands []Demand) (usable []*big.Int, anywhere *big.Int) {
	usable, anywhere = make([]*big.Int, len(demands)), new(big.Int)
	byRules := map[string]*big.Int{}
	for i, demand := range demands {
		if len(demands)*len(w.Nodes) <= mostExactWork {
			usable[i] = w.usableNodes(demand)
			anywhere.Or(anywhere, usable[i])
			continue
		}
		rules := demand.Pod.nodeRules()
		if byRules[rules] == nil {
			nodes := new(big.Int)
			for node, code := range w.filterNodes(demand.Pod) {
				if code == 0 {
					nodes.SetBit(nodes, node, 1)
				}
			}
			byRules[rules] = nodes
			anywhere.Or(anywhere, nodes)
		}
		usable[i] = byRules[rules]
	}
	return usable, anywhere
}

// HasLocalVolume reports whether one of a bound pod's volumes is tied to the very node that it runs on.
func (w *World) HasLocalVolume(pod *kube.PodFacts) bool {
	for name := range pod.Claims() {
		claim := w.storage().claims.byName[types.NamespacedName{Namespace: pod.Namespace, Name: name}]
		if claim == nil {
			continue
		}
		volume := w.storage().volumes.named(claim.Spec.VolumeName)
		if volume == nil {
			continue
		}
		if affinity := volume.Spec.NodeAffinity; namesItsHosts(affinity) || asksForValue(affinity, pod.Node) {
			return true
		}
	}
	return false
}

// asksForValue is for the drivers that repeat a node's name under a label of their own.
func asksForValue(affinity *corev1.VolumeNodeAffinity, value string) bool {
	if affinity == nil || affinity.Required == nil || len(affinity.Required.NodeSelectorTerms) != 1 {
		return false
	}
	isIt := func(e corev1.NodeSelectorRequirement) bool { return slices.Equal(e.Values, []string{value}) }
	return slices.ContainsFunc(affinity.Required.NodeSelectorTerms[0].MatchExpressions, isIt)
}
