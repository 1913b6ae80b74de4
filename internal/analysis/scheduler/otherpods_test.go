package scheduler

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// threeZones has room for 8, 5 and 2 pods in its zones, and for 9 on a node in none.
func threeZones(more ...kube.Object) []kube.Object {
	return append([]kube.Object{
		nodeWith("a1", "zone=a tier=x", 4), nodeWith("a2", "zone=a tier=x", 4), nodeWith("b1", "zone=b tier=x", 5),
		nodeWith("c1", "zone=c", 2), nodeWith("none", "", 9),
	}, more...)
}

func TestRulesAboutOtherPods(t *testing.T) {
	spread := func(maxSkew int, more string) string {
		return "topologySpreadConstraints: [" + spreadBy("zone", maxSkew, more) + "]"
	}
	affinity := func(field, key, app, more string) string { return "affinity: {" + termOn(field, key, app, more) + "}" }
	bound := func(id, node, labels string) []kube.Object { return []kube.Object{podWith(id, node, labels, "")} }
	terminating := podWith("shop/old", "c1", "app=web", "")
	terminating.DeletionTimestamp = new(metav1.Unix(1, 0))
	tainted := nodeWith("d1", "zone=d", 9)
	tainted.Spec.Taints = []corev1.Taint{{Key: "other", Effect: corev1.TaintEffectNoSchedule}}
	lab := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "lab", Labels: fixture.Pairs("team=x")}}
	const onTier = ", nodeSelector: {tier: x}"

	for name, c := range map[string]struct {
		spec            string
		others          []kube.Object
		atLeast, atMost int64
	}{
		"the smallest zone caps the others": {spread(1, ""), nil, 3 + 3 + 2, 8},
		"a wider skew":                      {spread(4, ""), nil, 6 + 5 + 2, 13},
		"bound pods count":                  {spread(1, ""), bound("shop/1", "c1", "app=web"), 4 + 4 + 2, 10},
		"not in another namespace":          {spread(1, ""), bound("lab/1", "c1", "app=web"), 8, 8},
		"nor while they terminate":          {spread(1, ""), []kube.Object{terminating}, 8, 8},
		"nor of another revision":           {spread(1, "matchLabelKeys: [rev]"), bound("shop/1", "c1", "app=web rev=1"), 8, 8},
		"too few domains":                   {spread(1, "minDomains: 4"), nil, 3, 3},
		"the selector narrows the domains":  {spread(1, "") + onTier, nil, 6 + 5, 11},
		"unless it is ignored":              {spread(1, "nodeAffinityPolicy: Ignore") + onTier, nil, 2, 2},
		"a tainted zone stays empty":        {spread(1, ""), []kube.Object{tainted}, 3, 3},
		"unless taints are honoured":        {spread(1, "nodeTaintsPolicy: Honor"), []kube.Object{tainted}, 8, 8},

		"one to a zone, and any number in none": {affinity("podAntiAffinity", "zone", "web", ""), nil, 3 + 9, 12},
		"away from another app":                 {affinity("podAntiAffinity", "zone", "db", ""), bound("shop/1", "a1", "app=db"), 16, 16},
		"kept away by another app": {"", []kube.Object{
			podWith("shop/1", "b1", "app=db", affinity("podAntiAffinity", "zone", "web", "")),
		}, 19, 19},
		"in namespaces chosen by label": {
			affinity("podAntiAffinity", "zone", "db", "namespaceSelector: {matchLabels: {team: x}}"),
			append(bound("lab/1", "a1", "app=db"), lab), 16, 16,
		},

		"beside another app":       {affinity("podAffinity", "zone", "db", ""), bound("shop/1", "a1", "app=db"), 8, 8},
		"beside an app that's not": {affinity("podAffinity", "zone", "db", ""), nil, 0, 0},
		"all follow the first":     {affinity("podAffinity", "zone", "web", ""), nil, 2, 8},
	} {
		p := snapshotWith(t, threeZones(c.others...)...).NewCycle(parsed(t, podWith("shop/web", "", "app=web rev=2", c.spec)))
		if got := p.Count(); got != (Count{c.atLeast, c.atMost}) || len(p.Gaps()) > 0 {
			t.Errorf("%s: got %v %v, want %d to %d", name, got, p.Gaps(), c.atLeast, c.atMost)
		}
	}
}

func TestAForkChangesApartFromItsSnapshot(t *testing.T) {
	daemon := fixture.OwnedBy("DaemonSet", "agent", fixture.Pod("system/agent", "c1", "cpu=1", ""))
	snapshot := snapshotWith(t, threeZones(daemon, fixture.Pod("shop/big", "b1", "cpu=4", ""))...)
	pod := parsed(t, podWith("shop/web", "", "app=web", "topologySpreadConstraints: ["+spreadBy("zone", 1, "")+"]"))
	check := func(what string, s *Snapshot, want int64) {
		t.Helper()
		if got := s.NewCycle(pod).Count(); got != (Count{want, want}) {
			t.Errorf("%s: got %v, want %d", what, got, want)
		}
	}
	small, _ := snapshot.NodeIndex("c1")

	fork := snapshot.Fork()
	fork.RemovePod(snapshot.View.Pods["b1"][0])
	check("zones of 8, 5 and 1", fork, 2+2+1)
	fork.AddNode(booksLike(snapshot, small, "c2"), small)
	check("the copy has the DaemonSet's pod too", fork, 3+3+2)
	withPods := fork.Fork()
	fill(withPods, pod, 3)
	check("three are placed", withPods, 5)
	fork.RemoveNode(small)
	fork.RemoveNode(len(fork.Nodes) - 1)
	check("a zone with no nodes is no domain", fork, 6+5)
	check("the snapshot itself has zones of 8, 1 and 1", snapshot, 2+1+1)
}

func TestANoNeedsAProof(t *testing.T) {
	sized := func(cores string, count int64) Demand {
		return Demand{Pod: parsed(t, fixture.Pod("shop/p", "", "cpu="+cores, "")), Count: count}
	}
	two := []kube.Object{nodeWith("a", "", 4), nodeWith("b", "", 4)}
	follower := parsed(t, podWith("shop/web", "", "app=web", "affinity: {"+termOn("podAffinity", hostname, "db", "")+"}"))
	leader := parsed(t, podWith("shop/db", "", "app=db", ""))
	var many []kube.Object
	for i := range mostSearchedNodes + 1 {
		many = append(many, nodeWith(string(rune('A'+i)), "", 4))
	}
	for name, c := range map[string]struct {
		nodes   []kube.Object
		demands []Demand
		want    finding.Code
	}{
		"in any order":               {two, []Demand{sized("2", 2), sized("1", 2)}, ""},
		"unless the small ones meet": {two, []Demand{sized("3", 2), sized("1", 2)}, finding.DependsOnOrder},
		"a later one lets it in":     {two, []Demand{{Pod: follower, Count: 3}, {Pod: leader, Count: 1}}, ""},
		"only when packed":           {two, []Demand{sized("1", 2), sized("4", 1)}, finding.DependsOnOrder},
		"more than there is":         {many, []Demand{sized("2", 80), sized("1", 5)}, finding.NoRoom},
		"shown by trying every way":  {two, []Demand{sized("3", 1), sized("2", 1), sized("1500m", 2)}, finding.NoRoom},
		"too large to try":           {many, []Demand{sized("3", 40), sized("2", 1), sized("1500m", 2)}, finding.SearchIncomplete},
	} {
		problem := Problem{Snapshot: snapshotWith(t, c.nodes...), Demands: c.demands}
		var got finding.Code
		for _, f := range problem.Decide().Findings {
			got += f.Code
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
