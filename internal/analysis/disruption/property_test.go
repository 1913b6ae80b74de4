package disruption_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest/movecheck"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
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
func planOf(a *disruption.Answer) (plan movecheck.Plan) {
	if a.Event == disruption.Drain {
		plan.Cordoned = a.Nodes
	} else {
		plan.Lost = a.Nodes
	}
	for _, move := range a.Moves {
		isIt := func(pod disruption.PodWithCause) bool { return pod.Pod == move.Pod }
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

func eachSeededScenario(t *testing.T, seeds uint64, quick bool, check func(string, scene, *disruption.Answer)) {
	for seed := range seeds {
		s := seededScene(seed)
		event, label := []disruption.Event{disruption.Drain, disruption.Lose}[seed%2], []string{st.Zone, st.Host}[seed/2%2]
		each, err := disruption.AskEach(t.Context(), statetest.Dump(t, s...), disruption.Question{Event: event, Quick: quick}, label)
		if err != nil {
			t.Fatal(err)
		}
		for _, a := range each.Scenarios {
			check(fmt.Sprintf("seed %d, %s %s", seed, event, *a.Value), s, a)
		}
	}
}

func TestTheCheckerAcceptsEveryMoveOfADisruption(t *testing.T) {
	verdicts, moves := map[finding.Verdict]int{}, 0
	eachSeededScenario(t, 60, true, func(name string, s scene, a *disruption.Answer) {
		verdicts[a.Verdict]++
		moves += len(a.Moves)
		if err := movecheck.Check(s, planOf(a)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if a.Placed+len(a.Unplaced) != a.Displaced || a.Verdict == finding.Enough && len(a.Workloads) > 0 {
			t.Errorf("%s does not add up: %s", name, inBrief(a))
		}
	})
	t.Logf("%d moves, in %v", moves, verdicts)
	if min(verdicts[finding.Enough], verdicts[finding.TooFew]) < 50 {
		t.Errorf("both verdicts should be common: %v", verdicts)
	}
}

// withNewNodes has real objects for some new nodes.
func (s scene) withNewNodes(needed []scaleup.NewNodes) scene {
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
	eachSeededScenario(t, 24, false, func(name string, s scene, a *disruption.Answer) {
		saysWhatever := func(note string) bool { return strings.HasPrefix(note, "Whatever nodes are added") }
		isIncurable := func(w disruption.UnplacedWorkload) bool { return w.FitsOnNewNodes == nil || !*w.FitsOnNewNodes }
		if len(a.NodesNeeded) == 0 || slices.ContainsFunc(words.Notes(a.Findings), saysWhatever) ||
			slices.ContainsFunc(a.Workloads, isIncurable) || a.Findings.Has(finding.PinnedByVolume) {
			return
		}
		cures++
		grown := s.withNewNodes(a.NodesNeeded)
		question := disruption.Question{Event: a.Event, Nodes: a.Nodes}
		again, err := disruption.Ask(t.Context(), statetest.Dump(t, grown...), question)
		if err != nil {
			t.Fatal(err)
		}
		if err := movecheck.Check(grown, planOf(again)); err != nil ||
			again.Findings.Has(finding.NoRoom, finding.DependsOnOrder, finding.SearchIncomplete) {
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
		each, err := disruption.AskEach(t.Context(), view, disruption.Question{Event: disruption.Lose, Quick: true}, st.Zone)
		losses, lossErr := disruption.Losses(t.Context(), view, st.Zone, func() {})
		if err != nil || lossErr != nil || len(losses) != 3 {
			t.Fatal(err, lossErr, losses)
		}
		for _, a := range each.Scenarios {
			at := slices.IndexFunc(losses, func(loss disruption.Loss) bool { return loss.Value == *a.Value })
			if losses[at].Unplaced != len(a.Unplaced) {
				t.Errorf("seed %d: %+v, but %s", seed, losses[at], inBrief(a))
			}
		}
	}
}
