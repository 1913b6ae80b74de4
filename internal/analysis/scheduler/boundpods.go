package scheduler

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// RemovePod takes one of the view's pods off its node, as if it had ended.
func (s *Snapshot) RemovePod(pod *kube.PodFacts) {
	if s.removed[pod] {
		return
	}
	setEntry(s, s.removed, pod, true)
	node, isKnown := s.NodeOf(pod)
	if !isKnown {
		return
	}
	if s.rebound[pod] != 0 {
		setEntry(s, s.rebound, pod, 0)
	}
	n := s.addRequests(node, withPodSlot(pod.Requirements), -1)
	n.hasRemovedPods = true
	if len(pod.Details.HostPorts) > 0 {
		n.portHolders = slices.DeleteFunc(slices.Clone(n.portHolders), func(m member) bool { return m.pod == pod })
	}
	if at := slices.Index(n.reboundWithClaims, pod); at >= 0 {
		n.reboundWithClaims = slices.Concat(n.reboundWithClaims[:at], n.reboundWithClaims[at+1:])
	}
}

// Terminate starts the end of one of the view's bound pods. Only topology spread then no longer sees it.
func (s *Snapshot) Terminate(pod *kube.PodFacts) {
	setEntry(s, s.terminating, pod, true)
	if node, isKnown := s.NodeIndex(pod.Node); isKnown {
		s.edit(node).hasRemovedPods = true
	}
}

// Rebind puts one of the view's bound pods on a node, wherever it is now, and asks no filter. Unlike a pod that was
// placed, it can be removed or rebound again, which suits a search. It takes no devices on the new node, so what
// such a search finds must be proved by placing replacements.
func (s *Snapshot) Rebind(pod *kube.PodFacts, node int) {
	s.RemovePod(pod)
	setEntry(s, s.removed, pod, false)
	n := s.addRequests(node, withPodSlot(pod.Requirements), 1)
	if len(pod.Details.HostPorts) > 0 {
		holder := member{group: newPodGroup(pod), name: pod.Name, node: node, pod: pod}
		n.portHolders = append(slices.Clip(n.portHolders), holder)
	}
	if n.Name == pod.Node {
		return
	}
	setEntry(s, s.rebound, pod, node+1)
	if len(pod.Details.ClaimPatterns) > 0 {
		n.reboundWithClaims = append(slices.Clip(n.reboundWithClaims), pod)
	}
}

// NodeOf is the node of one of the view's pods, or where Rebind has put it.
func (s *Snapshot) NodeOf(pod *kube.PodFacts) (node int, isKnown bool) {
	if rebound := s.rebound[pod]; rebound != 0 {
		return rebound - 1, true
	}
	return s.NodeIndex(pod.Node)
}

// hasLeft reports whether a pod that the view or Rebind put on a node is no longer there.
func (s *Snapshot) hasLeft(pod *kube.PodFacts, node int) bool {
	rebound := s.rebound[pod]
	return s.removed[pod] || rebound != 0 && rebound-1 != node
}

// followRebound corrects the node of a member that was rebound.
func (s *Snapshot) followRebound(m *member) {
	if m.node == unreadNode || !s.Nodes[m.node].hasRemovedPods {
		return
	}
	if rebound := s.rebound[m.pod]; rebound != 0 {
		m.node = rebound - 1
	}
}
