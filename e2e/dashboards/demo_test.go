//go:build e2e

package dashboards_test

import (
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// east has a name that breaks a query which quotes it carelessly.
const east = `east "1" \ o'clock.*`

var exporterBoards = []string{"cluster", "node", "over-100", "reservations", "headroom", "cost"}

// A node with nothing reserved, no DaemonSet and no usage.
const bareCluster = `
{apiVersion: v1, kind: Node, metadata: {name: bare}, status: {conditions: [{type: Ready, status: "True"}],
  capacity: {cpu: "4", memory: 8Gi, pods: "110"}, allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: web}, status: {phase: Running}, spec: {nodeName: bare,
  containers: [{name: web, resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 12Gi}}}]}}
`

const pressedAndVirtualNodes = `
---
{apiVersion: v1, kind: Node, metadata: {name: pressed}, status: {
  conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "True"}],
  capacity: {cpu: "4", memory: 8Gi, pods: "110"}, allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}}
---
{apiVersion: v1, kind: Node, metadata: {name: virtual, labels: {type: virtual-kubelet}}, status: {
  conditions: [{type: Ready, status: "True"}],
  capacity: {cpu: "1000", memory: 4Ti, pods: "5000"}, allocatable: {cpu: "1000", memory: 4Ti, pods: "5000"}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: burst, name: job}, status: {phase: Running}, spec: {nodeName: virtual,
  containers: [{name: job, resources: {requests: {cpu: "900", memory: 1Ti}}}]}}
`

const unwatchedPools = `
{apiVersion: v1, kind: Node, metadata: {name: cordoned, labels: {agentpool: out}}, spec: {unschedulable: true},
  status: {conditions: [{type: Ready, status: "True"}], capacity: {pods: "110"}, allocatable: {pods: "110"}}}
---
{apiVersion: v1, kind: Node, metadata: {name: single, labels: {agentpool: single}},
  status: {conditions: [{type: Ready, status: "True"}], capacity: {pods: "1"}, allocatable: {pods: "1"}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: web}, spec: {nodeName: single}}
`

const pidPressure = `capacity_node_danger{node="example-general-2",pool="general",level="yes",cause="pid_pressure"}`

// demo is one Prometheus that scrapes the example with no cluster label, and one that several clusters share.
type demo struct {
	alone, shared *testenv.Prometheus
	at            time.Time
}

func TestOnTheDemo(t *testing.T) {
	example, replica := startExporter(t, "--demo", teamFlag), startExporter(t, "--demo", teamFlag)
	clusters := map[string][]string{
		"west": {startExporter(t, "--demo", "--node.selector=cloud.google.com/gke-nodepool=small")},
		"bare": {startExporter(t, "--from-file="+testenv.WriteFile(t, "dump.yaml", bareCluster))},
		"mixed": {
			startExporter(t, "--from-file="+testenv.WriteFile(t, "dump.yaml", bareCluster+pressedAndVirtualNodes)),
		},
		"overfull": {
			startExporter(t, "--from-file="+testenv.WriteFile(t, "dump.yaml", strings.Replace(bareCluster, `cpu: "1"`, `cpu: "5"`, 1))),
		},
		"priced":    {startPricedCluster(t)},
		"unwatched": {startExporter(t, "--from-file="+testenv.WriteFile(t, "dump.yaml", unwatchedPools))},
		"alarmed":   {example, serveHistory(t, time.Now(), past{pidPressure, 0, growing(1, 0)})},
		"at-odds":   {example, serveDissent(t)},
		"lean":      {startExporter(t, "--demo", "--no-collector.node", "--no-collector.namespace")},
		"mid-roll":  {example, startExporter(t, "--demo", "--pool.label=topology.kubernetes.io/zone")},
	}
	// The pool general grew to what the example requests now.
	history := serveHistory(t, time.Now(),
		past{`capacity_pool_requested{pool="general",resource="cpu",unit="core"}`, 2 * day, growing(4.4, 0.4)},
		past{`capacity_pool_requested{pool="general",resource="memory",unit="byte"}`, 2 * day, growing(15136*mi, gi)},
		past{`capacity_pool_requested{pool="general",resource="pods",unit="integer"}`, 2 * day, growing(12, 2)})
	clusters[east] = []string{example, replica, history}
	d := demo{
		alone:  startPrometheus(t, map[string][]string{"": {example, history}}),
		shared: startPrometheus(t, clusters),
		at:     time.Now(),
	}

	t.Run("every query gives data", d.everyQueryGivesData)
	t.Run("so does each of the manual's", d.manualQueriesGiveData)
	t.Run("variables", d.variables)
	t.Run("replicas and other clusters change nothing", d.replicasAndClusters)
	t.Run("replicas that disagree break no join and double no row", d.disagreement)
	t.Run("cluster figures", d.clusterFigures)
	t.Run("node figures", d.nodeFigures)
	t.Run("over 100% figures", d.over100Figures)
	t.Run("reservation figures", d.reservationFigures)
	t.Run("headroom figures", d.headroomFigures)
	t.Run("waste and cost figures", d.costFigures)
	t.Run("without prices", d.withoutPrices)
	t.Run("without metrics-server", d.withoutUsage)
	t.Run("pressure alone, and a virtual node", d.pressedAndVirtual)
	t.Run("every pool is in every graph", d.everyPoolIsInEveryGraph)
	t.Run("a node in danger is never told that there is nothing to fix", d.alarmed)
	t.Run("pools that the alerts leave out", d.unwatched)
	t.Run("without node series", d.withoutNodeSeries)
	t.Run("without the exporter", d.withoutExporter)
}

// onBoard picks, for the Node dashboard, a node that gives every panel something to show.
func onBoard(name string, chosen choices) choices {
	if name == "node" {
		chosen["node"] = []string{"example-general-1"}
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
		"cost":         {"pool": pools},
		"headroom":     {"pool": pools, "resource_pool": {"default", "gpu", "research"}},
	} {
		want["cluster"] = nil
		expect(t, name+" with no cluster label", open(t, d.alone, name, d.at, choices{"pool": {"small"}}).options, want)
		want["cluster"] = []string{
			"alarmed", "at-odds", "bare", east, "lean", "mid-roll", "mixed", "overfull", "priced", "unwatched", "west",
		}
		expect(
			t,
			name+" among clusters",
			open(t, d.shared, name, d.at, choices{"cluster": {east}, "pool": {"small"}}).options,
			want,
		)
	}
}

func (d demo) replicasAndClusters(t *testing.T) {
	for _, name := range exporterBoards {
		want := open(t, d.alone, name, d.at, onBoard(name, choices{})).readAll(t)
		expect(t, name, open(t, d.shared, name, d.at, onBoard(name, choices{"cluster": {east}})).readAll(t), want)
	}
	west := open(t, d.shared, "cluster", d.at, choices{"cluster": {"west"}})
	west.expectStats(t, numbers{"Schedulable nodes": 2})
	west.expectNumbers(t, cpuBars, numbers{"requested": 1370.0 / 1880})
}

// While --pool.label is being changed, each node is in two pools.
func (d demo) disagreement(t *testing.T) {
	for _, name := range exporterBoards {
		open(t, d.shared, name, d.at, onBoard(name, choices{"cluster": {"mid-roll"}})).readAll(t)
	}
	open(t, d.shared, "over-100", d.at, choices{"cluster": {"mid-roll"}}).
		expectStats(t, numbers{"In danger": 1, "Close to it": 1, "Usage over 100%": 6})
	for _, cluster := range []string{"mid-roll", "at-odds"} {
		for name, titles := range map[string][]string{
			"over-100":     {"Usage", promisesTable, evictionTable},
			"cluster":      {"Nodes, as a share of $basis"},
			"reservations": {"Nodes off their policy", "The system on each node, of its reservation"},
			"headroom":     {"How many more pods of a class fit"},
		} {
			alone, v := open(t, d.alone, name, d.at, nil), open(t, d.shared, name, d.at, choices{"cluster": {cluster}})
			for _, title := range titles {
				got, want := v.read(t, v.panel(t, title)).Rows, alone.read(t, alone.panel(t, title)).Rows
				expect(t, cluster+", the rows of "+title, len(got), len(want))
			}
		}
	}
	open(t, d.shared, "over-100", d.at, choices{"cluster": {"at-odds"}}).expectWords(t, "Usage", words{
		"example-general-2 memory: " + why: "The system uses more than is reserved for it.\n" +
			"Find what grew outside the pods, or reserve more.",
	})
}

// serveDissent stands in for a replica whose readings gave other reasons than the example's.
func serveDissent(t *testing.T) (address string) {
	var dissent []past
	for _, series := range []string{
		`capacity_node_over_100{node="example-general-2",pool="general",resource="memory",measure="usage",` +
			`reason="system_over_reservation"}`,
		`capacity_node_reservation_info{node="example-general-4",pool="general",policy="gke",state="older"}`,
		`capacity_class_limited_by{resource_pool="default",class="small",limit="memory"}`,
	} {
		dissent = append(dissent, past{series, 0, growing(1, 0)})
	}
	return serveHistory(t, time.Now(), dissent...)
}

func (d demo) withoutUsage(t *testing.T) {
	bare := choices{"cluster": {"bare"}}
	aboutUsage := regexp.MustCompile(`(?i)usage|system|eviction`)
	saysWhy := regexp.MustCompile(`metrics-server|No usage|Unknown`)
	for _, name := range exporterBoards {
		v := open(t, d.shared, name, d.at, bare)
		v.expectNumbers(t, statusLine, numbers{"Cannot read node_metrics": 2, "Cannot read pod_metrics": 2})
		for _, p := range v.Panels {
			says := p.FieldConfig.Defaults.NoValue
			if len(v.read(t, p).Numbers) == 0 && aboutUsage.MatchString(p.Title) && !saysWhy.MatchString(says) {
				t.Errorf("%s, %s is empty, but says %q", name, p.Title, says)
			}
		}
	}
	cluster := open(t, d.shared, "cluster", d.at, bare)
	cluster.expectStats(t, numbers{"Unschedulable": 0, "Cannot tell": 1})
	cluster.expectAll(t, memoryBars, numbers{"requested": 0.125, "limits": 1.5, "usage": math.NaN()})
	cluster.expectWords(t, "In danger", words{"": "Unknown"})
	cluster.expectWords(t, "Close to it", words{"": "Unknown"})
	cluster.expectWords(t, evictionTable, words{"bare: In danger?": "Unknown", "bare: Memory left": "unknown"})
	cluster.expectWords(t, poolsTable, words{"unpooled: Memory usage": "unknown"})

	open(t, d.shared, "node", d.at, bare).expectAll(t, "CPU, from capacity down to free", numbers{
		"Capacity": 4, "− reserved: nothing": 0, "= Allocatable": 4,
		"− DaemonSets' requests": 0, "− other pods' requests": 1, "= Free": 3,
	})
	over := open(t, d.shared, "over-100", d.at, bare)
	over.expectAll(t, "Usage over 100%", nil)
	over.expectNumbers(t, promisesTable, numbers{"bare memory limit: Of allocatable": 1.5})
}

// The node is under pressure with no usage and no figure over 100%. The virtual node's pod is in no sum.
func (d demo) pressedAndVirtual(t *testing.T) {
	mixed := choices{"cluster": {"mixed"}}
	cluster, over := open(t, d.shared, "cluster", d.at, mixed), open(t, d.shared, "over-100", d.at, mixed)
	for _, v := range []*view{cluster, over} {
		v.expectStats(t, numbers{"In danger": 1, "Cannot tell": 1})
		expect(t, evictionTable, v.read(t, v.panel(t, evictionTable)).Rows, []string{"pressed", "bare"})
	}
	over.expectWords(t, "Usage", words{"pressed memory: In danger?": "Yes: disk pressure"})
	cluster.expectStats(t, numbers{"Virtual nodes": 1, "Schedulable nodes": 2, "CPU free": 3 + 4})
	cluster.expectNumbers(t, cpuBars, numbers{"requested": 1.0 / 8})
	for title, want := range map[string][]string{
		"Nodes, as a share of $basis": {"bare", "pressed"}, "Namespaces that hold a pool": {"default unpooled"},
	} {
		expect(t, title, cluster.read(t, cluster.panel(t, title)).Rows, want)
	}
}

// The node's reason for over 100% is the harmless one.
func (d demo) alarmed(t *testing.T) {
	open(t, d.shared, "over-100", d.at, choices{"cluster": {"alarmed"}}).expectWords(t, "Usage", words{
		"example-general-2 memory: " + why: "The percent is harmless, but the node is at risk.\n" +
			"Run capacity-exporter explain on this node.",
	})
}

func (d demo) unwatched(t *testing.T) {
	open(t, d.shared, "cluster", d.at, choices{"cluster": {"unwatched"}}).expectWords(t, poolsTable, words{
		"out: Nodes it can add": "may autoscale", "single: Nodes it can add": "may autoscale",
	})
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
	expect(t, "empty panels", empty, []string{
		"Cannot tell", "Close to it", "In danger", "Namespaces that hold a pool",
		"Nodes and eviction", "Nodes, as a share of $basis", "Virtual nodes",
	})
	open(t, d.shared, "over-100", d.at, lean).expectAll(t, "In danger", nil)
}

// Unknown is not zero, and the status line says so itself, for Grafana would leave that panel blank.
func (d demo) withoutExporter(t *testing.T) {
	for _, name := range exporterBoards {
		for title, s := range open(t, d.shared, name, d.at, choices{"cluster": {"gone"}}).readAll(t) {
			var want []string
			if title == statusLine {
				want = []string{
					"Nothing from capacity-exporter: check the data source, the cluster, " +
						"and that Prometheus scrapes it",
				}
			}
			expect(t, name+", "+title, slices.Collect(maps.Keys(s.Numbers)), want)
		}
	}
}

func (d demo) manualQueriesGiveData(t *testing.T) {
	page, err := os.ReadFile("../../docs/dashboards.md")
	testenv.Must(t, err)
	queries := regexp.MustCompile("(?s)```promql\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(queries) == 0 {
		t.Error("the manual has no queries")
	}
	for _, query := range queries {
		if got, err := d.alone.Query(query[1]); err != nil || len(got) == 0 {
			t.Errorf("%s gives %v (%v)", query[1], got, err)
		}
	}
}
