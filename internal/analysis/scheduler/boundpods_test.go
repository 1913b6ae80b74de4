package scheduler_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// allowedNodes has, by pod, the nodes that would take it if it alone were evicted.
func allowedNodes(view *state.View, snapshot *scheduler.Snapshot) map[string][]int {
	allowed := map[string][]int{}
	for _, pods := range view.Pods {
		for _, pod := range pods {
			mark := snapshot.Mark()
			snapshot.RemovePod(pod)
			cycle := snapshot.NewCycle(snapshot.Replacement(pod))
			allowed[pod.Name] = nil
			for node := range snapshot.Nodes {
				if cycle.Allows(node) {
					allowed[pod.Name] = append(allowed[pod.Name], node)
				}
			}
			snapshot.Revert(mark)
		}
	}
	return allowed
}

// The proof of a plan would hide a fault in the search's snapshot, which would only cost nodes.
func TestASearchSeesReboundPodsAsIfTheyRanThere(t *testing.T) {
	for seed := range uint64(40) {
		objects, random := st.Cluster(seed), rand.New(rand.NewPCG(seed, 0))
		view := statetest.Dump(t, objects...)
		snapshot := scheduler.NewSnapshot(t.Context(), view)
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
				mark := snapshot.Mark()
				snapshot.Cordon(node)
				snapshot.NewCycle(snapshot.Replacement(facts))
				snapshot.Revert(mark)
				snapshot.Rebind(facts, node)
				pod.Spec.NodeName = snapshot.Nodes[node].Name
			}
		}
		moved := statetest.Dump(t, objects...)
		got := allowedNodes(view, snapshot)
		for pod, want := range allowedNodes(moved, scheduler.NewSnapshot(t.Context(), moved)) {
			if !slices.Equal(got[pod], want) {
				t.Errorf("seed %d: %s may go to %v, want %v", seed, pod, got[pod], want)
			}
		}
	}
}
