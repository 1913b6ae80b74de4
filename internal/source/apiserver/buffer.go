package apiserver

import (
	"bufio"
	"io"
	"net/http"
)

// bufferedTransport reads responses in large pieces. client-go reads a watch event by event, and
// over HTTP/2 each such read writes a window update: a system call for every pod of a streamed list.
type bufferedTransport struct{ next http.RoundTripper }

func buffered(next http.RoundTripper) http.RoundTripper { return bufferedTransport{next} }

func (t bufferedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = struct {
			io.Reader
			io.Closer
		}{bufio.NewReaderSize(response.Body, 128<<10), response.Body}
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the connections beneath.
func (t bufferedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
