package disruption

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/peak"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// scenario is one set of nodes that go together.
type scenario struct {
	*simulator
	nodes []int
	// added is the nodes that join first.
	added scaleup.Plan
	// scaledUp is those that autoscalers add once pods wait.
	scaledUp scaleup.Plan
	// pods has those that do not stay with their node, and demands the replacements of those that get one,
	// and last the new pods of the growth.
	pods    []*kube.PodFacts
	demands []scheduler.Demand
	outcome *eviction.Outcome
	// pinned has the pods that get no demand, since no node that stays or could come reaches their volumes.
	pinned []*kube.PodFacts
	// paused names the lost nodes from which nothing is evicted.
	paused map[string]bool
}

// newScenario takes a test of whether a new node would belong with the nodes, by its labels.
// It ends the use of the simulator's last scenario.
func (s *simulator) newScenario(nodes []int, isInDomain func(*ledger.NodeBooks) bool) *scenario {
	s.snapshot.Budget.Renew()
	if s.question.Event == Lose {
		s.catalog.IsLost = isInDomain
	}
	c := &scenario{simulator: s, nodes: nodes}
	for _, node := range nodes {
		c.pods = append(c.pods, s.evictedFrom(node)...)
	}
	c.outcome = s.rules.Evict(c.pods)
	if s.question.Event == Lose {
		c.paused = s.rules.PausedNodes(c.books())
	}
	var atOnce, later []*kube.PodFacts
	for _, pod := range c.outcome.Replaced {
		switch {
		case c.isPinned(pod):
			c.pinned = append(c.pinned, pod)
		case c.waitOf(pod) != "":
			later = append(later, pod)
		default:
			atOnce = append(atOnce, pod)
		}
	}
	c.demands = s.rules.Replacements(atOnce)
	for _, demand := range s.rules.Replacements(later) {
		demand.AfterDeletion = true
		c.demands = append(c.demands, demand)
	}
	for _, demand := range s.growth.Demands {
		c.demands = append(c.demands, demand.Demand)
	}
	return c
}

// evictedFrom lists the view's pods that do not stay with a node. An added node has none.
func (s *simulator) evictedFrom(node int) []*kube.PodFacts {
	return eviction.PodsThat(s.view.Pods[s.catalog.NodeName(node)], eviction.Moves, eviction.Ends, eviction.IsLost)
}

// replacements has the pod of each demand.
func (s *scenario) replacements() (pods []*scheduler.Pod) {
	for _, demand := range s.demands {
		pods = append(pods, demand.Pod)
	}
	return pods
}

func (s *scenario) books() (nodes []*ledger.NodeBooks) {
	for _, node := range s.nodes {
		nodes = append(nodes, s.view.Books.Nodes[node])
	}
	return nodes
}

func (s *scenario) waitOf(pod *kube.PodFacts) eviction.Wait {
	if s.question.Event != Lose {
		return ""
	}
	return s.rules.WaitOf(pod, s.paused[pod.Node])
}

// isPinned leaves a zonal disk to the solver unless its zone is lost, for a new node could come there.
func (s *scenario) isPinned(pod *kube.PodFacts) bool {
	if len(pod.Details.ClaimPatterns) == 0 || !s.snapshot.VolumesReachOnly(pod, s.nodes) {
		return false
	}
	node, _ := s.snapshot.NodeIndex(pod.Node)
	likeItsNode := []scaleup.Template{{Like: node, Zone: s.view.Books.Nodes[node].Zone}}
	return s.snapshot.HasLocalVolume(pod) || len(s.catalog.Usable(likeItsNode)) == 0
}

// happen changes the snapshot as the event does, with some more new nodes, and returns the problem that results.
// The caller reverts the snapshot.
func (s *scenario) happen(more scaleup.Plan) *scheduler.Problem {
	snapshot := s.snapshot
	s.catalog.AddAll(snapshot, slices.Concat(s.added, s.scaledUp, more))
	problem := &scheduler.Problem{Snapshot: snapshot, Demands: s.demands, Autoscaler: s.catalog.Autoscaler(s.demands)}
	problem.Rivals = slices.DeleteFunc(slices.Clone(s.view.Pods[""]), sets.New(s.growth.Waiting...).Has)
	if s.question.Event == Drain {
		problem.IsGradual = true
		for _, node := range s.nodes {
			snapshot.Cordon(node)
		}
		for _, pod := range s.pods {
			snapshot.RemovePod(pod)
		}
		return problem
	}
	problem.Deleted = s.nodes
	for _, node := range s.nodes {
		snapshot.Lose(node)
	}
	for _, pod := range s.pods {
		if !eviction.IsNeverEvicted(pod) && !s.paused[pod.Node] {
			snapshot.Terminate(pod)
		}
	}
	return problem
}

func (s *scenario) decide() *scheduler.Decision {
	defer s.snapshot.Revert(s.snapshot.Mark())
	return s.happen(nil).Decide()
}

// try is a scaleup.Try.
func (s *scenario) try(more scaleup.Plan, ignored map[int]bool) ([]scheduler.Unscheduled, bool) {
	defer s.snapshot.Revert(s.snapshot.Mark())
	problem := s.happen(more)
	problem.Ignored = ignored
	return problem.FindUnscheduled()
}

// leftOver lists the pods whose replacements found no node. Those of a demand are alike, so they are its last.
func (s *scenario) leftOver(left scheduler.Unscheduled) []*kube.PodFacts {
	pods := s.podsOf(left.Demand)
	return pods[len(pods)-int(left.Count):]
}

// podsOf is the pods that a demand replaces, or those that stand for its new ones.
func (s *scenario) podsOf(demand int) []*kube.PodFacts {
	if grown := s.grown(demand); grown != nil {
		return grown.Pods
	}
	return s.demands[demand].Replaces
}

// grown is nil for a demand that replaces pods.
func (s *scenario) grown(demand int) *peak.Demand {
	if at := demand - len(s.demands) + len(s.growth.Demands); at >= 0 {
		return &s.growth.Demands[at]
	}
	return nil
}
