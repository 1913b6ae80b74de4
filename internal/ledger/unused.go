package ledger

import "github.com/capacity-exporter/capacity-exporter/internal/kube/amount"

// PodReadings is what the pods that have a reading request and use.
type PodReadings struct {
	// Reported of the pods that are Expected to have a reading do have one.
	Reported, Expected int64
	requests           [len(meteredResources)]int64
	usage              [len(meteredResources)]amount.Optional
}

// Readings is of the summed pods.
func (s *PodSum) Readings() PodReadings {
	readings := PodReadings{Reported: s.PodsReported, Expected: s.PodsExpected}
	for i, resource := range meteredResources {
		readings.requests[i] = s.totals.line(resource).reportedRequests.Value()
		readings.usage[i] = s.totals.reportedUsage(resource)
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
			readings.requests[i] = amount.Add(readings.requests[i], node.reportedRequests[i])
			readings.usage[i] = readings.usage[i].Plus(node.reportedUsage[i])
		}
	}
	return readings
}

// AreEnough reports whether four in five running pods reported: metrics-server drops pods silently.
func (r PodReadings) AreEnough() bool { return 5*r.Reported >= 4*r.Expected }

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
