package ledger

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

const unread = -1

// dangerCase is a node of 10000Mi with 9000Mi allocatable and a threshold of 100Mi, so it is close under 500Mi.
// Usage is in Mi.
type dangerCase struct {
	capacity, allocatable string
	usage                 int
	pods                  []int
	noThreshold, notReady bool
	pressure              corev1.NodeConditionType
	// hard replaces the threshold. stats is as for fixture.Stats, and empty if the kubelet's are not read.
	hard, soft, stats string
	// volume is the size limit of the first pod's memory-backed emptyDir, if it has one.
	volume, version, os string
	fromAdapter         bool
}

func (c dangerCase) judge(t *testing.T) Danger { return c.book(t).Books(everything).Node("n").Danger }

func (c dangerCase) book(t *testing.T) testLedger {
	l := newTestLedger(t)
	node := fixture.Node("n", "",
		"cpu=1 pods=10 "+cmp.Or(c.capacity, "memory=10000Mi"), cmp.Or(c.allocatable, "memory=9000Mi"))
	node.Status.NodeInfo.KubeletVersion, node.Status.NodeInfo.OperatingSystem = c.version, c.os
	if c.notReady {
		node.Status.Conditions = nil
	}
	node.Status.Conditions = append(node.Status.Conditions,
		corev1.NodeCondition{Type: c.pressure, Status: corev1.ConditionTrue})
	l.nodes(node)
	readings := map[string]string{}
	read := func(id string, usage int) {
		if usage != unread {
			readings[id] = fmt.Sprintf("cpu=1m memory=%dMi", usage)
		}
	}
	read("n", c.usage)
	for i, usage := range c.pods {
		id := fmt.Sprint("x/p", i)
		pod := fixture.Pod(id, "n", "", "")
		if i == 0 && c.volume != "" {
			fixture.WithMemoryVolume("data", c.volume, pod)
		}
		l.pods(pod)
		read(id, usage)
	}
	l.meter(noon, readings)
	if c.fromAdapter {
		metrics := fixture.NodeMetrics("n", readings["n"], noon)
		metrics.Window.Duration = 5 * time.Minute
		reduced, _ := Reduce(metrics)
		l.ReplaceNodeReadings([]Reading{ReadingOf(reduced)})
	}
	if !c.noThreshold {
		settings, err := reservation.ParseKubeletConfig(fixture.Configz("n", cmp.Or(c.hard, "memory.available=100Mi"), c.soft).Config)
		if err != nil {
			t.Fatal(err)
		}
		l.SetKubelet("n", settings)
	}
	if c.stats != "" {
		l.SetStats("n", fixture.Stats("n", c.stats, noon), noon.Unix())
	}
	return l
}

