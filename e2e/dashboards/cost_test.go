//go:build e2e

package dashboards_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/source/dump"
)

const (
	month        = 730
	pricesLine   = "{{prices}}"
	moneyBars    = "Where the money goes"
	teamWaste    = "Teams, requested against used"
	teamCosts    = "Team costs"
	teamFlag     = "--team.label=team"
	pricesByUnit = `{version: 1, prices: {currency: EUR},
  nodePools: [{name: cloud, price: {perCoreHour: 0.1, perGiBHour: 0.01}}]}`
)

// startPricedCluster has a node that costs 10 × 0.1 + 10 × 0.01 an hour, and one with no price.
func startPricedCluster(t *testing.T) (address string) {
	const size = "cpu=10 memory=10Gi pods=110"
	var text strings.Builder
	writer, now := dump.NewWriter(&text), time.Now()
	put := func(kind kube.Kind, object kube.Object) { testenv.Must(t, writer.Put(kind, object)) }
	put(kube.Node, fixture.Node("rented", "agentpool=cloud", size, "cpu=9 memory=8Gi"))
	put(kube.Node, fixture.Node("owned", "agentpool=cellar", size, ""))
	for _, p := range []struct{ id, node, team, requests, usage string }{
		{"shop/web", "rented", "red", "cpu=4 memory=2Gi", "cpu=1 memory=3Gi"},
		{"system/agent", "rented", "blue", "cpu=1 memory=1Gi", "cpu=500m memory=512Mi"},
		{"shop/cart", "owned", "blue", "cpu=2 memory=1Gi", "cpu=1500m memory=1Gi"},
		{"lab/silent", "owned", "green", "cpu=7 memory=4Gi", ""},
	} {
		pod := fixture.Pod(p.id, p.node, p.requests, "")
		pod.Labels = fixture.Pairs(fmt.Sprint("team=", p.team))
		if pod.Name == "agent" {
			fixture.OwnedBy("DaemonSet", "agent", pod)
		}
		put(kube.Pod, pod)
		if p.usage != "" {
			put(kube.PodMetrics, fixture.PodMetrics(p.id, p.usage, now))
		}
	}
	testenv.Must(t, writer.Close())
	return startExporter(t, teamFlag, "--from-file="+testenv.WriteFile(t, "dump.json", text.String()),
		"--config.file="+testenv.WriteFile(t, "config.yaml", pricesByUnit))
}

func (d demo) costFigures(t *testing.T) {
	v := open(t, d.shared, "cost", d.at, choices{"cluster": {"priced"}})
	v.expectAll(t, pricesLine, numbers{"Costs are EUR per month, and leave out the unpriced nodes": 1})
	// The pod with no reading is not waste, and memory that shop uses beyond its requests hides none of system's.
	v.expectStats(t, numbers{
		"Cost a month": 1.1 * month, "Unpriced nodes": 1,
		"CPU requested": 14, "CPU unused": 3 + 0.5 + 0.5, "Memory unused": 512 * mi,
	})
	v.expectAll(t, moneyBars, numbers{
		"Reserved": 0.12 * month, "DaemonSets": 0.11 * month, "Workloads": 0.42 * month, "Unrequested": 0.45 * month,
	})
	v.expectAll(t, "Where the CPU goes", numbers{"Reserved": 1, "DaemonSets": 1, "Workloads": 13, "Unrequested": 5})
	v.expectRows(t, "Pools", "cloud", "cellar")
	v.expectNumbers(t, "Pools", numbers{"cloud: CPU used": 1.5 / 5, "cloud: Reserved": 0.12 * month})
	v.expectWords(t, "Pools", words{"cellar: Cost a month": "no price"})

	v.expectNumbers(t, "Namespaces, requested against used", numbers{"shop: CPU used": 2.5 / 6, "shop: CPU unused": 3.5})
	v.expectWords(t, "Namespace costs", words{"shop: It is": "at least", "system: It is": "exactly"})
	v.expectRows(t, teamWaste, "red", "blue", "green")
	v.expectWords(t, teamWaste, words{"green: CPU used": "unknown"})
	v.expectNumbers(t, teamCosts, numbers{"red: A month": 0.42 * month, "blue: A month": 0.11 * month})
	v.expectWords(t, teamCosts, words{"red: It is": "exactly", "blue: It is": "at least", "green: It is": "no price"})

	open(t, d.shared, "cost", d.at, choices{"cluster": {"priced"}, "pool": {"cloud"}}).
		expectAll(t, pricesLine, numbers{"Costs are EUR per month": 0})
}

func (d demo) withoutPrices(t *testing.T) {
	v := open(t, d.shared, "cost", d.at, choices{"cluster": {"bare"}})
	v.expectAll(t, pricesLine, numbers{"No prices are configured, so only waste is shown": 0})
	v.expectStats(t, numbers{"CPU requested": 1})
	for _, title := range []string{"Cost a month", moneyBars, "Namespace costs", teamCosts, "CPU unused"} {
		v.expectAll(t, title, nil)
	}
}
