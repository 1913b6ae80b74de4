package collector_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/source/demo"
)

func scrapeWithLabels(t *testing.T, objects ...kube.Object) string {
	t.Helper()
	options := app.Options{Purposes: kube.ForUsage, GroupLabels: []string{"rack", "spot"}, TeamLabel: "team"}
	cluster, err := app.Read(t.Context(), app.Input{Objects: objects, Warn: func(string) {}}, options)
	if err != nil {
		t.Fatal(err)
	}
	return scrape(t, cluster.Snapshot(), collector.Options{})
}

func podOfTeam(id, node, team, requests string) *corev1.Pod {
	pod := fixture.Pod(id, node, requests, requests)
	if team != "" {
		pod.Labels = map[string]string{"team": team}
	}
	return pod
}

func expectSeries(t *testing.T, text string, series ...string) {
	t.Helper()
	for _, line := range series {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("the scrape lacks %s", line)
		}
	}
}

func TestGroupsAndTeamsAreSumsAcrossPoolsAndNamespaces(t *testing.T) {
	shop := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: fixture.Pairs("team=red")}}
	kube.Namespace.Stamp(shop)
	text := scrapeWithLabels(t, shop,
		fixture.Node("a", "agentpool=p rack=1 spot=yes", "cpu=4", ""),
		fixture.Node("b", "agentpool=q rack=1", "cpu=8", ""),
		fixture.Node("c", "agentpool=q", "cpu=16", ""),
		fixture.NodeMetrics("a", "cpu=3 memory=1", demo.Now()),
		podOfTeam("shop/inherits", "a", "", "cpu=1"),
		podOfTeam("shop/own", "a", "blue", "cpu=500m"),
		podOfTeam("data/own", "a", "red", "cpu=250m"),
		podOfTeam("data/none", "b", "", "cpu=2"),
		podOfTeam("data/waiting", "", "red", "cpu=7"),
		fixture.PodMetrics("shop/inherits", "cpu=100m memory=1", demo.Now()),
		fixture.PodMetrics("data/own", "cpu=25m memory=1", demo.Now()),
	)
	expectSeries(t, text,
		`capacity_group_nodes{label="rack",value="1"} 2`,
		`capacity_group_nodes{label="rack",value="(none)"} 1`,
		`capacity_group_nodes{label="spot",value="(none)"} 2`,
		`capacity_group_allocatable{label="rack",resource="cpu",unit="core",value="1"} 12`,
		`capacity_group_requested{label="rack",resource="cpu",unit="core",value="1"} 3.75`,
		`capacity_group_limit{label="spot",resource="cpu",unit="core",value="yes"} 1.75`,
		`capacity_group_usage{label="rack",resource="cpu",unit="core",value="1"} 3`,
		`capacity_team_requested{pool="p",resource="cpu",team="red",unit="core"} 1.25`,
		`capacity_team_requested{pool="p",resource="pods",team="red",unit="integer"} 2`,
		`capacity_team_usage{pool="p",resource="cpu",team="red",unit="core"} 0.125`,
		`capacity_team_limit{pool="p",resource="cpu",team="blue",unit="core"} 0.5`,
		`capacity_team_requested{pool="q",resource="cpu",team="(none)",unit="core"} 2`,
		`capacity_namespace_requested{namespace="shop",pool="p",resource="cpu",unit="core"} 1.5`,
	)
	if strings.Contains(text, `capacity_team_usage{pool="p",resource="cpu",team="blue"`) {
		t.Error("a team with no reading has a usage")
	}
}

func TestTheSmallestGroupsAndTeamsShareOneName(t *testing.T) {
	var objects []kube.Object
	for i := 1; i <= 203; i++ {
		name := fmt.Sprint(1000 + i)
		objects = append(objects, fixture.Node(name, "rack="+name, "cpu=300", ""),
			podOfTeam("a/"+name, name, name, fmt.Sprint("cpu=", i)))
	}
	text := scrapeWithLabels(t, append(objects, podOfTeam("a/none", "1001", "", "cpu=1m"))...)
	expectSeries(t, text,
		`capacity_group_nodes{label="rack",value="(other)"} 3`,
		`capacity_team_requested{pool="unpooled",resource="cpu",team="(other)",unit="core"} 6`,
		`capacity_team_requested{pool="unpooled",resource="cpu",team="1004",unit="core"} 4`,
		`capacity_team_requested{pool="unpooled",resource="cpu",team="(none)",unit="core"} 0.001`,
	)
	if count := strings.Count(text, `capacity_group_nodes{label="rack"`); count != 201 {
		t.Errorf("there are %d racks", count)
	}
}
