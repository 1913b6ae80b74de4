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
	// repellers has the pods with host ports or anti-affinity: no others can be in the way of a pod without terms.
	repellers [][]*podInfo
	// sameHost lists, for each node, the nodes that count as one host with it, itself included.
	sameHost [][]int
	// boundTerms is the anti-affinity that is in force anywhere in the cluster.
	boundTerms []*term

	lastNodeFailures, lastPodConflicts [][]filterFailure
}

func newHostMap(nodes []*ledger.NodeBooks, pods map[string][]*podInfo) *hostMap {
	m := &hostMap{nodes: nodes}
	byHostname := map[string][]int{}
	for i, node := range nodes {
		hostname, labelled := node.Labels.Lookup(corev1.LabelHostname)
		m.pods, m.hasHostname = append(m.pods, pods[node.Name]), append(m.hasHostname, labelled)
		if labelled {
			byHostname[hostname] = append(byHostname[hostname], i)
		}
		isHarmless := func(pod *podInfo) bool { return !pod.repels() }
		m.repellers = append(m.repellers, slices.DeleteFunc(slices.Clone(pods[node.Name]), isHarmless))
		m.addTerms(pods[node.Name], node)
		delete(pods, node.Name)
	}
	for i, node := range nodes {
		host := []int{i}
		if m.hasHostname[i] {
			host = byHostname[node.Labels.Get(corev1.LabelHostname)]
		}
		m.sameHost = append(m.sameHost, host)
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

// layout is one way to put candidates on the nodes.
type layout struct {
	*hostMap
	taken        []taken
	placedPods   [][]*candidate
	hasRepellers bool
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
	if !l.hasRepellers && len(c.self.antiAffinity) == 0 {
		return found
	}
	for _, at := range l.sameHost[node] {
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
	// A candidate's pods are all placed before the next one's.
	if placed := l.placedPods[node]; len(placed) == 0 || placed[len(placed)-1] != c {
		l.hasRepellers = l.hasRepellers || c.self.repels()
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

// stillWants holds unless the candidate is a DaemonSet that has its pod on the node, or wants none there.
func (l *layout) stillWants(c *candidate, node int) bool {
	return !c.EveryNode || c.targets[node] && !slices.Contains(l.placedPods[node], c)
}

// tally counts the room that is left for a candidate.
func (l *layout) tally(c *candidate) *roomTally {
	tally := &roomTally{}
	for node := range l.nodes {
		if l.stillWants(c, node) {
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
