package dump

import (
	"fmt"
	"hash/maphash"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const mixedClusters = "the files are of two clusters, or of two times: read one at a time"

// identities finds two objects with one name. The later would replace the earlier, whose node would read too empty.
type identities struct {
	seed maphash.Seed
	// podNodes is keyed by a hash of the pod's namespace and name, which takes a fraction of their memory.
	podNodes map[uint64]unique.Handle[string]
	nodeUIDs map[string]types.UID
}

func newIdentities() identities {
	return identities{
		seed:     maphash.MakeSeed(),
		podNodes: map[uint64]unique.Handle[string]{},
		nodeUIDs: map[string]types.UID{},
	}
}

func (i identities) check(object kube.Object) error {
	switch object := object.(type) {
	case *corev1.Pod:
		return i.checkPod(&object.ObjectMeta, object.Spec.NodeName)
	case *kube.ReducedPod:
		return i.checkPod(&object.ObjectMeta, object.Node)
	case *corev1.Node:
		if object.UID == "" {
			return nil
		}
		earlier, seen := i.nodeUIDs[object.Name]
		if seen && earlier != object.UID {
			return fmt.Errorf("is given with two UIDs, so %s", mixedClusters)
		}
		i.nodeUIDs[object.Name] = object.UID
	}
	return nil
}

func (i identities) checkPod(pod *metav1.ObjectMeta, node string) error {
	if pod.Name == "" || node == "" {
		return nil
	}
	key := maphash.Comparable(i.seed, types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name})
	earlier, seen := i.podNodes[key]
	if seen && earlier.Value() != node {
		return fmt.Errorf("is on two nodes, %.253s and %.253s, so %s", earlier.Value(), node, mixedClusters)
	}
	i.podNodes[key] = unique.Make(node)
	return nil
}
