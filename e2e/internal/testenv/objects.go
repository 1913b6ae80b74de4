package testenv

import (
	"context"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CreateNodes creates nodes, which keep the status that they are given.
func (c *ControlPlane) CreateNodes(t testing.TB, nodes ...*corev1.Node) {
	t.Helper()
	inParallel(t, nodes, func(node *corev1.Node) error {
		_, err := c.Client.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
		return err
	})
}

// CreatePods creates pods with their namespaces, and then writes their status as a kubelet would.
func (c *ControlPlane) CreatePods(t testing.TB, pods ...*corev1.Pod) {
	t.Helper()
	made := map[string]bool{}
	for _, pod := range pods {
		if made[pod.Namespace] {
			continue
		}
		made[pod.Namespace] = true
		_, err := c.Client.CoreV1().
			Namespaces().
			Create(t.Context(), &corev1.Namespace{
				ObjectMeta: metav1.ObjectMeta{Name: pod.Namespace},
			}, metav1.CreateOptions{})
		if !apierrors.IsAlreadyExists(err) {
			Must(t, err)
		}
	}
	inParallel(t, pods, func(pod *corev1.Pod) error { return c.createPod(t.Context(), pod) })
}

func (c *ControlPlane) createPod(ctx context.Context, pod *corev1.Pod) error {
	api := c.Client.CoreV1().Pods(pod.Namespace)
	created, err := api.Create(ctx, pod, metav1.CreateOptions{})
	if err != nil || pod.Spec.NodeName == "" && len(pod.Status.Conditions) == 0 {
		return err
	}
	class := created.Status.QOSClass
	created.Status = pod.Status
	created.Status.QOSClass = class
	_, err = api.UpdateStatus(ctx, created, metav1.UpdateOptions{})
	return err
}

// DeletePod removes a pod at once, for no kubelet will confirm its end.
func (c *ControlPlane) DeletePod(t testing.TB, namespace, name string) {
	t.Helper()
	Must(t, c.Client.CoreV1().Pods(namespace).Delete(t.Context(), name, *metav1.NewDeleteOptions(0)))
}

func inParallel[T any](t testing.TB, items []T, do func(T) error) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(16)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	Must(t, group.Wait())
}
