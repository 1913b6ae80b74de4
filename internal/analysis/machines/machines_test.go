package machines_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/machines"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/source/pricelist"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// repack asks for the tightest packing.
func repack(t *testing.T, objects []kube.Object, sizes ...string) *machines.Answer {
	t.Helper()
	return ask(t, objects, machines.Question{MaxRequested: 100, Survive: survival.None}, sizes...)
}

func ask(t *testing.T, objects []kube.Object, question machines.Question, sizes ...string) *machines.Answer {
	t.Helper()
	question.Pool = "general"
	for _, size := range sizes {
		parsed, err := pricelist.ParseSize(size)
		if err != nil {
			t.Fatal(err)
		}
		question.Types = append(question.Types, parsed)
	}
	answer, err := machines.Ask(t.Context(), statetest.Dump(t, objects...), question)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

// outcomeOf is how a type fares, as in "3 by cpu" or "none by memory".
func outcomeOf(answer *machines.Answer, name string) string {
	for _, option := range answer.Options {
		if option.Type == name {
			return fmt.Sprint(option.Nodes, " by ", option.LimitedBy)
		}
	}
	for _, unsuitable := range answer.Unsuitable {
		if unsuitable.Type == name {
			return fmt.Sprint("none by ", unsuitable.BlockedBy[0])
		}
	}
	return "missing"
}

// withEachPod adds to st.OnePodEach whatever a function makes for each pod.
func withEachPod(objects []kube.Object, more func(i int, pod *corev1.Pod) []kube.Object) []kube.Object {
	for i, nodes := 0, len(objects)/2; i < nodes; i++ {
		objects = append(objects, more(i, objects[2*i+1].(*corev1.Pod))...)
	}
	return objects
}

func TestMachinesCountsTheNodesThatATypeNeeds(t *testing.T) {
	agent := func(i int, pod *corev1.Pod) []kube.Object {
		return []kube.Object{fixture.OwnedBy("DaemonSet", "agent", st.Pod("agent", i, pod.Spec.NodeName, "cpu=1", ""))}
	}
	volume := func(zone func(int) int, limit int) func(int, *corev1.Pod) []kube.Object {
		return func(i int, pod *corev1.Pod) []kube.Object {
			objects := st.Volume(pod, st.Zone, fmt.Sprint("z", zone(i)), corev1.ReadWriteOnce)
			return append(objects, st.AttachLimit(pod.Spec.NodeName, limit))
		}
	}
	small := func(spec string) []kube.Object { return append(st.OnePodEach(6, "cpu=1m", spec), st.StorageKinds()...) }
	withVolumes := func(zone func(int) int, limit int) []kube.Object {
		return append(withEachPod(st.OnePodEach(6, "cpu=1m", ""), volume(zone, limit)), st.StorageKinds()...)
	}
	const eight = "cpu=8,memory=32Gi"
	for name, c := range map[string]struct {
		objects    []kube.Object
		size, want string
	}{
		"three to a node":            {st.OnePodEach(6, "cpu=2100m", ""), eight, "2 by cpu"},
		"one, though the sums say 4": {st.OnePodEach(6, "cpu=2100m", ""), "cpu=4,memory=32Gi", "6 by cpu"},
		"too small for a pod":        {st.OnePodEach(6, "cpu=2100m", ""), "cpu=2,memory=32Gi", "none by cpu"},
		"four without a DaemonSet":   {st.OnePodEach(8, "cpu=2", ""), eight, "2 by cpu"},
		"three with one":             {withEachPod(st.OnePodEach(8, "cpu=2", ""), agent), eight, "3 by cpu"},
		"32Gi is not all there":      {st.OnePodEach(4, "memory=8Gi", ""), eight, "2 by memory"},
		"the type's pod limit":       {small(""), eight + ",pods=2", "3 by pods"},
		"one to a host":              {small(st.Affinity("podAntiAffinity", st.Host, "web")), eight, "6 by pod_anti_affinity"},
		"spread keeps every zone":    {small(st.Spread(st.Zone, "web", "")), eight, "3 by topology_spread"},
		"volumes in three zones":     {withVolumes(func(i int) int { return i % 3 }, 9), eight, "3 by volume"},
		"two volumes to a node":      {withVolumes(func(int) int { return 0 }, 2), eight, "3 by volume_limit"},
	} {
		answer := repack(t, c.objects, c.size+",type=new")
		if got := outcomeOf(answer, "new"); got != c.want || answer.Verdict != finding.Enough {
			t.Errorf("%s: %s, want %s; %s %v", name, got, c.want, answer.Verdict, words.Gaps(answer.Findings, false))
		}
	}
}

func TestMachinesRanksByArchitectureThenPrice(t *testing.T) {
	answer := repack(t, st.OnePodEach(6, "cpu=2100m memory=1Gi", ""),
		"type=arm,cpu=16,memory=64Gi,price=0.1,arch=arm64",
		"type=unpriced,cpu=13,memory=16Gi",
		"type=dear,cpu=16,memory=64Gi,price=0.9",
		"type=cheap,cpu=8,memory=32Gi,price=0.4",
		"type=4x16Gi,cpu=64,memory=1Ti,price=0.2", // today's type, of which only the price counts
	)
	var got []string
	for _, option := range answer.Options {
		cost := "no price"
		if option.CostPerHour != nil {
			cost = fmt.Sprint(*option.CostPerHour)
		}
		got = append(got, fmt.Sprint(option.Nodes, " ", option.Type, " ", cost))
	}
	want := []string{"2 cheap 0.8", "1 dear 0.9", "6 4x16Gi 1.2", "1 unpriced no price", "1 arm 0.1"}
	if diff := cmp.Diff(want, got); diff != "" || *answer.CostPerHour != 1.2 {
		t.Errorf("today costs %v (-want +got):\n%s", *answer.CostPerHour, diff)
	}
}

func TestMachinesStrandsWhatAnotherResourceLeavesUnusable(t *testing.T) {
	// Four such pods use up a node's 4 cores, and a quarter of its 16Gi.
	option := repack(t, st.OnePodEach(8, "cpu=1 memory=1Gi", "")).Options[0]
	want := machines.Amounts{amount.CPU: 0, amount.Memory: 2 * 12 << 30}
	if diff := cmp.Diff(want, option.Stranded); diff != "" || option.Nodes != 2 {
		t.Errorf("%d nodes (-want +got):\n%s", option.Nodes, diff)
	}
}

func TestMachinesHoldsBackWhatTheProviderWould(t *testing.T) {
	objects := st.OnePodEach(1, "cpu=1", "")
	node := objects[0].(*corev1.Node)
	node.Labels["eks.amazonaws.com/nodegroup"], node.Status.NodeInfo.KubeletVersion = "general", "v1.33.1-eks-1"
	// Amazon Linux holds back 6%, 1%, 0.5% and 0.5% of four cores; and 255Mi, 11Mi for each pod and 100Mi.
	node.Status.Allocatable = fixture.Resources("cpu=3920m memory=15391Mi pods=58")
	options := repack(t, objects, "type=new,cpu=2,memory=8000Mi,pods=29").Options
	at := slices.IndexFunc(options, func(o machines.Option) bool { return o.Type == "new" })
	want := machines.Amounts{amount.CPU: 1930, amount.Memory: (7600 - 255 - 11*29 - 100) << 20, amount.Pods: 29}
	if diff := cmp.Diff(want, options[at].Allocatable); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestMachinesCannotTellOfAPodThatNoNewNodeTakes(t *testing.T) {
	objects := withEachPod(st.OnePodEach(2, "cpu=1", ""), func(_ int, pod *corev1.Pod) []kube.Object {
		return st.Volume(pod, st.Host, pod.Spec.NodeName, corev1.ReadWriteOnce)
	})
	answer := repack(t, append(objects, st.StorageKinds()...))
	if answer.Verdict != finding.CannotTell || !strings.Contains(fmt.Sprint(words.Gaps(answer.Findings, false)), "shop/web-0 and 1 more") {
		t.Errorf("%s: %v", answer.Verdict, words.Gaps(answer.Findings, false))
	}
}

func TestMachinesNeverNeedsFewerNodesThanTheSums(t *testing.T) {
	checked := 0
	for seed := range uint64(60) {
		objects, general := st.Cluster(seed), map[string]bool{}
		var millis int64
		for _, object := range objects {
			switch o := object.(type) {
			case *corev1.Node:
				general[o.Name] = o.Labels[st.Pool] == "general"
			case *corev1.Pod:
				if general[o.Spec.NodeName] && o.Labels["app"] != "agent" {
					millis += o.Spec.Containers[0].Resources.Requests.Cpu().MilliValue()
				}
			}
		}
		if millis == 0 {
			continue
		}
		answer := repack(t, objects, "cpu=2,memory=8Gi", "cpu=32,memory=128Gi")
		for _, option := range answer.Options {
			checked++
			const agent = 100
			if int64(option.Nodes)*(option.Allocatable[amount.CPU]-agent) < millis || option.Nodes > answer.Pods {
				t.Errorf("seed %d: %d pods of %dm in all are on %+v", seed, answer.Pods, millis, option)
			}
		}
	}
	if checked < 150 {
		t.Errorf("only %d options were checked", checked)
	}
}
