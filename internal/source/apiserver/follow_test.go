package apiserver_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver/apiservertest"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

const (
	watchTimeout = 6 * time.Second
	maxStaleness = time.Minute
)

// cluster is a server with one node of 8 cores, and a state that follows it on the test's clock.
type cluster struct {
	*apiservertest.Server
	t     *testing.T
	state *state.State
}

func oneCore(name string) *corev1.Pod { return fixture.Pod("shop/"+name, "n", "cpu=1", "") }

func follow(t *testing.T, fault apiservertest.Fault, pods ...string) *cluster {
	c := &cluster{Server: &apiservertest.Server{}, t: t}
	c.Put(fixture.Node("n", "", "cpu=8 memory=8Gi pods=20", ""))
	for _, name := range pods {
		c.Put(oneCore(name))
	}
	c.SetFault(fault)
	c.state = state.New(state.Options{
		Purposes: kube.ForUsage, MaxStaleness: maxStaleness,
		Watch: &state.WatchOptions{Log: slog.New(slog.DiscardHandler)},
	}, config.Config{})
	client, err := apiserver.NewClient(c.Config(t))
	if err != nil {
		t.Fatal(err)
	}
	options := apiserver.FollowOptions{
		ReadOptions:   apiserver.ReadOptions{FactsOf: c.state.FactsOf},
		WatchTimeout:  watchTimeout,
		UsageInterval: 10 * time.Second,
		UsageTimeout:  5 * time.Second,
		MaxStaleness:  maxStaleness,
	}
	for _, kind := range []kube.Kind{kube.Node, kube.Pod, kube.NodeMetrics} {
		go client.Follow(t.Context(), kind, options, c.state)
	}
	synctest.Wait()
	return c
}

func (c *cluster) status(kind kube.Kind) state.SourceStatus {
	sources := c.state.View().Sources
	return sources[slices.IndexFunc(sources, func(s state.SourceStatus) bool { return s.Name == kind.Source })]
}

func (c *cluster) cpu() ledger.Account {
	if node := c.state.View().Books.Node("n"); node != nil {
		return *node.Accounts.Of(amount.CPU)
	}
	return ledger.Account{}
}

func (c *cluster) wantCores(when string, cores int64) {
	c.t.Helper()
	synctest.Wait()
	if got, pods := c.cpu().Requested, c.status(kube.Pod); got != amount.Some(1000*cores) || !pods.Up {
		c.t.Errorf("%s: %+v are requested and pods are %+v; want %d cores", when, got, pods, cores)
	}
}

// wantDown checks that the pods' source does not come up at any moment of a long time.
func (c *cluster) wantDown(cause string) {
	c.t.Helper()
	last := c.status(kube.Pod).LastSuccess
	for range (maxStaleness + 2*watchTimeout) / (250 * time.Millisecond) {
		time.Sleep(250 * time.Millisecond)
		if pods := c.status(kube.Pod); pods.Up || !pods.LastSuccess.Equal(last) {
			c.t.Fatalf("pods are %+v", pods)
		}
	}
	if err := c.state.Ready(); err == nil || !strings.Contains(err.Error(), cause) || c.cpu().Requested.Known {
		c.t.Errorf("ready says %v, want %q; requests are %+v", err, cause, c.cpu().Requested)
	}
}

func isStreamedList(r *http.Request) bool { return r.URL.Query().Has("sendInitialEvents") }

func ofPods(fault apiservertest.Fault) apiservertest.Fault {
	return func(w http.ResponseWriter, r *http.Request) bool { return r.URL.Path == kube.Pod.Path() && fault(w, r) }
}

func pause(r *http.Request, d time.Duration) {
	select {
	case <-time.After(d):
	case <-r.Context().Done():
	}
}

func flush(w http.ResponseWriter) { _ = http.NewResponseController(w).Flush() }

