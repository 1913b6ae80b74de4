// Package threshold has the figures at which check, the Fleet dashboard and the alerts all speak up.
// The alerts' tests hold alerts/rules.yaml to them.
package threshold

import "time"

// The thresholds. Each must be passed, and not only reached.
const (
	// NearlyFull is the share of a pool that is taken, or of a quota that is used.
	NearlyFull = 0.9
	// LittleGrowth is how many times its size a pool near its ceiling can become, at most.
	LittleGrowth = 1.1
	// FewNodes is the same in nodes that it can add.
	FewNodes = 1
	// LongWait is the age of an unschedulable pod.
	LongWait = 10 * time.Minute
	// SmallPool is the most nodes of a pool that is not expected to bear the loss of one.
	SmallPool = 3
	// SystemExcess is the system's memory over what is held back for it.
	SystemExcess = 1.25
	// Drift is a share of a pool's capacity.
	Drift = 0.01
)

// QuotaKeys matches the keys of a quota that limit pods. The others count objects, and are often meant to be full.
const QuotaKeys = `(.+/)?(requests|limits)[.].+|cpu|memory|ephemeral-storage|hugepages-.+|(count/)?pods`
