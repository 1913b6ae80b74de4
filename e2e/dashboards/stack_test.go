//go:build e2e

package dashboards_test

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

const (
	patience = 2 * time.Minute
	day      = 24 * time.Hour
)

func startExporter(t testing.TB, flags ...string) (address string) {
	t.Helper()
	address = testenv.FreeAddress(t)
	testenv.Start(t, testenv.Build(t, "capacity-exporter"), append(flags, "--web.listen-address="+address)...)
	testenv.WaitForURL(t, "http://"+address+"/-/ready")
	return address
}

// startPrometheus scrapes the addresses of each cluster. Those under "" get no cluster label.
func startPrometheus(t testing.TB, clusters map[string][]string) *testenv.Prometheus {
	t.Helper()
	var targets []string
	for cluster, addresses := range clusters {
		for i, address := range addresses {
			targets = append(
				targets,
				fmt.Sprintf("{targets: [%q], labels: {cluster: %q, pod: replica-%d}}", address, cluster, i),
			)
		}
	}
	// A block this long lets a scrape bring days of history.
	prometheus := testenv.StartPrometheus(
		t,
		"scrape_configs: [{job_name: test, scrape_interval: 5s, honor_labels: true, static_configs: ["+strings.Join(
			targets,
			", ",
		)+"]}]",
		t.TempDir(),
		"--storage.tsdb.min-block-duration=30d",
	)
	await(t, prometheus, "up == 1", len(targets))
	return prometheus
}

// await waits until a query gives so many series.
func await(t testing.TB, prometheus *testenv.Prometheus, query string, series int) {
	t.Helper()
	testenv.Eventually(t, patience, func() error {
		got, err := prometheus.Query(query)
		if err == nil && len(got) != series {
			err = fmt.Errorf("%s gives %v, want %d series", query, got, series)
		}
		return err
	})
}

// past is a series' history: its value at each number of days before the end.
type past struct {
	series string
	length time.Duration
	value  func(daysAgo float64) float64
}

func growing(now, perDay float64) func(float64) float64 {
	return func(daysAgo float64) float64 { return now - perDay*daysAgo }
}

// serveHistory stands in for an exporter that ran until the end, by a page of samples with timestamps.
func serveHistory(t testing.TB, end time.Time, history ...past) (address string) {
	t.Helper()
	var page strings.Builder
	for _, p := range history {
		for ago := p.length; ago >= 0; ago -= 4 * time.Minute {
			fmt.Fprintf(&page, "%s %g %d\n", p.series, p.value(ago.Hours()/24), end.Add(-ago).UnixMilli())
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprint(w, page.String())
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(
		want,
		got,
		cmpopts.EquateApprox(1e-9, 0),
		cmpopts.EquateNaNs(),
		cmpopts.EquateEmpty(),
	); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

type (
	numbers = map[string]float64
	words   = map[string]string
)

// expectNumbers checks some of a panel's numbers.
func (v *view) expectNumbers(t testing.TB, title string, want numbers) {
	t.Helper()
	expectSome(t, title, v.read(t, v.panel(t, title)).Numbers, want)
}

// expectWords checks some of a panel's words.
func (v *view) expectWords(t testing.TB, title string, want words) {
	t.Helper()
	expectSome(t, title, v.read(t, v.panel(t, title)).Words, want)
}

// expectAll checks every number of a panel.
func (v *view) expectAll(t testing.TB, title string, want numbers) {
	t.Helper()
	expect(t, title, v.read(t, v.panel(t, title)).Numbers, want)
}

// expectStats checks panels of one number, by title.
func (v *view) expectStats(t testing.TB, want numbers) {
	t.Helper()
	for title, value := range want {
		v.expectAll(t, title, numbers{"": value})
	}
}

func expectSome[T any](t testing.TB, title string, got, want map[string]T) {
	t.Helper()
	for name, value := range want {
		if _, shown := got[name]; !shown {
			t.Errorf("%s shows no %q, only %q", title, name, slices.Sorted(maps.Keys(got)))
			continue
		}
		expect(t, title+", "+name, got[name], value)
	}
}

// expectRows checks a table's first rows.
func (v *view) expectRows(t testing.TB, title string, want ...string) {
	t.Helper()
	got := v.read(t, v.panel(t, title)).Rows
	expect(t, title, got[:min(len(got), len(want))], want)
}

// expectData checks that every query and column gives something, and that what is no number has words.
func (v *view) expectData(t testing.TB) {
	t.Helper()
	for title, s := range v.readAll(t) {
		if strings.HasSuffix(title, "down to free") {
			// These two bars are only for a node that is overfull, or takes no pods.
			s.Empty = slices.DeleteFunc(s.Empty, func(query string) bool { return query == "F" || query == "G" })
		}
		expect(t, "the empty queries of "+title, s.Empty, nil)
		// In a graph, NaN is a gap.
		isGraph := v.panel(t, title).Type == "timeseries"
		for name, value := range s.Numbers {
			if math.IsInf(value, 0) || math.IsNaN(value) && s.Words[name] == "" && !isGraph {
				t.Errorf("%s shows %v for %q", title, value, name)
			}
		}
	}
}
