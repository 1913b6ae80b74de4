//go:build e2e

package dashboards_test

import (
	"math"
	"testing"
)

// Every figure here is worked out from the objects in internal/source/demo.
// Each node also has an agent: 100m and 200Mi, limited to 400Mi.
const (
	ki = 1024.0
	mi = 1024 * ki
	gi = 1024 * mi

	generalCapacity, generalAllocatable = 7658196 * ki, 5778132 * ki
	generalPool                         = 4*generalAllocatable - 512*mi
	m5aAllocatable                      = 15148020 * ki
	legacyAllocatable                   = 28362636 * ki

	// The terms are the pools general, small, batch, gpu, legacy, control-plane, unpooled and notebooks.
	cpuCapacity    = 8.0 + 4 + 8 + 96 + 16 + 2 + 16 + 12
	cpuAllocatable = 4*1.93 + 2*0.94 + 2*3.92 + 2*47.81 + 2*7.82 + 2 + 15 + 3*3.92
	cpuRequested   = 4 + 1.17 + 4.8 + 40 + 4 + 0.35 + 8 + 7.5 + 17*0.1
	cpuLimits      = 3.832 + 0.5 + 0 + 0 + 4 + 0 + 0 + 0
	cpuUsage       = 3.04 + 1.673 + 4.515 + 36.6 + 1.35 + 2.35 + 6.1 + 2.97

	memoryCapacity = 4*generalCapacity + (2*2024160+2*16164852+2*195710808+2*32863116+4023192)*ki +
		64*gi + 3*16164852*ki
	memoryAllocatable = generalPool + 2*1397472*ki + 2*m5aAllocatable + 2*192711512*ki + 2*legacyAllocatable +
		3920792*ki + 57868*mi + 3*m5aAllocatable
	memoryRequested = 14*gi + 928*mi + 13*gi + 192*gi + 16*gi + 100*mi + 48*gi + 29*gi + 17*200*mi
	memoryLimits    = 19*gi + 1536*mi + 15*gi + 192*gi + 16*gi + 0 + 0 + 29*gi + 17*400*mi
	memoryUsage     = 19400*mi + 1870*mi + 11816*mi + 159*gi + 13*gi + 2700*mi + 61004*mi + 17400*mi
)

const (
	cpuBars, memoryBars = "CPU, of $basis", "Memory, of $basis"
	poolsTable          = "Pools, as a share of $basis"
	evictionTable       = "Nodes and eviction"
	promisesTable       = "Requests or limits over 100%"
	picture             = "Pods + system, against allocatable + reserved"
	why                 = "Why, and the next step"
)

