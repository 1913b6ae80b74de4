package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	fitConfig  = " --config.file testdata/fit-config.yaml "
	fitCluster = "testdata/fit-cluster.yaml"
	fitChart   = "testdata/fit-chart.yaml"
)

func podManifest(labels, spec string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: p, labels: {" + labels + "}}\nspec: {" + spec + "}\n"
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// checkFitAnswers asks what is worked out by hand from the objects of fitCluster, of any file that holds them.
func checkFitAnswers(t *testing.T, file string) {
	t.Helper()
	const oneCore = "containers: [{name: c, resources: {limits: {cpu: 1}}}]"
	chart := contentOf(t, fitChart)
	for _, c := range []struct {
		args, stdin string
		code        int
		phrases     []string
	}{
		{"--cpu 1 --replicas 4", "", 0, []string{"Yes: room for 4, with 4 wanted. Limited by cpu.", "a unpooled 2 cpu b unpooled 2 cpu", "1 node: taint nvidia.com/gpu:NoSchedule"}},
		{"--cpu 1 --replicas 5", "", 1, []string{"No: room for 4, with 5 wanted."}},
		{"--resource nvidia.com/gpu=1 --toleration nvidia.com/gpu --toleration node.kubernetes.io/unschedulable:NoSchedule", "", 0, []string{"room for 2,", "Limited by nvidia.com/gpu."}},
		{"--cpu 1 -n team", "", 0, []string{"room for 2,", "Limited by memory.", "LimitRange limits fills in, per container: memory request 4Gi."}},
		{"--cpu 1 -n team --priority-class gold", "", 1, []string{"Limited by quota.", "ResourceQuota gold allows 0 (requests.cpu: 1 of 1 used, and each takes 1)."}},
		{"--pod team/waiting", "", 0, []string{"The scheduler says: 0/3 nodes are available. Yes: room for 1,", "b unpooled 3 cpu", "lacks the label rack=r2"}},
		{"--pod train -n lab", "", 3, []string{"Cannot tell: room for at most 1,", "persistent"}},
		{"-f -", podManifest("", "runtimeClassName: kata, "+oneCore), 0, []string{"room for 2,", "requests cpu 2.", "RuntimeClass kata adds an overhead of cpu 1."}},
		{"-f -", podManifest("app: noisy", oneCore), 0, []string{"room for 2,", "b unpooled 0 anti-affinity with lab/study-0"}},
		{"-f - --replicas 2", podManifest("", "containers: [{ports: [{hostPort: 80}]}]"), 1, []string{"room for 1,", "host port 80/TCP is taken by shop/proxy"}},
		// Spread first, the three web pods leave 1 core on one node and 1.5 on the other.
		{"-f -", chart, 0, []string{"Yes: room for 5 of 5 pods.", "placed together, as additions to what runs now, at their own replica counts", "Deployment web default cpu 500m, memory 512Mi 3 3"}},
		{"-f -", strings.Replace(chart, "replicas: 3", "replicas: 5", 1), 1, []string{"No: room for", "of 7 pods. Limited by cpu."}},
		{"-f - -f " + fitChart, "kind: ResourceQuota\nmetadata: {name: own}\nspec: {hard: {pods: 4}}", 1, []string{"No: room for 4 of 5 pods. Limited by quota."}},
		{"--class open/small", "", 0, []string{"room for 4,", "Each pod of the class open/small requests cpu 1, memory 1Gi."}},
		{"--class private/medium --user user-1", "", 0, []string{"room for 1,", "Limited by quota."}},
		{"--user user-1", "", 0, []string{"open/small (default) cpu 1, memory 1Gi yes 4 cpu open/huge cpu 16, memory 1Gi no 0 cpu private/medium (default) cpu 2, memory 1Gi yes 1 quota"}},
		{"--user user-1 --replicas 5", "", 1, []string{"open/small (default) cpu 1, memory 1Gi no 4"}},
	} {
		got := runProgram(t, c.stdin, "fit --from-file "+file+fitConfig+c.args)
		if wantPhrases(t, got.stdout, c.phrases...); got.code != c.code || got.stderr != "" {
			t.Errorf("%s: exit %d, want %d; stderr: %s", c.args, got.code, c.code, got.stderr)
		}
	}
}

func TestFitAnswers(t *testing.T) { checkFitAnswers(t, fitCluster) }

func TestFitCountsOnTheExamplesAutoscaler(t *testing.T) {
	got := runProgram(t, "", "fit --demo --class default/batch")
	wantPhrases(t, got.stdout, "Yes, with 1 new node.", "in the pool batch")
	if got.code != 0 || got.stderr != "" {
		t.Errorf("got %+v", got)
	}
}

