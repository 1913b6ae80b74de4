package placement

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Rebind puts one of the view's bound pods on a node, wherever it is now, and checks no rule. Unlike a pod that was
// placed, it can be removed or rebound again, which suits a search. It takes no devices on the new node, so what
// such a search finds must be proved with a Probe.
func (w *World) Rebind(pod *kube.PodFacts, node int) {
	w.RemovePod(pod)
	delete(w.removed, pod)
	w.addRequests(node, withPodSlot(pod.Requirements), 1)
	n := &w.Nodes[node]
	if len(pod.Details.HostPorts) > 0 {
		holder := member{group: newPodGroup(pod), name: pod.Name, node: node, pod: pod}
		n.portHolders = append(slices.Clip(n.portHolders), holder)
	}
	if n.Name == pod.Node {
		return
	}
	if w.rebound == nil {
		w.rebound = map[*kube.PodFacts]int{}
	}
	w.rebound[pod] = node
	if len(pod.Details.ClaimPatterns) > 0 {
		n.reboundWithClaims = append(slices.Clip(n.reboundWithClaims), pod)
	}
}

// unbind forgets that a pod was rebound, and returns the node that it was on.
func (w *World) unbind(pod *kube.PodFacts) (node int, isKnown bool) {
	node, isRebound := w.rebound[pod]
	if !isRebound {
		return w.NodeIndex(pod.Node)
	}
	delete(w.rebound, pod)
	n := &w.Nodes[node]
	if at := slices.Index(n.reboundWithClaims, pod); at >= 0 {
		n.reboundWithClaims = slices.Concat(n.reboundWithClaims[:at], n.reboundWithClaims[at+1:])
	}
	return node, true
}

// hasLeft reports whether a pod that the view or Rebind put on a node is no longer there.
func (w *World) hasLeft(pod *kube.PodFacts, node int) bool {
	now, isRebound := w.rebound[pod]
	return w.removed[pod] || isRebound && now != node
}

// followRebound corrects the node of a member that was rebound.
func (w *World) followRebound(m *member) {
	if m.node == unreadNode || !w.Nodes[m.node].hasLeavers {
		return
	}
	if node, isRebound := w.rebound[m.pod]; isRebound {
		m.node = node
	}
}
