package rollout

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Present is what the cluster has of a workload. Without its object, only the pods are known.
type Present struct {
	Pods     []*kube.PodFacts
	hash     string
	replicas *int32
}

// FindPresent has an entry for each of some workloads.
func FindPresent(view *state.View, workloads []finding.Object) map[finding.Object]*Present {
	found := map[finding.Object]*Present{}
	for _, w := range workloads {
		found[w] = &Present{}
	}
	if len(found) == 0 {
		return nil
	}
	for _, node := range slices.Sorted(maps.Keys(view.Pods)) {
		for _, pod := range view.Pods[node] {
			owner := pod.Details.Workload()
			if p := found[finding.Object{Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name}]; p != nil {
				p.Pods = append(p.Pods, pod)
			}
		}
	}
	readObjects(view, found, func(d *appsv1.Deployment) *int32 { return d.Spec.Replicas })
	readObjects(view, found, func(s *appsv1.StatefulSet) *int32 { return s.Spec.Replicas })
	readObjects(view, found, func(*appsv1.DaemonSet) *int32 { return nil })
	return found
}

func readObjects[T kube.Object](view *state.View, found map[finding.Object]*Present, replicas func(T) *int32) {
	objects, _ := state.Objects[T](view)
	kind := kube.KindOf[T]().Name
	for _, o := range objects {
		if p := found[finding.Object{Kind: kind, Namespace: o.GetNamespace(), Name: o.GetName()}]; p != nil {
			p.hash, p.replicas = o.GetAnnotations()[kube.TemplateHashAnnotation], replicas(o)
		}
	}
}
