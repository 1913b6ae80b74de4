package activity

import (
	"cmp"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const (
	nanosPerMillicore = 1_000_000
	// Timestamps are whole seconds, so the windows of two neighbouring samples may seem this far apart.
	rounding = time.Second
)

// Timer is a pod's unbroken run of quiet samples. Its zero value is that of a pod with no sample.
type Timer struct {
	// Sampled is the time of the last sample, or the time of its poll if that was earlier.
	Sampled time.Time
	// QuietSince is zero if the last sample was active.
	QuietSince time.Time

	// stamp is the last sample's time by the kubelet's clock.
	stamp time.Time
	// missed is set when a poll has failed since the last sample.
	missed bool
}

// Poll is one complete list of samples.
type Poll struct {
	Samples []Sample
	At      time.Time
	// MaxGap is how long a pod may go unobserved before its timer restarts:
	// the sample that we did not see may have been an active one.
	MaxGap time.Duration
}

// after is the timer of a pod once it has one more sample.
func (t Timer) after(sample *Sample, pod *kube.PodFacts, signals config.IdleSignals, poll Poll) Timer {
	cpuNanos, known := sample.usageOf(cmp.Or(signals.Container, pod.Details.FirstContainer))
	created := time.Unix(pod.Created, 0)
	if !known || sample.at.Before(created) {
		return Timer{}
	}
	next := Timer{stamp: sample.at, Sampled: Earlier(sample.at, poll.At)}
	maxGap := poll.MaxGap
	if t.missed {
		maxGap = rounding
	}
	switch {
	case cpuNanos/nanosPerMillicore >= signals.CPUThreshold:
	case !sample.at.After(t.stamp):
		return t
	case !t.QuietSince.IsZero() && sample.at.Add(-sample.window).Sub(t.stamp) <= maxGap:
		next.QuietSince = t.QuietSince
	default:
		next.QuietSince = Later(Later(next.Sampled.Add(-sample.window), created), t.Sampled)
	}
	return next
}

// Earlier is the first of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later is the last of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