func TestDanger(t *testing.T) {
	const hugePages = "memory=14096Mi hugepages-2Mi=4096Mi"
	for _, c := range []struct {
		name string
		node dangerCase
		// want is the level, the findings and the headroom.
		want string
	}{
		{"the pods' margin is the smaller", dangerCase{usage: 5000, pods: []int{4500}}, "no [] 4500"},
		{"the machine's is", dangerCase{usage: 9400, pods: []int{4500}}, "no [] 500"},
		{"the machine is close", dangerCase{usage: 9401, pods: []int{4500}}, "close [{close node_memory}] 499"},
		{"the machine is full", dangerCase{usage: 9900, pods: []int{4500}}, "yes [{yes node_memory}] 0"},
		{"the pods are close", dangerCase{usage: 9000, pods: []int{8501}}, "close [{close pod_memory}] 499"},
		{"the pods are over", dangerCase{usage: 9400, pods: []int{9000, 306}}, "yes [{yes pod_memory}] -306"},
		{
			"the gravest cause decides", dangerCase{usage: 9950, pods: []int{8900}},
			"yes [{yes node_memory} {close pod_memory}] -50",
		},
		{
			"huge pages are not free", dangerCase{capacity: hugePages, usage: 9832, pods: []int{1}},
			"close [{close node_memory}] 68",
		},
		{
			"nor without a threshold", dangerCase{capacity: hugePages, usage: 9832, pods: []int{1}, noThreshold: true},
			"close [{close node_memory}] 168at_most",
		},
		{
			"2Gi is enough on a large node",
			dangerCase{capacity: "memory=500000Mi", allocatable: "memory=490000Mi", usage: 497852, pods: []int{1}},
			"no [] 2048",
		},
		{"no reading", dangerCase{usage: unread, pods: []int{unread}}, "unknown []"},
		{"only the pods' readings", dangerCase{usage: unread, pods: []int{1}}, "unknown []"},
		{"which can be enough", dangerCase{usage: unread, pods: []int{9001}}, "yes [{yes pod_memory}] -1at_most"},
		{"the threshold is within what is held back", dangerCase{usage: 8500, pods: []int{1}, noThreshold: true}, "no [] 500at_least"},
		{"and may be all of that", dangerCase{usage: 8501, pods: []int{1}, noThreshold: true}, "unknown []"},
		{"a soft threshold counts", dangerCase{usage: 9000, pods: []int{1}, soft: "memory.available=6%"}, "close [{close node_memory}] 400"},
		{"but not against the pods", dangerCase{usage: 8500, pods: []int{8500}, soft: "memory.available=600Mi"}, "no [] 500"},
		{"an emptyDir may hold the rest", dangerCase{usage: 9000, pods: []int{1}, volume: "1Ti"}, "unknown []"},
		{"up to its size limit", dangerCase{usage: 9000, pods: []int{8400}, volume: "64Mi"}, "no [] 536at_least"},
		{"and up to the node's usage", dangerCase{usage: 8000, pods: []int{1}, volume: "1Ti"}, "no [] 1000at_least"},
		{
			"the kubelet sees into it", dangerCase{usage: 9000, pods: []int{1}, volume: "1Ti", stats: "node=9000Mi pods=8969Mi"},
			"close [{close pod_memory}] 31",
		},
		{"stats need no metrics-server", dangerCase{usage: unread, pods: []int{unread}, stats: "node=9000Mi pods=1Mi"}, "no [] 900"},
		{"an adapter's reading proves no safety", dangerCase{usage: 100, pods: []int{1}, fromAdapter: true}, "unknown []"},
		{"but can prove danger", dangerCase{usage: 9800, pods: []int{1}, fromAdapter: true}, "close [{close node_memory}] 100at_most"},
		{"its huge pages count once", dangerCase{capacity: hugePages, usage: 10000, pods: []int{1}, fromAdapter: true}, "unknown []"},
		{"stats replace it", dangerCase{usage: 100, pods: []int{1}, fromAdapter: true, stats: "node=9000Mi pods=1Mi"}, "no [] 900"},
		{"Windows has another signal", dangerCase{usage: 9950, pods: []int{1}, os: "windows", stats: "node=9950Mi"}, "unknown []"},
		{"but the same disk", dangerCase{usage: 1, os: "windows", stats: "disk=1Mi"}, "close [{close disk_space}]"},
		{"an unread pod may be the one", dangerCase{usage: 8501, pods: []int{1, 1, 1, 1, unread}}, "unknown []"},
		{"unless the node uses too little", dangerCase{usage: 8500, pods: []int{1, unread}}, "no [] 500at_least"},
		{
			"one pod of three is enough", dangerCase{usage: 9200, pods: []int{9100, unread, unread}},
			"yes [{yes pod_memory}] -100at_most",
		},
		{"not Ready is never safe", dangerCase{usage: 100, pods: []int{1}, notReady: true}, "unknown []"},
		{
			"but can be in danger", dangerCase{usage: 9950, pods: []int{1}, notReady: true},
			"yes [{yes node_memory}] -50",
		},
		{"memory pressure", dangerCase{usage: unread, pressure: "MemoryPressure"}, "yes [{yes memory_pressure}]"},
		{
			"PID pressure", dangerCase{usage: 100, pods: []int{1}, pressure: "PIDPressure"},
			"yes [{yes pid_pressure}] 8999",
		},
		{
			"disk pressure hides nothing", dangerCase{usage: 9800, pods: []int{1}, pressure: "DiskPressure"},
			"yes [{yes disk_pressure} {close node_memory}] 100",
		},
		{"no memory at all", dangerCase{capacity: "memory=0", allocatable: "memory=0", usage: 1}, "unknown []"},
	} {
		danger := c.node.judge(t)
		got := fmt.Sprint(danger.Level, " ", danger.Findings)
		if danger.Headroom.Known {
			got += fmt.Sprintf(" %d%s", danger.Headroom.Value/mi, danger.Headroom.Bound)
		}
		equal(t, c.name, got, c.want)
	}
}

func TestKnowingLessNeverContradictsTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		node := dangerCase{pods: []int{4000 + random.IntN(700), 4000 + random.IntN(700), random.IntN(100)}}
		podUsage := node.pods[0] + node.pods[1] + node.pods[2]
		node.usage = podUsage + random.IntN(1000)
		truth := int64(min(10000-100-node.usage, 9000-podUsage)) * mi
		equal(t, "the headroom", node.judge(t).Headroom, Margin{Optional: amount.Some(truth)})

		node.noThreshold = random.IntN(3) == 0
		if random.IntN(3) == 0 {
			hidden := 1 + random.IntN(1000)
			node.pods[0] -= hidden
			node.volume = fmt.Sprint(hidden+random.IntN(200), "Mi")
		}
		if node.fromAdapter = random.IntN(5) == 0; node.fromAdapter {
			node.usage -= random.IntN(2000) // the page cache
		}
		for _, usage := range []*int{&node.usage, &node.pods[0], &node.pods[2]} {
			if random.IntN(3) == 0 {
				*usage = unread
			}
		}
		got := node.judge(t)
		levelHolds := map[DangerLevel]bool{
			DangerYes: truth <= 0, DangerClose: truth < 500*mi, DangerNo: truth >= 500*mi, DangerUnknown: true,
		}
		figure := got.Headroom.Value
		boundHolds := map[Bound]bool{Exactly: truth == figure, AtMost: truth <= figure, AtLeast: truth >= figure}
		if !levelHolds[got.Level] || got.Headroom.Known && !boundHolds[got.Headroom.Bound] {
			t.Fatalf("%+v has %dMi left, but got %+v", node, truth/mi, got)
		}
		// Dashboards tell unknown from safe by this.
		equal(t, "whether there is a headroom", got.Headroom.Known, got.Level != DangerUnknown)
	}
}

func TestTheMarginsOfDiskInodesAndPIDs(t *testing.T) {
	const hard = "memory.available=100Mi nodefs.available=100Mi nodefs.inodesFree=100 pid.available=100"
	const storage = "memory=10000Mi ephemeral-storage=1000Mi"
	for _, c := range []struct {
		name string
		node dangerCase
		want string
	}{
		{"a twentieth is enough", dangerCase{hard: hard, stats: "disk=150Mi inodes=150 pids=150"}, "no []"},
		{"less is close", dangerCase{hard: hard, stats: "disk=128Mi inodes=149 pids=149"}, "close [{close disk_space} {close inodes} {close pids}]"},
		{"past the threshold", dangerCase{hard: hard, stats: "disk=99Mi"}, "yes [{yes disk_space}]"},
		{"the images' threshold on the same disk", dangerCase{hard: hard + " imagefs.available=15%", stats: "disk=140Mi"}, "yes [{yes disk_space}]"},
		{"a soft threshold", dangerCase{hard: hard, soft: "nodefs.inodesFree=300", stats: "inodes=349"}, "close [{close inodes}]"},
		{"a threshold that is not set is 0", dangerCase{stats: "disk=50Mi inodes=50 pids=50"}, "no []"},
		{"a default warns", dangerCase{noThreshold: true, stats: "disk=199Mi inodes=99"}, "close [{close disk_space} {close inodes}]"},
		{"but proves nothing", dangerCase{noThreshold: true, stats: "disk=1Mi"}, "close [{close disk_space}]"},
		{"unless nothing is left", dangerCase{noThreshold: true, stats: "disk=0"}, "yes [{yes disk_space}]"},
		{"a node that holds back no disk has no default", dangerCase{capacity: storage, noThreshold: true, stats: "disk=60Mi"}, "no []"},
	} {
		c.node.usage, c.node.pods = 100, []int{1}
		danger := c.node.judge(t)
		equal(t, c.name, fmt.Sprint(danger.Level, " ", danger.Findings), c.want)
	}
}

