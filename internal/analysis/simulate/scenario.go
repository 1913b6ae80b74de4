package simulate

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// The limits of the trials of one scenario.
const (
	mostTrials, trialsPerPod = 100, 12
	// trialWork is what they may cost together, in pods times nodes.
	trialWork = 3_000_000
	// roomyTrials is for pods with nodes to spare, which only their rules about each other can still leave over.
	roomyTrials = 3
)

// scenario is one set of nodes that go together.
type scenario struct {
	*simulator
	nodes []int
	// isInDomain reports whether a new node would belong with them, by its labels.
	isInDomain func(*ledger.NodeBooks) bool
	added      []addedNodes
	// progress may be nil.
	progress func(done, total int)

	// pods has those that do not stay with their node, and batches those of them that are replaced.
	pods                               []*kube.PodFacts
	batches                            []Batch
	replacedAtOnce, replacedOnDeletion []displaced
}

func (s *simulator) newScenario(nodes []int, isInDomain func(*ledger.NodeBooks) bool) *scenario {
	c := &scenario{simulator: s, nodes: nodes, isInDomain: isInDomain}
	for _, node := range nodes {
		for _, pod := range s.view.Pods[s.view.Books.Nodes[node].Name] {
			if FateOf(pod) != Stays {
				c.pods = append(c.pods, pod)
			}
		}
	}
	c.batches = batchesOf(c.pods, func(pod *kube.PodFacts) *placement.Pod {
		replacement := s.today.Replacement(pod)
		s.setAside(replacement)
		return replacement
	})
	for i, batch := range c.batches {
		list := &c.replacedAtOnce
		if c.whyItWaits(batch.Pods[0]) != "" {
			list = &c.replacedOnDeletion
		}
		for _, pod := range batch.Pods {
			*list = append(*list, displaced{pod, i})
		}
	}
	return c
}

// setAside is for a replacement that is not being placed.
func (s *simulator) setAside(replacement *placement.Pod) {
	if s.onlyCounts {
		replacement.DropObject()
	}
}

// whyItWaits is empty unless the pod gets no replacement while its lost node exists.
func (s *scenario) whyItWaits(pod *kube.PodFacts) PodCause {
	switch {
	case s.question.Event != Lose:
		return ""
	case keepsItsName(pod):
		return KeepsItsName
	case isNeverEvicted(pod):
		return NeverEvicted
	}
	return ""
}

// isNeverEvicted reads, as the controller does, only the first toleration that matches.
func isNeverEvicted(pod *kube.PodFacts) bool {
	if pod.Details.Constraints == nil {
		return false
	}
	unreachable := corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}
	for _, toleration := range pod.Details.Constraints.Tolerations {
		if toleration.ToleratesTaint(klog.Logger{}, &unreachable, true) {
			return toleration.TolerationSeconds == nil
		}
	}
	return false
}

// closeNodes makes a world today's, with the added nodes, and with no way onto the nodes that go.
func (s *scenario) closeNodes(world *placement.World, added []addedNodes) {
	world.Reset(s.today)
	for _, nodes := range added {
		for range nodes.count {
			s.addNode(world, nodes.template)
		}
	}
	for _, node := range s.nodes {
		if s.question.Event == Drain {
			world.Cordon(node)
		} else {
			world.Lose(node)
		}
	}
}

func (s *scenario) endPods(world *placement.World) {
	for _, pod := range s.pods {
		if s.question.Event == Drain {
			world.RemovePod(pod)
		} else if !isNeverEvicted(pod) {
			world.Terminate(pod)
		}
	}
}

func (s *scenario) deleteNodes(world *placement.World) {
	for _, node := range s.nodes {
		world.RemoveNode(node)
	}
}

// trials yields the usual run, and then others for as long as they could end otherwise and the work allows.
// Nobody can tell which of the feasible nodes the scheduler takes, so a yes must hold in them all.
func (s *scenario) trials(added []addedNodes) iter.Seq[*trial] {
	return func(yield func(*trial) bool) {
		usual := s.try(usualManner(), added)
		if !yield(usual) {
			return
		}
		for i := range s.moreTrials(usual) {
			m := randomManner(i, s.question.Event)
			if i == 1 {
				m = smallestFirst()
			}
			if !yield(s.try(m, added)) {
				return
			}
		}
	}
}

func (s *scenario) moreTrials(usual *trial) int {
	pods := len(s.replacedAtOnce) + len(s.replacedOnDeletion)
	affordable := min(trialWork/s.trialCost(), mostTrials, trialsPerPod*(pods-1))
	readsOthers := func(batch Batch) bool { return batch.Replacement.ReadsOtherPods() }
	switch {
	case usual.fewestChoices < pods:
		return affordable
	case slices.ContainsFunc(s.batches, readsOthers):
		return min(affordable, roomyTrials)
	}
	// Each pod has more nodes than the others can take from it.
	return 0
}

// trialCost has a share for what each pod and each trial costs whatever the number of nodes.
func (s *scenario) trialCost() int { return (len(s.pods) + 10) * (len(s.today.Nodes) + 200) }

// outcome is what the trials of a scenario show.
type outcome struct {
	// shown is the first with all the pods gone at once that leaves some over, or else the usual one.
	shown *trial
	// failed is the same, but may be gradual, and is nil if none leaves a pod over.
	failed *trial
	// somePlaceAll is set if any trial does.
	somePlaceAll bool
	// stalled has the budgets that some gradual trial uses up with pods that wait for others to go.
	stalled []Budget
}

func (s *scenario) run() (o outcome) {
	for t := range s.trials(s.added) {
		switch {
		case t.placesAll():
			o.somePlaceAll = true
		case o.failed == nil || o.failed.isGradual && !t.isGradual:
			o.failed = t
		}
		if o.shown == nil || t == o.failed && !t.isGradual {
			o.shown = t
		}
		if t.isGradual && t.placesAll() && o.stalled == nil {
			o.stalled, _ = s.checkBudgets(t.stalled)
		}
		if o.somePlaceAll && !o.shown.placesAll() {
			break
		}
	}
	return o
}

// checkBudgets takes the pods whose replacements do not run.
func (s *scenario) checkBudgets(away map[*kube.PodFacts]bool) (blocking, pacing []Budget) {
	if s.question.Event != Drain {
		return nil, nil
	}
	return s.budgets.Check(s.pods, func(pod *kube.PodFacts) bool { return FateOf(pod) == Moves && !away[pod] })
}
