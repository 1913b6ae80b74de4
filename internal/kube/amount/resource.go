// Package amount holds resource amounts as integers (millicores, bytes, counts)
// that never wrap, and converts them from quantities and to text. It is pure,
// and imports only Kubernetes' API types.
package amount

import (
	"cmp"
	"sort"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Resource is Kubernetes' own name for a resource.
type Resource string

// The resources that every node has.
const (
	CPU              Resource = "cpu"
	Memory           Resource = "memory"
	EphemeralStorage Resource = "ephemeral-storage"
	Pods             Resource = "pods"
)

var standard = [...]Resource{CPU, Memory, EphemeralStorage, Pods}

// Named converts an API name. A standard one is shared rather than kept once per pod.
func Named(name corev1.ResourceName) Resource {
	if rank := Resource(name).rank(); rank < len(standard) {
		return standard[rank]
	}
	return Resource(name)
}

func (r Resource) rank() int {
	for i, known := range standard {
		if r == known {
			return i
		}
	}
	return len(standard)
}

// Compare orders resources for display: the standard ones, then the rest by name.
func (r Resource) Compare(other Resource) int {
	if r == other {
		return 0
	}
	return cmp.Or(r.rank()-other.rank(), cmp.Compare(r, other))
}

// Index finds the resource among n that are in display order, or returns -1.
func (r Resource) Index(n int, resourceAt func(int) Resource) int {
	// The standard resources come first, and are nearly all that is ever looked for.
	head := min(n, len(standard))
	for i := range head {
		if resourceAt(i) == r {
			return i
		}
	}
	at, found := sort.Find(n-head, func(i int) int { return cmp.Compare(r, resourceAt(head+i)) })
	if !found {
		return -1
	}
	return head + at
}

// IsHugePages reports whether this is a size of huge page.
func (r Resource) IsHugePages() bool {
	return strings.HasPrefix(string(r), corev1.ResourceHugePagesPrefix)
}

// IsExtended reports whether this is a resource that Kubernetes does not itself provide, such as a GPU.
func (r Resource) IsExtended() bool { return strings.Contains(string(r), "/") }

// IsMetered reports whether metrics-server measures this resource.
func (r Resource) IsMetered() bool { return r == CPU || r == Memory }

// IsBytes reports whether amounts of this resource are bytes.
func (r Resource) IsBytes() bool {
	return r == Memory || r == EphemeralStorage || r == "storage" || r.IsHugePages()
}

// Unit is the base unit, as kube-state-metrics names it.
func (r Resource) Unit() string {
	switch {
	case r == CPU:
		return "core"
	case r.IsBytes():
		return "byte"
	}
	return "integer"
}

// InBaseUnit converts an amount to the unit that Unit names.
func (r Resource) InBaseUnit(value int64) float64 {
	if r == CPU {
		return float64(value) / 1000
	}
	return float64(value)
}
