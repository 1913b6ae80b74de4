package collector_test

import (
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

var aboutMoney = regexp.MustCompile(`(?m)^capacity_\w*(cost|price).*$`)

func partlyPricedCluster() []kube.Object {
	const size, listed = "cpu=4 memory=16Gi", " node.kubernetes.io/instance-type=listed"
	return []kube.Object{
		fixture.Node("priced", "agentpool=mixed"+listed, size, "cpu=3500m memory=14Gi"),
		fixture.Node("unpriced", "agentpool=mixed", size, ""),
		fixture.Node("alone", "agentpool=unknown", size, ""),
		fixture.Node("virtual", "type=virtual-kubelet"+listed, size, ""),
		fixture.OwnedBy("DaemonSet", "logs", fixture.Pod("system/logs", "priced", "cpu=250m memory=1Gi", "")),
		fixture.Pod("shop/web-1", "priced", "cpu=1 memory=4Gi", ""),
		fixture.Pod("shop/web-2", "unpriced", "cpu=1 memory=4Gi", ""),
		fixture.Pod("shop/web-3", "alone", "cpu=1 memory=4Gi", ""),
		fixture.Pod("shop/web-4", "virtual", "cpu=1 memory=4Gi", ""),
		fixture.Pod("shop/web-5", "", "cpu=1 memory=4Gi", ""),
	}
}

// Each pod and the reservation take the same share of CPU as of memory, so the figures are shares of 0.32.
func TestCostSeriesLeaveOutUnpricedNodesAndSaySo(t *testing.T) {
	const prices = "prices: {currency: EUR, instanceTypes: {listed: {perHour: 0.32}}}\nnodePools: [{name: empty}]"
	text := scrape(t, snapshotOf(t, prices, partlyPricedCluster()), collector.Options{})
	want := []string{
		`capacity_namespace_cost_per_hour{namespace="shop",pool="mixed"} 0.08`,
		`capacity_namespace_cost_per_hour{namespace="system",pool="mixed"} 0.02`,
		`capacity_pool_cost_per_hour{part="reserved",pool="empty"} 0`,
		`capacity_pool_cost_per_hour{part="daemonsets",pool="empty"} 0`,
		`capacity_pool_cost_per_hour{part="workloads",pool="empty"} 0`,
		`capacity_pool_cost_per_hour{part="unrequested",pool="empty"} 0`,
		`capacity_pool_cost_per_hour{part="reserved",pool="mixed"} 0.04`,
		`capacity_pool_cost_per_hour{part="daemonsets",pool="mixed"} 0.02`,
		`capacity_pool_cost_per_hour{part="workloads",pool="mixed"} 0.08`,
		`capacity_pool_cost_per_hour{part="unrequested",pool="mixed"} 0.18`,
		`capacity_pool_unpriced_nodes{pool="empty"} 0`,
		`capacity_pool_unpriced_nodes{pool="mixed"} 1`,
		`capacity_pool_unpriced_nodes{pool="unknown"} 1`,
		`capacity_pool_unpriced_nodes{pool="virtual-kubelet"} 1`,
		`capacity_prices_info{currency="EUR"} 1`,
	}
	if diff := cmp.Diff(want, aboutMoney.FindAllString(text, -1)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWithNoPricesNoSeriesIsAboutMoney(t *testing.T) {
	text := scrape(t, snapshotOf(t, "nodePools: [{name: empty}]", partlyPricedCluster()), collector.Options{})
	if series := aboutMoney.FindAllString(text, -1); series != nil {
		t.Error(series)
	}
}

func TestATeamPaysForItsPodsInEveryNamespace(t *testing.T) {
	objects := partlyPricedCluster()
	for _, id := range []string{"a/search", "b/search"} {
		pod := fixture.Pod(id, "priced", "cpu=500m memory=2Gi", "")
		pod.Labels = fixture.Pairs("team=search")
		objects = append(objects, pod)
	}
	configuration := statetest.Config(t, "prices: {instanceTypes: {listed: {perHour: 0.32}}}")
	options := app.Options{Purposes: kube.ForUsage, TeamLabel: "team", Config: app.Config{Config: configuration}}
	cluster, err := app.Read(t.Context(), app.Input{Objects: objects, Warn: func(string) {}}, options)
	if err != nil {
		t.Fatal(err)
	}
	got := regexp.MustCompile(`(?m)^capacity_team_cost.*$`).
		FindAllString(scrape(t, cluster.Snapshot(), collector.Options{}), -1)
	want := []string{
		`capacity_team_cost_per_hour{pool="mixed",team="` + ledger.NoLabel + `"} 0.1`,
		`capacity_team_cost_per_hour{pool="mixed",team="search"} 0.08`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