func TestChangesArriveAndAQuietClusterStaysUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lists := atomic.Int32{}
		c := follow(t, ofPods(func(_ http.ResponseWriter, r *http.Request) bool {
			if isStreamedList(r) || r.URL.Query().Get("limit") == "5000" {
				lists.Add(1)
			}
			return false
		}), "a", "b")
		c.wantCores("at first", 2)
		c.Put(oneCore("c"))
		c.wantCores("after an addition", 3)
		c.Delete(oneCore("a"))
		c.wantCores("after a deletion", 2)
		time.Sleep(time.Hour)
		c.wantCores("after a quiet hour", 2)
		if age := time.Since(c.status(kube.Pod).LastSuccess); age > watchTimeout || lists.Load() != 1 {
			t.Errorf("the last success is %s old, after %d lists", age, lists.Load())
		}
	})
}

// A balancer with no server behind it accepts, waits, and hangs up.
func TestOnlyDataMarksASourceUp(t *testing.T) {
	for name, hangUp := range map[string]func(http.ResponseWriter, *http.Request, time.Duration){
		"before a header": func(_ http.ResponseWriter, r *http.Request, d time.Duration) {
			pause(r, d)
			panic(http.ErrAbortHandler)
		},
		"after a header": func(w http.ResponseWriter, r *http.Request, d time.Duration) {
			flush(w)
			pause(r, d)
			panic(http.ErrAbortHandler)
		},
		"with an empty body": func(w http.ResponseWriter, r *http.Request, d time.Duration) {
			flush(w)
			pause(r, d)
		},
	} {
		for delay := time.Duration(0); delay <= 2*watchTimeout; delay += time.Second {
			t.Run(fmt.Sprint(name, " after ", delay), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					c := follow(t, nil, "a")
					c.SetFault(ofPods(func(w http.ResponseWriter, r *http.Request) bool {
						hangUp(w, r, delay)
						return true
					}))
					// The watch that is open ends, and so may the next one and a list, before any fails.
					time.Sleep(watchTimeout + 2*watchTimeout*4/3 + time.Millisecond)
					c.Put(oneCore("b"))
					c.wantDown("cannot ")
					c.SetFault(nil)
					time.Sleep(4 * watchTimeout)
					c.wantCores("once the server is back", 2)
				})
			})
		}
	}
}

// Lists work, but a proxy holds back every event and then ends the watch as if there had been none.
func TestSwallowedEventsDoNotLeaveOldFiguresUp(t *testing.T) {
	swallow := func(delay time.Duration) apiservertest.Fault {
		return ofPods(func(w http.ResponseWriter, r *http.Request) bool {
			if !r.URL.Query().Has("watch") || isStreamedList(r) {
				return false
			}
			flush(w)
			pause(r, delay)
			return true
		})
	}
	for delay := time.Duration(0); delay <= 2*watchTimeout; delay += time.Second {
		synctest.Test(t, func(t *testing.T) {
			c := follow(t, swallow(delay), "a")
			c.Put(oneCore("b"))
			time.Sleep(watchTimeout*4/3 + time.Millisecond)
			if c.status(kube.Pod).Up && c.cpu().Requested.Value != 2000 {
				t.Errorf("after %s: up, with %+v requested", delay, c.cpu().Requested)
			}
		})
	}
	synctest.Test(t, func(t *testing.T) {
		const many = 5001
		var names []string
		for i := range many {
			names = append(names, fmt.Sprint("p", i))
		}
		c := follow(t, swallow(watchTimeout), names...)
		c.Put(oneCore("b"))
		time.Sleep(maxStaleness / 2)
		c.wantCores("while a long list is put off", many)
		time.Sleep(maxStaleness/2 + watchTimeout)
		c.wantCores("once the figures would be stale", many+1)
		c.SetFault(ofPods(func(w http.ResponseWriter, r *http.Request) bool {
			swallow(watchTimeout)(w, r)
			return true
		}))
		time.Sleep(2 * watchTimeout)
		if c.status(kube.Pod).Up {
			t.Error("up, though the server answers nothing")
		}
	})
}

