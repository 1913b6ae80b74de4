package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// table holds how each shape stands to each node. Between two scrapes every node has
// a new reading and many a new heartbeat, but few have changed in what the scheduler sees.
type table struct {
	shapes []*scheduler.Pod
	// rows is in order of name, as the books' nodes are. spare is the room for the next ones.
	rows, spare []row
}

// row copies the few figures that its cells rest on: the node's old books are large, and slow to reach.
type row struct {
	node      *ledger.Node
	lines     []line
	nominated bool
	cells     []cell
}

type line struct {
	resource                           amount.Resource
	allocatable, daemonSets, requested int64
}

type cell struct {
	fits int64
	// limit is what keeps the shape off the node, or else what runs out first.
	limit scheduler.Status
	// fitsCopy is whether it would fit on a new node like this one.
	fitsCopy bool
	// fitsOtherMachine is whether it would fit on one of another type, which Karpenter may or may not be let pick.
	fitsOtherMachine bool
}

// update makes these the table's nodes, and visits each with its cells.
func (t *table) update(nodes []*ledger.NodeBooks, visit func(node int, cells []cell)) {
	old, next := t.rows, t.spare[:0]
	for i, node := range nodes {
		for len(old) > 0 && old[0].node.Name < node.Name {
			old = old[1:]
		}
		var r row
		if len(old) > 0 && old[0].node.Name == node.Name {
			r, old = old[0], old[1:]
		}
		r.refresh(node, t.shapes)
		visit(i, r.cells)
		next = append(next, r)
	}
	clear(t.rows)
	t.rows, t.spare = next, t.rows
}

func (r *row) refresh(node *ledger.NodeBooks, shapes []*scheduler.Pod) {
	bare := scheduler.NewNode(node)
	switch {
	case r.node == nil:
		r.cells = make([]cell, len(shapes))
		fallthrough
	case !r.sameMachine(node):
		empty := scaleup.EmptyNode(node)
		for i, shape := range shapes {
			r.cells[i] = cell{fitsCopy: scaleup.Holds(empty, shape), fitsOtherMachine: scaleup.MayHold(empty, shape)}
			if failures := shape.FilterNode(&bare); len(failures) > 0 {
				r.cells[i].limit = failures[0].Status
			}
		}
		fallthrough
	case !r.sameLoad(node):
		for i, shape := range shapes {
			if cell := &r.cells[i]; cell.limit.Scope != scheduler.OfNode {
				cell.fits, cell.limit = shape.ResourceRoom(&bare)
			}
		}
		r.lines, r.nominated = slices.Grow(r.lines[:0], len(node.Accounts)), len(node.Nominated) > 0
		for i := range node.Accounts {
			account := &node.Accounts[i]
			r.lines = append(
				r.lines,
				line{account.Resource, account.Allocatable, account.ComesWithNode(), account.Requested.Value},
			)
		}
	}
	r.node = node.Node
}

// sameMachine compares the row with a later state of its node, but for the pods that are not DaemonSets'.
func (r *row) sameMachine(node *ledger.NodeBooks) bool {
	if len(r.lines) != len(node.Accounts) {
		return false
	}
	for i, was := range r.lines {
		if is := &node.Accounts[i]; was.resource != is.Resource || was.allocatable != is.Allocatable ||
			was.daemonSets != is.ComesWithNode() {
			return false
		}
	}
	return r.node == node.Node || r.node.Cordoned == node.Cordoned && r.node.Labels.Equal(node.Labels) &&
		slices.EqualFunc(
			r.node.Taints,
			node.Taints,
			func(x, y corev1.Taint) bool { return x.MatchTaint(&y) && x.Value == y.Value },
		)
}

// sameLoad compares the row with a later state of the same machine.
func (r *row) sameLoad(node *ledger.NodeBooks) bool {
	for i, was := range r.lines {
		if was.requested != node.Accounts[i].Requested.Value {
			return false
		}
	}
	return !r.nominated && len(node.Nominated) == 0
}
