package admission_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func quotaOf(hard, used string) []*corev1.ResourceQuota {
	quota := parse[corev1.ResourceQuota]("metadata: {namespace: shop, name: q}")
	quota.Spec.Hard = fixture.Resources(hard)
	if used != "" {
		quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: fixture.Resources(used)}
	}
	return []*corev1.ResourceQuota{quota}
}

func TestQuotaRoom(t *testing.T) {
	pod := podWith("requests: {cpu: 500m, memory: 0.1Gi, nvidia.com/gpu: 1}, limits: {cpu: 1, nvidia.com/gpu: 1}", "")
	for _, c := range []struct{ name, hard, used, want string }{
		{"the tightest name", "cpu=2 pods=9", "cpu=500m pods=1", "3 cpu"},
		{"limits", "requests.cpu=2 limits.cpu=2", "requests.cpu=0 limits.cpu=0", "2 limits.cpu"},
		{"fractions of a byte add exactly", "requests.memory=1Gi", "requests.memory=0", "10 requests.memory"},
		{"overspent", "count/pods=2", "count/pods=5", "0 count/pods"},
		{"a device", "requests.nvidia.com/gpu=3", "requests.nvidia.com/gpu=1", "2 requests.nvidia.com/gpu"},
		{"a device's other names", "nvidia.com/gpu=0 limits.nvidia.com/gpu=0", "nvidia.com/gpu=0", "unlimited"},
		{"not of pods", "services=0 requests.storage=0", "services=0", "unlimited"},
		{"what the pod does not ask for", "ephemeral-storage=0", "ephemeral-storage=1", "unlimited"},
		{"a limit that must be set", "limits.memory=1Ti", "limits.memory=0", "0 limits.memory"},
		{"not yet counted", "cpu=2 pods=9", "cpu=0", "0 pods"},
		{"from a manifest", "cpu=2", "", "4 cpu"},
	} {
		got := "unlimited"
		if allowance, limited := tightest(pod, quotaOf(c.hard, c.used)); limited {
			got = fmt.Sprint(allowance.Pods, " ", allowance.Resource)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestScopes(t *testing.T) {
	pods := []*corev1.Pod{
		podWith("limits: {nvidia.com/gpu: 1}", ""),
		podWith("requests: {cpu: 1}", "activeDeadlineSeconds: 9, priorityClassName: gold"),
		podWith(
			"",
			"resources: {limits: {memory: 1}}, priorityClassName: tin, affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{podAffinityTerm: {namespaces: [db]}}]}}",
		),
	}
	byClass := func(rest string) string {
		return "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: " + rest + "}]}"
	}
	for spec, want := range map[string]string{
		"": "012", "scopes: [Terminating]": "1", "scopes: [NotTerminating]": "02", "scopes: [BestEffort]": "0", "scopes: [NotBestEffort]": "12",
		"scopes: [NotBestEffort, NotTerminating]": "2", "scopes: [CrossNamespacePodAffinity]": "2", "scopes: [VolumeAttributesClass]": "",
		byClass("In, values: [gold]"): "1", byClass("NotIn, values: [gold]"): "02", byClass("Exists"): "12", byClass("DoesNotExist"): "0",
	} {
		got := ""
		for i, pod := range pods {
			if admission.Covers(parse[corev1.ResourceQuota]("metadata: {namespace: shop}, spec: {"+spec+"}"), pod) {
				got += fmt.Sprint(i)
			}
		}
		if got != want {
			t.Errorf("%s covers the pods %q, want %q", spec, got, want)
		}
	}
	if admission.Covers(parse[corev1.ResourceQuota]("metadata: {namespace: db}"), pods[0]) {
		t.Error("a quota covers another namespace")
	}
}

func TestANewLimitKeepsTheQuotasUse(t *testing.T) {
	p := policiesOf(quotaOf("cpu=2", "cpu=2")[0], quotaOf("cpu=5", "")[0])
	if allowance, _ := tightest(
		podWith("requests: {cpu: 1}", ""),
		p.Quotas,
	); allowance.Pods != 3 ||
		allowance.Uncounted {
		t.Errorf("got %+v", allowance)
	}
}

func TestChargingTakesAsManyFromTheRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		// The largest are beyond a float's exact integers.
		scale := int64(1) << random.IntN(60)
		hard, used, each := random.Int64N(8*scale), random.Int64N(2*scale), 1+random.Int64N(scale)
		quotas, pod := quotaOf(
			fmt.Sprint("memory=", hard),
			fmt.Sprint("memory=", used),
		), podWith(
			fmt.Sprintf("requests: {memory: '%d'}", each),
			"",
		)
		room := max(hard-used, 0) / each
		count := random.Int64N(room + 1)
		after, _ := tightest(pod, admission.Charge(quotas, pod, count))
		if before, _ := tightest(pod, quotas); before.Pods != room || after.Pods != room-count {
			t.Errorf("(%d - %d) / %d is %d, and %d after %d more", hard, used, each, before.Pods, after.Pods, count)
		}
	}
}

func tightest(pod *corev1.Pod, quotas []*corev1.ResourceQuota) (allowance admission.Allowance, limited bool) {
	all := admission.Allowances(pod, quotas)
	if len(all) == 0 {
		return admission.Allowance{}, false
	}
	return all[0], true
}
