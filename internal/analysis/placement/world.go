// Package placement puts pods on nodes by kube-scheduler's filters, in a world that can be forked
// and changed. Each rule has a file. A rule that cannot be checked for want of an object is left
// out and named, so that a count is then an upper bound.
package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// World is a cluster with the pods and nodes that have been added to it and removed from it.
// It is not safe for concurrent use, and neither are two forks of one world.
type World struct {
	*base
	// Nodes is in the order of the view's books, and then of addition. A removed node keeps its place.
	Nodes []Node
	// topologies caches the domains of each label key. Forks share it until one adds a node.
	topologies map[string]*topology
	// altered has a node for each time that one came to differ from the view's, and tested the results of testNodes.
	altered []int
	tested  map[string]testResults
	// booked lists the nodes whose requests have changed.
	booked  []int
	columns []*column

	// added holds, by namespace, the groups that have been placed, and repellers their anti-affinity.
	added                map[string][]*podGroup
	addedByLabel         groupIndex
	repellers            repellerIndex
	removed, terminating map[*kube.PodFacts]bool
	// rebound has the node of each of the view's pods that Rebind has put on another.
	rebound map[*kube.PodFacts]int

	volumes volumeState
	devices deviceState
}

// base is what every fork shares. It changes only to fill its indexes.
type base struct {
	view *state.View
	// manifest holds objects that will exist by the time the pods do. They replace the view's of the same name.
	manifest   []kube.Object
	nodeIndex  map[string]int
	namespaces map[string]labels.Set
	podIndex
	storageIndex *storageIndex

	// viewNodes is the nodes as the view has them. The maps cache what follows from those.
	viewNodes      []Node
	viewTopologies map[string]*topology
	viewTested     map[string][]uint8
	viewColumns    map[amount.Resource]*column
	viewReach      *reachIndex
	hasNominated   bool
}

// Node is a node of a world. Only the world changes it.
type Node struct {
	*ledger.NodeBooks
	Removed bool
	// IsLeaving marks a node that is drained or lost, and takes no pod.
	IsLeaving bool

	// hasLeavers marks a node of which some pod is removed or terminating.
	hasLeavers bool
	// change is what the added pods request, less what the removed ones did. Forks share it, so it is replaced whole.
	change kube.Requirements
	// portHolders lists the pods here that have host ports.
	portHolders []member
	// copyOf names the node whose CSI drivers an added one is taken to have.
	copyOf string
	// reboundWithClaims lists the pods that Rebind has brought here with their volumes.
	reboundWithClaims []*kube.PodFacts
	object            *lazyObject
}

// lazyObject is the node as Kubernetes' helpers take it. Most questions never need it.
type lazyObject struct{ *corev1.Node }

// NewNode is a node that is in no world, for the checks that need none.
func NewNode(books *ledger.NodeBooks) Node { return Node{NodeBooks: books} }

func (n *Node) asObject() *corev1.Node {
	if n.object == nil {
		n.object = &lazyObject{}
	}
	if n.object.Node == nil {
		n.object.Node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels.Map()}}
	}
	return n.object.Node
}

// NewWorld is the cluster of a view, with these objects of a manifest.
func NewWorld(view *state.View, manifest ...kube.Object) *World {
	nodes := view.Books.Nodes
	w := &World{
		base: &base{
			view: view, manifest: manifest, nodeIndex: make(map[string]int, len(nodes)),
			viewTopologies: map[string]*topology{}, viewTested: map[string][]uint8{},
			viewColumns: map[amount.Resource]*column{},
		},
		Nodes: make([]Node, len(nodes)), topologies: map[string]*topology{}, tested: map[string]testResults{},
		repellers: repellerIndex{}, addedByLabel: groupIndex{},
	}
	lazy := make([]lazyObject, len(nodes))
	for i, node := range nodes {
		w.Nodes[i] = Node{NodeBooks: node, object: &lazy[i]}
		w.nodeIndex[node.Name] = i
		w.hasNominated = w.hasNominated || len(node.Nominated) > 0
	}
	w.viewNodes = slices.Clone(w.Nodes)
	namespaces, _ := objectsOf[*corev1.Namespace](w)
	w.namespaces = make(map[string]labels.Set, len(namespaces))
	for _, namespace := range namespaces {
		name := labels.Set{corev1.LabelMetadataName: namespace.Name}
		w.namespaces[namespace.Name] = labels.Merge(namespace.Labels, name)
	}
	w.indexPods()
	return w
}

