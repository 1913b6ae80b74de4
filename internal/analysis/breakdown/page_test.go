package breakdown

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// machine has 10Gi, of which 8Gi are allocatable, and one pod. With no usage, neither has a reading.
func machine(name, pool, requested, usage string) []kube.Object {
	kubelet := &kube.KubeletConfigz{Config: reservation.KubeletConfig{
		KubeReserved: fixture.Pairs("memory=1Gi"), EvictionHard: fixture.Pairs("memory.available=1Gi"),
	}}
	kubelet.Name = name
	objects := []kube.Object{
		kubelet,
		fixture.Node(name, "agentpool="+pool, "cpu=4 memory=10Gi pods=110", "memory=8Gi"),
		fixture.Pod(pool+"/on-"+name, name, "memory="+requested, ""),
	}
	if usage == "" {
		return objects
	}
	usage = "cpu=1 memory=" + usage
	return append(objects, fixture.NodeMetrics(name, usage, time.Now()), fixture.PodMetrics(pool+"/on-"+name, usage, time.Now()))
}

// mixedView has a node under pressure, which is otherwise the emptiest, and one with no reading.
func mixedView(t *testing.T, more ...kube.Object) *state.View {
	pressed := machine("pressed", "web", "1Gi", "1Gi")
	node := pressed[1].(*corev1.Node)
	node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue})
	for _, objects := range [][]kube.Object{
		pressed, machine("busy", "web", "2Gi", "6Gi"), machine("silent", "web", "3Gi", ""),
		machine("booked", "batch", "7Gi", "2Gi"), machine("idle", "batch", "4Gi", "512Mi"),
	} {
		more = append(more, objects...)
	}
	return statetest.Dump(t, more...)
}

func TestNodesAreOrderedSearchedAndPaged(t *testing.T) {
	view := mixedView(t)
	for _, c := range []struct {
		options PageOptions
		want    string
	}{
		{PageOptions{Order: Order{Column: Urgency}}, "web: pressed silent busy; batch: booked idle;"},
		{PageOptions{Order: Order{Column: Requested}}, "batch: booked idle; web: silent busy pressed;"},
		{PageOptions{Order: Order{Column: Usage}}, "web: busy pressed silent; batch: booked idle;"},
		{PageOptions{Order: Order{Column: Free}}, "web: pressed busy silent; batch: idle booked;"},
		{PageOptions{Order: Order{Column: Name}}, "batch: booked idle; web: busy pressed silent;"},
		{PageOptions{Order: Order{Column: Name}, Search: "ED"}, "batch: booked; web: pressed;"},
		{PageOptions{Order: Order{Column: Name}, Search: "bat"}, "batch: booked idle;"},
		{PageOptions{Order: Order{Column: Name}, Search: "busy", OmitNodes: true}, ""},
		{PageOptions{Order: Order{Column: Name}, Group: "web"}, "web: busy pressed silent;"},
		{PageOptions{Order: Order{Column: Requested}, By: Ungrouped, PageSize: 4}, "all nodes: booked idle silent busy;"},
		{PageOptions{Order: Order{Column: Requested}, By: Ungrouped, PageSize: 4, Page: 2}, "all nodes: pressed;"},
		{PageOptions{Order: Order{Column: Name}, PageSize: 4, Page: 2}, "web: busy pressed silent;"},
	} {
		options := c.options
		options.Resource, options.Basis = amount.Memory, OfAllocatable
		if options.By == "" {
			options.By = ByPool
		}
		if options.PageSize == 0 {
			options.PageSize = 100
		}
		nodes, err := NewPage(view, options)
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for _, group := range nodes.Groups {
			got.WriteString(" " + group.Name(options.By) + ":")
			for _, node := range group.Members {
				got.WriteString(" " + node.Node)
			}
			got.WriteString(";")
		}
		if strings.TrimSpace(got.String()) != c.want {
			t.Errorf("%+v:\n got%s\nwant %s", c.options, &got, c.want)
		}
	}
}

func TestTheSummary(t *testing.T) {
	s := Summarize(mixedView(t,
		fixture.Pod("web/new-1", "", "", ""), fixture.Pod("web/new-2", "", "", ""),
		fixture.Unschedulable("no room", fixture.Pod("batch/large", "", "memory=1Ti", "")),
	), OfAllocatable)
	if want := (Counts{Nodes: 5, InDanger: 1, Unknown: 1, Unmetered: 1, DiskUnread: 5}); s.Counts != want {
		t.Errorf("the counts are %+v", s.Counts)
	}
	got := fmt.Sprint(s.Urgent[0].Name, " ", len(s.Urgent))
	for _, queue := range s.Queues {
		got += fmt.Sprintf(" {%s %s %d}", queue.Namespace, queue.Reason, queue.Pods)
	}
	pool, line, _ := s.Fullest()
	got += fmt.Sprintf(" %d %d %s %s %s", s.Pending, s.Unschedulable, pool.Pool, line.Resource, line.Figure(Requested).Ratio)
	// batch has 11Gi of 16Gi requested.
	if want := "pressed 1 {batch unschedulable 1} {web new 2} 3 1 batch memory 68%"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAPodWithNoReadingIsNotCountedAsUnused(t *testing.T) {
	var objects []kube.Object
	// One namespace in two pools: alone, the pool with the silent pod would have too few readings.
	for i, usage := range []string{"1Gi", "1Gi", "1Gi", "1Gi", ""} {
		for _, object := range machine(fmt.Sprint("n", i), "shop", "3Gi", usage) {
			if node, isNode := object.(*corev1.Node); isNode {
				node.Labels["agentpool"] = fmt.Sprint("p", i/3)
			}
			objects = append(objects, object)
		}
	}
	holders, err := NewPage(statetest.Dump(t, objects...), PageOptions{By: ByNamespace, Order: Order{Resource: amount.Memory}, PageSize: 1})
	if err != nil {
		t.Fatal(err)
	}
	shop := holders.Rows[0].Line(amount.Memory)
	if shop.Requested != amount.Some(15<<30) || shop.Usage != amount.Some(4<<30) || shop.Unused != amount.Some(8<<30) || !shop.UnusedPartial {
		t.Errorf("got %+v, want 15Gi requested, 4Gi used and a partial 8Gi unused", shop)
	}
}
