//go:build e2e && linux

// Package node holds the exporter to a real kubelet, which runs the chart's pod and evicts others.
package node

import (
	"flag"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/realnode"
	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

var all = flag.Bool("all", false, "Run the upgrades and every eviction, and not only the install and the first.")

func TestMain(m *testing.M) { realnode.Main(m) }

// The steps share one node, which takes longer to start than most of them take to run.
func TestOnARealNode(t *testing.T) {
	exporter, chosen := testenv.Build(t, "capacity-exporter"), evictions[:1]
	if *all {
		chosen = evictions
	}
	n := &node{Node: realnode.Start(t, chosen[0].kubelet), exporter: exporter, settings: chosen[0].kubelet}
	step := func(name string, run func(*testing.T)) {
		if !t.Run(name, run) {
			t.FailNow()
		}
	}
	if *all {
		step("the chart installs", func(t *testing.T) { n.install(t) })
		step("the chart upgrades", n.upgrade)
		step("a bad config fails the upgrade", n.upgradeWithABadConfig)
	} else {
		step("the chart installs", func(t *testing.T) { n.install(t, readsKubelets) })
	}
	n.RunPods(t, grower)
	for _, eviction := range chosen {
		step(eviction.name, func(t *testing.T) { n.evict(t, eviction) })
	}
}

type node struct {
	*realnode.Node
	exporter string
	// settings are those that the kubelet runs with.
	settings string
}
