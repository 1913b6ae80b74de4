package testenv

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// Prometheus is a real Prometheus server.
type Prometheus struct {
	*Process
	URL string
	API promv1.API
}

// StartPrometheus starts one with this configuration, and keeps its data in dataDir.
func StartPrometheus(t testing.TB, config, dataDir string, flags ...string) *Prometheus {
	t.Helper()
	address := FreeAddress(t)
	p := &Prometheus{URL: "http://" + address}
	p.Process = Start(
		t,
		Tool(t, "prometheus"),
		append([]string{"--config.file=" + WriteFile(t, "prometheus.yml", config),
			"--storage.tsdb.path=" + dataDir, "--web.listen-address=" + address}, flags...)...)
	WaitForURL(t, p.URL+"/-/ready")
	client, err := api.NewClient(api.Config{Address: p.URL})
	Must(t, err)
	p.API = promv1.NewAPI(client)
	return p
}

// Query evaluates an instant query now.
func (p *Prometheus) Query(query string) (model.Vector, error) {
	value, _, _, err := p.API.Query(p.t.Context(), query, time.Time{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", query, err)
	}
	vector, ok := value.(model.Vector)
	if !ok {
		return nil, fmt.Errorf("%s: the result is a %s, not a vector", query, value.Type())
	}
	return vector, nil
}
