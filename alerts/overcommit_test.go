package alerts

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	overcommitWarning = "CapacityNodeMemoryLimitsOvercommitted node=n1 pool=unpooled"
	overcommitInfo    = "CapacityNodeMemoryLimitsOvercommittedInfo node=n1 pool=unpooled severity=info"
)

// overcommitted is a node of 11000Mi, with limits at twice its allocatable of 10000Mi.
func overcommitted(nodeUsage, podUsage string) cluster {
	return plain().node("n1", "cpu=1 memory="+nodeUsage, pod{"memory=5000Mi", "memory=20000Mi", "cpu=1 memory=" + podUsage})
}

func TestOvercommitWarnsOnlyWithUsage(t *testing.T) {
	unmeasured := plain().node("n1", light, pod{limits: "memory=20000Mi"})
	unmeasured = slices.Delete(unmeasured, 1, 2)
	for name, test := range map[string]struct {
		cluster cluster
		also    []string
		says    string
	}{
		"half used":              {overcommitted("5500Mi", "5000Mi"), nil, "200% of allocatable. The node uses 50% of its memory. First"},
		"at both thresholds":     {overcommitted("9350Mi", "8000Mi"), nil, "uses 85% of"},
		"the pods use over 80%":  {overcommitted("8800Mi", "8010Mi"), []string{overcommitWarning}, "uses 80% of"},
		"the node uses over 85%": {overcommitted("9460Mi", "8000Mi"), []string{overcommitWarning}, "uses 86% of"},
		"usage unknown":          {unmeasured, nil, "200% of allocatable. Its usage is unknown"},
		"under pressure": {
			overcommitted("5500Mi", "5000Mi").under(corev1.NodeMemoryPressure), []string{overcommitWarning, memoryPressure}, "uses 50% of",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPrometheus(t, time.Minute)
			p.run(31*time.Minute, target{pod: "a", snapshot: test.cluster.snapshot(t)})
			p.expectFired(append(test.also, overcommitInfo)...)
			p.expectDescription(overcommitInfo, test.says)
		})
	}
}

func TestAChangeOfUsageLeavesNoGap(t *testing.T) {
	busy, quiet := overcommitted("9000Mi", "8500Mi").snapshot(t), overcommitted("8000Mi", "7500Mi").snapshot(t)
	p := newPrometheus(t, time.Minute)
	p.play(rhythm{6, 7}, busy, quiet, overcommitWarning)
	p.expectFiring(overcommitWarning, overcommitInfo)
	p.run(15*time.Minute, target{pod: "a", snapshot: quiet})
	p.expectFiring(overcommitInfo)
}

func TestOneBurstOfUsageIsNoWarning(t *testing.T) {
	p := newPrometheus(t, time.Minute)
	p.play(
		rhythm{10, 170},
		overcommitted("9000Mi", "8500Mi").snapshot(t),
		overcommitted("5500Mi", "5000Mi").snapshot(t),
		overcommitInfo,
	)
	p.expectFired(overcommitInfo)
}