func TestAWatchThatOpensAndHangsIsDownWithinItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := follow(t, nil, "a")
		c.SetFault(ofPods(func(w http.ResponseWriter, r *http.Request) bool {
			if !r.URL.Query().Has("watch") || isStreamedList(r) {
				return false
			}
			flush(w)
			<-r.Context().Done()
			return true
		}))
		time.Sleep(watchTimeout + watchTimeout*4/3 + time.Millisecond)
		if pods := c.status(
			kube.Pod,
		); pods.Up ||
			!strings.Contains(fmt.Sprint(pods.Err), "the server sent nothing for 8s") {
			t.Errorf("pods are %+v", pods)
		}
	})
}

func TestAnExpiredWatchIsFollowedByAList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := follow(t, nil, "a", "b")
		c.SetFault(ofPods(func(w http.ResponseWriter, r *http.Request) bool {
			if !r.URL.Query().Has("watch") || isStreamedList(r) {
				return false
			}
			c.SetFault(nil)
			c.Delete(oneCore("a"))
			fmt.Fprint(w, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","code":410}}`)
			return true
		}))
		time.Sleep(2 * watchTimeout)
		c.wantCores("after the list", 1)
	})
}

func TestARefusalNamesItsCure(t *testing.T) {
	for code, cure := range map[int]string{
		http.StatusForbidden:    `grant the verb "list" on the resource "pods"`,
		http.StatusUnauthorized: "log in again",
	} {
		synctest.Test(t, func(t *testing.T) { follow(t, apiservertest.Refuse(code, kube.Pod), "a").wantDown(cure) })
	}
}

func TestAnAnswerThatIsNotTheListIsAnError(t *testing.T) {
	for _, body := range []string{
		`{}`, `{"status":"ok"}`, `{"items":[]}`, `[]`, `<html>Sign in</html>`, ``,
		`{"apiVersion":"v1","kind":"Status","status":"Failure","message":"no upstream"}`,
		`{"apiVersion":"v1","kind":"NodeList","metadata":{},"items":[]}`,
		`{"apiVersion":"v1","kind":"PodList","metadata":{}}`,
		`{"apiVersion":"example.com/v1","kind":"PodList","metadata":{},"items":[]}`,
		"k8s\x00\x0a\x0c\x0a\x02v1\x12\x06Status\x12\x00",
	} {
		t.Run(body, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				follow(t, ofPods(func(w http.ResponseWriter, _ *http.Request) bool {
					fmt.Fprint(w, body)
					return true
				}), "a").wantDown("cannot list pods")
			})
		})
	}
}

