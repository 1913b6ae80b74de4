package ledger

import (
	"slices"
	"unique"
)

// podShape is the part of a Pod that replicas have in common. It never changes once made.
type podShape struct {
	Claims Claims
	podTraits
}

type podTraits struct {
	// standing is shared between pods, and zero for most.
	standing unique.Handle[standing]
	Waiting  WaitReason

	Running, DaemonSet            bool
	UnlimitedCPU, UnlimitedMemory bool
}

// shapeCache lets pods of one shape share it. It forgets by
// overwriting, so it needs no count of who still holds an entry.
type shapeCache [1 << cacheBits]*podShape

const cacheBits = 12

func (c *shapeCache) share(shape podShape) *podShape {
	const scatter = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
	var hash uint64
	if shape.Running {
		hash = 1 // so that a pod that is starting does not displace its running replicas
	}
	for _, claim := range shape.Claims {
		hash = ((hash*scatter+uint64(claim.Requested))*scatter + uint64(claim.Limit)) * scatter
	}
	cached := &c[hash>>(64-cacheBits)]
	if *cached == nil || (*cached).podTraits != shape.podTraits || !slices.Equal((*cached).Claims, shape.Claims) {
		*cached = new(shape)
	}
	return *cached
}

// pod is what was put.
func (e *podEntry) pod() Pod {
	return Pod{Namespace: e.space.name, Name: e.Name, Node: e.node(), Created: e.Created, podShape: *e.podShape}
}
