// Package scheduler is the one solver. It holds a cluster as a Snapshot that can be changed and reverted, checks pods
// by kube-scheduler's filters, places them with Schedule, and says with Decide whether they are sure to find nodes.
// A filter that lacks an object is left out and gives a finding, so that a count is then an upper bound.
package scheduler

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Snapshot is a cluster with the pods and nodes that have been added to it and removed from it.
// It is not safe for concurrent use, and neither are two forks of one snapshot.
type Snapshot struct {
	*base
	// Nodes is in the order of the view's books, and then of addition. A removed node keeps its place.
	Nodes []Node
	// journal undoes each change, the last one first. It is kept only once there is a mark to revert to.
	journal  []func()
	isMarked bool
	// epoch is a span with no Mark, Revert or Fork in it. No two snapshots have the same.
	epoch int64

	// added holds, by namespace, the groups of pods that have been placed.
	added                map[string][]*podGroup
	addedByLabel         groupIndex
	addedAntiAffinity    antiAffinityIndex
	removed, terminating map[*kube.PodFacts]bool
	// rebound has one more than the node of each of the view's pods that Rebind has put on another.
	rebound map[*kube.PodFacts]int
	// mounts and devices are what the placed pods hold. The filters skip the claims of a pod that was removed.
	mounts  []mount
	devices deviceState
	// maxRequested is the percentage of LimitRequests, or 0.
	maxRequested int64
	// replaced has the nodes of a workload's replacements, as far as the first that makes it redundant.
	replaced map[*workload][]int

	// The rest is caches. altered has a node for each time that what testNodes reads of it has changed.
	topologies map[string]*topology
	altered    []int
	tested     map[string]testResults
	columns    []*column
}

// base is what every fork shares. It changes only to fill its indexes.
type base struct {
	View   *state.View
	Budget *Budget
	// manifest holds objects that will exist by the time the pods do. They replace the view's of the same name.
	manifest   []kube.Object
	nodeIndex  map[string]int
	namespaces map[string]labels.Set
	podIndex
	storageIndex *storageIndex
	// parsed has the first replacement of the pods that share some details, whose rules the others copy.
	parsed map[groupKey]*Pod
	// workloadOf has the pods that KeepRedundant keeps apart.
	workloadOf map[*kube.PodFacts]*workload

	// viewNodes is the nodes as the view has them. The rest caches what follows from those.
	viewNodes      []Node
	viewTopologies map[string]*topology
	viewTested     map[string][]uint8
	viewReach      *reachIndex
	hasNominated   bool
	rivals         map[*kube.PodFacts]rival
	epochs         int64
}

func (b *base) newEpoch() int64 {
	b.epochs++
	return b.epochs
}

// NewSnapshot is the cluster of a view, with these objects of a manifest. Its work ends early if the context does.
func NewSnapshot(ctx context.Context, view *state.View, manifest ...kube.Object) *Snapshot {
	nodes := view.Books.Nodes
	s := newSnapshot(&base{
		View: view, Budget: newBudget(ctx), manifest: manifest, nodeIndex: make(map[string]int, len(nodes)),
		viewTopologies: map[string]*topology{}, viewTested: map[string][]uint8{}, parsed: map[groupKey]*Pod{},
		rivals: map[*kube.PodFacts]rival{},
	})
	s.Nodes = make([]Node, len(nodes))
	for i, node := range nodes {
		s.Nodes[i], s.nodeIndex[node.Name] = NewNode(node), i
		s.hasNominated = s.hasNominated || len(node.Nominated) > 0
	}
	s.viewNodes = slices.Clone(s.Nodes)
	namespaces, _ := objectsOf[*corev1.Namespace](s)
	s.namespaces = make(map[string]labels.Set, len(namespaces))
	for _, namespace := range namespaces {
		name := labels.Set{corev1.LabelMetadataName: namespace.Name}
		s.namespaces[namespace.Name] = labels.Merge(namespace.Labels, name)
	}
	s.indexPods()
	return s
}

func newSnapshot(shared *base) *Snapshot {
	return &Snapshot{
		base: shared, epoch: shared.newEpoch(), added: map[string][]*podGroup{}, addedByLabel: groupIndex{},
		addedAntiAffinity: antiAffinityIndex{}, removed: map[*kube.PodFacts]bool{},
		terminating: map[*kube.PodFacts]bool{}, rebound: map[*kube.PodFacts]int{},
		topologies: map[string]*topology{}, tested: map[string]testResults{}, replaced: map[*workload][]int{},
	}
}

// objectsOf lists the view's objects of a kind with the manifest's, and says how many of the cluster's the view has.
func objectsOf[T kube.Object](s *Snapshot) ([]T, state.Coverage) {
	objects, coverage := state.Objects[T](s.View)
	kind := kube.KindOf[T]()
	for _, object := range s.manifest {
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

// Fork returns a copy that changes apart from this snapshot. To try a change and take it back, Mark is cheaper.
func (s *Snapshot) Fork() *Snapshot {
	fork := newSnapshot(s.base)
	s.epoch = s.newEpoch()
	fork.Nodes, fork.mounts, fork.maxRequested = slices.Clone(s.Nodes), slices.Clone(s.mounts), s.maxRequested
	fork.removed, fork.terminating = maps.Clone(s.removed), maps.Clone(s.terminating)
	fork.rebound, fork.devices, fork.replaced = maps.Clone(s.rebound), s.devices, maps.Clone(s.replaced)
	for _, groups := range s.added {
		for _, group := range groups {
			own := *group
			own.members = slices.Clone(group.members)
			fork.addGroup(&own)
		}
	}
	for i := range s.Nodes {
		if i >= len(s.viewNodes) || s.Nodes[i].Removed || s.Nodes[i].IsClosed {
			fork.altered = append(fork.altered, i)
		}
	}
	return fork
}

// Mark is a state of a snapshot that it can be reverted to.
type Mark int

// Mark returns the present state.
func (s *Snapshot) Mark() Mark {
	s.isMarked, s.epoch = true, s.newEpoch()
	return Mark(len(s.journal))
}

// Revert takes back every change since a mark.
func (s *Snapshot) Revert(to Mark) {
	for _, undo := range slices.Backward(s.journal[to:]) {
		undo()
	}
	clear(s.journal[to:])
	s.journal, s.epoch = s.journal[:to], s.newEpoch()
}

// Commit frees the memory of the changes so far. No earlier mark may be used afterwards.
func (s *Snapshot) Commit() { s.journal, s.isMarked = nil, false }

func (s *Snapshot) onRevert(undo func()) {
	if s.isMarked {
		s.journal = append(s.journal, undo)
	}
}

// setEntry changes one of the snapshot's maps. The zero value deletes the entry.
func setEntry[K, V comparable](s *Snapshot, entries map[K]V, key K, value V) {
	before := entries[key]
	s.onRevert(func() { putEntry(entries, key, before) })
	putEntry(entries, key, value)
}

func putEntry[K, V comparable](entries map[K]V, key K, value V) {
	var zero V
	if value == zero {
		delete(entries, key)
	} else {
		entries[key] = value
	}
}

// NodeIndex finds one of the view's nodes.
func (s *Snapshot) NodeIndex(name string) (index int, found bool) {
	index, found = s.nodeIndex[name]
	return index, found
}
