package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// The causes for an answer that may lack remedies.
const (
	RemediesLeftOut  finding.Cause = "remedies_left_out"
	RemediesCutShort finding.Cause = "remedies_cut_short"
)

// Remedy is some changes that make room for every pod when they are all made.
type Remedy struct {
	// Verdict is that of the changed question. It is CannotTell only for what this answer leaves out too.
	Verdict finding.Verdict `json:"verdict"`
	Changes []Change        `json:"changes"`
}

// Action is a kind of change.
type Action string

// The actions.
const (
	LowerRequest        Action = "lower_request"
	AddToleration       Action = "add_toleration"
	RaiseMaxUnavailable Action = "raise_max_unavailable"
	UseRecreate         Action = "use_recreate"
	RaiseQuota          Action = "raise_quota"
	AddNodes            Action = "add_nodes"
	RaiseCeiling        Action = "raise_ceiling"
	RemoveConstraint    Action = "remove_constraint"
)

// Change is one thing to do. Its action says which of the other fields are set.
type Change struct {
	Action Action `json:"action"`
	// Workload is a kind and a name, and Quota a namespace and a name.
	Workload string `json:"workload,omitempty"`
	Quota    string `json:"quota,omitempty"`
	Resource string `json:"resource,omitempty"`
	// Value is the new quantity, the taint to tolerate, or the reason of the constraint.
	Value string `json:"value,omitempty"`
	Pool  string `json:"pool,omitempty"`
	// Zone is empty if any will do.
	Zone  string `json:"zone,omitempty"`
	Count int64  `json:"count,omitempty"`

	// Like names the node that new ones are like.
	Like string `json:"-"`
	// IsOfWholePod marks a request that is the sum of several containers', and EndsSurge a DaemonSet's maxUnavailable.
	IsOfWholePod, EndsSurge bool `json:"-"`
}

// The limits of the search for remedies.
const (
	// mostAlternatives is how many sets of tolerations, and how many pools, are offered.
	mostAlternatives = 3
	// mostChangedWorkloads is how many workloads one remedy may rewrite.
	mostChangedWorkloads = 5
	// remedySteps is the share of the budget for the trials of one answer.
	remedySteps = 60_000_000
	// admissionSteps is what it costs to admit a workload again.
	admissionSteps = 3_000
)

// trial is a question with some changes made. Its slices are shared, so they are replaced, never changed.
type trial struct {
	workloads []Workload
	quotas    []*corev1.ResourceQuota
	added     scaleup.Plan
	changes   []Change
}

func (t trial) with(changes ...Change) trial {
	t.changes = slices.Concat(t.changes, changes)
	return t
}

// withPod edits a copy of one workload's pod.
func (t trial) withPod(workload int, edit func(*corev1.PodSpec)) trial {
	t.workloads = slices.Clone(t.workloads)
	w := &t.workloads[workload]
	w.Pod = w.Pod.DeepCopy()
	edit(&w.Pod.Spec)
	return t
}

// remedySearch looks for the smallest changes of each kind, by placing the changed workloads.
type remedySearch struct {
	*solver
	answer *Answer
	// candidates has an entry for each workload, and short the indexes of those that lack room.
	candidates []*candidate
	short      []int
}

// addRemedies is for an answer in which some pods have no room. The search may take so many steps.
func (s *solver) addRemedies(a *Answer, steps int64) {
	search := &remedySearch{solver: s, answer: a}
	for i, w := range a.Workloads {
		if w.Fits < w.Wanted {
			search.short = append(search.short, i)
		}
	}
	if len(search.short) == 0 || a.Verdict == finding.Enough || len(a.ScaleUp) > 0 {
		return
	}
	note := func(cause finding.Cause) {
		a.Result = append(a.Findings, finding.AdviceIncomplete.About(cause.With())).Judge(s.snapshot.View.Config.Accept)
	}
	if s.NoRemedies {
		note(RemediesLeftOut)
		return
	}
	search.candidates, _ = s.admitAll(s.Workloads) // they were admitted for the answer
	var found []trial
	find := func() { found = search.find(trial{workloads: s.Workloads, quotas: s.rules.Quotas}) }
	if !s.snapshot.Budget.Within(steps, find) {
		note(RemediesCutShort)
	}
	for _, t := range found {
		if slices.ContainsFunc(a.Remedies, func(r Remedy) bool { return slices.Equal(r.Changes, t.changes) }) {
			continue
		}
		if changed := search.solveChanged(t); changed != nil && search.isRemedy(changed) {
			a.Remedies = append(a.Remedies, Remedy{Verdict: changed.Verdict, Changes: t.changes})
		}
	}
}

