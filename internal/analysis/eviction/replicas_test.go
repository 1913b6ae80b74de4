package eviction_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestWhetherAWorkloadKeepsItsService(t *testing.T) {
	other := func(index int) *corev1.Pod { return st.Pod("web", index, "b", "cpu=1", "") }
	three := func(more ...kube.Object) objects { return append(objects{web(0, ""), other(1), other(2)}, more...) }
	for name, c := range map[string]struct {
		objects
		remain, pinned, waiting string
	}{
		"its only pod":                    {objects{web(0, "")}, "0 of 1", "too_few", "cannot_tell"},
		"whatever its budget":             {objects{web(0, ""), budget("maxUnavailable: 1", "")}, "0 of 1", "too_few", "cannot_tell"},
		"others, but no budget":           {three(), "2 of 3", "too_few", ""},
		"a budget that holds":             {three(budget("maxUnavailable: 1", "")), "2 of 3", "", ""},
		"one that wants them all":         {three(budget("minAvailable: 3", "")), "2 of 3", "too_few", "cannot_tell"},
		"another is down already":         {objects{web(0, ""), other(1), unready(other(2)), budget("maxUnavailable: 1", "")}, "1 of 3", "too_few", "cannot_tell"},
		"a set for each zone, one budget": {objects{fixture.OwnedBy("StatefulSet", "x", web(0, "")), other(1), budget("minAvailable: 1", "")}, "1 of 2", "", ""},
	} {
		rules, view := rulesOf(t, c.objects)
		down := view.Pods["a"]
		left := rules.Remaining(down)[0]
		got := fmt.Sprint(left.Remain, " of ", left.Replicas, rules.JudgeDown(down, nil)[0].Verdict, rules.JudgeDown(nil, down)[0].Verdict)
		if want := c.remain + c.pinned + c.waiting; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
