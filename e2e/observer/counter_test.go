//go:build e2e

package observer_test

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/obi"
)

// counter is someone else's plugin, of the first generation. It answers the nth call for a query with n.
// The query may also end in "until-4" (then it has no data), "hang", "slow" (a second), or "huge" (200,000 bytes).
type counter struct {
	obi.UnimplementedServerServer
	name string

	mu             sync.Mutex
	inFlight, peak int
	requests       map[string][]*obi.GetMetricsRequest
}

func startCounter(t *testing.T, name string) (*counter, string) {
	t.Helper()
	c, socket, server := &counter{name: name, requests: map[string][]*obi.GetMetricsRequest{}}, socketPath(t), grpc.NewServer()
	listener, err := net.Listen("unix", socket)
	testenv.Must(t, err)
	obi.RegisterServerServer(server, c)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return c, socket
}

func (c *counter) GetPluginName(context.Context, *obi.GetPluginNameRequest) (*obi.GetPluginNameResponse, error) {
	return &obi.GetPluginNameResponse{Names: []string{c.name}}, nil
}

func (c *counter) GetMetrics(ctx context.Context, request *obi.GetMetricsRequest) (*obi.GetMetricsResponse, error) {
	c.mu.Lock()
	c.requests[request.Query] = append(c.requests[request.Query], request)
	n := len(c.requests[request.Query])
	c.inFlight++
	c.peak = max(c.peak, c.inFlight)
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.inFlight--
	}()
	value := strconv.Itoa(n)
	switch {
	case strings.HasSuffix(request.Query, "until-4") && n > 4:
		return &obi.GetMetricsResponse{}, nil
	case strings.HasSuffix(request.Query, "hang"):
		<-ctx.Done()
		return nil, ctx.Err()
	case strings.HasSuffix(request.Query, "slow"):
		time.Sleep(time.Second)
	case strings.HasSuffix(request.Query, "huge"):
		value = strings.Repeat("x", 200_000) + value
	}
	return &obi.GetMetricsResponse{Records: []*obi.GetMetricsResponseRecord{
		{Timestamp: request.StartTime, Value: "only the last record counts"}, {Timestamp: request.EndTime, Value: value},
	}}, nil
}

func (c *counter) calls(query string) []*obi.GetMetricsRequest {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests[query])
}

func (c *counter) mostInFlight() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.peak
}