func (d demo) clusterFigures(t *testing.T) {
	v := open(t, d.alone, "cluster", d.at, nil)
	v.expectAll(t, statusLine, numbers{"Example cluster: these figures are made up": 1})
	// legacy-2 is not Ready and has no usage; batch-2 is cordoned.
	v.expectAll(t, cpuBars, numbers{
		"requested": cpuRequested / cpuAllocatable, "limits": cpuLimits / cpuAllocatable,
		"usage": cpuUsage / (cpuAllocatable - 7.82),
	})
	v.expectAll(t, memoryBars, numbers{
		"requested": memoryRequested / memoryAllocatable, "limits": memoryLimits / memoryAllocatable,
		"usage": memoryUsage / (memoryAllocatable - legacyAllocatable),
	})
	v.expectStats(t, numbers{
		"CPU free": cpuAllocatable - cpuRequested - (7.82 - 0.1) - (3.92 - 1.1),
		"Memory free": memoryAllocatable - memoryRequested - (legacyAllocatable - 200*mi) -
			(m5aAllocatable - 3*gi - 200*mi),
		"Schedulable nodes": 15, "Cordoned or not ready": 2, "Unschedulable": 1, "Virtual nodes": 0,
		"Spare nodes": 1, // one of general
		// legacy-2 is not Ready. general-4's threshold is unknown, but it has room whatever that is.
		"In danger": 1, "Close to it": 1, "Cannot tell": 1,
	})
	v.expectRows(t, evictionTable,
		"example-database-1", "example-general-3", "example-legacy-2", "example-general-2")
	v.expectNumbers(t, poolsTable, numbers{
		"general: Nodes": 4, "general: CPU requested": 4.4 / 7.72, "general: Pod slots": 12.0 / 440, "batch: Out": 1,
		"batch: Nodes it can add": 3,
	})
	v.expectWords(t, poolsTable, words{
		"unpooled: Nodes it can add": "fixed size", "general: Nodes it can add": "may autoscale",
	})
	v.expectNumbers(t, "Free room", numbers{"batch: CPU free": 0.02, "general: Spare nodes": 1})
	v.expectNumbers(t, "Storage, huge pages and devices", numbers{
		"gpu nvidia.com/gpu: Requested": 6.0 / 7, "gpu nvidia.com/gpu: Devices free": 2,
	})
	v.expectNumbers(t, "CPU requested, of $basis", numbers{"small": 1.37 / 1.88})
	v.expectNumbers(t, "Days until full", numbers{
		"general: CPU": (7.72 - 4.4) / 0.4, "general: Memory": (generalPool - 15136*mi) / gi,
		"general: Pod slots": (440 - 12) / 2,
	})
	// Too few of batch-1's pods reported, and one of legacy's two nodes did not.
	v.expectNumbers(t, "Peak usage", numbers{
		"batch: CPU peak": 4.515, "batch: CPU, of requests": 4.515 / 5, "batch: Measured": 1, "legacy: Measured": 0.5,
	})
	v.expectRows(t, "Nodes, as a share of $basis", "example-batch-1")
	v.expectNumbers(t, "Nodes, as a share of $basis", numbers{"example-batch-1: CPU requested": 3.9 / 3.92})
	v.expectNumbers(t, "Namespaces that hold a pool", numbers{
		"ml gpu: CPU share": 40 / 95.62, "shop general: CPU requested": 3,
	})
	v.expectNumbers(t, "Pending demand", numbers{
		"ml unschedulable: CPU": 16, "ml unschedulable: Devices": 4, "data gated: Memory": 4 * gi,
	})

	v = open(t, d.alone, "cluster", d.at, choices{"basis": {"capacity"}})
	v.expectNumbers(t, cpuBars, numbers{"requested": cpuRequested / cpuCapacity, "usage": cpuUsage / (cpuCapacity - 8)})
	v.expectNumbers(t, memoryBars, numbers{"limits": memoryLimits / memoryCapacity})

	v = open(t, d.alone, "cluster", d.at, choices{"pool": {"general", "small"}})
	v.expectNumbers(t, cpuBars, numbers{"requested": (4.4 + 1.37) / (7.72 + 1.88)})
	v.expectStats(t, numbers{"Schedulable nodes": 6, "In danger": 0})
	v = open(t, d.alone, "cluster", d.at, choices{"pool": {"legacy"}})
	v.expectWords(t, "In danger", words{"": "0 known"})
}

// Grafana colours a series by its place, so a pool with no value must keep its own.
func (d demo) everyPoolIsInEveryGraph(t *testing.T) {
	v := open(t, d.alone, "reservations", d.at, nil)
	for title, without := range map[string]string{
		"Memory drift by pool": "unpooled", "System memory, of its reservation": "control-plane",
	} {
		expect(t, title, len(v.read(t, v.panel(t, title)).Numbers), 8)
		v.expectNumbers(t, title, numbers{without: math.NaN()})
	}
}

