package fit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
)

// Remedy is some changes that make room for every pod when they are all made.
type Remedy struct {
	// Detail says it in a sentence.
	Detail string `json:"detail"`
	// Verdict is that of the changed question. It is CannotTell only for what this answer leaves out too.
	Verdict Verdict  `json:"verdict"`
	Changes []Change `json:"changes"`
}

// Action is a kind of change.
type Action string

// The actions.
const (
	LowerRequest        Action = "lower_request"
	AddToleration       Action = "add_toleration"
	RaiseMaxUnavailable Action = "raise_max_unavailable"
	RaiseQuota          Action = "raise_quota"
	AddNodes            Action = "add_nodes"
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

	words string
}

// The limits of the search for remedies.
const (
	// mostAlternatives is how many sets of tolerations, and how many pools, are offered.
	mostAlternatives = 3
	// mostChangedWorkloads is how many workloads one remedy may rewrite.
	mostChangedWorkloads = 5
	// remedyWork is what the trials of one answer may cost, in nodes visited and pods placed.
	remedyWork = 3_000_000
	// leastTrialWork stands for admission, and for the search of every order in a small cluster.
	leastTrialWork = 3_000
)

// trial is a question with some changes made. Its slices are shared, so they are replaced, never changed.
type trial struct {
	workloads []Workload
	quotas    []*corev1.ResourceQuota
	added     []addedNodes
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
	question *Question
	rules    *policies
	world    *placement.World
	answer   *Answer
	// candidates has an entry for each workload, and short the indexes of those that lack room.
	candidates []*candidate
	short      []int
	// work is how much may still be spent.
	work *int64
}

// addRemedies is for an answer in which some pods have no room.
func (a *Answer) addRemedies(q *Question, rules *policies, world *placement.World, work *int64) {
	s := &remedySearch{question: q, rules: rules, world: world, answer: a, work: work}
	for i, w := range a.Workloads {
		if w.Fits < w.Wanted {
			s.short = append(s.short, i)
		}
	}
	if len(s.short) == 0 {
		return
	}
	if q.NoRemedies {
		a.Notes = append(a.Notes, "The fit command also says what would make room.")
		return
	}
	s.candidates, _ = admitAll(q.Workloads, rules) // they were admitted for the answer
	for _, t := range s.find(trial{workloads: q.Workloads, quotas: rules.Quotas}) {
		remedy := remedyOf(t.changes)
		isKnown := slices.ContainsFunc(a.Remedies, func(r Remedy) bool { return r.Detail == remedy.Detail })
		if isKnown {
			continue
		}
		remedy.Verdict = s.verdictOf(t)
		if remedy.Verdict != TooFew {
			a.Remedies = append(a.Remedies, remedy)
		}
	}
	if *work < 0 {
		a.Notes = append(a.Notes, "The search for remedies was cut short: there may be others, or smaller ones.")
	}
}

func remedyOf(changes []Change) Remedy {
	var parts []string
	for _, change := range changes {
		parts = append(parts, change.words)
	}
	sentence := strings.Join(parts, ", and ")
	return Remedy{Detail: strings.ToUpper(sentence[:1]) + sentence[1:] + ".", Changes: changes}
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
	found = slices.Concat(s.raiseMaxUnavailable(base), s.lowerRequests(base), found, s.addNodes(base))
	for i := 0; i < len(tolerant) && len(found) == 0; i++ {
		found = slices.Concat(s.lowerRequests(tolerant[i]), s.addNodes(tolerant[i]))
	}
	return append(found, s.removeConstraints(base)...)
}

func (s *remedySearch) apply(t trial) (*Question, *policies, *placement.World) {
	question, rules, world := *s.question, *s.rules, s.world
	question.Workloads, rules.Quotas = t.workloads, t.quotas
	if len(t.added) > 0 {
		world = withNodes(world, t.added)
	}
	return &question, &rules, world
}

// verdictOf answers the changed question as a user would ask it. A trial that brings a doubt of its own is a no.
func (s *remedySearch) verdictOf(t trial) Verdict {
	a, err := solve(s.apply(t))
	if err != nil {
		return TooFew
	}
	*s.work -= a.work
	isNew := func(what string) bool { return !slices.Contains(s.answer.Unmodelled, what) }
	if !a.fitsAsModelled || slices.ContainsFunc(a.Unmodelled, isNew) {
		return TooFew
	}
	return a.Verdict
}

// passes is a quick verdictOf, which explains nothing and proves no "no". It is false once the work is spent.
func (s *remedySearch) passes(t trial) bool {
	*s.work -= leastTrialWork
	if *s.work < 0 {
		return false
	}
	if s.question.Upgrade {
		return s.verdictOf(t) != TooFew
	}
	q, rules, world := s.apply(t)
	candidates, err := admitAll(splitByClaims(world, q.Workloads), rules)
	if err != nil {
		return false
	}
	applyQuotasInTurn(candidates, rules, world)
	var demands []placement.Demand
	for _, c := range candidates {
		*s.work -= int64(len(world.Nodes)) + min(c.Replicas, placement.MostSteps)
		if c.allowed < c.Replicas || *s.work < 0 {
			return false
		}
		demands = append(demands, c.demand())
	}
	return world.IsSureToFit(demands)
}

// changeable lists the workloads that a remedy may rewrite.
func (s *remedySearch) changeable() []int {
	if len(s.short) > mostChangedWorkloads {
		return nil
	}
	return s.short
}

// changeOf is a change of one workload, whose name is said only if there are several.
func (s *remedySearch) changeOf(workload int, change Change, words string) Change {
	change.Workload, change.words = s.candidates[workload].String(), words
	if len(s.candidates) > 1 {
		change.words += " in " + change.Workload
	}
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
