//go:build e2e

package observer_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

func TestUsage(t *testing.T) {
	binary := testenv.Build(t, "capacity-observer")
	nowhere := testenv.FreeAddress(t)
	kubeconfig := "--kubeconfig=" + testenv.WriteKubeconfig(t, "https://"+nowhere, testenv.NewAuthority(t).CertFile, "token: none")
	endpoint, listen, url := "--endpoint="+socketPath(t), "--web.listen-address="+testenv.FreeAddress(t), "--prometheus.url=http://"+nowhere
	file := testenv.WriteFile(t, "notes", "keep me")

	expectMention(t, testenv.Run(t, "", binary, "--version").OK(t), "capacity-observer, version")
	expectMention(t, testenv.Run(t, "", binary, "--help").OK(t), "plugin prometheus")
	for message, args := range map[string][]string{
		"a command is needed":  {},
		"must select":          {"plugin"},
		"unknown long flag":    {"run", kubeconfig, endpoint, listen, "--nonsense"},
		"--fetch.concurrency":  {"run", kubeconfig, endpoint, listen, "--fetch.concurrency=0"},
		"notes.missing":        {"run", "--kubeconfig=" + file + ".missing", endpoint, listen},
		"--prometheus.url":     {"plugin", "prometheus", endpoint},
		"must look like http":  {"plugin", "prometheus", endpoint, "--prometheus.url=" + nowhere},
		"notes: yaml":          {"plugin", "prometheus", endpoint, url, "--prometheus.http-config.file=" + file},
		"exists and is not a ": {"plugin", "prometheus", "--endpoint=" + file, url},
	} {
		result := testenv.Run(t, "", binary, args...)
		expect(t, "the exit code of "+strings.Join(args, " "), result.ExitCode, "2")
		expectMention(t, result.Stderr, message)
	}
	content, err := os.ReadFile(file)
	testenv.Must(t, err)
	expect(t, "the file given as a socket", string(content), "keep me")

	t.Run("without an API server it is healthy, not ready, and stops cleanly", func(t *testing.T) {
		process := testenv.Start(t, binary, "run", kubeconfig, endpoint, listen)
		base := "http://" + strings.TrimPrefix(listen, "--web.listen-address=")
		testenv.WaitForURL(t, base+"/-/healthy")
		body, _ := testenv.Get(base + "/-/ready")
		expectMention(t, body, "not been listed")
		expect(t, "the exit code", process.Terminate(), "0")
	})
}

// A Go binary holds the import path of every package that it links.
func TestOnlyTheObserverLinksTheObserver(t *testing.T) {
	for command, want := range map[string]string{"capacity-exporter": "false", "capacity-observer": "true"} {
		binary, err := os.ReadFile(testenv.Build(t, command))
		testenv.Must(t, err)
		for _, path := range []string{"/internal/observer/", "google.golang.org/grpc"} {
			expect(t, command+" links "+path, bytes.Contains(binary, []byte(path)), want)
		}
	}
}

func (r running) narrowPermissions(t *testing.T) {
	for _, request := range []string{
		"get secrets", "patch nodes", "delete pods", "create obi", "delete obi", "update leases/kube-scheduler -n " + namespace, "create leases -n kube-system",
	} {
		args := append([]string{"auth", "can-i", "--as=system:serviceaccount:" + namespace + ":capacity-observer"}, strings.Fields(request)...)
		expect(t, "can it "+request, strings.TrimSpace(r.TryKubectl(t, "", args...).Stdout), "no")
	}
}
