package apiserver

import (
	"context"
	"net"
	"net/http"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// windowBytes is how far a server may run ahead of us on one HTTP/2 stream. Each poll of usage fills
// the window, and the default of 4 MiB would be a tenth of the heap at 5,000 nodes.
const windowBytes = 1 << 20

// ForFollowing copies a config, for a client that will run for long and close to its server.
// Events may gather for a pause before they are read.
func ForFollowing(config *rest.Config, pause time.Duration) *rest.Config {
	own := rest.CopyConfig(config)
	if own.Transport != nil {
		return own // it is the caller's
	}
	// client-go shares a transport among its clients, unless they name a proxy. This one is its default.
	if own.Proxy == nil {
		own.Proxy = http.ProxyFromEnvironment
	}
	own.WrapTransport = transport.Wrappers(func(base http.RoundTripper) http.RoundTripper {
		tune(base, pause)
		return base
	}, own.WrapTransport)
	return own
}

func tune(base http.RoundTripper, pause time.Duration) {
	switch base := base.(type) {
	case *http.Transport:
		base.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: windowBytes}
		dial := base.DialContext
		base.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return gathering(conn, pause), nil
		}
	case utilnet.RoundTripperWrapper:
		tune(base.WrappedRoundTripper(), pause)
	}
}
