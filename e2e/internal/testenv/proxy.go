package testenv

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"testing"

	"k8s.io/client-go/rest"
)

// Proxy passes requests to the API server with their own credentials, and watch events back at once.
func (c *ControlPlane) Proxy(t testing.TB) http.Handler {
	t.Helper()
	target, err := url.Parse(c.Config.Host)
	Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	Must(t, err)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	return proxy
}
