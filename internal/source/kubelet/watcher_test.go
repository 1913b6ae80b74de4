package kubelet

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// startWatcher runs a Watcher until the test ends. Call it in a synctest bubble.
func startWatcher(t *testing.T, handler inMemory, options Options) (watcher *Watcher, next func() Result) {
	t.Helper()
	results := make(chan Result, 100)
	watcher = NewWatcher(inMemoryReader(handler, options), func(result Result) { results <- result })
	var running sync.WaitGroup
	running.Go(func() { watcher.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return watcher, func() Result {
		t.Helper()
		select {
		case result := <-results:
			return result
		case <-time.After(time.Hour):
			t.Fatal("no result")
			return Result{}
		}
	}
}

// counting reserves 1m on the first request, 2m on the second, and so on.
func counting(requests *atomic.Int64) inMemory {
	return func(w http.ResponseWriter, _ *http.Request) { reserving(w, requests.Add(1)) }
}

func wantDelay(t *testing.T, start time.Time, want time.Duration) {
	t.Helper()
	if got := time.Since(start); got < want || got > want+want/10 {
		t.Errorf("the read came after %s, want %s and at most a tenth more", got, want)
	}
}

func TestANodeIsReadAgainOnlyWhenItChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		watcher, next := startWatcher(t, counting(new(atomic.Int64)), Options{Concurrency: 2})
		for i, revision := range []string{"first", "second"} {
			watcher.Track(Target{Name: "a", Revision: revision})
			if got := next(); got.Revision != revision || kubeCPU(got) != int64(2*i+1) {
				t.Fatalf("got request %d for %+v", kubeCPU(got), got.Target)
			}
			watcher.Track(Target{Name: "a", Revision: revision})
			watcher.Track(Target{Name: "marker", Revision: revision})
			if got := next(); got.Name != "marker" {
				t.Fatalf("an unchanged node was read again: %+v", got.Target)
			}
		}
	})
}

func TestAnUnchangedNodeIsRefreshedUntilItIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var requests atomic.Int64
		watcher, next := startWatcher(t, counting(&requests), Options{})
		watcher.Track(Target{Name: "a"})
		for _, delay := range []time.Duration{0, 30 * time.Minute, 30 * time.Minute} {
			start := time.Now()
			next()
			wantDelay(t, start, delay)
		}
		watcher.Forget("a")
		time.Sleep(time.Hour)
		if got := requests.Load(); got != 3 {
			t.Errorf("got %d requests, want 3", got)
		}
	})
}

func TestFailuresBackOffUntilTheKubeletAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const firstSuccess = 5
		var requests atomic.Int64
		watcher, next := startWatcher(t, func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) != firstSuccess {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			reserving(w, 70)
		}, Options{Refresh: time.Minute})
		watcher.Track(Target{Name: "a"})
		// The delay doubles up to Refresh, and starts again after a success.
		for i, seconds := range []int{0, 10, 20, 40, 60, 60, 10} {
			start := time.Now()
			got := next()
			wantDelay(t, start, time.Duration(seconds)*time.Second)
			if i+1 != firstSuccess {
				wantError(t, got.Err, "403")
			} else if kubeCPU(got) != 70 {
				t.Errorf("got %dm, %v", kubeCPU(got), got.Err)
			}
		}
	})
}

func TestASupersededReadIsNotDelivered(t *testing.T) {
	for name, supersede := range map[string]func(*Watcher){
		"forgotten": func(w *Watcher) {
			w.Forget("a")
			w.Track(Target{Name: "b", Revision: "new"})
		},
		"changed": func(w *Watcher) { w.Track(Target{Name: "a", Revision: "new"}) },
	} {
		synctest.Test(t, func(t *testing.T) {
			release := make(chan struct{})
			watcher, next := startWatcher(t, func(w http.ResponseWriter, _ *http.Request) {
				<-release
				reserving(w, 70)
			}, Options{Concurrency: 2})
			watcher.Track(Target{Name: "a", Revision: "old"})
			synctest.Wait()
			supersede(watcher)
			close(release)
			if got := next(); got.Revision != "new" {
				t.Errorf("%s: got %+v", name, got.Target)
			}
		})
	}
}

func TestRetriesThatHangLeaveHealthyNodesTheirWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var refused sync.Map
		watcher, next := startWatcher(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "healthy") {
				reserving(w, 70)
			} else if _, again := refused.LoadOrStore(r.URL.Path, true); again {
				<-r.Context().Done()
			} else {
				w.WriteHeader(http.StatusBadGateway)
			}
		}, Options{Concurrency: 4, Timeout: 24 * time.Hour})
		for i := range 8 {
			watcher.Track(Target{Name: fmt.Sprint("failing-", i)})
			wantError(t, next().Err, "502")
		}
		time.Sleep(time.Minute) // Every retry is now due.
		watcher.Track(Target{Name: "healthy"})
		if got := next(); got.Name != "healthy" || got.Err != nil {
			t.Errorf("got %+v", got)
		}
	})
}
