package scheduler

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Allocatable is 0 for a resource that the node does not offer.
func (n *Node) Allocatable(resource amount.Resource) int64 {
	if account := n.Accounts.Of(resource); account != nil {
		return account.Allocatable
	}
	return 0
}

// Unrequested is what the pods on a node leave of a resource. It is negative if they ask for more than it has.
func (n *Node) Unrequested(resource amount.Resource) int64 {
	account := n.Accounts.Of(resource)
	if account == nil {
		return 0
	}
	return account.Allocatable - amount.Add(account.Requested.Value, n.change.Of(resource).Requested)
}

// addRequests books so many pods, or takes them off for a negative count. There is room, so nothing overflows.
func (s *Snapshot) addRequests(node int, requests kube.Requirements, count int64) *Node {
	n := s.edit(node)
	for _, request := range requests {
		at := slices.IndexFunc(n.change, func(r kube.Requirement) bool { return r.Resource == request.Resource })
		if at < 0 {
			at, n.change = len(n.change), append(n.change, kube.Requirement{Resource: request.Resource})
		}
		n.change[at].Requested += count * request.Requested
	}
	s.shiftColumns(node, requests, count)
	return n
}

// shiftColumns is refreshColumns for a node that has just got so many pods. It spares the reading of its books.
func (s *Snapshot) shiftColumns(node int, requests kube.Requirements, count int64) {
	const nearOverflow = 1 << 61
	for _, c := range s.columns {
		if node >= len(c.unrequested) || c.allocatable[node] == 0 || c.unrequested[node] < -nearOverflow {
			c.refresh(s.Nodes, node)
			continue
		}
		taken := count * requests.Of(c.resource).Requested
		if c.unrequested[node], c.spare[node] = c.unrequested[node]-taken, c.spare[node]-taken; taken > nearOverflow {
			c.refresh(s.Nodes, node)
		}
	}
}

// column is one resource on every node, laid out for a quick pass over them.
type column struct {
	resource                 amount.Resource
	allocatable, unrequested []int64
	// spare is what is unrequested under the snapshot's ceiling, which is a percentage, or 0 for none.
	spare   []int64
	ceiling int64
	// perUnit turns an amount into a share of the node.
	perUnit []float64
}

func (c *column) refresh(nodes []Node, node int) {
	if len(c.unrequested) != len(nodes) {
		c.allocatable, c.unrequested = resized(c.allocatable, len(nodes)), resized(c.unrequested, len(nodes))
		c.spare, c.perUnit = resized(c.spare, len(nodes)), resized(c.perUnit, len(nodes))
	}
	c.allocatable[node], c.unrequested[node] = nodes[node].Allocatable(c.resource), nodes[node].Unrequested(c.resource)
	c.spare[node] = c.unrequested[node] - Headroom(c.allocatable[node], c.ceiling)
	c.perUnit[node] = 1 / float64(max(c.allocatable[node], 1))
}

func (s *Snapshot) refreshColumns(node int) {
	for _, c := range s.columns {
		c.refresh(s.Nodes, node)
	}
}

func (s *Snapshot) columnOf(resource amount.Resource) *column {
	for _, c := range s.columns {
		if c.resource == resource {
			return c
		}
	}
	c := &column{resource: resource, ceiling: s.maxRequested}
	for node := range s.Nodes {
		c.refresh(s.Nodes, node)
	}
	s.columns = append(s.columns, c)
	return c
}
