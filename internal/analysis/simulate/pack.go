package simulate

import (
	"cmp"
	"math"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// packed is the amounts that every pod takes. They are compared here, in a flat array, before the rules are asked.
type packed struct{ cpu, memory, pods int64 }

func packedOf(pod *kube.PodFacts) packed {
	return packed{pod.Requirements.Of(amount.CPU).Requested, pod.Requirements.Of(amount.Memory).Requested, 1}
}

func (p packed) holds(other packed) bool {
	return p.cpu >= other.cpu && p.memory >= other.memory && p.pods >= other.pods
}

// packNode is a node's room for packing.
type packNode struct {
	// free is what is left under the ceiling.
	free packed
	// perCPU and perMemory turn an amount into a share of the node.
	perCPU, perMemory float64
	// isOpen marks a node that may take pods, and isPreferred one that takes them before the others.
	isOpen, isPreferred bool
}

// newPackNode fills cpu and memory to a percentage of allocatable.
func newPackNode(node *ledger.NodeBooks, percent int64) packNode {
	room := func(resource amount.Resource, percent int64) (free int64, share float64) {
		account := node.Accounts.Of(resource)
		if account == nil || account.Allocatable == 0 {
			return 0, 0
		}
		ceiling := account.Allocatable/100*percent + account.Allocatable%100*percent/100
		return ceiling - account.Requested.Value, 1 / float64(account.Allocatable)
	}
	n := packNode{isOpen: node.State() == ledger.Schedulable}
	n.free.cpu, n.perCPU = room(amount.CPU, percent)
	n.free.memory, n.perMemory = room(amount.Memory, percent)
	n.free.pods, _ = room(amount.Pods, 100)
	return n
}

// take books a pod or, with a sign of -1, gives its room back.
func (n *packNode) take(pod packed, sign int64) {
	n.free = packed{n.free.cpu - sign*pod.cpu, n.free.memory - sign*pod.memory, n.free.pods - sign*pod.pods}
}

// packScore ranks a node by the shares of its cpu and memory that a pod would leave free. The lowest wins.
type packScore func(cpu, memory float64) float64

// packTightest is best fit.
func packTightest(cpu, memory float64) float64 { return cpu + memory }

// packEvenly uses cpu and memory up at the same pace on every node, so that neither is stranded.
func packEvenly(cpu, memory float64) float64 { return -min(cpu, memory) }

const noNode = -1

// pickNode is the best open node that holds a pod and that its rules allow, or noNode.
func pickNode(nodes []packNode, pod packed, score packScore, allows func(node int) bool) int {
	best, bestScore := noNode, math.Inf(1)
	for i := range nodes {
		n := &nodes[i]
		if !n.isOpen || !n.free.holds(pod) {
			continue
		}
		own := score(float64(n.free.cpu-pod.cpu)*n.perCPU, float64(n.free.memory-pod.memory)*n.perMemory)
		if n.isPreferred {
			own -= 2 // more than any two scores differ
		}
		if own < bestScore && allows(i) {
			best, bestScore = i, own
		}
	}
	return best
}

// comparePacking puts the pods with the least choice of node first, and then the largest.
// A pod with affinity comes last, since it follows others.
func comparePacking(a, b *kube.PodFacts, node *packNode) int {
	freedom := func(pod *kube.PodFacts) int {
		switch {
		case hasAffinity(pod):
			return 2
		case len(pod.Details.ClaimPatterns) > 0:
			return 0
		}
		return 1
	}
	size := func(pod *kube.PodFacts) float64 {
		p := packedOf(pod)
		return float64(p.cpu)*node.perCPU + float64(p.memory)*node.perMemory
	}
	return cmp.Or(freedom(a)-freedom(b), cmp.Compare(size(b), size(a)))
}

func hasAffinity(pod *kube.PodFacts) bool {
	return pod.Details.Constraints != nil && len(pod.Details.Constraints.PodAffinity) > 0
}