func TestFitAsJSON(t *testing.T) {
	const want = `{"fits": 2, "fitsAtLeast": 2, "wanted": 3, "verdict": "too_few", "limitedBy": "cpu", "upperBound": false, "unmodelled": [], "together": false, "growablePools": [], "scaleUp": [], "notes": [], "skipped": [],
		"remedies": [{"detail": "Lower the cpu request to 1.", "verdict": "enough", "changes": [{"action": "lower_request", "resource": "cpu", "value": "1"}]},
			{"detail": "Add 1 node like a.", "verdict": "enough", "changes": [{"action": "add_nodes", "count": 1, "pool": "unpooled"}]}],
		"findings": [{"code": "no_room", "verdict": "too_few", "objects": [{"kind": "Pod", "namespace": "default"}], "message": "There is too little room for the pod.", "accepted": false}],
		"workloads": [{"namespace": "default", "requests": {"cpu": "2", "memory": "1Gi"}, "fits": 2, "wanted": 3, "limitedBy": "cpu", "quotas": []}],
		"nodes": [
			{"name": "a", "pool": "unpooled", "fits": 1, "placed": 1, "limitedBy": "cpu", "blockedBy": []},
			{"name": "b", "pool": "unpooled", "fits": 1, "placed": 1, "limitedBy": "cpu", "blockedBy": []},
			{"name": "gpu", "pool": "unpooled", "fits": 0, "placed": 0, "blockedBy": ["cordoned", "taint"], "details": ["cordoned", "taint nvidia.com/gpu:NoSchedule"]}]}`
	got := runProgram(t, "", "fit --cpu 2 --memory 1Gi --replicas 3 -o json --from-file "+fitCluster)
	if diff := cmp.Diff(decodeAs[any](t, want), decodeAs[any](t, got.stdout)); diff != "" || got.code != 1 {
		t.Errorf("exit %d: %s", got.code, diff)
	}

	type choice struct {
		ResourcePool, Class string
		Default             bool
		Fits                int
	}
	menu := decodeAs[struct{ Classes []choice }](
		t,
		runProgram(t, "", "fit --user stranger -o json --from-file "+fitCluster+fitConfig).ok(t),
	)
	if diff := cmp.Diff([]choice{{"open", "small", true, 4}, {"open", "huge", false, 0}}, menu.Classes); diff != "" {
		t.Error(diff)
	}
}

func decodeAs[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func TestFitWarnsOfDoubtfulInput(t *testing.T) {
	for args, warning := range map[string]string{
		"--memory 512 --demo": "warning: --memory 512 is only 512 bytes",
		"--cpu 500 --demo":    "warning: --cpu 500 is 500 whole cores: did you mean 500m?",
	} {
		wantPhrases(t, runProgram(t, "", "fit "+args).stderr, warning)
	}
}

func TestFitExits2WithTheCause(t *testing.T) {
	for args, cause := range map[string]string{
		"":                                      "say what should fit",
		"--cpu 1 --class open/small":            "give only one of",
		"--cpu 1,5":                             `--cpu: "1,5" is not a quantity`,
		"--memory 2GB":                          `--memory: "2GB" is not a quantity`,
		"--cpu=-1":                              "-1 is negative",
		"--memory 1e999999999":                  "is out of range",
		"--cpu 1 --resource cpu=2":              "cpu is given twice",
		"--resource gpu=1":                      `"gpu" is not a resource`,
		"--resource nvidia.com/gpu":             "is not NAME=QUANTITY",
		"--resource nvidia.com/gpu=0.5":         "is not a whole number",
		"--cpu 1 --replicas 0":                  `--replicas: "0" is not a count`,
		"--cpu 1 -n A_B":                        "is not the name of a namespace",
		"--cpu 1 --toleration a:Never":          `the effect "Never"`,
		"--class open/small --toleration a":     "go with sizes only",
		"--class open/smol":                     `there is no class "open/smol"; the classes are open/small`,
		"--class private/medium --user user-2":  "user-2 is not among its users",
		"--class private/medium -n shop":        "run in lab",
		"--pod a/b/c":                           "is not NAMESPACE/NAME",
		"--pod shop/gone":                       "there is no pod shop/gone",
		"--pod shop/proxy":                      "it is on a",
		"--pod shop/proxy -n lab":               "--namespace: it names lab, and the pod is in shop",
		"-f absent.yaml":                        "absent.yaml: no such file",
		"-f -":                                  `standard input: in the YAML from line 1: Pod p: spec.containers[0].resources.requests.cpu: "one" is not a quantity`,
		"-f - --from-file -":                    "cannot both read standard input",
		"-f " + os.DevNull:                      "is empty",
		"-f " + tempFile(t, "cut.yaml", "a: ["): "cut.yaml: ",
		"--replicas 2 -f " + fitChart:           "this has 2, each with its own count",
	} {
		got := runProgram(
			t,
			podManifest("", "containers: [{resources: {requests: {cpu: one}}}]"),
			"fit --from-file "+fitCluster+fitConfig+args,
		)
		if got.code != 2 || got.stdout != "" || strings.Count(got.stderr, "error: ") != 1 ||
			!strings.Contains(got.stderr, cause) {
			t.Errorf("%q: got %+v, want %q", args, got, cause)
		}
	}
}
