package eviction_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func quota(hard, used, spec string) *corev1.ResourceQuota {
	q := st.Fill(&corev1.ResourceQuota{}, "metadata: {namespace: shop, name: q}, spec: {"+spec+"}")
	q.Spec.Hard = fixture.Resources(hard)
	q.Status = corev1.ResourceQuotaStatus{Hard: q.Spec.Hard, Used: fixture.Resources(used)}
	return q
}

func limitRange(limits string) *corev1.LimitRange {
	return st.Fill(&corev1.LimitRange{}, "metadata: {namespace: shop, name: r}, spec: {limits: [{type: Container, "+limits+"}]}")
}

func TestWhetherAReplacementIsAdmitted(t *testing.T) {
	bare, urgent := web(1, ""), web(0, "priorityClassName: urgent")
	bare.OwnerReferences = nil
	checkEvictions(t, map[string]evictionCase{
		"a quota that is just full":     {objects{web(0, ""), quota("requests.cpu=2", "requests.cpu=2", "")}, ""},
		"one that is overspent":         {objects{web(0, ""), quota("requests.cpu=1", "requests.cpu=2", "")}, "too_few quota_used q"},
		"in its count of pods":          {objects{web(0, ""), quota("pods=1", "pods=2", "")}, "too_few quota_used q"},
		"in what the pod does not use":  {objects{web(0, ""), quota("requests.nvidia.com/gpu=1", "requests.nvidia.com/gpu=2", "")}, ""},
		"for other pods":                {objects{web(0, ""), quota("pods=1", "pods=2", "scopes: [Terminating]")}, ""},
		"until a lost pod makes room":   {objects{web(0, ""), bare, quota("pods=1", "pods=2", "")}, "too_few has_no_controller web-1"},
		"one that needs a limit":        {objects{web(0, ""), quota("limits.cpu=9", "limits.cpu=0", "")}, "too_few quota_needs_figure q"},
		"which a LimitRange fills in":   {objects{web(0, ""), quota("limits.cpu=9", "limits.cpu=0", ""), limitRange("default: {cpu: 2}")}, ""},
		"a LimitRange that came later":  {objects{web(0, ""), limitRange("min: {cpu: 2}")}, "too_few request_under_min web-0"},
		"a PriorityClass that is there": {objects{urgent, st.Fill(&schedulingv1.PriorityClass{}, "metadata: {name: urgent}, value: 9")}, ""},
		"a PriorityClass that has gone": {objects{urgent}, "too_few no_such_class web-0"},
	})
}

func TestAReplacementGetsTheRequestsThatALimitRangeFillsIn(t *testing.T) {
	rules, view := rulesOf(t, objects{web(0, ""), limitRange("defaultRequest: {memory: 3Gi}")})
	if got := rules.Replacements(view.Pods["a"])[0].Pod.Requests; got.Of(amount.Memory).Requested != 3<<30 || got.Of(amount.CPU).Requested != 1000 {
		t.Errorf("got %v", got)
	}
}
