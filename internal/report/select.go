package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

const freeFigure = "free"

// Order is the figure to sort by, largest first. Its zero value sorts by name.
type Order struct {
	resource amount.Resource
	figure   string
}

// ParseOrder reads "name", "FIGURE" or "RESOURCE:FIGURE".
func ParseOrder(text string) (Order, error) {
	if text == "name" {
		return Order{}, nil
	}
	order := Order{figure: text}
	if resource, figure, ok := strings.Cut(text, ":"); ok {
		order = Order{amount.Resource(resource), figure}
	}
	if measures := ledger.Measures(); order.figure != freeFigure && !slices.Contains(measures[:], ledger.Measure(order.figure)) {
		return Order{}, fmt.Errorf("%q is not name, requested, limit, usage or free, with an optional resource as in memory:usage", text)
	}
	return order, nil
}

// checkResources refuses a resource that no row has, which is most likely misspelt.
func (r *Report) checkResources() error {
	var known []string
	for _, row := range r.rows {
		for _, account := range row.accounts {
			if !slices.Contains(known, string(account.Resource)) {
				known = append(known, string(account.Resource))
			}
		}
	}
	for _, resource := range append([]amount.Resource{r.Order.resource}, r.Resources...) {
		if resource != "" && len(known) > 0 && !slices.Contains(known, string(resource)) {
			return fmt.Errorf("no row has the resource %q; they have %s", resource, strings.Join(known, ", "))
		}
	}
	if r.Order.figure == freeFigure && !r.By.ofMachines() {
		return fmt.Errorf("a %s has nothing free to sort by", r.By)
	}
	return nil
}

func (r *Report) sort() {
	slices.SortStableFunc(r.rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(r.weight(b), r.weight(a)), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.pod, b.pod))
	})
}

// weight ranks machines by how full they are, and pods by how much they hold. The unknown come last.
func (r *Report) weight(row row) float64 {
	resource := r.Order.resource
	if resource == "" && len(r.Resources) > 0 {
		resource = r.Resources[0]
	}
	account := row.accounts.Of(cmp.Or(resource, amount.CPU))
	if r.Order.figure == "" || account == nil {
		return -1
	}
	measure := ledger.Measure(r.Order.figure)
	switch figure := account.Amount(measure); {
	case r.Order.figure == freeFigure:
		return float64(account.Free.Value)
	case !figure.Known:
		return -1
	case r.By.ofMachines():
		return r.share(account, measure)
	default:
		return float64(figure.Value)
	}
}

// share is a figure's ratio, where something of nothing is more than any percentage.
func (r *Report) share(account *ledger.Account, measure ledger.Measure) float64 {
	ratio := account.Ratio(measure, r.Basis)
	if !ratio.Known && account.Amount(measure).Value > 0 && r.By.ofMachines() {
		return math.Inf(1)
	}
	return ratio.Value
}

// narrow drops the lines that were not asked for, and the rows that this empties.
func (r *Report) narrow() {
	unwanted := func(account ledger.Account) bool {
		return !keeps(r.Resources, account.Resource) || r.By == ByPod && account.Resource == amount.Pods
	}
	under := func(account ledger.Account) bool {
		measures := ledger.Measures()
		return r.Over.Known && !slices.ContainsFunc(measures[:], func(m ledger.Measure) bool { return r.share(&account, m) > r.Over.Value })
	}
	r.total.accounts = slices.DeleteFunc(slices.Clone(r.total.accounts), unwanted)
	for i := range r.rows {
		r.rows[i].accounts = slices.DeleteFunc(slices.Clone(r.rows[i].accounts), func(a ledger.Account) bool { return unwanted(a) || under(a) })
	}
	if r.Over.Known || len(r.Resources) > 0 {
		r.rows = slices.DeleteFunc(r.rows, func(row row) bool { return len(row.accounts) == 0 })
	}
}

// overages lists why the figures of one line of a node are over 100%.
func (r *Report) overages(row row, resource amount.Resource) []ledger.Overage {
	if r.By != ByNode || row.node == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(row.node.Overages), func(o ledger.Overage) bool { return o.Resource != resource })
}
