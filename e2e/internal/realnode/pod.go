package realnode

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// Pods lists the pods of the default namespace.
func (n *Node) Pods(t testing.TB) []corev1.Pod {
	t.Helper()
	list, err := n.Client.CoreV1().Pods(corev1.NamespaceDefault).List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	return list.Items
}

// RunPods creates pods in the default namespace, and waits until every pod there runs.
func (n *Node) RunPods(t testing.TB, manifests string) {
	t.Helper()
	// They are refused until a controller has made the namespace's ServiceAccount.
	testenv.Eventually(t, Patience, func() error {
		_, err := n.Client.CoreV1().ServiceAccounts("default").Get(t.Context(), "default", metav1.GetOptions{})
		return err
	})
	n.Apply(t, manifests)
	testenv.Eventually(t, Patience, func() error {
		for _, pod := range n.Pods(t) {
			if pod.Status.Phase == corev1.PodFailed {
				t.Fatalf("pod %s failed: %s", pod.Name, pod.Status.Message)
			}
			if pod.Status.Phase != corev1.PodRunning {
				return fmt.Errorf("pod %s does not run: %+v", pod.Name, pod.Status)
			}
		}
		return nil
	})
}

// Exec runs a script in the first container of a pod of the default namespace.
func (n *Node) Exec(t testing.TB, pod, script string) {
	t.Helper()
	n.Kubectl(t, "exec", pod, "--", "sh", "-ec", script)
}

// Hold is a script for Busybox that returns once a process in the background holds this many MiB of memory.
func Hold(mebibytes int64) string {
	// dd fills its buffer before it writes, and then waits for a reader that takes only the first byte.
	return fmt.Sprintf(`filled=$(mktemp -u /dev/shm/XXXXXX)
(dd if=/dev/zero bs=%dM count=1 iflag=fullblock | { head -c1; touch $filled; sleep 1000d; }) >/dev/null 2>&1 &
until [ -e $filled ]; do sleep 1; done`, mebibytes)
}
