package testenv

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"
)

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls check until it returns nil. The timeout only ends a hang; it asserts no speed.
func Eventually(t testing.TB, timeout time.Duration, check func() error) {
	t.Helper()
	Must(t, Within(timeout, check))
}

// Within is Eventually for a test that can go on.
func Within(timeout time.Duration, check func() error) error {
	deadline := time.Now().Add(timeout)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", timeout, err)
		}
		time.Sleep(pause)
	}
}

var handedOut sync.Map

// FreeAddress is a loopback host:port that nothing listens on and no other test was given.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Must(t, err)
		address := listener.Addr().String()
		Must(t, listener.Close())
		if _, taken := handedOut.LoadOrStore(address, true); !taken {
			return address
		}
	}
}

// Port is the port of a host:port.
func Port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// Get fetches a URL; any status but 200 is an error.
func Get(url string) (string, error) {
	response, err := (&http.Client{Timeout: time.Minute}).Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}

// WaitForURL waits until a URL answers 200.
func WaitForURL(t testing.TB, url string) {
	t.Helper()
	Eventually(t, 3*time.Minute, func() error {
		_, err := Get(url)
		return err
	})
}
