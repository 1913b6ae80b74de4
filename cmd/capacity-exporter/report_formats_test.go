package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestANamespaceThatMatchesNothingIsPointedOut(t *testing.T) {
	for _, by := range []string{"namespace", "pod"} {
		args := reportSmall + "-n shop,shpo --over 99 --by " + by
		table := runProgram(t, "", args).ok(t)
		if !strings.Contains(table, `Namespace "shpo" has no pods`) || strings.Contains(table, `"shop"`) {
			t.Errorf("--by %s:\n%s", by, table)
		}
		wantPhrases(t, runProgram(t, "", args+" -o json").ok(t), `"unmatchedNamespaces": [ "shpo" ], "rows": [],`)
		wantPhrases(t, runProgram(t, "", args+" -o yaml").ok(t), "unmatchedNamespaces: - shpo rows: [] total:")
	}
}

func TestNoFormatWritesAControlCharacter(t *testing.T) {
	isRaw := func(r rune) bool { return r != '\n' && unicode.IsControl(r) }
	for _, value := range []string{"\x1b[2J", "\u009b2J", "a\x7f", "a\u0085b", "a\rb", "\x00", "\t=1", "a\nb😀\uffff"} {
		node := fixture.Node("n", "", "cpu=1", "")
		node.Labels["rack"] = value
		for _, format := range []string{"table", "csv", "json", "yaml"} {
			output := runProgram(t, dumpOfObjects(t, node), "report --from-file - -L rack -o "+format).ok(t)
			if strings.ContainsFunc(output, isRaw) {
				t.Errorf("%s writes %q raw: %q", format, value, output)
			}
			if format == "table" || format == "csv" {
				continue
			}
			var got struct {
				Rows []struct{ Labels map[string]string }
			}
			err := yaml.Unmarshal([]byte(output), &got)
			if err != nil || got.Rows[0].Labels["rack"] != value {
				t.Errorf("%s does not read back as %q: %v, %q", format, value, err, got)
			}
		}
	}
}

func TestAnAnswerFromAFileGivesItsAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		now := time.Now() // midnight on 1 January 2000
		node, taken := fixture.Node("n", "", "cpu=4 pods=9", ""), now.Add(-72*time.Hour)
		reading := fixture.NodeMetrics("n", "cpu=1 memory=1", taken)
		beating := fixture.Node("other", "", "cpu=4 pods=9", "")
		beating.Status.Conditions[0].LastHeartbeatTime.Time = now.Add(-96 * time.Hour)
		for banner, test := range map[string]struct {
			dated kube.Object
			json  string
		}{
			"From a file taken at 1999-12-29 00:00 UTC (3d ago).": {
				kube.NewSnapshotHeader(taken), `"takenAt": "1999-12-29T00:00:00Z"`,
			},
			"date it to about 1999-12-29 00:00 UTC (3d ago).": {reading, `"takenAtIsEstimate": true`},
			"date it to about 1999-12-28 00:00 UTC (4d ago).": {beating, `"takenAtIsEstimate": true`},
			"01:00 UTC (ahead of this machine's clock).": {
				kube.NewSnapshotHeader(now.Add(time.Hour)), `"takenAt": "2000-01-01T01:00:00Z"`,
			},
		} {
			dump := dumpOfObjects(t, test.dated, node)
			for _, command := range []string{"report", "explain n", "fit --cpu 1"} {
				if test.dated == reading && command == "fit --cpu 1" {
					continue // fit reads no usage
				}
				wantPhrases(t, runProgram(t, dump, command+" --from-file -").stdout, banner)
				wantPhrases(t, runProgram(t, dump, command+" --from-file - -o json").stdout, test.json)
			}
		}
	})
}

func TestTheExampleHasNoAge(t *testing.T) {
	snapshot := runProgram(t, "", "snapshot --demo").ok(t)
	for _, source := range []string{"--demo", "--from-file -"} {
		if output := runProgram(t, snapshot, "report -o json "+source).ok(t); strings.Contains(output, "takenAt") {
			t.Errorf("%s gives the example cluster an age", source)
		}
	}
}

func benchmarkReport(b *testing.B, args string, objects []kube.Object) {
	dump := dumpOfObjects(b, objects...)
	b.ReportAllocs()
	for b.Loop() {
		env := environment{stdin: strings.NewReader(dump), stdout: io.Discard, stderr: io.Discard}
		if code := run(b.Context(), strings.Fields("report --from-file - "+args), env); code != 0 {
			b.Fatalf("exit %d", code)
		}
	}
}

func BenchmarkReportByPod(b *testing.B) {
	var objects []kube.Object
	for i := range 6000 {
		node := fmt.Sprint("n", i/30)
		if i%30 == 0 {
			objects = append(objects, fixture.Node(node, "", "cpu=32 memory=128Gi pods=110", ""))
		}
		objects = append(objects, fixture.Pod(fmt.Sprint("shop/p", i), node, "cpu=100m memory=1Gi", "memory=1Gi"))
	}
	for _, format := range []string{"table", "json", "yaml", "csv"} {
		b.Run(format, func(b *testing.B) { benchmarkReport(b, "--by pod -o "+format, objects) })
	}
}

// Ten times the names should take about ten times as long.
func BenchmarkReportOfManyResourceNames(b *testing.B) {
	for _, names := range []int{1000, 10_000} {
		var objects []kube.Object
		for i := range names / 10 {
			var resources string
			for j := range 10 {
				resources += fmt.Sprintf("example.com/r%d-%d=1 ", i, j)
			}
			node := fmt.Sprint("n", i)
			objects = append(objects,
				fixture.Node(node, "", resources, ""), fixture.Pod("shop/"+node, node, resources, resources))
		}
		for _, by := range []string{"node", "namespace"} {
			b.Run(fmt.Sprint(by, "/", names), func(b *testing.B) { benchmarkReport(b, "--by "+by, objects) })
		}
	}
}
