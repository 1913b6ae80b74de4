// Package testenv starts real servers on loopback for the end-to-end tests and
// the benchmark, and stops them when the test ends. It imports nothing of the product.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Process is a child process whose output goes to a file, shown if the test fails.
type Process struct {
	t       testing.TB
	env     []string
	path    string
	args    []string
	logPath string
	cmd     *exec.Cmd
	exited  chan struct{}
}

// Start runs a program until the test ends.
func Start(t testing.TB, path string, args ...string) *Process {
	t.Helper()
	return StartWithEnv(t, nil, path, args...)
}

// StartWithEnv is Start with more NAME=value entries in the environment.
func StartWithEnv(t testing.TB, env []string, path string, args ...string) *Process {
	t.Helper()
	p := &Process{t: t, env: env, path: path, args: args, logPath: filepath.Join(t.TempDir(), "output.log")}
	p.Restart()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			lines := strings.Split(p.Output(), "\n")
			t.Logf("last output of %s:\n%s", filepath.Base(path), strings.Join(lines[max(0, len(lines)-15):], "\n"))
		}
	})
	return p
}

// Restart kills the process if it runs, and starts it again with the same arguments.
func (p *Process) Restart() {
	p.t.Helper()
	p.Kill()
	log, err := os.OpenFile(p.logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	Must(p.t, err)
	defer log.Close()
	cmd, exited := exec.Command(p.path, p.args...), make(chan struct{})
	cmd.Env = append(os.Environ(), p.env...)
	cmd.Stdout, cmd.Stderr = log, log
	Must(p.t, cmd.Start())
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
}

// Kill ends the process at once and waits for it.
func (p *Process) Kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	Must(p.t, p.cmd.Process.Signal(signal))
}

// Terminate sends SIGTERM and returns the exit code.
func (p *Process) Terminate() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
		p.t.Fatalf("%s ignored SIGTERM", p.path)
	}
	return p.cmd.ProcessState.ExitCode()
}

// PID is the id of the running process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output is all that the process has printed, over every restart.
func (p *Process) Output() string {
	data, _ := os.ReadFile(p.logPath)
	return string(data)
}
