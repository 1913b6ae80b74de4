package fit_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rollout"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
)

func remediesOf(a data.Fit) (details []string) {
	for _, remedy := range a.Remedies {
		details = append(details, remedy.Detail)
	}
	return details
}

func TestRemedies(t *testing.T) {
	const zone = corev1.LabelTopologyZone
	tainted := func(n *corev1.Node, key string) *corev1.Node {
		return with(n, "spec: {taints: [{key: "+key+", effect: NoSchedule}]}")
	}
	spread := "topologySpreadConstraints: [{maxSkew: 1, topologyKey: " + zone +
		", whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]"
	twoContainers := workload("web", "cpu=6", "", 1)
	twoContainers.Pod.Spec.Containers = append(twoContainers.Pod.Spec.Containers, pod("x/x", "", "cpu=2", "").Spec.Containers[0])
	twoContainers.Pod.Spec.Containers[1].Name = "proxy"
	for _, c := range []struct {
		name      string
		cluster   objects
		workloads []fit.Workload
		want      []string
	}{
		{"none for a yes", objects{node("a", "", "")}, []fit.Workload{workload("web", "cpu=1", "", 4)}, nil},
		{
			"less cpu, or more nodes", objects{node("a", "", "")}, []fit.Workload{workload("web", "cpu=3", "", 3)},
			[]string{"Lower the cpu request to 1333m.", "Add 2 nodes like a."},
		},
		{
			"no node of the pool is large enough, and both resources are short",
			objects{node("a", "", "")}, []fit.Workload{workload("web", "cpu=5 memory=20Gi", "", 1)},
			[]string{"Lower the cpu request to 4, and lower the memory request to 8Gi."},
		},
		{
			"containers share what is left", objects{node("a", "", "")}, []fit.Workload{twoContainers},
			[]string{"Lower the cpu request to 4 for the whole pod."},
		},
		{
			"a toleration, but not of a node's trouble",
			objects{tainted(node("a", "", ""), "gpu"), tainted(node("b", "", ""), corev1.TaintNodeDiskPressure)},
			[]fit.Workload{workload("web", "", "", 1)},
			[]string{"Tolerate the taint gpu:NoSchedule.", "Add 1 node like b."},
		},
		{
			"a toleration is not enough", objects{tainted(node("a", "", ""), "gpu")},
			[]fit.Workload{workload("web", "cpu=5", "", 1)},
			[]string{"Tolerate the taint gpu:NoSchedule, and lower the cpu request to 4."},
		},
		{
			"a larger quota", objects{node("a", "", ""), quota("requests.cpu=3 pods=10", "requests.cpu=2 pods=1")},
			[]fit.Workload{workload("web", "cpu=1", "", 2)},
			[]string{"Raise requests.cpu to 4 in ResourceQuota budget.", "Lower the cpu request to 500m."},
		},
		{
			"a quota and the nodes both", objects{node("a", "", ""), quota("pods=1", "pods=0")},
			[]fit.Workload{workload("web", "cpu=4", "", 2)},
			[]string{
				"Lower the cpu request to 2, and raise pods to 2 in ResourceQuota budget.",
				"Add 1 node like a, and raise pods to 2 in ResourceQuota budget.",
			},
		},
		{
			"a node in the zone that holds the spread back",
			objects{node("a", zone+"=a", "pods=9"), node("b", zone+"=b", "pods=1")},
			[]fit.Workload{workload("web", "", spread, 4)},
			[]string{"Add 1 node like b in the zone b.", "Remove the topologySpreadConstraints."},
		},
		{
			"a node in a zone that has none", objects{node("a", zone+"=a", "")},
			[]fit.Workload{workload("web", "", "nodeSelector: {"+zone+": c}", 1)},
			[]string{"Add 1 node like a in the zone c.", "Remove the nodeSelector."},
		},
		{
			"any zone will do", objects{node("a", zone+"=a", ""), node("b", zone+"=b", "")},
			[]fit.Workload{workload("web", "", avoids(corev1.LabelHostname, "web", ""), 5)},
			[]string{"Add 3 nodes like a.", "Remove the required podAntiAffinity."},
		},
		{
			"the workload that is left over", objects{node("a", "", "")},
			[]fit.Workload{workload("api", "cpu=3", "", 1), workload("web", "cpu=2", "", 1)},
			[]string{"Lower the cpu request to 1 in Deployment web.", "Add 1 node like a."},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, remediesOf(place(t, c.cluster, c.workloads...))); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestRemediesOfAnUpgrade(t *testing.T) {
	w := workload("web", "cpu=1", "", 2)
	w.Update = &rollout.Update{MaxSurge: intstr.FromInt32(1), TemplateHash: "new"}
	view := statetest.Dump(t, twoRunning("Deployment", quota("requests.cpu=6", "requests.cpu=6"))...)
	answer, err := fit.Ask(t.Context(), view, &fit.Question{Workloads: []fit.Workload{w}, Upgrade: true})
	if err != nil {
		t.Fatal(err)
	}
	a := data.FitOf(answer)
	want := []string{"Raise requests.cpu to 7 in ResourceQuota budget.", "Set maxUnavailable to 1."}
	if diff := cmp.Diff(want, remediesOf(a)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	const change = "Its net change in requests: cpu -4. At the peak: cpu +1."
	if !strings.Contains(strings.Join(a.Notes, " "), change) {
		t.Errorf("the notes lack %q: %q", change, a.Notes)
	}
}

// With only cpu in the way, a count is a sum of quotients, so each remedy can be checked by arithmetic.
func TestEveryRemedyIsEnoughAndNoSmallerOneIs(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 60 {
		var cluster objects
		var free []int64
		for i := range 1 + random.IntN(5) {
			used := 100 * random.Int64N(40)
			cluster = append(cluster, node(fmt.Sprint("n", i), "", "pods=110"))
			cluster = append(cluster, pod(fmt.Sprint("other/p", i), fmt.Sprint("n", i), fmt.Sprintf("cpu=%dm", used), ""))
			free = append(free, 4000-used)
		}
		room := func(each int64) (total int64) {
			for _, millicores := range free {
				total += millicores / each
			}
			return total
		}
		each := 200 + random.Int64N(3800)
		short := 1 + random.Int64N(9)
		wanted := room(each) + short
		a := place(t, cluster, workload("web", fmt.Sprintf("cpu=%dm", each), "", wanted))
		if len(a.Remedies) != 2 {
			t.Fatalf("%d of %dm in %v: got %q", wanted, each, free, remediesOf(a))
		}
		value := resource.MustParse(a.Remedies[0].Changes[0].Value)
		lowered, added, perNode := value.MilliValue(), a.Remedies[1].Changes[0].Count, 4000/each
		if room(lowered) < wanted || room(lowered+1) >= wanted || added != (short+perNode-1)/perNode {
			t.Errorf("%d of %dm in %v: got %q", wanted, each, free, remediesOf(a))
		}
	}
}

func TestARemedyKeepsTheDoubtsOfItsAnswer(t *testing.T) {
	a := place(t, objects{node("a", "", "")}, workload("web", "cpu=5", "schedulerName: other", 1))
	if len(a.Remedies) != 1 || a.Remedies[0].Verdict != finding.CannotTell {
		t.Errorf("got %+v, want one remedy that is no yes", a.Remedies)
	}
}
