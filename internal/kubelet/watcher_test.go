package kubelet

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func watch(t *testing.T, s server, options Options) (watcher *Watcher, next func() Result) {
	t.Helper()
	options.Mode, options.Timeout, options.PerSecond = Proxy, 2*patience, 1000
	ctx, cancel := context.WithCancel(t.Context())
	results := make(chan Result)
	watcher = NewWatcher(must(NewReader(s.config(), options)), func(result Result) {
		select {
		case results <- result:
		case <-ctx.Done():
		}
	})
	var running sync.WaitGroup
	running.Go(func() { watcher.Run(ctx) })
	t.Cleanup(func() { cancel(); running.Wait() })
	return watcher, func() Result {
		t.Helper()
		select {
		case result := <-results:
			return result
		case <-time.After(patience):
			t.Fatal("no result")
			return Result{}
		}
	}
}

// counting reserves 1m on the first request, 2m on the second, and so on.
func counting(t *testing.T) server {
	var requests atomic.Int64
	return serve(t, func(w http.ResponseWriter, _ *http.Request) { reserving(w, requests.Add(1)) })
}

func TestANodeIsReadAgainOnlyWhenItChanges(t *testing.T) {
	watcher, next := watch(t, counting(t), Options{Concurrency: 2})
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
}

func TestAnUnchangedNodeIsRefreshed(t *testing.T) {
	watcher, next := watch(t, counting(t), Options{Refresh: time.Millisecond})
	watcher.Track(Target{Name: "a"})
	for want := int64(1); want <= 3; want++ {
		if got := kubeCPU(next()); got != want {
			t.Fatalf("got request %d, want %d", got, want)
		}
	}
}

func TestFailuresBackOffUntilTheKubeletAnswers(t *testing.T) {
	var requests atomic.Int64
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) <= 3 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		reserving(w, 70)
	})
	watcher, next := watch(t, s, Options{Retry: 30 * time.Millisecond})
	start := time.Now()
	watcher.Track(Target{Name: "a"})
	for range 3 {
		wantError(t, next().Err, "403")
	}
	if got := next(); kubeCPU(got) != 70 || time.Since(start) < (30+60+120)*time.Millisecond {
		t.Errorf("got %dm, %v after %s", kubeCPU(got), got.Err, time.Since(start))
	}
}

func TestAnObsoleteReadIsNotDelivered(t *testing.T) {
	for name, supersede := range map[string]func(*Watcher){
		"forgotten": func(w *Watcher) { w.Forget("a"); w.Track(Target{Name: "b", Revision: "new"}) },
		"changed":   func(w *Watcher) { w.Track(Target{Name: "a", Revision: "new"}) },
	} {
		arrived, release := make(chan struct{}, 2), make(chan struct{})
		s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			arrived <- struct{}{}
			<-release
			reserving(w, 70)
		})
		watcher, next := watch(t, s, Options{Concurrency: 2})
		watcher.Track(Target{Name: "a", Revision: "old"})
		<-arrived
		supersede(watcher)
		close(release)
		if got := next(); got.Revision != "new" {
			t.Errorf("%s: got %+v", name, got.Target)
		}
	}
}

func TestRetriesThatHangLeaveHealthyNodesTheirWorkers(t *testing.T) {
	var refused sync.Map
	hanging := make(chan struct{}, 8)
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "healthy") {
			reserving(w, 70)
		} else if _, again := refused.LoadOrStore(r.URL.Path, true); again {
			hanging <- struct{}{}
			<-r.Context().Done()
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	watcher, next := watch(t, s, Options{Concurrency: 4, Retry: time.Nanosecond})
	for i := range 8 {
		watcher.Track(Target{Name: fmt.Sprint("sick-", i)})
		wantError(t, next().Err, "502")
	}
	<-hanging
	watcher.Track(Target{Name: "healthy"})
	if got := next(); got.Name != "healthy" || got.Err != nil {
		t.Errorf("got %+v", got)
	}
}
