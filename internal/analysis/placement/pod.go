package placement

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Pod is a pod to be placed, with its constraints parsed. One Pod stands for any number of replicas.
type Pod struct {
	// Object has been through admission.
	Object *corev1.Pod
	Facts  *kube.PodFacts
	// Requests has the pod's slot last, and nothing of which it asks for none.
	Requests kube.Requirements
	Priority int32

	// Exists marks a Pending pod, whose own nomination is not in its way.
	Exists bool
	// ClaimTemplates is a StatefulSet's. A volume whose claim has its template's own name gets one for each replica.
	ClaimTemplates []corev1.PersistentVolumeClaim
	// Unchecked lists resources that nodes are assumed to have enough of.
	Unchecked []amount.Resource
	// UsesVirtualNodes assumes that a virtual node has the room that it states.
	UsesVirtualNodes bool

	// constraints is what a Replacement's Object is made from.
	constraints *kube.Constraints
	// unknown names what could not be read of the pod.
	unknown      []string
	nodeAffinity *nodeaffinity.NodeSelector
	// self is what other pods' rules see of it.
	self     podGroup
	affinity []term
	spread   []spreadConstraint
}

// NewPod reads a pod that has been through admission. An error means that it is invalid in any cluster.
func NewPod(object *corev1.Pod) (*Pod, error) { return parsePod(object, kube.FactsOf(object)) }

func parsePod(object *corev1.Pod, facts *kube.PodFacts) (*Pod, error) {
	p := &Pod{Object: object, Facts: facts, Priority: facts.Priority, Requests: withPodSlot(facts.Requirements)}
	p.self = podGroup{namespace: object.Namespace, PodDetails: facts.Details}
	var err error
	if p.spread, err = parseSpread(object); err != nil {
		return nil, err
	}
	affinity := cmp.Or(object.Spec.Affinity, &corev1.Affinity{})
	if nodes := affinity.NodeAffinity; nodes != nil && nodes.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		p.nodeAffinity, err = nodeaffinity.NewNodeSelector(nodes.RequiredDuringSchedulingIgnoredDuringExecution)
		if err != nil {
			return nil, fmt.Errorf("node affinity: %w", err)
		}
	}
	if p.self.antiAffinity, err = p.parseOwnTerms(facts.Details.AntiAffinity); err != nil {
		return nil, fmt.Errorf("pod anti-affinity: %w", err)
	}
	if pods := affinity.PodAffinity; pods != nil {
		if p.affinity, err = p.parseOwnTerms(pods.RequiredDuringSchedulingIgnoredDuringExecution); err != nil {
			return nil, fmt.Errorf("pod affinity: %w", err)
		}
	}
	return p, nil
}

func (p *Pod) parseOwnTerms(given []corev1.PodAffinityTerm) ([]term, error) {
	terms, err := parseTerms(given, p.Object.Namespace)
	for i := range terms {
		selector := terms[i].namespaceSelector
		terms[i].isDisputed = selector != nil && !selector.Empty() && selector.Matches(labels.Set{})
	}
	return terms, err
}

// SkipsScheduler holds for a pod that names its node, which only the kubelet checks.
func (p *Pod) SkipsScheduler() bool { return p.Object.Spec.NodeName != "" }

// yieldsTo reports whether a nominated pod holds its room against this one.
func (p *Pod) yieldsTo(namespace, name string, priority int32) bool {
	itself := p.Exists && name == p.Object.Name && namespace == p.Object.Namespace
	return priority >= p.Priority && !itself && !p.SkipsScheduler()
}

// ReadsOtherPods reports whether the pod has a rule that needs the labels or ports of every pod.
func (p *Pod) ReadsOtherPods() bool {
	return len(p.self.HostPorts)+len(p.self.antiAffinity)+len(p.affinity)+len(p.spread) > 0
}

// mayBeHelpedBy reports whether placing another pod can make room for this one, through affinity or spread.
func (p *Pod) mayBeHelpedBy(other *Pod) bool {
	otherLabels := labels.Set(other.self.Labels)
	isSelected := func(t term) bool { return t.pods.Matches(otherLabels) }
	isCounted := func(c spreadConstraint) bool { return c.counts(p, &other.self) }
	return other != p && (slices.ContainsFunc(p.affinity, isSelected) || slices.ContainsFunc(p.spread, isCounted))
}

// unmodelled names the pod's hard constraints for which there is no rule.
func (p *Pod) unmodelled() []string {
	found := slices.Clone(p.unknown)
	spec := &p.Object.Spec
	for _, gate := range spec.SchedulingGates {
		found = append(found, "scheduling gate "+gate.Name)
	}
	if spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName {
		found = append(found, "scheduler "+spec.SchedulerName)
	}
	// Kubernetes' own pod groups, and those of the coscheduling plugin and of Volcano.
	if spec.SchedulingGroup != nil || p.Object.Labels["scheduling.x-k8s.io/pod-group"] != "" ||
		p.Object.Annotations["scheduling.k8s.io/group-name"] != "" {
		found = append(found, "gang scheduling")
	}
	return found
}
