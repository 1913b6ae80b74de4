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
	// podsPath is a scrape that costs next to nothing until the pods have been listed.
	podsPath string
	// alsoVisit is fetched beside each scrape. Such a program is busy in the background, so its scrapes are not timed.
	alsoVisit []string
}

func ours(flags ...string) program {
	return program{
		name: "capacity-exporter", poolLabel: "pool", query: `capacity_pool_requested_ratio{resource="cpu", basis="allocatable"}`,
		podsPath: "/metrics",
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

// peer is kube-state-metrics at its best: cut down to the families that the same figures need.
func peer(telemetryAddress string) program {
	families := []string{
		"kube_node_status_capacity", "kube_node_status_allocatable", "kube_node_labels",
		"kube_pod_container_resource_requests", "kube_pod_container_resource_limits", "kube_pod_status_phase",
	}
	return program{
		name: "kube-state-metrics", poolLabel: "label_cloud_google_com_gke_nodepool",
		podsPath: "/metrics?resources=pods",
		query: `sum by (label_cloud_google_com_gke_nodepool) (
			sum by (node) (
				kube_pod_container_resource_requests{resource="cpu", node!=""} and on (uid) (kube_pod_status_phase{phase!~"Succeeded|Failed"} == 1)
			) * on (node) group_left (label_cloud_google_com_gke_nodepool) kube_node_labels
		) / sum by (label_cloud_google_com_gke_nodepool) (
			kube_node_status_allocatable{resource="cpu"} * on (node) group_left (label_cloud_google_com_gke_nodepool) kube_node_labels
		)`,
		start: func(b *testing.B, env []string, kubeconfig, address string) *testenv.Process {
			return testenv.StartWithEnv(b, env, testenv.Tool(b, "kube-state-metrics"),
				"--kubeconfig="+kubeconfig, "--host=127.0.0.1", "--port="+testenv.Port(address),
				"--telemetry-host=127.0.0.1", "--telemetry-port="+testenv.Port(telemetryAddress),
				"--enable-gzip-encoding", "--metric-labels-allowlist=nodes=["+poolLabel+"]",
				"--resources=nodes,pods", "--metric-allowlist="+strings.Join(families, ","),
			)
		},
		count: func(line []byte) (int, int) {
			return valueOf(line, "kube_node_labels{", ""), valueOf(line, "kube_pod_status_phase{", `"Running"`)
		},
	}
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
	*figures
	gate *gate
}

// launch returns once the program shows every pod. It was ready when the scrape that showed them began.
func (p program) launch(b *testing.B, c *cluster, into *figures, env ...string) *running {
	testenv.Build(b, "capacity-exporter") // not on the clock
	r := &running{program: p, figures: into, gate: openGate(b, c)}
	r.process = process{b: b, address: testenv.FreeAddress(b)}
	began := time.Now()
	r.Process = p.start(b, env, r.gate.Kubeconfig, r.address)
	for pods := 0; pods != c.pods(); {
		time.Sleep(100 * time.Millisecond)
		r.ready, r.syncCPU = time.Since(began).Seconds(), r.cpu().Seconds()
		if r.ready > patience.Seconds() {
			b.Fatalf("%s never showed every pod", p.name)
		}
		_, _, pods = r.census(p.podsPath)
	}
	return r
}

// visit is what Prometheus, and anyone else, asks of the program at each interval.
func (r *running) visit(encoding string) scrape {
	if r.alsoVisit == nil {
		r.gate.polling.Lock()
		defer r.gate.polling.Unlock()
		return r.scrape(encoding)
	}
	for _, path := range r.alsoVisit {
		r.get(path)
	}
	r.countSeries()
	return scrape{}
}

// census counts a scrape's series, and the nodes and pods that they show.
func (r *running) census(path string) (series, nodes, pods int) {
	client := &http.Client{Transport: &http.Transport{DisableCompression: true, DisableKeepAlives: true}}
	response, err := client.Get("http://" + r.address + path)
	if err != nil {
		return 0, 0, 0
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if line := lines.Bytes(); len(line) > 0 && line[0] != '#' {
			n, p := r.count(line)
			series, nodes, pods = series+1, nodes+n, pods+p
		}
	}
	return series, nodes, pods
}

// countSeries fails unless they show the whole cluster.
func (r *running) countSeries() float64 {
	series, nodes, pods := r.census("/metrics")
	if nodes != r.gate.nodes || pods != r.gate.pods() {
		r.b.Fatalf("%s shows %d nodes and %d pods", r.name, nodes, pods)
	}
	return float64(series)
}

// peakAfterRelist is the most memory that the program has held, once it has listed the cluster twice.
func (r *running) peakAfterRelist() float64 {
	r.gate.forceRelist(r.b)
	r.settle(3 * time.Second)
	r.countSeries()
	return r.mebibytes("VmHWM")
}

// ask has a real Prometheus scrape the program, times the query, and returns each pool's share.
func (r *running) ask() map[model.LabelValue]float64 {
	const config = `scrape_configs: [{job_name: bench, scrape_interval: 10s, static_configs: [{targets: [%q]}]}]`
	prometheus := testenv.StartPrometheus(r.b, fmt.Sprintf(config, r.address), r.b.TempDir())
	defer prometheus.Kill()
	testenv.Eventually(r.b, patience, func() error {
		if up, err := prometheus.Query("up == 1"); len(up) == 0 {
			return fmt.Errorf("no scrape yet: %w", err)
		}
		return nil
	})
	shares := map[model.LabelValue]float64{}
	r.querySeconds = median(first(3, func(int) float64 {
		began := time.Now()
		answer, err := prometheus.Query(r.query)
		testenv.Must(r.b, err)
		for _, sample := range answer {
			shares[sample.Metric[r.poolLabel]] = float64(sample.Value)
		}
		return time.Since(began).Seconds()
	}))
	if len(shares) != pools {
		r.b.Errorf("%s gives %d pools", r.name, len(shares))
	}
	return shares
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
