package server

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"google.golang.org/grpc/test/bufconn"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

func putNode(s *state.State, node, pool int) {
	labels := fmt.Sprint("agentpool=p", pool)
	_ = s.Put(kube.Node, fixture.Node(fmt.Sprint("n", node), labels, "cpu=4 memory=8Gi pods=110", ""))
}

func routesOf(t *testing.T, nodes int, options Options) (*state.State, http.Handler) {
	s := statetest.Watched(config.Config{}, time.Hour)
	for i := range nodes {
		putNode(s, i, i%3)
	}
	snapshot := func() collector.Snapshot { return collector.Snapshot(figures.Scrape{Books: s.View().Books}.Seal()) }
	options.Collector = collector.New(snapshot, collector.Options{})
	options.Page.View = s.View
	options.TelemetryPath, options.Log = "/metrics", slog.New(slog.DiscardHandler)
	routes, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return s, routes
}

func serveState(t *testing.T, nodes int, options Options) (*state.State, *httptest.Server) {
	s, routes := routesOf(t, nodes, options)
	return s, httptest.NewServer(routes)
}

func fetch(
	ctx context.Context,
	server *httptest.Server,
	path, encodings string,
) (body string, response *http.Response, err error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+path, nil)
	request.Header.Set("Accept-Encoding", encodings)
	if response, err = server.Client().Do(request); err != nil {
		return "", nil, err
	}
	defer response.Body.Close()
	var text io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" {
		if text, err = gzip.NewReader(text); err != nil {
			return "", nil, err
		}
	}
	data, err := io.ReadAll(text)
	return string(data), response, err
}

func TestRoutes(t *testing.T) {
	_, server := serveState(t, 1, Options{Ready: func() error { return errors.New("still reading") }, ProcessMetrics: true})
	defer server.Close()
	for _, c := range []struct {
		path, accepts  string
		status         int
		encoding, text string
	}{
		{"/metrics", "identity", 200, "", `capacity_node_capacity{node="n0",pool="p0",resource="cpu",unit="core"} 4`},
		{"/metrics", "zstd, GZIP;q=0.5", 200, "gzip", "go_goroutines"},
		{"/metrics", "gzip;q=0", 200, "", "capacity_exporter_build_info"},
		{"/-/healthy", "identity", 200, "", "Healthy"},
		{"/-/ready", "identity", 503, "", "still reading"},
		{"/", "identity", 200, "", `href="./metrics"`},
		{"/debug/pprof/", "identity", 404, "", ""},
	} {
		body, response, err := fetch(t.Context(), server, c.path, c.accepts) //nolint:bodyclose // fetch closes it
		if err != nil || response.StatusCode != c.status || response.Header.Get("Content-Encoding") != c.encoding ||
			!strings.Contains(body, c.text) {
			t.Errorf("%+v: got %v, %v, %.200q", c, response, err, body)
		}
	}
}

// checkSums checks that nodes, pools and namespaces each add up to the same memory requests, pool by pool.
func checkSums(scrape string) error {
	sums := map[string]map[string]int64{"node": {}, "pool": {}, "namespace": {}}
	for line := range strings.Lines(scrape) {
		subject, rest, _ := strings.Cut(strings.TrimPrefix(line, "capacity_"), "_requested{")
		if sum := sums[subject]; sum != nil && strings.Contains(rest, `"memory"`) {
			_, pool, _ := strings.Cut(rest, `pool="`)
			value, err := strconv.ParseInt(strings.Fields(rest)[1], 10, 64)
			if err != nil {
				return err
			}
			if value != 0 {
				sum[pool[:2]] += value
			}
		}
	}
	if pools := fmt.Sprint(
		sums["pool"],
	); len(sums["pool"]) == 0 || pools != fmt.Sprint(sums["node"]) ||
		pools != fmt.Sprint(sums["namespace"]) {
		return fmt.Errorf("the scrape disagrees with itself: %v", sums)
	}
	return nil
}

