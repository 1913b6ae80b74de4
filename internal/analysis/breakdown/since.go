package breakdown

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Change is what has become of a row.
type Change string

// The changes. Same is of size, requests, usage and cost.
const (
	IsNew      Change = "new"
	IsGone     Change = "gone"
	HasChanged Change = "changed"
	IsSame     Change = "same"
)

// Since is New with each row beside that of an earlier view. Unless an order is given, the largest change comes first.
func Since(earlier, view *state.View, options Options) (*Result, error) {
	switch {
	case earlier.NodeSelector.String() != view.NodeSelector.String():
		return nil, fmt.Errorf("the two have different nodes, by the selectors %q and %q: give the same one with -l",
			earlier.NodeSelector, view.NodeSelector)
	case earlier.Example != view.Example:
		return nil, errors.New("only one of the two is the example cluster")
	case !view.TakenAt.IsZero() && earlier.TakenAt.After(view.TakenAt):
		return nil, errors.New("it was taken after the figures that it is compared with: swap the two")
	}
	for _, pool := range options.Pools {
		err := checkPools(view.Books, []string{pool})
		if err != nil && checkPools(earlier.Books, []string{pool}) != nil {
			return nil, err
		}
	}
	then, b := newBuilder(earlier, options), newBuilder(view, options)
	then.group()
	b.group()
	b.pairWith(then)
	if err := b.finish(); err != nil {
		return nil, err
	}
	if options.Order.Column == "" {
		slices.SortStableFunc(b.Rows, func(x, y Row) int {
			return cmp.Or(falseFirst(x.Virtual, y.Virtual), cmp.Compare(y.moved, x.moved))
		})
	}
	return b.Result, nil
}

func (b *builder) pairWith(then *builder) {
	nameOf := func(row *Row) string {
		names := []string{row.Kind, strconv.FormatBool(row.Virtual)}
		for _, key := range b.keys {
			names = append(names, row.Name(key))
		}
		return strings.Join(names, "\x00")
	}
	unpaired := map[string]*Row{}
	for i := range then.Rows {
		unpaired[nameOf(&then.Rows[i])] = &then.Rows[i]
	}
	b.Since, b.Total.Before = &then.Provenance, &then.Total
	for i := range b.Rows {
		row := &b.Rows[i]
		if row.Before = unpaired[nameOf(row)]; row.Before == nil {
			row.Change = IsNew
		}
		delete(unpaired, nameOf(row))
	}
	for i := range then.Rows {
		if old := &then.Rows[i]; unpaired[nameOf(old)] != nil {
			b.Rows = append(b.Rows, goneRow(old))
		}
	}
	for i := range b.Rows {
		b.Rows[i].measureChange(&b.Total)
	}
	b.Total.measureChange(&b.Total)
}

func goneRow(old *Row) Row {
	row := Row{
		Namespace: old.Namespace, Pod: old.Pod, Node: old.Node, Pool: old.Pool, Kind: old.Kind, Workload: old.Workload,
		Container: old.Container, Group: old.Group, Labels: old.Labels, Virtual: old.Virtual,
		Change: IsGone, Before: old,
	}
	if old.Counts != nil {
		row.Counts = &Counts{}
	}
	for _, line := range old.Lines {
		none := ledger.Demand{Resource: line.Resource, Requested: amount.Some(0)}
		if line.Resource.IsMetered() {
			none.Usage = amount.Some(0)
		}
		account := ledger.Account{Demand: none}
		row.Lines = append(row.Lines, Line{Account: account, OfNodes: line.OfNodes, basis: line.basis})
	}
	return row
}

// Delta is a figure of a row, then and now. A row that did not exist has none of anything.
type Delta struct{ Before, Now amount.Optional }

// Size is unknown if either figure is.
func (d Delta) Size() amount.Optional {
	if !d.Before.Known || !d.Now.Known {
		return amount.Optional{}
	}
	return amount.Some(d.Now.Value - d.Before.Value)
}

// Delta gives any figure of a row of a comparison.
func (r *Row) Delta(figure func(*Row) amount.Optional) Delta {
	d := Delta{amount.Some(0), amount.Some(0)}
	if r.Before != nil {
		d.Before = figure(r.Before)
	}
	if r.Change != IsGone {
		d.Now = figure(r)
	}
	return d
}

// AmountOf is a figure for Delta. What a row has no line for, it has none of.
func AmountOf(resource amount.Resource, column Column) func(*Row) amount.Optional {
	return func(r *Row) amount.Optional {
		if !slices.ContainsFunc(r.Lines, func(l Line) bool { return l.Resource == resource }) && !resource.IsMetered() {
			return amount.Some(0)
		}
		return r.Line(resource).Figure(column).Amount
	}
}

// CostOf is a figure for Delta, in the unit of amount.Money.
func CostOf(r *Row) amount.Optional {
	return amount.Optional{Value: int64(r.Cost.PerHour), Known: r.Cost.Known()}
}

// CountOf is a figure for Delta: a row's nodes or, if it is a set of pods, its pods.
func CountOf(r *Row) amount.Optional {
	switch {
	case r.Counts != nil:
		return amount.Some(r.Counts.Nodes)
	case r.Status != nil:
		return amount.Some(1)
	}
	return amount.Some(r.Pods)
}

// measureChange takes the figure that has moved by the largest share of its total. Pods count only where nothing else
// has moved, since many small ones are no large change.
func (r *Row) measureChange(total *Row) {
	figures := []func(*Row) amount.Optional{CostOf}
	for _, line := range slices.Concat(total.Lines, total.Before.Lines) {
		if line.Resource != amount.Pods {
			figures = append(figures, AmountOf(line.Resource, Requested), AmountOf(line.Resource, Usage))
		}
	}
	if total.Counts != nil {
		figures = append(figures, CountOf, AmountOf(amount.CPU, Size), AmountOf(amount.Memory, Size))
	}
	for _, figure := range figures {
		whole := total.Delta(figure)
		share := r.Delta(figure).Size().Over(max(whole.Before.Value, whole.Now.Value, 1))
		r.moved = max(r.moved, math.Abs(share.Value))
	}
	switch {
	case r.Change != "":
	case r.moved > 0 || r.Delta(CountOf).Size().Value != 0:
		r.Change = HasChanged
	default:
		r.Change = IsSame
	}
}
