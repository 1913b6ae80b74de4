package text

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

func TestAVerdictIsCalmOnlyIfAllIsKnownToBeWell(t *testing.T) {
	type counts = breakdown.Counts
	type attention = breakdown.Attention
	const none, noWait = "No node is in danger.", "No pod waits for a node."
	down := breakdown.Provenance{Down: []state.SourceStatus{{Name: "pods"}}}
	for _, c := range []struct {
		summary breakdown.Result
		want    Verdict
	}{
		{breakdown.Result{Attention: attention{Counts: counts{Nodes: 3}}}, Verdict{"", none, noWait}},
		{breakdown.Result{Attention: attention{Counts: counts{Nodes: 3}, Pending: 1}}, Verdict{"", none, "1 pod waits for a node."}},
		{breakdown.Result{}, Verdict{terminal.Warning, "There are no nodes.", noWait}},
		{breakdown.Result{Attention: attention{Counts: counts{Nodes: 3}}, Provenance: down}, Verdict{terminal.Warning, none, noWait}},
		{
			breakdown.Result{Attention: attention{Counts: counts{Nodes: 3}, Pending: 2, Unschedulable: 1}},
			Verdict{terminal.Warning, none, "2 pods wait for a node (1 unschedulable)."},
		},
		{
			breakdown.Result{Attention: attention{Counts: counts{Nodes: 3, Unknown: 1, NotReady: 1}}},
			Verdict{terminal.Warning, "No node is known to be in danger, but 1 node cannot be judged.", "1 node is not Ready. " + noWait},
		},
		{breakdown.Result{Attention: attention{Counts: counts{Nodes: 3, Close: 2}}}, Verdict{terminal.Warning, "2 nodes are close to evicting pods.", noWait}},
		{
			breakdown.Result{Attention: attention{Counts: counts{Nodes: 9, InDanger: 2, Close: 1, Unknown: 3}}},
			Verdict{terminal.Alarm, "2 nodes are in danger, 1 is close to evicting pods and 3 cannot be judged.", noWait},
		},
	} {
		if got := VerdictOn(&c.summary); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
