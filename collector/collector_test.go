package collector

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/internal/demo"
	"github.com/capacity-exporter/capacity-exporter/internal/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/load"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

func loadObjects(t testing.TB, options load.Options, objects []object.Object) *load.Cluster {
	t.Helper()
	options.MaxStaleness, options.Warn = time.Hour, func(string) {}
	loader := load.New(options)
	for _, o := range objects {
		if err := loader.Add(o); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := loader.Finish(time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// exampleSnapshot is what serve --demo shows.
func exampleSnapshot(t testing.TB) Snapshot {
	loaded := loadObjects(t, load.Options{}, demo.Objects())
	return Snapshot{Books: loaded.Books(), Sources: loaded.Sources, Example: loaded.Example}
}

func scrape(t testing.TB, snapshot Snapshot, options Options) string {
	t.Helper()
	var text strings.Builder
	if err := New(func() Snapshot { return snapshot }, options).WriteText(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestTheOutputPassesPromlint(t *testing.T) {
	problems, err := promlint.New(strings.NewReader(scrape(t, exampleSnapshot(t), Options{}))).Lint()
	if err != nil || len(problems) > 0 {
		t.Errorf("%v %v", problems, err)
	}
}

func TestAnOrdinaryNodeHasAtMost66Series(t *testing.T) {
	// It has usage, a known policy, storage, and limits over 100% of both cpu and memory.
	if count := strings.Count(scrape(t, exampleSnapshot(t), Options{}), `node="example-general-1"`); count < 50 || count > 66 {
		t.Errorf("it has %d", count)
	}
}

func TestOptionsTurnOffOnlyTheirOwnSeries(t *testing.T) {
	snapshot := exampleSnapshot(t)
	for prefix, options := range map[string]Options{"capacity_node_": {OmitNodes: true}, "capacity_namespace_": {OmitNamespaces: true}} {
		var want strings.Builder
		for line := range strings.Lines(scrape(t, snapshot, Options{})) {
			if !strings.HasPrefix(strings.TrimPrefix(strings.TrimPrefix(line, "# HELP "), "# TYPE "), prefix) {
				want.WriteString(line)
			}
		}
		if diff := cmp.Diff(want.String(), scrape(t, snapshot, options)); diff != "" {
			t.Errorf("without %s: %s", prefix, diff)
		}
	}
}

func hostileCluster(random *rand.Rand) []object.Object {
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
	var objects []object.Object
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
	snapshots := []Snapshot{exampleSnapshot(t), {Books: &ledger.Books{}}}
	for seed := range uint64(100) {
		loaded := loadObjects(t, load.Options{}, hostileCluster(rand.New(rand.NewPCG(seed, 0))))
		snapshots = append(snapshots, Snapshot{Books: loaded.Books(), Sources: loaded.Sources})
	}
	for i, snapshot := range snapshots {
		registry := prometheus.NewPedanticRegistry()
		registry.MustRegister(New(func() Snapshot { return snapshot }, Options{}))
		gathered, err := registry.Gather()
		if err != nil {
			t.Fatalf("snapshot %d: %v", i, err)
		}
		parser := expfmt.NewTextParser(model.LegacyValidation)
		parsed, err := parser.TextToMetricFamilies(strings.NewReader(scrape(t, snapshot, Options{})))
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
