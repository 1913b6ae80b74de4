package simulate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulate"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulate/movecheck"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulate/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// seededScene is a seeded cluster in which one workload is a StatefulSet.
func seededScene(seed uint64) scene {
	s := withoutKarpenter(st.Cluster(seed))
	for _, object := range s {
		if pod, isPod := object.(*corev1.Pod); isPod && pod.Labels["app"] == "app1" {
			fixture.OwnedBy("StatefulSet", "app1", pod)
		}
	}
	return s
}

// planOf is what an answer claims, for the checker.
func planOf(a *simulate.Disruption) (plan movecheck.Plan) {
	if a.Event == simulate.Drain {
		plan.Cordoned = a.Nodes
	} else {
		plan.Lost = a.Nodes
	}
	for _, move := range a.Moves {
		isIt := func(pod simulate.PodWithCause) bool { return pod.Pod == move.Pod }
		if slices.ContainsFunc(a.AwaitingDeletion, isIt) {
			plan.AfterDeletion = append(plan.AfterDeletion, movecheck.Move(move))
		} else {
			plan.Moves = append(plan.Moves, movecheck.Move(move))
		}
	}
	for _, pod := range a.Unplaced {
		plan.Left = append(plan.Left, pod.Namespace+"/"+pod.Pod)
	}
	return plan
}

func eachSeededScenario(t *testing.T, seeds uint64, quick bool, check func(string, scene, *simulate.Disruption)) {
	for seed := range seeds {
		s := seededScene(seed)
		event, label := []simulate.Event{simulate.Drain, simulate.Lose}[seed%2], []string{st.Zone, st.Host}[seed/2%2]
		each, err := simulate.DisruptEach(statetest.Dump(t, s...), simulate.DisruptionQuestion{Event: event, Quick: quick}, label)
		if err != nil {
			t.Fatal(err)
		}
		for _, a := range each.Scenarios {
			check(fmt.Sprintf("seed %d, %s %s", seed, event, *a.Value), s, a)
		}
	}
}

func TestTheCheckerAcceptsEveryMoveOfADisruption(t *testing.T) {
	verdicts, moves := map[fit.Verdict]int{}, 0
	eachSeededScenario(t, 60, true, func(name string, s scene, a *simulate.Disruption) {
		verdicts[a.Verdict]++
		moves += len(a.Moves)
		if err := movecheck.Check(s, planOf(a)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if a.Placed+len(a.Unplaced) != a.Displaced || a.Verdict == fit.Enough && len(a.Unplaced) > 0 {
			t.Errorf("%s does not add up: %s", name, inBrief(a))
		}
	})
	t.Logf("%d moves, in %v", moves, verdicts)
	if min(verdicts[fit.Enough], verdicts[fit.TooFew]) < 50 {
		t.Errorf("both verdicts should be common: %v", verdicts)
	}
}

// withNewNodes has real objects for some new nodes.
func (s scene) withNewNodes(needed []simulate.NewNodes) scene {
	for _, nodes := range needed {
		at := slices.IndexFunc(s, func(o kube.Object) bool { return kube.Node.Holds(o) && o.GetName() == nodes.Like })
		for range nodes.Count {
			node := s[at].(*corev1.Node).DeepCopy()
			node.Name = fmt.Sprint("zz-new-", len(s))
			node.Labels[st.Host], node.Labels[st.Zone] = node.Name, nodes.Zone
			agent := st.Pod("agent", len(s), node.Name, "cpu=100m memory=64Mi", "")
			s = s.and(node, fixture.OwnedBy("DaemonSet", "agent", agent), st.AttachLimit(node.Name, 2))
		}
	}
	return s
}

func TestTheNodesThatAreNeededCureItOnceTheyExist(t *testing.T) {
	cures := 0
	eachSeededScenario(t, 24, false, func(name string, s scene, a *simulate.Disruption) {
		saysWhatever := func(note string) bool { return strings.HasPrefix(note, "Whatever nodes are added") }
		isIncurable := func(w simulate.UnplacedWorkload) bool { return w.CuredByNodes == nil || !*w.CuredByNodes }
		if len(a.NodesNeeded) == 0 || slices.ContainsFunc(a.Notes, saysWhatever) ||
			slices.ContainsFunc(a.Workloads, isIncurable) {
			return
		}
		cures++
		grown := s.withNewNodes(a.NodesNeeded)
		question := simulate.DisruptionQuestion{Event: a.Event, Nodes: a.Nodes}
		again, err := simulate.Disrupt(statetest.Dump(t, grown...), question)
		if err != nil {
			t.Fatal(err)
		}
		if err := movecheck.Check(grown, planOf(again)); err != nil || again.Verdict != fit.Enough {
			t.Errorf("%s: %s\nbecame %s (%v)", name, inBrief(a), inBrief(again), err)
		}
	})
	if cures < 10 {
		t.Errorf("only %d cures were checked", cures)
	}
}

func TestTheSeriesCountsWhatTheCommandLists(t *testing.T) {
	for seed := range uint64(6) {
		view := statetest.Dump(t, seededScene(seed)...)
		each, err := simulate.DisruptEach(view, simulate.DisruptionQuestion{Event: simulate.Lose, Quick: true}, st.Zone)
		losses, lossErr := simulate.Losses(view, st.Zone, func() error { return nil })
		if err != nil || lossErr != nil || len(losses) != 3 {
			t.Fatal(err, lossErr, losses)
		}
		for _, a := range each.Scenarios {
			at := slices.IndexFunc(losses, func(loss simulate.Loss) bool { return loss.Value == *a.Value })
			if losses[at].Unplaced != len(a.Unplaced) {
				t.Errorf("seed %d: %+v, but %s", seed, losses[at], inBrief(a))
			}
		}
	}
}
