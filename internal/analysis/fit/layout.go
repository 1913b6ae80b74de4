package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// hostMap is the nodes and their pods. Anti-affinity goes by the hostname label, which nodes may share or lack.
type hostMap struct {
	nodes       []*ledger.NodeBooks
	pods        [][]*podInfo
	hasHostname []bool
	byHostname  map[string][]int
	// boundTerms is the anti-affinity that is in force anywhere in the cluster.
	boundTerms []*term
}

func newHostMap(nodes []*ledger.NodeBooks, pods map[string][]*podInfo) *hostMap {
	m := &hostMap{nodes: nodes, byHostname: map[string][]int{}}
	for i, node := range nodes {
		hostname, labelled := node.Labels.Lookup(corev1.LabelHostname)
		m.pods, m.hasHostname = append(m.pods, pods[node.Name]), append(m.hasHostname, labelled)
		if labelled {
			m.byHostname[hostname] = append(m.byHostname[hostname], i)
		}
		m.addTerms(pods[node.Name], node)
		delete(pods, node.Name)
	}
	for _, onUnselectedNode := range pods {
		m.addTerms(onUnselectedNode, nil)
	}
	return m
}

// addTerms keeps the bound pods' terms whose topology key the node has. A node that was not read may have any.
func (m *hostMap) addTerms(pods []*podInfo, node *ledger.NodeBooks) {
	for _, pod := range pods {
		for i := range pod.antiAffinity {
			if t := &pod.antiAffinity[i]; !pod.nominated && (node == nil || node.Labels.Has(t.topologyKey)) {
				m.boundTerms = append(m.boundTerms, t)
			}
		}
	}
}

// onHostOf lists the nodes that count as one host with a node, itself included.
func (m *hostMap) onHostOf(node int) []int {
	if !m.hasHostname[node] {
		return []int{node}
	}
	return m.byHostname[m.nodes[node].Labels.Get(corev1.LabelHostname)]
}

// layout is one way to put candidates on the nodes.
type layout struct {
	*hostMap
	taken      []taken
	placedPods [][]*candidate
	// onNode and ofCandidate count the pods that have been placed, and total is their sum.
	onNode      []int64
	ofCandidate map[*candidate]int64
	total       int64
}

func newLayout(m *hostMap) *layout {
	count := len(m.nodes)
	return &layout{
		hostMap:     m,
		taken:       make([]taken, count),
		placedPods:  make([][]*candidate, count),
		onNode:      make([]int64, count),
		ofCandidate: map[*candidate]int64{},
	}
}

// conflicts lists the pods, running or placed, that keep a candidate off a node.
func (l *layout) conflicts(c *candidate, node int) []filterFailure {
	found := slices.Clip(c.podConflicts[node])
	for _, at := range l.onHostOf(node) {
		for _, placed := range l.placedPods[at] {
			found = c.appendConflicts(found, placed.self, at == node, l.hasHostname[node])
		}
	}
	return found
}

// room is how many more of a candidate a node takes, and what stops the next.
func (l *layout) room(c *candidate, node int) (int64, roomLimit) {
	if failures := c.nodeFailures[node]; len(failures) > 0 {
		return 0, roomLimit{reason: failures[0].reason}
	}
	if conflicts := l.conflicts(c, node); len(conflicts) > 0 {
		return 0, roomLimit{reason: conflicts[0].reason}
	}
	fits, limit := c.room(l.nodes[node], l.taken[node])
	if own := c.appendConflicts(nil, c.self, true, l.hasHostname[node]); fits >= 1 && len(own) > 0 {
		return 1, roomLimit{reason: own[0].reason}
	}
	return fits, limit
}

// failures lists all that keeps one more of a candidate off a node.
func (l *layout) failures(c *candidate, node int) []filterFailure {
	return slices.Concat(c.nodeFailures[node], l.conflicts(c, node), c.shortages(l.nodes[node], l.taken[node]))
}

// put places pods for which there is room, so the products cannot overflow.
func (l *layout) put(c *candidate, node int, count int64) {
	if count == 0 {
		return
	}
	if l.taken[node] == nil {
		l.taken[node] = taken{}
	}
	for _, request := range c.requests {
		l.taken[node][request.Resource] += count * request.Requested
	}
	if !slices.Contains(l.placedPods[node], c) {
		l.placedPods[node] = append(l.placedPods[node], c)
	}
	l.onNode[node] += count
	l.ofCandidate[c] = amount.Add(l.ofCandidate[c], count)
	l.total = amount.Add(l.total, count)
}

// count adds a node's room to a tally, and returns it.
func (l *layout) count(tally *roomTally, c *candidate, node int) (int64, roomLimit) {
	fits, limit := l.room(c, node)
	if len(c.nodeFailures[node]) > 0 {
		tally.addFiltered(limit.reason)
	} else {
		tally.add(fits, limit)
	}
	return fits, limit
}

// tally counts the room that is left for a candidate.
func (l *layout) tally(c *candidate) *roomTally {
	tally := &roomTally{}
	for node := range l.nodes {
		if !c.EveryNode || !slices.Contains(l.placedPods[node], c) {
			l.count(tally, c, node)
		}
	}
	return tally
}

// shortfall is what stopped a candidate of which too few were placed.
func (l *layout) shortfall(c *candidate) Reason {
	_, limit := l.tally(c).result(c.allowed - l.ofCandidate[c])
	return limit
}
