package headroom

import (
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/resourcepool"
)

// Class is the headroom of one class.
type Class struct {
	*resourcepool.Class
	// Claims is what one pod asks for.
	Claims ledger.Claims
	// FitsAfterNodeLoss is Fits without the node that takes most.
	Fits, FitsAfterNodeLoss int64
	LimitedBy               fit.Reason
	// Autoscaled says whether a node pool would add a node that lets one more start.
	Autoscaled ledger.Autoscaled
}

// Counter counts classes, and remembers each node's room so that only what has changed
// is worked out again. Its zero value is ready, and it is safe for concurrent use.
type Counter struct {
	mu    sync.Mutex
	pods  []*corev1.Pod
	table table
}

// count is one class on its way to a result.
type count struct {
	class     *resourcepool.Class
	admitted  admission.Result
	shape     *fit.Shape
	quotaRoom int64

	tally      fit.Tally
	bestNode   int64
	autoscaled ledger.Autoscaled
}

// Count gives the classes in their configured order, but for those that rest on something unknown.
func (c *Counter) Count(books *ledger.Books, rules *Rules) []Class {
	if !books.Known.Nodes || !books.Known.Pods {
		return nil
	}
	counts := admit(books, rules)
	pods, shapes := make([]*corev1.Pod, len(counts)), make([]*fit.Shape, len(counts))
	for i := range counts {
		pods[i], shapes[i] = counts[i].admitted.Pod, counts[i].shape
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !reflect.DeepEqual(pods, c.pods) {
		c.pods, c.table = pods, table{shapes: shapes}
	}
	if len(counts) == 0 {
		return nil
	}
	c.addNodes(books, counts)
	classes := make([]Class, len(counts))
	for i := range counts {
		classes[i] = counts[i].result()
	}
	return classes
}

func admit(books *ledger.Books, rules *Rules) []count {
	var counts []count
	for _, pool := range rules.Pools {
		policies := rules.policiesFor(pool.Namespace, books)
		for _, class := range pool.Classes {
			pod := class.Pod()
			// A checked configuration makes valid pods, so neither step fails.
			admitted, admitErr := policies.Admit(pod)
			shape, shapeErr := fit.NewShape(admitted.Pod)
			if admitErr == nil && shapeErr == nil && len(rules.lostFor(pod)) == 0 {
				allowance, _ := admission.QuotaRoom(admitted.Pod, policies.Quotas)
				counts = append(counts, count{class: class, admitted: admitted, shape: shape, quotaRoom: allowance.Pods})
			}
		}
	}
	return counts
}

func (c *Counter) addNodes(books *ledger.Books, counts []count) {
	autoscaled := map[string]ledger.Autoscaled{}
	for _, pool := range books.Pools {
		autoscaled[pool.Name] = pool.Autoscaled
		for i := range counts {
			if len(pool.Nodes) == 0 && counts[i].shape.FitsNewNode(pool) {
				counts[i].autoscaled = max(counts[i].autoscaled, pool.Autoscaled)
			}
		}
	}
	c.table.update(books.Nodes, func(node *ledger.NodeBooks, cells []cell) {
		grows := autoscaled[node.Pool]
		for i := range cells {
			counts[i].add(&cells[i], grows)
		}
	})
}

func (c *count) add(cell *cell, grows ledger.Autoscaled) {
	if cell.fitsTwin {
		c.autoscaled = max(c.autoscaled, grows)
	}
	if cell.barred {
		c.tally.Bar(cell.reason)
		return
	}
	c.tally.Add(cell.fits, cell.reason)
	c.bestNode = max(c.bestNode, cell.fits)
}

func (c *count) result() Class {
	result := Class{Class: c.class, Claims: ledger.ClaimsOf(c.admitted.Pod)}
	if refusal := c.admitted.Refusal; refusal != nil {
		result.LimitedBy = fit.Reason(refusal.By)
		return result
	}
	result.Fits, result.LimitedBy = c.tally.Result(c.quotaRoom)
	result.FitsAfterNodeLoss = min(c.tally.Fits-c.bestNode, c.quotaRoom)
	switch override := c.class.Autoscaled; {
	case result.LimitedBy == fit.Quota:
	case override == nil:
		result.Autoscaled = c.autoscaled
	case *override:
		result.Autoscaled = ledger.AutoscaledTrue
	}
	return result
}
