package movecheck

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CheckRedundancy returns a controller whose pods were on several nodes, or in several zones, and no longer are.
func CheckRedundancy[T metav1.Object](before, after []T) error {
	now := placesOf(newCluster(after))
	for what, places := range placesOf(newCluster(before)) {
		if len(places) > 1 && len(now[what]) < 2 {
			return fmt.Errorf("the %s were %v, and are %v", what, places, now[what])
		}
	}
	return nil
}

func placesOf(c *cluster) map[string]map[string]bool {
	places := map[string]map[string]bool{}
	for _, pod := range c.pods {
		owner, node := metav1.GetControllerOf(pod), c.node(pod.Spec.NodeName)
		if owner == nil || node == nil || comesWithNode(pod) {
			continue
		}
		for kind, place := range map[string]string{"nodes": node.Name, "zones": node.Labels[corev1.LabelTopologyZone]} {
			what := kind + " of " + pod.Namespace + "/" + owner.Name
			if places[what] == nil {
				places[what] = map[string]bool{}
			}
			places[what][place] = true
		}
	}
	return places
}
