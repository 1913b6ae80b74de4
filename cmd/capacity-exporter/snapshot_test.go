package main

import (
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
			`"fields":["topologySpreadConstraints","volumes","moves","terminations"]},`
		if got := strings.Split(text, "\n")[1]; got != header || strings.Count(text, `"Snapshot"`) != 1 {
			t.Errorf("it opens with %s, and has %d headers", got, strings.Count(text, `"Snapshot"`))
		}
	}
}

func TestASnapshotKeepsOnlyTheSelectedNodes(t *testing.T) {
	snapshot := runProgram(t, "", "snapshot -l rack=r1 --from-file "+fitCluster).ok(t)
	wantPhrases(t, runProgram(t, snapshot, "report --long --from-file -").ok(t), "TOTAL cpu 4 2 50%")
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
