//go:build e2e

package dashboards_test

import (
	"maps"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// east has a name that breaks a query which quotes it carelessly.
const east = `east "1" \ o'clock.*`

var exporterBoards = []string{"cluster", "node", "over-100", "reservations", "headroom"}

// A node with nothing reserved, no DaemonSet and no usage.
const bareCluster = `
{apiVersion: v1, kind: Node, metadata: {name: bare}, status: {conditions: [{type: Ready, status: "True"}],
  capacity: {cpu: "4", memory: 8Gi, pods: "110"}, allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: web}, status: {phase: Running}, spec: {nodeName: bare,
  containers: [{name: web, resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 12Gi}}}]}}
`

// demo is one Prometheus that scrapes the example with no cluster label, and one that several clusters share.
type demo struct {
	alone, shared *testenv.Prometheus
	at            time.Time
}

func TestOnTheDemo(t *testing.T) {
	example, replica := startExporter(t, "--demo"), startExporter(t, "--demo")
	clusters := map[string][]string{
		"west":     {startExporter(t, "--demo", "--node.selector=cloud.google.com/gke-nodepool=small")},
		"bare":     {startExporter(t, "--from-file="+testenv.WriteFile(t, "dump.yaml", bareCluster))},
		"lean":     {startExporter(t, "--demo", "--no-collector.node", "--no-collector.namespace")},
		"mid-roll": {example, startExporter(t, "--demo", "--pool.label=topology.kubernetes.io/zone")},
	}
	// The pool general grew to what the example requests now.
	history := serveHistory(t, time.Now(),
		past{`capacity_pool_requested{pool="general",resource="cpu",unit="core"}`, 2 * day, growing(4.4, 0.4)},
		past{`capacity_pool_requested{pool="general",resource="memory",unit="byte"}`, 2 * day, growing(15136*mi, gi)},
		past{`capacity_pool_requested{pool="general",resource="pods",unit="integer"}`, 2 * day, growing(12, 2)})
	clusters[east] = []string{example, replica, history}
	d := demo{alone: startPrometheus(t, map[string][]string{"": {example, history}}), shared: startPrometheus(t, clusters), at: time.Now()}

	t.Run("every query gives data", d.everyQueryGivesData)
	t.Run("variables", d.variables)
	t.Run("replicas and other clusters change nothing", d.replicasAndClusters)
	t.Run("replicas that disagree break no join", d.disagreement)
	t.Run("cluster figures", d.clusterFigures)
	t.Run("node figures", d.nodeFigures)
	t.Run("over 100% figures", d.over100Figures)
	t.Run("reservation figures", d.reservationFigures)
	t.Run("headroom figures", d.headroomFigures)
	t.Run("without metrics-server", d.withoutUsage)
	t.Run("without node series", d.withoutNodeSeries)
	t.Run("without the exporter", d.withoutExporter)
}

// onBoard picks, for the Node dashboard, a node that gives every panel something to show.
func onBoard(name string, chosen choices) choices {
	if name == "node" {
		chosen["node"] = []string{"example-general-2"}
	}
	return chosen
}

func (d demo) everyQueryGivesData(t *testing.T) {
	for _, name := range exporterBoards {
		for _, basis := range []string{"allocatable", "capacity"} {
			t.Run(name+" of "+basis, func(t *testing.T) {
				open(t, d.alone, name, d.at, onBoard(name, choices{"basis": {basis}})).expectData(t)
			})
		}
	}
}

func (d demo) variables(t *testing.T) {
	pools := []string{"batch", "control-plane", "general", "gpu", "legacy", "notebooks", "small", "unpooled"}
	small := []string{"example-small-1", "example-small-2"}
	for name, want := range map[string]choices{
		"cluster":      {"pool": pools},
		"node":         {"pool": pools, "node": small},
		"over-100":     {"pool": pools, "node": small},
		"reservations": {"pool": pools},
		"headroom":     {"pool": pools, "resource_pool": {"default", "gpu", "research"}},
	} {
		want["cluster"] = nil
		expect(t, name+" with no cluster label", open(t, d.alone, name, d.at, choices{"pool": {"small"}}).options, want)
		want["cluster"] = []string{"bare", east, "lean", "mid-roll", "west"}
		expect(t, name+" among clusters", open(t, d.shared, name, d.at, choices{"cluster": {east}, "pool": {"small"}}).options, want)
	}
}

func (d demo) replicasAndClusters(t *testing.T) {
	for _, name := range exporterBoards {
		want := open(t, d.alone, name, d.at, onBoard(name, choices{})).readAll(t)
		expect(t, name, open(t, d.shared, name, d.at, onBoard(name, choices{"cluster": {east}})).readAll(t), want)
	}
	open(t, d.shared, "cluster", d.at, choices{"cluster": {"west"}}).expectStats(t, numbers{"Schedulable nodes": 2, "CPU requested": 1370.0 / 1880})
}

// While --pool.label is being changed, each node is in two pools.
func (d demo) disagreement(t *testing.T) {
	for _, name := range exporterBoards {
		open(t, d.shared, name, d.at, onBoard(name, choices{"cluster": {"mid-roll"}})).readAll(t)
	}
	open(t, d.shared, "over-100", d.at, choices{"cluster": {"mid-roll"}}).expectStats(t, numbers{"In danger": 2, "Over: usage": 6})
}

func (d demo) withoutUsage(t *testing.T) {
	bare := choices{"cluster": {"bare"}}
	for _, name := range exporterBoards {
		v := open(t, d.shared, name, d.at, bare)
		v.expectNumbers(t, "Status", numbers{"Cannot read node_metrics": 2, "Cannot read pod_metrics": 2})
		for _, p := range v.Panels {
			if p.Type == "text" || p.Type == "row" || len(v.read(t, p).Numbers) > 0 {
				continue
			}
			if regexp.MustCompile(`(?i)usage|system|eviction`).MatchString(p.Title) && !regexp.MustCompile(`metrics-server|no usage`).MatchString(p.FieldConfig.Defaults.NoValue) {
				t.Errorf("%s, %s is empty, but says %q", name, p.Title, p.FieldConfig.Defaults.NoValue)
			}
		}
	}
	cluster, node, over := open(t, d.shared, "cluster", d.at, bare), open(t, d.shared, "node", d.at, bare), open(t, d.shared, "over-100", d.at, bare)
	cluster.expectStats(t, numbers{"CPU requested": 0.25, "Memory limits": 1.5, "Unschedulable pods": 0})
	cluster.expectAll(t, "Memory usage", nil)
	node.expectAll(t, "CPU", numbers{
		"Capacity": 4, "− reserved: nothing": 0, "= Allocatable": 4, "− DaemonSets' requests": 0, "− other pods' requests": 1, "= Free": 3,
	})
	over.expectAll(t, "Over: usage", nil)
	const row = "bare memory limit limits_overcommitted: "
	over.expectWords(t, "Limits over allocatable", words{row + "In danger?": "Unknown: no pressure", row + "Until eviction": "unknown"})
}

func (d demo) withoutNodeSeries(t *testing.T) {
	lean := choices{"cluster": {"lean"}}
	cluster := open(t, d.shared, "cluster", d.at, lean)
	expect(t, "pools", len(cluster.options["pool"]), 8)
	var empty []string
	for title, s := range cluster.readAll(t) {
		if len(s.Numbers) == 0 {
			empty = append(empty, title)
		}
	}
	slices.Sort(empty)
	expect(t, "empty panels", empty, []string{"Days until full", "Fullest nodes, of $basis", "Namespaces that hold a pool"})
	open(t, d.shared, "over-100", d.at, lean).expectAll(t, "In danger", nil)
}

// Unknown is not zero, and Status says so itself, for Grafana would leave that panel blank.
func (d demo) withoutExporter(t *testing.T) {
	for _, name := range exporterBoards {
		for title, s := range open(t, d.shared, name, d.at, choices{"cluster": {"gone"}}).readAll(t) {
			var want []string
			if title == "Status" {
				want = []string{"Nothing from capacity-exporter: check the data source, the cluster, and that Prometheus scrapes it"}
			}
			expect(t, name+", "+title, slices.Collect(maps.Keys(s.Numbers)), want)
		}
	}
}
