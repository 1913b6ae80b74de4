package fit

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// quotaRaise is one limit of a quota, in steps: as it stands, and as it is tried.
type quotaRaise struct {
	quota        int
	name         corev1.ResourceName
	hard, raised int64
}

func (r quotaRaise) resource() amount.Resource {
	name := strings.TrimPrefix(string(r.name), corev1.DefaultResourceRequestsPrefix)
	return amount.Resource(strings.TrimPrefix(name, "limits."))
}

func (r quotaRaise) value() string { return r.resource().Exact(r.raised * stepOf(r.resource())) }

// quotaRaises finds the limits that all the wanted pods would pass, were they added to what is used.
func (s *remedySearch) quotaRaises(t trial) (raises []quotaRaise) {
	charged := t.quotas
	for i, c := range s.candidates {
		charged = admission.Charge(charged, c.pod, s.answer.Workloads[i].Wanted)
	}
	for i, quota := range charged {
		limits := admission.HardLimits(quota)
		for _, name := range slices.Sorted(maps.Keys(limits)) {
			hard, used := limits[name], quota.Status.Used[name]
			if quota == t.quotas[i] || used.Cmp(hard) <= 0 {
				continue
			}
			raise := quotaRaise{quota: i, name: name}
			resource := raise.resource()
			step := stepOf(resource)
			raise.hard, raise.raised = resource.Of(hard)/step, (resource.Of(used)-1)/step+1
			raises = append(raises, raise)
		}
	}
	return raises
}

func withQuotas(t trial, raises []quotaRaise) trial {
	t.quotas = slices.Clone(t.quotas)
	for _, raise := range raises {
		if raise.raised > raise.hard {
			quota, resource := t.quotas[raise.quota].DeepCopy(), raise.resource()
			admission.HardLimits(quota)[raise.name] = resource.Quantity(raise.raised * stepOf(resource))
			t.quotas[raise.quota] = quota
		}
	}
	return t
}

// withLeastQuotas takes a trial that passes with the raises, and cuts each to what it needs.
// An upgrade needs only its surge, and pods with lower requests need less.
func (s *remedySearch) withLeastQuotas(t trial, raises []quotaRaise) trial {
	t.quotas, raises = s.rules.Quotas, slices.Clone(raises)
	var changes []Change
	for i := range raises {
		raise, enough := &raises[i], raises[i].raised
		passes := func(steps int64) bool {
			raise.raised = steps
			return s.passes(withQuotas(t, raises))
		}
		if passes(raise.hard) {
			continue
		}
		if passes(enough - 1) {
			enough = bisect(enough-1, raise.hard, passes)
		}
		raise.raised = enough
		quota := t.quotas[raise.quota]
		changes = append(changes, Change{
			Action: RaiseQuota, Quota: quota.Namespace + "/" + quota.Name,
			Resource: string(raise.name), Value: raise.value(),
		})
	}
	return withQuotas(t, raises).with(changes...)
}