func TestAStreamedListWithoutItsBookmarkFallsBackToPages(t *testing.T) {
	for name, fault := range apiservertest.BrokenStreams(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"ghost"}}`) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := follow(t, ofPods(fault), "a", "b", "c", "d", "e", "f", "g")
				time.Sleep(2 * watchTimeout)
				c.wantCores("after three pages", 7)
				if queues := c.state.View().Books.Queues; len(queues) > 0 {
					t.Errorf("part of the broken list was kept: %+v", queues)
				}
				c.Delete(oneCore("a"))
				c.wantCores("after a deletion", 6)
			})
		})
	}
}

func TestPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := follow(t, nil)
		want := func(when string, usage amount.Optional, cause string) {
			t.Helper()
			synctest.Wait()
			status := c.status(kube.NodeMetrics)
			if c.cpu().Usage != usage || status.Up != (cause == "") ||
				!strings.Contains(fmt.Sprint(status.Err), cause) {
				t.Errorf("%s: usage is %+v and the source %+v", when, c.cpu().Usage, status)
			}
		}
		measure := func(usage string, ahead time.Duration) {
			reading := fixture.NodeMetrics("n", usage, time.Now().Add(ahead))
			reading.Window.Duration = 10 * time.Second
			c.Put(reading)
			time.Sleep(10 * time.Second)
		}
		unknown := amount.Optional{}
		time.Sleep(10 * time.Second)
		want("with no readings", unknown, "has no readings")
		measure("cpu=2 memory=1", 0)
		want("with one", amount.Some(2000), "")
		time.Sleep(30 * time.Second)
		want("with the same one again", amount.Some(2000), "stopped advancing")
		time.Sleep(maxStaleness)
		want("once it is too old", unknown, "older than --max-staleness")
		measure("cpu=-1 memory=1", 0)
		want("with a negative one", unknown, "has no readings")
		measure("cpu=1", 0)
		want("with half of one", unknown, "has no readings")

		measure("cpu=3 memory=1", time.Hour)
		want("with one from a fast clock", amount.Some(3000), "")
		c.SetFault(apiservertest.Refuse(http.StatusServiceUnavailable, kube.NodeMetrics))
		time.Sleep(10 * time.Second)
		want("in a short outage", amount.Some(3000), "not installed or not available")
		time.Sleep(maxStaleness)
		want("in a long one, whatever the reading's clock", unknown, "not installed or not available")

		c.SetFault(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path != kube.NodeMetrics.Path() {
				return false
			}
			<-r.Context().Done()
			return true
		})
		time.Sleep(20 * time.Second)
		want("while it hangs", unknown, "sent nothing for 5s")
	})
}

func TestDeviceTaintRulesAreUpAndEmptyUntilTheServerServesThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rules := kube.KindOf[*resourcev1.DeviceTaintRule]()
		c := &cluster{Server: &apiservertest.Server{}, t: t, state: state.New(state.Options{
			Purposes: kube.ForPlacement, MaxStaleness: maxStaleness,
			Watch: &state.WatchOptions{Log: slog.New(slog.DiscardHandler)},
		}, config.Config{})}
		c.Put(&resourcev1.DeviceTaintRule{ObjectMeta: metav1.ObjectMeta{Name: "repair"}})
		c.SetFault(apiservertest.Refuse(http.StatusNotFound, rules))
		client, err := apiserver.NewClient(c.Config(t))
		if err != nil {
			t.Fatal(err)
		}
		options := apiserver.FollowOptions{WatchTimeout: watchTimeout, MaxStaleness: maxStaleness}
		go client.Follow(t.Context(), rules, options, c.state)
		want := func(when string, up bool, count int) {
			time.Sleep(2 * maxStaleness)
			held, _ := state.Objects[*resourcev1.DeviceTaintRule](c.state.View())
			if status := c.status(rules); status.Up != up || len(held) != count {
				t.Errorf("%s: %d rules, and their source is %+v", when, len(held), status)
			}
		}
		want("not served", true, 0)
		c.SetFault(apiservertest.Refuse(http.StatusForbidden, rules))
		want("forbidden", false, 0)
		c.SetFault(nil)
		want("served", true, 1)
	})
}

func TestA429IsReportedAsOneHoweverLongItAsksUsToWait(t *testing.T) {
	for _, retryAfter := range []string{"", "1", "4", "600"} {
		synctest.Test(t, func(t *testing.T) {
			c := follow(t, func(w http.ResponseWriter, _ *http.Request) bool {
				w.Header().Set("Retry-After", retryAfter)
				http.Error(w, "slow down", http.StatusTooManyRequests)
				return true
			})
			time.Sleep(2 * watchTimeout)
			for range 20 {
				time.Sleep(time.Second)
				for _, source := range c.state.View().Sources[:3] {
					if !strings.Contains(fmt.Sprint(source.Err), "answers 429 Too Many Requests") {
						t.Fatalf("with Retry-After %q, %s fails with: %v", retryAfter, source.Name, source.Err)
					}
				}
			}
		})
	}
}
