package shrink_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest/movecheck"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

func TestShrinkKeepsTheAbilityToLoseADomain(t *testing.T) {
	// Nine pods of which four fill a node need three nodes after any loss: so four, or five in three zones.
	for goal, removable := range map[survival.Goal]int{"none": 6, "node": 5, st.Host: 5, "": 4, "zone": 4, st.Zone: 4} {
		answer := checkedShrink(t, st.OnePodEach(9, "cpu=1", ""), shrink.Question{MaxRequested: 100, Survive: goal})
		if len(answer.Removable) != removable || answer.Verdict != finding.Enough {
			t.Errorf("%q: %s, and %v can go; want %d", goal, answer.Verdict, answer.Removable, removable)
		}
		if tightest := answer.Tightest; (tightest == nil) != (goal == survival.None) || tightest != nil && tightest.Nodes != 6 {
			t.Errorf("%q: the tightest is %+v", goal, tightest)
		}
		for _, kept := range answer.Kept {
			if (kept.BlockedBy[0] == shrink.KeptToSurvive) != (goal != survival.None) {
				t.Errorf("%q: %s is kept by %v", goal, kept.Node.Node, words.Holds(kept.Holds))
			}
		}
	}
}

func TestALossThatFailsEvenTodayDecidesOnlyIfItIsNamed(t *testing.T) {
	objects := append(st.OnePodEach(9, "cpu=1m", ""), st.Pod("db", 0, "n0", "cpu=1m", "nodeSelector: {"+st.Zone+": z0}"))
	answer := checkedShrink(t, objects, shrink.Question{Survive: "zone"})
	// The pod db needs two nodes in its zone to outlive one, and web needs another zone.
	if answer.Verdict != finding.TooFew || !slices.Equal(answer.Unsurvived, []string{"z0"}) || len(answer.Removable) != 6 {
		t.Errorf("%s: %v can go, and %v is not survived", answer.Verdict, answer.Removable, answer.Unsurvived)
	}
	answer = checkedShrink(t, objects, shrink.Question{})
	if answer.Verdict != finding.Enough || !answer.Findings.Has(finding.LossNotSurvived) || len(answer.Removable) != 6 {
		t.Errorf("%s: %v can go; %v", answer.Verdict, answer.Removable, words.Notes(answer.Findings))
	}
}

func TestRequestsThatMakeALossWorseAreNamed(t *testing.T) {
	// Two pods of 3 cores no longer share a node of 4, whichever nodes stay.
	objects := st.OnePodEach(2, "cpu=1", "")
	answer := checkedShrink(t, objects, shrink.Question{Requests: []kube.RequestChange{{
		Namespace: "shop", Kind: "ReplicaSet", Name: "web", CPU: amount.Some(3000),
		Container: objects[1].(*corev1.Pod).Spec.Containers[0].Name,
	}}})
	isIt := func(f finding.Finding) bool { return f.Detail.Cause == shrink.RequestsWorsenLoss }
	if !slices.ContainsFunc(answer.Findings, isIt) || len(answer.Removable) > 0 {
		t.Errorf("%v can go; %v", answer.Removable, words.Notes(answer.Findings))
	}
}

// unplacedByLoss is what lose --each leaves unplaced, for each zone and each node.
func unplacedByLoss(t *testing.T, objects []kube.Object) map[string]int {
	t.Helper()
	counts, view := map[string]int{}, statetest.Dump(t, objects...)
	for _, label := range []string{"zone", "node"} {
		losses, err := disruption.AskEach(t.Context(), view, disruption.Question{Event: disruption.Lose, Quick: true}, label)
		if err != nil {
			t.Fatal(err)
		}
		for _, loss := range losses.Scenarios {
			counts[*loss.Value] = len(loss.Unplaced)
		}
	}
	return counts
}

func TestNoLossIsWorseAfterAShrink(t *testing.T) {
	var removed, worseIfTightest int
	for seed := range uint64(24) {
		objects := st.Cluster(seed)
		today := unplacedByLoss(t, objects)
		worse := func(after []kube.Object) (losses []string) {
			for value, pods := range unplacedByLoss(t, after) {
				if pods > today[value] {
					losses = append(losses, fmt.Sprintf("%s leaves %d pods, and today %d", value, pods, today[value]))
				}
			}
			return losses
		}
		answer := checkedShrink(t, objects, shrink.Question{MaxRequested: []int64{90, 100}[seed%2]})
		removed += len(answer.Removable)
		after := movecheck.After(objects, planOf(answer))
		if losses := worse(after); len(losses) > 0 {
			t.Errorf("seed %d: %v", seed, losses)
		}
		if err := movecheck.CheckRedundancy(objects, after); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		tightest := checkedShrink(t, objects, shrink.Question{Survive: survival.None})
		if seed < 8 && len(worse(movecheck.After(objects, planOf(tightest)))) > 0 {
			worseIfTightest++
		}
	}
	t.Logf("%d nodes removed; the tightest packing makes a loss worse in %d of 8 clusters", removed, worseIfTightest)
	if removed < 24 || worseIfTightest < 4 {
		t.Error("that is too few to test anything")
	}
}

func TestALargeClusterKeepsItsZonesEvenToSurviveOne(t *testing.T) {
	// The 72 pods fill 18 nodes, which any two zones must have: nine in each.
	answer := checkedShrink(t, st.OnePodEach(72, "cpu=1", ""), shrink.Question{MaxRequested: 100})
	if len(answer.Kept) != 27 || answer.Verdict != finding.Enough {
		t.Errorf("%s: %d nodes stay", answer.Verdict, len(answer.Kept))
	}
}
