package prometheus

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

// These tests are about faults and load. What the queries find is tested on a real Prometheus, in e2e/rightsize.

func vectorOf(value string) string {
	return `{"status":"success","data":{"resultType":"vector","result":[` +
		`{"metric":{"pod_pattern":"web","container":"main","namespace":"good","pod":"web-bbbbb"},"value":[1,"` + value + `"]}]}}`
}

// readFrom reads a week from a server that answers the probe itself, and counts the other queries.
func readFrom(t *testing.T, workloads []history.Workload, answer func(w http.ResponseWriter, query string)) ([]history.History, int) {
	t.Helper()
	var queries atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Values("X-Scope-OrgID"); len(got) != 1 || got[0] != "blue" {
			t.Errorf("the tenant is %q", got)
		}
		if r.FormValue("query") == "vector(1)" {
			fmt.Fprint(w, vectorOf("1"))
			return
		}
		queries.Add(1)
		answer(w, r.FormValue("query"))
	}))
	defer server.Close()
	client, err := NewClient(Options{URL: server.URL, Tenant: "blue"})
	if err != nil {
		t.Fatal(err)
	}
	for i := range workloads {
		workloads[i].Known = []history.Pod{{Namespace: "good", Name: "web-bbbbb", IsGenerated: true}}
	}
	request := history.Request{Workloads: workloads, Window: 7 * 24 * time.Hour}
	histories, err := client.ReadHistory(t.Context(), request, HistoryOptions{End: time.Now()})
	if err != nil {
		t.Fatal(err)
	}
	return histories, int(queries.Load())
}

func TestAFaultLeavesItsNamespaceWithNoHistory(t *testing.T) {
	const refused = `{"status":"error","errorType":"execution","error":"too many samples"}`
	for _, c := range []struct {
		status      int
		body, cause string
		mostQueries int
	}{
		{200, strings.Replace(vectorOf("1"), "{", `{"warnings":["store b is down"],`, 1), "store b is down", 3},
		{200, strings.Replace(vectorOf("1"), "{", `{"isPartial":true,`, 1), "isPartial", 3},
		{200, strings.Replace(vectorOf("1"), "pod_pattern", "other", 1), "lacks a label", 3},
		{200, "{}", "not that of Prometheus' API", 3},
		{200, vectorOf("NaN"), "comes to NaN", 3},
		{200, vectorOf("-1"), "comes to -1", 3},
		// The client tries a forbidden POST again as a GET.
		{403, "no access to this namespace", "403: no access", 4},
		{401, "", "401: the server wants other credentials", 3},
		{429, "slow down", "429: slow down", 3},
		// The window is halved four times, and each try gets as far as memory.
		{422, refused, "too many samples", 15},
		{414, "URI too long", "414: URI too long", 15},
		{504, "upstream timed out", "504: upstream timed out", 15},
	} {
		workloads := []history.Workload{workloadOf("bad", "Deployment/web"), workloadOf("good", "Deployment/web")}
		got, queries := readFrom(t, workloads, func(w http.ResponseWriter, query string) {
			// The CPU has been read by then, and must not be kept either.
			if strings.Contains(query, `"bad"`) && strings.Contains(query, "memory") {
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
				return
			}
			if strings.HasSuffix(query, ":5m]") {
				fmt.Fprint(w, matrixOf("", "[]"))
				return
			}
			fmt.Fprint(w, vectorOf("7"))
		})
		if !strings.Contains(fmt.Sprint(got[0].Err), c.cause) || got[0].Containers != nil || queries-8 > c.mostQueries {
			t.Errorf("%s: got %+v after %d queries", c.cause, got[0], queries-8)
		}
		if got[1].Err != nil || got[1].Containers["main"].Memory.Level != 7 {
			t.Errorf("%s: the other namespace got %+v", c.cause, got[1])
		}
	}
}

func TestANamespaceTakesEightQueriesAndFewRunAtOnce(t *testing.T) {
	var workloads []history.Workload
	for i := range 20 * 50 {
		workloads = append(workloads, workloadOf(fmt.Sprint("team-", i/50), fmt.Sprint("Deployment/web-", i)))
	}
	var mu sync.Mutex
	var running, most int
	_, queries := readFrom(t, workloads, func(w http.ResponseWriter, _ string) {
		mu.Lock()
		running++
		most = max(most, running)
		mu.Unlock()
		time.Sleep(time.Millisecond)
		mu.Lock()
		running--
		mu.Unlock()
		fmt.Fprint(w, vectorOf("7"))
	})
	if queries != 20*8 || most > 4 {
		t.Errorf("%d queries, of which %d at once", queries, most)
	}
}

func TestAServerThatAnswersNothingIsAnError(t *testing.T) {
	for cause, status := range map[string]int{"401: <html>Sign in</html>": 401, "not that of Prometheus' API": 200} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, "<html>Sign in</html>")
		}))
		defer server.Close()
		client, err := NewClient(Options{URL: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		_, err = client.ReadHistory(t.Context(), history.Request{}, HistoryOptions{})
		if !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestAServerThatHangsIsReportedOnceAndGivenUp(t *testing.T) {
	var queries, warnings atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("query") == "vector(1)" {
			fmt.Fprint(w, vectorOf("1"))
			return
		}
		queries.Add(1)
		<-r.Context().Done()
	}))
	defer server.Close()
	client, err := NewClient(Options{URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	request := history.Request{Window: 24 * time.Hour}
	for i := range 12 {
		request.Workloads = append(request.Workloads, workloadOf(fmt.Sprint("team-", i), "Deployment/web"))
	}
	options := HistoryOptions{timeout: 20 * time.Millisecond, Warn: func(string) { warnings.Add(1) }}
	histories, err := client.ReadHistory(t.Context(), request, options)
	if err != nil || warnings.Load() != 1 || queries.Load() >= concurrentQueries+mostTimeouts {
		t.Fatalf("%v, after %d warnings and %d queries", err, warnings.Load(), queries.Load())
	}
	for i, past := range histories {
		if past.Err == nil || i == 11 && !strings.Contains(past.Err.Error(), "gave up after 3 timeouts") {
			t.Errorf("namespace %d: %v", i, past.Err)
		}
	}
}
