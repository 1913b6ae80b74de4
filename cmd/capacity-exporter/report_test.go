package main

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

const reportSmall = "report --from-file testdata/small.yaml "

// Percentages are truncated from floating point, as kubectl does it, so 2166m of 3800m reads 56%.
func TestReportTables(t *testing.T) {
	for args, phrases := range map[string][]string{
		"": {
			"a small schedulable cpu 930m 878m 94% 0 0% - - 52m", "b small schedulable cpu 940m 0 0% 0 0% 163m 17% 940m",
			"c large schedulable cpu 1930m 1100m 56% 2166m 112% - - 830m", "TOTAL cpu 3800m 1978m 52% 2166m 56% 163m 17% 1822m",
			"c no pressure; usage unknown cpu limit limits_overcommitted",
		},
		"--basis capacity":                          {"CAPACITY", "b small schedulable cpu 2 0 0% 0 0% 163m 8%"},
		"--by pool":                                 {"large 1 cpu 1930m", "small 2 cpu 1870m 878m 46%", "small 2 pods 20 1 5%"},
		"--by pool --pool.label rack":               {"r1 1 cpu", "unpooled 2 cpu"},
		"--by namespace --sort requested":           {"shop cpu 1378m 36%", "data cpu 600m 15%", "TOTAL cpu 1978m 52%"},
		"--by pod -n data":                          {"data etl c large cpu 600m 31% 1500m 77%", "data waiting - - cpu 8 -", "TOTAL cpu 600m 15%"},
		"--sort memory:requested --resource memory": {"FREE c large schedulable memory", "a small", "b small", "TOTAL memory"},
		"--sort free -L rack":                       {"RACK", "b small schedulable - cpu", "c large", "a small schedulable r1 cpu"},
		"--over 94%":                                {"FREE a small schedulable cpu 930m 878m 94% 0 0% - - 52m c large schedulable cpu", "830m TOTAL cpu 3800m", "2 of 3 nodes shown"},
		"--pool large":                              {"FREE c large", "TOTAL cpu 1930m"},
		"-l rack=r1":                                {"FREE a small", "TOTAL cpu 930m"},
		"--from-file testdata/small.yaml":           {"TOTAL cpu 3800m 1978m"},
	} {
		t.Run(args, func(t *testing.T) { wantPhrases(t, runProgram(t, "", reportSmall+args).ok(t), phrases...) })
	}
}

func TestReportAsData(t *testing.T) {
	const args = reportSmall + "--pool large --resource cpu --basis capacity -o "
	const line = `"resource":"cpu","unit":"core","capacity":2,"allocatable":1.93,"reserved":0.07,"requested":1.1,"limit":2.166,"free":0.83,"requestedRatio":0.55,"limitRatio":1.083`
	const want = `{"by":"node","basis":"capacity","total":{"nodes":1,"resources":[{` + line + `}]},"rows":[{"node":"c","pool":"large","state":"schedulable",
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
		if diff := cmp.Diff(canonical(want), canonical(got)); diff != "" || json.Valid([]byte(got)) != (format == "json") {
			t.Errorf("%s: %s", format, diff)
		}
	}
	wantPhrases(t, runProgram(t, "", args+"csv").ok(t),
		"node,pool,state,resource,unit,requested,limit,usage,basis,requested_ratio,limit_ratio,usage_ratio,capacity,allocatable,reserved,pod_usage,free,pressure,eviction_headroom_bytes,over_100 "+
			"c,large,schedulable,cpu,core,1.1,2.166,,capacity,0.55,1.083,,2,1.93,0.07,,0.83,,,limits_overcommitted")
}

func TestTheClustersTextStaysText(t *testing.T) {
	const dump = `{"kind":"Node","metadata":{"name":"=cmd()","labels":{"agentpool":"\u001b[2J\n,\"x"}},"status":{"capacity":{"@cpu":"1"}}}`
	for _, args := range []string{"report", "report --by pool", "explain =cmd()"} {
		if got := runProgram(t, dump, args+" --from-file -").ok(t); strings.Contains(got, "\x1b") || !strings.Contains(got, `\x1b[2J\n`) {
			t.Errorf("%s printed %q", args, got)
		}
	}
	records, err := csv.NewReader(strings.NewReader(runProgram(t, dump, "report -o csv --from-file -").ok(t))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"'=cmd()", "\x1b[2J\n,\"x", "not_ready", "'@cpu"}, records[1][:4]); diff != "" {
		t.Error(diff)
	}
}

func TestDoubtfulInputIsWarnedOfAndLeftOut(t *testing.T) {
	reading := func(node, at, cpu string) string {
		return `{"apiVersion":"metrics.k8s.io/v1beta1","kind":"NodeMetrics","metadata":{"name":"` + node + `"},"timestamp":"2026-03-01T` + at + `Z","usage":{"cpu":"` + cpu + `","memory":"1"}}`
	}
	for more, warning := range map[string]string{
		reading("a", "12:00:00", "-5m"):                                     "dropped 1 usage reading: the reading of node a has negative cpu",
		reading("a", "11:54:59", "5m"):                                      "dropped 1 usage reading older than --max-staleness",
		`{"kind":"Pod","metadata":{"name":"p"},"spec":{"nodeName":"gone"}}`: "left out 1 pod whose node is not among the nodes",
	} {
		got := runProgram(t, more, reportSmall+"--from-file -")
		wantPhrases(t, got.ok(t)+got.stderr, "TOTAL cpu 3800m 1978m 52% 2166m 56% 163m 17%", "warning: "+warning)
	}
	wantPhrases(t, runProgram(t, `{"kind":"Node","metadata":{"name":"n"}}`, "report --from-file -").stderr, "warning: there are nodes but no pods at all")
}
