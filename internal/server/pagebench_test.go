//go:build unix

package server

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

const benchNodes, benchPodsPerNode, benchNamespaces = 5000, 30, 1000

func benchNodeName(i int) string {
	return fmt.Sprintf("ip-10-0-%d-%d.eu-central-1.compute.internal", i/250, i%250)
}

// benchCluster has 40 pools, with prices. Its function gives every node a new reading, most of them over 100%.
func benchCluster(b *testing.B) (s *state.State, poll func()) {
	s = statetest.Watched(statetest.Config(b, "prices: {default: {perCoreHour: 0.03, perGiBHour: 0.004}}"), time.Hour)
	random := rand.New(rand.NewPCG(1, 2))
	var podReadings []kube.Object
	for i := range benchNodes {
		labels := fmt.Sprintf("karpenter.sh/nodepool=pool-%d topology.kubernetes.io/zone=zone-%d", i%40, i%3)
		_ = s.Put(kube.Node, fixture.Node(benchNodeName(i), labels,
			"cpu=16 memory=64Gi ephemeral-storage=100Gi pods=110", "cpu=15890m memory=58Gi ephemeral-storage=90Gi"))
		for p := range benchPodsPerNode {
			// A namespace keeps to a few pools.
			id := fmt.Sprintf("team-%d/pod-%d-%d", (i%40*25+random.IntN(100))%benchNamespaces, i, p)
			size := 1 + random.IntN(8)
			requests := fmt.Sprintf("cpu=%dm memory=%dMi", 50*size, 200*size)
			_ = s.Put(kube.Pod, fixture.Pod(id, benchNodeName(i), requests, "memory=2Gi"))
			podReadings = append(podReadings, fixture.PodMetrics(id, "cpu=100m memory=1800Mi", time.Now()))
		}
	}
	replace := func(kind kube.Kind, readings []kube.Object) {
		_ = s.Replace(kind, func(visit func(kube.Object) error) error {
			for _, reading := range readings {
				_ = visit(reading)
			}
			return nil
		})
	}
	replace(kube.PodMetrics, podReadings)
	return s, func() {
		readings := make([]kube.Object, benchNodes)
		for i := range readings {
			usage := fmt.Sprintf("cpu=5300m memory=%dMi", 57_000+random.IntN(8000))
			readings[i] = fixture.NodeMetrics(benchNodeName(i), usage, time.Now())
		}
		replace(kube.NodeMetrics, readings)
	}
}

func processCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkPage counts the whole process's CPU for a page, with compression. cpu-ms is for a cluster in which a pod
// has changed, with the page's share of garbage collection. cpu-ms-after-poll has no budget: the first request after
// a poll, be it a page or a scrape, also makes every node's books afresh for all that follow.
func BenchmarkPage(b *testing.B) {
	const mostBytes, mostCPU = 500_000, 100 * time.Millisecond
	s, poll := benchCluster(b)
	defer debug.SetGCPercent(debug.SetGCPercent(50)) // as in serve
	routes := pageRoutes(b, s, func(o *Options) { o.Page.NodeView = s.NodeView })
	for _, page := range []struct{ name, query string }{
		{"pools", ""},
		{"zones", "by=zone&resource=cpu&sort=usage"},
		{"ungrouped", "by=none&page=7"},
		{"search", "search=10-0-1"},
		{"namespaces", "view=namespaces&sort=unused"},
		{"node", "node=" + benchNodeName(7)},
		{"misspelt-node", "node=x" + benchNodeName(7)},
		{"fit", "view=fit&cpu=1&memory=2Gi&replicas=100"},
		{"fit-without-room", "view=fit&cpu=14&memory=2Gi&replicas=100"},
	} {
		b.Run(page.name, func(b *testing.B) {
			request := httptest.NewRequest(http.MethodGet, "/?"+page.query, nil)
			request.Header.Set("Accept-Encoding", "gzip")
			cpuOfPage := func() time.Duration {
				before := processCPU()
				routes.ServeHTTP(httptest.NewRecorder(), request)
				return processCPU() - before
			}
			poll()
			size := visit(routes, "/?"+page.query).Body.Len()
			const polls = 3
			var usual, afterPoll time.Duration
			for range polls {
				poll()
				runtime.GC() // as serve does
				afterPoll += cpuOfPage() / polls
			}
			for i := 0; b.Loop(); i++ {
				_ = s.Put(kube.Pod, fixture.Pod("team-0/restless", benchNodeName(i%benchNodes), "cpu=1m", ""))
				usual += cpuOfPage()
			}
			usual /= time.Duration(b.N)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(usual.Seconds()*1000, "cpu-ms")
			b.ReportMetric(afterPoll.Seconds()*1000, "cpu-ms-after-poll")
			b.ReportMetric(float64(size)/1000, "KB")
			if size > mostBytes || usual > mostCPU {
				b.Errorf("the page has %d bytes, and takes %s of CPU", size, usual)
			}
		})
	}
}
