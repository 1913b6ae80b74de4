// Package activity times how long each pod that the idle rules select has been
// quiet. When in doubt it errs towards active. The caller gives it the time.
package activity

import (
	"iter"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Tracker holds the timers from one poll to the next. It is not safe for concurrent use.
type Tracker struct {
	signals  config.IdleSignals
	selector labels.Selector
	timers   map[podKey]Timer
}

// podKey has the creation time, so that a new pod under an old name inherits no timer.
type podKey struct {
	types.NamespacedName
	created int64
}

func keyOf(pod *kube.PodFacts) podKey {
	return podKey{types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, pod.Created}
}

// NewTracker returns a tracker with every timer at zero.
func NewTracker(signals config.IdleSignals) *Tracker {
	selector, err := labels.Parse(signals.Selector)
	if err != nil {
		selector = labels.Nothing()
	}
	return &Tracker{signals: signals, selector: selector}
}

// Selects reports whether a pod is timed: it matches the selector, and is not on its way out.
func (t *Tracker) Selects(pod *kube.PodFacts) bool {
	details := pod.Details
	ending := pod.Finished || details.Terminating
	return !ending && details.FirstContainer != "" && t.selector.Matches(labels.Set(details.Labels))
}

// Observe moves the timers of the selected pods on by one poll. A pod that the poll lacks loses its timer.
func (t *Tracker) Observe(pods iter.Seq[*kube.PodFacts], poll Poll) {
	latest := make(map[types.NamespacedName]*Sample, len(poll.Samples))
	for i := range poll.Samples {
		latest[poll.Samples[i].pod] = &poll.Samples[i]
	}
	timers := map[podKey]Timer{}
	for pod := range pods {
		key := keyOf(pod)
		if sample := latest[key.NamespacedName]; sample != nil && pod.Running && t.Selects(pod) {
			timers[key] = t.timers[key].after(sample, pod, t.signals, poll)
		}
	}
	t.timers = timers
}

// Miss records a poll that failed. Timers stand still, and run on only if the next sample covers the gap.
func (t *Tracker) Miss() {
	for key, timer := range t.timers {
		timer.missed = true
		t.timers[key] = timer
	}
}

// Pod is a selected pod with its timer.
type Pod struct {
	*kube.PodFacts
	Timer
}

// Pods gives each selected pod its timer.
func (t *Tracker) Pods(pods iter.Seq[*kube.PodFacts]) []Pod {
	var selected []Pod
	for pod := range pods {
		if !t.Selects(pod) {
			continue
		}
		timed := Pod{PodFacts: pod}
		if pod.Running {
			timed.Timer = t.timers[keyOf(pod)]
		}
		selected = append(selected, timed)
	}
	return selected
}

// Observation is all that was known of the selected workloads at one time. It never changes.
type Observation struct {
	Rules  *config.IdleRules
	Pods   []Pod
	Owners []*kube.CustomResource

	Now time.Time
	// OwnersSeen is when the owners were last known to be current. Anything may have happened since.
	OwnersSeen time.Time
	// MaxStaleness is the age from which a sample says nothing.
	MaxStaleness time.Duration
}

// HasSample reports whether a pod's last sample is recent enough to judge it by.
func (o *Observation) HasSample(pod Pod) bool {
	return !pod.Sampled.IsZero() && o.Now.Sub(pod.Sampled) <= o.MaxStaleness
}
