package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// noPolicies tells a dump's reader that the cluster has no quota, LimitRange or budget.
const noPolicies = `
---
{apiVersion: v1, kind: PodList, items: []}
---
{apiVersion: v1, kind: ResourceQuotaList, items: []}
---
{apiVersion: v1, kind: LimitRangeList, items: []}
---
{apiVersion: policy/v1, kind: PodDisruptionBudgetList, items: []}
`

// dumpOf is a plain dump of these objects alone.
func dumpOf(t *testing.T, objects ...kube.Object) string {
	t.Helper()
	kinds := kube.Kinds(kube.ForEverything)
	for _, object := range objects {
		kinds[slices.IndexFunc(kinds, func(kind kube.Kind) bool { return kind.Holds(object) })].Stamp(object)
	}
	return dumpOfObjects(t, append([]kube.Object{}, objects...)...) + "\n"
}

// wholeDumpOf also says that the cluster has no other object of any kind that the API server serves.
func wholeDumpOf(t *testing.T, objects ...kube.Object) string {
	t.Helper()
	dump := dumpOf(t, objects...)
	for _, kind := range kube.Kinds(kube.ForEverything) {
		if kind.Resource != "" && !kind.Polled {
			dump += fmt.Sprintf(`{"apiVersion": %q, "kind": "%sList", "items": []}`+"\n", kind.APIVersion, kind.Name)
		}
	}
	return dump
}

// verdictCase is a command on a small cluster.
type verdictCase struct {
	cluster []kube.Object
	// isPlain leaves the dump silent about the kinds that the cluster has none of.
	isPlain bool
	// config has no version line. manifest is given with -f.
	config, manifest string
	args             string
	code             int
	// finding, if it is set, must be among the answer's. It must decide unless the code is 0.
	finding string
	// says is phrases of the text, in order and parted by "...".
	says string
}

func checkVerdicts(t *testing.T, cases map[string]verdictCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			dump, args := wholeDumpOf(t, c.cluster...), c.args+" --from-file -"
			if c.isPlain {
				dump = dumpOf(t, c.cluster...)
			}
			if c.config != "" {
				args += " --config.file " + tempFile(t, "config.yaml", "version: 1\n"+c.config)
			}
			if c.manifest != "" {
				args += " -f " + tempFile(t, "manifest.yaml", c.manifest)
			}
			got := runProgram(t, dump, args)
			if got.code != c.code {
				t.Errorf("exit %d, want %d:\n%s%s", got.code, c.code, got.stdout, got.stderr)
			}
			wantPhrases(t, cmp.Or(got.stdout, got.stderr), strings.Split(c.says, "...")...)
			if c.finding != "" {
				wantFinding(t, runProgram(t, dump, args+" -o json").stdout, c.finding, c.code != 0)
			}
		})
	}
}

func wantFinding(t *testing.T, answer, code string, decides bool) {
	t.Helper()
	type found struct {
		Code, Verdict string
		Accepted      bool
	}
	isIt := func(f found) bool { return f.Code == code && decides == (f.Verdict != "" && !f.Accepted) }
	if findings := decodeAs[struct{ Findings []found }](t, answer).Findings; !slices.ContainsFunc(findings, isIt) {
		t.Errorf("want %s (deciding: %t) among %+v", code, decides, findings)
	}
}

func objects(all ...kube.Object) []kube.Object { return all }
