package scheduler

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

func TestRedundancyRestrictsOnlyTheLastPodToBePlaced(t *testing.T) {
	// The nodes a and b are in one zone, and c in another. Each pod goes on the first node that allows it.
	for today, want := range map[string]string{"aaa": "aaa", "abb": "aab", "bbc": "aac", "c": "a"} {
		const zone = corev1.LabelTopologyZone
		objects := []kube.Object{nodeWith("a", zone+"=x", 4), nodeWith("b", zone+"=x", 4), nodeWith("c", zone+"=y", 4)}
		for i, node := range today {
			objects = append(objects, podWith(fmt.Sprint("shop/web-", i), string(node), "", ""))
		}
		s := snapshotWith(t, objects...)
		var pods []*kube.PodFacts
		for _, node := range s.Nodes {
			pods = append(pods, s.View.Pods[node.Name]...)
		}
		s.KeepRedundant([][]*kube.PodFacts{pods})
		for _, pod := range pods {
			s.RemovePod(pod)
		}
		for _, rebinds := range []bool{false, true} {
			policy, got := Packing(func(node int, _, _ float64) float64 { return -float64(node) }), ""
			policy.Rebinds = rebinds
			for _, placed := range (&Problem{Snapshot: s, Demands: s.Replacements(pods)}).Try(policy).Placed {
				got += s.Nodes[placed.Node].Name
			}
			if got != want {
				t.Errorf("pods on %s go to %s, want %s (rebinding: %t)", today, got, want, rebinds)
			}
		}
	}
}
