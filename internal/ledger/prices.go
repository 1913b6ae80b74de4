package ledger

import (
	"math"
	"strconv"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Prices is what the user says that nodes cost.
type Prices struct {
	// Currency is only a label, and may be empty.
	Currency             string
	Pools, InstanceTypes map[string]Price
	Default              *Price
	// Spot is what spot nodes cost, and nil if that is not given. It has no Currency or Spot of its own.
	Spot *Prices
}

// Price is what a node costs: a sum for the whole of it, or else one for each unit of its capacity.
type Price struct {
	PerHour float64
	// PerUnit is nil for a price of the whole node.
	PerUnit *UnitPrices
}

// UnitPrices is the price of an hour of each unit of capacity.
type UnitPrices struct {
	Core, GiB float64
	// GPU is nil if it is not given. These prices then do not serve for a node with GPUs.
	GPU *float64
}

// PriceSource says which of the Prices a node has.
type PriceSource string

// The sources, in the order in which they are tried.
const (
	PriceOfPool         PriceSource = "pool"
	PriceOfInstanceType PriceSource = "instance_type"
	PriceByDefault      PriceSource = "default"
)

// openCost is OpenCost's default prices, in US dollars. Only their proportions are used.
var openCost = UnitPrices{Core: 0.031611, GiB: 0.004237, GPU: new(0.95)}

// Of gives a node its price, split among its resources, or nil if it has none.
func (p *Prices) Of(node *Node, pool string) *NodePrice {
	if p == nil || node == nil || node.Virtual {
		return nil
	}
	price, source := p.find(node, pool)
	if price == nil {
		return nil
	}
	resources := pricedResources(node)
	if price.PerUnit != nil {
		weights, sum := price.PerUnit.weigh(node, resources)
		// A node that has not reported its size yet would be free.
		if weights == nil || node.sizeOf(amount.CPU).Capacity == 0 || node.sizeOf(amount.Memory).Capacity == 0 {
			return nil
		}
		return splitPrice(amount.MoneyOf(sum), source, resources, weights)
	}
	return splitPrice(amount.MoneyOf(price.PerHour), source, resources, p.proportions(node, resources))
}

// find never gives a spot node an on-demand price.
func (p *Prices) find(node *Node, pool string) (*Price, PriceSource) {
	if !node.Spot {
		return p.lookUp(pool, node.InstanceType)
	}
	spot, source := p.Spot.lookUp(pool, node.InstanceType)
	if own, found := p.Pools[pool]; found && source != PriceOfPool && isSpotPool(node, pool) {
		return &own, PriceOfPool
	}
	return spot, source
}

func (p *Prices) lookUp(pool, instanceType string) (*Price, PriceSource) {
	if p == nil {
		return nil, ""
	}
	if price, found := p.Pools[pool]; found {
		return &price, PriceOfPool
	}
	if price, found := p.InstanceTypes[instanceType]; found {
		return &price, PriceOfInstanceType
	}
	return p.Default, PriceByDefault
}

// proportions weighs the resources by the default prices if they serve. It never mixes the two
// sets of prices, whose currencies may differ.
func (p *Prices) proportions(node *Node, resources []ResourcePrice) []float64 {
	if p.Default != nil && p.Default.PerUnit != nil {
		weights, sum := p.Default.PerUnit.weigh(node, resources)
		if sum > 0 {
			return weights
		}
	}
	weights, _ := openCost.weigh(node, resources)
	return weights
}

// weigh prices the capacity of each resource. The weights are nil if one has no price.
func (u *UnitPrices) weigh(node *Node, resources []ResourcePrice) (weights []float64, sum float64) {
	weights = make([]float64, len(resources))
	for i, priced := range resources {
		capacity := priced.Resource.InBaseUnit(priced.Capacity)
		switch {
		case priced.Resource == amount.CPU:
			weights[i] = u.Core * capacity
		case priced.Resource.IsBytes():
			weights[i] = u.GiB * capacity / (1 << 30)
		case u.GPU == nil:
			return nil, 0
		default:
			weights[i] = *u.GPU * capacity * node.acceleratorsPerUnit(priced.Resource)
		}
		sum += weights[i]
	}
	return weights, sum
}

// pricedResources lists the resources that bear a node's price. Huge pages are a part of memory's capacity
// that pods ask for by another name, so they are taken out of it: they are no reservation.
func pricedResources(node *Node) []ResourcePrice {
	var hugePages int64
	for _, size := range node.resources {
		if size.resource.IsHugePages() {
			hugePages = amount.Add(hugePages, size.capacity)
		}
	}
	var resources []ResourcePrice
	for _, size := range node.resources {
		resource, capacity := size.resource, size.capacity
		if resource == amount.Memory {
			capacity -= hugePages
		}
		if capacity > 0 && (resource.IsMetered() || resource.IsHugePages() || resource.AcceleratorsPerUnit() > 0) {
			resources = append(resources, ResourcePrice{
				Resource: resource, Size: Size{Capacity: capacity, Allocatable: min(size.allocatable, capacity)},
			})
		}
	}
	return resources
}

// acceleratorsPerUnit is how much of a device one unit of a resource is on this node.
func (n *Node) acceleratorsPerUnit(resource amount.Resource) float64 {
	share := resource.AcceleratorsPerUnit()
	if resource == "nvidia.com/gpu" || resource == "nvidia.com/gpu.shared" {
		// With time-slicing, a node offers each GPU several times over.
		replicas, _ := strconv.Atoi(n.Labels.Get("nvidia.com/gpu.replicas"))
		share /= float64(max(replicas, 1))
	}
	return share
}

// Accelerators counts the node's devices, however they are divided.
func (n *Node) Accelerators() int64 {
	var devices float64
	for _, size := range n.resources {
		devices += float64(size.capacity) * n.acceleratorsPerUnit(size.resource)
	}
	const rounding = 1e-6
	return int64(math.Ceil(devices - rounding))
}
