package apiservertest

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"testing"

	"google.golang.org/grpc/test/bufconn"
	"k8s.io/client-go/rest"
)

// Config reaches the server through memory, so that a test can run it on the clock of testing/synctest.
// Its connections end when the test does.
func (s *Server) Config(t testing.TB) *rest.Config {
	listener := bufconn.Listen(4 << 10)
	server := &http.Server{Handler: s, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	transport := &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return listener.Dial() },
		DisableKeepAlives: true,
	}
	return &rest.Config{Host: "http://localhost", Transport: transport}
}
