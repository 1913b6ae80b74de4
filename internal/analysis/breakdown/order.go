package breakdown

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

const (
	freeFigure   = "free"
	unusedFigure = "unused"
	costFigure   = "cost"
)

// Order is the figure to sort by, largest first. Its zero value sorts by name.
type Order struct {
	resource amount.Resource
	// figure is a Measure, or one of the figures above.
	figure string
}

// ParseOrder reads "name", "cost", "FIGURE" or "RESOURCE:FIGURE".
func ParseOrder(text string) (Order, error) {
	order := Order{figure: text}
	switch text {
	case "name":
		return Order{}, nil
	case costFigure:
		return order, nil
	}
	if resource, figure, found := strings.Cut(text, ":"); found {
		order = Order{resource: amount.Resource(resource), figure: figure}
	}
	switch Measure(order.figure) {
	case Requested, Limit, Usage, freeFigure, unusedFigure:
		return order, nil
	}
	return Order{}, fmt.Errorf("%q is not name, cost, or one of requested, limit, usage, unused and free, "+
		"with an optional resource as in memory:usage", text)
}

// IsByFree reports whether the order is by what is free.
func (o Order) IsByFree() bool { return o.figure == freeFigure }

// IsByLimit reports whether the order is by limits.
func (o Order) IsByLimit() bool { return Measure(o.figure) == Limit }

// IsByUnused reports whether the order is by what is unused.
func (o Order) IsByUnused() bool { return o.figure == unusedFigure }

// SortResource is the resource whose figure gives the order, if a resource's does.
func (o *Options) SortResource() amount.Resource {
	resource := o.Order.resource
	if resource == "" && len(o.Resources) > 0 {
		resource = o.Resources[0]
	}
	return cmp.Or(resource, amount.CPU)
}

func (r *Result) checkOrder() error {
	switch {
	case r.Order.IsByFree() && !r.GroupsNodes():
		return errors.New("pods have nothing free to sort by; unused is what they request and do not use")
	case r.Order.IsByUnused() && !r.SortResource().IsMetered():
		return fmt.Errorf("the usage of %s is not measured, so only cpu and memory can be unused", r.SortResource())
	case r.Order.figure == costFigure && r.Money == nil:
		return errors.New("there is no cost to sort by, because the configuration has no prices")
	}
	return nil
}

// sortRows sorts the rows' positions, because a Row is large.
func (r *Result) sortRows() {
	keys, ofNodes := r.By.impliedKeys(), r.GroupsNodes()
	figures, positions := make([]float64, len(r.Rows)), make([]int, len(r.Rows))
	for i := range r.Rows {
		figures[i], positions[i] = r.sortFigure(&r.Rows[i], ofNodes), i
	}
	slices.SortFunc(positions, func(i, j int) int {
		a, b := &r.Rows[i], &r.Rows[j]
		order := cmp.Or(falseFirst(a.Virtual, b.Virtual), cmp.Compare(figures[j], figures[i]))
		for _, key := range keys {
			if order == 0 {
				order = compareNames(a.name(key), b.name(key))
			}
		}
		return cmp.Or(order, cmp.Compare(a.Kind, b.Kind))
	})
	sorted := make([]Row, len(r.Rows))
	for i, position := range positions {
		sorted[i] = r.Rows[position]
	}
	r.Rows = sorted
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

// sortFigure ranks nodes by how full they are, and pods by how much they hold. Unknown figures come last.
func (r *Result) sortFigure(row *Row, ofNodes bool) float64 {
	const last = -1
	known := func(value amount.Optional) float64 {
		if !value.Known {
			return last
		}
		return float64(value.Value)
	}
	line := row.Line(r.SortResource())
	switch {
	case r.Order.figure == costFigure:
		return known(amount.Optional{Value: int64(row.Cost.PerHour), Known: row.Cost.Known()})
	case r.Order.figure == "" || line == nil:
		return last
	case r.Order.IsByFree():
		return known(line.Free)
	case r.Order.IsByUnused():
		return known(line.Unused)
	}
	figure := line.figure(Measure(r.Order.figure))
	if ofNodes && figure.Amount.Known {
		return figure.Fullness
	}
	return known(figure.Amount)
}
