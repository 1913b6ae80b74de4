package terminal

import (
	"strings"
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
