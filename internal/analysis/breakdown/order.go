package breakdown

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Order is the column to sort by, largest first. Its zero value sorts by name.
type Order struct {
	Resource amount.Resource
	Column   Column
}

// ParseOrder reads "name", "cost", "COLUMN" or "RESOURCE:COLUMN".
func ParseOrder(text string) (Order, error) {
	order := Order{Column: Column(text)}
	if order.Column == Name || order.Column == Cost {
		return order, nil
	}
	if resource, column, found := strings.Cut(text, ":"); found {
		order = Order{Resource: amount.Resource(resource), Column: Column(column)}
	}
	switch order.Column {
	case Requested, Limit, Usage, Free, Unused:
		return order, nil
	}
	return Order{}, fmt.Errorf("%q is not name, cost, or one of requested, limit, usage, unused and free, "+
		"with an optional resource as in memory:usage", text)
}

// SortResource is the resource whose figure gives the order, if a resource's does.
func (o *Options) SortResource() amount.Resource {
	resource := o.Order.Resource
	if resource == "" && len(o.Resources) > 0 {
		resource = o.Resources[0]
	}
	return cmp.Or(resource, amount.CPU)
}

func (r *Result) checkOrder() error {
	switch {
	case r.Order.Column == Free && !r.GroupsNodes():
		return errors.New("pods have nothing free to sort by; unused is what they request and do not use")
	case r.Order.Column == Unused && !r.SortResource().IsMetered():
		return fmt.Errorf("the usage of %s is not measured, so only cpu and memory can be unused", r.SortResource())
	case r.Order.Column == Cost && r.Money == nil:
		return errors.New("there is no cost to sort by, because the configuration has no prices")
	}
	return nil
}

// sorted returns the rows in order, and then by their keys. The virtual ones come last.
func (o Order) sorted(rows []Row, keys []Grouping) []Row {
	rows = byRank(rows, func(i int) [2]float64 { return o.rank(&rows[i]) }, func(i, j int) (order int) {
		for _, key := range keys {
			if order == 0 {
				order = compareNames(rows[i].Name(key), rows[j].Name(key))
			}
		}
		return cmp.Or(order, cmp.Compare(rows[i].Kind, rows[j].Kind))
	})
	slices.SortStableFunc(rows, func(a, b Row) int { return falseFirst(a.Virtual, b.Virtual) })
	return rows
}

// byRank puts the highest rank first. It sorts positions, because a Row is large.
func byRank[T any](items []T, rank func(i int) [2]float64, breakTie func(i, j int) int) []T {
	ranks, positions := make([][2]float64, len(items)), make([]int, len(items))
	for i := range items {
		ranks[i], positions[i] = rank(i), i
	}
	slices.SortFunc(positions, func(i, j int) int {
		if order := slices.Compare(ranks[j][:], ranks[i][:]); order != 0 {
			return order
		}
		return breakTie(i, j)
	})
	sorted := make([]T, len(items))
	for i, position := range positions {
		sorted[i] = items[position]
	}
	return sorted
}

// compareNames puts what stands in for a name, such as None, last.
func compareNames(a, b string) int {
	return cmp.Or(falseFirst(strings.HasPrefix(a, "("), strings.HasPrefix(b, "(")), cmp.Compare(a, b))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// unknownRank puts a row after all whose figure is known.
const unknownRank = -1

// rank is compared from left to right, and the higher comes first.
func (o Order) rank(row *Row) [2]float64 {
	switch o.Column {
	case "", Name:
		return [2]float64{}
	case Cost:
		if !row.Cost.Known() {
			return [2]float64{unknownRank}
		}
		return [2]float64{float64(row.Cost.PerHour)}
	case Urgency:
		worst, line := 0, row.Line(o.Resource)
		for _, node := range row.nodes {
			worst = max(worst, severity(node))
		}
		return [2]float64{float64(worst), max(line.rank(Requested), line.rank(Usage))}
	}
	return [2]float64{row.Line(o.Resource).rank(o.Column)}
}

// rank is how full nodes are, or how much pods hold.
func (l *Line) rank(column Column) float64 {
	switch figure := l.Figure(column); {
	case !figure.Amount.Known:
		return unknownRank
	case l.OfNodes && column.HasRatio():
		return figure.Fullness
	default:
		return float64(figure.Amount.Value)
	}
}
