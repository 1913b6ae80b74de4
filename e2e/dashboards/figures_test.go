//go:build e2e

package dashboards_test

import "testing"

// Every figure here is worked out from the objects in internal/source/demo. Each node also has an agent: 100m and 200Mi, limited to 400Mi.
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

	memoryCapacity    = 4*generalCapacity + (2*2024160+2*16164852+2*195710808+2*32863116+4023192)*ki + 64*gi + 3*16164852*ki
	memoryAllocatable = generalPool + 2*1397472*ki + 2*m5aAllocatable + 2*192711512*ki + 2*legacyAllocatable + 3920792*ki + 57868*mi + 3*m5aAllocatable
	memoryRequested   = 14*gi + 928*mi + 13*gi + 192*gi + 16*gi + 100*mi + 48*gi + 29*gi + 17*200*mi
	memoryLimits      = 19*gi + 1536*mi + 15*gi + 192*gi + 16*gi + 0 + 0 + 29*gi + 17*400*mi
	memoryUsage       = 19400*mi + 1870*mi + 11816*mi + 159*gi + 13*gi + 2700*mi + 61004*mi + 17400*mi
)

func (d demo) clusterFigures(t *testing.T) {
	v := open(t, d.alone, "cluster", d.at, nil)
	v.expectAll(t, "Status", numbers{"Example cluster: these figures are made up": 1})
	// legacy-2 is not Ready and has no usage; batch-2 is cordoned.
	v.expectStats(t, numbers{
		"CPU requested": cpuRequested / cpuAllocatable, "CPU limits": cpuLimits / cpuAllocatable, "CPU usage": cpuUsage / (cpuAllocatable - 7.82),
		"Memory requested": memoryRequested / memoryAllocatable, "Memory limits": memoryLimits / memoryAllocatable,
		"Memory usage":      memoryUsage / (memoryAllocatable - legacyAllocatable),
		"CPU free":          cpuAllocatable - cpuRequested - (7.82 - 0.1) - (3.92 - 1.1),
		"Memory free":       memoryAllocatable - memoryRequested - (legacyAllocatable - 200*mi) - (m5aAllocatable - 3*gi - 200*mi),
		"Schedulable nodes": 15, "Cordoned or not ready": 2, "Spare nodes": 1, "Unschedulable pods": 1,
	})
	v.expectNumbers(t, "How full, of $basis", numbers{"general: Nodes": 4, "general: CPU requested": 4.4 / 7.72, "general: Pod slots": 12.0 / 440})
	v.expectNumbers(t, "What is free", numbers{"batch: CPU free": 0.02, "general: Spare nodes": 1})
	v.expectNumbers(t, "Storage, huge pages and devices", numbers{"gpu nvidia.com/gpu: Requested": 6.0 / 7, "gpu nvidia.com/gpu: Devices free": 2})
	v.expectNumbers(t, "CPU requested, of $basis", numbers{"small": 1.37 / 1.88})
	v.expectNumbers(t, "Days until full", numbers{"general: CPU": (7.72 - 4.4) / 0.4, "general: Memory": (generalPool - 15136*mi) / gi, "general: Pod slots": (440 - 12) / 2})
	v.expectNumbers(t, "Peak usage against requests", numbers{"gpu: CPU peak": 14.05 + 22.26 + 2*0.02, "gpu: CPU used": 36.35 / 40.2})
	v.expectNumbers(t, "Fullest nodes, of $basis", numbers{"example-batch-1 batch: Fullest": 3.9 / 3.92})
	v.expectNumbers(t, "Namespaces that hold a pool", numbers{"ml gpu: CPU share": 40 / 95.62, "shop general: CPU requested": 3})
	v.expectNumbers(t, "Pending demand", numbers{"ml unschedulable: CPU": 16, "ml unschedulable: Devices": 4, "data gated: Memory": 4 * gi})

	open(t, d.alone, "cluster", d.at, choices{"basis": {"capacity"}}).expectStats(t, numbers{
		"CPU requested": cpuRequested / cpuCapacity, "CPU usage": cpuUsage / (cpuCapacity - 8), "Memory limits": memoryLimits / memoryCapacity,
	})
	open(t, d.alone, "cluster", d.at, choices{"pool": {"general", "small"}}).expectStats(t, numbers{
		"CPU requested": (4.4 + 1.37) / (7.72 + 1.88), "Schedulable nodes": 6,
	})
}

func (d demo) nodeFigures(t *testing.T) {
	v := open(t, d.alone, "node", d.at, choices{"node": {"example-general-2"}})
	v.expectStats(t, numbers{
		"Memory usage": 6200 * mi / generalAllocatable, "Memory requested": 5320 * mi / generalAllocatable, "CPU limits": 0.666 / 1.93,
		"Memory until eviction": generalAllocatable - 5100*mi,
	})
	v.expectWords(t, "In danger?", words{"": "No"})
	v.expectWords(t, "$node", words{"general n1-standard-2 zone-a v1.33.5-gke.1200000: Takes pods": "yes"})
	v.expectAll(t, "Memory over time", numbers{
		"Requested": 5320 * mi, "Limits": 5520 * mi, "Usage": 6200 * mi, "Pods' usage": 5100 * mi, "Allocatable": generalAllocatable, "Capacity": generalCapacity,
	})

	v = open(t, d.alone, "node", d.at, choices{"node": {"example-database-1"}, "basis": {"capacity"}})
	v.expectStats(t, numbers{"Memory usage": 61004.0 / 65536, "Memory until eviction": -64 * mi})
	v.expectAll(t, "Memory", numbers{
		"Capacity": 64 * gi, "− reserved: kube": 2 * gi, "− reserved: system": gi, "− reserved: eviction": 500 * mi, "− reserved: hugepages": 4 * gi,
		"= Allocatable": 57868 * mi, "− DaemonSets' requests": 200 * mi, "− other pods' requests": 48 * gi, "= Free": 8516 * mi,
	})
}

