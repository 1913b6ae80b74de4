package ledger

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"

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
}

func (c dangerCase) judge(t *testing.T) Danger {
	l := newTestLedger(t)
	node := fixture.Node("n", "",
		"cpu=1 pods=10 "+cmp.Or(c.capacity, "memory=10000Mi"), cmp.Or(c.allocatable, "memory=9000Mi"))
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
		l.pods(fixture.Pod(id, "n", "", ""))
		read(id, usage)
	}
	l.meter(noon, readings)
	if !c.noThreshold {
		config := reservation.KubeletConfig{EvictionHard: fixture.Pairs("memory.available=100Mi")}
		settings, err := reservation.ParseKubeletConfig(config)
		if err != nil {
			t.Fatal(err)
		}
		l.SetKubelet("n", settings)
	}
	return l.Books(everything).Node("n").Danger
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
		{"no threshold", dangerCase{usage: 100, pods: []int{1}, noThreshold: true}, "unknown []"},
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
