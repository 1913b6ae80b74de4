package text

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

func written(t *testing.T, a *fit.Answer, options FitOptions) string {
	t.Helper()
	var out strings.Builder
	if err := WriteFit(&out, a, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTheNodesWorthActingOnComeFirst(t *testing.T) {
	answer := &fit.Answer{
		SchedulerMessage: "0/4 nodes\x1b[2J",
		Fits:             2,
		Wanted:           1,
		Verdict:          fit.CannotTell,
		LimitedBy:        "pods",
		UpperBound:       true,
		Unmodelled:       []string{"pod affinity"},
		Workloads: []fit.WorkloadAnswer{
			{
				Kind:      "Pod",
				Namespace: "shop",
				Name:      "web",
				Requests:  map[amount.Resource]string{"memory": "1Gi", "cpu": "1"},
				Quotas:    []fit.QuotaAnswer{{Name: "budget", Allows: 5, Detail: "pods: 4 of 9 used"}},
			},
		},
		Nodes: []fit.NodeAnswer{
			{
				Name:       "a",
				Pool:       "p",
				BlockedBy:  []fit.Reason{placement.NodeSelector},
				Details:    []string{"lacks x=\x1b"},
				RuledOutBy: placement.Failure{Limit: placement.Limit{Reason: placement.NodeSelector}, Detail: "lacks x=\x1b"},
			},
			{Name: "b", Pool: "p", BlockedBy: []fit.Reason{placement.Taint, "cpu"}, Details: strings.Fields("1 2 3 4 5 6")},
			{Name: "c", Pool: "p", BlockedBy: []fit.Reason{placement.Cordoned}, Details: []string{"cordoned"}},
			{Name: "d", Pool: "p", Fits: 2, LimitedBy: "pods"},
		},
	}
	const want = `The scheduler says:
  0/4 nodes\x1b[2J

Cannot tell: room for at most 2, with 1 wanted. Limited by pod slots.
This is an upper bound. Not modelled: pod affinity.

Pod web, in the namespace shop, requests cpu 1, memory 1Gi.
ResourceQuota budget allows 5 (pods: 4 of 9 used).

NODE  POOL  ROOM  WHY NOT MORE
d     p        2  pod slots
c     p        0  cordoned
b     p        0  1; 2; 3; 4; and 2 more
Ruled out, by first cause (--all-nodes lists them):
  1 node: lacks x=\x1b
`
	if diff := cmp.Diff(want, written(t, answer, FitOptions{})); diff != "" {
		t.Error(diff)
	}
}

func TestALargeClusterIsSummarised(t *testing.T) {
	answer := &fit.Answer{Verdict: fit.Enough}
	for i := range 30 {
		answer.Nodes = append(answer.Nodes,
			fit.NodeAnswer{Name: fmt.Sprint("node-open-", i), Fits: 1},
			fit.NodeAnswer{Name: fmt.Sprint("node-shut-", i), BlockedBy: []fit.Reason{"cpu", placement.Taint}[:1+i/28]})
	}
	const summary = "Not shown: 5 nodes with room, and 5 nodes with no room (cpu 5, taints 2)."
	if got := written(t, answer, FitOptions{}); strings.Count(got, "node-") != 50 || !strings.Contains(got, summary) {
		t.Error(got)
	}
	if got := written(
		t,
		answer,
		FitOptions{AllNodes: true},
	); strings.Count(got, "node-") != 60 ||
		strings.Contains(got, "Not shown") {
		t.Error(got)
	}
}

func TestAMenuHasItsBestVerdict(t *testing.T) {
	for want, verdicts := range map[fit.Verdict][]fit.Verdict{
		fit.Enough: {fit.TooFew, fit.Enough, fit.CannotTell}, fit.CannotTell: {fit.CannotTell, fit.TooFew}, fit.TooFew: {fit.TooFew},
	} {
		menu := &fit.Menu{}
		for _, verdict := range verdicts {
			menu.Classes = append(menu.Classes, fit.Choice{Answer: &fit.Answer{Verdict: verdict}})
		}
		if got := menu.Verdict(); got != want {
			t.Errorf("%v: got %s", verdicts, got)
		}
	}
}
