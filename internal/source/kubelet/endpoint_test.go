package kubelet

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// summary is cut from that of a kubelet 1.34.
const summary = `{"node": {"nodeName": "vm1",
	"systemContainers": [{"name": "pods", "memory": {"time": "2026-12-31T11:32:57Z", "workingSetBytes": 316346368}}],
	"memory": {"time": "2026-12-31T11:32:54Z", "availableBytes": 1158029312, "workingSetBytes": 388366336},
	"fs": {"availableBytes": 0, "capacityBytes": 2040373248, "inodesFree": 130362, "inodes": 131072},
	"runtime": {"imageFs": {"availableBytes": 1847517184, "capacityBytes": 2040373248}},
	"rlimit": {"time": "2026-12-31T11:32:59Z", "maxpid": 11708, "curproc": 90}},
	"pods": [{"podRef": {"name": "a", "namespace": "default"}, "containers": [{"name": "main"}],
		"memory": {"workingSetBytes": 316325888}, "ephemeral-storage": {"usedBytes": 32768}}]}`

func TestStatsAreReadByEitherRoute(t *testing.T) {
	for mode, path := range map[Mode]string{Direct: "/stats/summary", Proxy: "/api/v1/nodes/a/proxy/stats/summary"} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != path {
				t.Errorf("%s: asked for %s", mode, r.URL)
			}
			fmt.Fprint(w, summary)
		})
		result := readOne(t, s.config(), Options{Mode: mode, Endpoint: Stats}, s.target())
		if result.Err != nil {
			t.Fatal(result.Err)
		}
		stats := result.Object.(*kube.KubeletStats)
		node, pod := stats.Node, stats.Pods[0]
		got := fmt.Sprintln(stats.Kind, stats.Name, *node.Memory.WorkingSetBytes, *node.Fs.AvailableBytes, *node.Fs.InodesFree,
			node.Runtime.ImageFs.Inodes, *node.Rlimit.Processes, pod.PodRef.Name, *pod.EphemeralStorage.UsedBytes)
		if want := "KubeletStats a 388366336 0 130362 <nil> 90 a 32768\n"; got != want {
			t.Errorf("%s: got %swant %s", mode, got, want)
		}
	}
}

func TestBadStats(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{403, "", `"get" on "nodes/stats"`},
		{200, "<html>", "not a kubelet's summary"},
		{200, `{"node": {"fs": {"availableBytes": -1}}}`, "node.fs.availableBytes"},
		{200, "{}", "has no node"},
	} {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		wantError(t, readOne(t, s.config(), Options{Mode: Direct, Endpoint: Stats}, s.target()).Err, c.want)
	}
}
