package wire

import (
	"crypto/sha256"
	"maps"
	"weak"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// keptShapes remembers each shape for as long as the sink keeps a pod of it. So replicas share their details in
// whatever order they arrive, and the solver can take them together.
type keptShapes struct {
	entries map[shapeSum]keptShape
	// sweepAt is the size at which those that nobody keeps are next removed.
	sweepAt int
}

// shapeSum is the SHA-256 of a shape.
type shapeSum = [sha256.Size]byte

type keptShape struct {
	// facts has no Details.
	facts   *kube.PodFacts
	details weak.Pointer[kube.PodDetails]
}

// find returns nil for a shape that is not known.
func (k *keptShapes) find(sum shapeSum) *kube.PodFacts {
	entry := k.entries[sum]
	details := entry.details.Value()
	if details == nil {
		return nil
	}
	facts := *entry.facts
	facts.Details = details
	return &facts
}

func (k *keptShapes) add(sum shapeSum, facts kube.PodFacts) {
	const leastSweep = 1000
	if k.entries == nil {
		k.entries = map[shapeSum]keptShape{}
	}
	if len(k.entries) >= k.sweepAt {
		maps.DeleteFunc(k.entries, func(_ shapeSum, entry keptShape) bool {
			return entry.details.Value() == nil
		})
		k.sweepAt = max(2*len(k.entries), leastSweep)
	}
	details := weak.Make(facts.Details)
	facts.Details = nil
	k.entries[sum] = keptShape{&facts, details}
}