func (d demo) nodeFigures(t *testing.T) {
	v := open(t, d.alone, "node", d.at, choices{"node": {"example-general-2"}})
	v.expectNumbers(t, memoryBars, numbers{
		"usage": 6200 * mi / generalAllocatable, "requested": 5320 * mi / generalAllocatable,
	})
	v.expectNumbers(t, cpuBars, numbers{"limits": 0.666 / 1.93})
	v.expectStats(t, numbers{"Memory left": generalAllocatable - 5100*mi, "In service": 1})
	v.expectWords(t, "In danger?", words{"": "No"})
	v.expectAll(t, "Pool {{what}}", numbers{"Pool general · n1-standard-2 · zone-b · v1.33.5-gke.1200000": 1})
	v.expectAll(t, "Memory over time", numbers{
		"Requested": 5320 * mi, "Limits": 5520 * mi, "Usage": 6200 * mi, "Pods' usage": 5100 * mi,
		"Allocatable": generalAllocatable, "Capacity": generalCapacity,
	})

	v = open(t, d.alone, "node", d.at, choices{"node": {"example-database-1"}, "basis": {"capacity"}})
	v.expectNumbers(t, memoryBars, numbers{"usage": 61004.0 / 65536})
	v.expectStats(t, numbers{"Memory left": -64 * mi})
	v.expectAll(t, "Memory, from capacity down to free", numbers{
		"Capacity": 64 * gi, "− reserved: kube": 2 * gi, "− reserved: system": gi, "− reserved: eviction": 500 * mi,
		"− reserved: hugepages": 4 * gi, "= Allocatable": 57868 * mi,
		"− DaemonSets' requests": 200 * mi, "− other pods' requests": 48 * gi, "= Free": 8516 * mi,
	})
	v = open(t, d.alone, "node", d.at, choices{"node": {"example-batch-2"}})
	v.expectNumbers(t, "CPU, from capacity down to free", numbers{"− takes no pods": 3.92 - 1.1, "= Free": 0})
	v = open(t, d.shared, "node", d.at, choices{"cluster": {"overfull"}})
	v.expectNumbers(t, "CPU, from capacity down to free", numbers{"+ past allocatable": 1, "= Free": 0})
}

func (d demo) over100Figures(t *testing.T) {
	v := open(t, d.alone, "over-100", d.at, nil)
	v.expectStats(t, numbers{
		"In danger": 1, "Close to it": 1, "Cannot tell": 1,
		"Usage over 100%": 6, "Requests over 100%": 1, "Limits over 100%": 2,
	})
	const (
		counted = "example-general-2 memory"
		system  = "example-general-3 memory"
		pods    = "example-database-1 memory"
		unsplit = "example-batch-1 cpu"
		gpu     = "example-gpu-2 nvidia.com/gpu requested"
	)
	v.expectRows(t, "Usage", pods, system, "example-small-2 cpu", "example-control-plane-1 cpu", counted, unsplit)
	v.expectNumbers(t, "Usage", numbers{
		counted + ": Of allocatable": 6200 * mi / generalAllocatable,
		counted + ": Of capacity":    6200 * mi / generalCapacity,
	})
	// With capacity at 840: general-2 has 5643Mi allocatable, 6200Mi used and 5100Mi of pods, of 7479Mi.
	// batch-1 has 3.92 cores allocatable and 3.975 used, of 4, and its pods' usage is unknown.
	pictures := v.read(t, v.panel(t, "Usage")).Numbers
	expect(t, "the picture of "+counted, int64(pictures[counted+": "+picture]), 1_634_696_1573)
	expect(t, "the picture of "+unsplit, int64(pictures[unsplit+": "+picture]), 1_823_835_0000)
	v.expectWords(t, "Usage", words{
		counted + ": In danger?": "No", system + ": In danger?": "Close to eviction",
		pods + ": In danger?": "Yes: memory pressure",
		counted + ": " + why: "Usage counts the system, but allocatable does not.\n" +
			"Nothing to fix: read the percent of capacity.",
	})
	v.expectNumbers(t, evictionTable, numbers{"example-general-3: Memory left": generalCapacity - 7300*mi})
	v.expectNumbers(t, "Memory: pods + system = usage", numbers{
		"example-general-2: Pods": 5100 * mi, "example-general-2: + System": 1100 * mi,
		"example-general-2: = Usage": 6200 * mi, "example-general-2: Allocatable": generalAllocatable,
		"example-general-2: + Reserved": 1836 * mi, "example-general-2: = Capacity": generalCapacity,
		"example-general-3: System, of its part": 2200.0 / 1736,
	})
	v.expectRows(t, promisesTable, gpu)
	v.expectNumbers(t, promisesTable, numbers{
		gpu + ": Of allocatable": 4.0 / 3, "example-general-1 cpu limit: Of allocatable": 2.166 / 1.93,
	})
	for _, title := range []string{"Usage", promisesTable} {
		s := v.read(t, v.panel(t, title))
		for _, row := range s.Rows {
			if s.Words[row+": "+why] == "" {
				t.Errorf("%s has no sentence for %s", title, row)
			}
		}
	}
	v.expectAll(t, "Nodes with usage or requests over 100%, by reason", numbers{
		"system_usage_counted": 1, "system_over_reservation": 1, "pods_over_allocatable": 2, "usage_in_reserved": 1,
		"over_capacity": 1, "requests_over_allocatable": 1,
	})
	open(t, d.alone, "over-100", d.at, choices{"node": {"example-general-1"}}).
		expectStats(t, numbers{"In danger": 0, "Cannot tell": 0, "Usage over 100%": 0})
}

