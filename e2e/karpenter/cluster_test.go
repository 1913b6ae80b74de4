//go:build e2e && linux

package karpenter_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/realnode"
	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// Karpenter listens on every interface, so the tests have a network namespace of their own.
func TestMain(m *testing.M) {
	if flag.Parse(); *questions == 0 {
		os.Exit(m.Run())
	}
	realnode.Main(m)
}

// everyNode is what each cluster starts with.
const everyNode = `
apiVersion: karpenter.kwok.sh/v1alpha1
kind: KWOKNodeClass
metadata: {name: default}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: kube-system}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      tolerations: [{operator: Exists}]
      containers: [{name: main, image: none, resources: {requests: {cpu: 200m, memory: 256Mi}}}]
`

// cluster is a real control plane, scheduler and Karpenter, whose KWOK provider makes Node objects and no machines.
type cluster struct {
	*testenv.ControlPlane
	// capacities has each machine type's.
	capacities map[string]corev1.ResourceList
}

func startCluster(t *testing.T) *cluster {
	realnode.EnableLoopback(t)
	module := strings.TrimSpace(testenv.Run(t, "", "go", "list", "-C", filepath.Join(testenv.Root(), "tools", "karpenter"),
		"-m", "-f", "{{.Dir}}", "sigs.k8s.io/karpenter").OK(t))
	c := &cluster{ControlPlane: testenv.StartControlPlane(t), capacities: map[string]corev1.ResourceList{}}
	var types []struct {
		Name      string
		Resources corev1.ResourceList
	}
	list, err := os.ReadFile(filepath.Join(module, "kwok", "cloudprovider", "instance_types.json"))
	testenv.Must(t, err)
	testenv.Must(t, json.Unmarshal(list, &types))
	for _, one := range types {
		c.capacities[one.Name] = one.Resources
	}
	c.Kubectl(t, "create", "-f", filepath.Join(module, "pkg", "apis", "crds"), "-f", filepath.Join(module, "kwok", "apis", "crds"))
	c.Kubectl(t, "wait", "--for=condition=Established", "crd", "--all")
	c.Apply(t, everyNode)
	c.StartScheduler(t)
	c.StartControllers(t, "deployment-controller", "replicaset-controller", "daemonset-controller")
	testenv.StartWithEnv(t, []string{"KUBECONFIG=" + c.Kubeconfig, "SYSTEM_NAMESPACE=kube-system"}, testenv.Tool(t, "karpenter"),
		"--disable-leader-election", "--metrics-port=0", "--health-probe-port=0", "--log-level=error")
	go c.actAsKubelets(t.Context())
	return c
}

// actAsKubelets gives each new node its type's true size, without which Karpenter would miscount its limits.
func (c *cluster) actAsKubelets(ctx context.Context) {
	go func() {
		for ; ctx.Err() == nil; time.Sleep(time.Second) {
			if pods, err := c.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{}); err == nil {
				c.ActAsKubelets(ctx, pods.Items)
			}
		}
	}()
	for ctx.Err() == nil {
		events, err := c.Client.CoreV1().Nodes().Watch(ctx, metav1.ListOptions{})
		if err != nil {
			time.Sleep(time.Second)
			continue
		}
		for event := range events.ResultChan() {
			if node, isNode := event.Object.(*corev1.Node); isNode && len(node.Status.Conditions) == 0 {
				capacity := c.capacities[node.Labels[corev1.LabelInstanceTypeStable]]
				node.Status.Capacity, node.Status.Allocatable = capacity, capacity.DeepCopy()
				// This is what the provider tells Karpenter that it holds back.
				for name, reserved := range map[corev1.ResourceName]string{"cpu": "100m", "memory": "10Mi"} {
					left := node.Status.Allocatable[name]
					left.Sub(resource.MustParse(reserved))
					node.Status.Allocatable[name] = left
				}
				node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
				// After a conflict another event follows.
				_, _ = c.Client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
			}
		}
	}
}

// bound counts, by namespace, the pods that have a node and are not ending.
func (c *cluster) bound(t *testing.T) map[string]int {
	pods, err := c.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	counts := map[string]int{}
	for _, pod := range pods.Items {
		if pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil {
			counts[pod.Namespace]++
		}
	}
	return counts
}

func (c *cluster) nodes(t *testing.T, selector string) []corev1.Node {
	nodes, err := c.Client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{LabelSelector: selector})
	testenv.Must(t, err)
	return nodes.Items
}

// settle waits until no node has come and no pod has been bound for so long.
func (c *cluster) settle(t *testing.T, quiet time.Duration) {
	last, since := "", time.Now()
	testenv.Eventually(t, 15*time.Minute, func() error {
		if now := fmt.Sprint(c.bound(t), len(c.nodes(t, ""))); now != last {
			last, since = now, time.Now()
		}
		if time.Since(since) < quiet {
			return fmt.Errorf("the cluster still changes: %s", last)
		}
		return nil
	})
}
