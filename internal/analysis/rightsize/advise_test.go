package rightsize

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// replica is a pod of the ReplicaSet shop/APP on the node small. It requests 1 core and 1Gi.
func replica(app string, index int, spec string) *corev1.Pod {
	return simulatetest.Pod(app, index, "small", "cpu=1 memory=1Gi", spec)
}

func used(cores, mib float64, covered time.Duration) history.History {
	return history.History{Containers: map[string]history.Container{"main": {
		CPU: history.Usage{Level: cores, Covered: covered}, Memory: history.Usage{Level: mib * mebibyte, Covered: covered},
	}}}
}

// adviseOn has a node of 4 cores and one of 16, and finds each workload's history by its name.
func adviseOn(t *testing.T, past map[string]history.History, objects ...kube.Object) *Answer {
	t.Helper()
	objects = append(objects, simulatetest.Node("small", "small", "a", 4), simulatetest.Node("large", "large", "a", 16))
	survey, err := NewSurvey(statetest.Dump(t, objects...), Selection{})
	if err != nil {
		t.Fatal(err)
	}
	var histories []history.History
	for _, workload := range survey.Request(week).Workloads {
		histories = append(histories, past[workload.Name])
	}
	return survey.Advise(histories, week)
}

func inShop[T any](object *T, spec string) *T {
	return simulatetest.Fill(object, "metadata: {namespace: shop, name: rule}, "+spec)
}

func TestOnlyATargetThatIsAShareOfTheRequestKeepsIt(t *testing.T) {
	const (
		share    = "target: {type: Utilization, averageUtilization: 70}"
		absolute = "target: {type: AverageValue, averageValue: 1}"
	)
	for metrics, want := range map[string]string{
		"": "1 scaled_by_hpa, 115Mi over_requested",
		"{resource: {name: memory, " + share + "}}":                         "115m over_requested, 1Gi scaled_by_hpa",
		"{resource: {name: cpu, " + absolute + "}}":                         "115m over_requested, 115Mi over_requested",
		"{containerResource: {name: cpu, container: main, " + share + "}}":  "1 scaled_by_hpa, 115Mi over_requested",
		"{containerResource: {name: cpu, container: other, " + share + "}}": "115m over_requested, 115Mi over_requested",
	} {
		autoscaler := inShop(&autoscalingv2.HorizontalPodAutoscaler{},
			"spec: {scaleTargetRef: {kind: ReplicaSet, name: web}, metrics: ["+metrics+"]}")
		answer := adviseOn(t, map[string]history.History{"web": used(0.1, 100, week)}, replica("web", 0, ""), autoscaler)
		main := answer.Workloads[0].Containers[0]
		if got := describe(main.CPU) + ", " + describe(main.Memory); got != want {
			t.Errorf("%s: got %s, want %s", metrics, got, want)
		}
	}
}

func TestAdviceThatCannotBeHeldIsMarkedAndFreesNothing(t *testing.T) {
	quota := func(hard int) kube.Object {
		return inShop(&corev1.ResourceQuota{},
			fmt.Sprintf("spec: {hard: {cpu: %d}}, status: {hard: {cpu: %[1]d}, used: {cpu: 2}}", hard))
	}
	web := replica("web", 0, "")
	for name, c := range map[string]struct {
		objects []kube.Object
		want    BlockReason
	}{
		"a larger node holds it": {[]kube.Object{web}, ""},
		"it may not run there": {
			[]kube.Object{replica("web", 0, "nodeSelector: {"+simulatetest.Pool+": small}")}, ByNodeSize,
		},
		"a DaemonSet's pod cannot move": {
			[]kube.Object{fixture.OwnedBy("DaemonSet", "web", replica("web", 0, ""))}, ByNodeSize,
		},
		"a LimitRange's most": {
			[]kube.Object{web, inShop(&corev1.LimitRange{}, "spec: {limits: [{type: Container, max: {cpu: 2}}]}")},
			ByLimitRange,
		},
		"4.6 and another's 1 are over a quota of 5":   {[]kube.Object{web, replica("new", 0, ""), quota(5)}, ByQuota},
		"but 4.6 and another's advised 0.115 are not": {[]kube.Object{web, replica("idle", 0, ""), quota(5)}, ""},
	} {
		past := map[string]history.History{"web": used(4, 890, week), "idle": used(0.1, 890, week)}
		answer := adviseOn(t, past, c.objects...)
		var got BlockReason
		for _, block := range answer.Workloads[len(answer.Workloads)-1].BlockedBy {
			got += block.Reason
		}
		wantRaised := int64(0)
		if c.want == "" {
			wantRaised = 4600 - 1000
		}
		if got != c.want || answer.Savings.CPU.Raised != wantRaised {
			t.Errorf("%s: blocked by %q, and raised by %dm", name, got, answer.Savings.CPU.Raised)
		}
	}
}

