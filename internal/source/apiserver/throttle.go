package apiserver

import (
	"net/http"
	"sync/atomic"
)

// throttledKey is the context key of a flag that says whether a request's last answer was a 429. client-go waits
// out a Retry-After without a word, and that wait must not be taken for a silent server.
type throttledKey struct{}

// throttleRecorder sets that flag.
type throttleRecorder struct{ http.RoundTripper }

func (r throttleRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.RoundTripper.RoundTrip(request)
	if throttled, ok := request.Context().Value(throttledKey{}).(*atomic.Bool); ok && err == nil {
		throttled.Store(response.StatusCode == http.StatusTooManyRequests)
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the connections.
func (r throttleRecorder) WrappedRoundTripper() http.RoundTripper { return r.RoundTripper }
