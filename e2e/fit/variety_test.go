//go:build e2e

package fit_test

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// world is a case as the API server stored it, before any candidate was created.
type world struct {
	objects   []runtime.Object
	candidate *corev1.Pod
}

func (c cluster) read(t *testing.T, s *scenario) *world {
	w := &world{candidate: s.candidate}
	add := func(list runtime.Object, err error) {
		testenv.Must(t, err)
		items, err := meta.ExtractList(list)
		testenv.Must(t, err)
		w.objects = append(w.objects, items...)
	}
	all, own, core := metav1.ListOptions{}, metav1.ListOptions{LabelSelector: fence + "=" + s.name}, c.Client.CoreV1()
	add(core.Nodes().List(t.Context(), own))
	add(core.Pods("").List(t.Context(), own))
	add(core.ResourceQuotas(s.name).List(t.Context(), all))
	add(core.LimitRanges(s.name).List(t.Context(), all))
	add(c.Client.SchedulingV1().PriorityClasses().List(t.Context(), all))
	add(c.Client.NodeV1().RuntimeClasses().List(t.Context(), all))
	return w
}

// decisive names the constraints that a fit which ignored them would have failed this case on.
func (w *world) decisive(t *testing.T, bound int64, lifts map[string]func(*world)) (names []string) {
	if fits := w.fitsAfter(t, func(*world) {}); fits != bound {
		t.Fatalf("with no constraint lifted %d fit, and %d were bound", fits, bound)
	}
	for name, lift := range lifts {
		if w.fitsAfter(t, lift) != bound {
			names = append(names, name)
		}
	}
	return names
}

func (w *world) fitsAfter(t *testing.T, change func(*world)) int64 {
	changed := &world{candidate: w.candidate.DeepCopy()}
	for _, o := range w.objects {
		changed.objects = append(changed.objects, o.DeepCopyObject())
	}
	change(changed)
	var objects []kube.Object
	for _, o := range changed.objects {
		objects = append(objects, o.(kube.Object))
	}
	question := &fit.Question{Workloads: []fit.Workload{{Pod: changed.candidate, Replicas: 1}}}
	answer, err := fit.Ask(t.Context(), viewOf(t, objects), question)
	testenv.Must(t, err)
	return answer.Fits
}

// viewOf is like a dump, but knows that the case has no other storage or devices.
func viewOf(t *testing.T, objects []kube.Object) *state.View {
	return statetest.Read(t, append(kube.Kinds(kube.ForManifests), kube.Node), objects...)
}

func each[T runtime.Object](change func(T)) func(*world) {
	return func(w *world) {
		for _, o := range w.objects {
			if typed, ok := o.(T); ok {
				change(typed)
			}
		}
	}
}

func candidate(change func(*corev1.PodSpec)) func(*world) {
	return func(w *world) { change(&w.candidate.Spec) }
}

// constraints has, for each, the change that lifts it.
func constraints() map[string]func(*world) {
	plenty := func(name corev1.ResourceName) func(*world) {
		return each(func(n *corev1.Node) { n.Status.Allocatable[name] = resource.MustParse("1T") })
	}
	quotas := func(scoped bool, change func(*corev1.ResourceQuota)) func(*world) {
		return each(func(q *corev1.ResourceQuota) {
			if scoped == (len(q.Spec.Scopes) > 0 || q.Spec.ScopeSelector != nil) {
				change(q)
			}
		})
	}
	unlimit := func(q *corev1.ResourceQuota) { q.Spec.Hard, q.Status.Hard = nil, nil }
	return map[string]func(*world){
		"cpu":               plenty("cpu"),
		"memory":            plenty("memory"),
		"ephemeral storage": plenty("ephemeral-storage"),
		"huge pages":        plenty("hugepages-2Mi"),
		"GPUs":              plenty(gpu),
		"pod slots":         plenty("pods"),
		"nominated pods":    each(func(p *corev1.Pod) { p.Status.NominatedNodeName = "" }),
		"a nominated pod's lower priority": each(func(p *corev1.Pod) {
			if p.Status.NominatedNodeName != "" {
				p.Spec.Priority = new(int32(1000))
			}
		}),
		"cordons":             each(func(n *corev1.Node) { n.Spec.Unschedulable = false }),
		"taints":              each(func(n *corev1.Node) { n.Spec.Taints = nil }),
		"tolerations":         candidate(func(s *corev1.PodSpec) { s.Tolerations = s.Tolerations[:1] }),
		"node selectors":      candidate(func(s *corev1.PodSpec) { s.NodeSelector = nil }),
		"node affinity":       candidate(func(s *corev1.PodSpec) { s.Affinity.NodeAffinity = nil }),
		"its anti-affinity":   candidate(func(s *corev1.PodSpec) { s.Affinity.PodAntiAffinity = nil }),
		"their anti-affinity": each(func(p *corev1.Pod) { p.Spec.Affinity = nil }),
		"its host ports":      candidate(func(s *corev1.PodSpec) { s.Containers[0].Ports = nil }),
		"their host ports":    each(func(p *corev1.Pod) { p.Spec.Containers[0].Ports = nil }),
		"pod-level resources": candidate(func(s *corev1.PodSpec) { s.Resources = nil }),
		"sidecars": candidate(func(s *corev1.PodSpec) {
			s.InitContainers = slices.DeleteFunc(
				s.InitContainers,
				func(c corev1.Container) bool { return c.RestartPolicy != nil },
			)
		}),
		"init containers": candidate(func(s *corev1.PodSpec) {
			s.InitContainers = slices.DeleteFunc(
				s.InitContainers,
				func(c corev1.Container) bool { return c.RestartPolicy == nil },
			)
		}),
		"limits that default requests": candidate(func(s *corev1.PodSpec) {
			main := &s.Containers[0].Resources
			requests := corev1.ResourceList{}
			for _, name := range []corev1.ResourceName{"cpu", "memory"} {
				if _, limited := main.Limits[name]; limited {
					requests[name] = resource.Quantity{}
				}
			}
			maps.Copy(requests, main.Requests)
			main.Requests = requests
		}),
		"RuntimeClass overhead":   each(func(r *nodev1.RuntimeClass) { r.Overhead = nil }),
		"RuntimeClass scheduling": each(func(r *nodev1.RuntimeClass) { r.Scheduling = nil }),
		"LimitRange defaults": each(func(l *corev1.LimitRange) {
			if item := &l.Spec.Limits[0]; len(l.Spec.Limits) == 1 &&
				len(item.Min)+len(item.Max)+len(item.MaxLimitRequestRatio) == 0 {
				item.Default, item.DefaultRequest = nil, nil
			}
		}),
		"LimitRange bounds": each(func(l *corev1.LimitRange) {
			for i := range l.Spec.Limits {
				item := &l.Spec.Limits[i]
				item.Min, item.Max, item.MaxLimitRequestRatio = nil, nil, nil
			}
		}),
		"plain quotas":  quotas(false, unlimit),
		"scoped quotas": quotas(true, unlimit),
		"being out of a quota's scope": quotas(
			true,
			func(q *corev1.ResourceQuota) { q.Spec.Scopes, q.Spec.ScopeSelector = nil, nil },
		),
	}
}
