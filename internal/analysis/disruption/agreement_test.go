package disruption_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// Each seed gives one pod a node of its own. Draining that node asks what fit asks of the pod once it is cordoned.
func TestFitAndDrainAgreeAboutOnePod(t *testing.T) {
	verdicts := map[finding.Verdict]int{}
	for seed := range uint64(150) {
		s := withoutKarpenter(st.Cluster(seed))
		var workloadPods []*corev1.Pod
		for _, object := range s {
			if pod, isPod := object.(*corev1.Pod); isPod && pod.Labels["app"] != "agent" && len(pod.Spec.Volumes) == 0 {
				workloadPods = append(workloadPods, pod)
			}
		}
		if len(workloadPods) == 0 {
			continue
		}
		pod := workloadPods[int(seed)%len(workloadPods)]
		own := withoutKarpenter([]kube.Object{st.Node("own", "general", "zone-0", 16)})[0].(*corev1.Node)
		pod.Spec.NodeName = own.Name
		st.Fill(&pod.Spec.Containers[0].Resources, fmt.Sprintf("requests: {cpu: %d}", 1+seed%8))
		pod.Spec.Priority = new(int32(seed % 3 / 2))
		drain, err := disruption.Ask(t.Context(), statetest.Dump(t, s.and(own)...), disruption.Question{Event: disruption.Drain, Nodes: []string{own.Name}})
		if err != nil {
			t.Fatal(err)
		}

		own.Spec.Unschedulable, pod.Spec.NodeName, pod.Status = true, "", corev1.PodStatus{Phase: corev1.PodPending}
		waiting, err := fit.AskPending(t.Context(), statetest.Dump(t, s.and(own)...), fit.PendingQuestion{})
		if err != nil {
			t.Fatal(err)
		}
		if verdicts[drain.Verdict]++; drain.Verdict != waiting.Verdict {
			t.Errorf("seed %d: drain says %+v, and fit %+v", seed, drain.Result, waiting.Result)
		}
	}
	if min(verdicts[finding.Enough], verdicts[finding.TooFew]) < 20 {
		t.Errorf("both verdicts should be common: %v", verdicts)
	}
}

// The nodes have no zone or hostname, so that they are no domain of a spread constraint either.
func TestNodesThatNoPodCanUseChangeNoVerdict(t *testing.T) {
	var useless []kube.Object
	for i := range 300 {
		node := st.Fill(st.Node(fmt.Sprint("zz-", i), "", "", 8), "spec: {taints: [{key: other, effect: NoSchedule}]}")
		node.Labels = nil
		useless = append(useless, node)
	}
	eachSeededScenario(t, 12, true, func(name string, s scene, a *disruption.Answer) {
		question := disruption.Question{Event: a.Event, Nodes: a.Nodes, Quick: true}
		again, err := disruption.Ask(t.Context(), statetest.Dump(t, slices.Concat(s, useless)...), question)
		if err != nil || again.Verdict != a.Verdict {
			t.Errorf("%s: %s\nbecame %s (%v)", name, inBrief(a), inBrief(again), err)
		}
	})
}

// A real scheduler has placed all six: 400m, 1900m and 1400m on c, 1300m and 400m on d, and 1200m on a.
func TestPodsThatShareAPlaceholdersRoomAreNoNo(t *testing.T) {
	for _, order := range [][]int{{1900, 1300, 400, 1200, 1400}, {400, 1200, 1300, 1400, 1900}, {1400, 1200, 1900, 400, 1300}} {
		s := scene{st.Node("going", "general", "zone-0", 8)}
		for i, placeholder := range []int{1800, 300, 3900, 2300} {
			node := string(rune('a' + i))
			s = s.and(st.Node(node, "general", "zone-0", 4),
				st.Pod("placeholder", i, node, fmt.Sprintf("cpu=%dm", placeholder), "priority: -1"),
				st.Pod("filler", i, node, fmt.Sprintf("cpu=%dm", 4000-placeholder), ""))
		}
		for i, size := range order {
			s = s.and(st.Pod(fmt.Sprint("app", i), 0, "going", fmt.Sprintf("cpu=%dm", size), ""))
		}
		s = s.and(st.Pod("tied", 0, "going", "cpu=400m", "nodeSelector: {kubernetes.io/hostname: c}"))
		for _, event := range []disruption.Event{disruption.Drain, disruption.Lose} {
			question := disruption.Question{Event: event, Nodes: []string{"going"}}
			a, err := disruption.Ask(t.Context(), statetest.Dump(t, withoutKarpenter(s)...), question)
			if err != nil || a.Verdict == finding.TooFew {
				t.Errorf("%v: %s (%v)", order, inBrief(a), err)
			}
		}
	}
}

func TestTheNumberOfCoresChangesNoAnswer(t *testing.T) {
	view := statetest.Dump(t, st.Busy(12, 0.8)...)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var answers []string
	for _, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		each, err := disruption.AskEach(t.Context(), view, disruption.Question{Event: disruption.Drain}, "zone")
		text, notWritten := json.Marshal(each)
		if err != nil || notWritten != nil || len(each.Scenarios) != 3 {
			t.Fatal(err, notWritten, each)
		}
		answers = append(answers, string(text))
	}
	if answers[0] != answers[1] {
		t.Errorf("on one core:\n%s\non four:\n%s", answers[0], answers[1])
	}
}
