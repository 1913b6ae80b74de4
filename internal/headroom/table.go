package headroom

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// table holds how each shape stands to each node. Between two scrapes every node has
// a new reading and many a new heartbeat, but few have changed in what the scheduler sees.
type table struct {
	shapes []*fit.Shape
	rows   map[string]*row
}

type row struct {
	node  *ledger.NodeBooks
	cells []cell
}

type cell struct {
	fits int64
	// reason is what bars the shape from the node, or else what runs out first.
	reason fit.Reason
	// fitsTwin is whether it would fit on a new node like this one.
	barred, fitsTwin bool
}

func (t *table) cellsOf(node *ledger.NodeBooks) []cell {
	r := t.rows[node.Name]
	if r == nil {
		r = &row{cells: make([]cell, len(t.shapes))}
		t.rows[node.Name] = r
	}
	switch {
	case r.node == node:
	case r.node == nil || !sameMachine(r.node, node):
		alone := &ledger.PoolBooks{Nodes: []*ledger.NodeBooks{node}}
		for i, shape := range t.shapes {
			barrier := shape.Barrier(node.Node)
			r.cells[i] = cell{reason: barrier, barred: barrier != "", fitsTwin: shape.FitsNewNode(alone)}
		}
		fallthrough
	case !sameLoad(r.node, node):
		for i, shape := range t.shapes {
			if cell := &r.cells[i]; !cell.barred {
				cell.fits, cell.reason = shape.Room(node)
			}
		}
	}
	r.node = node
	return r.cells
}

// sameMachine compares two states of a node but for the pods that are not DaemonSets'.
func sameMachine(a, b *ledger.NodeBooks) bool {
	if len(a.Accounts) != len(b.Accounts) {
		return false
	}
	for i := range a.Accounts {
		if x, y := &a.Accounts[i], &b.Accounts[i]; x.Resource != y.Resource || x.Allocatable != y.Allocatable || x.DaemonSets != y.DaemonSets {
			return false
		}
	}
	return a.Node == b.Node || a.Cordoned == b.Cordoned && a.Labels.Equal(b.Labels) &&
		slices.EqualFunc(a.Taints, b.Taints, func(x, y corev1.Taint) bool { return x.MatchTaint(&y) && x.Value == y.Value })
}

// sameLoad compares two states of the same machine.
func sameLoad(a, b *ledger.NodeBooks) bool {
	for i := range a.Accounts {
		if a.Accounts[i].Requested != b.Accounts[i].Requested {
			return false
		}
	}
	return len(a.Nominated)+len(b.Nominated) == 0
}

// dropAllBut forgets the nodes that have gone. It must follow a pass over all that are left.
func (t *table) dropAllBut(books *ledger.Books) {
	if len(t.rows) == len(books.Nodes) {
		return
	}
	for name := range t.rows {
		if books.Node(name) == nil {
			delete(t.rows, name)
		}
	}
}
