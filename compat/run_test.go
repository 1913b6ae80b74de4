package compat

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
)

// result is all that a finished command gave.
type result struct {
	stdout, stderr string
	exitCode       int
}

// run splits the arguments at spaces, so none may hold one.
func run(t *testing.T, program, args string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := command(t, program, strings.Fields(args)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatalf("%s %s: %v", program, args, err)
	}
	return result{stdout: stdout.String(), stderr: stderr.String(), exitCode: cmd.ProcessState.ExitCode()}
}

func mustRun(t *testing.T, program, args string) result {
	t.Helper()
	r := run(t, program, args)
	if r.exitCode != 0 {
		t.Fatalf("%s %s: exit code %d\n%s", program, args, r.exitCode, r.stderr)
	}
	return r
}
