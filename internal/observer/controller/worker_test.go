package controller

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
)

// api holds one indicant. It refuses a patch of any version but the newest, and has no watch.
type api struct {
	mu       sync.Mutex
	in       indicant.Indicant
	requests []string
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.requests = append(a.requests, r.Method)
	w.Header().Set("Content-Type", "application/json")
	if r.Method == http.MethodGet {
		encoded, _ := json.Marshal(a.in)
		fmt.Fprintf(w, `{"apiVersion": "arbiter.k8s.com.cn/v1alpha1", "kind": "ObservabilityIndicant", %s`, encoded[1:])
		return
	}
	var (
		version struct{ Value string }
		status  struct{ Value indicant.Status }
	)
	if json.NewDecoder(r.Body).Decode(&[]any{&version, &status}) != nil || version.Value != a.in.ResourceVersion {
		w.WriteHeader(http.StatusConflict)
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Conflict", "code": 409}`)
		return
	}
	fmt.Fprintf(
		w,
		`{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": {"resourceVersion": %q}}`,
		a.store(status.Value),
	)
}

func (a *api) store(status indicant.Status) (version string) {
	last, _ := strconv.Atoi(a.in.ResourceVersion)
	a.in.Status, a.in.ResourceVersion = status, strconv.Itoa(last+1)
	return a.in.ResourceVersion
}

func reading(n int) indicant.Tick {
	return indicant.Tick{
		End:      time.Unix(int64(n), 0),
		Readings: map[string]indicant.Reading{"m": {Record: indicant.Record{Value: strconv.Itoa(n)}}},
	}
}

func TestWritesWhileTheCacheLags(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*api)
		want      string
	}{
		"take one request each": {func(*api) {}, "[PATCH PATCH] [{0 1} {0 3}]"},
		"keep another leader's record": {
			func(a *api) { a.store(a.in.After(reading(2))) }, "[PATCH PATCH GET PATCH] [{0 1} {0 2} {0 3}]",
		},
		"yield to an edit": {func(a *api) { a.in.Generation++; a.store(a.in.Status) }, "[PATCH PATCH GET] [{0 1}]"},
	} {
		t.Run(name, func(t *testing.T) {
			cached := indicant.Indicant{
				ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "a", ResourceVersion: "9"},
				Spec: indicant.Spec{
					Metric: indicant.MetricSpec{HistoryLimit: 5, Metrics: map[string]indicant.Metric{"m": {}}},
				},
			}
			a := &api{in: cached}
			server := httptest.NewServer(a)
			defer server.Close()
			s, err := newStore(&rest.Config{Host: server.URL})
			if err == nil {
				err = s.informer.GetStore().Add(&cached)
			}
			if err != nil {
				t.Fatal(err)
			}
			w := &worker{
				Controller: &Controller{store: s, metrics: newMetrics()},
				name:       cache.MetaObjectToName(&cached),
				log:        slog.New(slog.DiscardHandler),
			}
			record := func(tick indicant.Tick) {
				w.write(
					t.Context(),
					w.current(),
					tick,
					func(in *indicant.Indicant) indicant.Status { return in.After(tick) },
				)
			}

			record(reading(1))
			a.mu.Lock()
			c.meanwhile(a)
			a.mu.Unlock()
			record(reading(3))
			server.Close()
			if got := fmt.Sprint(a.requests, a.in.Status.Metrics["m"][0].Records); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
