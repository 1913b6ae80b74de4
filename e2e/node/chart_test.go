//go:build e2e && linux

package node

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/realnode"
	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// release is the name of the chart's release, and of its namespace.
const release = "capacity-exporter"

func (n *node) helm(t *testing.T, verb string, flags ...string) testenv.Result {
	t.Helper()
	chart := filepath.Join(testenv.Root(), "deploy", "helm", "capacity-exporter")
	return testenv.Run(t, "", testenv.Tool(t, "helm"), append([]string{
		verb, release, chart, "--namespace=" + release, "--kubeconfig=" + n.Kubeconfig,
		"--set=image.repository=test.invalid/capacity-exporter,image.tag=test",
		"--set=livenessProbe.failureThreshold=60", // on a busy host, the emulated pod can take a minute to listen
		"--wait", "--timeout=" + realnode.Patience.String(),
	}, flags...)...)
}

func (n *node) install(t *testing.T, flags ...string) {
	n.ImportExporter(t, "test.invalid/capacity-exporter", "test")
	n.Kubectl(t, "create", "namespace", release)
	n.Kubectl(t, "label", "namespace", release, "pod-security.kubernetes.io/enforce=restricted")
	n.helm(t, "install", flags...).OK(t)
	n.waitForSeries(t, `capacity_node_requested{node="vm1",pool="unpooled",resource="pods",unit="integer"} 1`)
}

// readsKubelets gives the pod the least rights with which the kubelet answers it.
const readsKubelets = "--set=kubeletConfigz.enabled=true,kubeletStats.enabled=true,extraArgs={--usage.interval=20s}"

func (n *node) upgrade(t *testing.T) {
	n.helm(t, "upgrade", readsKubelets).OK(t)
	n.waitForSeries(t, `source_up{source="kubelet_configz"} 1`, `source_up{source="kubelet_stats"} 1`)
}

func (n *node) upgradeWithABadConfig(t *testing.T) {
	running := n.exporterPods(t)[0].Name
	if got := n.helm(t, "upgrade", readsKubelets, "--set=config.nodePols=a", "--timeout=20s"); got.ExitCode == 0 {
		t.Errorf("the upgrade passed: %s", got.Stdout)
	}
	// A slow pod would have failed it too, so see that this one could never have become Ready.
	testenv.Eventually(t, realnode.Patience, func() error {
		pods := n.exporterPods(t)
		if !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Name == running }) {
			t.Fatal("the pod with the good config is gone")
		}
		for _, pod := range pods {
			for _, status := range pod.Status.ContainerStatuses {
				if ended := status.LastTerminationState.Terminated; ended != nil && strings.Contains(ended.Message, "nodePols") {
					return nil
				}
			}
		}
		return errors.New("no pod has ended with the name of the misspelt key")
	})
	n.upgrade(t)
}

func (n *node) exporterPods(t *testing.T) []corev1.Pod {
	t.Helper()
	list, err := n.Client.CoreV1().Pods(release).List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

// waitForSeries scrapes the chart's pod from the node until /metrics holds each of these texts.
func (n *node) waitForSeries(t *testing.T, texts ...string) {
	t.Helper()
	testenv.Eventually(t, realnode.Patience, func() error {
		pods := n.exporterPods(t)
		if len(pods) != 1 {
			return fmt.Errorf("the release has %d pods", len(pods))
		}
		metrics := n.Shell(t, "sleep 3; wget -qO- http://"+pods[0].Status.PodIP+":9847/metrics || true")
		for _, text := range texts {
			if !strings.Contains(metrics, text) {
				return fmt.Errorf("%s is not in:\n%s", text, withoutComments(metrics))
			}
		}
		return nil
	})
}

func withoutComments(metrics string) string {
	isComment := func(line string) bool { return strings.HasPrefix(line, "#") }
	return strings.Join(slices.DeleteFunc(strings.Split(metrics, "\n"), isComment), "\n")
}
