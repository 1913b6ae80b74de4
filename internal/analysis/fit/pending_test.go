package fit_test

import (
	"fmt"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

func TestWaitingPodsShareTheRoom(t *testing.T) {
	all := objects{node("a", "", "")}
	for owner, count := range map[string]int{
		"many/w": 10, "rivals/x": 3, "rivals/y": 2, "few/z": 4,
		"crowd/u": 10, "crowd/v": 1,
	} {
		for i := range count {
			fields := "metadata: {ownerReferences: [{kind: ReplicaSet, controller: true, name: " + owner + "}]}"
			all = append(all, with(pod(fmt.Sprint(owner, i), "", "cpu=1", ""), fields))
		}
	}
	view := statetest.Dump(t, all...)
	for namespace, want := range map[string]string{
		"many":   "too_few for 10; too_few 4/10",
		"rivals": "too_few for 5; cannot_tell 4/3; cannot_tell 4/2",
		"few":    "cannot_tell for 4; cannot_tell 4/4", // the other namespaces' pods want the same room
		"crowd":  "too_few for 11; too_few 4/10; cannot_tell 4/1",
		"none":   "enough for 0",
	} {
		pending, err := fit.AskPending(t.Context(), view, fit.PendingQuestion{Namespace: namespace})
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintf("%s for %d", pending.Verdict, len(pending.Pods))
		for _, group := range pending.Groups {
			got += fmt.Sprintf("; %s %d/%d", group.Answer.Verdict, group.Answer.Fits, group.Answer.Wanted)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", namespace, got, want)
		}
	}
}

func TestAGatedPodCastsNoDoubtOnOneThatFitsBesideIt(t *testing.T) {
	view := statetest.Dump(t, node("a", "", ""),
		pod("shop/gated", "", "cpu=1", "schedulingGates: [{name: queue}]"), pod("shop/plain", "", "cpu=1", ""))
	pending, err := fit.AskPending(t.Context(), view, fit.PendingQuestion{})
	if err != nil {
		t.Fatal(err)
	}
	if gated, plain := pending.Pods[0].Answer.Verdict, pending.Pods[1].Answer.Verdict; gated != finding.CannotTell || plain != finding.Enough {
		t.Errorf("the gated pod is %s, and the other %s", gated, plain)
	}
}