func TestWhatIsFreedCountsWholePodsThatHaveANode(t *testing.T) {
	waiting := replica("web", 2, "")
	waiting.Spec.NodeName, waiting.Status.Phase = "", corev1.PodPending
	past := map[string]history.History{"web": used(0.2, 200, week), "slow": used(0.2, 2000, week)}
	savings := adviseOn(t, past, replica("web", 0, ""), replica("web", 1, ""), waiting,
		replica("slow", 0, "initContainers: [{name: load, resources: {requests: {cpu: 900m}}}]")).Savings
	// Two of web go from 1000m to 230m and from 1024Mi to 230Mi. The init container holds slow at 900m.
	want := Savings{CPU: Change{Lowered: 2*770 + 100}, Memory: Change{2 * 794 * mebibyte, (2300 - 1024) * mebibyte}}
	if savings != want {
		t.Errorf("got %+v, want %+v", savings, want)
	}
}

func TestAPodsOwnRequestLeavesThatResourceWithoutAdvice(t *testing.T) {
	answer := adviseOn(t, map[string]history.History{"web": used(0.1, 100, week)},
		replica("web", 0, "resources: {requests: {cpu: 2}}"))
	main := answer.Workloads[0].Containers[0]
	if describe(main.CPU) != "pod_level_resources" || describe(main.Memory) != "115Mi over_requested" {
		t.Errorf("got %+v", main)
	}
}

func TestWhatWasNotReadIsACaveat(t *testing.T) {
	for name, c := range map[string]struct {
		past    history.History
		caveat  Caveat
		isWhole bool
	}{
		"a missed scrape": {used(1, 1, week-time.Hour), "", true},
		"two days":        {used(1, 1, 48*time.Hour), ShortRetention, true},
		"an hour":         {used(1, 1, time.Hour), NothingFound, false},
		"an error":        {history.History{Err: errors.New("down")}, HistoryUnread, false},
	} {
		answer := adviseOn(t, map[string]history.History{"web": c.past}, replica("web", 0, ""))
		want := slices.DeleteFunc([]Caveat{c.caveat, AutoscalersAbsent}, func(c Caveat) bool { return c == "" })
		if !slices.Equal(answer.Caveats, want) || answer.IsWhole() != c.isWhole {
			t.Errorf("%s: got %v, whole: %t", name, answer.Caveats, answer.IsWhole())
		}
	}
}

func TestWorkloadsAreNamedAsKubectlNamesThem(t *testing.T) {
	view := statetest.Dump(t, simulatetest.Node("small", "small", "a", 4), replica("web", 0, ""), replica("web-api", 0, ""))
	for name, want := range map[string]string{
		"web": "web", "replicaset/web": "web", "replicaset.apps/web-api": "web-api", "statefulset/web": "", "we": "",
	} {
		var got []string
		if survey, err := NewSurvey(view, Selection{Workloads: []string{name}}); err == nil {
			for _, workload := range survey.Request(week).Workloads {
				got = append(got, workload.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %q", name, got, want)
		}
	}
}

func TestAdviceCoversWhatThePodHoldsBeyondItsContainers(t *testing.T) {
	const (
		loader = "initContainers: [{name: load}]"
		volume = loader + ", volumes: [{name: m, emptyDir: {medium: Memory}}]"
	)
	for name, c := range map[string]struct {
		spec          string
		podMi, loadMi float64
		want          string
	}{
		"files that an init container left": {volume, 1000, 990, "1150Mi under_requested"},
		"no series of the pod":              {volume, 0, 990, "1Gi pod_unmeasured"},
		"what an init container freed":      {loader, 1000, 990, "115Mi over_requested"},
		"what no container shows":           {"", 400, 0, "460Mi over_requested"},
		"but not a runtime's own overhead":  {"overhead: {memory: 300Mi}", 400, 0, "115Mi over_requested"},
	} {
		past := used(0.1, 100, week)
		past.PodMemory = c.podMi * mebibyte
		past.Containers["load"] = history.Container{Memory: history.Usage{Level: c.loadMi * mebibyte, Covered: time.Minute}}
		answer := adviseOn(t, map[string]history.History{"web": past}, replica("web", 0, c.spec))
		if got := describe(answer.Workloads[0].Containers[0].Memory); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
