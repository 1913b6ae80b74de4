package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

const reportSmall = "report --long --from-file testdata/small.yaml "

// Percentages are truncated from floating point, as kubectl does it, so 2166m of 3800m reads 56%.
func TestLongReportTables(t *testing.T) {
	for args, phrases := range map[string][]string{
		"": {
			"a small schedulable cpu 0.930 0.878 94% 0.000 0% - - 0.052",
			"b small schedulable cpu 0.940 0.000 0% 0.000 0% 0.163 17% 0.940",
			"c large schedulable cpu 1.930 1.100 56% 2.166 112% - - 0.830",
			"TOTAL cpu 3.800 1.978 52% 2.166 56% 0.163 17% 1.822",
			"c unknown: no reading cpu limit the scheduler does not count limits",
		},
		"--basis capacity": {"CAPACITY", "b small schedulable cpu 2.000 0.000 0% 0.000 0% 0.163 8%"},
		"--by pool": {
			"large 1 cpu 1.930", "small 2 cpu 1.870 0.878 46%", "small 2 pods 20 1 5%",
		},
		"--by pool --pool.label rack":     {"r1 1 cpu", "unpooled 2 cpu"},
		"--by namespace --sort requested": {"shop cpu 1.378 36%", "data cpu 0.600 15%", "TOTAL cpu 1.978 52%"},
		"--by pod -n data": {
			"data etl c large cpu 0.600 31% 1.500 77%", "data waiting - - cpu 8.000 -", "TOTAL cpu 0.600 15%",
		},
		"--sort memory:requested --resource memory": {
			"DANGER? c large schedulable memory", "a small", "b small", "TOTAL memory",
		},
		"--sort free -L rack": {
			"RACK", "b small schedulable - cpu", "c large", "a small schedulable r1 cpu",
		},
		"--over 94%": {
			"DANGER? a small schedulable cpu 0.930 0.878 94% 0.000 0% - - 0.052 unknown: no reading c large schedulable cpu",
			"0.830 unknown: no reading TOTAL cpu 3.800",
			"2 of 3 nodes shown",
		},
		"--pool large":                    {"DANGER? c large", "TOTAL cpu 1.930"},
		"-l rack=r1":                      {"DANGER? a small", "TOTAL cpu 0.930"},
		"--from-file testdata/small.yaml": {"TOTAL cpu 3.800 1.978"},
	} {
		t.Run(args, func(t *testing.T) { wantPhrases(t, runProgram(t, "", reportSmall+args).ok(t), phrases...) })
	}
}

func TestReportAsData(t *testing.T) {
	const args = reportSmall + "--pool large --resource cpu --basis capacity -o "
	const line = `"resource":"cpu","unit":"core","capacity":2,"allocatable":1.93,"reserved":0.07,` +
		`"requested":1.1,"limit":2.166,"free":0.83,"requestedRatio":0.55,"limitRatio":1.083`
	const want = `{"by":"node","basis":"capacity","takenAt":"2026-03-01T12:00:00Z","takenAtIsEstimate":true,
		"total":{"nodes":1,"nodesByDanger":{"yes":0,"close":0,"unknown":1},"resources":[{` + line + `}]},
		"rows":[{"node":"c","pool":"large","state":"schedulable","danger":{"level":"unknown","causes":[]},
		"resources":[{` + line + `,"over100":[{"measure":"limit","reason":"limits_overcommitted"}]}]}]}`
	canonical := func(text string) string {
		converted, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "\t", " ")))
		if err != nil {
			t.Fatal(err)
		}
		return string(converted)
	}
	for _, format := range []string{"json", "yaml"} {
		got := runProgram(t, "", args+format).ok(t)
		diff := cmp.Diff(canonical(want), canonical(got))
		if diff != "" || json.Valid([]byte(got)) != (format == "json") {
			t.Errorf("%s: %s", format, diff)
		}
	}
	wantPhrases(t, runProgram(t, "", args+"csv").ok(t),
		"node,pool,state,resource,unit,requested,limit,usage,basis,requested_ratio,limit_ratio,usage_ratio,"+
			"capacity,allocatable,reserved,pod_usage,free,pressure,eviction_headroom_bytes,over_100,virtual,"+
			"danger,danger_causes,eviction_headroom_bound,unused,unused_partial "+
			"c,large,schedulable,cpu,core,1.1,2.166,,capacity,0.55,1.083,,2,1.93,0.07,,0.83,,,limits_overcommitted")
}

func TestTheClustersTextStaysText(t *testing.T) {
	const dump = `{"kind":"Node","metadata":{"name":"=cmd()","labels":{"agentpool":"\u001b[2J\n,\"x"}},` +
		`"status":{"capacity":{"@cpu":"1"}}}`
	for _, args := range []string{"report", "report --by pool", "explain =cmd()"} {
		got := runProgram(t, dump, args+" --from-file -").ok(t)
		if strings.Contains(got, "\x1b") || !strings.Contains(got, `\x1b[2J\n`) {
			t.Errorf("%s printed %q", args, got)
		}
	}
	output := runProgram(t, dump, "report -o csv --from-file -").ok(t)
	records, err := csv.NewReader(strings.NewReader(output)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"'=cmd()", `\x1b[2J\n,"x`, "not_ready", "'@cpu"}, records[1][:4]); diff != "" {
		t.Error(diff)
	}
}

