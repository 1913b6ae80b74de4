// Package admission does to a pod what the API server does before the scheduler
// sees it: defaults, namespaces, LimitRanges, PriorityClasses, RuntimeClasses and ResourceQuotas.
package admission

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Policies is the objects that admission reads. Its zero value admits every valid pod.
type Policies struct {
	Quotas          []*corev1.ResourceQuota
	LimitRanges     []*corev1.LimitRange
	PriorityClasses []*schedulingv1.PriorityClass
	RuntimeClasses  []*nodev1.RuntimeClass
	Namespaces      []*corev1.Namespace
	// Only a list that is complete shows that an object does not exist.
	AllPriorityClasses, AllRuntimeClasses, AllQuotas bool
	Platform                                         Platform
	// AssumesTheBest leaves out what would be a Result's Guesses.
	AssumesTheBest bool
}

// Put adds a policy or replaces the one of its name, and ignores other kinds.
func (p *Policies) Put(given kube.Object) {
	switch o := given.(type) {
	case *corev1.ResourceQuota:
		o.Namespace = cmp.Or(o.Namespace, corev1.NamespaceDefault)
		if old, found := find(p.Quotas, o); found && len(o.Status.Hard) == 0 {
			o.Status.Used = p.Quotas[old].Status.Used // new limits, same pods
		}
		p.Quotas = put(p.Quotas, o)
	case *corev1.Namespace:
		p.putNamespace(o)
	case *corev1.LimitRange:
		o.Namespace = cmp.Or(o.Namespace, corev1.NamespaceDefault)
		p.LimitRanges = put(p.LimitRanges, o)
	case *schedulingv1.PriorityClass:
		o.Namespace = ""
		p.PriorityClasses = put(p.PriorityClasses, o)
	case *nodev1.RuntimeClass:
		o.Namespace = ""
		p.RuntimeClasses = put(p.RuntimeClasses, o)
	}
}

func find[T kube.Object](sorted []T, o T) (int, bool) {
	return slices.BinarySearchFunc(sorted, o, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
}

func put[T kube.Object](sorted []T, o T) []T {
	at, found := find(sorted, o)
	if !found {
		return slices.Insert(sorted, at, o)
	}
	sorted[at] = o
	return sorted
}

// Step names the part of admission that refused a pod.
type Step string

// The steps.
const (
	ByLimitRange    Step = "limit_range"
	ByNamespace     Step = "namespace"
	ByPriorityClass Step = "priority_class"
	ByRuntimeClass  Step = "runtime_class"
)

// Refusal says why the API server would not create a pod.
type Refusal struct {
	By     Step
	Detail finding.Detail
}

// Result is a pod as the API server would store it.
type Result struct {
	Pod *corev1.Pod
	// Refusal is nil if the pod is admitted, quotas aside.
	Refusal *Refusal
	// Changes says what policies added to the pod.
	Changes []finding.Detail
	// Gaps is what could not be applied, and may leave room for fewer.
	Gaps finding.List
	// Guesses is what was applied to be safe, though its plugin may be off. They decide only if a no rests on them.
	Guesses finding.List
	// MayTolerate is what was not added, for the same reason.
	MayTolerate []corev1.Toleration
	// NamespaceSelector is the part of the pod's node selector that its namespace gave it.
	NamespaceSelector map[string]string
}

// Admit runs a copy of a pod through everything but quotas, for which there is Allowances.
// No LimitRange applies to a pod with no namespace. An error means that the pod is invalid in any cluster.
func (p *Policies) Admit(pod *corev1.Pod) (Result, error) {
	r := Result{Pod: pod.DeepCopy()}
	setDefaults(r.Pod)
	minor := cmp.Or(p.Platform.Minor, podLevelResourcesSince)
	if minor < podLevelResourcesSince {
		r.dropPodLevelResources()
	}
	defaultsLate := minor >= podLevelFixDefaultingSince
	if !defaultsLate && podresource.IsPodLevelLimitsSet(r.Pod) {
		defaultPodRequests(r.Pod)
	}
	if err := validate(r.Pod); err != nil {
		return r, err
	}
	ranges := limitRangesOf(pod.Namespace, p.LimitRanges)
	r.fillFrom(ranges)
	if defaultsLate && podresource.IsPodLevelResourcesSet(r.Pod) {
		defaultPodRequests(r.Pod)
		defaultPodLimits(r.Pod)
		if err := validate(r.Pod); err != nil && len(ranges) == 0 {
			return r, err
		}
	}
	r.checkLimitRanges(ranges)
	r.applyNamespace(p, pod.Spec.Tolerations)
	r.applyPriority(p)
	r.checkCriticalQuota(p)
	r.applyRuntime(p)
	r.applyPlatform(p.Platform)
	return r, nil
}

// refuse keeps the first refusal.
func (r *Result) refuse(by Step, why finding.Detail) {
	if r.Refusal == nil {
		r.Refusal = &Refusal{by, why}
	}
}

func (r *Result) leaveOut(what finding.Detail) {
	r.Gaps = append(r.Gaps, finding.NotModelled.About(what))
}
