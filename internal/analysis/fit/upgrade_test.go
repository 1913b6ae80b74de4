package fit_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rollout"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// twoRunning has a pod of web with 3 cores on each of two nodes with 4.
func twoRunning(kind string, more ...*corev1.ResourceQuota) objects {
	all := objects{node("a", "", ""), node("b", "", "")}
	owner := map[string]string{"Deployment": "kind: ReplicaSet, name: web-x"}[kind]
	if owner == "" {
		owner = "name: web, kind: " + kind
	}
	for i, name := range []string{"a", "b"} {
		old := with(pod(fmt.Sprint("shop/web-", i), name, "cpu=3", ""), "status: {phase: Running}, "+
			"metadata: {labels: {pod-template-hash: x}, ownerReferences: [{controller: true, "+owner+"}]}")
		all = append(all, old)
	}
	for _, q := range more {
		all = append(all, q)
	}
	return all
}

func TestUpgrade(t *testing.T) {
	rolling := func(surge, unavailable string) rollout.Update {
		return rollout.Update{MaxSurge: intstr.Parse(surge), MaxUnavailable: intstr.Parse(unavailable), TemplateHash: "new"}
	}
	spent := []*corev1.ResourceQuota{quota("requests.cpu=6", "requests.cpu=6")}
	for _, c := range []struct {
		name, kind, cpu string
		update          rollout.Update
		quotas          []*corev1.ResourceQuota
		want            finding.Verdict
	}{
		{"unavailable rounds down", "Deployment", "3", rolling("25%", "25%"), nil, finding.TooFew},
		{"surge rounds up", "Deployment", "1", rolling("25%", "25%"), nil, finding.Enough},
		{"no quota for the surge", "Deployment", "1", rolling("1", "0"), spent, finding.TooFew},
		{"an old pod frees quota", "Deployment", "3", rolling("0", "1"), spent, finding.Enough},
		{"recreate", "Deployment", "4", rollout.Update{Type: "Recreate", TemplateHash: "new"}, nil, finding.Enough},
		{"in place", "StatefulSet", "4", rolling("0", "1"), nil, finding.Enough},
		{"too large", "StatefulSet", "5", rolling("0", "1"), nil, finding.TooFew},
		{"all below the partition", "StatefulSet", "5", rollout.Update{Partition: 2, TemplateHash: "new"}, nil, finding.Enough},
		{"on delete", "StatefulSet", "5", rollout.Update{Type: "OnDelete", TemplateHash: "new"}, nil, finding.Enough},
		{"a daemon in place", "DaemonSet", "3", rolling("0", "1"), nil, finding.Enough},
		{"a daemon's surge", "DaemonSet", "3", rolling("1", "0"), nil, finding.TooFew},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := workload("web", "cpu="+c.cpu, "", 1)
			c.update.KeepsCount = true
			w.Kind, w.EveryNode, w.Update = c.kind, c.kind == "DaemonSet", &c.update
			view := statetest.Dump(t, twoRunning(c.kind, c.quotas...)...)
			a, err := fit.Ask(t.Context(), view, &fit.Question{Workloads: []fit.Workload{w}, Upgrade: true})
			if err != nil {
				t.Fatal(err)
			}
			if a.Verdict != c.want || a.Wanted != 2 || *a.Workloads[0].Running != 2 {
				t.Errorf("got %+v, want %s of 2 that run", a, c.want)
			}
		})
	}
}

func TestARunningWorkloadNamesTheUpgradeFlag(t *testing.T) {
	w := workload("web", "cpu=1", "", 2)
	w.Update = &rollout.Update{}
	if notes := place(t, twoRunning("Deployment"), w).Notes; !strings.Contains(fmt.Sprint(notes), "--no-upgrade") {
		t.Errorf("got the notes %q", notes)
	}
}
