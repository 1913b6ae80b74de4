package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// outcome is what a run of the program left.
type outcome struct {
	stdout, stderr string
	code           int
}

func runProgram(t *testing.T, stdin, args string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	code := run(t.Context(), strings.Fields(args), environment{stdin: strings.NewReader(stdin), stdout: &stdout, stderr: &stderr})
	return outcome{stdout.String(), stderr.String(), code}
}

func (o outcome) ok(t *testing.T) string {
	t.Helper()
	if o.code != 0 {
		t.Fatalf("exit %d: %s", o.code, o.stderr)
	}
	return o.stdout
}

// wantPhrases checks that text has each phrase in order, however it is aligned or wrapped.
func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		_, after, found := strings.Cut(rest, phrase)
		if !found {
			t.Errorf("%q is missing or out of order in:\n%s", phrase, text)
			return
		}
		rest = after
	}
}

func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBadUsageExits2WithTheCause(t *testing.T) {
	t.Setenv("KUBECONFIG", tempFile(t, "kubeconfig", ""))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	podsOnly := tempFile(t, "pods.yaml", "kind: Pod\nmetadata: {name: p}\n")
	for args, cause := range map[string]string{
		"":                                         "no cluster to read",
		"report":                                   "try the example with --demo",
		"--demo reprot --by pool":                  `there is no command "reprot"; did you mean report?`,
		"drain node-1":                             `did you mean simulate drain?`,
		"simulate":                                 "choose one of simulate drain, simulate lose",
		"simulate dran node-1":                     "choose one of simulate drain, simulate lose",
		"serve now":                                "unexpected now (try --help)",
		"--dmeo report":                            "unknown long flag '--dmeo' (try --help)",
		"--log.level loud report":                  "loud",
		"report --context nowhere":                 "nowhere",
		"report --kubeconfig absent":               "cannot use the kubeconfig",
		"report --demo --from-file x":              "choose one source",
		"report --from-file absent.json":           "absent.json: no such file",
		"report --from-file -":                     "standard input: is empty",
		"report --from-file " + podsOnly:           "pods.yaml: holds no nodes",
		"snapshot --from-file " + os.DevNull:       "is empty",
		"report --demo --by rack":                  "not node, pool, zone",
		"report --demo --sort size":                `--sort: "size" is not`,
		"report --demo --over lots":                `--over: "lots" is not a percentage`,
		"report --demo --pool genral":              `there is no pool "genral"; the pools are batch`,
		"report --demo --resource mem":             `no row has the resource "mem"`,
		"report --demo -n shop":                    "--namespace needs --by",
		"report --demo -o prometheus --over 5":     "only --node.selector narrows it",
		"report --demo -l a=(":                     "--node.selector: ",
		"report --demo --pool.label a=b":           `--pool.label: "a=b" is not a label key`,
		"report --demo --reservation.provider aws": "eks",
		"report --demo --kubelet.configz proxy":    "needs a live cluster",
		"report --demo --config.file absent.yaml":  "absent.yaml",
		"explain --demo example-gpu":               "did you mean example-gpu-1 or example-gpu-2?",
		"--demo --web.telemetry-path metrics":      "--web.telemetry-path must be",
		"--demo --usage.interval 0s":               "must be above 0",
	} {
		got := runProgram(t, "", args)
		if got.code != exitBadInput || got.stdout != "" || strings.Count(got.stderr, "error: ") != 1 || !strings.Contains(got.stderr, cause) {
			t.Errorf("%q: got %+v, want %q", args, got, cause)
		}
	}
}

func TestTheExampleIsAlwaysMarked(t *testing.T) {
	snapshot := runProgram(t, "", "snapshot --demo").ok(t)
	for args, mark := range map[string]string{
		"report": "EXAMPLE CLUSTER", "report -o json": `"example": true`, "report -o yaml": "example: true",
		"report -o prometheus": "capacity_exporter_example 1", "report -o csv": "example-gpu-1", "explain example-gpu-1": "EXAMPLE CLUSTER",
	} {
		for _, source := range []string{" --demo", " --from-file -"} {
			got := runProgram(t, snapshot, args+source)
			wantPhrases(t, got.ok(t), mark)
			// A table says it itself, and the other formats leave it to stderr.
			if notices := strings.Count(strings.ToLower(got.stdout+got.stderr), "example cluster"); notices == 0 ||
				mark == "EXAMPLE CLUSTER" && notices > 1 {
				t.Errorf("%s has %d notices", args, notices)
			}
		}
	}
}
