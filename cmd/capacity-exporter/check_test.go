package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
)

func TestCheckOfTheExampleFitsOneScreenWorstFirst(t *testing.T) {
	got := runProgram(t, "", "--demo check")
	wantPhrases(t, got.stdout, "demo: 1 critical finding, 4 warnings and", "EXAMPLE CLUSTER",
		"critical", "example-database-1 (memory pressure)", "capacity-exporter --demo explain example-database-1",
		"warning", "ml (1 pod, for up to 42m)", "billing/invoices", "info", "which saves 306.60 USD a month", "Passed: ")
	if lines := strings.Count(got.stdout, "\n"); got.code != 1 || lines > 24 {
		t.Errorf("exit %d, with %d lines", got.code, lines)
	}
}

func TestEveryNextStepOfCheckRuns(t *testing.T) {
	var answer data.Check
	if err := json.Unmarshal([]byte(runProgram(t, "", "--demo check -o json").stdout), &answer); err != nil {
		t.Fatal(err)
	}
	for _, f := range answer.Clusters[0].Findings {
		if got := runProgram(t, "", strings.TrimPrefix(f.Next, programName)); got.code == exitBadInput || got.stdout == "" {
			t.Errorf("%s: %s", f.Next, got.stderr)
		}
	}
}

func TestCheckExitsByWhatIsNotAccepted(t *testing.T) {
	const warnings = "--accept node_danger --accept pods_pending:ml --accept quota_spent:notebooks --accept budget_blocks:billing/invoices"
	for flags, want := range map[string]int{
		"--fail-on critical": 1, "--fail-on critical --accept node_danger:example-database-1": 0,
		"--accept node_danger": 1, warnings: 0, warnings + " --fail-on info": 1,
		"--fail-on grave": 2, "--accept node_dangr": 2, "--all-contexts": 2, "--context a --context b": 2,
	} {
		if got := runProgram(t, "", "--demo check "+flags); got.code != want {
			t.Errorf("%s: got %+v, want exit %d", flags, got, want)
		}
	}
	wantPhrases(t, runProgram(t, "", "--demo check "+warnings).stdout, "nothing is wrong", "Accepted: node_danger (example-database-1)")
}

const pressedNode = `{apiVersion: v1, kind: Node, metadata: {name: "n'; \e[2J"}, status: {capacity: {cpu: "4", pods: "9"},
  conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "True"}]}}`

func TestCheckOfADumpSaysWhatItLacks(t *testing.T) {
	got := runProgram(t, pressedNode, "check --from-file - --fail-on critical")
	wantPhrases(t, got.stdout, `explain 'n'\''; `, "Not checked: ", "pods were not read", "resourcequotas were not read")
	if got.code != 3 || strings.Contains(got.stdout, "\x1b") {
		t.Errorf("got %+v", got)
	}
}

func TestAClusterThatHangsIsARowOfTheFleet(t *testing.T) {
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer hanging.Close()
	kubeconfig := tempFile(t, "kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, clusters: [{name: c, cluster: {server: %q}}],
contexts: [{name: slow, context: {cluster: c}}]}`, hanging.URL))
	got := runProgram(t, "", "check --context slow --context typo --timeout 50ms --kubeconfig "+kubeconfig)
	wantPhrases(t, got.stdout, "2 clusters: 2 unreadable.", "slow unreadable", "typo unreadable", "was not read within 50ms", `"typo"`)
	if other := runProgram(t, "", "report --context a --context b"); got.code != 3 || !strings.Contains(other.stderr, "only check reads") {
		t.Errorf("got %+v and %+v", got, other)
	}
}

func TestTheSavedReportOpensWithTheFindings(t *testing.T) {
	for _, format := range []string{"html", "markdown"} {
		wantPhrases(t, runProgram(t, "", "--demo report -o "+format).ok(t), "1 critical finding", "Urgent. A node is evicting pods",
			"Applications there may be stopped without notice.", "Passed: ", "1 node is in danger")
	}
}
