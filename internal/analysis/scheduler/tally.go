package scheduler

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Tally counts nodes by why they take no more of a pod. Its zero value is ready to use.
type Tally []Blocker

// Blocker is one status, and how many nodes have it.
type Blocker struct {
	Status
	// Example is the first of those nodes that have the fewest other statuses, and others how many it has.
	Nodes, Example, others int
}

// Add counts a node.
func (t *Tally) Add(node int, statuses ...Status) {
	for _, status := range statuses {
		at := slices.IndexFunc(*t, func(b Blocker) bool { return b.Status == status })
		if at < 0 {
			at, *t = len(*t), append(*t, Blocker{Status: status, others: len(statuses)})
		}
		b := &(*t)[at]
		b.Nodes++
		if others := len(statuses) - 1; others < b.others {
			b.Example, b.others = node, others
		}
	}
}

// Ranked has first what alone keeps the pod off some node, and then what holds back the most nodes. Nodes of the wrong
// sort come last, so that those without GPUs do not outvote those with.
func (t Tally) Ranked() Tally {
	rank := func(b Blocker) int {
		if b.IsWrongNode() {
			return int(b.Scope)
		}
		return min(b.others, 1)
	}
	return slices.SortedStableFunc(slices.Values(t), func(a, b Blocker) int {
		byName := amount.Resource(a.Reason).Compare(amount.Resource(b.Reason))
		return cmp.Or(rank(a)-rank(b), b.Nodes-a.Nodes, byName)
	})
}

// Reason is the first of the Ranked.
func (t Tally) Reason() Reason {
	if len(t) == 0 {
		return NoNodes
	}
	return t.Ranked()[0].Reason
}

// Tally says why the nodes that stay do not take the next replica.
func (c *Cycle) Tally() (tally Tally) {
	var statuses []Status
	for node := range c.snapshot.Nodes {
		if n := &c.snapshot.Nodes[node]; !n.IsClosed && !n.Removed {
			statuses = c.appendStatuses(statuses[:0], node)
			tally.Add(node, statuses...)
		}
	}
	return tally
}

// appendStatuses is Failures without the details, and with only one for a node of the wrong sort.
func (c *Cycle) appendStatuses(statuses []Status, node int) []Status {
	if room, status := c.byNode.room(node, 1); room == 0 {
		return append(statuses, status)
	}
	statuses = c.byResources.appendShortages(statuses, node)
	if at := slices.IndexFunc(statuses, Status.IsWrongNode); at >= 0 {
		return append(statuses[:0], statuses[at])
	}
	for _, filter := range c.others {
		room, status := filter.room(node, 1)
		if status = (Status{Reason: status.Reason}); room == 0 && !slices.Contains(statuses, status) {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

// Obstacle is one reason that some nodes do not take a pod, with the details on one of them.
type Obstacle struct {
	Reason Reason         `json:"reason"`
	Nodes  int            `json:"nodes"`
	Node   string         `json:"node,omitempty"`
	Detail finding.Detail `json:"-"`
	// IsAside marks nodes of the wrong sort, where others of the right sort are in the way too.
	IsAside bool `json:"-"`
}

// Obstacles is the Tally for a reader. It leads with what no freed room would lift: what the pod needs of a node
// itself, or a rule that stops it on the most nodes.
func (c *Cycle) Obstacles() (obstacles []Obstacle) {
	blockers := c.Tally().Ranked()
	if len(blockers) == 0 {
		return []Obstacle{{Reason: NoNodes}}
	}
	leading := blockers
	if at := slices.IndexFunc(blockers, Blocker.IsWrongNode); at > 0 {
		leading = blockers[:at]
	}
	most := slices.MaxFunc(leading, func(a, b Blocker) int { return a.Nodes - b.Nodes }).Nodes
	rank := func(b Blocker) int {
		isRule := b.Scope != OfNode && c.pod.Requests.Of(amount.Resource(b.Reason)).Requested == 0
		if b.Scope == LacksResource || b.Reason == NodeSelector || b.Reason == NodeAffinity ||
			isRule && b.Nodes == most {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(leading, func(a, b Blocker) int { return rank(a) - rank(b) })
	for i, b := range blockers {
		node := c.snapshot.Nodes[b.Example].Name
		obstacle := Obstacle{Reason: b.Reason, Nodes: b.Nodes, Node: node, IsAside: i >= len(leading)}
		for _, failure := range slices.Backward(c.Failures(b.Example)) {
			if failure.Reason == b.Reason {
				obstacle.Detail = failure.Detail
			}
		}
		obstacles = append(obstacles, obstacle)
	}
	return obstacles
}

// ReasonsOf lists the reason of each obstacle.
func ReasonsOf(obstacles []Obstacle) []Reason {
	reasons := make([]Reason, len(obstacles))
	for i, obstacle := range obstacles {
		reasons[i] = obstacle.Reason
	}
	return reasons
}
