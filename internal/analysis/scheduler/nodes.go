package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Node is a node of a snapshot. Only the snapshot changes it.
type Node struct {
	*ledger.NodeBooks
	Removed bool
	// IsClosed marks a node that takes no pod, whatever the pod tolerates.
	IsClosed bool
	// IsLastResort marks an added node that an autoscaler makes only once a pod has found no other.
	IsLastResort bool

	// hasRemovedPods marks a node of which some pod is removed or terminating.
	hasRemovedPods bool
	// change is what the added pods request, less what the removed ones did. Only edit makes it the node's own.
	change kube.Requirements
	// editedIn is the epoch in which edit last saved the node.
	editedIn int64
	// portHolders lists the pods here that have host ports.
	portHolders []member
	// reboundWithClaims lists the pods that Rebind has brought here with their volumes.
	reboundWithClaims []*kube.PodFacts
	object            *lazyObject
	// uncordoned is the node's books before Cordon.
	uncordoned *ledger.NodeBooks
}

// lazyObject is the node as Kubernetes' helpers take it. Most questions never need it.
type lazyObject struct{ *corev1.Node }

// NewNode is a node that is in no snapshot, for the checks that need none.
func NewNode(books *ledger.NodeBooks) Node { return Node{NodeBooks: books, object: &lazyObject{}} }

func (n *Node) asObject() *corev1.Node {
	if n.object.Node == nil {
		n.object.Node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels.Map()}}
	}
	return n.object.Node
}

// edit returns a node whose pods are about to change. However many do, it is saved once in an epoch.
func (s *Snapshot) edit(node int) *Node {
	n := &s.Nodes[node]
	if n.editedIn == s.epoch {
		return n
	}
	if before := *n; s.isMarked {
		s.onRevert(func() {
			s.Nodes[node] = before
			s.refreshColumns(node)
		})
	}
	const usualResources = 3
	n.editedIn, n.change = s.epoch, append(make(kube.Requirements, 0, max(len(n.change), usualResources)), n.change...)
	return n
}

// alter returns a node that is itself about to change.
func (s *Snapshot) alter(node int) *Node {
	note := func() { s.altered = append(s.altered, node) }
	note()
	s.onRevert(note)
	return s.edit(node)
}

// AddNode adds a new node, and returns its index. Like an existing one, it has the CSI drivers and the pods that
// come with every node, whose requests its books must show.
func (s *Snapshot) AddNode(books *ledger.NodeBooks, like int) int {
	added, topologies := len(s.Nodes), s.topologies
	s.Nodes, s.topologies = append(s.Nodes, NewNode(books)), map[string]*topology{}
	s.onRevert(func() { s.Nodes, s.topologies = s.Nodes[:added], topologies })
	s.alter(added)
	s.refreshColumns(added)
	for _, pod := range s.View.Pods[s.Nodes[like].Name] {
		if pod.ComesWithNode() {
			group := newPodGroup(pod)
			s.addGroup(group)
			s.addMember(group, pod.Name, added)
		}
	}
	return added
}

// RemoveNode deletes a node with its pods. It is then no domain of any topology.
func (s *Snapshot) RemoveNode(node int) { s.alter(node).Removed = true }

// Close keeps every new pod off a node, and changes nothing else. The node stays a domain of every topology.
func (s *Snapshot) Close(node int) { s.alter(node).IsClosed = true }

// Cordon closes a node, and gives it the taint of a cordon.
func (s *Snapshot) Cordon(node int) {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	before := s.Nodes[node].NodeBooks
	n := s.closeWith(node, cordon)
	n.Cordoned, n.uncordoned = true, before
}

// Uncordon takes back one Cordon, and none of the changes since.
func (s *Snapshot) Uncordon(node int) {
	n := s.alter(node)
	n.NodeBooks, n.IsClosed = n.uncordoned, false
}

// Lose closes a node that has stopped answering, and gives it the taints that it then gets.
func (s *Snapshot) Lose(node int) {
	s.closeWith(node,
		corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule},
		corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}).Ready = false
}

// closeWith gives the node books of its own, which may then be changed.
func (s *Snapshot) closeWith(node int, taints ...corev1.Taint) *Node {
	n := s.alter(node)
	books, facts := *n.NodeBooks, *n.Node
	facts.Taints = slices.Concat(facts.Taints, taints)
	books.Node = &facts
	n.NodeBooks, n.IsClosed = &books, true
	return n
}
