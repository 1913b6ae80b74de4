package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/injection"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// policies is what admission applies to the pods of one question.
type policies struct {
	admission.Policies
	view *state.View
	// added is what the question's manifest brings.
	added admission.Policies
	// waived has the refusals that do not apply.
	waived finding.Acceptances
	// survey is nil unless the question is a manifest.
	survey *injection.Survey
}

func newPolicies(view *state.View, q *Question) *policies {
	p := &policies{view: view, Policies: admission.PoliciesOf(view)}
	if len(q.manifest.Workloads) > 0 {
		p.survey = injection.NewSurvey(view)
	}
	for _, policy := range q.manifest.Policies {
		p.Put(policy)
		p.added.Put(policy)
	}
	// A resource pool's quota binds its classes even before it is applied.
	if pools := view.Config.ResourcePools; len(q.classes) > 0 {
		p.Quotas = pools.WithQuotas(p.Quotas, view.Books)
		p.PriorityClasses = pools.WithPriorityClasses(p.PriorityClasses)
	}
	return p
}

// waivingRefusals is the policies without the quotas and the refusals that the user has accepted.
func (p *policies) waivingRefusals() *policies {
	lenient := *p
	lenient.waived = p.view.Config.Accept
	lenient.Quotas = slices.Clone(p.Quotas)
	for i, quota := range lenient.Quotas {
		if lenient.waived.Cover(finding.QuotaExceeded.About(finding.Detail{}, admission.QuotaObject(quota))) {
			// Its scopes stay, for a critical pod may need them.
			lenient.Quotas[i] = quota.DeepCopy()
			lenient.Quotas[i].Spec.Hard, lenient.Quotas[i].Status = nil, corev1.ResourceQuotaStatus{}
		}
	}
	return &lenient
}

// unreadFor has the kinds that the view covers less than is needed, and that could keep a candidate from starting.
// Admission itself reports a RuntimeClass that it lacks.
func (p *policies) unreadFor(c *candidate, needed state.Coverage) (unread finding.List) {
	check := func(kind kube.Kind, matters bool) {
		if matters && p.view.Coverage(kind) < needed {
			unread = append(unread, finding.UnreadWhole(kind))
		}
	}
	// A Pending pod has been admitted, so only a second one like it would meet a quota.
	namespaced := c.pod.Namespace != ""
	check(kube.ResourceQuota, namespaced && (!c.Pending || c.Replicas > 1+c.likeWaiting))
	check(kube.KindOf[*corev1.LimitRange](), namespaced && !c.Pending)
	check(kube.KindOf[*schedulingv1.PriorityClass](), !c.Pending && p.dependsOnPriorityClasses(c))
	return unread
}

// dependsOnPriorityClasses holds if the pod names a class that may not exist, or if a
// default class could put it under a quota or behind a nominated pod.
func (p *policies) dependsOnPriorityClasses(c *candidate) bool {
	if name := c.Pod.Spec.PriorityClassName; name != "" {
		isNamed := func(class *schedulingv1.PriorityClass) bool { return class.Name == name }
		return !admission.IsBuiltInPriorityClass(name) && !slices.ContainsFunc(p.added.PriorityClasses, isNamed)
	}
	isScoped := func(quota *corev1.ResourceQuota) bool {
		return quota.Namespace == c.pod.Namespace && admission.SelectsByPriorityClass(quota)
	}
	hasLowerNominee := func(node *ledger.NodeBooks) bool {
		isLower := func(n ledger.Nomination) bool { return n.Priority < c.replica.Facts.Priority }
		return slices.ContainsFunc(node.Nominated, isLower)
	}
	return slices.ContainsFunc(p.Quotas, isScoped) || slices.ContainsFunc(p.view.Books.Nodes, hasLowerNominee)
}
