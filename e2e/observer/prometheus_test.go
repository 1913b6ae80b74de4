//go:build e2e

package observer_test

import (
	"crypto/tls"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// startGuardedPlugin serves "guarded" from a Prometheus behind a proxy that wants TLS and a bearer token.
func startGuardedPlugin(t *testing.T, prometheus *testenv.Prometheus) (socket string) {
	t.Helper()
	upstream, err := url.Parse(prometheus.URL)
	testenv.Must(t, err)
	proxy, authority := httputil.NewSingleHostReverseProxy(upstream), testenv.NewAuthority(t)
	guard := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open-sesame" {
			http.Error(w, "no token", http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	guard.TLS = &tls.Config{Certificates: []tls.Certificate{authority.Issue(t, "prometheus").TLS}}
	guard.StartTLS()
	t.Cleanup(guard.Close)
	config := testenv.WriteFile(t, "http.yml", fmt.Sprintf("authorization: {credentials_file: %q}\ntls_config: {ca_file: %q}\n",
		testenv.WriteFile(t, "token", "open-sesame\n"), authority.CertFile))
	_, socket = startPlugin(t, "prometheus", "--name=guarded", "--prometheus.url="+guard.URL, "--prometheus.http-config.file="+config)
	return socket
}

func (r running) bearerTokenAndTLS(t *testing.T) {
	r.create(t, manifest{name: "guarded", source: "guarded", metrics: promQL(`load{node="node-1"}`)})
	expect(t, "value", r.awaitRecords(t, "guarded", 1).values("m")[0], "7.000000")
}

// aggregations queries the clock. A window of 5s ending at T has, at steps of 1s, the points T−4 to T.
func (r running) aggregations(t *testing.T) {
	r.create(t, manifest{name: "clock-points", source: "prometheus", metrics: `
    m: {unit: s, query: time()},
    avg: {unit: s, query: time(), aggregations: [avg]},
    max: {unit: s, query: time(), aggregations: [max, min]},
    min: {unit: s, query: time(), aggregations: [min]}`})
	o := r.awaitRecords(t, "clock-points", 1)
	end := o.entry("avg").Records[0].Timestamp
	for metric, want := range map[string]string{"m": "-2000 at 0", "avg": "-2000 at 0", "max": "0 at 0", "min": "-4000 at -4000"} {
		first := o.entry(metric).Records[0]
		seconds, err := strconv.ParseFloat(first.Value, 64)
		testenv.Must(t, err)
		expect(t, metric+" in milliseconds from T", fmt.Sprintf("%d at %d", int64(math.Round(seconds*1000))-end, first.Timestamp-end), want)
	}
}
