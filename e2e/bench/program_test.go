//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// program is an exporter with its settings.
type program struct {
	name  string
	start func(b *testing.B, env []string, kubeconfig, address string) *testenv.Process
	// count tells how many nodes and pods a line of a scrape shows.
	count func(line []byte) (nodes, pods int)
	// query asks for the requested share of allocatable CPU, by poolLabel.
	query     string
	poolLabel model.LabelName
}

func ours(flags ...string) program {
	return program{
		name: "capacity-exporter", poolLabel: "pool", query: `capacity_pool_requested_ratio{resource="cpu", basis="allocatable"}`,
		start: func(b *testing.B, env []string, kubeconfig, address string) *testenv.Process {
			// A poll between any two scrapes keeps one from reusing the other's books.
			return testenv.StartWithEnv(b, env, testenv.Build(b, "capacity-exporter"), append([]string{
				"--kubeconfig=" + kubeconfig, "--web.listen-address=" + address, "--web.disable-exporter-metrics", "--usage.interval=" + scrapeInterval.String(),
			}, flags...)...)
		},
		count: func(line []byte) (int, int) {
			return valueOf(line, "capacity_pool_nodes{", ""), valueOf(line, "capacity_pool_requested{", `"pods"`)
		},
	}
}

func peer(name string, flags ...string) program {
	return program{
		name: name, poolLabel: "label_cloud_google_com_gke_nodepool",
		query: `sum by (label_cloud_google_com_gke_nodepool) (
			sum by (node) (
				kube_pod_container_resource_requests{resource="cpu", node!=""} and on (uid) (kube_pod_status_phase{phase!~"Succeeded|Failed"} == 1)
			) * on (node) group_left (label_cloud_google_com_gke_nodepool) kube_node_labels
		) / sum by (label_cloud_google_com_gke_nodepool) (
			kube_node_status_allocatable{resource="cpu"} * on (node) group_left (label_cloud_google_com_gke_nodepool) kube_node_labels
		)`,
		start: func(b *testing.B, env []string, kubeconfig, address string) *testenv.Process {
			return testenv.StartWithEnv(b, env, testenv.Tool(b, "kube-state-metrics"), append([]string{
				"--kubeconfig=" + kubeconfig, "--host=127.0.0.1", "--port=" + testenv.Port(address),
				"--telemetry-host=127.0.0.1", "--telemetry-port=" + testenv.Port(testenv.FreeAddress(b)),
				"--enable-gzip-encoding", "--metric-labels-allowlist=nodes=[" + poolLabel + "]",
			}, flags...)...)
		},
		count: func(line []byte) (int, int) {
			return valueOf(line, "kube_node_labels{", ""), valueOf(line, "kube_pod_status_phase{", `"Running"`)
		},
	}
}

func peerAtItsBest() program {
	return peer("kube-state-metrics", "--resources=nodes,pods", "--metric-allowlist=kube_node_status_capacity,kube_node_status_allocatable,"+
		"kube_node_labels,kube_pod_container_resource_requests,kube_pod_container_resource_limits,kube_pod_status_phase")
}

// valueOf is a line's value if it has this prefix and text, and otherwise 0.
func valueOf(line []byte, prefix, text string) int {
	if !bytes.HasPrefix(line, []byte(prefix)) || !bytes.Contains(line, []byte(text)) {
		return 0
	}
	value, _ := strconv.Atoi(string(line[bytes.LastIndexByte(line, ' ')+1:]))
	return value
}

// running is a program that follows a cluster.
type running struct {
	program
	process
	gate *gate
	// readySeconds ends when the first scrape that shows every node and pod begins.
	readySeconds float64
}

func (p program) launch(b *testing.B, c *cluster, env ...string) *running {
	testenv.Build(b, "capacity-exporter") // not on the clock
	r := &running{program: p, process: process{b: b, address: testenv.FreeAddress(b)}, gate: openGate(b, c)}
	began := time.Now()
	r.Process = p.start(b, env, r.gate.Kubeconfig, r.address)
	for whole := false; !whole; {
		time.Sleep(50 * time.Millisecond)
		if r.readySeconds = time.Since(began).Seconds(); r.readySeconds > patience.Seconds() {
			b.Fatalf("%s never showed the whole cluster", p.name)
		}
		_, whole = r.census()
	}
	r.settle(time.Second)
	return r
}

// launchTimed keeps the last of three starts, and gives it the median time to ready: a start of a few seconds varies by half.
// The largest cluster is slow enough to be started once.
func (p program) launchTimed(b *testing.B, c *cluster, env ...string) (last *running) {
	last = p.launch(b, c, env...)
	times := []float64{last.readySeconds}
	for len(times) < 3 && c.nodes < 5000 {
		last.Kill()
		last = p.launch(b, c, env...)
		times = append(times, last.readySeconds)
	}
	last.readySeconds = median(times)
	return last
}

// census counts a scrape's series, and tells whether they show the whole cluster.
func (r *running) census() (series int, whole bool) {
	response, err := (&http.Client{Transport: &http.Transport{DisableCompression: true, DisableKeepAlives: true}}).Get("http://" + r.address + "/metrics")
	if err != nil {
		return 0, false
	}
	defer response.Body.Close()
	var nodes, pods int
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if line := lines.Bytes(); len(line) > 0 && line[0] != '#' {
			n, p := r.count(line)
			series, nodes, pods = series+1, nodes+n, pods+p
		}
	}
	return series, nodes == r.gate.nodes && pods == r.gate.pods()
}

// peakAfterRelist is the most memory that the program has held, once it has listed the cluster twice.
func (r *running) peakAfterRelist() float64 {
	r.gate.forceRelist(r.b)
	r.settle(3 * time.Second)
	if _, whole := r.census(); !whole {
		r.b.Fatalf("%s lost part of the cluster in a relist", r.name)
	}
	return r.mebibytes("VmHWM")
}

// ask has a real Prometheus scrape the program, and times the query.
func (r *running) ask() (seconds float64, shares map[model.LabelValue]float64) {
	prometheus := testenv.StartPrometheus(r.b, fmt.Sprintf(`scrape_configs: [{job_name: bench, scrape_interval: 30s, scrape_timeout: 30s, static_configs: [{targets: [%q]}]}]`, r.address), r.b.TempDir())
	defer prometheus.Kill()
	testenv.Eventually(r.b, patience, func() error {
		if up, err := prometheus.Query("up == 1"); len(up) == 0 {
			return fmt.Errorf("no scrape yet: %w", err)
		}
		return nil
	})
	shares = map[model.LabelValue]float64{}
	return median(first(5, func(int) float64 {
		began := time.Now()
		answer, err := prometheus.Query(r.query)
		testenv.Must(r.b, err)
		for _, sample := range answer {
			shares[sample.Metric[r.poolLabel]] = float64(sample.Value)
		}
		return time.Since(began).Seconds()
	})), shares
}

// waitForUsage waits until ours has a reading of every pod.
func (r *running) waitForUsage() {
	testenv.Eventually(r.b, patience, func() error {
		text, err := testenv.Get("http://" + r.address + "/metrics")
		if err == nil && !strings.Contains(text, `capacity_exporter_source_missing_objects{source="pod_metrics"} 0`+"\n") {
			return errors.New("some pods have no reading")
		}
		return err
	})
}
