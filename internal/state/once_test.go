package state_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

var noon = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// readOnce has three nodes, each with a reading that its kubelet stamped so long after noon.
func readOnce(t *testing.T, header *kube.SnapshotHeader, offsets ...time.Duration) (*state.View, state.Omissions) {
	s := state.New(state.Options{Purposes: kube.ForUsage, MaxStaleness: 5 * time.Minute}, config.Config{})
	if header != nil {
		statetest.Put(t, s, header)
	}
	for i, offset := range offsets {
		name := fmt.Sprint("n", i)
		// The reading comes first, as it may in a dump.
		statetest.Put(
			t,
			s,
			fixture.NodeMetrics(name, "cpu=1 memory=1", noon.Add(offset)),
			fixture.Node(name, "", "cpu=4", ""),
		)
	}
	omissions, err := s.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return s.View(), omissions
}

func TestWhichReadingsOfADumpAreStale(t *testing.T) {
	for name, c := range map[string]struct {
		header  *kube.SnapshotHeader
		offsets []time.Duration
		stale   int
		takenAt time.Time
	}{
		"one clock runs ahead": {nil, []time.Duration{0, 5 * time.Second, 6 * time.Minute}, 0, noon.Add(5 * time.Second)},
		"one reading is old":   {nil, []time.Duration{0, 0, -6 * time.Minute}, 1, noon},
		"a snapshot knows its time": {
			kube.NewSnapshotHeader(noon), []time.Duration{0, time.Hour, time.Hour}, 0, noon,
		},
		"a snapshot of a stuck metrics-server": {
			kube.NewSnapshotHeader(noon.Add(time.Hour)), []time.Duration{0, 0, 0}, 3, noon.Add(time.Hour),
		},
	} {
		view, omissions := readOnce(t, c.header, c.offsets...)
		if omissions.StaleReadings != c.stale || view.Books.UnmeteredNodes != int64(c.stale) {
			t.Errorf(
				"%s: %d are stale, and %d nodes have none",
				name,
				omissions.StaleReadings,
				view.Books.UnmeteredNodes,
			)
		}
		if !view.TakenAt.Equal(c.takenAt) || view.TakenAtIsEstimate != (c.header == nil) {
			t.Errorf("%s: taken at %s (an estimate: %t)", name, view.TakenAt, view.TakenAtIsEstimate)
		}
	}
}

func TestCoverageOfTheKindsOutsideTheLedger(t *testing.T) {
	for _, kind := range kube.Kinds(kube.ForAdmission | kube.ForManifests) {
		object := kind.New()
		object.SetName("x")
		for want, objects := range map[state.Coverage][]kube.Object{
			state.Absent: nil,
			state.Given:  {object},
			state.Unread: {kube.NewSnapshotHeader(noon)},
		} {
			if got := statetest.Read(t, []kube.Kind{kube.Node}, objects...).Coverage(kind); got != want {
				t.Errorf("%s: the coverage is %d, want %d", kind.Name, got, want)
			}
		}
	}
}

func TestAnObjectIsKeptAsItsRowTrimsIt(t *testing.T) {
	ranges, _ := state.Objects[*corev1.LimitRange](statetest.Dump(t, &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Name: "x", Annotations: map[string]string{"token": "secret"}},
	}))
	if len(ranges) != 1 || ranges[0].Namespace != "default" || ranges[0].Annotations != nil {
		t.Errorf("kept %+v", ranges)
	}
}

func TestAViewNeverChanges(t *testing.T) {
	s := statetest.Watched(config.Config{}, time.Hour)
	class := func(value int32) *schedulingv1.PriorityClass {
		return &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "c"}, Value: value}
	}
	statetest.Put(t, s, fixture.Node("n", "", "cpu=4", ""), fixture.Pod("a/p", "n", "cpu=1", ""), class(1))
	before := s.View()
	statetest.Put(t, s, fixture.Pod("a/p", "n", "cpu=2", ""), class(2))
	for want, view := range map[int64]*state.View{1: before, 2: s.View()} {
		classes, _ := state.Objects[*schedulingv1.PriorityClass](view)
		cores := view.Books.Node("n").Accounts.Of(amount.CPU).Requested.Value / 1000
		if cores != want || int64(classes[0].Value) != want {
			t.Errorf("view %d has %d cores and the priority %d", want, cores, classes[0].Value)
		}
	}
}
