package testenv

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ActAsKubelets readies the bound pods and completes deletions. A write that fails is made again on the next round.
func (c *ControlPlane) ActAsKubelets(ctx context.Context, pods []corev1.Pod) {
	for _, pod := range pods {
		client := c.Client.CoreV1().Pods(pod.Namespace)
		if pod.DeletionTimestamp != nil {
			_ = client.Delete(ctx, pod.Name, metav1.DeleteOptions{
				GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
			})
		} else if pod.Spec.NodeName != "" && pod.Status.Phase != corev1.PodRunning {
			pod.Status.Phase = corev1.PodRunning
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
				Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now(),
			})
			_, _ = client.UpdateStatus(ctx, &pod, metav1.UpdateOptions{})
		}
	}
}
