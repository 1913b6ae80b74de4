package fit

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func (a *Answer) judge(growth *growth, candidates []*candidate) {
	a.fitsAsModelled = a.FitsAtLeast >= a.Wanted
	if len(a.Unmodelled) > 0 {
		a.FitsAtLeast = 0
	}
	a.UpperBound, a.Verdict = len(a.Unmodelled) > 0 || a.FitsAtLeast < a.Fits, Enough
	if a.FitsAtLeast < a.Wanted || len(a.Skipped) > 0 {
		a.Verdict = CannotTell
	}
	for i, c := range candidates {
		if a.Workloads[i].Fits >= c.Replicas {
			continue
		}
		pools := growth.poolsFor(c, ledger.AutoscaledTrue)
		promised := c.Autoscaled != nil && *c.Autoscaled && c.lacksOnlyNodes()
		a.GrowablePools = appendNew(a.GrowablePools, pools...)
		a.NeedsNewNodes = a.NeedsNewNodes || len(pools) > 0 || promised
		mayFitOtherwise := a.unproven && c.allowed >= c.Replicas
		if len(pools) == 0 && !promised && !mayFitOtherwise {
			a.Verdict = TooFew
		}
	}
	if a.unproven && a.Verdict == CannotTell {
		a.Notes = append(a.Notes, "No placement of all the pods was found, though none is ruled out.")
	}
}

func (c *candidate) lacksOnlyNodes() bool { return c.allowed >= c.Replicas && !c.EveryNode }

// noteNames adds a note about some names, if there are any.
func (a *Answer) noteNames(format string, names []string) {
	const most = 5
	if len(names) > most {
		names = append(names[:most:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	if len(names) > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf(format, strings.Join(names, ", ")))
	}
}

// annotate adds what a reader should know and the count does not show.
func (a *Answer) annotate(growth *growth, world *placement.World, candidates []*candidate) {
	var unready, mayGrow, preempting []string
	for i, node := range world.Nodes {
		if a.Fits > 0 && a.Nodes[i].Fits > 0 && !node.Ready {
			unready = append(unready, node.Name)
		}
	}
	for i, c := range candidates {
		if a.Workloads[i].Fits >= c.Replicas {
			continue
		}
		mayGrow = appendNew(mayGrow, growth.poolsFor(c, ledger.AutoscaledUnknown)...)
		if c.allowed > a.Workloads[i].Fits && c.mayPreempt(world) {
			preempting = appendNew(preempting, cmp.Or(c.pod.Spec.PriorityClassName, fmt.Sprint(c.replica.Priority)))
		}
	}
	a.noteNames("Counted although not Ready, because no taint keeps the pod off: %s.", unready)
	a.noteNames("At its priority (%s) the scheduler may evict other pods to make more room.", preempting)
	if a.Verdict == TooFew {
		a.noteNames(
			"Pools whose next node would hold the pod: %s. "+
				"If one is autoscaled, say so under nodePools in the configuration.",
			mayGrow,
		)
	}
}

func (c *candidate) mayPreempt(world *placement.World) bool {
	policy := c.pod.Spec.PreemptionPolicy
	if policy != nil && *policy == corev1.PreemptNever || c.replica.SkipsScheduler() {
		return false
	}
	for i := range world.Nodes {
		node := &world.Nodes[i]
		if node.LowestPriority < c.replica.Priority && len(c.replica.FilterNode(node)) == 0 {
			return true
		}
	}
	return false
}
