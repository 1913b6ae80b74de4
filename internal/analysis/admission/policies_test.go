package admission_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	podresource "k8s.io/component-helpers/resource"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

func parse[T any](fields string) *T {
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), value); err != nil {
		panic(err)
	}
	return value
}

// podWith has one container with these resources, and more fields in its spec.
func podWith(resources, spec string) *corev1.Pod {
	return parse[corev1.Pod](
		"metadata: {namespace: shop, labels: {track: canary}}, spec: {containers: [{name: main, resources: {" + resources + "}}], " + spec + "}",
	)
}

func limits(name, item string) kube.Object {
	return parse[corev1.LimitRange]("metadata: {namespace: shop, name: " + name + "}, spec: {limits: [{" + item + "}]}")
}

func policiesOf(all ...kube.Object) *admission.Policies {
	p := &admission.Policies{AllPriorityClasses: true, AllRuntimeClasses: true}
	for _, o := range all {
		p.Put(o)
	}
	return p
}

func TestAdmit(t *testing.T) {
	container := func(item string) kube.Object { return limits("l", "type: Container, "+item) }
	whole := func(item string) kube.Object { return limits("l", "type: Pod, "+item) }
	kata := parse[nodev1.RuntimeClass](
		"metadata: {name: kata}, overhead: {podFixed: {cpu: 250m}}, scheduling: {nodeSelector: {vm: a}}",
	)
	for name, c := range map[string]struct {
		policy                kube.Object
		resources, spec, want string
	}{
		"a limit defaults its request":    {kata, "requests: {memory: 1Gi}, limits: {cpu: 2, memory: 2Gi}", "", "cpu 2, memory 1Gi"},
		"in init containers too":          {kata, "", "initContainers: [{name: i, resources: {limits: {cpu: 3}}}]", "cpu 3"},
		"a pod-level limit":               {kata, "requests: {cpu: 1}", "resources: {limits: {cpu: 2, memory: 1Gi}}", "cpu 1, memory 1Gi"},
		"a limit goes before the default": {container("defaultRequest: {cpu: 100m, memory: 1Gi}"), "limits: {cpu: 2}", "", "cpu 2, memory 1Gi"},
		"max stands for default":          {container("max: {cpu: 2}, min: {cpu: 1}"), "", "", "cpu 2"},
		"min stands for defaultRequest":   {container("min: {cpu: 1}"), "", "", "cpu 1"},
		"another namespace's":             {parse[corev1.LimitRange]("spec: {limits: [{type: Container, min: {cpu: 1}}]}"), "", "", ""},
		"at the ratio":                    {container("maxLimitRequestRatio: {cpu: 2}"), "requests: {cpu: 1}, limits: {cpu: 2}", "", "cpu 1"},
		"overhead":                        {kata, "requests: {cpu: 1}", "runtimeClassName: kata", "cpu 1250m"},

		"above the default limit": {container("default: {cpu: 1}"), "requests: {cpu: 2}", "",
			"limit_range: with the defaults of LimitRange l, container main: the cpu request of 2 is above its limit of 1"},
		"under min": {container("min: {cpu: 1}"), "requests: {cpu: 999m}", "", "limit_range: LimitRange l: container main requests 999m of cpu, under the minimum of 1"},
		"over max":  {container("max: {cpu: 1}"), "limits: {cpu: 1001m}", "", "limit_range: LimitRange l: container main has a cpu limit of 1001m, over the maximum of 1"},
		"over the ratio": {container("maxLimitRequestRatio: {cpu: 2}"), "requests: {cpu: 1}, limits: {cpu: 2001m}", "",
			"limit_range: LimitRange l: container main has a cpu limit of 2001m, over 2 times its request of 1"},
		"a pod with no limit": {whole("max: {cpu: 1}"), "", "", "limit_range: LimitRange l: the pod has no cpu limit, and the maximum is 1"},
		"a pod with a sidecar": {whole("max: {cpu: 1}"), "limits: {cpu: 1}", "initContainers: [{name: s, restartPolicy: Always, resources: {limits: {cpu: 1}}}]",
			"limit_range: LimitRange l: the pod has a cpu limit of 2, over the maximum of 1"},
		"no such PriorityClass": {kata, "", "priorityClassName: gold", "priority_class: there is no PriorityClass gold"},
		"no such RuntimeClass":  {kata, "", "runtimeClassName: gvisor", "runtime_class: there is no RuntimeClass gvisor"},
		"its own overhead":      {kata, "", "runtimeClassName: kata, overhead: {cpu: 1}", "runtime_class: the pod's overhead is not that of RuntimeClass kata"},
		"a clash of selectors":  {kata, "", "runtimeClassName: kata, nodeSelector: {vm: b}", "runtime_class: the pod selects vm=b, and RuntimeClass kata selects a"},
	} {
		pod := podWith(c.resources, c.spec)
		result, err := policiesOf(c.policy).Admit(pod)
		got := admission.Describe(podresource.PodRequests(result.Pod, podresource.PodResourcesOptions{}))
		if result.Refusal != nil {
			got = fmt.Sprintf("%s: %s", result.Refusal.By, words.Detail(result.Refusal.Detail))
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
		if !equality.Semantic.DeepEqual(pod, podWith(c.resources, c.spec)) {
			t.Errorf("%s: the caller's pod was changed", name)
		}
	}
}

func TestRivalLimitRangesGiveTheSmallestDefaultAndADoubt(t *testing.T) {
	result, _ := policiesOf(
		limits("a", "type: Container, default: {cpu: 2}"),
		limits("b", "type: Container, default: {cpu: 1}"),
	).Admit(podWith("", ""))
	if got := admission.Describe(
		result.Pod.Spec.Containers[0].Resources.Requests,
	); got != "cpu 1" ||
		fmt.Sprint(words.Gaps(result.Gaps, false)) != "[which LimitRange's defaults win (a, b)]" {
		t.Errorf("got %s, %q", got, words.Gaps(result.Gaps, false))
	}
}

func TestPriority(t *testing.T) {
	class := parse[schedulingv1.PriorityClass]
	p := policiesOf(
		class("metadata: {name: a}, value: 7, globalDefault: true"),
		class("metadata: {name: b}, value: 5, globalDefault: true"),
		class("metadata: {name: gold}, value: 9"),
	)
	for given, want := range map[string]string{`""`: "b 5", "gold": "gold 9", "system-node-critical": "system-node-critical 2000001000"} {
		result, _ := p.Admit(podWith("", "priorityClassName: "+given))
		if got := fmt.Sprint(result.Pod.Spec.PriorityClassName, " ", *result.Pod.Spec.Priority); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
	if result, _ := new(admission.Policies).Admit(podWith("", "priorityClassName: gold")); result.Refusal != nil {
		t.Errorf("a class was missed in a list that was never read: %v", result.Refusal)
	}
}

func TestInvalidPods(t *testing.T) {
	for cause, pod := range map[string]*corev1.Pod{
		"has no containers":                        {},
		"request of 2 is above its limit of 1":     podWith("requests: {cpu: 2}, limits: {cpu: 1}", ""),
		"cpu: -1 is negative":                      podWith("limits: {cpu: -1}", ""),
		`"gpu" is not a resource`:                  podWith("limits: {gpu: 1}", ""),
		"500m is not a whole number":               podWith("limits: {nvidia.com/gpu: 0.5}", ""),
		"must equal its limit of 2":                podWith("requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 2}", ""),
		`the operator "exists" is not`:             podWith("", "tolerations: [{key: a, operator: exists}]"),
		`the effect "Never" is not`:                podWith("", "tolerations: [{key: a, effect: Never}]"),
		"tolerations[0]: needs a key":              podWith("", "tolerations: [{value: a}]"),
		"below the containers' total of 2":         podWith("requests: {cpu: 2}", "resources: {requests: {cpu: 1}}"),
		"ephemeral-storage is not cpu, memory or ": podWith("", "resources: {requests: {ephemeral-storage: 1}}"),
	} {
		if _, err := new(admission.Policies).Admit(pod); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
