package diagnosis

import "github.com/capacity-exporter/capacity-exporter/reservation"

// Reservation compares what the node holds back with its provider's policy.
type Reservation struct {
	State  reservation.State
	Source reservation.Source
	// Policy and Rule name what the node was compared with. They are empty if no policy is known.
	Policy, Rule string
	Inference    reservation.Inference
	// Drift is how much more CPU and memory the node reserves than the policy would.
	Drift reservation.Amounts
	// UpgradeGain is the allocatable that a node on an older rule would gain under the current one.
	UpgradeGain reservation.Amounts
}

func reservationOf(explanation *reservation.Explanation) Reservation {
	return Reservation{
		State:       explanation.State,
		Source:      explanation.Source,
		Policy:      explanation.Policy,
		Rule:        explanation.Rule,
		Inference:   explanation.Inference,
		Drift:       reservation.Amounts{CPUMillis: explanation.CPU.Drift(), MemoryBytes: explanation.Memory.Drift()},
		UpgradeGain: explanation.UpgradeGain(),
	}
}
