package collector_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/source/demo"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// snapshotOf is what serve shows of these objects, under a configuration that lacks its version line.
func snapshotOf(t testing.TB, configuration string, objects []kube.Object) collector.Snapshot {
	t.Helper()
	options := app.Options{Purposes: kube.ForUsage, Config: app.Config{Config: statetest.Config(t, configuration)}}
	cluster, err := app.Read(t.Context(), app.Input{Objects: objects, Warn: func(string) {}}, options)
	if err != nil {
		t.Fatal(err)
	}
	return cluster.Snapshot()
}

func exampleSnapshot(t testing.TB) collector.Snapshot {
	return snapshotOf(t, strings.TrimPrefix(demo.Config, "version: 1\n"), demo.Objects())
}

func TestTheZeroSnapshotHasOnlyTheExportersOwnSeries(t *testing.T) {
	text := scrape(t, collector.Snapshot{}, collector.Options{})
	if strings.Count(text, "\ncapacity_") != 1 || !strings.Contains(text, "\ncapacity_exporter_build_info") {
		t.Error(text)
	}
}

func scrape(t testing.TB, snapshot collector.Snapshot, options collector.Options) string {
	t.Helper()
	var text strings.Builder
	if err := collector.New(func() collector.Snapshot { return snapshot }, options).WriteText(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestTheOutputPassesPromlint(t *testing.T) {
	problems, err := promlint.New(strings.NewReader(scrape(t, exampleSnapshot(t), collector.Options{}))).Lint()
	if err != nil || len(problems) > 0 {
		t.Errorf("%v %v", problems, err)
	}
}

func TestAnOrdinaryNodeHasAtMost66Series(t *testing.T) {
	// It has usage, a known policy, storage, and limits over 100% of both cpu and memory.
	if count := strings.Count(scrape(t, exampleSnapshot(t), collector.Options{}), `node="example-general-1"`); count < 50 || count > 66 {
		t.Errorf("it has %d", count)
	}
}

func TestOptionsTurnOffOnlyTheirOwnSeries(t *testing.T) {
	snapshot := exampleSnapshot(t)
	for prefix, options := range map[string]collector.Options{"capacity_node_": {OmitNodes: true}, "capacity_namespace_": {OmitNamespaces: true}} {
		var want strings.Builder
		for line := range strings.Lines(scrape(t, snapshot, collector.Options{})) {
			if !strings.HasPrefix(strings.TrimPrefix(strings.TrimPrefix(line, "# HELP "), "# TYPE "), prefix) {
				want.WriteString(line)
			}
		}
		if diff := cmp.Diff(want.String(), scrape(t, snapshot, options)); diff != "" {
			t.Errorf("without %s: %s", prefix, diff)
		}
	}
}

func hostileCluster(random *rand.Rand) []kube.Object {
	pieces := []string{`"`, `\`, "\n", `\n`, "\r", "\x00", "\xff", "é", "😀", "}", "{", ",", " ", "#", "=", "a"}
	word := func(id int) string {
		text := fmt.Sprint(id, ".")
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	quantity := func() string {
		return []string{"0", "1", "100m", "1e3", "1.5Gi", "8Ei", "9007199254740993"}[random.IntN(7)]
	}
	resources := func() string {
		return "cpu=" + quantity() + " memory=" + quantity() + " example.com/\"\\=" + quantity()
	}
	var objects []kube.Object
	for i := range 1 + random.IntN(6) {
		node := fixture.Node(word(i), "", resources(), resources())
		node.Labels = map[string]string{"agentpool": word(i), "topology.kubernetes.io/zone": word(0)}
		objects = append(objects, node, fixture.NodeMetrics(node.Name, resources(), demo.Now()))
		for j := range random.IntN(4) {
			id := word(10*i+j) + "/pod"
			objects = append(objects, fixture.Pod(id, []string{node.Name, node.Name, ""}[random.IntN(3)], resources(), resources()), fixture.PodMetrics(id, resources(), demo.Now()))
		}
	}
	return objects
}

func seriesOf(family *dto.MetricFamily, into map[string]float64) {
	for _, metric := range family.Metric {
		labels := map[string]string{}
		for _, label := range metric.Label {
			labels[label.GetName()] = label.GetValue()
		}
		// Added, so that a series written twice shows.
		into[fmt.Sprintf("%s %q %s %q", family.GetName(), labels, family.GetType(), family.GetHelp())] += metric.GetGauge().GetValue()
	}
}

func TestStreamedTextEqualsWhatARegistryGathers(t *testing.T) {
	snapshots := []collector.Snapshot{exampleSnapshot(t), {}}
	for seed := range uint64(100) {
		snapshots = append(snapshots, snapshotOf(t, "", hostileCluster(rand.New(rand.NewPCG(seed, 0)))))
	}
	for i, snapshot := range snapshots {
		registry := prometheus.NewPedanticRegistry()
		registry.MustRegister(collector.New(func() collector.Snapshot { return snapshot }, collector.Options{}))
		gathered, err := registry.Gather()
		if err != nil {
			t.Fatalf("snapshot %d: %v", i, err)
		}
		parser := expfmt.NewTextParser(model.LegacyValidation)
		parsed, err := parser.TextToMetricFamilies(strings.NewReader(scrape(t, snapshot, collector.Options{})))
		if err != nil {
			t.Fatalf("snapshot %d: %v", i, err)
		}
		want, got := map[string]float64{}, map[string]float64{}
		for _, family := range gathered {
			seriesOf(family, want)
		}
		for _, family := range parsed {
			seriesOf(family, got)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("snapshot %d (-registry +text):\n%s", i, diff)
		}
	}
}
