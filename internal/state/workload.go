package state

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// FactsOf reads a pod, with what the options add to its facts. It is a kube.FactsFunc.
func (s *State) FactsOf(object *corev1.Pod) *kube.PodFacts {
	pod := kube.FactsOf(object)
	if s.options.TeamLabel != "" {
		pod.Team = object.Labels[s.options.TeamLabel]
	}
	if s.keepsContainers() && (!pod.Finished || s.keepsFinishedPods()) {
		pod.Details.Parts = kube.PartsOf(object)
	}
	return pod
}

// NeedsOnlySums reports whether a source may leave out all of a bound pod but what its kube.PodShape follows from.
func (s *State) NeedsOnlySums() bool { return !s.needsDetails.Load() && !s.keepsFinishedPods() }

func (s *State) keepsFinishedPods() bool {
	return s.options.Purposes&kube.ForAdvice != 0 && !s.isWatched()
}

func (s *State) keepsContainers() bool {
	return s.options.Purposes&(kube.ForWorkloads|kube.ForEviction|kube.ForContainers) != 0
}

// Workload is a pod's top owner, such as a Deployment, a CronJob or a Rollout, or zero if it has no controller.
// The pod's ReplicaSet or Job tells, if the view has it (see kube.ForWorkloads), and otherwise their names do.
func (v *View) Workload(pod *kube.PodFacts) kube.Owner {
	controller := pod.Details.Controller
	var between kube.Object
	switch controller.Kind {
	case kube.ReplicaSet.Name:
		between = v.Object(kube.ReplicaSet, pod.Namespace, controller.Name)
	case kube.Job.Name:
		between = v.Object(kube.Job, pod.Namespace, controller.Name)
	}
	if between == nil {
		return pod.Details.Workload()
	}
	return cmp.Or(kube.ControllerOf(between), controller)
}

// Object is nil if the view does not have it.
func (v *View) Object(kind kube.Kind, namespace, name string) kube.Object {
	objects := v.find(kind).objects
	at, found := slices.BinarySearchFunc(objects, name, func(o kube.Object, name string) int {
		return cmp.Or(cmp.Compare(o.GetNamespace(), namespace), cmp.Compare(o.GetName(), name))
	})
	if !found {
		return nil
	}
	return objects[at]
}
