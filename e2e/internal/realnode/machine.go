package realnode

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// Patience only ends a hang. The machine is emulated, and may share its core with other tests.
const Patience = 6 * time.Minute

const (
	// address is the guest's, on qemu's user network. The namespace has it on loopback, where qemu listens.
	address     = "10.0.2.15"
	kubeletPort = "10250"
	// apiServerRelay is where the guest reaches the API server. It can reach nothing else.
	apiServerRelay = "10.0.2.100"
)

// kernelArguments turn off what is slow to emulate, and what takes a starved machine for a broken one.
const kernelArguments = "console=ttyS0 quiet panic=-1 transparent_hugepage=never " +
	"mitigations=off norandmaps init_on_alloc=0 apparmor=0 audit=0 psi=0 no_timer_check tsc=reliable nowatchdog"

// machine is the virtual machine that tools/node-guest.sh builds.
type machine struct{ shell string }

func guestFile(t testing.TB, name string) string {
	return filepath.Join(testenv.Tool(t, "node-guest"), name)
}

func setUpNetwork(t testing.TB) {
	t.Helper()
	testenv.Must(t, checkIsolated())
	// The guest would take a connection from its own address for its own.
	route := "route replace local " + address + "/32 dev lo src 127.0.0.1 table 255"
	for _, command := range []string{"link set lo up", route} {
		testenv.Run(t, "", guestFile(t, "busybox"), strings.Fields("ip "+command)...).OK(t)
	}
}

// boot starts the machine, and does not wait for it.
func boot(t testing.TB, apiServerPort string) machine {
	t.Helper()
	m := machine{shell: testenv.FreeAddress(t)}
	network := []string{
		"user,id=net,restrict=on",
		"hostfwd=tcp:" + m.shell + "-:2222",
		fmt.Sprintf("hostfwd=tcp:%s:%s-:%[2]s", address, kubeletPort),
		fmt.Sprintf("guestfwd=tcp:%s:443-cmd:'%s' nc 127.0.0.1 %s",
			apiServerRelay, guestFile(t, "busybox"), apiServerPort),
	}
	// Linux shares the cores among sessions, so in one of its own the machine is not starved by a build beside it.
	testenv.StartWithEnv(t, []string{"TMPDIR=" + t.TempDir()}, "setsid", testenv.Tool(t, "qemu-system-x86_64"),
		"-accel", "tcg", "-cpu", "qemu64", "-m", "1536", "-nodefaults", "-no-reboot",
		"-display", "none", "-serial", "stdio",
		"-kernel", guestFile(t, "vmlinuz"), "-initrd", guestFile(t, "initramfs"),
		"-append", kernelArguments,
		"-drive", "file="+guestFile(t, "disk")+",format=raw,if=virtio,snapshot=on",
		"-netdev", strings.Join(network, ","), "-device", "virtio-net-pci,netdev=net,romfile=")
	return m
}

// Shell runs a script as root on the node, and returns its output. The first command that fails fails the test.
func (m machine) Shell(t testing.TB, script string) string {
	t.Helper()
	return m.feed(t, script, strings.NewReader(""))
}

func (m machine) feed(t testing.TB, script string, input io.Reader) string {
	t.Helper()
	output, err := m.run(script, input, Patience)
	testenv.Must(t, err)
	return output
}

func (m machine) writeFile(t testing.TB, path, content string) {
	t.Helper()
	m.feed(t, fmt.Sprintf("mkdir -p %s; cat >%s", filepath.Dir(path), path), strings.NewReader(content))
}

func (m machine) run(script string, input io.Reader, timeout time.Duration) (string, error) {
	connection, err := net.Dial("tcp", m.shell)
	if err != nil {
		return "", err
	}
	defer connection.Close()
	if err := connection.SetDeadline(time.Now().Add(timeout)); err != nil {
		return "", err
	}
	line := strings.NewReader(base64.StdEncoding.EncodeToString([]byte(script)) + "\n")
	// A script that fails may not read its input. Its output then says more than these errors.
	_, _ = io.Copy(connection, io.MultiReader(line, input))
	_ = connection.(*net.TCPConn).CloseWrite()
	answer, err := io.ReadAll(connection)
	output, succeeded := strings.CutSuffix(string(answer), "exit 0\n")
	if err != nil {
		return "", fmt.Errorf("on the node, %q: %w: %s", script, err, output)
	}
	if !succeeded {
		return "", fmt.Errorf("on the node, %q failed: %s", script, output)
	}
	return output, nil
}

func (m machine) waitFor(t testing.TB, script string) {
	t.Helper()
	testenv.Eventually(t, Patience, func() error {
		// qemu takes a connection before the guest is up, and then tries again only at long intervals.
		_, err := m.run(script, strings.NewReader(""), 5*time.Second)
		return err
	})
}
