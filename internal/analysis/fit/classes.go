package fit

import (
	"context"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/config/resourcepool"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Headroom is the resource pools, and how many more of each class can start.
type Headroom struct {
	Pools resourcepool.Pools
	// Classes is in the configured order. It leaves out a class whose count is not known exactly.
	Classes []ClassRoom
}

// ClassRoom is the headroom of one class.
type ClassRoom struct {
	*resourcepool.Class
	// Requirements is what one pod asks for.
	Requirements kube.Requirements
	// FitsAfterNodeLoss is Fits without the node that takes most.
	Fits, FitsAfterNodeLoss int64
	LimitedBy               Reason
	// Autoscaled says whether a node pool would add a node that lets one more start.
	Autoscaled ledger.Autoscaled
}

// ClassCounter gives Ask's count for every class, cheaply enough for each scrape: it remembers each node's
// room, and works out again only what has changed. Its zero value is ready, and it is safe for concurrent use.
type ClassCounter struct {
	mu    sync.Mutex
	pods  []*corev1.Pod
	table table
}

// classCount is one class on its way to a result.
type classCount struct {
	*candidate
	class *resourcepool.Class

	// cycle is nil unless other pods may keep the class away.
	cycle      *scheduler.Cycle
	tally      scheduler.Tally
	fits       int64
	bestNode   int64
	autoscaled ledger.Autoscaled
}

// Count counts the classes of a view's configuration.
func (c *ClassCounter) Count(view *state.View) Headroom {
	headroom := Headroom{Pools: view.Config.ResourcePools}
	if !view.Books.Known.Nodes || !view.Books.Known.Pods {
		return headroom
	}
	counts := admitClasses(view)
	pods, shapes := make([]*corev1.Pod, len(counts)), make([]*scheduler.Pod, len(counts))
	for i := range counts {
		pods[i], shapes[i] = counts[i].pod, counts[i].replica
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !reflect.DeepEqual(pods, c.pods) {
		c.pods, c.table = pods, table{shapes: shapes}
	}
	if len(counts) == 0 {
		return headroom
	}
	findClassConflicts(view, counts)
	c.addNodes(view.Books, counts)
	for i := range counts {
		// A series cannot say "at most", but a bound of 0 is exact.
		if room := counts[i].result(); len(counts[i].gaps) == 0 || room.Fits == 0 {
			headroom.Classes = append(headroom.Classes, room)
		}
	}
	return headroom
}

// admitClasses leaves out the classes that rest on something unread.
func admitClasses(view *state.View) []classCount {
	q := askClasses(view.Config.ResourcePools.Classes(), 1, "")
	if len(q.classes) == 0 || !view.PodsForFit {
		return nil
	}
	rules := newPolicies(view, q)
	var counts []classCount
	for i, class := range q.classes {
		// A checked configuration makes valid pods, so this does not fail.
		c, err := newCandidate(q.Workloads[i], rules)
		if err == nil && len(rules.unreadFor(c, state.Absent)) == 0 {
			c.applyQuotas(rules.Quotas, view.Books)
			counts = append(counts, classCount{candidate: c, class: class})
		}
	}
	return counts
}

// findClassConflicts finds the pods that repel a class. Its pods have no labels, so in most clusters none does.
func findClassConflicts(view *state.View, counts []classCount) {
	if !scheduler.RepelsUnlabelled(view) {
		return
	}
	snapshot := scheduler.NewSnapshot(context.Background(), view)
	for i := range counts {
		counts[i].cycle = snapshot.NewCycle(counts[i].replica)
		counts[i].gaps = append(counts[i].gaps, counts[i].cycle.Gaps()...)
	}
}

func (c *ClassCounter) addNodes(books *ledger.Books, counts []classCount) {
	autoscaled := map[string]ledger.Autoscaled{}
	for _, pool := range books.Pools {
		autoscaled[pool.Name] = pool.MayAddNodes()
		for i := range counts {
			if len(pool.Nodes) == 0 && !counts[i].replica.NamesItsNode() {
				counts[i].autoscaled = max(counts[i].autoscaled, scaleup.MayGrowFor(pool, counts[i].replica))
			}
		}
	}
	c.table.update(books.Nodes, func(node int, cells []cell) {
		grows := autoscaled[books.Nodes[node].Pool]
		for i := range cells {
			counts[i].add(node, &cells[i], grows)
		}
	})
}

func (c *classCount) add(node int, cell *cell, grows ledger.Autoscaled) {
	if cell.fitsCopy {
		c.autoscaled = max(c.autoscaled, grows)
	} else if cell.fitsOtherMachine {
		c.autoscaled = max(c.autoscaled, min(grows, ledger.AutoscaledUnknown))
	}
	fits, limit := cell.fits, cell.limit
	if c.cycle != nil {
		fits, limit = c.cycle.Room(node)
	}
	c.tally.Add(node, limit)
	c.fits, c.bestNode = amount.Add(c.fits, fits), max(c.bestNode, fits)
}

func (c *classCount) result() ClassRoom {
	room := ClassRoom{Class: c.class, Requirements: kube.RequirementsOf(c.pod)}
	if refusal := c.admitted.Refusal; refusal != nil {
		room.LimitedBy = Reason(refusal.By)
		return room
	}
	room.Fits, room.LimitedBy = underQuota(c.fits, c.tally, c.allowed)
	room.FitsAfterNodeLoss = min(c.fits-c.bestNode, c.allowed)
	switch override := c.class.Autoscaled; {
	case room.LimitedBy == Quota:
	case override == nil:
		room.Autoscaled = c.autoscaled
	case *override:
		room.Autoscaled = ledger.AutoscaledTrue
	}
	return room
}