func TestTheTighterFilesystemDecides(t *testing.T) {
	l := dangerCase{usage: 100, hard: "nodefs.available=100Mi imagefs.available=100Gi"}.book(t)
	stats := fixture.Stats("n", "disk=500Mi", noon)
	for available, want := range map[uint64]string{109 << 30: "[{close disk_space}]", 110 << 30: "[]"} {
		stats.Node.Runtime.ImageFs = kube.FsStats{AvailableBytes: &available, CapacityBytes: new(uint64(1 << 40))}
		l.SetStats("n", stats, noon.Unix())
		equal(t, "the findings", fmt.Sprint(l.Books(everything).Node("n").Danger.Findings), want)
	}
}

func TestStatsExpire(t *testing.T) {
	l := dangerCase{usage: unread, stats: "disk=0"}.book(t)
	for _, step := range []struct {
		cutoff time.Time
		want   DangerLevel
	}{{noon, DangerYes}, {noon.Add(time.Second), DangerUnknown}} {
		l.ExpireReadings(step.cutoff)
		equal(t, "the level", l.Books(everything).Node("n").Danger.Level, step.want)
	}
}

func TestWhoActsWhenMemoryRunsOut(t *testing.T) {
	const hugePages = "memory=14096Mi hugepages-2Mi=4096Mi"
	for _, c := range []struct {
		name string
		node dangerCase
		want MemoryRegime
	}{
		{"no threshold", dangerCase{hard: "nodefs.available=5%"}, NoMemoryThreshold},
		{"a soft one", dangerCase{hard: "nodefs.available=5%", soft: "memory.available=1Gi"}, KubeletEvicts},
		{"one that is unknown", dangerCase{noThreshold: true}, KubeletEvicts},
		{"huge pages", dangerCase{capacity: hugePages, version: "v1.36.2-eks-1"}, HugePagesCountAsFree},
		{"from 1.37", dangerCase{capacity: hugePages, version: "v1.37.0"}, KubeletEvicts},
		{"fewer than the threshold", dangerCase{capacity: "memory=10000Mi hugepages-2Mi=2Mi", version: "v1.36.0"}, KubeletEvicts},
		{"a kubelet that reports pressure", dangerCase{capacity: hugePages, version: "v1.36.0", pressure: "MemoryPressure"}, KubeletEvicts},
	} {
		equal(t, c.name, c.node.judge(t).Memory.Regime, c.want)
	}
}

func TestHiddenMemoryIsNeverBlamedOnTheSystem(t *testing.T) {
	// 1000Mi is held back.
	for _, c := range []struct {
		name string
		node dangerCase
		want amount.Optional
	}{
		{"no volume", dangerCase{usage: 9500, pods: []int{7500}}, amount.Some(2000 * mi)},
		{"one that may hold the excess", dangerCase{usage: 9500, pods: []int{7500}, volume: "1Gi"}, amount.Optional{}},
		{"one too small to matter", dangerCase{usage: 9500, pods: []int{7500}, volume: "64Mi"}, amount.Some(2000 * mi)},
		{"no excess", dangerCase{usage: 8000, pods: []int{7500}, volume: "1Gi"}, amount.Some(500 * mi)},
		{"stats", dangerCase{usage: 9500, pods: []int{7500}, volume: "1Gi", stats: "pods=8500Mi"}, amount.Some(1000 * mi)},
	} {
		c.node.noThreshold = true
		equal(t, c.name, c.node.book(t).account("n", amount.Memory).SystemUsage, c.want)
	}
}
