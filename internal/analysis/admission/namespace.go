package admission

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The causes of what a namespace does to its pods. The first name is the namespace's.
const (
	NamespaceIsEnding     finding.Cause = "namespace_is_ending"
	AddsNodeSelector      finding.Cause = "adds_node_selector"
	AddsTolerations       finding.Cause = "adds_tolerations"
	NamespaceConflict     finding.Cause = "namespace_conflict"
	TolerationNotAllowed  finding.Cause = "toleration_not_allowed"
	AnnotationIsInvalid   finding.Cause = "annotation_is_invalid"
	AnnotationMayNotApply finding.Cause = "annotation_may_not_apply"
)

// putNamespace lays a manifest's namespace over the cluster's, as applying it does.
func (p *Policies) putNamespace(given *corev1.Namespace) {
	merged := given.DeepCopy()
	merged.Namespace = ""
	if old := p.Namespace(given.Name); old != nil {
		merged.Labels = labels.Merge(old.Labels, given.Labels)
		merged.Annotations = labels.Merge(old.Annotations, given.Annotations)
		merged.DeletionTimestamp = old.DeletionTimestamp
	}
	p.Namespaces = put(p.Namespaces, merged)
}

// Namespace is nil if there is none of the name.
func (p *Policies) Namespace(name string) *corev1.Namespace {
	wanted := &corev1.Namespace{}
	wanted.Name = name
	if at, found := find(p.Namespaces, wanted); found {
		return p.Namespaces[at]
	}
	return nil
}

// applyNamespace is the plugins NamespaceLifecycle, PodNodeSelector and PodTolerationRestriction, and OpenShift's
// project node selector. It takes the tolerations that the pod was written with.
func (r *Result) applyNamespace(p *Policies, written []corev1.Toleration) {
	namespace := p.Namespace(r.Pod.Namespace)
	if namespace == nil {
		return
	}
	if namespace.DeletionTimestamp != nil {
		r.refuse(ByNamespace, NamespaceIsEnding.With(namespace.Name))
	}
	_, isOpenShift := namespace.Annotations[kube.OpenShiftNodeSelectorAnnotation]
	isOn := isOpenShift || p.Platform.ReadsNamespaceAnnotations
	// restriction is empty unless the annotation is taken to apply.
	restriction := func(key string) string {
		value := namespace.Annotations[key]
		if value != "" && !isOn {
			if p.AssumesTheBest {
				return ""
			}
			r.Guesses = append(r.Guesses, finding.NotModelled.About(AnnotationMayNotApply.With(namespace.Name, key)))
		}
		return value
	}
	key := kube.NodeSelectorAnnotation
	if _, isSet := namespace.Annotations[key]; !isSet {
		key = kube.OpenShiftNodeSelectorAnnotation
	}
	r.addNodeSelector(key, restriction(key))
	defaults := r.readTolerations(kube.DefaultTolerationsAnnotation,
		namespace.Annotations[kube.DefaultTolerationsAnnotation], isOn)
	if !isOn {
		r.MayTolerate = defaults
	} else if len(defaults) > 0 {
		r.Pod.Spec.Tolerations = append(r.Pod.Spec.Tolerations, defaults...)
		r.Changes = append(r.Changes, AddsTolerations.With(namespace.Name).Counting(int64(len(defaults))))
	}
	key = kube.AllowedTolerationsAnnotation
	r.checkTolerations(slices.Concat(written, defaults), r.readTolerations(key, restriction(key), true))
}

func (r *Result) addNodeSelector(key, text string) {
	spec, namespace := &r.Pod.Spec, r.Pod.Namespace
	selector, err := labels.ConvertSelectorToLabelsMap(text)
	if err != nil {
		r.refuse(ByNamespace, AnnotationIsInvalid.With(namespace, key))
	}
	if err != nil || len(selector) == 0 {
		return
	}
	for _, label := range slices.Sorted(maps.Keys(selector)) {
		if own, isSet := spec.NodeSelector[label]; isSet && own != selector[label] {
			r.refuse(ByNamespace, NamespaceConflict.With(namespace, label, own, selector[label]))
		}
	}
	spec.NodeSelector, r.NamespaceSelector = labels.Merge(spec.NodeSelector, selector), selector
	r.Changes = append(r.Changes, AddsNodeSelector.With(namespace, selector.String()))
}

func (r *Result) readTolerations(key, text string, refusesInvalid bool) (tolerations []corev1.Toleration) {
	if text != "" && json.Unmarshal([]byte(text), &tolerations) != nil {
		if refusesInvalid {
			r.refuse(ByNamespace, AnnotationIsInvalid.With(r.Pod.Namespace, key))
		}
		return nil
	}
	return tolerations
}

func (r *Result) checkTolerations(tolerations, allowed []corev1.Toleration) {
	for _, t := range tolerations {
		includesIt := func(wide corev1.Toleration) bool {
			isAny := wide.Operator == corev1.TolerationOpExists
			return (wide.Key == t.Key || wide.Key == "" && isAny) && (wide.Effect == "" || wide.Effect == t.Effect) &&
				(isAny || t.Operator != corev1.TolerationOpExists && t.Value == wide.Value)
		}
		if len(allowed) > 0 && !slices.ContainsFunc(allowed, includesIt) {
			r.refuse(ByNamespace, TolerationNotAllowed.With(r.Pod.Namespace, t.Key))
		}
	}
}
