package fit

import (
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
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
		node = fixture.Node(name, corev1.LabelHostname+"="+name, "cpu=4 memory=8Gi pods=6", "")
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
		node.Status.Allocatable = fixture.Resources(
			fmt.Sprintf("cpu=%d memory=8Gi pods=6 nvidia.com/gpu=%d", 3+h.IntN(2), h.IntN(3)),
		)
	}
	h.nodes[name] = node
	h.put(node)
}

func (h *history) step() {
	node, name := fmt.Sprint("n", h.IntN(3)), fmt.Sprint("p", h.IntN(10))
	pod := fixture.Pod("ns/"+name, node, fmt.Sprintf("cpu=%dm memory=%dGi", 300*h.IntN(4), h.IntN(3)), "")
	switch h.IntN(13) {
	case 0, 1, 2, 3:
		h.changeNode(node)
		return
	case 4:
		h.Delete(kube.Node, "", node)
		return
	case 5:
		h.Delete(kube.Pod, "ns", name)
		return
	case 6:
		pod.Spec.NodeName, pod.Status.Phase, pod.Status.NominatedNodeName = "", corev1.PodPending, node
	case 7:
		fixture.OwnedBy("DaemonSet", "d", pod)
	case 10:
		repelling(pod, corev1.LabelHostname)
	case 8, 9:
		pod.Spec.PriorityClassName = "resource-pool-team"
	}
	h.put(pod)
}

func TestRememberedCountsEqualFitsAfterAnyHistory(t *testing.T) {
	limits := map[Reason]bool{}
	for seed := range uint64(10) {
		h := &history{newScene(t, variedPools), rand.New(rand.NewPCG(seed, 0)), map[string]*corev1.Node{}}
		for step := range 150 {
			h.step()
			view := h.View()
			fresh := new(ClassCounter).Count(view).Classes
			for i, class := range h.counter.Count(view).Classes {
				answer := h.ask(class.ID())
				var all, best int64
				for _, node := range answer.Nodes {
					all, best = all+node.Fits, max(best, node.Fits)
				}
				got := fmt.Sprint(class.Fits, class.FitsAfterNodeLoss, " ", class.LimitedBy, " ", class.Autoscaled)
				if want := fmt.Sprint(
					answer.Fits,
					min(answer.Fits, all-best),
					" ",
					answer.LimitedBy,
					" ",
					fresh[i].Autoscaled,
				); got != want {
					t.Fatalf("seed %d, step %d, %s: got %s, want %s", seed, step, class.ID(), got, want)
				}
				limits[class.LimitedBy] = true
			}
			if rows := len(h.counter.table.rows); rows != len(view.Books.Nodes) {
				t.Fatalf("seed %d, step %d: %d nodes are remembered of %d", seed, step, rows, len(view.Books.Nodes))
			}
		}
	}
	for _, limit := range []Reason{"cpu", "memory", "pods", "nvidia.com/gpu", Quota, scheduler.Taint, scheduler.Cordoned, scheduler.NodeAffinity, scheduler.PodAntiAffinity, scheduler.NoNodes} {
		if !limits[limit] {
			t.Errorf("no history was limited by %s", limit)
		}
	}
}

func TestANewConfigurationIsCountedAfresh(t *testing.T) {
	s := newScene(t, "classes: [{name: a, cpu: 1, memory: 1Gi}]")
	s.node("n", "", "cpu=4 memory=8Gi")
	s.want("first", "a 4/0 cpu false")
	s.SetConfig(statetest.Config(t, "classes: [{name: a, cpu: 1, memory: 4Gi}]"))
	s.want("resized", "a 2/0 memory false")
	s.SetConfig(config.Config{})
	s.want("removed")
}
