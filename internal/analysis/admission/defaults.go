package admission

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// setDefaults fills in what the API server does for a Pod, and not for a template.
func setDefaults(pod *corev1.Pod) {
	pod.Status = corev1.PodStatus{}
	for _, c := range containers(pod) {
		roundUp(&c.Resources)
		fill(&c.Resources.Requests, c.Resources.Limits)
	}
	// The five minutes that every pod is given on a failing node also let it onto one.
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			pod.Spec.Tolerations = append(
				pod.Spec.Tolerations,
				corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
			)
		}
	}
	for _, term := range kube.PodTerms(pod.Spec.Affinity) {
		selectByOwnLabels(term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn, pod.Labels)
		selectByOwnLabels(term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn, pod.Labels)
	}
}

func selectByOwnLabels(
	selector *metav1.LabelSelector,
	keys []string,
	operator metav1.LabelSelectorOperator,
	own map[string]string,
) {
	for _, key := range keys {
		if value, ok := own[key]; ok && selector != nil {
			selector.MatchExpressions = append(
				selector.MatchExpressions,
				metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}},
			)
		}
	}
}

// containers points at every container, init ones too.
func containers(pod *corev1.Pod) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

func roundUp(resources *corev1.ResourceRequirements) {
	for _, list := range []corev1.ResourceList{resources.Requests, resources.Limits} {
		for name, quantity := range list {
			quantity.RoundUp(resource.Milli)
			list[name] = quantity
		}
	}
}

// fill copies the defaults that a list lacks, and returns their names in order.
func fill(list *corev1.ResourceList, defaults corev1.ResourceList) (filled []corev1.ResourceName) {
	for _, name := range names(defaults) {
		if _, set := (*list)[name]; set {
			continue
		}
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		(*list)[name], filled = defaults[name].DeepCopy(), append(filled, name)
	}
	return filled
}

func names(list corev1.ResourceList) []corev1.ResourceName { return slices.Sorted(maps.Keys(list)) }
