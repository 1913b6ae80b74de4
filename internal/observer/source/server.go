// Package source serves a data source as a plugin on a Unix socket, in both generations of
// the protocol. It imports obi and gRPC.
package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/obi"
)

const shutdownGrace = 5 * time.Second

// Source is a backend that a plugin reads from, such as Prometheus.
type Source interface {
	Describe() Description
	// Read answers a request whose aggregation is one of those described. Its errors are gRPC
	// statuses; NotFound means that there is no data.
	Read(ctx context.Context, request *obi.GetMetricsRequest, aggregation string) (Reading, error)
}

// Description is what a source offers for cpu and memory.
type Description struct {
	// Aggregations starts with the default.
	Aggregations []string
	// QueryLanguage is empty if the source takes no query.
	QueryLanguage string
}

// Reading is one value, at a time in Unix milliseconds.
type Reading struct {
	Timestamp   int64
	Value, Unit string
}

// The units in which Arbiter's readers expect cpu and memory.
const (
	Millicores = "m"
	Bytes      = "byte"
)

// Listen takes over a socket that a killed plugin left, but neither a live one nor another kind of file.
func Listen(path string) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil {
		if info.Mode().Type() != fs.ModeSocket {
			return nil, fmt.Errorf("%s exists and is not a socket", path)
		}
		conn, err := net.DialTimeout("unix", path, time.Second)
		if err == nil {
			conn.Close()
			return nil, fmt.Errorf("another process listens on %s: give each plugin its own socket", path)
		}
		if !errors.Is(err, syscall.ECONNREFUSED) {
			return nil, err
		}
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	return net.Listen("unix", path)
}

// Serve answers as the plugin of that name until ctx ends.
func Serve(ctx context.Context, listener net.Listener, name string, source Source) error {
	grpcServer := grpc.NewServer()
	obi.RegisterServerServer(grpcServer, &server{name: name, source: source, description: source.Describe()})
	failed := make(chan error, 1)
	go func() { failed <- grpcServer.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		defer time.AfterFunc(shutdownGrace, grpcServer.Stop).Stop()
		grpcServer.GracefulStop()
		<-failed
		return nil
	}
}

type server struct {
	obi.UnimplementedServerServer
	name        string
	source      Source
	description Description
}

func (s *server) GetPluginNames(context.Context, *obi.GetPluginNameRequest) (*obi.GetPluginNameResponse, error) {
	reply := &obi.GetPluginNameResponse{Names: []string{s.name}}
	if language := s.description.QueryLanguage; language != "" {
		reply.Attr = map[string]string{obi.AttrQueryLanguage: language}
	}
	return reply, nil
}

func (s *server) GetPluginName(context.Context, *obi.GetPluginNameRequest) (*obi.GetPluginNameResponse, error) {
	return &obi.GetPluginNameResponse{Names: []string{s.name}}, nil
}

func (s *server) PluginCapabilities(
	context.Context,
	*obi.PluginCapabilitiesRequest,
) (*obi.PluginCapabilitiesResponse, error) {
	offers := map[string]*obi.CapabilityInfo{
		"cpu":    {MetricUnit: Millicores, Description: "CPU in use", Aggregation: s.description.Aggregations},
		"memory": {MetricUnit: Bytes, Description: "memory in use", Aggregation: s.description.Aggregations},
	}
	return &obi.PluginCapabilitiesResponse{
		Capabilities: map[string]*obi.PluginCapability{s.name: {Capability: offers}},
		MetricInfo:   offers,
	}, nil
}

func (s *server) GetMetrics(ctx context.Context, request *obi.GetMetricsRequest) (*obi.GetMetricsResponse, error) {
	if source := request.GetSource(); source != "" && source != s.name {
		return &obi.GetMetricsResponse{}, nil // The protocol's answer for another plugin's name.
	}
	offered := s.description.Aggregations
	aggregation := offered[0]
	if wanted := request.GetAggregation(); len(wanted) > 0 && wanted[0] != "" {
		aggregation = wanted[0]
	}
	if !slices.Contains(offered, aggregation) {
		return nil, status.Errorf(codes.InvalidArgument, "aggregation %q is not one of %s",
			aggregation, strings.Join(offered, ", "))
	}
	reading, err := s.source.Read(ctx, request, aggregation)
	if err != nil {
		if ctx.Err() != nil {
			return nil, status.FromContextError(ctx.Err()).Err()
		}
		return nil, err
	}
	reply := &obi.GetMetricsResponse{Namespace: request.GetNamespace(), Unit: reading.Unit, Source: s.name,
		Records: []*obi.GetMetricsResponseRecord{{Timestamp: reading.Timestamp, Value: reading.Value}}}
	if names := request.GetResourceNames(); len(names) > 0 {
		reply.ResourceName = names[0]
	}
	return reply, nil
}