func TestDoubtfulInputIsWarnedOfAndLeftOut(t *testing.T) {
	reading := func(node, at, cpu string) string {
		return `{"apiVersion":"metrics.k8s.io/v1beta1","kind":"NodeMetrics","metadata":{"name":"` + node + `"},` +
			`"timestamp":"2026-03-01T` + at + `Z","usage":{"cpu":"` + cpu + `","memory":"1"}}`
	}
	negative, stale := reading("a", "12:00:00", "-5m"), reading("a", "11:54:59", "5m")
	const orphan = `{"kind":"Pod","metadata":{"name":"p"},"spec":{"nodeName":"gone"}}`
	for more, warning := range map[string]string{
		negative: "dropped 1 usage reading: the reading of node a has negative cpu",
		stale:    "dropped 1 usage reading older than --max-staleness",
		orphan:   "left out 1 pod whose node is not among the nodes",
	} {
		got := runProgram(t, more, reportSmall+"--from-file -")
		wantPhrases(t, got.ok(t)+got.stderr, "TOTAL cpu 3.800 1.978 52% 2.166 56% 0.163 17%", "warning: "+warning)
	}
	noPods := runProgram(t, `{"kind":"Node","metadata":{"name":"n"}}`, "report --from-file -")
	wantPhrases(t, noPods.stderr, "warning: there are nodes but no pods at all")
}

// meteredPods is a dump of one node whose running pods each use 1.5 millicores and 1Mi, if they have a reading.
// Two of namespace full's two pods have one, four of most's five, and one of few's two.
func meteredPods() string {
	var dump strings.Builder
	dump.WriteString(`{"kind":"Node","metadata":{"name":"n"},"status":{"capacity":{"cpu":"1","memory":"1Gi"}}}`)
	for namespace, readings := range map[string][]bool{
		"full": {true, true},
		"most": {true, true, true, true, false},
		"few":  {true, false},
	} {
		for i, hasReading := range readings {
			metadata := fmt.Sprintf(`"metadata":{"namespace":%q,"name":"p%d"}`, namespace, i)
			fmt.Fprintf(&dump, `{"kind":"Pod",%s,"spec":{"nodeName":"n"},"status":{"phase":"Running"}}`, metadata)
			if hasReading {
				fmt.Fprintf(&dump, `{"apiVersion":"metrics.k8s.io/v1beta1","kind":"PodMetrics",%s,`+
					`"timestamp":"2026-03-01T12:00:00Z","containers":[{"usage":{"cpu":"1500u","memory":"1Mi"}}]}`,
					metadata)
			}
		}
	}
	return dump.String()
}

func TestTotalUsageIsTheSameByNamespaceAndByPod(t *testing.T) {
	type usage struct {
		Usage        float64
		UsagePartial bool
	}
	for name, test := range map[string]struct {
		args        string
		cpu, memory usage
	}{
		"every reading counts":         {"", usage{0.011, true}, usage{7 << 20, true}},
		"whole if every pod reported":  {"-n full", usage{0.003, false}, usage{2 << 20, false}},
		"known where the row's is not": {"-n few", usage{0.002, true}, usage{1 << 20, true}},
	} {
		for _, options := range []string{"namespace -o json", "namespace -o yaml", "pod -o json", "pod -o yaml"} {
			t.Run(name+"/"+options, func(t *testing.T) {
				output := runProgram(t, meteredPods(), "report --from-file - --by "+options+" "+test.args).ok(t)
				var got struct{ Total struct{ Resources []usage } }
				if err := yaml.Unmarshal([]byte(output), &got); err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff([]usage{test.cpu, test.memory}, got.Total.Resources[:2]); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestNamespaceUsageNeedsFourInFivePodsAndIsRoundedOnce(t *testing.T) {
	table := runProgram(t, meteredPods(), "report --long --from-file - --by namespace --resource cpu").ok(t)
	wantPhrases(t, table, "few cpu 0.000 0% 0.000 0% - -", "full cpu 0.000 0% 0.000 0% 0.003", "most cpu 0.000 0% 0.000 0% 0.006",
		"TOTAL cpu 0.000 0% 0.000 0% 0.011*", "* marks a partial sum: there is no usage reading for 2 of 9 running pods.")
}

func TestTheTableMarksOnlyAPartialTotal(t *testing.T) {
	for _, by := range []string{"namespace", "pod"} {
		partial := runProgram(t, "", "report --long --demo --by "+by).ok(t)
		wantPhrases(t, partial, "TOTAL memory", "Mi*", "* marks a partial sum")

		whole := runProgram(t, meteredPods(), "report --from-file - -n full --by "+by).ok(t)
		noReadings := runProgram(t, "", reportSmall+"--by "+by).ok(t)
		if strings.Contains(whole+noReadings, "*") {
			t.Errorf("--by %s marks a total that is whole or unknown:\n%s%s", by, whole, noReadings)
		}
	}
}
