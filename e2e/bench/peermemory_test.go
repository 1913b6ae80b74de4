//go:build bench

package bench

import (
	"fmt"
	"strings"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// peerTelemetry is the port of the peer's own metrics. The peer's start leaves gigabytes of garbage, and it makes so
// little more that it gives them back only after minutes. To compare before then would flatter us fourfold.
type peerTelemetry struct{ process }

func (t peerTelemetry) collectGarbage() {
	for range 2 {
		t.get("/debug/pprof/heap?gc=1")
	}
}

func (t peerTelemetry) heapBytes(state string) (bytes float64) {
	_, rest, _ := strings.Cut(t.get("/metrics"), "\ngo_memstats_heap_"+state+"_bytes ")
	_, err := fmt.Sscan(rest, &bytes)
	testenv.Must(t.b, err)
	return bytes
}

// settledRSS waits until the peer has stopped giving memory back, and holds little that it does not use.
func (t peerTelemetry) settledRSS(peer process) float64 {
	for began := time.Now(); time.Since(began) < patience; {
		before := peer.mebibytes("VmRSS")
		time.Sleep(3 * time.Second)
		after := peer.mebibytes("VmRSS")
		if after < 0.995*before {
			continue
		}
		if t.heapBytes("idle")-t.heapBytes("released") < t.heapBytes("inuse")/3 {
			return after
		}
		t.collectGarbage()
	}
	t.b.Fatal("the peer never gave back the memory of its start")
	return 0
}
