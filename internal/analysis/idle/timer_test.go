package idle

import (
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/activity"
)

func TestIdleIsStrictlyUnderTheThreshold(t *testing.T) {
	for _, c := range []struct {
		threshold   int64
		usage, want string
	}{
		{300, "cpu=0", "idle 10m0s"}, {300, "cpu=299999999n", "idle 10m0s"}, {300, "cpu=300m", "active"},
		{50, "cpu=100m", "active"}, {1000, "cpu=900m", "idle 10m0s"},
		{300, "memory=1Gi", "unknown"}, {300, "cpu=-1", "unknown"},
	} {
		s := newScene(t, func(r *config.IdleRules) { r.CPUThreshold = c.threshold })
		s.start(notebook("a"), c.usage)
		s.pass(10 * time.Minute)
		s.want(c.usage, c.want)
	}
}

func TestOnlyTheMainContainerCounts(t *testing.T) {
	for container, want := range map[string]string{"": "idle 1m0s", "main": "idle 1m0s", "proxy": "active", "misspelt": "unknown"} {
		s, pod := newScene(t, func(r *config.IdleRules) { r.Container = container }), notebook("a")
		pod.Spec.Containers = append(pod.Spec.Containers, fixture.Container("proxy", "", ""))
		s.start(pod, quiet)
		s.pass(time.Minute)
		s.want("container "+container, want)
	}
}

// Each event comes after two idle hours, and is followed by a minute of quiet samples.
func TestWhatResetsTheTimer(t *testing.T) {
	const reset = "idle 1m0s"
	for name, c := range map[string]struct {
		event func(*scene)
		want  string
	}{
		"nothing":           {func(*scene) {}, "idle 2h1m0s, hibernate due 1h1m0s"},
		"one active sample": {func(s *scene) { s.usage["a"] = busy; s.pass(interval); s.usage["a"] = quiet }, reset},
		"a missing sample":  {func(s *scene) { delete(s.usage, "a"); s.pass(interval); s.usage["a"] = quiet }, reset},
		"a failed poll":     {func(s *scene) { s.now = s.now.Add(interval); s.Miss() }, reset},
		"a failed poll whose gap the next sample covers": {func(s *scene) { s.Miss() }, "idle 2h1m0s, hibernate due 1h1m0s"},
		"a long silence": {func(s *scene) { s.now = s.now.Add(time.Minute) }, reset},
		"a restart of ours": {func(s *scene) {
			s.Tracker = activity.NewTracker(s.rules.IdleSignals)
			s.start(notebook("a"), quiet)
		}, reset},
		"a new pod under the old name": {func(s *scene) {
			pod := notebook("a")
			pod.CreationTimestamp = metav1.NewTime(s.now.Add(10 * time.Second))
			s.start(pod, quiet)
		}, "idle 50s"},
		"an update of the pod": {func(s *scene) { s.start(notebook("a"), quiet) }, "idle 2h1m0s, hibernate due 1h1m0s"},
	} {
		s := newScene(t)
		s.start(notebook("a"), quiet)
		s.pass(2 * time.Hour)
		c.event(s)
		s.pass(time.Minute)
		s.want(name, c.want)
	}
}

func TestWithoutNewSamplesTheTimerStandsStillAndThenIsUnknown(t *testing.T) {
	for name, tick := range map[string]func(*scene){
		"polls fail":          func(s *scene) { s.Miss() },
		"the sample is stuck": func(s *scene) { s.skew -= time.Minute; s.poll() },
	} {
		s := newScene(t)
		s.start(notebook("a"), quiet)
		s.pass(59 * time.Minute)
		for range 5 {
			s.now = s.now.Add(time.Minute)
			tick(s)
			s.want(name, "idle 59m0s")
		}
		s.now = s.now.Add(time.Second)
		s.want(name, "unknown")
	}
}

func TestAKubeletsWrongClockAddsNoIdleTime(t *testing.T) {
	for _, skew := range []time.Duration{time.Hour, -2 * time.Minute} {
		s := newScene(t)
		s.skew = skew
		s.start(notebook("a"), quiet)
		s.pass(10 * time.Minute)
		s.want(skew.String(), "idle 10m0s")
	}
}

func TestWhichPodsAreWorkloads(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*corev1.Pod)
		want   string
	}{
		"not selected":          {func(pod *corev1.Pod) { pod.Labels = nil }, ""},
		"being deleted":         {func(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.NewTime(noon)) }, ""},
		"finished":              {func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded }, ""},
		"pending":               {func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodPending }, "unknown"},
		"newer than its sample": {func(pod *corev1.Pod) { pod.CreationTimestamp = metav1.NewTime(noon.Add(time.Hour)) }, "unknown"},
	} {
		s, pod := newScene(t), notebook("a")
		s.start(pod, quiet)
		s.pass(time.Minute)
		c.change(pod)
		s.start(pod, quiet)
		s.pass(time.Minute)
		s.want(name, c.want)
	}
}

// The model is a count: the polls in a row that we saw and that were quiet.
func TestIdleTimeIsTheUnbrokenRunOfQuietSamplesAfterAnyHistory(t *testing.T) {
	for seed := range uint64(100) {
		random, s, run := rand.New(rand.NewPCG(seed, 0)), newScene(t), int64(0)
		s.start(notebook("a"), quiet)
		for step := range 200 {
			s.now, s.usage["a"] = s.now.Add(interval), quiet
			switch random.IntN(25) {
			case 0:
				s.usage["a"], run = busy, -1
			case 1:
				delete(s.usage, "a")
				run = -1
			case 2:
				s.Tracker, run = activity.NewTracker(s.rules.IdleSignals), 0
				s.start(notebook("a"), quiet)
			case 3:
				s.Miss()
				run = 0
				continue
			}
			s.poll()
			run++
			var seconds int64
			for _, w := range s.report().Workloads {
				seconds = w.Seconds.Value
			}
			if seconds != run*30 {
				t.Fatalf("seed %d, step %d: idle for %d s after %d quiet polls", seed, step, seconds, run)
			}
		}
	}
}
