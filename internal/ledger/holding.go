package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Holding is what one namespace, or else one team, holds of one pool.
type Holding struct {
	Namespace, Team, Pool string
	Demands               []Demand
	Cost                  amount.Cost
	Readings              HoldingReadings
}

// holdingKey has the team of the pods' own label, if any. That of their namespace can change without them.
type holdingKey struct{ namespace, pool, team string }

func holdingKeyOf(pool string, entry *podEntry) holdingKey {
	return holdingKey{namespace: entry.space.name, pool: pool, team: entry.Team}
}

func (l *Ledger) bookHolding(pool string, entry *podEntry, sign int64) {
	if pool != "" {
		bookUnder(l.holdings, holdingKeyOf(pool, entry), entry, sign)
	}
}

// holder is a namespace or a team, on one pool.
type holder struct{ namespace, team, pool string }

func (l *Ledger) namespaceHoldings() []Holding {
	members := map[holder][]*tally{}
	for key, totals := range l.holdings {
		of := holder{namespace: key.namespace, pool: key.pool}
		members[of] = append(members[of], totals)
	}
	return sumInOrder(members)
}

// Teams is what each team holds of each pool, in order of name. A pod with no team of its own has its namespace's.
// The teams that request least CPU are summed under OtherLabels, so that at most MaxLabelValues have their name.
// It means nothing unless nodes and pods are known.
func (l *Ledger) Teams(teamOfNamespace func(string) string) []Holding {
	inherited := make(map[string]string, len(l.namespaces))
	for name := range l.namespaces {
		inherited[name] = teamOfNamespace(name)
	}
	members, sizes := map[holder][]*tally{}, map[string]int64{}
	for key, totals := range l.holdings {
		of := holder{team: key.team, pool: key.pool}
		if of.team == "" {
			of.team = inherited[key.namespace]
		}
		members[of] = append(members[of], totals)
		sizes[of.team] = amount.Add(sizes[of.team], totals.line(amount.CPU).requested.Value())
	}
	capped := capLabelValues(sizes)
	for of, tallies := range members {
		if rest := (holder{team: capped(of.team), pool: of.pool}); rest != of {
			members[rest] = append(members[rest], tallies...)
			delete(members, of)
		}
	}
	return sumInOrder(members)
}

// sumInOrder sums each holder's tallies, in order of name.
func sumInOrder(members map[holder][]*tally) []Holding {
	byName := func(a, b holder) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.team, b.team), cmp.Compare(a.pool, b.pool))
	}
	holdings := make([]Holding, 0, len(members))
	var sum tally
	for _, of := range slices.SortedFunc(maps.Keys(members), byName) {
		sum = tally{lines: sum.lines[:0]}
		for _, totals := range members[of] {
			sum.add(totals)
		}
		holdings = append(holdings, Holding{
			Namespace: of.namespace, Team: of.team, Pool: of.pool,
			Demands: sum.demands(), Cost: sum.cost(), Readings: sum.holdingReadings(),
		})
	}
	return holdings
}
