package ledger

import (
	"math"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// NodePrice is what a node costs an hour. In a NodeBooks, it never changes.
type NodePrice struct {
	PerHour amount.Money
	Source  PriceSource
	// Resources is in display order, and adds up to PerHour. It is empty if the node reports no size.
	Resources []ResourcePrice
}

// ResourcePrice is the share of a node's price that falls on the capacity of one resource.
type ResourcePrice struct {
	Resource amount.Resource
	Size
	PerHour amount.Money
	// overcommitted is the node's requests if they are over allocatable, and otherwise 0.
	overcommitted int64
}

// splitPrice rounds the running sum rather than each share, so that the shares add up exactly.
func splitPrice(perHour amount.Money, source PriceSource, resources []ResourcePrice, weights []float64) *NodePrice {
	var whole, soFar float64
	for _, weight := range weights {
		whole += weight
	}
	var given amount.Money
	for i, weight := range weights {
		soFar += weight
		resources[i].PerHour = shareOf(perHour, soFar, whole) - given
		given += resources[i].PerHour
	}
	return &NodePrice{PerHour: perHour, Source: source, Resources: resources}
}

func shareOf(sum amount.Money, part, whole float64) amount.Money {
	if part >= whole {
		return sum
	}
	return min(amount.Money(math.Round(float64(sum)*(part/whole))), sum)
}

// OfAllocatable is the price of what the node may give to pods.
func (r *ResourcePrice) OfAllocatable() amount.Money {
	return shareOf(r.PerHour, float64(r.Allocatable), float64(r.Capacity))
}

// OfRequested is what a request costs. Requests that are over allocatable share its price
// in proportion, so that a node's pods never cost more than it does.
func (r *ResourcePrice) OfRequested(requested int64) amount.Money {
	if requested <= 0 {
		return 0
	}
	return shareOf(r.OfAllocatable(), float64(requested), float64(max(r.Allocatable, r.overcommitted)))
}

// Of is what the requests of one pod or container cost on the node. A nil price leaves them unpriced.
func (p *NodePrice) Of(requirements kube.Requirements) amount.Cost {
	if p == nil {
		return amount.Cost{Unpriced: 1}
	}
	cost := amount.Cost{Priced: 1}
	for i := range p.Resources {
		price := &p.Resources[i]
		cost.PerHour += price.OfRequested(requirements.Of(price.Resource).Requested)
	}
	return cost
}

func (p *NodePrice) equal(other *NodePrice) bool {
	if p == nil || other == nil {
		return p == other
	}
	return p.PerHour == other.PerHour && p.Source == other.Source && slices.Equal(p.Resources, other.Resources)
}

// reprice brings a node's price up to date. Totals hold their pods' cost at that price, so a change books
// the node's pods anew. That is rare: it takes a new price or size, or a change on an overcommitted node.
func (l *Ledger) reprice(n *nodeEntry) {
	price := l.rules.Prices.Of(n.node, n.pool)
	if price != nil {
		for i := range price.Resources {
			resource := &price.Resources[i]
			requested := n.line(resource.Resource).requested.Value()
			if requested > resource.Allocatable {
				resource.overcommitted = requested
			}
		}
	}
	if price.equal(n.price) {
		return
	}
	bookPods := func(sign int64) {
		for _, pod := range n.boundPods {
			l.book(pod, sign)
		}
	}
	bookPods(out)
	n.price = price
	bookPods(in)
}

// cost is what a pod's requests cost on its node.
func (e *podEntry) cost() amount.Cost {
	if e.boundTo == nil {
		return amount.Cost{}
	}
	return e.boundTo.price.Of(e.Requirements)
}

// costTally is the running cost of a set of pods.
type costTally struct {
	perHour          amount.Total
	priced, unpriced int64
}

func (t *costTally) book(cost amount.Cost, sign int64) {
	t.perHour.Add(sign * int64(cost.PerHour))
	t.priced += sign * cost.Priced
	t.unpriced += sign * cost.Unpriced
}

func (t *tally) cost() amount.Cost {
	return amount.Cost{
		PerHour: amount.Money(t.costs.perHour.Value()), Priced: t.costs.priced, Unpriced: t.costs.unpriced,
	}
}
