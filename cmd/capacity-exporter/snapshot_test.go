package main

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestASnapshotHoldsNoSecret(t *testing.T) {
	for _, args := range []string{"", fitConfig} {
		snapshot := runProgram(t, "", "snapshot --from-file "+fitCluster+args).ok(t)
		if leak := regexp.MustCompile(`.*(SECRET|"env"|"args"|"command").*`).FindString(snapshot); leak != "" {
			t.Error(leak)
		}
		if got, want := strings.Count(snapshot, `"annotations"`), min(len(args), 1); got != want {
			t.Errorf("%d objects have annotations, and %d have one that we read", got, want)
		}
	}
}

func TestASnapshotHoldsAllThatFitNeeds(t *testing.T) {
	checkFitAnswers(t, tempFile(t, "snapshot.json", runProgram(t, "", "snapshot --from-file "+fitCluster).ok(t)))
}

func TestASnapshotAnswersAsItsSourceDoes(t *testing.T) {
	// The time of the reading is the one thing that differs between two runs.
	clock := regexp.MustCompile(`.*_last_success_timestamp_seconds\{.*`)
	for _, source := range []string{"--demo", "--from-file " + fitCluster, "--from-file testdata/small.yaml"} {
		snapshot := runProgram(t, "", "snapshot "+source+fitConfig).ok(t)
		for _, args := range []string{
			"report -o json", "report --by pod -o json", "report --by namespace", "report -o prometheus",
			"fit --cpu 250m --memory 1Gi -o json", "fit --user user-1 -o json", "fit -f " + fitChart, "snapshot",
		} {
			want, got := runProgram(t, "", args+fitConfig+source), runProgram(t, snapshot, args+fitConfig+"--from-file -")
			want.stdout, got.stdout = clock.ReplaceAllString(want.stdout, ""), clock.ReplaceAllString(got.stdout, "")
			if diff := cmp.Diff(want, got, cmp.AllowUnexported(outcome{})); diff != "" || want.stdout == "" {
				t.Errorf("%s %s: %s%s", args, source, want.stderr, diff)
			}
		}
	}
}

func TestASnapshotHasOneHeader(t *testing.T) {
	snapshot := runProgram(t, "", "snapshot --demo").ok(t)
	twice := runProgram(t, snapshot, "snapshot --from-file - --from-file "+tempFile(t, "again.json", snapshot)).ok(t)
	for _, text := range []string{snapshot, twice} {
		const header = `{"kind":"Snapshot","apiVersion":"capacity-exporter/v1","metadata":{"name":"snapshot"},"example":true,` +
			`"fields":["topologySpreadConstraints","volumes","moves","attachRequired","terminations","owners","evictions","admission","scaling"]},`
		if got := strings.Split(text, "\n")[1]; got != header || strings.Count(text, `"Snapshot"`) != 1 {
			t.Errorf("it opens with %s, and has %d headers", got, strings.Count(text, `"Snapshot"`))
		}
	}
}

func TestASnapshotKeepsOnlyTheSelectedNodes(t *testing.T) {
	snapshot := runProgram(t, "", "snapshot -l rack=r1 --from-file "+fitCluster).ok(t)
	wantPhrases(t, runProgram(t, snapshot, "report --long --from-file -").ok(t), "TOTAL cpu 4.000 2.000 50%")
}

func TestASnapshotRecordsItsSelector(t *testing.T) {
	clock := regexp.MustCompile(`.*_last_success_timestamp_seconds\{.*`)
	for source, selector := range map[string]string{
		"--demo": "topology.kubernetes.io/zone=zone-a", "--from-file " + fitCluster: "rack=r1",
	} {
		narrowed := " -l " + selector + " " + source
		snapshot := runProgram(t, "", "snapshot"+fitConfig+narrowed).ok(t)
		wantPhrases(t, snapshot, `"nodeSelector":"`+selector+`"`)
		// The review names the selector, and without it the others would warn of pods whose node is missing.
		for _, args := range []string{"report -o markdown", "report -o prometheus", "fit --cpu 1 -o json", "snapshot"} {
			args += " --cluster.name c" + fitConfig
			want := runProgram(t, "", args+narrowed)
			want.stdout = clock.ReplaceAllString(want.stdout, "")
			for _, again := range []string{"", " -l " + selector} {
				got := runProgram(t, snapshot, args+"--from-file -"+again)
				got.stdout = clock.ReplaceAllString(got.stdout, "")
				if diff := cmp.Diff(want, got, cmp.AllowUnexported(outcome{})); diff != "" || want.stdout == "" {
					t.Errorf("%s%s, then%s: %s%s", args, narrowed, again, want.stderr, diff)
				}
			}
		}
		twice := runProgram(t, snapshot, "snapshot --from-file - -l a=b").ok(t)
		wantPhrases(t, twice, `"nodeSelector":"a=b,`+selector+`"`)
	}
}

func TestWhatNeedsEveryNodeRefusesANarrowedSnapshot(t *testing.T) {
	snapshot := runProgram(t, "", "snapshot -l rack=r1 --from-file "+fitCluster).ok(t)
	prometheus := httptest.NewServer(http.NotFoundHandler())
	defer prometheus.Close()
	for _, args := range []string{
		"rightsize --prometheus.url " + prometheus.URL, "serve --web.listen-address 127.0.0.1:0 --loss.label rack",
	} {
		wantFileRefused(t, runProgram(t, snapshot, args+" --from-file -"), "was taken with -l rack=r1")
	}
	broken := strings.Replace(snapshot, `"rack=r1"`, `"rack in"`, 1)
	wantFileRefused(t, runProgram(t, broken, "report --from-file -"), "Snapshot snapshot: nodeSelector: ")
}

func TestASnapshotsSelectorHoldsForTheFilesBesideIt(t *testing.T) {
	snapshot := runProgram(t, "", "snapshot -l rack=r1 --from-file "+fitCluster).ok(t)
	other := " --from-file " + tempFile(t, "other.json", strings.Replace(kindlessNode, `"a"`, `"other"`, 1))
	for _, files := range []string{other + " --from-file -", " --from-file -" + other} {
		wantPhrases(t, runProgram(t, snapshot, "report --long"+files).ok(t), "TOTAL cpu 4.000 2.000 50%")
	}
}

func TestFaultySnapshotsAreRefused(t *testing.T) {
	snapshot := runProgram(t, "", "snapshot --demo").ok(t)
	for cause, got := range map[string]outcome{
		"fit-chart.yaml: holds no nodes": runProgram(t, "", "snapshot --from-file "+fitChart),
		"use a newer capacity-exporter":  runProgram(t, strings.Replace(snapshot, "capacity-exporter/v1", "capacity-exporter/v2", 1), "fit --cpu 1 --from-file -"),
		"standard input: ":               runProgram(t, strings.TrimSuffix(snapshot, "]}\n"), "fit --cpu 1 --from-file -"),
	} {
		if got.code != 2 || got.stdout != "" || !strings.Contains(got.stderr, cause) {
			t.Errorf("got %+v, want %q", got, cause)
		}
	}
}
