package movecheck

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// After is the objects once a plan's moves are made, and its cordoned and replaced nodes are deleted.
func After[T metav1.Object](objects []T, plan Plan) (after []T) {
	for _, object := range objects {
		node := object.GetName()
		if pod, isPod := metav1.Object(object).(*corev1.Pod); isPod {
			pod = pod.DeepCopy()
			for _, move := range plan.Moves {
				if move.Namespace == pod.Namespace && move.Pod == pod.Name {
					pod.Spec.NodeName = move.To
				}
			}
			object, node = metav1.Object(pod).(T), pod.Spec.NodeName
		}
		if !slices.Contains(plan.Cordoned, node) && !slices.Contains(plan.Replaced, node) {
			after = append(after, object)
		}
	}
	return after
}
