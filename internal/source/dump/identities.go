package dump

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"reflect"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const mixedClusters = "the files are of two clusters, or of two times: read one at a time"

// maxHeartbeatGap is far longer than it takes to dump a cluster in parts. A kubelet reports every five minutes.
const maxHeartbeatGap = time.Hour

// identities follows the objects that are given twice, to refuse files that are not parts of one picture of one
// cluster. Their sum would count both a pod and its replacement, or leave a node too empty.
type identities struct {
	seed maphash.Seed
	// pods is keyed by a hash of the pod's namespace and name, which takes a fraction of their memory.
	pods   map[uint64]seenPod
	nodes  map[string]seenNode
	header *kube.SnapshotHeader

	current *listing
	// namespaces has, for each namespace, the first listing that held both nodes and some of its pods.
	namespaces map[string]*listing
}

type seenPod struct {
	node        unique.Handle[string]
	first, last *listing
}

type seenNode struct {
	uid       types.UID
	heartbeat time.Time
}

func newIdentities() identities {
	return identities{
		seed: maphash.MakeSeed(), pods: map[uint64]seenPod{}, nodes: map[string]seenNode{},
		current: &listing{}, namespaces: map[string]*listing{},
	}
}

func (i *identities) check(object kube.Object) error {
	switch object := object.(type) {
	case *corev1.Pod:
		return i.checkPod(&object.ObjectMeta, object.Spec.NodeName)
	case *kube.ReducedPod:
		return i.checkPod(&object.ObjectMeta, object.Node)
	case *corev1.Node:
		return i.checkNode(object)
	case *kube.SnapshotHeader:
		return i.checkHeader(*object)
	}
	return nil
}

// checkHeader allows only the same snapshot again, since each one holds all of a cluster's pods.
func (i *identities) checkHeader(header kube.SnapshotHeader) error {
	if i.header != nil && !reflect.DeepEqual(*i.header, header) {
		return errors.New("follows a different snapshot, and each is a whole picture of a cluster: read one at a time")
	}
	i.header = &header
	return nil
}

func (i *identities) checkNode(node *corev1.Node) error {
	earlier, isRepeated := i.nodes[node.Name]
	seen := seenNode{uid: cmp.Or(node.UID, earlier.uid), heartbeat: cmp.Or(kube.LastHeartbeat(node), earlier.heartbeat)}
	gap := seen.heartbeat.Sub(earlier.heartbeat).Abs()
	switch {
	case earlier.uid != "" && earlier.uid != seen.uid:
		return fmt.Errorf("is given with two UIDs, so %s", mixedClusters)
	case !earlier.heartbeat.IsZero() && gap > maxHeartbeatGap:
		return fmt.Errorf("is given with heartbeats %s apart, so %s", duration.HumanDuration(gap), twoPictures)
	}
	i.nodes[node.Name] = seen
	i.current.hasNodes, i.current.repeatsNode = true, i.current.repeatsNode || isRepeated
	return nil
}

func (i *identities) checkPod(pod *metav1.ObjectMeta, node string) error {
	if pod.Name == "" {
		return nil
	}
	key := maphash.Comparable(i.seed, types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name})
	seen, isRepeated := i.pods[key]
	if !isRepeated {
		seen = seenPod{node: unique.Make(node), first: i.current}
	}
	switch earlier := seen.node.Value(); {
	case node == "" || node == earlier:
	case earlier == "":
		seen.node = unique.Make(node)
	default:
		return fmt.Errorf("is on two nodes, %.253s and %.253s, so %s", earlier, node, mixedClusters)
	}
	if seen.last != i.current {
		i.current.addPod(pod, seen.first)
	}
	seen.last = i.current
	i.pods[key] = seen
	return nil
}

// endListing compares what was read since the last call with the listings before it.
func (i *identities) endListing(file string) error {
	ended := i.current
	i.current = &listing{}
	ended.file = file
	for namespace := range ended.namespaces {
		switch earlier := i.namespaces[namespace]; {
		case earlier != nil && ended.repeatsNode:
			ended.overlap(earlier)
		case earlier == nil && ended.hasNodes:
			i.namespaces[namespace] = ended
		}
	}
	return ended.finish()
}
