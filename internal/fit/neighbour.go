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

	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

// Neighbours holds what the books do not of the pods on nodes: labels, host ports
// and anti-affinity. Its zero value is ready to use.
type Neighbours struct {
	byName map[podName]*neighbour
	// labelSets lets replicas share one copy of their labels.
	labelSets map[string]labels.Set
}

type podName struct{ namespace, name string }

type neighbour struct {
	podName
	node      string
	nominated bool
	priority  int32
	labels    labels.Set
	ports     []corev1.ContainerPort
	avoids    []term
}

// term is one required term of anti-affinity.
type term struct {
	topologyKey string
	pods        labels.Selector
	namespaces  []string
	// byName selects more namespaces. We read none of their labels, so of a selector
	// on other labels than the name, it is nil and unsure is set.
	byName labels.Selector
	unsure bool
}

// Put adds a pod or replaces the one of its name. Like the scheduler, it ignores
// the anti-affinity of a pod that an older API server let through with a faulty term.
func (n *Neighbours) Put(pod *corev1.Pod) {
	if n.byName == nil {
		n.byName, n.labelSets = map[podName]*neighbour{}, map[string]labels.Set{}
	}
	added, _ := neighbourOf(pod)
	if added.node == "" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		delete(n.byName, added.podName)
		return
	}
	key := added.labels.String()
	if shared, known := n.labelSets[key]; known {
		added.labels = shared
	}
	n.byName[added.podName], n.labelSets[key] = added, added.labels
}

// byNode has each node's pods in order of name, so that the same one is always blamed.
func (n *Neighbours) byNode() map[string][]*neighbour {
	if n == nil {
		return nil
	}
	nodes := map[string][]*neighbour{}
	for _, pod := range n.byName {
		nodes[pod.node] = append(nodes[pod.node], pod)
	}
	for _, pods := range nodes {
		slices.SortFunc(pods, func(a, b *neighbour) int {
			return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
		})
	}
	return nodes
}

// neighbourOf returns, even with an error, a neighbour that has all but its terms.
func neighbourOf(pod *corev1.Pod) (*neighbour, error) {
	spec := &pod.Spec
	n := &neighbour{
		podName: podName{pod.Namespace, pod.Name}, labels: pod.Labels,
		node: cmp.Or(spec.NodeName, pod.Status.NominatedNodeName), nominated: spec.NodeName == "",
	}
	if spec.Priority != nil {
		n.priority = *spec.Priority
	}
	for i := range spec.InitContainers {
		if c := &spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			n.ports = append(n.ports, object.HostPorts(c, spec.HostNetwork)...)
		}
	}
	for i := range spec.Containers {
		n.ports = append(n.ports, object.HostPorts(&spec.Containers[i], spec.HostNetwork)...)
	}
	if spec.Affinity == nil || spec.Affinity.PodAntiAffinity == nil {
		return n, nil
	}
	for _, given := range spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		t, err := termOf(given, pod.Namespace)
		if err != nil {
			n.avoids = nil
			return n, fmt.Errorf("pod anti-affinity: %w", err)
		}
		n.avoids = append(n.avoids, t)
	}
	return n, nil
}

func termOf(given corev1.PodAffinityTerm, namespace string) (t term, err error) {
	t = term{topologyKey: given.TopologyKey, namespaces: given.Namespaces}
	if t.topologyKey == "" {
		return t, errors.New("topologyKey is missing")
	}
	if t.pods, err = metav1.LabelSelectorAsSelector(given.LabelSelector); err != nil {
		return t, err
	}
	if given.NamespaceSelector == nil {
		if len(t.namespaces) == 0 {
			t.namespaces = []string{namespace}
		}
		return t, nil
	}
	if t.byName, err = metav1.LabelSelectorAsSelector(given.NamespaceSelector); err != nil {
		return t, err
	}
	requirements, _ := t.byName.Requirements()
	if slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName }) {
		t.byName, t.unsure = nil, true
	}
	return t, nil
}

func (t *term) matches(pod *neighbour) bool {
	return t.pods.Matches(pod.labels) &&
		(slices.Contains(t.namespaces, pod.namespace) || t.byName != nil && t.byName.Matches(labels.Set{corev1.LabelMetadataName: pod.namespace}))
}

// doubt names what we cannot model of a term, or is empty.
func (t *term) doubt() string {
	switch {
	case t.topologyKey != corev1.LabelHostname:
		return "pod anti-affinity by " + t.topologyKey
	case t.unsure:
		return "pod anti-affinity that selects namespaces by label"
	}
	return ""
}

// shuns reports whether either pod refuses to share a host with the other.
func (n *neighbour) shuns(other *neighbour) bool {
	return n.avoidsOnHost(other) || other.avoidsOnHost(n)
}

func (n *neighbour) avoidsOnHost(other *neighbour) bool {
	for i := range n.avoids {
		if t := &n.avoids[i]; t.topologyKey == corev1.LabelHostname && t.matches(other) {
			return true
		}
	}
	return false
}

// clash names a host port that both pods need, or is empty.
func (n *neighbour) clash(other *neighbour) string {
	everyAddress := func(port corev1.ContainerPort) bool { return port.HostIP == "" || port.HostIP == "0.0.0.0" }
	for _, a := range n.ports {
		for _, b := range other.ports {
			if a.HostPort == b.HostPort && a.Protocol == b.Protocol && (a.HostIP == b.HostIP || everyAddress(a) || everyAddress(b)) {
				return fmt.Sprintf("%d/%s", a.HostPort, a.Protocol)
			}
		}
	}
	return ""
}

func (p podName) String() string { return strings.TrimPrefix(p.namespace+"/"+p.name, "/") }
