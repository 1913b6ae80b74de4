package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Holding is what one namespace holds of one pool.
type Holding struct {
	Namespace, Pool string
	Demands         []Demand
	Cost            amount.Cost
	Readings        HoldingReadings
}

// TeamHolding is what one team holds of one pool.
type TeamHolding struct {
	Team, Pool string
	Demands    []Demand
	Cost       amount.Cost
	Readings   HoldingReadings
}

// holdingKey has the team of the pods' own label, if any. That of their namespace can change without them.
type holdingKey struct{ namespace, pool, team string }

// holdingPart is a copy of a running total, which the books add up by namespace and by team.
type holdingPart struct {
	holdingKey
	tally
}

func holdingKeyOf(pool string, entry *podEntry) holdingKey {
	return holdingKey{namespace: entry.space.name, pool: pool, team: entry.Team}
}

func (l *Ledger) bookHolding(pool string, entry *podEntry, sign int64) {
	if pool != "" {
		bookUnder(l.holdings, holdingKeyOf(pool, entry), entry, sign)
	}
}

func (l *Ledger) holdingParts() []holdingPart {
	parts := make([]holdingPart, 0, len(l.holdings))
	for key, totals := range l.holdings {
		parts = append(parts, holdingPart{holdingKey: key, tally: totals.clone()})
	}
	return parts
}

func namespaceHoldings(parts []holdingPart) []Holding {
	holdings := make([]Holding, 0, len(parts))
	sumByHolder(parts, func(key holdingKey) string { return key.namespace }, func(name, pool string, sum *tally) {
		holdings = append(holdings, Holding{
			Namespace: name, Pool: pool, Demands: sum.demands(), Cost: sum.cost(), Readings: sum.holdingReadings(),
		})
	})
	return holdings
}

// Teams is what each team holds of each pool, in order of name. A pod with no team of its own has its namespace's.
// The teams that request least CPU are summed under OtherLabels, so that at most MaxLabelValues have their name.
func (b *Books) Teams(teamOfNamespace func(string) string) []TeamHolding {
	teamOf := func(key holdingKey) string {
		if key.team != "" {
			return key.team
		}
		return teamOfNamespace(key.namespace)
	}
	sizes := map[string]int64{}
	for i := range b.teamParts {
		part := &b.teamParts[i]
		team := teamOf(part.holdingKey)
		sizes[team] = amount.Add(sizes[team], part.line(amount.CPU).requested.Value())
	}
	capped := capLabelValues(sizes)
	var holdings []TeamHolding
	holderOf := func(key holdingKey) string { return capped(teamOf(key)) }
	sumByHolder(b.teamParts, holderOf, func(team, pool string, sum *tally) {
		holdings = append(holdings, TeamHolding{
			Team: team, Pool: pool, Demands: sum.demands(), Cost: sum.cost(), Readings: sum.holdingReadings(),
		})
	})
	return holdings
}

// sumByHolder yields the sum of each holder's parts on each pool, in order of name.
func sumByHolder(parts []holdingPart, holderOf func(holdingKey) string, yield func(holder, pool string, sum *tally)) {
	type key struct{ holder, pool string }
	members := make(map[key][]*tally, len(parts))
	for i := range parts {
		k := key{holderOf(parts[i].holdingKey), parts[i].pool}
		members[k] = append(members[k], &parts[i].tally)
	}
	byName := func(a, b key) int { return cmp.Or(cmp.Compare(a.holder, b.holder), cmp.Compare(a.pool, b.pool)) }
	for _, k := range slices.SortedFunc(maps.Keys(members), byName) {
		yield(k.holder, k.pool, sumTallies(members[k]))
	}
}
