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
	entries map[[sha256.Size]byte]keptShape
	// sweepAt is the size at which those that nobody keeps are next removed.
	sweepAt int
}

type keptShape struct {
	// facts has no Details.
	facts   *kube.PodFacts
	details weak.Pointer[kube.PodDetails]
}

// find returns nil for a shape that is not known.
func (k *keptShapes) find(shape []byte) *kube.PodFacts {
	entry := k.entries[sha256.Sum256(shape)]
	details := entry.details.Value()
	if details == nil {
		return nil
	}
	facts := *entry.facts
	facts.Details = details
	return &facts
}

func (k *keptShapes) add(shape []byte, facts kube.PodFacts) {
	const leastSweep = 1000
	if k.entries == nil {
		k.entries = map[[sha256.Size]byte]keptShape{}
	}
	if len(k.entries) >= k.sweepAt {
		maps.DeleteFunc(k.entries, func(_ [sha256.Size]byte, entry keptShape) bool {
			return entry.details.Value() == nil
		})
		k.sweepAt = max(2*len(k.entries), leastSweep)
	}
	details := weak.Make(facts.Details)
	facts.Details = nil
	k.entries[sha256.Sum256(shape)] = keptShape{&facts, details}
}
