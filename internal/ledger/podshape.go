package ledger

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// shapeCache lets pods of one shape share it. A new shape overwrites an old
// one, so the cache needs no count of the pods that still hold an entry.
type shapeCache [1 << cacheBits]*kube.PodShape

const cacheBits = 12

func (c *shapeCache) share(shape kube.PodShape) *kube.PodShape {
	const scatter = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
	hash := uint64(shape.Priority) << 1
	if shape.Running {
		hash++ // so that a pod that is starting does not displace its running replicas
	}
	for _, letter := range []byte(shape.Team) {
		hash = (hash + uint64(letter)) * scatter
	}
	for _, r := range shape.Requirements {
		hash = ((hash*scatter+uint64(r.Requested))*scatter + uint64(r.Limit)) * scatter
	}
	at := hash >> (64 - cacheBits)
	cached := c[at]
	if cached == nil || !isSameShape(cached, &shape) {
		c[at] = new(shape)
	}
	return c[at]
}

func isSameShape(a, b *kube.PodShape) bool {
	return a.PodTraits == b.PodTraits && slices.Equal(a.Requirements, b.Requirements)
}
