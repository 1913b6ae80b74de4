package placement

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulate/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// Failures reads each node afresh, so it shows a cache that has not followed the world.
func TestAProbeAgreesWithAPlacerWhileTheWorldChanges(t *testing.T) {
	var allowed, refused int
	for seed := range uint64(40) {
		view, random := statetest.Dump(t, simulatetest.Cluster(seed)...), rand.New(rand.NewPCG(seed, 1))
		w := NewWorld(view)
		for _, name := range slices.Sorted(maps.Keys(view.Pods)) {
			switch node := random.IntN(len(view.Books.Nodes)); random.IntN(8) {
			case 0:
				w.Cordon(node)
			case 1:
				w.Lose(node)
			case 2:
				w.AddCopy(node, "like-"+name, map[string]string{hostname: "like-" + name, simulatetest.Zone: "zone-1"})
			case 3:
				w = w.Fork()
			}
			for _, old := range view.Pods[name][1:] {
				w.RemovePod(old)
				pod := w.Replacement(old)
				placer, probe := w.Fork().NewPlacer(pod), w.NewProbe(pod)
				for node := range w.Nodes {
					if got := probe.Allows(node); got != placer.Allows(node) || got != (len(probe.Failures(node)) == 0) {
						t.Fatalf("seed %d: %s on node %d: %t, with %v", seed, old.Name, node, got, probe.Failures(node))
					}
				}
				if found := probe.Candidates(nil, random.IntN(len(w.Nodes)), 1); len(found) > 0 {
					probe.Place(found[0])
					allowed++
				} else {
					refused++
				}
			}
		}
	}
	if allowed < 100 || refused < 20 {
		t.Errorf("%d pods found a node and %d did not, which tests too little", allowed, refused)
	}
}
