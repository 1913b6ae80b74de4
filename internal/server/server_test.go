package server

import (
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
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func putNode(books *ledger.Ledger, node, pool int) {
	books.PutNode(ledger.ShrinkNode(fixture.Node(fmt.Sprint("n", node), fmt.Sprint("agentpool=p", pool), "cpu=4 memory=8Gi pods=110", "")))
}

func serveLedger(t *testing.T, nodes int, options Options) (*ledger.Ledger, *httptest.Server) {
	books := ledger.New(ledger.Rules{})
	for i := range nodes {
		putNode(books, i, i%3)
	}
	options.Collector = collector.New(func() collector.Snapshot {
		return collector.Snapshot{Books: books.Books(ledger.Known{Nodes: true, Pods: true})}
	}, collector.Options{})
	options.TelemetryPath, options.Log = "/metrics", slog.New(slog.DiscardHandler)
	routes, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return books, httptest.NewServer(routes)
}

func fetch(ctx context.Context, server *httptest.Server, path, encodings string) (body string, response *http.Response, err error) {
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
	_, server := serveLedger(t, 1, Options{Ready: func() error { return errors.New("still reading") }, Example: true, ProcessMetrics: true})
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
		{"/", "identity", 200, "", "example cluster"},
		{"/debug/pprof/", "identity", 404, "", ""},
	} {
		body, response, err := fetch(t.Context(), server, c.path, c.accepts) //nolint:bodyclose // fetch closes it
		if err != nil || response.StatusCode != c.status || response.Header.Get("Content-Encoding") != c.encoding || !strings.Contains(body, c.text) {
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
	if pools := fmt.Sprint(sums["pool"]); len(sums["pool"]) == 0 || pools != fmt.Sprint(sums["node"]) || pools != fmt.Sprint(sums["namespace"]) {
		return fmt.Errorf("the scrape disagrees with itself: %v", sums)
	}
	return nil
}

func TestFiftyScrapersUnderChurnEachSeeOneMoment(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	const nodes = 60
	books, server := serveLedger(t, nodes, Options{MaxRequests: 40})
	defer server.Close()
	random := rand.New(rand.NewPCG(1, 0))
	change := func() {
		putNode(books, random.IntN(nodes), random.IntN(3))
		books.PutPod(ledger.ShrinkPod(fixture.Pod(fmt.Sprintf("ns%d/p%d", random.IntN(3), random.IntN(99)), fmt.Sprint("n", random.IntN(nodes)), fmt.Sprint("memory=", 1+random.IntN(1e6)), "")))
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
				body, _, err := fetch(t.Context(), server, "/metrics", []string{"gzip", "identity"}[i%2]) //nolint:bodyclose // fetch closes it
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

func TestAClientThatStopsReadingLosesItsTurn(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	// The scrape is larger than the sockets' buffers, and there is one turn.
	books, server := serveLedger(t, 5000, Options{MaxRequests: 1})
	defer server.Close()
	stalled, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer stalled.Close()
	_ = stalled.(*net.TCPConn).SetReadBuffer(64 << 10)
	fmt.Fprint(stalled, "GET /metrics HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n")
	if _, err := stalled.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}

	books.PutPod(ledger.ShrinkPod(fixture.Pod("ns/p", "n0", "memory=1", "")))
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	body, _, err := fetch(ctx, server, "/metrics", "identity") //nolint:bodyclose // fetch closes it
	if err = errors.Join(err, checkSums(body)); err != nil {
		t.Fatal(err)
	}
	if rest, _ := io.ReadAll(stalled); strings.HasSuffix(string(rest), "\r\n0\r\n\r\n") {
		t.Error("the stalled scrape ended as if it were whole")
	}
}
