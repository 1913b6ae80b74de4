package eviction

import (
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// A replacement meets today's policies, which may be younger than the pod that it replaces.

// replacementAdmission is the policies of a view, and what they make of each kind of pod.
type replacementAdmission struct {
	admission.Policies
	quotas map[string][]*corev1.ResourceQuota
	// isLimited marks the namespaces that have a LimitRange or a quota.
	isLimited map[string]bool
	admitted  map[alike]*admitted
}

// alike stands for the pods that admission cannot tell apart.
type alike struct {
	namespace, priorityClass string
	details                  *kube.PodDetails
}

// admitted is a running pod as a quota counts it, and its replacement as the API server would store it.
type admitted struct {
	old *corev1.Pod
	admission.Result
}

func newReplacementAdmission(view *state.View) *replacementAdmission {
	a := &replacementAdmission{
		quotas: map[string][]*corev1.ResourceQuota{}, isLimited: map[string]bool{}, admitted: map[alike]*admitted{},
	}
	var classes state.Coverage
	a.LimitRanges, _ = state.Objects[*corev1.LimitRange](view)
	a.PriorityClasses, classes = state.Objects[*schedulingv1.PriorityClass](view)
	a.AllPriorityClasses = classes == state.Complete
	for _, quota := range view.Books.Quotas {
		a.quotas[quota.Namespace] = append(a.quotas[quota.Namespace], quota.ResourceQuota)
		a.isLimited[quota.Namespace] = true
	}
	for _, limits := range a.LimitRanges {
		a.isLimited[limits.Namespace] = true
	}
	return a
}

// admit is nil for a pod on which no policy bears, or whose containers were not kept.
func (r *Rules) admit(pod *kube.PodFacts) *admitted {
	if r.admission == nil {
		r.admission = newReplacementAdmission(r.view)
	}
	a, key := r.admission, alike{pod.Namespace, pod.PriorityClass, pod.Details}
	if pod.Details.Parts == nil || !a.isLimited[pod.Namespace] && pod.PriorityClass == "" {
		return nil
	}
	if known, isKnown := a.admitted[key]; isKnown {
		return known
	}
	old := objectOf(pod)
	// Only a RuntimeClass may set the overhead, and which one did is not kept.
	template := old.DeepCopy()
	template.Spec.Overhead = nil
	a.admitted[key] = nil
	if result, err := a.Admit(template); err == nil {
		result.Pod.Spec.Overhead = old.Spec.Overhead
		a.admitted[key] = &admitted{old, result}
	}
	return a.admitted[key]
}

// objectOf has what admission reads of a pod.
func objectOf(pod *kube.PodFacts) *corev1.Pod {
	object := &corev1.Pod{Spec: pod.Details.Parts.Spec(func(container kube.Container) corev1.ResourceRequirements {
		resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
		for _, r := range container.Requirements {
			if r.Requested > 0 || r.Limit > 0 {
				resources.Requests[corev1.ResourceName(r.Resource)] = r.Resource.Quantity(r.Requested)
			}
			if r.Limit > 0 {
				resources.Limits[corev1.ResourceName(r.Resource)] = r.Resource.Quantity(r.Limit)
			}
		}
		return resources
	})}
	object.Namespace, object.Spec.PriorityClassName = pod.Namespace, pod.PriorityClass
	if pod.Details.Eviction.HasDeadline {
		object.Spec.ActiveDeadlineSeconds = new(int64(1))
	}
	affinity := &corev1.Affinity{PodAffinity: &corev1.PodAffinity{}, PodAntiAffinity: &corev1.PodAntiAffinity{}}
	affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = pod.Details.AntiAffinity
	if rules := pod.Details.Constraints; rules != nil {
		affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution = rules.PodAffinity
	}
	object.Spec.Affinity = affinity
	return object
}

// Replacements is the scheduler's, with the requests that a LimitRange would now fill in.
func (r *Rules) Replacements(pods []*kube.PodFacts) []scheduler.Demand {
	demands := r.snapshot.Replacements(pods)
	for i, demand := range demands {
		if a := r.admit(demand.Replaces[0]); a != nil && len(a.Changes) > 0 && a.Refusal == nil {
			changed := *demand.Replaces[0]
			changed.Requirements = kube.RequirementsOf(a.Pod)
			demands[i].Pod = r.snapshot.Replacement(&changed)
		}
	}
	return demands
}

// checkAdmission gives back to the quotas what the evicted pods use, and then charges them for the replacements.
func (r *Rules) checkAdmission(evicted, replaced []*kube.PodFacts) finding.List {
	if len(replaced) == 0 {
		return nil
	}
	charges := r.NewCharges()
	r.eachAlike(evicted, func(a *admitted, pods []*kube.PodFacts) { charges.charge(a.old, -int64(len(pods))) })
	r.eachAlike(replaced, func(_ *admitted, pods []*kube.PodFacts) {
		charges.Create(pods[0], int64(len(pods)), finding.Pods(pods)...)
	})
	return charges.Findings
}

// Charges is the quotas as some new pods leave them.
type Charges struct {
	rules *Rules
	left  map[string][]*corev1.ResourceQuota
	// Findings has what refuses any of the pods, or may.
	Findings finding.List
}

// NewCharges starts from today's use.
func (r *Rules) NewCharges() *Charges {
	c := &Charges{rules: r, left: map[string][]*corev1.ResourceQuota{}}
	for _, kind := range []kube.Kind{kube.ResourceQuota, limitRange} {
		if !r.view.Coverage(kind).HasObjects() {
			c.Findings = append(c.Findings, finding.UnreadWhole(kind))
		}
	}
	return c
}

func (c *Charges) charge(pod *corev1.Pod, count int64) {
	c.left[pod.Namespace] = admission.Charge(c.quotasIn(pod.Namespace), pod, count)
}

func (c *Charges) quotasIn(namespace string) []*corev1.ResourceQuota {
	if left := c.left[namespace]; left != nil {
		return left
	}
	return c.rules.admission.quotas[namespace]
}

// Create makes more pods like one, and returns how many the API server lets it. A refusal names the subjects.
func (c *Charges) Create(like *kube.PodFacts, count int64, subjects ...finding.Object) (created int64) {
	a := c.rules.admit(like)
	switch {
	case a == nil || count == 0:
		return count
	case a.Refusal != nil:
		c.Findings.Add(finding.NotAdmitted, a.Refusal.Detail, subjects)
		return 0
	}
	created = count
	for _, allowance := range admission.Allowances(a.Pod, c.quotasIn(like.Namespace)) {
		if allowance.Pods < count {
			quota := admission.QuotaObject(allowance.Quota)
			c.Findings = append(c.Findings, finding.QuotaExceeded.About(allowance.Detail, quota))
			created = min(created, allowance.Pods)
		}
	}
	c.charge(a.Pod, created)
	return created
}

var limitRange = kube.KindOf[*corev1.LimitRange]()

// eachAlike visits, in the order of their first pods, the sets of pods on which some policy bears.
func (r *Rules) eachAlike(pods []*kube.PodFacts, visit func(*admitted, []*kube.PodFacts)) {
	var order []*admitted
	sets := map[*admitted][]*kube.PodFacts{}
	for _, pod := range pods {
		if a := r.admit(pod); a != nil {
			if sets[a] = append(sets[a], pod); len(sets[a]) == 1 {
				order = append(order, a)
			}
		}
	}
	for _, a := range order {
		visit(a, sets[a])
	}
}
