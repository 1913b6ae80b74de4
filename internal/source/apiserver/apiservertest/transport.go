package apiservertest

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"testing"

	"k8s.io/client-go/rest"
)

// Config reaches the server through memory, so that a test can run it on the clock of testing/synctest.
// Its connections end when the test does.
func (s *Server) Config(t testing.TB) *rest.Config {
	listener := NewPipeListener()
	server := &http.Server{Handler: s, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	transport := &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return listener.Dial() },
		DisableKeepAlives: true,
	}
	return &rest.Config{Host: "http://localhost", Transport: transport}
}

// PipeListener accepts connections that are made in memory, and so have no buffers.
type PipeListener struct {
	connections chan net.Conn
	closed      chan struct{}
}

// NewPipeListener returns an open listener.
func NewPipeListener() *PipeListener {
	return &PipeListener{connections: make(chan net.Conn), closed: make(chan struct{})}
}

// Dial waits for Accept.
func (l *PipeListener) Dial() (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.connections <- server:
		return client, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Accept implements net.Listener.
func (l *PipeListener) Accept() (net.Conn, error) {
	select {
	case connection := <-l.connections:
		return connection, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Close implements net.Listener.
func (l *PipeListener) Close() error {
	close(l.closed)
	return nil
}

// Addr implements net.Listener.
func (*PipeListener) Addr() net.Addr { return &net.UnixAddr{} }
