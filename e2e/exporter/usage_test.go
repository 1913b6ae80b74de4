//go:build e2e

package exporter

import (
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// meteredCluster has two nodes of 1000Mi that use 100Mi and 300Mi, read by the real metrics-server.
type meteredCluster struct {
	*testenv.ControlPlane
	*exporter
	metricsServer *testenv.Process
	kubelets      [2]*testenv.Kubelet
}

func usageOfNode(i int) testenv.Usage {
	return testenv.Usage{NanoCores: 1e8, Bytes: int64(100+200*i) * mi}
}

func startMeteredCluster(t *testing.T) *meteredCluster {
	c := &meteredCluster{ControlPlane: testenv.StartControlPlane(t)}
	for i := range c.kubelets {
		node := fixture.Node(nodeName(i), "", "cpu=2 memory=1000Mi pods=9", "")
		c.kubelets[i] = c.StartKubelet(t, node, usageOfNode(i))
		c.kubelets[i].SetPodUsage("web", nodeName(i), testenv.Usage{NanoCores: 1e6, Bytes: 10 * mi})
		c.CreateNodes(t, node)
		c.CreatePods(t, fixture.Pod("web/"+nodeName(i), nodeName(i), "memory=50Mi", ""))
	}
	c.metricsServer = c.StartMetricsServer(t)
	c.exporter = serve(t, nil, c.Kubeconfig, "--max-staleness=35s", "--usage.timeout=2s")
	c.recovered(t)
	return c
}

func (c *meteredCluster) recovered(t *testing.T) {
	t.Helper()
	c.until(t, func(s series) error {
		return errors.Join(s.sourceIs(1, "node_metrics"), s.sourceIs(1, "pod_metrics"),
			s.has(400*mi, "capacity_pool_usage{", `"memory"`), s.has(20*mi, "capacity_pool_pod_usage{", `"memory"`))
	})
	c.equalsDump(t, c.ControlPlane)
}

// losesUsage waits for both sources to go down and for the last readings to be dropped, while all else is served.
func (c *meteredCluster) losesUsage(t *testing.T) {
	t.Helper()
	c.until(t, func(s series) error {
		return errors.Join(s.sourceIs(0, "node_metrics"), s.sourceIs(0, "pod_metrics"), s.lacks("usage"))
	})
	c.equalsDump(t, c.ControlPlane)
}

func TestMetricsServerSlowAndDown(t *testing.T) {
	t.Parallel()
	c := startMeteredCluster(t)

	c.metricsServer.Signal(syscall.SIGSTOP)
	blip := c.until(t, func(s series) error { return s.sourceIs(0, "node_metrics") })
	testenv.Must(t, blip.has(400*mi, "capacity_pool_usage{", `"memory"`))
	wantText(t, c.Output(), "the server sent nothing for 2s")
	c.metricsServer.Signal(syscall.SIGCONT)
	c.recovered(t)

	c.metricsServer.Kill()
	c.losesUsage(t)
	c.metricsServer.Restart()
	c.recovered(t)
}

func TestMetricsServerPartialAndFrozen(t *testing.T) {
	t.Parallel()
	c := startMeteredCluster(t)

	c.kubelets[1].SetUsage(testenv.Usage{})
	partial := c.until(t, func(s series) error { return s.lacks("capacity_node_usage", nodeName(1)) })
	testenv.Must(t, errors.Join(
		// 100Mi of the one node that reported, not of both.
		partial.has(0.1, "capacity_pool_usage_ratio{", `"memory"`, `"allocatable"`),
		partial.sourceIs(1, "node_metrics"),
		partial.has(1, fmt.Sprintf("capacity_exporter_source_missing_objects{source=%q}", "node_metrics"))))
	c.kubelets[1].SetUsage(usageOfNode(1))
	c.recovered(t)

	for _, kubelet := range c.kubelets {
		kubelet.FreezeAt(time.Now())
	}
	c.losesUsage(t)
	wantText(t, c.Output(), "have stopped advancing")
	for _, kubelet := range c.kubelets {
		kubelet.FreezeAt(time.Time{})
	}
	c.recovered(t)
}
