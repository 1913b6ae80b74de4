package check

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// Cluster is one of a fleet. It has either an Answer or an Err.
type Cluster struct {
	Name string
	*Answer
	Err error
}

// WorstFirst has the clusters with critical findings, then those that could not be read, and then the others by their
// warnings.
func WorstFirst(fleet []Cluster) {
	rank := func(c Cluster) []int {
		if c.Err != nil {
			return []int{0, 1}
		}
		incomplete := 0
		if c.IsIncomplete() {
			incomplete = 1
		}
		return []int{c.Count(Critical), 0, c.Count(Warning), incomplete, c.Count(Info)}
	}
	slices.SortFunc(fleet, func(a, b Cluster) int {
		return cmp.Or(slices.Compare(rank(b), rank(a)), cmp.Compare(a.Name, b.Name))
	})
}

// Verdict is no for a finding that is at least so grave, and else cannot tell if anything could not be read.
func Verdict(fleet []Cluster, failOn Severity) finding.Verdict {
	verdict := finding.Enough
	for _, c := range fleet {
		switch {
		case c.Err == nil && c.Reaches(failOn):
			return finding.TooFew
		case c.Err != nil || c.IsIncomplete():
			verdict = finding.CannotTell
		}
	}
	return verdict
}
