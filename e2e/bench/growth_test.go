//go:build bench

package bench

import (
	"fmt"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func BenchmarkTenTimesTheCluster(b *testing.B) {
	var small, large figures
	launch := func(nodes int, into *figures) *running {
		r := ours().launch(b, replayedCluster(b, newGenerator(nodes, podsPerNode)), into)
		r.waitForUsage()
		return r
	}
	ofSmall, ofLarge := launch(100, &small), launch(1000, &large)
	runSteadily(ofSmall, ofLarge)
	fmt.Printf("\n100 nodes: steady RSS %.0f MiB, %.1f millicores\n", small.steady, 1000*small.steadyCores)
	judge(b, "ten times the cluster: steady RSS", large.steady/small.steady, 11)
	judge(b, "ten times the cluster: peak RSS", ofLarge.peakAfterRelist()/ofSmall.peakAfterRelist(), 11)
	judge(b, "ten times the cluster: scrape time", large.plain.seconds/small.plain.seconds, 11)
}

// BenchmarkMorePodsOnTheSameNodes alternates between the two, so that the machine's drift touches both alike.
func BenchmarkMorePodsOnTheSameNodes(b *testing.B) {
	launch := func(podsPerNode int) *running {
		g := newGenerator(1000, podsPerNode)
		// Nodes that a hundred pods overfilled would gain over_100 series, and the two scrapes would differ.
		for _, node := range g.nodeShapes {
			node.Status.Capacity = fixture.Resources("cpu=192 memory=768Gi ephemeral-storage=100Gi pods=110")
			node.Status.Allocatable = fixture.Resources("cpu=191 memory=740Gi ephemeral-storage=45Gi pods=110")
		}
		r := ours().launch(b, replayedCluster(b, g), &figures{})
		r.waitForUsage()
		return r
	}
	few, many := launch(10), launch(100)
	var ofFew, ofMany []scrape
	for range 200 {
		ofFew, ofMany = append(ofFew, few.scrape("identity")), append(ofMany, many.scrape("identity"))
	}
	ten, hundred := medianScrape(ofFew).cpuSeconds, medianScrape(ofMany).cpuSeconds
	const format = "\nCPU per scrape of 1000 nodes: %.1f ms with 10 pods each, %.1f ms with 100 (%.0f and %.0f series)\n"
	fmt.Printf(format, 1000*ten, 1000*hundred, few.countSeries(), many.countSeries())
	// A tenth is left for noise, and for sums with more digits.
	judge(b, "ten times the pods: CPU per scrape", hundred/ten, 1.1)
}

func BenchmarkServingALargeDump(b *testing.B) {
	file, size := replayedCluster(b, newGenerator(5000, podsPerNode)).writeDump(b)
	p, binary := process{b: b, address: testenv.FreeAddress(b)}, testenv.Build(b, "capacity-exporter")
	p.Process = testenv.Start(b, binary, "--from-file="+file, "--web.listen-address="+p.address)
	testenv.WaitForURL(b, "http://"+p.address+"/-/ready")
	const format = "\n--from-file of 5000 nodes, %d MiB of JSON: %.1f s of CPU, peak RSS %.0f MiB\n"
	fmt.Printf(format, size>>20, p.cpu().Seconds(), p.mebibytes("VmHWM"))
}
