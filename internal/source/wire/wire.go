// Package wire reads pods, nodes and pods' usage without building what we never look at.
//
// It knows nothing of what a pod requests. It cuts a pod's bytes down to those that its replicas have too, its shape,
// and looks that up. Only a new shape goes through the generated decoder and kube.FactsOf. Whatever is unusual or
// broken, it declines, and the caller decodes that in full.
package wire

import (
	"bytes"
	"crypto/sha256"
	"hash/maphash"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The caches start afresh at these sizes, so they stay small even if every pod differs. A list is in order of name,
// which makes replicas neighbours.
const (
	maxShapeBytes = 512 << 10
	maxWordBytes  = 256 << 10
	// entryBytes is about what an entry of a cache takes beside its key.
	entryBytes = 64
)

// Reader reads the objects of one stream. What it returns is valid until the next call.
type Reader struct {
	// FactsOf is called once for each new shape.
	FactsOf kube.FactsFunc
	// NeedsOnlySums may be nil. While it holds, a pod's facts have no Details.
	NeedsOnlySums func() bool

	pruned
	// shapes is keyed by all the bytes of a shape, and not by a hash of them.
	shapes      cache[*kube.PodFacts]
	shapesAreOf *message
	keptShapes  keptShapes
	words       cache[string]

	pod     kube.ReducedPod
	metrics kube.ReducedMetrics
}

type cache[V any] struct {
	entries map[string]V
	bytes   int
}

func (c *cache[V]) add(key string, value V, maxBytes int) {
	c.bytes += len(key) + entryBytes
	if c.entries == nil || c.bytes > maxBytes {
		c.entries, c.bytes = map[string]V{}, len(key)+entryBytes
	}
	c.entries[key] = value
}

// word makes a string that is likely to come again, such as a namespace.
func (r *Reader) word(text []byte) string {
	word, known := r.words.entries[string(text)]
	if !known {
		word = string(text)
		r.words.add(word, word, maxWordBytes)
	}
	return word
}

// Pod reads a pod's protobuf. It declines a pod that has no node, of which much more is kept.
func (r *Reader) Pod(data []byte) (pod *kube.ReducedPod, ok bool) {
	prune := func(m *message) bool {
		_, isWhole := r.pruneProtobuf(m, data)
		return isWhole
	}
	if !r.findShape(prune, decodeProtobuf) {
		return nil, false
	}
	r.pod.CreationTimestamp, ok = timeOf(r.captured[created])
	return &r.pod, ok
}

func decodeProtobuf(shape []byte) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	return pod, pod.Unmarshal(shape)
}

// findShape fills in all of r.pod but its creation time.
func (r *Reader) findShape(prune func(*message) bool, decode func([]byte) (*corev1.Pod, error)) bool {
	r.reset()
	m := podMessage
	if r.NeedsOnlySums != nil && r.NeedsOnlySums() {
		m = sumsMessage
	}
	if r.shapesAreOf != m {
		r.shapesAreOf, r.shapes, r.keptShapes = m, cache[*kube.PodFacts]{}, keptShapes{}
	}
	if !prune(m) || len(r.captured[node]) == 0 {
		return false
	}
	seemsDaemon := m == podMessage && bytes.Contains(r.kept, []byte("DaemonSet"))
	if seemsDaemon {
		r.reset()
		prune(daemonPodMessage)
	}
	pod := &r.pod
	pod.Namespace, pod.Name = r.word(r.captured[namespace]), string(r.captured[name])
	pod.Node, pod.ResourceVersion = string(r.captured[node]), string(r.captured[version])
	pod.Like = r.shapes.entries[string(r.kept)]
	var sum shapeSum
	if pod.Like == nil && m != sumsMessage {
		sum = sha256.Sum256(r.kept)
		pod.Like = r.keptShapes.find(sum)
	}
	if pod.Like == nil {
		shape, err := decode(r.kept)
		if err != nil {
			return false
		}
		if shape.Namespace, shape.Name, shape.Spec.NodeName = pod.Namespace, pod.Name,
			pod.Node; kube.NeedsMounts(shape) {
			return false
		}
		pod.Like = r.FactsOf(shape)
		if pod.Like.HoldForReplicas() {
			r.shapes.add(string(r.kept), pod.Like, maxShapeBytes)
			if m != sumsMessage {
				r.keptShapes.add(sum, *pod.Like)
			}
		}
		if m == sumsMessage {
			pod.Like.Details = nil
		}
	}
	return pod.Like.DaemonSet || !seemsDaemon
}

// Node reads a node's protobuf, less its images and the like.
func (r *Reader) Node(data []byte) (decoded *corev1.Node, ok bool) {
	r.reset()
	if _, isWhole := r.pruneProtobuf(nodeMessage, data); !isWhole {
		return nil, false
	}
	decoded = &corev1.Node{}
	err := decoded.Unmarshal(r.kept)
	decoded.Name, decoded.ResourceVersion = string(r.captured[name]), string(r.captured[version])
	return decoded, err == nil
}

// NodeDigest tells nodes apart without decoding them.
type NodeDigest struct {
	// Name is a hash of the node's name, and Content of all else that Reader.Node reads but the resource version.
	Name, Content   uint64
	ResourceVersion []byte
}

// DigestNode hashes a node's protobuf. A heartbeat does not change the result.
func (r *Reader) DigestNode(seed maphash.Seed, data []byte) (digest NodeDigest, ok bool) {
	r.reset()
	_, ok = r.pruneProtobuf(nodeMessage, data)
	return NodeDigest{
		Name: maphash.Bytes(seed, r.captured[name]), Content: maphash.Bytes(seed, r.kept),
		ResourceVersion: r.captured[version],
	}, ok
}
