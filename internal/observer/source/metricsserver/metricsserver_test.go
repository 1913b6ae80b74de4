package metricsserver_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/grpc/status"
	"k8s.io/client-go/rest"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/obi"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/source/metricsserver"
)

func TestRead(t *testing.T) {
	pages := map[string]string{
		"nodes/n":                 `{"usage": {"cpu": "250000001n", "memory": "2Ki"}}`,
		"namespaces/ns/pods/two":  `{"containers": [{"usage": {"cpu": "400u", "memory": "1Mi"}}, {"usage": {"cpu": "400u"}}]}`,
		"namespaces/ns/pods/none": `{"containers": []}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, found := pages[strings.TrimPrefix(r.URL.Path, "/apis/metrics.k8s.io/v1beta1/")]
		w.Header().Set("Content-Type", "application/json")
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, page)
	}))
	defer server.Close()
	source := metricsserver.Source{Client: metricsclient.NewForConfigOrDie(&rest.Config{Host: server.URL})}

	for name, c := range map[string]struct{ kind, target, metric, want string }{
		"cpu rounds up, as in kubectl top":      {"Node", "n", "cpu", "251.000 m"},
		"memory is in bytes":                    {"Node", "n", "memory", "2048.000 byte"},
		"containers are summed before rounding": {"Pod", "two", "cpu", "1.000 m"},
		"a partial sum is not a reading":        {"Pod", "two", "memory", "NotFound"},
		"no containers is not zero":             {"Pod", "none", "cpu", "NotFound"},
		"an object with no reading":             {"Node", "other", "cpu", "NotFound"},
		"no name":                               {"Node", "", "cpu", "NotFound"},
		"another metric":                        {"Node", "n", "gpu", "InvalidArgument"},
	} {
		request := &obi.GetMetricsRequest{
			Kind:          c.kind,
			Namespace:     "ns",
			ResourceNames: strings.Fields(c.target),
			MetricName:    c.metric,
		}
		reading, err := source.Read(t.Context(), request, "time")
		got := reading.Value + " " + reading.Unit
		if err != nil {
			got = status.Code(err).String()
		}
		if got != c.want {
			t.Errorf("%s: got %s (%v), want %s", name, got, err, c.want)
		}
	}
}