func (d demo) reservationFigures(t *testing.T) {
	v := open(t, d.alone, "reservations", d.at, nil)
	v.expectStats(t, numbers{
		"CPU reserved":        cpuCapacity - cpuAllocatable,
		"CPU, of capacity":    1 - cpuAllocatable/cpuCapacity,
		"Memory reserved":     memoryCapacity - memoryAllocatable,
		"Memory, of capacity": 1 - memoryAllocatable/memoryCapacity,
	})
	v.expectNumbers(t, "What each pool holds back", numbers{
		"small: CPU, of capacity": 0.53, "gpu: Unhealthy devices": 1, "general: Nodes off policy": 1,
		"general: System memory, of its part": 2200.0 / 1736,
	})
	v.expectNumbers(
		t,
		"Memory reserved, by part",
		numbers{"unpooled: kube": 2 * gi, "unpooled: hugepages": 4 * gi, "unpooled: unexplained": 0},
	)
	v.expectNumbers(
		t,
		"Nodes off their policy",
		numbers{
			"example-general-4 custom: Memory reserved": 2348 * mi,
			"example-general-4 custom: Memory expected": 1836 * mi,
		},
	)
	v.expectNumbers(t, "System memory, of its reservation", numbers{"unpooled": (61004.0 - 57900) / 3072})
	open(t, d.alone, "reservations", d.at, choices{"pool": {"general"}}).
		expectStats(t, numbers{"Memory drift": 512 * mi, "CPU drift": 0})
}

// The notebook nodes have 820m, 1320m and 1820m free. The pool research has 1 CPU and 1Gi of its quota left.
func (d demo) headroomFigures(t *testing.T) {
	v := open(t, d.alone, "headroom", d.at, nil)
	v.expectAll(t, "How many more fit", numbers{
		"default/small": 1 + 2 + 3, "default/medium": 0 + 1 + 1, "default/large": 0, "default/batch": 0,
		"research/small": 1, "research/standard": 0, "gpu/one-gpu": 2,
	})
	v.expectNumbers(
		t,
		"How many more pods of a class fit",
		numbers{
			"default small cpu: Less a node": 1 + 2,
			"research small quota: Fit now":  1,
			"research small quota: Memory":   gi,
		},
	)
	v.expectNumbers(t, "The largest pod that fits in each pool", numbers{
		"notebooks: CPU free": 0.82 + 1.32 + 1.82, "notebooks: CPU for one pod": 1.82, "gpu: Devices for one pod": 2,
		"batch: Memory stranded": m5aAllocatable - 10*gi - 200*mi,
	})
	// Of zone-a's pods: the 6 notebooks, web-1 for its spread, and the second of etl, as legacy-1 holds only one.
	v.expectNumbers(t, "Pods with no node after a loss", numbers{"topology.kubernetes.io/zone zone-a: No node": 6 + 1 + 1})
	v.expectNumbers(t, "The ten fullest quotas", numbers{"notebooks/resource-pool-research": 16.0 / 17})
	v.expectStats(
		t,
		numbers{
			"Idle":                3,
			"CPU held idle":       1 + 2 + 1,
			"Memory held idle":    16 * gi,
			"Due for hibernation": 1,
			"Due for deletion":    1,
			"Not listed":          0,
		},
	)
	v.expectNumbers(t, "Idle and hibernated", numbers{
		"notebooks coursework default: Idle for": 31 * 3600, "notebooks coursework default: Overdue by": 7 * 3600,
	})
	open(t, d.alone, "headroom", d.at, choices{"resource_pool": {"research"}}).
		expectStats(t, numbers{"Idle": 1, "CPU held idle": 2})
}
