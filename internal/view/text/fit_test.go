package text

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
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

func failures(details ...finding.Detail) (list []fit.NodeFailure) {
	for _, detail := range details {
		list = append(list, fit.NodeFailure{Failure: scheduler.Failure{Detail: detail}})
	}
	return list
}

func TestTheNodesWorthActingOnComeFirst(t *testing.T) {
	lacks, taint := scheduler.LacksLabel.With("x", "\x1b"), scheduler.TaintNotTolerated.With
	gap := finding.NotModelled.About(scheduler.OtherScheduler.With("volcano"))
	answer := &fit.Answer{
		SchedulerMessage: "0/4 nodes\x1b[2J",
		Fits:             2,
		Wanted:           1,
		Result:           finding.List{gap}.Judge(nil),
		LimitedBy:        "pods",
		UpperBound:       true,
		Workloads: []fit.WorkloadAnswer{
			{
				Kind:      "Pod",
				Namespace: "shop",
				Name:      "web",
				Requests:  map[amount.Resource]string{"memory": "1Gi", "cpu": "1"},
				Quotas:    []fit.QuotaAnswer{{Name: "budget", Allows: 5, Detail: admission.QuotaUsed.With("budget", "pods", "4", "9", "1")}},
			},
		},
		Nodes: []fit.NodeAnswer{
			{
				Name:       "a",
				Pool:       "p",
				BlockedBy:  []fit.Reason{scheduler.NodeSelector},
				Failures:   failures(lacks),
				RuledOutBy: scheduler.Failure{Status: scheduler.Status{Reason: scheduler.NodeSelector}, Detail: lacks},
			},
			{Name: "b", Pool: "p", BlockedBy: []fit.Reason{scheduler.Taint, "cpu"}, Failures: failures(taint("1"), taint("2"), taint("3"), taint("4"), taint("5"), taint("6"))},
			{Name: "c", Pool: "p", BlockedBy: []fit.Reason{scheduler.Cordoned}, Failures: failures(scheduler.NodeIsCordoned.With())},
			{Name: "d", Pool: "p", Fits: 2, LimitedBy: "pods"},
		},
	}
	const want = `The scheduler says:
  0/4 nodes\x1b[2J

Cannot tell: room for at most 2, with 1 wanted. Limited by pod slots.
There is room, as far as could be checked.
Not modelled: scheduler volcano.
If you know that this is no obstacle, add --accept not_modelled.

Pod web, in the namespace shop, requests cpu 1, memory 1Gi.
ResourceQuota budget allows 5 (pods: 4 of 9 used, and each takes 1).

NODE  POOL  ROOM  WHY NOT MORE
d     p        2  pod slots
c     p        0  cordoned
b     p        0  taint 1; taint 2; taint 3; taint 4; and 2 more
Ruled out, by first cause (--all-nodes lists them):
  1 node: lacks the label x=\x1b
`
	if diff := cmp.Diff(want, written(t, answer, FitOptions{})); diff != "" {
		t.Error(diff)
	}
}

func TestALargeClusterIsSummarised(t *testing.T) {
	answer := &fit.Answer{Result: finding.Result{Verdict: finding.Enough}}
	for i := range 30 {
		answer.Nodes = append(answer.Nodes,
			fit.NodeAnswer{Name: fmt.Sprint("node-open-", i), Fits: 1},
			fit.NodeAnswer{Name: fmt.Sprint("node-shut-", i), BlockedBy: []fit.Reason{"cpu", scheduler.Taint}[:1+i/28]})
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
	for want, verdicts := range map[finding.Verdict][]finding.Verdict{
		finding.Enough: {finding.TooFew, finding.Enough, finding.CannotTell}, finding.CannotTell: {finding.CannotTell, finding.TooFew}, finding.TooFew: {finding.TooFew},
	} {
		menu := &fit.Menu{}
		for _, verdict := range verdicts {
			menu.Classes = append(menu.Classes, fit.Choice{Answer: &fit.Answer{Result: finding.Result{Verdict: verdict}}})
		}
		if got := menu.Verdict(); got != want {
			t.Errorf("%v: got %s", verdicts, got)
		}
	}
}
