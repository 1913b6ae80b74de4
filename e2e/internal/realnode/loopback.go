package realnode

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// EnableLoopback readies Main's namespace for a test that needs the isolation, and no node.
func EnableLoopback(t testing.TB) {
	t.Helper()
	testenv.Must(t, checkIsolated())
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	testenv.Must(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	testenv.Must(t, err)
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	testenv.Must(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}
