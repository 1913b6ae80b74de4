package idle

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
)

const (
	nanosPerMillicore = 1_000_000
	// Timestamps are whole seconds, so the windows of two neighbouring samples may seem this far apart.
	rounding = time.Second
)

// Sample is the mean cpu usage of a pod's containers over a window that ends at a time.
type Sample struct {
	key
	at         time.Time
	window     time.Duration
	containers []containerUsage
}

type containerUsage struct {
	name     string
	cpuNanos int64
}

// SampleOf shrinks a pod's metrics. A container with no sound figure is left out.
func SampleOf(metrics *metricsv1beta1.PodMetrics) Sample {
	sample := Sample{key: key{metrics.Namespace, metrics.Name}, at: metrics.Timestamp.Time, window: max(metrics.Window.Duration, 0)}
	for _, container := range metrics.Containers {
		if cpu, given := container.Usage[corev1.ResourceCPU]; given && cpu.Sign() >= 0 {
			sample.containers = append(sample.containers, containerUsage{container.Name, amount.Scaled(cpu, resource.Nano)})
		}
	}
	return sample
}

func (s Sample) usageOf(container string) (cpuNanos int64, known bool) {
	for _, usage := range s.containers {
		if usage.name == container {
			return usage.cpuNanos, true
		}
	}
	return 0, false
}

// timer is a pod's unbroken run of quiet samples. Its zero value is that of a pod with no sample.
type timer struct {
	// stamp is the last sample's time by the kubelet's clock, and sampled is that held to ours.
	stamp, sampled time.Time
	// quietSince is zero if the last sample was active.
	quietSince time.Time
	// missed is set when a poll has failed since the last sample.
	missed bool
}

func (t timer) hasSample(clock Clock) bool {
	return !t.sampled.IsZero() && clock.Now.Sub(t.sampled) <= clock.MaxStaleness
}

// Observe takes one complete poll. A pod that it lacks loses its timer, and so does one that went
// unobserved for longer than maxGap: the sample that we did not see may have been an active one.
func (t *Tracker) Observe(samples []Sample, now time.Time, maxGap time.Duration) {
	latest := make(map[key]*Sample, len(samples))
	for i := range samples {
		latest[samples[i].key] = &samples[i]
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, pod := range t.pods {
		if sample := latest[key]; sample != nil && pod.running {
			pod.timer = pod.after(sample, t.signals.CPUThreshold, now, maxGap)
		} else {
			pod.timer = timer{}
		}
	}
}

func (p *timedPod) after(sample *Sample, threshold int64, now time.Time, maxGap time.Duration) timer {
	cpuNanos, known := sample.usageOf(p.container)
	created := time.Unix(p.created, 0)
	if !known || sample.at.Before(created) {
		return timer{}
	}
	next := timer{stamp: sample.at, sampled: earlier(sample.at, now)}
	if p.missed {
		maxGap = rounding
	}
	switch {
	case cpuNanos/nanosPerMillicore >= threshold:
	case !sample.at.After(p.stamp):
		return p.timer
	case !p.quietSince.IsZero() && sample.at.Add(-sample.window).Sub(p.stamp) <= maxGap:
		next.quietSince = p.quietSince
	default:
		next.quietSince = later(later(next.sampled.Add(-sample.window), created), p.sampled)
	}
	return next
}

// Miss records a poll that failed. Timers stand still, and run on only if the next sample covers the gap.
func (t *Tracker) Miss() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, pod := range t.pods {
		pod.missed = true
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
