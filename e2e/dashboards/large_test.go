//go:build e2e && bench

package dashboards_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/source/dump"
)

const largeNodes, largePools, largeNamespaces, largeTeams, podsPerNode = 5000, 6, 500, 200, 6

func largeNodeName(i int) string {
	return fmt.Sprintf("gke-production-pool-%d-5f1c09ab-%05d", i%largePools, i)
}

// startLargeCluster gives a Prometheus that has scraped the real exporter, and holds a past of the same series.
// That past repeats one scrape each minute, and only for what the graphs and the forecast read.
func startLargeCluster(b *testing.B) (*testenv.Prometheus, time.Time) {
	const prices = "{version: 1, prices: {currency: USD, instanceTypes: {e2-standard-4: {perHour: 0.134}}}}"
	large := startExporter(b, "--from-file="+writeFile(b, "dump.json", writeLargeCluster),
		teamFlag, "--config.file="+testenv.WriteFile(b, "config.yaml", prices))
	// Classes and idle workloads follow the config, not the cluster's size, so the example gives those.
	example := startExporter(b, "--demo")
	const fromExample = "capacity_(class|resource_pool|idle|workload)_.*"

	data := testenv.Backfill(b, func(out io.Writer) {
		end := time.Now()
		writeHistory(out, large, scrape(b, large), end)
		writeHistory(out, example, linesMatching(scrape(b, example), fromExample), end)
	})

	prometheus := testenv.StartPrometheus(b, fmt.Sprintf(`
global: {scrape_interval: 1m, scrape_timeout: 1m}
scrape_configs:
  - job_name: exporter
    static_configs: [{targets: [%q, %q]}]
    metric_relabel_configs: [{source_labels: [instance, __name__], regex: '%[1]s;.*|.*;%[3]s', action: keep}]`,
		large, example, fromExample), data)
	await(b, prometheus, "up == 1", 2)
	series, err := prometheus.Query("sum(scrape_samples_post_metric_relabeling)")
	testenv.Must(b, err)
	fmt.Println("series:", series[0].Value)
	return prometheus, time.Now()
}

// writeLargeCluster gives every table more rows than it may show. Every node's limits are over 100%, for both CPU
// and memory. One node in ten uses more than allocatable, one in fifty has pressure, and one pool is off its policy.
func writeLargeCluster(out io.Writer) error {
	writer, now, random := dump.NewWriter(out), time.Now(), rand.New(rand.NewPCG(1, 0))
	var err error
	add := func(kind kube.Kind, object kube.Object) { err = errors.Join(err, writer.Put(kind, object)) }
	for i := range largeNodes {
		node := largeNode(i)
		podMebibytes := 500 + random.IntN(1400)
		if i%10 == 0 {
			podMebibytes = 2100
		}
		add(kube.Node, node)
		add(kube.NodeMetrics, fixture.NodeMetrics(node.Name,
			fmt.Sprintf("cpu=%dm memory=%dMi", 2*podMebibytes, podsPerNode*podMebibytes+900), now))
		for j := range podsPerNode {
			id := fmt.Sprintf("team-%d/pod-%d-%d", random.IntN(largeNamespaces), i, j)
			requests := fmt.Sprintf("cpu=%dm memory=%dMi", 300+random.IntN(300), 1000+random.IntN(1000))
			add(kube.Pod, fixture.Pod(id, node.Name, requests, "cpu=1 memory=4Gi"))
			usage := fmt.Sprintf("cpu=%dm memory=%dMi", podMebibytes/4, podMebibytes)
			add(kube.PodMetrics, fixture.PodMetrics(id, usage, now))
		}
	}
	for i := range largeNamespaces {
		namespace := fmt.Sprint("team-", i)
		team := fixture.Pairs(fmt.Sprint("team=", i%largeTeams))
		add(kube.Namespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: team}})
		hard := fixture.Resources("requests.cpu=60 requests.memory=200Gi pods=100")
		used := fixture.Resources(fmt.Sprintf("requests.cpu=%d requests.memory=90Gi pods=60", random.IntN(60)))
		add(kube.ResourceQuota, &corev1.ResourceQuota{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "quota"},
			Spec: corev1.ResourceQuotaSpec{
				Hard: hard,
			},
			Status: corev1.ResourceQuotaStatus{Hard: hard, Used: used},
		})
		add(kube.Pod, fixture.Unschedulable("Insufficient cpu", fixture.Pod(namespace+"/waiting", "", "cpu=8", "")))
	}
	return errors.Join(err, writer.Close())
}

func largeNode(i int) *corev1.Node {
	memory := "13604888Ki"
	if i%largePools == 1 {
		memory = "13000000Ki"
	}
	node := fixture.Node(
		largeNodeName(i),
		fmt.Sprintf(
			"cloud.google.com/gke-nodepool=pool-%d node.kubernetes.io/instance-type=e2-standard-4",
			i%largePools,
		),
		"cpu=4 memory=16393240Ki ephemeral-storage=98831908Ki pods=110",
		"cpu=3920m ephemeral-storage=47060071478 memory="+memory,
	)
	node.Status.NodeInfo.KubeletVersion = "v1.33.5-gke.1200000"
	node.Status.NodeInfo.OSImage = "Container-Optimized OS from Google"
	if i%50 == 0 {
		pressure := corev1.NodeCondition{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionTrue}
		node.Status.Conditions = append(node.Status.Conditions, pressure)
	}
	return node
}

// historyOf is how far back the boards read a series. A past for all of them would be 100 million samples.
func historyOf(line string) time.Duration {
	has := func(prefix string) bool { return strings.HasPrefix(line, "capacity_"+prefix) }
	switch {
	case has("pool_requested{"), has("pool_request_usage_ratio"), has("pool_cost_per_hour"):
		return 8 * day
	case has("pool_"), has("class_"), has("idle_"), has("pending_pods"), has("quota_used_ratio"):
		return day
	case has("node_eviction_headroom"), has("node_danger"), has("node_over_100"),
		strings.Contains(line, largeNodeName(0)):
		return 6 * time.Hour
	}
	return 0
}

// writeHistory repeats each line of a scrape once a minute, up to the end.
func writeHistory(out io.Writer, instance, page string, end time.Time) {
	for line := range strings.Lines(page) {
		length := historyOf(line)
		if length == 0 || strings.HasPrefix(line, "#") {
			continue
		}
		series, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !strings.HasSuffix(series, "}") {
			continue
		}
		prefix := fmt.Sprintf(`%s,job="exporter",instance=%q} %s`, strings.TrimSuffix(series, "}"), instance, value)
		for ago := length; ago >= 0; ago -= time.Minute {
			fmt.Fprintln(out, prefix, end.Add(-ago).Unix())
		}
	}
}

func scrape(b *testing.B, address string) string {
	response, err := http.Get("http://" + address + "/metrics")
	testenv.Must(b, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	testenv.Must(b, err)
	return string(page)
}

func linesMatching(page, pattern string) string {
	return strings.Join(regexp.MustCompile("(?m)^"+pattern+"$").FindAllString(page, -1), "\n")
}

func writeFile(b *testing.B, name string, write func(io.Writer) error) (path string) {
	file, err := os.Create(filepath.Join(b.TempDir(), name))
	testenv.Must(b, err)
	out := bufio.NewWriter(file)
	testenv.Must(b, errors.Join(write(out), out.Flush(), file.Close()))
	return file.Name()
}
