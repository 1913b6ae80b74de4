// Package cost says where the price of nodes goes: to what they hold back, to DaemonSets,
// to workloads, or to nothing. The ledger has each node's price, and what pods' requests cost.
package cost

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Part is where some of a price goes.
type Part uint8

// The parts. Static pods count as Workloads.
const (
	Reserved Part = iota
	DaemonSets
	Workloads
	Unrequested
	partCount
)

func (p Part) String() string {
	return [...]string{"reserved", "daemonsets", "workloads", "unrequested"}[p]
}

// Parts is a price an hour, by Part. None is negative.
type Parts [partCount]amount.Money

func (p Parts) plus(other Parts) Parts {
	for part := range p {
		p[part] = p[part].Plus(other[part])
	}
	return p
}

// Total is what some nodes cost.
type Total struct {
	amount.Cost
	// Parts adds up to PerHour exactly. It means nothing unless the pods are known.
	Parts Parts
}

// OfNodes adds up the nodes that have a price, and counts those that have none.
func OfNodes(nodes ...*ledger.NodeBooks) Total {
	total := Total{Cost: PriceOfNodes(nodes)}
	for _, node := range nodes {
		if node.Price != nil {
			total.Parts = total.Parts.plus(partsOfNode(node))
		}
	}
	return total
}

// PriceOfNodes is OfNodes without the parts, which are most of the work.
func PriceOfNodes(nodes []*ledger.NodeBooks) amount.Cost {
	var price amount.Cost
	for _, node := range nodes {
		if node.Price == nil {
			price.Unpriced++
			continue
		}
		price = price.Plus(amount.Cost{PerHour: node.Price.PerHour, Priced: 1})
	}
	return price
}

func partsOfNode(node *ledger.NodeBooks) Parts {
	if len(node.Price.Resources) == 0 {
		return Parts{Unrequested: node.Price.PerHour}
	}
	var parts Parts
	for i := range node.Price.Resources {
		parts = parts.plus(partsOfResource(node, &node.Price.Resources[i]))
	}
	return parts
}

// partsOfResource takes the differences of four sums that only grow, so the parts add up and none is negative.
func partsOfResource(node *ledger.NodeBooks, price *ledger.ResourcePrice) Parts {
	account := node.Accounts.Of(price.Resource)
	daemonSets := price.OfRequested(account.DaemonSets.Value)
	requested := price.OfRequested(account.Requested.Value)
	allocatable := price.OfAllocatable()
	return Parts{
		DaemonSets:  daemonSets,
		Workloads:   requested - daemonSets,
		Unrequested: allocatable - requested,
		Reserved:    price.PerHour - allocatable,
	}
}

// OfMachine is the price of a node that is not in the cluster: that of its instance type, or else the default.
func OfMachine(prices *ledger.Prices, instanceType string, capacity corev1.ResourceList) amount.Cost {
	node := ledger.ShrinkNode(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelInstanceTypeStable: instanceType}},
		Status:     corev1.NodeStatus{Capacity: capacity},
	})
	price := prices.Of(node, "")
	if price == nil {
		return amount.Cost{Unpriced: 1}
	}
	return amount.Cost{PerHour: price.PerHour, Priced: 1}
}
