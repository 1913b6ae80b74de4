package simulate_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulate/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// allowedNodes has, by pod, the nodes that would take it if it alone were evicted.
func allowedNodes(view *state.View, world *placement.World) map[string][]int {
	allowed := map[string][]int{}
	for _, pods := range view.Pods {
		for _, pod := range pods {
			without := world.Fork()
			without.RemovePod(pod)
			allowed[pod.Name] = without.NewProbe(without.Replacement(pod)).Candidates(nil, 0, len(world.Nodes))
		}
	}
	return allowed
}

// The proof of a plan would hide a fault in the search's world, which would only cost nodes.
func TestASearchSeesReboundPodsAsIfTheyRanThere(t *testing.T) {
	for seed := range uint64(40) {
		objects, random := st.Cluster(seed), rand.New(rand.NewPCG(seed, 0))
		view := statetest.Dump(t, objects...)
		world := placement.NewWorld(view)
		for _, object := range objects {
			pod, isPod := object.(*corev1.Pod)
			if !isPod || pod.Labels["app"] == "agent" {
				continue
			}
			neighbours := view.Pods[pod.Spec.NodeName]
			facts := neighbours[slices.IndexFunc(neighbours, func(p *kube.PodFacts) bool { return p.Name == pod.Name })]
			for range random.IntN(3) {
				// Few nodes take them, so that ports and attach limits run out.
				node := random.IntN(3)
				world.Cordon(node)
				world.NewProbe(world.Replacement(facts))
				world.Uncordon(node)
				world.Rebind(facts, node)
				pod.Spec.NodeName = world.Nodes[node].Name
			}
		}
		moved := statetest.Dump(t, objects...)
		got := allowedNodes(view, world)
		for pod, want := range allowedNodes(moved, placement.NewWorld(moved)) {
			if !slices.Equal(got[pod], want) {
				t.Errorf("seed %d: %s may go to %v, want %v", seed, pod, got[pod], want)
			}
		}
	}
}
