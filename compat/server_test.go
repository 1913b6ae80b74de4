package compat

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

const serverTimeout = 30 * time.Second

var listeningLine = regexp.MustCompile(`msg="Listening on" address=(127\.0\.0\.1:\d+)`)

// server is a running program's base URL.
type server string

type response struct {
	status            int
	contentType, body string
}

// startServer runs a program until the test ends. The kernel picks the port, so no other process can take it first.
func startServer(t *testing.T, program string, args ...string) server {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := command(t, program, append(args, "--web.listen-address=127.0.0.1:0")...)
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The end of the test kills it, which is no fault.
		close(exited)
	}()
	t.Cleanup(func() { <-exited })

	deadline := time.After(serverTimeout)
	for {
		if match := listeningLine.FindStringSubmatch(readFile(t, log.Name())); match != nil {
			return server("http://" + match[1])
		}
		select {
		case <-exited:
			t.Fatalf("%s exited before it listened:\n%s", program, readFile(t, log.Name()))
		case <-deadline:
			t.Fatalf("%s logged no address:\n%s", program, readFile(t, log.Name()))
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s server) get(t *testing.T, path string) response {
	t.Helper()
	client := http.Client{Timeout: serverTimeout}
	answer, err := client.Get(string(s) + path)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response{status: answer.StatusCode, contentType: answer.Header.Get("Content-Type"), body: string(body)}
}
