// Package plugin is the controller's side of the plugins' sockets: it learns which names each
// serves, and fetches readings within bounds. It imports obi, indicant, query and gRPC.
package plugin

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/obi"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/query"
)

const (
	probeInterval = 2 * time.Second
	probeTimeout  = 5 * time.Second
)

// socket is one endpoint.
type socket struct {
	path    string
	conn    *grpc.ClientConn
	client  obi.ServerClient
	timeout time.Duration
	// Every call holds one of slots. A call that is likely to hang first takes one of the fewer slowSlots.
	slots, slowSlots *semaphore.Weighted

	up atomic.Bool
	// plugins is nil until the first answer, and is kept during an outage so that its indicants report it.
	plugins atomic.Pointer[map[string]*Plugin]
}

func dial(path string, limits Limits) (*socket, error) {
	// gRPC's own backoff grows to two minutes, which a restarted sidecar should not have to wait out.
	retry := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second}
	conn, err := grpc.NewClient("passthrough:///localhost",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: probeTimeout}),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", path)
		}))
	if err != nil {
		return nil, err
	}
	return &socket{
		path:      path,
		conn:      conn,
		client:    obi.NewServerClient(conn),
		timeout:   limits.Timeout,
		slots:     semaphore.NewWeighted(int64(limits.Concurrency)),
		slowSlots: semaphore.NewWeighted(int64(max(1, limits.Concurrency/4))),
	}, nil
}

// probe asks what the socket serves, in either generation of the protocol.
func (s *socket) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	names, err := s.client.GetPluginNames(ctx, &obi.GetPluginNameRequest{})
	if status.Code(err) == codes.Unimplemented {
		names, err = s.client.GetPluginName(ctx, &obi.GetPluginNameRequest{})
	}
	if err != nil {
		return err
	}
	if len(names.GetNames()) == 0 {
		return errors.New("the plugin gave no name")
	}
	// Capabilities only explain a failure, so a plugin that will not give them is still used.
	capabilities, _ := s.client.PluginCapabilities(ctx, &obi.PluginCapabilitiesRequest{})

	plugins := map[string]*Plugin{}
	for _, name := range names.GetNames() {
		p := &Plugin{socket: s, Language: query.Unknown, offers: capabilities.GetMetricInfo(),
			needsTarget: name == "metrics-server" || name == "metric-server"}
		if capability, ok := capabilities.GetCapabilities()[name]; ok {
			p.offers = capability.GetCapability()
		}
		if name == "prometheus" || names.GetAttr()[obi.AttrQueryLanguage] == obi.PromQL {
			p.Language = query.PromQL
		}
		plugins[name] = p
	}
	s.plugins.Store(&plugins)
	return nil
}

func (s *socket) served() map[string]*Plugin {
	if plugins := s.plugins.Load(); plugins != nil {
		return *plugins
	}
	return nil
}

func (s *socket) names() []string { return slices.Sorted(maps.Keys(s.served())) }
