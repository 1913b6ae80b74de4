package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// The hard constraints for which there is no filter.
const (
	SchedulingGate finding.Cause = "scheduling_gate"
	OtherScheduler finding.Cause = "other_scheduler"
	GangScheduling finding.Cause = "gang_scheduling"
)

// Pod is a pod to be placed, with its constraints parsed. One Pod stands for any number of replicas.
type Pod struct {
	Facts *kube.PodFacts
	// Requests has the pod's slot last, and nothing of which it asks for none.
	Requests kube.Requirements
	// Subject is the workload that findings name. A Replacement has none, since the view knows it.
	Subject finding.Object
	// Exists marks a Pending pod, whose own nomination is not in its way.
	Exists bool
	// IgnoresCeiling exempts the pod from LimitRequests.
	IgnoresCeiling bool
	// ClaimTemplates is a StatefulSet's. A volume whose claim has its template's own name gets one for each replica.
	ClaimTemplates []corev1.PersistentVolumeClaim
	// MayTolerate is what an admission plugin that we cannot see may add.
	MayTolerate []corev1.Toleration

	constraints   *kube.Constraints
	volumes       []corev1.Volume
	claimStatuses []corev1.PodResourceClaimStatus
	// gaps is what could not be read or modelled of the pod itself.
	gaps finding.List
	// unchecked lists resources that nodes are assumed to have enough of.
	unchecked []amount.Resource
	// usesVirtualNodes assumes that a virtual node has the room that it states.
	usesVirtualNodes bool
	// workload is set for the replacement of a pod that KeepRedundant keeps apart from others.
	workload *workload

	// nodeRules is equal for two pods only if FilterNode treats them alike.
	nodeRules    string
	nodeAffinity *nodeaffinity.NodeSelector
	// self is what other pods' rules see of it.
	self     podGroup
	affinity []term
	spread   []spreadConstraint
	// bound, which only a Replacement has, is shared by the pods with the same rules.
	bound *cachedRelations
}

// NewPod reads a pod that has been through admission. An error means that it is invalid in any cluster.
func NewPod(object *corev1.Pod) (*Pod, error) {
	p, err := parsePod(kube.FactsOf(object), kube.ConstraintsOf(object))
	if err != nil {
		return nil, err
	}
	p.Subject = finding.Object{Kind: kube.Pod.Name, Namespace: object.Namespace, Name: object.Name}
	p.constraints.Features = kube.NeededFeatures(&object.Spec)
	p.volumes, p.claimStatuses = object.Spec.Volumes, object.Status.ResourceClaimStatuses
	for _, gate := range object.Spec.SchedulingGates {
		p.leaveOut(SchedulingGate.With(gate.Name))
	}
	// Kubernetes' own pod groups, and those of Volcano.
	if object.Spec.SchedulingGroup != nil || object.Annotations["scheduling.k8s.io/group-name"] != "" {
		p.leaveOut(GangScheduling.With())
	}
	return p, nil
}

func parsePod(facts *kube.PodFacts, constraints *kube.Constraints) (p *Pod, err error) {
	p = &Pod{Facts: facts, Requests: withPodSlot(facts.Requirements), constraints: constraints}
	p.self = podGroup{namespace: facts.Namespace, PodDetails: facts.Details}
	if p.spread, err = parseSpread(constraints.Spread, facts.Details.Labels); err != nil {
		return nil, err
	}
	if constraints.NodeAffinity != nil {
		if p.nodeAffinity, err = nodeaffinity.NewNodeSelector(constraints.NodeAffinity); err != nil {
			return nil, fmt.Errorf("node affinity: %w", err)
		}
	}
	if p.self.antiAffinity, err = p.parseOwnTerms(facts.Details.AntiAffinity); err != nil {
		return nil, fmt.Errorf("pod anti-affinity: %w", err)
	}
	if p.affinity, err = p.parseOwnTerms(constraints.PodAffinity); err != nil {
		return nil, fmt.Errorf("pod affinity: %w", err)
	}
	if name := constraints.SchedulerName; name != "" && name != corev1.DefaultSchedulerName {
		p.leaveOut(OtherScheduler.With(name))
	}
	if facts.Details.Labels["scheduling.x-k8s.io/pod-group"] != "" { // the coscheduling plugin's
		p.leaveOut(GangScheduling.With())
	}
	p.nodeRules = p.describeNodeRules()
	return p, nil
}

func (p *Pod) parseOwnTerms(given []corev1.PodAffinityTerm) ([]term, error) {
	terms, err := parseTerms(given, p.Facts.Namespace)
	for i := range terms {
		selector := terms[i].namespaceSelector
		terms[i].isDisputed = selector != nil && !selector.Empty() && selector.Matches(labels.Set{})
	}
	return terms, err
}

func (p *Pod) leaveOut(what finding.Detail) {
	p.gaps = append(slices.Clip(p.gaps), finding.NotModelled.About(what))
}

// SubjectOf is the workload that findings about a pod name.
func (s *Snapshot) SubjectOf(pod *Pod) finding.Object {
	if pod.Subject.Kind != "" {
		return pod.Subject
	}
	owner := cmp.Or(s.View.Workload(pod.Facts), kube.Owner{Kind: kube.Pod.Name, Name: pod.Facts.Name})
	return finding.Object{Kind: owner.Kind, Namespace: pod.Facts.Namespace, Name: owner.Name}
}

// newGroup is an empty group for the pod's replicas.
func (p *Pod) newGroup() *podGroup {
	group := &podGroup{namespace: p.self.namespace, PodDetails: p.self.PodDetails}
	for _, t := range p.self.antiAffinity {
		t.isDisputed = false // the scheduler reads a bound pod's terms as documented
		group.antiAffinity = append(group.antiAffinity, t)
	}
	return group
}

// SkipsScheduler holds for a pod that names its node, which only the kubelet checks.
func (p *Pod) SkipsScheduler() bool { return p.Facts.Node != "" }

// yieldsTo reports whether a nominated pod holds its room against this one.
func (p *Pod) yieldsTo(namespace, name string, priority int32) bool {
	itself := p.Exists && name == p.Facts.Name && namespace == p.Facts.Namespace
	return priority >= p.Facts.Priority && !itself && !p.SkipsScheduler()
}

// ReadsOtherPods reports whether the pod has a rule that needs the labels or ports of every pod.
func (p *Pod) ReadsOtherPods() bool {
	return len(p.self.HostPorts)+len(p.self.antiAffinity) > 0 || p.MayBeHelped()
}

// MayBeHelped reports whether placing other pods can make room for this one, through affinity or spread.
func (p *Pod) MayBeHelped() bool { return len(p.affinity)+len(p.spread) > 0 }

// DependsOnHistory reports whether the pod's rules may be broken where it runs, after other pods have come and gone,
// although each of them was placed by the scheduler.
func (p *Pod) DependsOnHistory() bool {
	return len(p.affinity) > 0 || slices.ContainsFunc(p.spread, func(c spreadConstraint) bool { return c.maxSkew > 1 })
}

func (p *Pod) mayBeHelpedBy(other *Pod) bool {
	isCounted := func(c spreadConstraint) bool { return c.counts(p, &other.self) }
	return other != p && (p.isDrawnTo(other) || slices.ContainsFunc(p.spread, isCounted))
}

func (p *Pod) isDrawnTo(other *Pod) bool {
	return slices.ContainsFunc(p.affinity, func(t term) bool { return t.pods.Matches(labels.Set(other.self.Labels)) })
}