func (d demo) over100Figures(t *testing.T) {
	v := open(t, d.alone, "over-100", d.at, nil)
	v.expectStats(t, numbers{"In danger": 2, "Over: usage": 6, "Over: requested": 1, "Over: limits": 2})
	const (
		counted = "example-general-2 memory usage system_usage_counted: "
		system  = "example-general-3 memory usage system_over_reservation: "
		pods    = "example-database-1 memory usage pods_over_allocatable: "
		gpu     = "example-gpu-2 nvidia.com/gpu requested requests_over_allocatable: "
	)
	v.expectNumbers(t, "Usage or requests over allocatable", numbers{
		counted + "Of allocatable": 6200 * mi / generalAllocatable, counted + "Of capacity": 6200 * mi / generalCapacity,
		system + "Until eviction": generalCapacity - 7300*mi, gpu + "Of allocatable": 4.0 / 3, gpu + "Of capacity": 1,
	})
	v.expectWords(t, "Usage or requests over allocatable", words{
		counted + "In danger?": "No", system + "In danger?": "Close to eviction", pods + "In danger?": "Yes: memory pressure",
		counted + "Why":       "Usage counts the system, but allocatable leaves its share out.",
		counted + "Next step": "Nothing to fix: read the percent of capacity.",
	})
	v.expectNumbers(t, "Memory: pods + system = usage", numbers{
		"example-general-2: Pods": 5100 * mi, "example-general-2: + System": 1100 * mi, "example-general-2: = Usage": 6200 * mi,
		"example-general-2: Allocatable": generalAllocatable, "example-general-2: + Reserved": 1836 * mi, "example-general-2: = Capacity": generalCapacity,
		"example-general-3: System, of its part": 2200.0 / 1736,
	})
	v.expectNumbers(t, "Limits over allocatable", numbers{"example-general-1 cpu limit limits_overcommitted: Of allocatable": 2.166 / 1.93})

	reasons := numbers{
		"system_usage_counted": 1, "system_over_reservation": 1, "pods_over_allocatable": 2, "usage_in_reserved": 1, "over_capacity": 1,
		"requests_over_allocatable": 1, "limits_overcommitted": 2,
	}
	v.expectAll(t, "Nodes over, by reason", reasons)
	for title, s := range v.readAll(t) {
		for name, text := range s.Words {
			if _, raw := reasons[text]; raw {
				t.Errorf("%s has no sentence for %s", title, name)
			}
		}
	}
	open(t, d.alone, "over-100", d.at, choices{"node": {"example-general-4"}}).expectStats(t, numbers{"In danger": 0, "Over: usage": 0})
}

func (d demo) reservationFigures(t *testing.T) {
	v := open(t, d.alone, "reservations", d.at, nil)
	v.expectStats(t, numbers{
		"CPU reserved": cpuCapacity - cpuAllocatable, "CPU lost": 1 - cpuAllocatable/cpuCapacity,
		"Memory reserved": memoryCapacity - memoryAllocatable, "Memory lost": 1 - memoryAllocatable/memoryCapacity,
	})
	v.expectNumbers(t, "What each pool loses", numbers{"small: CPU lost": 0.53, "gpu: Unhealthy devices": 1})
	v.expectNumbers(t, "Memory reserved, by part", numbers{"unpooled: kube": 2 * gi, "unpooled: hugepages": 4 * gi, "unpooled: unexplained": 0})
	v.expectNumbers(t, "Nodes off their policy", numbers{"example-general-4 custom: Memory reserved": 2348 * mi, "example-general-4 custom: Memory expected": 1836 * mi})
	v.expectNumbers(t, "System memory, of its reservation", numbers{"unpooled": (61004.0 - 57900) / 3072})
	open(t, d.alone, "reservations", d.at, choices{"pool": {"general"}}).expectStats(t, numbers{"Memory drift": 512 * mi, "CPU drift": 0})
}

// The notebook nodes have 820m, 1320m and 1820m free. The pool research has 1 CPU and 1Gi of its quota left.
func (d demo) headroomFigures(t *testing.T) {
	v := open(t, d.alone, "headroom", d.at, nil)
	v.expectAll(t, "How many more fit", numbers{
		"default/small": 1 + 2 + 3, "default/medium": 0 + 1 + 1, "default/large": 0, "default/batch": 0,
		"research/small": 1, "research/standard": 0, "gpu/one-gpu": 2,
	})
	v.expectNumbers(t, "Classes", numbers{"default small cpu: Less a node": 1 + 2, "research small quota: Fit now": 1, "research small quota: Memory each": gi})
	v.expectNumbers(t, "Free, stranded and in one piece", numbers{
		"notebooks: CPU free": 0.82 + 1.32 + 1.82, "notebooks: CPU for one pod": 1.82, "gpu: Devices for one pod": 2,
		"batch: Memory stranded": m5aAllocatable - 10*gi - 200*mi,
	})
	v.expectNumbers(t, "Quota spent", numbers{"notebooks/resource-pool-research": 16.0 / 17})
	v.expectStats(t, numbers{"Idle": 3, "CPU held idle": 1 + 2 + 1, "Memory held idle": 16 * gi, "Due for hibernation": 1, "Due for deletion": 1, "Not listed": 0})
	v.expectNumbers(t, "Idle and hibernated", numbers{
		"notebooks coursework default: Idle for": 31 * 3600, "notebooks coursework default: Overdue by": 7 * 3600,
	})
	open(t, d.alone, "headroom", d.at, choices{"resource_pool": {"research"}}).expectStats(t, numbers{"Idle": 1, "CPU held idle": 2})
}
