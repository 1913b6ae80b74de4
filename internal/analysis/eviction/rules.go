package eviction

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Rules applies every rule about evicted pods in one view. Each rule has a file. It is not safe for concurrent use.
type Rules struct {
	view     *state.View
	snapshot *scheduler.Snapshot
	Budgets  *Budgets

	// The rest is filled when it is first needed.
	admission *replacementAdmission
	replicas  map[finding.Object]replicas
	zones     map[zone]zoneHealth
}

// NewRules reads the view of a snapshot.
func NewRules(snapshot *scheduler.Snapshot) *Rules {
	return &Rules{view: snapshot.View, snapshot: snapshot, Budgets: NewBudgets(snapshot.View)}
}

// Outcome is what becomes of some pods, wherever their replacements would go.
type Outcome struct {
	// Replaced has the pods of which a controller makes another, and NotReplaced those that end for good.
	Replaced, NotReplaced []*kube.PodFacts
	// Findings has the verdicts of a drain.
	Findings finding.List
}

// Evict judges the eviction of some bound pods together. Their budgets are for Budgets to check.
func (r *Rules) Evict(pods []*kube.PodFacts) *Outcome {
	pods = PodsThat(pods, Ends, IsLost, Moves)
	o := r.findReplaced(pods)
	o.Findings = slices.Concat(o.Findings, r.checkAdmission(pods, o.Replaced), r.findLocalData(pods),
		r.findReturning(o.Replaced), r.findStuck(pods))
	return o
}

// about is a finding about the pods of which something holds, if there are any.
func about(code finding.Code, cause finding.Cause, pods []*kube.PodFacts,
	holds func(*kube.PodFacts) bool) finding.List {
	var objects []finding.Object
	for _, pod := range pods {
		if holds(pod) {
			objects = append(objects, finding.Pod(pod))
		}
	}
	var findings finding.List
	findings.Add(code, cause.With(), objects)
	return findings
}
