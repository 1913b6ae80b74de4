package testenv

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Root is the checkout's directory.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Tool finds a program in $KUBEBUILDER_ASSETS or .tools/bin. A missing one fails the test.
func Tool(t testing.TB, name string) string {
	t.Helper()
	for _, dir := range []string{os.Getenv("KUBEBUILDER_ASSETS"), filepath.Join(Root(), ".tools", "bin")} {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); dir != "" && err == nil {
			return path
		}
	}
	t.Fatalf("%s is not installed: run this through make, which installs it", name)
	return ""
}

var built sync.Map

// Build compiles one of the project's commands, once per test binary, and returns its path.
func Build(t testing.TB, command string) string {
	t.Helper()
	build, _ := built.LoadOrStore(command, sync.OnceValues(func() (string, error) {
		// A directory per test package, because packages may run side by side.
		path := filepath.Join(Root(), ".tools", "built", filepath.Base(os.Args[0]), command)
		cmd := exec.Command("go", "build", "-o", path, "./cmd/"+command)
		cmd.Dir = Root()
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", errors.Join(err, errors.New(string(out)))
		}
		return path, nil
	}))
	path, err := build.(func() (string, error))()
	Must(t, err)
	return path
}

// Result is what a finished program left.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs a program to its end.
func Run(t testing.TB, stdin, path string, args ...string) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatalf("run %s: %v", path, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}

// OK returns the standard output, and fails the test unless the program exited 0.
func (r Result) OK(t testing.TB) string {
	t.Helper()
	if r.ExitCode != 0 {
		t.Fatalf("exit code %d: %s", r.ExitCode, r.Stderr)
	}
	return r.Stdout
}

// WriteFile puts content in a temporary file of that name and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
