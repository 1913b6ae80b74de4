package eviction_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

type objects = []kube.Object

// web is a pod of one core on the node a, with these YAML fields in its spec.
func web(index int, spec string) *corev1.Pod { return st.Pod("web", index, "a", "cpu=1", spec) }

func ownedBy(kind string, pod *corev1.Pod) *corev1.Pod { return fixture.OwnedBy(kind, "web", pod) }

// rulesOf reads the objects as a snapshot keeps them, so every case also shows that trimming keeps what its rule needs.
func rulesOf(t *testing.T, all objects) (*eviction.Rules, *state.View) {
	t.Helper()
	if !slices.ContainsFunc(all, kube.Node.Holds) {
		all = append(all, st.Node("a", "p", "x", 8), st.Node("b", "p", "y", 8))
	}
	kinds, trimmed := kube.Kinds(kube.ForEverything), objects{}
	for _, object := range all {
		kind := kinds[slices.IndexFunc(kinds, func(kind kube.Kind) bool { return kind.Holds(object) })]
		trimmed = append(trimmed, kind.Trim(kind.Trim(object)))
	}
	view := statetest.Read(t, kube.Kinds(kube.ForRequests | eviction.Purposes)[1:], trimmed...)
	return eviction.NewRules(scheduler.NewSnapshot(t.Context(), view)), view
}

// inBrief reads "too_few job_fails web-0".
func inBrief(findings finding.List) string {
	var parts []string
	for _, f := range findings {
		part := strings.TrimSpace(fmt.Sprint(f.Verdict, " ", f.Detail.Cause))
		for _, object := range f.Objects {
			part += " " + object.Name
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

type evictionCase struct {
	objects
	want string
}

// checkEvictions evicts the pods of the node a.
func checkEvictions(t *testing.T, cases map[string]evictionCase) {
	t.Helper()
	for name, c := range cases {
		rules, view := rulesOf(t, c.objects)
		if got := inBrief(rules.Evict(view.Pods["a"]).Findings); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}
