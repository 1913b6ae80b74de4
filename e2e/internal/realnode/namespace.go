// Package realnode runs a real kubelet and containerd in a virtual machine, under a real control plane and
// metrics-server. A kubelet changes its machine's cgroups and sysctls, so it runs nowhere else.
package realnode

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// insideVariable is set for the copy of the test binary that runs in the namespace.
const insideVariable = "REALNODE_IN_NAMESPACE"

// Main is the TestMain of a package that calls Start. It runs the tests in a network namespace that has only
// loopback, so that the node's address leads nowhere else, and nothing else can reach the node.
func Main(m *testing.M) {
	if os.Getenv(insideVariable) != "" {
		os.Exit(m.Run())
	}
	// Nothing can be fetched in there, and the tests build these.
	root := testenv.Root()
	for dir, command := range map[string]string{root: "./cmd/...", filepath.Join(root, "tools", "image"): "."} {
		if output, err := exec.Command("go", "list", "-C", dir, "-deps", command).CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "fetching modules: %v: %s", err, output)
			os.Exit(1)
		}
	}
	// With a namespace of processes too, the servers and the machine end with the tests, even after a panic.
	namespaces := []string{"--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"}
	unshare, err := exec.LookPath("unshare")
	if err == nil {
		arguments := append(append([]string{unshare}, namespaces...), os.Args...)
		err = syscall.Exec(unshare, arguments, append(os.Environ(), insideVariable+"=1"))
	}
	fmt.Fprintln(os.Stderr, "the tests on a real node need unshare, from util-linux:", err)
	os.Exit(1)
}

// checkIsolated guards the machine's own network against the routes that Start adds.
func checkIsolated() error {
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return err
	}
	isExternal := func(address net.Addr) bool { return !address.(*net.IPNet).IP.IsLoopback() }
	if os.Getenv(insideVariable) == "" || slices.ContainsFunc(addresses, isExternal) {
		return errors.New("not in a network namespace of the test's own: call realnode.Main from TestMain")
	}
	return nil
}
