//go:build e2e

package exporter

import (
	"errors"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// pagedLists makes client-go list as it does against a server that cannot stream.
var pagedLists = []string{"KUBE_FEATURE_WatchListClient=false"}

func TestLiveBooksEqualAFreshDumpAfterChurn(t *testing.T) {
	t.Parallel()
	const selector = "--node.selector=cloud.google.com/gke-nodepool in (pool-0,pool-1,pool-2)"
	c := newRandomCluster(t, testenv.StartControlPlane(t), 2, 12)
	c.addPods(t, 300)
	streamed, paged, narrowed := serve(t, nil, c.Kubeconfig), serve(t, pagedLists, c.Kubeconfig), serve(t, nil, c.Kubeconfig, selector)
	check := func() {
		t.Helper()
		streamed.equalsDump(t, c.ControlPlane)
		paged.equalsDump(t, c.ControlPlane)
		narrowed.equalsDump(t, c.ControlPlane, selector)
	}

	// The pods are seen before their nodes.
	testenv.WaitForURL(t, streamed.url+"/-/ready")
	for i := range c.nodeCount {
		c.CreateNodes(t, c.node(i))
	}
	check()
	for range 3 {
		c.churn(t, 100)
		check()
	}

	c.CreatePods(t, fixture.Pod("huge/a", nodeName(1), "cpu=1e3 memory=8Ei", ""), fixture.Pod("huge/b", nodeName(1), "memory=8Ei", ""))
	// Its pods are left behind.
	c.Kubectl(t, "delete", "node", nodeName(0))
	check()
	got := streamed.scrape(t)
	testenv.Must(t, errors.Join(got.lacks(nodeName(0)), got.has(1<<63, "capacity_node_requested{", nodeName(1), `"memory"`),
		got.sourceIs(0, "node_metrics"), got.lacks("capacity_node_usage")))
	wantText(t, streamed.Output(), "metrics-server is not installed")
}
