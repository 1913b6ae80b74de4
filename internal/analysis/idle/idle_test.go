package idle

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state/activity"
)

const (
	interval = 30 * time.Second
	maxGap   = 55 * time.Second
	day      = 24 * time.Hour

	quiet, busy = "cpu=10m", "cpu=2"
)

var noon = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// scene is a tracker on a clock that only the test moves.
type scene struct {
	*activity.Tracker
	pods   map[string]*kube.PodFacts
	owners map[string]*kube.CustomResource
	t      *testing.T
	rules  config.IdleRules
	now    time.Time
	// usage is what each pod's container main reports; a pod that it lacks has no sample.
	usage map[string]string
	// skew is how far the kubelets' clocks are ahead, and ownersLost when the watch of owners ended.
	skew       time.Duration
	ownersLost time.Time
}

func newScene(t *testing.T, changes ...func(*config.IdleRules)) *scene {
	rules := config.IdleRules{
		InactiveFor:    30 * time.Minute,
		HibernateAfter: time.Hour,
		DeleteAfter:    7 * day,
		MaxWorkloads:   200,
		IdleSignals: config.IdleSignals{
			Selector: "notebook", CPUThreshold: 300,
			Owner: config.OwnerRules{
				Kind:      "Notebook",
				NameLabel: "notebook",
				LastActivity: kube.Field{
					Annotation: "activity",
				},
				HibernatedSince: kube.Field{Annotation: "stopped"},
				ResourcePool:    kube.Field{Annotation: "pool"},
			},
		},
	}
	for _, change := range changes {
		change(&rules)
	}
	return &scene{
		Tracker: activity.NewTracker(rules.IdleSignals), t: t, rules: rules, now: noon, usage: map[string]string{},
		pods: map[string]*kube.PodFacts{}, owners: map[string]*kube.CustomResource{},
	}
}

// notebook is a running pod, a day old, of the workload of its own name.
func notebook(name string) *corev1.Pod {
	pod := fixture.Pod("ns/"+name, "node", "cpu=1 memory=2Gi", "")
	pod.Labels, pod.CreationTimestamp = map[string]string{"notebook": name}, metav1.NewTime(noon.Add(-day))
	return pod
}

func (s *scene) start(pod *corev1.Pod, usage string) {
	s.pods[pod.Name] = kube.FactsOf(pod)
	s.usage[pod.Name] = usage
}

// own gives a workload an owner with annotations such as "pool=a".
func (s *scene) own(name, annotations string) {
	s.owners[name] = &kube.CustomResource{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, Annotations: fixture.Pairs(annotations)},
	}
}

func (s *scene) ago(d time.Duration) string { return s.now.Add(-d).Format(time.RFC3339) }

// poll observes samples that each cover the interval before now.
func (s *scene) poll() {
	var samples []activity.Sample
	for name, usage := range s.usage {
		metrics := fixture.PodMetrics("ns/"+name, usage, s.now.Add(s.skew))
		metrics.Window.Duration = interval
		metrics.Containers = append(metrics.Containers, fixture.PodMetrics("", busy, s.now).Containers[0])
		metrics.Containers[1].Name = "proxy"
		reduced, _ := ledger.Reduce(metrics)
		samples = append(samples, activity.SampleOf(reduced))
	}
	s.Observe(maps.Values(s.pods), activity.Poll{Samples: samples, At: s.now, MaxGap: maxGap})
}

// pass lets time go by, with a poll at the end of each interval.
func (s *scene) pass(d time.Duration) {
	for range d / interval {
		s.now = s.now.Add(interval)
		s.poll()
	}
}

func (s *scene) report() *Report {
	o := &activity.Observation{
		Rules:        &s.rules,
		Pods:         s.Pods(maps.Values(s.pods)),
		Owners:       slices.SortedFunc(maps.Values(s.owners), kube.CompareNames),
		Now:          s.now,
		OwnersSeen:   s.now,
		MaxStaleness: 5 * time.Minute,
	}
	if !s.ownersLost.IsZero() {
		o.OwnersSeen = s.ownersLost
	}
	return NewReport(o)
}

func (w Workload) describe() string {
	text := w.State.String()
	if w.Seconds.Known {
		text += fmt.Sprint(" ", time.Duration(w.Seconds.Value)*time.Second)
	}
	if w.Overdue.Known {
		text += fmt.Sprint(", ", w.State.Action(), " due ", time.Duration(w.Overdue.Value)*time.Second)
	}
	return text
}

// only describes the scene's one workload, as in "idle 1h5m0s, hibernate due 5m0s".
func (s *scene) only() string {
	report := s.report()
	if len(report.Workloads) == 1 {
		return report.Workloads[0].describe()
	}
	text := ""
	for state, count := range report.Pools[0].ByState {
		for range count.Value {
			text += State(state).String()
		}
	}
	return text
}

func (s *scene) want(what, description string) {
	s.t.Helper()
	equal(s.t, what, s.only(), description)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
