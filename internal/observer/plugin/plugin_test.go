package plugin

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/obi"
)

// arbiters behaves as Arbiter's plugins do: two names on a socket, "" for an unknown
// aggregation, and a panic when metrics-server is given no resource name.
type arbiters struct{ obi.ServerClient }

func (arbiters) GetPluginNames(
	context.Context,
	*obi.GetPluginNameRequest,
	...grpc.CallOption,
) (*obi.GetPluginNameResponse, error) {
	return &obi.GetPluginNameResponse{Names: []string{"metrics-server", "prometheus"}}, nil
}

func (arbiters) PluginCapabilities(
	context.Context,
	*obi.PluginCapabilitiesRequest,
	...grpc.CallOption,
) (*obi.PluginCapabilitiesResponse, error) {
	return &obi.PluginCapabilitiesResponse{Capabilities: map[string]*obi.PluginCapability{
		"prometheus": {Capability: map[string]*obi.CapabilityInfo{"cpu": {Aggregation: []string{"max"}}}},
	}}, nil
}

func (arbiters) GetMetrics(
	ctx context.Context,
	request *obi.GetMetricsRequest,
	_ ...grpc.CallOption,
) (*obi.GetMetricsResponse, error) {
	if request.Source == "metrics-server" {
		return &obi.GetMetricsResponse{
			ResourceName: request.ResourceNames[0],
			Records:      []*obi.GetMetricsResponseRecord{{Value: "1"}},
		}, nil
	}
	switch request.Query {
	case "hang":
		<-ctx.Done()
		return nil, status.FromContextError(ctx.Err()).Err()
	case "refuse":
		return nil, status.Error(codes.InvalidArgument, "no")
	}
	return &obi.GetMetricsResponse{
		Unit:    "theirs",
		Records: []*obi.GetMetricsResponseRecord{{Value: request.Query}},
	}, nil
}

// connect puts the stand-in behind a set's one socket, which is never dialled.
func connect(t *testing.T) *Set {
	t.Helper()
	set, err := NewSet(
		[]string{t.TempDir() + "/s"},
		Limits{Concurrency: 4, Timeout: 10 * time.Second},
		slog.New(slog.DiscardHandler),
	)
	if err != nil {
		t.Fatal(err)
	}
	set.sockets[0].conn.Close()
	set.sockets[0].client = arbiters{}
	if err := set.sockets[0].probe(t.Context()); err != nil {
		t.Fatal(err)
	}
	return set
}

func TestFetch(t *testing.T) {
	set := connect(t)
	if set.Lookup("metrics-server") == nil || set.Lookup("other") != nil {
		t.Errorf("the names are %v", set.Endpoints())
	}
	for _, c := range []struct{ query, aggregation, want string }{
		{"1", "max", "{99 1} theirs"}, {"1", "unlisted", "{99 1} theirs"},
		{"", "max", "EmptyResult"}, {"", "unlisted", "UnsupportedAggregation"},
		{"refuse", "max", "FetchFailed"}, {"refuse", "unlisted", "UnsupportedAggregation"},
	} {
		request := &obi.GetMetricsRequest{
			MetricName:  "any",
			Unit:        "ours",
			Query:       c.query,
			Aggregation: []string{c.aggregation},
			EndTime:     99,
		}
		reading := set.Lookup("prometheus").Fetch(t.Context(), request, false)
		got := fmt.Sprint(reading.Record, " ", reading.Unit)
		if reading.Fault != nil {
			got = string(reading.Fault.Reason)
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestMetricsServerIsCalledOnlyWithATarget(t *testing.T) {
	p := connect(t).Lookup("metrics-server")
	fault := p.Fetch(t.Context(), &obi.GetMetricsRequest{Source: "metrics-server"}, false).Fault
	if fault == nil || fault.Reason != indicant.EmptyResult {
		t.Errorf("with no target: got %v", fault)
	}
	got := p.Fetch(t.Context(), &obi.GetMetricsRequest{Source: "metrics-server", ResourceNames: []string{"a"}}, false)
	if got.TargetItem != "a" {
		t.Errorf("with a target: got %+v", got)
	}
}

func TestHungCallsStarveOthersOnlyUntilKnownToBeSlow(t *testing.T) {
	for slow, want := range map[bool]indicant.Reason{false: indicant.PluginBusy, true: ""} {
		synctest.Test(t, func(t *testing.T) {
			p := connect(t).Lookup("prometheus")
			var hung sync.WaitGroup
			defer hung.Wait()
			for range 8 {
				hung.Go(func() {
					fault := p.Fetch(t.Context(), &obi.GetMetricsRequest{Query: "hang"}, slow).Fault
					if fault.Reason != indicant.Timeout {
						t.Errorf("a hung call ended with %v", fault)
					}
				})
			}
			synctest.Wait()
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			var got indicant.Reason
			if fault := p.Fetch(ctx, &obi.GetMetricsRequest{Query: "1"}, false).Fault; fault != nil {
				got = fault.Reason
			}
			if got != want {
				t.Errorf("beside calls with slow=%t: got %q, want %q", slow, got, want)
			}
		})
	}
}
