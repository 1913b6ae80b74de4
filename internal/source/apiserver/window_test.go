package apiserver

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

func TestOnlyAFollowerNarrowsItsWindow(t *testing.T) {
	// The server writes 2 MiB, which nobody reads.
	written := make(chan error)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		patience, _ := time.ParseDuration(r.URL.RawQuery)
		_ = http.NewResponseController(w).Flush()
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience))
		_, err := w.Write(make([]byte, 2<<20))
		written <- err
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	write := func(config *rest.Config, patience string) error {
		client, err := NewClient(config)
		if err != nil {
			t.Fatal(err)
		}
		response, err := client.http.Get(server.URL + "?" + patience)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return <-written
	}
	config := &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}
	if write(ForFollowing(config, 0), "300ms") == nil {
		t.Error("a follower took it all")
	}
	if err := write(config, "1m"); err != nil {
		t.Errorf("another client of the same config: %v", err)
	}
}
