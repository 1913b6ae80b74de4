package breakdown

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

const freeFigure = "free"

// Order is the figure to sort by, largest first. Its zero value sorts by name.
type Order struct {
	resource amount.Resource
	// figure is a Measure or freeFigure.
	figure string
}

// ParseOrder reads "name", "FIGURE" or "RESOURCE:FIGURE".
func ParseOrder(text string) (Order, error) {
	if text == "name" {
		return Order{}, nil
	}
	order := Order{figure: text}
	if resource, figure, found := strings.Cut(text, ":"); found {
		order = Order{resource: amount.Resource(resource), figure: figure}
	}
	switch Measure(order.figure) {
	case Requested, Limit, Usage, freeFigure:
		return order, nil
	}
	return Order{}, fmt.Errorf(
		"%q is not name, requested, limit, usage or free, with an optional resource as in memory:usage", text)
}

// sortRows is stable, because nodes and pools arrive in order of name.
func (r *Result) sortRows() {
	slices.SortStableFunc(r.Rows, func(a, b Row) int {
		if a.Virtual != b.Virtual {
			if a.Virtual {
				return 1
			}
			return -1
		}
		return cmp.Or(
			cmp.Compare(r.sortKey(&b), r.sortKey(&a)),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Pod, b.Pod),
		)
	})
}

// sortKey ranks nodes by how full they are, and pods by how much they hold. Unknown figures come last.
func (r *Result) sortKey(row *Row) float64 {
	const last = -1
	line := row.line(r.sortResource())
	if r.Order.figure == "" || line == nil {
		return last
	}
	if r.Order.figure == freeFigure {
		return float64(line.Free.Value)
	}
	figure := line.figure(Measure(r.Order.figure))
	switch {
	case !figure.Amount.Known:
		return last
	case r.By.GroupsNodes():
		return figure.Fullness
	}
	return float64(figure.Amount.Value)
}

func (r *Result) sortResource() amount.Resource {
	resource := r.Order.resource
	if resource == "" && len(r.Resources) > 0 {
		resource = r.Resources[0]
	}
	return cmp.Or(resource, amount.CPU)
}