// find puts a quota's limit aside, if there is one, since no change of the nodes can lift it.
func (s *remedySearch) find(unchanged trial) []trial {
	raises := s.quotaRaises(unchanged)
	if len(raises) == 0 {
		return s.findForNodes(unchanged)
	}
	roomy := withQuotas(unchanged, raises)
	found := []trial{roomy}
	if !s.passes(roomy) {
		found = s.findForNodes(roomy)
	}
	for i := range found {
		found[i] = s.withLeastQuotas(found[i], raises)
	}
	return slices.Concat(found, s.lowerRequests(unchanged), s.raiseMaxUnavailable(unchanged))
}

// findForNodes joins a toleration to another change only if none does alone.
func (s *remedySearch) findForNodes(base trial) []trial {
	var found []trial
	tolerant := s.tolerate(base)
	for _, t := range tolerant {
		if len(found) < mostAlternatives && s.passes(t) {
			found = append(found, t)
		}
	}
	found = slices.Concat(s.useRecreate(base), s.raiseMaxUnavailable(base), s.lowerRequests(base), found,
		s.addNodes(base))
	for i := 0; i < len(tolerant) && len(found) == 0; i++ {
		found = slices.Concat(s.lowerRequests(tolerant[i]), s.addNodes(tolerant[i]))
	}
	return append(found, s.removeConstraints(base)...)
}

// changed is the solver of a trial's question. The caller reverts the snapshot.
func (s *remedySearch) changed(t trial) *solver {
	question, rules, changed := *s.Question, *s.rules, *s.solver
	question.Workloads, rules.Quotas = t.workloads, t.quotas
	changed.Question, changed.rules, changed.isTrial = &question, &rules, true
	s.catalog.AddAll(s.snapshot, t.added)
	s.snapshot.Budget.Spend(admissionSteps*len(t.workloads) + len(s.snapshot.Nodes))
	return &changed
}

// solveChanged answers the changed question as a user would ask it. It is nil if that has become invalid.
func (s *remedySearch) solveChanged(t trial) *Answer {
	defer s.snapshot.Revert(s.snapshot.Mark())
	a, _ := s.changed(t).solve()
	return a
}

// isRemedy holds for an answer that has room, and no doubt that the unchanged one did not have.
func (s *remedySearch) isRemedy(changed *Answer) bool {
	return changed.hasRoom() && !slices.ContainsFunc(changed.Deciding(), func(f finding.Finding) bool {
		return !slices.ContainsFunc(s.answer.Findings, func(known finding.Finding) bool {
			return known.Detail == f.Detail
		})
	})
}

// passes is a quick isRemedy, which explains nothing. It is false once the budget is spent.
func (s *remedySearch) passes(t trial) bool {
	_, isSure := s.try(t, func(p *scheduler.Problem) ([]scheduler.Unscheduled, bool) {
		if len(p.Rivals) > 0 {
			return p.FindUnscheduled()
		}
		return nil, p.IsSureToFit()
	})
	return isSure
}

// findUnscheduled is passes, with the pods that are left over.
func (s *remedySearch) findUnscheduled(t trial) (left []scheduler.Unscheduled, isSure bool) {
	return s.try(t, (*scheduler.Problem).FindUnscheduled)
}

func (s *remedySearch) try(
	t trial, ask func(*scheduler.Problem) ([]scheduler.Unscheduled, bool),
) (left []scheduler.Unscheduled, isSure bool) {
	if s.snapshot.Budget.IsSpent() {
		return nil, false
	}
	if s.Upgrade {
		if a := s.solveChanged(t); a != nil {
			return a.left, s.isRemedy(a)
		}
		return nil, false
	}
	defer s.snapshot.Revert(s.snapshot.Mark())
	changed := s.changed(t)
	candidates, err := changed.admitAll(splitByClaims(s.snapshot, t.workloads))
	if err != nil {
		return nil, false
	}
	problem := changed.problemOf(candidates)
	if slices.ContainsFunc(candidates, func(c *candidate) bool { return c.allowed < c.Replicas }) {
		return nil, false
	}
	return ask(problem)
}

// changeable lists the workloads that a remedy may rewrite.
func (s *remedySearch) changeable() []int {
	if len(s.short) > mostChangedWorkloads {
		return nil
	}
	return s.short
}

// changeOf is a change of one workload.
func (s *remedySearch) changeOf(workload int, change Change) Change {
	change.Workload = s.candidates[workload].String()
	return change
}

// bisect finds the value nearest to one that fails, given one that passes. Either may be the larger.
func bisect(passing, failing int64, passes func(int64) bool) int64 {
	for {
		middle := passing + (failing-passing)/2
		switch {
		case middle == passing:
			return passing
		case passes(middle):
			passing = middle
		default:
			failing = middle
		}
	}
}
