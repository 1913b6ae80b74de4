package finding

import "slices"

// Verdict is an answer in one word.
type Verdict string

// The verdicts, from the best to the worst.
const (
	Enough     Verdict = "enough"
	CannotTell Verdict = "cannot_tell"
	TooFew     Verdict = "too_few"
)

// Compare is positive if the verdict is worse than the other. No verdict at all is the mildest.
func (v Verdict) Compare(other Verdict) int {
	order := []Verdict{Enough, CannotTell, TooFew}
	return slices.Index(order, v) - slices.Index(order, other)
}

// OrWorse is the worse of two verdicts.
func (v Verdict) OrWorse(other Verdict) Verdict {
	if other.Compare(v) > 0 {
		return other
	}
	return v
}

// Result is the part that every answer has.
type Result struct {
	// Verdict is the worst among the Findings that are not accepted. Nothing else sets it.
	Verdict Verdict `json:"verdict"`
	// Findings has those that decide first, the worst leading, then those that inform, and last the accepted.
	Findings List `json:"-"`
}

// Judge marks what the user has accepted, and gives the verdict of the rest.
func (l List) Judge(accepted Acceptances) Result {
	var marked List
	for _, f := range l {
		marked = append(marked, accepted.Split(f)...)
	}
	result := Result{Verdict: Enough, Findings: marked.Merged()}
	slices.SortStableFunc(result.Findings, func(a, b Finding) int {
		switch {
		case a.Accepted == b.Accepted:
			return b.Verdict.Compare(a.Verdict)
		case a.Accepted:
			return 1
		}
		return -1
	})
	if len(result.Findings) > 0 && result.Findings[0].Decides() {
		result.Verdict = result.Findings[0].Verdict
	}
	return result
}

// Deciding lists the findings that count towards the verdict.
func (r Result) Deciding() List {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !f.Decides() })
}
