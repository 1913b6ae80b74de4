package idle

import (
	"cmp"
	"iter"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

type key struct{ namespace, name string }

// Pod is all that is kept of a pod.
type Pod struct {
	key
	workload, container, priorityClass string
	created                            int64
	claims                             ledger.Claims
	// live is false for a pod that is not selected, or is on its way out.
	live, running bool
}

// Tracker holds the selected pods with their timers, and the owners. It is safe for concurrent use.
type Tracker struct {
	signals  Signals
	selector labels.Selector

	mu     sync.Mutex
	pods   map[key]*timedPod
	owners map[key]Owner
}

type timedPod struct {
	Pod
	timer
}

// NewTracker returns a tracker with every timer at zero.
func NewTracker(signals Signals) *Tracker {
	selector, err := labels.Parse(signals.Selector)
	if err != nil {
		selector = labels.Nothing()
	}
	return &Tracker{signals: signals, selector: selector, pods: map[key]*timedPod{}, owners: map[key]Owner{}}
}

// Shrink keeps what the timers need of a pod.
func (t *Tracker) Shrink(pod *corev1.Pod) Pod {
	shrunk := Pod{key: key{pod.Namespace, pod.Name}}
	if !t.selector.Matches(labels.Set(pod.Labels)) || pod.DeletionTimestamp != nil || len(pod.Spec.Containers) == 0 {
		return shrunk
	}
	booked := ledger.ShrinkPod(pod)
	shrunk.workload = cmp.Or(pod.Labels[t.signals.Owner.NameLabel], pod.Name)
	shrunk.container, shrunk.priorityClass = cmp.Or(t.signals.Container, pod.Spec.Containers[0].Name), pod.Spec.PriorityClassName
	shrunk.created, shrunk.claims, shrunk.live, shrunk.running = booked.Created, booked.Claims, !booked.Finished, booked.Running
	return shrunk
}

// PutPod adds or replaces a pod. Its timer runs on unless it is a new pod under an old name.
func (t *Tracker) PutPod(pod Pod) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if pod.live {
		t.pods[pod.key] = t.carry(pod)
	} else {
		delete(t.pods, pod.key)
	}
}

func (t *Tracker) carry(pod Pod) *timedPod {
	if old := t.pods[pod.key]; old != nil && old.created == pod.created && pod.running {
		return &timedPod{pod, old.timer}
	}
	return &timedPod{Pod: pod}
}

// RemovePod forgets a pod and its timer.
func (t *Tracker) RemovePod(namespace, name string) { t.PutPod(Pod{key: key{namespace, name}}) }

// ReplacePods makes these the only pods.
func (t *Tracker) ReplacePods(pods iter.Seq[Pod]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	listed := map[key]*timedPod{}
	for pod := range pods {
		if pod.live {
			listed[pod.key] = t.carry(pod)
		}
	}
	t.pods = listed
}

// PutOwner adds or replaces an owner.
func (t *Tracker) PutOwner(owner Owner) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.owners[owner.key] = owner
}

// RemoveOwner forgets an owner.
func (t *Tracker) RemoveOwner(namespace, name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.owners, key{namespace, name})
}

// ReplaceOwners makes these the only owners.
func (t *Tracker) ReplaceOwners(owners iter.Seq[Owner]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.owners)
	for owner := range owners {
		t.owners[owner.key] = owner
	}
}
