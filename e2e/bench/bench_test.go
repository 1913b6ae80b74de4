//go:build bench

// Package bench measures capacity-exporter beside kube-state-metrics, on Linux. docs/performance.md gives the method.
package bench

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

var scrapes = flag.Int("scrapes", 8, "how many scrapes, 15 s apart, the steady figures are taken over")

const (
	scrapeInterval = 15 * time.Second
	podsPerNode    = 30
	// patience only ends a run that hangs.
	patience = 10 * time.Minute
	// pagedLists makes either program list as it does from a server that cannot stream.
	pagedLists = "KUBE_FEATURE_WatchListClient=false"
)

// figures is what was measured of one program on one cluster. Memory is in MiB, time in seconds, and 0 is not measured.
type figures struct {
	steady, highest, withEverything float64
	peak, peakPaged                 float64
	ready, readyPaged               float64
	syncCPU, querySeconds           float64
	plain, zipped                   scrape
	series, seriesWithoutNodes      float64
	steadyCores, churnCores         float64
	reportFromJSON, reportFromYAML  float64
	syncUnlike, reportUnlike        float64
}

// comparison has the peer's figures in theirs, and for dumps those of our first release.
type comparison struct {
	nodes        int
	ours, theirs figures
}

// BenchmarkTable prints the table of docs/performance.md. What takes minutes at 5,000 nodes is left to 1,000.
func BenchmarkTable(b *testing.B) {
	var measured []*comparison
	size := func(nodes int, open func(*testing.B, generator) *cluster, steps ...func(*comparison, *testing.B, *cluster)) {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			began, m := time.Now(), &comparison{nodes: nodes}
			measured = append(measured, m)
			c := open(b, newGenerator(nodes, podsPerNode))
			for _, step := range steps {
				fmt.Printf("%d nodes: %.0f s\n", nodes, time.Since(began).Seconds())
				step(m, b, c)
			}
		})
	}
	size(1000, realCluster, (*comparison).serve, (*comparison).listInPages, (*comparison).readYAML,
		(*comparison).readUnlike)
	size(5000, replayedCluster, (*comparison).serve, (*comparison).readUnlike)
	printTable(b, measured)
}

// serve starts the programs one after another, and then runs them together.
func (m *comparison) serve(b *testing.B, c *cluster) {
	// The peer is first, so that it has longest to give back the memory of its start.
	telemetry := peerTelemetry{process{b: b, address: testenv.FreeAddress(b)}}
	peer := peer(telemetry.address).launch(b, c, &m.theirs)
	telemetry.collectGarbage()
	withoutNodes := ours("--no-collector.node").launch(b, c, &figures{})
	withoutNodes.waitForUsage()
	m.ours.seriesWithoutNodes = withoutNodes.countSeries()
	withoutNodes.Kill()

	exporter := ours().launch(b, c, &m.ours)
	exporter.waitForUsage()
	var ofEverything figures
	everything := oursWithEverything(b).launch(b, c, &ofEverything)

	telemetry.collectGarbage()
	runSteadily(peer, exporter, everything)
	everything.checkEverythingIsOn()
	everything.Kill()
	m.ours.withEverything, m.ours.highest = ofEverything.steady, ofEverything.highest

	both := []*running{peer, exporter}
	for i, cores := range coresDuring(both, func() { c.churn(b, 2*scrapeInterval) }) {
		both[i].churnCores = cores
	}
	if c.nodes <= 1000 {
		if diff := cmp.Diff(exporter.ask(), peer.ask(), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
			b.Errorf("the peer gives other shares than ours: %s", diff)
		}
	}
	exporter.relistAndEnd()
	// The peer has the time of the dumps to settle in.
	m.ours.reportFromJSON, m.theirs.reportFromJSON = measureDump(b, c.generator, jsonDump())
	peer.steady = min(peer.steady, telemetry.settledRSS(peer.process))
	peer.relistAndEnd()
	peer.withEverything, peer.highest, peer.seriesWithoutNodes = peer.steady, peer.steady, peer.series
}

func (r *running) relistAndEnd() {
	r.peak, r.series = r.peakAfterRelist(), r.countSeries()
	r.Kill()
}

// runSteadily scrapes each program at every interval, with and without gzip in turn.
func runSteadily(programs ...*running) {
	taken, resident := make([][2][]scrape, len(programs)), make([][]float64, len(programs))
	cores := coresDuring(programs, func() {
		tick := time.Tick(scrapeInterval)
		for round := range *scrapes {
			for i, r := range programs {
				turn := round % 2
				taken[i][turn] = append(taken[i][turn], r.visit([]string{"identity", "gzip"}[turn]))
				resident[i] = append(resident[i], r.mebibytes("VmRSS"))
			}
			<-tick
		}
	})
	for i, r := range programs {
		r.plain, r.zipped = medianScrape(taken[i][0]), medianScrape(taken[i][1])
		r.steady, r.steadyCores = median(resident[i][*scrapes/2:]), cores[i]
		r.highest = slices.Max(resident[i])
	}
}

func coresDuring(programs []*running, work func()) []float64 {
	before, began := first(len(programs), func(i int) time.Duration { return programs[i].cpu() }), time.Now()
	work()
	return first(len(programs), func(i int) float64 {
		return (programs[i].cpu() - before[i]).Seconds() / time.Since(began).Seconds()
	})
}

func (m *comparison) listInPages(b *testing.B, c *cluster) {
	measure := func(p program, into *figures) {
		r := p.launch(b, c, &figures{}, pagedLists)
		defer r.Kill()
		into.readyPaged, into.peakPaged = r.ready, r.peakAfterRelist()
	}
	measure(ours(), &m.ours)
	measure(peer(testenv.FreeAddress(b)), &m.theirs)
}

func (m *comparison) readYAML(b *testing.B, c *cluster) {
	m.ours.reportFromYAML, m.theirs.reportFromYAML = measureDump(b, c.generator, yamlDump())
}

// readUnlike is the worst case, in which each pod is a workload, with its own name and labels.
func (m *comparison) readUnlike(b *testing.B, c *cluster) {
	g := newGenerator(c.nodes, podsPerNode)
	g.noneAlike = true
	unlike := replayedCluster(b, g)
	var ourFigures, theirFigures figures
	ours().launch(b, unlike, &ourFigures).Kill()
	peer(testenv.FreeAddress(b)).launch(b, unlike, &theirFigures).Kill()
	m.ours.syncUnlike, m.theirs.syncUnlike = ourFigures.syncCPU, theirFigures.syncCPU
	m.ours.reportUnlike, m.theirs.reportUnlike = measureDump(b, unlike.generator, jsonDump())
}
