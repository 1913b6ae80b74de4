package ledger

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// PodReadings is what the pods that have a reading request and use.
type PodReadings struct {
	// Reported of the pods that are Expected to have a reading do have one.
	Reported, Expected int64
	requests           [len(meteredResources)]int64
	usage              [len(meteredResources)]amount.Optional
}

func (t *tally) readings() PodReadings {
	readings := PodReadings{Reported: t.reported, Expected: t.expected}
	for i, resource := range meteredResources {
		readings.requests[i] = t.line(resource).reportedRequests.Value()
		readings.usage[i] = t.reportedUsage(resource)
	}
	return readings
}

// ReadingsOn is of the pods on some nodes.
func ReadingsOn(nodes []*NodeBooks) PodReadings {
	var readings PodReadings
	for _, node := range nodes {
		readings.Reported += node.PodsReported
		readings.Expected += node.PodsExpected
		for i := range meteredResources {
			readings.requests[i] = amount.Add(readings.requests[i], node.readings.requests[i])
			readings.usage[i] = readings.usage[i].Plus(node.readings.usage[i])
		}
	}
	return readings
}

// AreEnough reports whether four in five running pods reported: metrics-server drops pods silently.
func (r PodReadings) AreEnough() bool { return 5*r.Reported >= 4*r.Expected }

// Usage is the sum of the readings that there are, however few. It is unknown if there are none.
func (r PodReadings) Usage(resource amount.Resource) amount.Optional {
	if at := slices.Index(meteredResources[:], resource); at >= 0 {
		return r.usage[at]
	}
	return amount.Optional{}
}

// Unused is the requests less the usage, and not below 0. A pod with no reading is in neither,
// or all that it requests would seem to be wasted.
func (r PodReadings) Unused(resource amount.Resource) amount.Optional {
	for i, metered := range meteredResources {
		if metered == resource && r.usage[i].Known {
			return amount.Some(max(r.requests[i]-r.usage[i].Value, 0))
		}
	}
	return amount.Optional{}
}
