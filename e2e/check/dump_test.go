//go:build e2e

package check_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

func TestTheManualsDumpAnswersAsTheClusterDoes(t *testing.T) {
	c := startCluster(t)
	c.StartMetricsServer(t)
	c.expect(t, "", "node_danger", "")
	page, err := os.ReadFile("../../docs/files.md")
	testenv.Must(t, err)
	script, folder := regexp.MustCompile(`(?s)mkdir dump\n.*?\ndone\n`).Find(page), t.TempDir()
	t.Setenv("KUBECONFIG", c.Kubeconfig)
	t.Setenv("KUBECACHEDIR", t.TempDir())
	t.Setenv("PATH", filepath.Dir(testenv.Tool(t, "kubectl"))+":"+os.Getenv("PATH"))
	testenv.Run(t, "", "sh", "-c", `cd "$0"; `+string(script), folder).OK(t)

	live, liveResult := run(t, "--cluster.name=c")
	dumped, result := run(t, "--cluster.name=c", "--from-file", filepath.Join(folder, "dump"))
	if diff := cmp.Diff(live, dumped); diff != "" || result.ExitCode != liveResult.ExitCode {
		t.Errorf("exit %d, and %d live: %s%s", result.ExitCode, liveResult.ExitCode, result.Stderr, diff)
	}
	for _, question := range [][]string{{"fit", "--cpu=100m"}, {"simulate", "drain", "n0"}} {
		args := append([]string{"--from-file", filepath.Join(folder, "dump")}, question...)
		testenv.Run(t, "", testenv.Build(t, "capacity-exporter"), args...).OK(t)
	}
}
