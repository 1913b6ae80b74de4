package scheduler

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Why a term only may match. Their name is the rule that has the term.
const (
	SelectorDisputed       finding.Cause = "selector_disputed"
	NamespaceLabelsNotRead finding.Cause = "namespace_labels_not_read"
	PodsOnHiddenNodes      finding.Cause = "pods_on_hidden_nodes"
)

// term is one required term of pod affinity or anti-affinity.
type term struct {
	topologyKey string
	pods        podSelector
	namespaces  []string
	// namespaceSelector selects more namespaces, and is nil if the term has none.
	namespaceSelector labels.Selector
	// needsLabels is set if that selector reads more of a namespace than its name.
	needsLabels bool
	// isDisputed marks a term of the pod to be placed whose selector matches a namespace with no labels, such as
	// one with only NotIn. kube-scheduler 1.34 then selects every namespace, which is not what the API documents.
	isDisputed bool
}

func parseTerms(given []corev1.PodAffinityTerm, namespace string) ([]term, error) {
	var terms []term
	for _, one := range given {
		t, err := parseTerm(one, namespace)
		if err != nil {
			return nil, err
		}
		terms = append(terms, t)
	}
	return terms, nil
}

func parseTerm(given corev1.PodAffinityTerm, namespace string) (t term, err error) {
	t = term{topologyKey: given.TopologyKey, namespaces: slices.Compact(slices.Sorted(slices.Values(given.Namespaces)))}
	if t.topologyKey == "" {
		return t, errors.New("topologyKey is missing")
	}
	pods, err := metav1.LabelSelectorAsSelector(given.LabelSelector)
	if err != nil {
		return t, err
	}
	t.pods = newPodSelector(pods)
	if given.NamespaceSelector == nil {
		if len(t.namespaces) == 0 {
			t.namespaces = []string{namespace}
		}
		return t, nil
	}
	t.namespaceSelector, err = metav1.LabelSelectorAsSelector(given.NamespaceSelector)
	if err != nil {
		return t, err
	}
	requirements, _ := t.namespaceSelector.Requirements()
	t.needsLabels = slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return r.Key() != corev1.LabelMetadataName
	})
	return t, nil
}

// match is whether a term selects a pod.
type match uint8

const (
	noMatch match = iota
	// mayMatch means that it depends on a namespace's labels that were not read, or on the scheduler's version.
	mayMatch
	matches
)

func (s *Snapshot) match(t *term, pod *podGroup) match {
	named := slices.Contains(t.namespaces, pod.namespace)
	if !named && t.namespaceSelector == nil || !t.pods.Matches(labels.Set(pod.Labels)) {
		return noMatch
	}
	if named {
		return matches
	}
	namespaceLabels, known := s.namespaces[pod.namespace]
	if !known {
		namespaceLabels = labels.Set{corev1.LabelMetadataName: pod.namespace}
	}
	switch {
	case t.needsLabels && !known:
		return mayMatch
	case t.namespaceSelector.Matches(namespaceLabels):
		return matches
	case t.isDisputed:
		return mayMatch
	}
	return noMatch
}

// uncertainty is the finding for a term of a rule that only may match.
func (t *term) uncertainty(rule Reason) finding.Finding {
	if t.isDisputed {
		return finding.NotModelled.About(SelectorDisputed.With(string(rule)))
	}
	return finding.Unread(kube.Namespace, NamespaceLabelsNotRead.With(string(rule)))
}
