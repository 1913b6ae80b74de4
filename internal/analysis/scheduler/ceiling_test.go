package scheduler

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestACeilingKeepsRoomToSpare(t *testing.T) {
	for percent, want := range map[int64]int64{100: 9, 90: 8, 89: 7, 15: 0} {
		s := snapshotWith(t, nodeWith("a", "", 10), fixture.Pod("x/1", "a", "cpu=1", ""))
		s.LimitRequests(percent)
		if room, _ := s.NewCycle(parsed(t, podWith("shop/web", "", "", ""))).Room(0); room != want {
			t.Errorf("%d%% of 10 cores, with one taken, has room for %d, want %d", percent, room, want)
		}
	}
}
