package compat

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const (
	moduleRoot = ".."
	exporter   = "capacity-exporter"
	observer   = "capacity-observer"
)

// binDir holds the programs that TestMain built.
var binDir string

func TestMain(m *testing.M) {
	flag.Parse()
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// buildAndRun leaves the tests' exit code with m, which exits with it when TestMain returns.
func buildAndRun(m *testing.M) error {
	var err error
	if binDir, err = os.MkdirTemp("", "compat"); err != nil {
		return err
	}
	defer os.RemoveAll(binDir)
	// Without debug information the link takes less time.
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binDir,
		"../cmd/"+exporter, "../cmd/"+observer)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	m.Run()
	return nil
}

// recordSources makes the cached result of "go test" depend on the programs' sources. The cache knows only
// the files that this process touches while m.Run runs, so it sees neither "go build" nor TestMain.
var recordSources = sync.OnceValue(func() error {
	return filepath.WalkDir(moduleRoot, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != moduleRoot && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		_, err = os.Lstat(path)
		return err
	})
})

// command prepares a built program, with an environment from which it cannot find a real cluster.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	if err := recordSources(); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(binDir, program), args...)
	cmd.Env = []string{"HOME=" + binDir, "KUBECONFIG=" + filepath.Join(binDir, "no-kubeconfig"), "TZ=UTC"}
	return cmd
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
