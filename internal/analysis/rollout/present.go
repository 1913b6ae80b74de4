package rollout

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Present is what the cluster has of a workload. Without its object, only the pods are known.
type Present struct {
	Pods []*kube.PodFacts
	// Elsewhere lists, in order, the other namespaces in which a workload of its kind and name has pods.
	Elsewhere []string

	hasObject bool
	hash      string
	replicas  *int32
}

// Exists reports whether the cluster has the workload, or any pod of it.
func (p *Present) Exists() bool { return p.hasObject || len(p.Pods) > 0 }

// Has reports whether all the workload's pods are of an update's template already.
func (p *Present) Has(u *Update) bool { return p.hash != "" && p.hash == u.TemplateHash }

// FindPresent has an entry for each of some workloads.
func FindPresent(view *state.View, workloads []finding.Object) map[finding.Object]*Present {
	found := map[finding.Object]*Present{}
	namespaces := map[kube.Owner]sets.Set[string]{}
	for _, w := range workloads {
		found[w], namespaces[kube.Owner{Kind: w.Kind, Name: w.Name}] = &Present{}, sets.New[string]()
	}
	if len(found) == 0 {
		return nil
	}
	for _, node := range slices.Sorted(maps.Keys(view.Pods)) {
		for _, pod := range view.Pods[node] {
			owner := cmp.Or(pod.Details.Workload(), kube.Owner{Kind: kube.Pod.Name, Name: pod.Name})
			if p := found[finding.Object{Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name}]; p != nil {
				p.Pods = append(p.Pods, pod)
			} else if others := namespaces[owner]; others != nil {
				others.Insert(pod.Namespace)
			}
		}
	}
	for w, p := range found {
		p.Elsewhere = sets.List(namespaces[kube.Owner{Kind: w.Kind, Name: w.Name}])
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
			p.hasObject = true
			p.hash, p.replicas = o.GetAnnotations()[kube.TemplateHashAnnotation], replicas(o)
		}
	}
}