func TestFiftyScrapersUnderChurnEachSeeOneMoment(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	const nodes = 60
	s, server := serveState(t, nodes, Options{MaxRequests: 40})
	defer server.Close()
	random := rand.New(rand.NewPCG(1, 0))
	change := func() {
		putNode(s, random.IntN(nodes), random.IntN(3))
		id, node := fmt.Sprintf("ns%d/p%d", random.IntN(3), random.IntN(99)), fmt.Sprint("n", random.IntN(nodes))
		_ = s.Put(kube.Pod, fixture.Pod(id, node, fmt.Sprint("memory=", 1+random.IntN(1e6)), ""))
	}
	change()
	churning, stop := context.WithCancel(t.Context())
	var churn, scrapers sync.WaitGroup
	churn.Go(func() {
		for churning.Err() == nil {
			change()
		}
	})
	for i := range 50 {
		scrapers.Go(func() {
			for range 3 {
				encoding := []string{"gzip", "identity"}[i%2]
				body, _, err := fetch(t.Context(), server, "/metrics", encoding) //nolint:bodyclose // fetch closes it
				if err = errors.Join(err, checkSums(body)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	scrapers.Wait()
	stop()
	churn.Wait()
}

func startScrape(t *testing.T, listener *bufconn.Listener) net.Conn {
	client, err := listener.Dial()
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(client, "GET /metrics HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n")
	return client
}

func TestAClientThatStopsReadingLosesItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lastChunk = "\r\n0\r\n\r\n"
		_, routes := routesOf(t, 100, Options{MaxRequests: 1})
		listener, server := bufconn.Listen(4<<10), &http.Server{Handler: routes}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		stalled := startScrape(t, listener)
		if _, err := stalled.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}

		began := time.Now()
		if next, _ := io.ReadAll(startScrape(t, listener)); !strings.HasSuffix(string(next), lastChunk) {
			t.Errorf("the next scrape was cut short at %d bytes", len(next))
		}
		if waited := time.Since(began); waited != patience {
			t.Errorf("the next scrape waited %s for its turn", waited)
		}
		if rest, _ := io.ReadAll(stalled); strings.HasSuffix(string(rest), lastChunk) {
			t.Error("the stalled scrape ended as if it were whole")
		}
	})
}

// sip reads an answer a little at a time, never so slowly that a write times out, and says whether it was whole.
func sip(client net.Conn) (whole bool) {
	var answer bytes.Buffer
	for {
		if _, err := io.CopyN(&answer, client, 64<<10); err != nil {
			return strings.HasSuffix(answer.String(), "\r\n0\r\n\r\n")
		}
		time.Sleep(writeTimeout / 6)
	}
}

func TestSlowReadersCannotDelayAScrapePastItsTimeout(t *testing.T) {
	const limit = 4
	for _, readers := range []int{limit, 10 * limit} {
		synctest.Test(t, func(t *testing.T) {
			_, routes := routesOf(t, 400, Options{MaxRequests: limit})
			listener, server := bufconn.Listen(4<<10), &http.Server{Handler: routes}
			go func() { _ = server.Serve(listener) }()
			defer server.Close()
			var slow sync.WaitGroup
			var served atomic.Int64
			for range readers {
				client := startScrape(t, listener)
				slow.Go(func() {
					if sip(client) {
						served.Add(1)
					}
				})
			}
			synctest.Wait()

			began := time.Now()
			scrape, _ := io.ReadAll(startScrape(t, listener))
			if waited := time.Since(began); waited > 3*time.Second || !strings.HasSuffix(string(scrape), "\r\n0\r\n\r\n") {
				t.Errorf("behind %d slow readers, a scrape got %d bytes after %s", readers, len(scrape), waited)
			}
			slow.Wait()
			if served.Load() < limit-1 || time.Since(began) < writeTimeout {
				t.Errorf("once nobody waited, %d slow readers were served whole, in %s", served.Load(), time.Since(began))
			}
		})
	}
}
