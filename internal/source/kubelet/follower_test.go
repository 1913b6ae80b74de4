package kubelet

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source"
)

// answers is a sink that passes on each answer that it is given, and an empty Result for each that it must drop.
type answers struct {
	source.WatchSink
	results chan Result
}

func (a answers) Put(_ kube.Kind, object kube.Object) error {
	a.results <- Result{Target: Target{Name: object.GetName()}, Object: object}
	return nil
}

func (a answers) Delete(kind kube.Kind, _, name string) {
	if kind.Is(kube.Kubelet) {
		a.results <- Result{Target: Target{Name: name}}
	}
}

func (answers) MarkSynced(kube.Kind)        {}
func (answers) MarkFailed(kube.Kind, error) {}

// startFollower runs a Follower, which drops an answer at each failure, until the test ends. Call it in a synctest
// bubble.
func startFollower(t *testing.T, handler inMemory, options Options) (follower *Follower, next func() Result) {
	t.Helper()
	results := make(chan Result, 100)
	follower = NewFollower(inMemoryReader(handler, options), answers{results: results}, 0, slog.New(slog.DiscardHandler))
	var running sync.WaitGroup
	running.Go(func() { follower.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return follower, func() Result {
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

func wantDropped(t *testing.T, got Result) {
	t.Helper()
	if got.Object != nil {
		t.Errorf("got an answer for %s, want its answer dropped", got.Name)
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
		follower, next := startFollower(t, counting(new(atomic.Int64)), Options{Concurrency: 2})
		for i, target := range []Target{
			{Name: "a", Revision: "first"}, {Name: "a", Revision: "first", Port: 1}, {Name: "a", Revision: "second"},
		} {
			follower.track(target)
			if target.Revision == "second" {
				wantDropped(t, next())
			}
			if got := next(); got.Name != "a" || kubeCPU(got) != int64(2*i+1) {
				t.Fatalf("got request %d for %s", kubeCPU(got), got.Name)
			}
			follower.track(target)
			follower.track(Target{Name: fmt.Sprint("marker-", i)})
			if got := next(); got.Name == "a" {
				t.Fatalf("an unchanged node was read again: %+v", target)
			}
		}
	})
}

func TestAnUnchangedNodeIsRefreshedUntilItIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var requests atomic.Int64
		follower, next := startFollower(t, counting(&requests), Options{})
		follower.track(Target{Name: "a"})
		for _, delay := range []time.Duration{0, 30 * time.Minute, 30 * time.Minute} {
			start := time.Now()
			next()
			wantDelay(t, start, delay)
		}
		follower.Delete(kube.Node, "", "a")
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
		follower, next := startFollower(t, func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) != firstSuccess {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			reserving(w, 70)
		}, Options{Refresh: time.Minute})
		follower.track(Target{Name: "a"})
		// The delay doubles up to Refresh, and starts again after a success.
		for i, seconds := range []int{0, 10, 20, 40, 60, 60, 10} {
			start := time.Now()
			got := next()
			wantDelay(t, start, time.Duration(seconds)*time.Second)
			if i+1 != firstSuccess {
				wantDropped(t, got)
			} else if kubeCPU(got) != 70 {
				t.Errorf("got %dm, %v", kubeCPU(got), got.Err)
			}
		}
	})
}

func TestASupersededReadIsNotDelivered(t *testing.T) {
	for name, supersede := range map[string]func(*Follower){
		"forgotten": func(f *Follower) {
			f.Delete(kube.Node, "", "a")
			f.track(Target{Name: "b", Revision: "new"})
		},
		"changed": func(f *Follower) { f.track(Target{Name: "a", Revision: "new"}) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var requests atomic.Int64
			release := make(chan struct{})
			follower, next := startFollower(t, func(w http.ResponseWriter, _ *http.Request) {
				<-release
				reserving(w, requests.Add(1))
			}, Options{Concurrency: 2})
			follower.track(Target{Name: "a", Revision: "old"})
			synctest.Wait()
			supersede(follower)
			close(release)
			wantDropped(t, next())
			if got := next(); kubeCPU(got) != 2 {
				t.Errorf("%s: got request %d", name, kubeCPU(got))
			}
		})
	}
}

func TestRetriesThatHangLeaveHealthyNodesTheirWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var refused sync.Map
		follower, next := startFollower(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "healthy") {
				reserving(w, 70)
			} else if _, again := refused.LoadOrStore(r.URL.Path, true); again {
				<-r.Context().Done()
			} else {
				w.WriteHeader(http.StatusBadGateway)
			}
		}, Options{Concurrency: 4, Timeout: 24 * time.Hour})
		for i := range 8 {
			follower.track(Target{Name: fmt.Sprint("failing-", i)})
			wantDropped(t, next())
		}
		time.Sleep(time.Minute) // Every retry is now due.
		follower.track(Target{Name: "healthy"})
		if got := next(); got.Name != "healthy" || got.Object == nil {
			t.Errorf("got %+v", got)
		}
	})
}
