package terminal

import (
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyASlowReadShowsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		progress := NewProgress(&out)
		progress.Set("nodes", 1)
		time.Sleep(4 * time.Second)
		progress.Set("pods", 20)
		time.Sleep(2 * time.Second)
		progress.Stop()
		time.Sleep(time.Minute)
		if want := "reading pods: 20 objects so far\n"; out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}

func TestProgressMovesDuringOneLongStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		var placements atomic.Int64
		progress := NewProgress(&out)
		progress.Watch(&placements)
		progress.Step("placing pods", 0, 1)
		for range 2 {
			placements.Add(70)
			time.Sleep(6 * time.Second)
		}
		progress.Stop()
		if want := "placing pods: 70 placements tried\nplacing pods: 140 placements tried\n"; out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}
