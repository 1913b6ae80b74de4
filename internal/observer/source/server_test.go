package source

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/obi"
)

type echo struct{}

func (echo) Describe() Description { return Description{Aggregations: []string{"avg", "max"}} }

func (echo) Read(_ context.Context, _ *obi.GetMetricsRequest, aggregation string) (Reading, error) {
	return Reading{Value: aggregation}, nil
}

func TestBothGenerationsAreServed(t *testing.T) {
	s := &server{name: "echo", source: echo{}, description: echo{}.Describe()}
	names, _ := s.GetPluginNames(t.Context(), nil)
	name, _ := s.GetPluginName(t.Context(), nil)
	offers, _ := s.PluginCapabilities(t.Context(), nil)
	got := fmt.Sprint(
		names.Names,
		name.Names,
		offers.Capabilities["echo"].Capability["cpu"].Aggregation,
		offers.MetricInfo["memory"].MetricUnit,
	)
	if got != "[echo] [echo] [avg max]byte" {
		t.Errorf("got %s", got)
	}
	for source, want := range map[string]int{"echo": 1, "": 1, "other": 0} {
		reply, err := s.GetMetrics(t.Context(), &obi.GetMetricsRequest{Source: source})
		if err != nil || len(reply.Records) != want {
			t.Errorf("source %q: got %v, %v; want %d records", source, reply, err, want)
		}
	}
}

func TestListenTakesOverOnlyADeadSocket(t *testing.T) {
	t.Chdir(t.TempDir()) // A relative path stays within the length that a socket's may have.
	const path = "plugin.sock"
	first, err := Listen(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Listen(path); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("on a live socket: got %v", err)
	}
	first.(*net.UnixListener).SetUnlinkOnClose(false)
	first.Close()
	second, err := Listen(path)
	if err != nil {
		t.Fatalf("on a dead socket: %v", err)
	}
	second.Close()
}
