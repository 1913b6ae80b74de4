package fit

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func (a *Answer) judge(growth *growth, candidates []*candidate) {
	a.UpperBound, a.Verdict = len(a.Unmodelled) > 0, Enough
	if a.UpperBound && a.Wanted > 0 || len(a.Skipped) > 0 {
		a.Verdict = CannotTell
	}
	for i, c := range candidates {
		if a.Workloads[i].Fits >= c.Replicas {
			continue
		}
		pools := growth.poolsFor(c, ledger.AutoscaledTrue)
		promised := c.Autoscaled != nil && *c.Autoscaled && c.lacksOnlyNodes()
		a.GrowablePools = appendNew(a.GrowablePools, pools...)
		if len(pools) == 0 && !promised {
			a.Verdict = TooFew
		} else if a.Verdict == Enough {
			a.Verdict = CannotTell
		}
	}
}

func (c *candidate) lacksOnlyNodes() bool { return c.allowed >= c.Replicas && !c.EveryNode }

// annotate adds what a reader should know and the count does not show.
func (a *Answer) annotate(growth *growth, hosts *hostMap, candidates []*candidate) {
	note := func(format string, names []string) {
		const most = 5
		if len(names) > most {
			names = append(names[:most:most], fmt.Sprintf("and %d more", len(names)-most))
		}
		if len(names) > 0 {
			a.Notes = append(a.Notes, fmt.Sprintf(format, strings.Join(names, ", ")))
		}
	}
	var unready, mayGrow, preempting []string
	for i, node := range hosts.nodes {
		if a.Fits > 0 && a.Nodes[i].Fits > 0 && !node.Ready {
			unready = append(unready, node.Name)
		}
	}
	for i, c := range candidates {
		if a.Workloads[i].Fits >= c.Replicas {
			continue
		}
		mayGrow = appendNew(mayGrow, growth.poolsFor(c, ledger.AutoscaledUnknown)...)
		if c.allowed > a.Workloads[i].Fits && c.mayPreempt(hosts) {
			preempting = appendNew(preempting, cmp.Or(c.pod.Spec.PriorityClassName, fmt.Sprint(c.priority)))
		}
	}
	note("Counted although not Ready, because no taint keeps the pod off: %s.", unready)
	note("At its priority (%s) the scheduler may evict other pods to make more room.", preempting)
	if a.Verdict == TooFew {
		note(
			"Pools whose next node would hold the pod: %s. "+
				"If one is autoscaled, say so under nodePools in the configuration.",
			mayGrow,
		)
	}
}

func (c *candidate) mayPreempt(hosts *hostMap) bool {
	if policy := c.pod.Spec.PreemptionPolicy; policy != nil && *policy == corev1.PreemptNever || c.skipsScheduler() {
		return false
	}
	for i, node := range hosts.nodes {
		if len(c.nodeFailures[i]) == 0 && node.LowestPriority < c.priority {
			return true
		}
	}
	return false
}
