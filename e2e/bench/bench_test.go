//go:build bench

// Package bench measures capacity-exporter beside kube-state-metrics, on Linux. docs/performance.md gives the method.
package bench

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

var scrapes = flag.Int("scrapes", 20, "how many scrapes, 15 s apart, come before the steady figures")

const (
	scrapeInterval = 15 * time.Second
	podsPerNode    = 30
	churnRate      = 200
	// patience only ends a run that hangs.
	patience = 10 * time.Minute
	// pagedLists makes either program list as it does from a server that cannot stream.
	pagedLists = "KUBE_FEATURE_WatchListClient=false"
)

// figures is what was measured of one program on one cluster. Memory is in MiB, and time in seconds.
type figures struct {
	name                             string
	steady, peakStreamed, peakPaged  float64
	readyStreamed, readyPaged, query float64
	plain, zipped                    scrape
	series, seriesWithoutNodes       float64
	steadyCores, churnCores          float64
}

func BenchmarkBesideKubeStateMetrics(b *testing.B) {
	measured := map[int]*figures{}
	size := func(nodes int, server string, open func(*testing.B, generator) *cluster, more ...program) {
		b.Run(fmt.Sprint(nodes), func(run *testing.B) {
			c := open(run, newGenerator(nodes, podsPerNode))
			all, rate := measure(run, c, append([]program{ours(), peerAtItsBest()}, more...))
			fmt.Printf("\n%d nodes and %d pods, on %s; %.0f pod changes a second\n\n", nodes, c.pods(), server, rate)
			report(b, nodes, all)
			measured[nodes] = all[0]
		})
	}
	size(100, "kube-apiserver", realCluster)
	size(1000, "kube-apiserver", realCluster, peer("the same, by default"))
	size(5000, "a replaying server", replayedCluster)

	if small, large := measured[100], measured[1000]; small != nil && large != nil {
		fmt.Println()
		judge(b, "ten times the cluster: steady RSS", large.steady/small.steady, 11)
		judge(b, "ten times the cluster: peak RSS", large.peakStreamed/small.peakStreamed, 11)
		judge(b, "ten times the cluster: scrape time", large.plain.seconds/small.plain.seconds, 11)
	}
}

// measure starts the programs one after another, and then runs them together. The first is ours.
func measure(b *testing.B, c *cluster, programs []program) (all []*figures, changesPerSecond float64) {
	var together []*running
	for _, p := range programs {
		paged := p.launchTimed(b, c, pagedLists)
		all = append(all, &figures{name: p.name, readyPaged: paged.readySeconds, peakPaged: paged.peakAfterRelist()})
		paged.Kill()
	}
	all[0].seriesWithoutNodes = seriesWithoutNodes(b, c)
	for _, p := range programs {
		together = append(together, p.launchTimed(b, c))
	}

	together[0].waitForUsage()

	plain, zipped := make([][]scrape, len(all)), make([][]scrape, len(all))
	steadyCores := coresDuring(together, func() {
		tick := time.Tick(scrapeInterval)
		for round := range *scrapes {
			<-tick
			for i, r := range together {
				if round%2 == 0 {
					plain[i] = append(plain[i], r.scrape("identity"))
				} else {
					zipped[i] = append(zipped[i], r.scrape("gzip"))
				}
				all[i].steady = r.mebibytes("VmRSS")
			}
		}
	})
	churnCores := coresDuring(together, func() { changesPerSecond = c.churn(b, churnRate, 2*scrapeInterval) })

	var ourShares map[model.LabelValue]float64
	for i, r := range together {
		f := all[i]
		series, _ := r.census()
		f.series, f.readyStreamed, f.steadyCores, f.churnCores = float64(series), r.readySeconds, steadyCores[i], churnCores[i]
		f.plain, f.zipped, f.peakStreamed = medianScrape(plain[i]), medianScrape(zipped[i]), r.peakAfterRelist()
		var shares map[model.LabelValue]float64
		if f.query, shares = r.ask(); i == 0 {
			ourShares = shares
		}
		if diff := cmp.Diff(ourShares, shares, cmpopts.EquateApprox(1e-9, 0)); diff != "" || len(shares) != pools {
			b.Errorf("%s gives %d pools, and other shares than ours: %s", r.name, len(shares), diff)
		}
		r.Kill()
	}
	return all, changesPerSecond
}

func coresDuring(programs []*running, work func()) []float64 {
	before, began := first(len(programs), func(i int) time.Duration { return programs[i].cpu() }), time.Now()
	work()
	return first(len(programs), func(i int) float64 { return (programs[i].cpu() - before[i]).Seconds() / time.Since(began).Seconds() })
}

func seriesWithoutNodes(b *testing.B, c *cluster) float64 {
	r := ours("--no-collector.node").launch(b, c)
	defer r.Kill()
	r.waitForUsage()
	series, _ := r.census()
	return float64(series)
}

// BenchmarkMorePodsOnTheSameNodes alternates between the two, so that the machine's drift touches both alike.
func BenchmarkMorePodsOnTheSameNodes(b *testing.B) {
	launch := func(podsPerNode int) (*running, int) {
		g := newGenerator(1000, podsPerNode)
		// Nodes that a hundred pods overfilled would gain over_100 series, and the two scrapes would differ.
		for _, node := range g.nodeShapes {
			node.Status.Capacity = fixture.Resources("cpu=192 memory=768Gi ephemeral-storage=100Gi pods=110")
			node.Status.Allocatable = fixture.Resources("cpu=191 memory=740Gi ephemeral-storage=45Gi pods=110")
		}
		r := ours().launch(b, replayedCluster(b, g))
		r.waitForUsage()
		series, _ := r.census()
		return r, series
	}
	few, fewSeries := launch(10)
	many, manySeries := launch(100)
	var ofFew, ofMany []scrape
	for range 200 {
		ofFew, ofMany = append(ofFew, few.scrape("identity")), append(ofMany, many.scrape("identity"))
	}
	ten, hundred := medianScrape(ofFew).cpuSeconds, medianScrape(ofMany).cpuSeconds
	fmt.Printf("\nCPU per scrape of 1000 nodes: %.1f ms with 10 pods each, %.1f ms with 100 (%d and %d series)\n", 1000*ten, 1000*hundred, fewSeries, manySeries)
	// A tenth is left for noise, and for sums with more digits.
	judge(b, "ten times the pods: CPU per scrape", hundred/ten, 1.1)
}

func BenchmarkALargeDump(b *testing.B) {
	file, size := replayedCluster(b, newGenerator(5000, podsPerNode)).writeDump(b)
	p, binary := process{b: b, address: testenv.FreeAddress(b)}, testenv.Build(b, "capacity-exporter")
	began := time.Now()
	p.Process = testenv.Start(b, binary, "--from-file="+file, "--web.listen-address="+p.address)
	testenv.WaitForURL(b, "http://"+p.address+"/-/ready")
	fmt.Printf("\n--from-file of 5000 nodes, %d MiB of JSON: %.0f s, peak RSS %.0f MiB\n", size>>20, time.Since(began).Seconds(), p.mebibytes("VmHWM"))
}
