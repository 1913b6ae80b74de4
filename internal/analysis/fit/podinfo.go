package fit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

type podName struct{ namespace, name string }

// podInfo is what decides whether two pods can share a node.
type podInfo struct {
	podName
	node string
	// onEveryNode marks a pod that a new node would have too.
	onEveryNode  bool
	nominated    bool
	priority     int32
	labels       labels.Set
	ports        []corev1.ContainerPort
	antiAffinity []term
}

// term is one required term of anti-affinity.
type term struct {
	topologyKey string
	pods        labels.Selector
	namespaces  []string
	// byName selects more namespaces. We read none of their labels, so of a selector
	// on other labels than the name, it is nil and needsNamespaceLabels is set.
	byName               labels.Selector
	needsNamespaceLabels bool
}

// podInfosByNode groups by node the pods that may be in another's way, nominated ones included. Like the
// scheduler, it ignores the anti-affinity of a pod that an older API server let through with a faulty term.
func podInfosByNode(view *state.View, keep func(*podInfo) bool) map[string][]*podInfo {
	type replicas struct {
		namespace string
		details   *kube.PodDetails
	}
	parsed := map[replicas][]term{}
	byNode := map[string][]*podInfo{}
	for _, pods := range view.Pods {
		for _, pod := range pods {
			n := withoutTerms(pod)
			if key := (replicas{pod.Namespace, pod.Details}); len(pod.Details.AntiAffinity) > 0 {
				if _, known := parsed[key]; !known {
					parsed[key], _ = termsOf(pod)
				}
				n.antiAffinity = parsed[key]
			}
			if n.node != "" && keep(n) {
				byNode[n.node] = append(byNode[n.node], n)
			}
		}
	}
	// In order of name, so that the same pod is always blamed.
	for _, pods := range byNode {
		slices.SortFunc(pods, func(a, b *podInfo) int {
			return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
		})
	}
	return byNode
}

func newPodInfo(pod *kube.PodFacts) (n *podInfo, err error) {
	n = withoutTerms(pod)
	n.antiAffinity, err = termsOf(pod)
	return n, err
}

func withoutTerms(pod *kube.PodFacts) *podInfo {
	return &podInfo{
		podName: podName{pod.Namespace, pod.Name}, labels: pod.Details.Labels, ports: pod.Details.HostPorts,
		node: cmp.Or(pod.Node, pod.NominatedNode), nominated: pod.Node == "", priority: pod.Priority,
		onEveryNode: pod.ComesWithNode(),
	}
}

func termsOf(pod *kube.PodFacts) ([]term, error) {
	var terms []term
	for _, given := range pod.Details.AntiAffinity {
		t, err := termOf(given, pod.Namespace)
		if err != nil {
			return nil, fmt.Errorf("pod anti-affinity: %w", err)
		}
		terms = append(terms, t)
	}
	return terms, nil
}

func termOf(given corev1.PodAffinityTerm, namespace string) (t term, err error) {
	t = term{topologyKey: given.TopologyKey, namespaces: given.Namespaces}
	if t.topologyKey == "" {
		return t, errors.New("topologyKey is missing")
	}
	t.pods, err = metav1.LabelSelectorAsSelector(given.LabelSelector)
	if err != nil {
		return t, err
	}
	if given.NamespaceSelector == nil {
		if len(t.namespaces) == 0 {
			t.namespaces = []string{namespace}
		}
		return t, nil
	}
	t.byName, err = metav1.LabelSelectorAsSelector(given.NamespaceSelector)
	if err != nil {
		return t, err
	}
	requirements, _ := t.byName.Requirements()
	if slices.ContainsFunc(
		requirements,
		func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName },
	) {
		t.byName, t.needsNamespaceLabels = nil, true
	}
	return t, nil
}

func (t *term) matches(pod *podInfo) bool {
	return t.pods.Matches(pod.labels) &&
		(slices.Contains(t.namespaces, pod.namespace) ||
			t.byName != nil && t.byName.Matches(labels.Set{corev1.LabelMetadataName: pod.namespace}))
}

// unmodelledPart names what we cannot model of a term, or is empty.
func (t *term) unmodelledPart() string {
	switch {
	case t.topologyKey != corev1.LabelHostname:
		return "pod anti-affinity by " + t.topologyKey
	case t.needsNamespaceLabels:
		return "pod anti-affinity that selects namespaces by label"
	}
	return ""
}

func (n *podInfo) repels() bool { return len(n.ports)+len(n.antiAffinity) > 0 }

// matchesAntiAffinity reports whether either pod refuses to share a host with the other.
func (n *podInfo) matchesAntiAffinity(other *podInfo) bool {
	return n.repelsOnHost(other) || other.repelsOnHost(n)
}

func (n *podInfo) repelsOnHost(other *podInfo) bool {
	for i := range n.antiAffinity {
		if t := &n.antiAffinity[i]; t.topologyKey == corev1.LabelHostname && t.matches(other) {
			return true
		}
	}
	return false
}

// conflictingPort names a host port that both pods need, or is empty.
func (n *podInfo) conflictingPort(other *podInfo) string {
	everyAddress := func(port corev1.ContainerPort) bool { return port.HostIP == "" || port.HostIP == "0.0.0.0" }
	for _, a := range n.ports {
		for _, b := range other.ports {
			if a.HostPort == b.HostPort && a.Protocol == b.Protocol &&
				(a.HostIP == b.HostIP || everyAddress(a) || everyAddress(b)) {
				return fmt.Sprintf("%d/%s", a.HostPort, a.Protocol)
			}
		}
	}
	return ""
}

func (p podName) String() string { return strings.TrimPrefix(p.namespace+"/"+p.name, "/") }
