package ledger

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestLargestRequestAndStrandedRoom(t *testing.T) {
	const mi = 1 << 20
	nominate := func(_ *corev1.Node, pod *corev1.Pod) {
		pod.Spec.NodeName, pod.Status.Phase, pod.Status.NominatedNodeName = "", corev1.PodPending, "a"
	}
	oneSlot := func(node *corev1.Node, _ *corev1.Pod) {
		node.Status.Allocatable["pods"] = fixture.Resources("pods=1")["pods"]
	}
	type changes = []func(*corev1.Node, *corev1.Pod)
	// Node a has 4 cores, 4096Mi and 2 GPUs, and holds the pod. Node b is empty, with 200m and 256Mi.
	for name, c := range map[string]struct {
		requests          string
		changes           changes
		largest, stranded [3]int64
	}{
		"the largest is one node's": {"cpu=1 memory=1Gi", nil, [3]int64{3000, 3072 * mi, 2}, [3]int64{}},
		"100m is still of use":      {"cpu=3900m memory=1Gi", nil, [3]int64{200, 3072 * mi, 2}, [3]int64{}},
		"cpu ran out": {
			"cpu=3901m memory=1Gi", nil,
			[3]int64{200, 3072 * mi, 2}, [3]int64{0, 3072 * mi, 2},
		},
		"128Mi is still of use": {"cpu=1 memory=3968Mi", nil, [3]int64{3000, 256 * mi, 2}, [3]int64{}},
		"memory ran out":        {"cpu=1 memory=3969Mi", nil, [3]int64{3000, 256 * mi, 2}, [3]int64{3000, 0, 2}},
		"GPUs strand nothing":   {"nvidia.com/gpu=2", nil, [3]int64{4000, 4096 * mi, 0}, [3]int64{}},
		"slots ran out": {
			"cpu=1 memory=1Gi", changes{oneSlot},
			[3]int64{200, 256 * mi, 0}, [3]int64{3000, 3072 * mi, 2},
		},
		"a nominee holds its room": {"cpu=1 memory=5Gi", changes{nominate}, [3]int64{3000, 256 * mi, 2}, [3]int64{}},
		"a nominee holds a slot":   {"cpu=1", changes{nominate, oneSlot}, [3]int64{200, 256 * mi, 0}, [3]int64{}},
		"a cordoned node has neither": {
			"cpu=4", changes{func(node *corev1.Node, _ *corev1.Pod) { node.Spec.Unschedulable = true }},
			[3]int64{200, 256 * mi, 0}, [3]int64{},
		},
	} {
		l, node, pod := newTestLedger(
			t,
		), fixture.Node(
			"a",
			"",
			"cpu=4 memory=4Gi pods=9 nvidia.com/gpu=2",
			"",
		), fixture.Pod(
			"x/p",
			"a",
			c.requests,
			"",
		)
		for _, change := range c.changes {
			change(node, pod)
		}
		l.nodes(node, fixture.Node("b", "", "cpu=200m memory=256Mi pods=9", ""))
		l.pods(pod)
		var want []Room
		for i, resource := range []amount.Resource{amount.CPU, amount.Memory, "nvidia.com/gpu"} {
			want = append(want, Room{resource, c.largest[i], c.stranded[i]})
		}
		equal(t, name, l.Books(everything).Pools[0].Rooms, want)
		equal(t, name+", with pods unknown", len(l.Books(Known{Nodes: true}).Pools[0].Rooms), 0)
	}
}
