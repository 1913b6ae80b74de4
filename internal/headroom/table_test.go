package headroom

import (
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

const variedPools = `resourcePools:
- name: shared
  default: true
  classes:
  - {name: plain, default: true, cpu: 500m, memory: 1Gi}
  - {name: large, cpu: 3500m, memory: 1Gi}
  - {name: zoned, cpu: 250m, memory: 3Gi, nodeAffinities: [{key: zone, values: [z0]}]}
  - {name: gpu, cpu: 1, memory: 1Gi, gpu: 1, tolerations: [{key: dedicated, value: v0}]}
- name: team
  namespace: ns
  quota: {cpu: 9}
  sidecar: {cpu: 40m}
  classes: [{name: tolerant, cpu: 700m, memory: 1Gi, tolerations: [{key: dedicated}, {key: node.kubernetes.io/unschedulable}]}]
`

// history changes one thing at a time, so that anything that the table fails to notice shows.
type history struct {
	*scene
	*rand.Rand
	nodes map[string]*corev1.Node
}

func (h *history) changeNode(name string) {
	node := h.nodes[name].DeepCopy()
	if node == nil {
		node = fixture.Node(name, "", "cpu=4 memory=8Gi pods=6", "")
	}
	switch h.IntN(6) {
	case 0:
		node.Labels["zone"] = fmt.Sprint("z", h.IntN(2))
	case 1:
		node.Labels["karpenter.sh/nodepool"] = []string{"", "k"}[h.IntN(2)]
	case 2:
		node.Spec.Unschedulable = !node.Spec.Unschedulable
	case 3:
		effect := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule}[h.IntN(2)]
		node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Value: fmt.Sprint("v", h.IntN(2)), Effect: effect}}[:min(h.IntN(4), 1)]
	case 4:
		node.Status.Allocatable = fixture.Resources(fmt.Sprintf("cpu=%d memory=8Gi pods=6 nvidia.com/gpu=%d", 3+h.IntN(2), h.IntN(3)))
	}
	h.nodes[name] = node
	h.PutNode(ledger.ShrinkNode(node))
}

func (h *history) step() {
	node, name := fmt.Sprint("n", h.IntN(3)), fmt.Sprint("p", h.IntN(10))
	pod := fixture.Pod("ns/"+name, node, fmt.Sprintf("cpu=%dm memory=%dGi", 300*h.IntN(4), h.IntN(3)), "")
	switch h.IntN(12) {
	case 0, 1, 2, 3:
		h.changeNode(node)
		return
	case 4:
		h.RemoveNode(node)
		return
	case 5:
		h.RemovePod("ns", name)
		return
	case 6:
		pod.Spec.NodeName, pod.Status.Phase, pod.Status.NominatedNodeName = "", corev1.PodPending, node
	case 7:
		fixture.OwnedBy("DaemonSet", "d", pod)
	case 8, 9:
		pod.Spec.PriorityClassName = "resource-pool-team"
	}
	h.PutPod(ledger.ShrinkPod(pod))
}

func TestRememberedCountsEqualFitsAfterAnyHistory(t *testing.T) {
	limits := map[fit.Reason]bool{}
	for seed := range uint64(10) {
		h := &history{newScene(t, variedPools), rand.New(rand.NewPCG(seed, 0)), map[string]*corev1.Node{}}
		for step := range 150 {
			h.step()
			books := h.books()
			fresh := new(Counter).Count(books, &h.rules)
			for i, class := range h.counter.Count(books, &h.rules) {
				answer, err := h.rules.Place(books, fit.Workload{Pod: class.Pod(), Replicas: 1})
				if err != nil {
					t.Fatal(err)
				}
				var all, best int64
				for _, node := range answer.Nodes {
					all, best = all+node.Fits, max(best, node.Fits)
				}
				got := fmt.Sprint(class.Fits, class.FitsAfterNodeLoss, " ", class.LimitedBy, " ", class.Autoscaled)
				if want := fmt.Sprint(answer.Fits, min(answer.Fits, all-best), " ", answer.LimitedBy, " ", fresh[i].Autoscaled); got != want {
					t.Fatalf("seed %d, step %d, %s: got %s, want %s", seed, step, class.ID(), got, want)
				}
				limits[class.LimitedBy] = true
			}
			if rows := len(h.counter.table.rows); rows != len(books.Nodes) {
				t.Fatalf("seed %d, step %d: %d nodes are remembered of %d", seed, step, rows, len(books.Nodes))
			}
		}
	}
	for _, limit := range []fit.Reason{"cpu", "memory", "pods", "nvidia.com/gpu", fit.Quota, fit.Taint, fit.Cordoned, fit.NodeAffinity, fit.NoNodes} {
		if !limits[limit] {
			t.Errorf("no history was limited by %s", limit)
		}
	}
}

func TestANewConfigurationIsCountedAfresh(t *testing.T) {
	s := newScene(t, "classes: [{name: a, cpu: 1, memory: 1Gi}]")
	s.node("n", "", "cpu=4 memory=8Gi")
	s.want("first", "a 4/0 cpu false")
	s.rules = newScene(t, "classes: [{name: a, cpu: 1, memory: 4Gi}]").rules
	s.want("resized", "a 2/0 memory false")
	s.rules = Rules{}
	s.want("removed")
}
