package resourcepool

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// PoolLabel marks the objects that enforce a quota with the name of their pool.
const PoolLabel = "capacity-exporter/resource-pool"

func (p *Pool) meta(namespace string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: p.PriorityClass, Labels: map[string]string{PoolLabel: p.Name}}
}

func requestsKey(name corev1.ResourceName) corev1.ResourceName {
	return corev1.DefaultResourceRequestsPrefix + name
}

// ResourceQuota is the object that enforces the pool's quota on the pods that name its PriorityClass.
func (p *Pool) ResourceQuota() *corev1.ResourceQuota {
	hard := corev1.ResourceList{}
	for name, quantity := range p.Quota {
		hard[requestsKey(name)] = quantity.DeepCopy()
	}
	return &corev1.ResourceQuota{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ResourceQuota"},
		ObjectMeta: p.meta(p.Namespace),
		Spec: corev1.ResourceQuotaSpec{
			Hard: hard,
			ScopeSelector: &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{
				{
					ScopeName: corev1.ResourceQuotaScopePriorityClass,
					Operator:  corev1.ScopeSelectorOpIn,
					Values:    []string{p.PriorityClass},
				},
			}},
		},
	}
}

// Priority is the PriorityClass of a pool with a quota. It is there for accounting, so it evicts no one.
// Its value is that of a pod with no class: a higher one would jump the queue, and be spared by others' preemption.
func (p *Pool) Priority() *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{
		TypeMeta: metav1.TypeMeta{APIVersion: "scheduling.k8s.io/v1", Kind: "PriorityClass"}, ObjectMeta: p.meta(""),
		PreemptionPolicy: new(corev1.PreemptNever),
		Description:      "Pods that name this class count against the quota of the resource pool " + p.Name + ".",
	}
}

// WithQuota lists the pools that have a quota.
func (p Pools) WithQuota() Pools {
	return slices.DeleteFunc(slices.Clone(p), func(pool *Pool) bool { return pool.Quota == nil })
}

func (p *Pool) quotaAmong(quotas []*corev1.ResourceQuota) *corev1.ResourceQuota {
	for _, quota := range quotas {
		if quota.Name == p.PriorityClass && quota.Namespace == p.Namespace {
			return quota
		}
	}
	return nil
}

// EnforcedBy reports whether one of a cluster's quotas is the pool's, with the same amounts and scope.
func (p *Pool) EnforcedBy(quotas []*corev1.ResourceQuota) bool {
	found := p.quotaAmong(quotas)
	return found != nil && equality.Semantic.DeepEqual(found.Spec, p.ResourceQuota().Spec)
}

// WithQuotas adds to a cluster's quotas those of the pools that it lacks, with their use counted from the books.
func (p Pools) WithQuotas(quotas []*corev1.ResourceQuota, books *ledger.Books) []*corev1.ResourceQuota {
	quotas = slices.Clip(quotas)
	for _, pool := range p.WithQuota() {
		if pool.quotaAmong(quotas) != nil {
			continue
		}
		quota, demands := pool.ResourceQuota(), books.PriorityClassDemands(pool.Namespace, pool.PriorityClass)
		quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: corev1.ResourceList{}}
		for name := range pool.Quota {
			resource := amount.Named(name)
			quota.Status.Used[requestsKey(name)] = resource.Quantity(ledger.DemandOf(demands, resource).Requested.Value)
		}
		quotas = append(quotas, quota)
	}
	return quotas
}

// WithPriorityClasses adds to a cluster's PriorityClasses those of the pools' quotas that it lacks.
func (p Pools) WithPriorityClasses(classes []*schedulingv1.PriorityClass) []*schedulingv1.PriorityClass {
	classes = slices.Clip(classes)
	for _, pool := range p.WithQuota() {
		if !slices.ContainsFunc(
			classes,
			func(class *schedulingv1.PriorityClass) bool { return class.Name == pool.PriorityClass },
		) {
			classes = append(classes, pool.Priority())
		}
	}
	return classes
}
