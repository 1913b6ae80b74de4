package overview

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// rank is a row's place: the higher, the earlier.
type rank struct {
	first int
	then  float64
}

type ranked[T any] struct {
	row  T
	rank rank
}

// sortRanked is stable, because rows arrive in order of name.
func sortRanked[T any](rows []ranked[T]) {
	slices.SortStableFunc(rows, func(a, b ranked[T]) int {
		return cmp.Or(cmp.Compare(b.rank.first, a.rank.first), cmp.Compare(b.rank.then, a.rank.then))
	})
}

// urgency is 0 for a node that is known to be safe.
func urgency(node *ledger.NodeBooks) int {
	switch {
	case node.Danger.Level == ledger.DangerYes:
		return 4
	case node.Danger.Level == ledger.DangerClose:
		return 3
	case !node.Ready:
		return 2
	case node.Danger.Level == ledger.DangerUnknown:
		return 1
	}
	return 0
}

// rankOf ranks a node or a group. What is unknown comes after what is known.
func (o *Options) rankOf(account *ledger.Account, urgency int) rank {
	fullness := func(measure ledger.Measure) float64 { return diagnosis.FigureOf(account, measure).Fullness(o.Basis) }
	switch o.Sort {
	case ByUrgency:
		return rank{first: urgency, then: max(fullness(ledger.Requested), fullness(ledger.Usage))}
	case ByRequested:
		return rank{then: fullness(ledger.Requested)}
	case ByUsage:
		return rank{then: fullness(ledger.Usage)}
	case ByFree:
		return rankOfAmount(account.Free)
	}
	return rank{}
}

func rankOfAmount(figure amount.Optional) rank {
	if !figure.Known {
		return rank{first: -1}
	}
	return rank{then: float64(figure.Value)}
}