// objectsOf lists the view's objects of a kind with the manifest's, and says how many of the cluster's the view has.
func objectsOf[T kube.Object](w *World) ([]T, state.Coverage) {
	objects, coverage := state.Objects[T](w.view)
	kind := kube.KindOf[T]()
	for _, object := range w.manifest {
		added, ok := object.(T)
		if !ok {
			continue
		}
		kind.DefaultNamespace(added)
		if at, found := slices.BinarySearchFunc(objects, added, kube.CompareNames); found {
			objects[at] = added
		} else {
			objects = slices.Insert(objects, at, added)
		}
	}
	return objects, coverage
}

// Fork returns a world that changes apart from this one. It ends the use of this world's Placers.
func (w *World) Fork() *World {
	fork := &World{}
	fork.Reset(w)
	return fork
}

// Reset makes this world a fork of another, in the memory that it has. Its zero value may be reset.
func (w *World) Reset(to *World) {
	nodes := w.Nodes[:0]
	nodes = append(nodes, to.Nodes...)
	*w = *to
	w.Nodes, w.altered, w.booked, w.columns = nodes, slices.Clip(to.altered), slices.Clip(to.booked), nil
	w.added, w.removed, w.terminating = maps.Clone(to.added), maps.Clone(to.removed), maps.Clone(to.terminating)
	w.addedByLabel = groupIndex{}
	for namespace, groups := range w.added {
		w.added[namespace] = slices.Clip(groups)
	}
	w.repellers, w.tested, w.rebound = to.repellers.clone(), maps.Clone(to.tested), maps.Clone(to.rebound)
	w.volumes, w.devices = to.volumes.clone(), to.devices.clone()
}

// AddNode adds a node, with the requests that its books show, and returns its index.
func (w *World) AddNode(books *ledger.NodeBooks) int {
	w.Nodes = append(w.Nodes, NewNode(books))
	w.topologies, w.columns = map[string]*topology{}, nil
	w.alter(len(w.Nodes) - 1)
	return len(w.Nodes) - 1
}

// AddCopy adds a node like another, as an autoscaler would: it has only the pods that come with every node.
func (w *World) AddCopy(original int, name string, labels map[string]string) int {
	added := w.AddNode(w.Nodes[original].EmptyCopy(name, labels))
	w.Nodes[added].copyOf = w.Nodes[original].csiNodeName()
	for _, pod := range w.view.Pods[w.Nodes[original].Name] {
		if pod.ComesWithNode() {
			group := newPodGroup(pod)
			w.addGroup(group)
			w.addMember(group, pod.Name, added)
		}
	}
	return added
}

// RemoveNode deletes a node with its pods. It is then no domain of any topology.
func (w *World) RemoveNode(node int) { w.alter(node).Removed = true }

// RemovePod takes one of the view's bound pods off its node, as if it had ended.
func (w *World) RemovePod(pod *kube.PodFacts) {
	if w.removed[pod] {
		return
	}
	if w.removed == nil {
		w.removed = map[*kube.PodFacts]bool{}
	}
	w.removed[pod] = true
	if at, known := w.unbind(pod); known {
		node := &w.Nodes[at]
		node.hasLeavers = true
		w.addRequests(at, withPodSlot(pod.Requirements), -1)
		isThePod := func(m member) bool { return m.pod == pod }
		node.portHolders = slices.DeleteFunc(slices.Clone(node.portHolders), isThePod)
	}
}

// Terminate starts the end of one of the view's bound pods. Only topology spread then no longer sees it.
func (w *World) Terminate(pod *kube.PodFacts) {
	if w.terminating == nil {
		w.terminating = map[*kube.PodFacts]bool{}
	}
	w.terminating[pod] = true
	if at, known := w.nodeIndex[pod.Node]; known {
		w.Nodes[at].hasLeavers = true
	}
}

// NodeIndex finds one of the view's nodes.
func (w *World) NodeIndex(name string) (index int, found bool) {
	index, found = w.nodeIndex[name]
	return index, found
}
