package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

func clusterOf(t testing.TB, nodes int) *state.View {
	var objects []kube.Object
	for i := range nodes {
		name := fmt.Sprint("node-", i)
		objects = append(objects, fixture.Node(name, "kubernetes.io/hostname="+name, "cpu=16 memory=64Gi pods=110", ""))
	}
	return statetest.Dump(t, objects...)
}

func ask(t testing.TB, view *state.View, m *fit.Manifest) (*fit.Answer, error) {
	question, err := fit.ParseQuestion(fit.Params{ReadManifest: func() (*fit.Manifest, error) { return m, nil }}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return fit.Ask(t.Context(), view, question)
}

func FuzzManifest(f *testing.F) {
	f.Add(document("apps/v1", "Deployment", "replicas: 2, selector: {matchLabels: {app: web}}, "+template) +
		document("keda.sh/v1alpha1", "ScaledObject", "minReplicaCount: 3, scaleTargetRef: {name: web}"))
	f.Add(document("batch/v1", "CronJob", "suspend: true, jobTemplate: {spec: {"+template+"}}"))
	f.Add(document("argoproj.io/v1alpha1", "Rollout", template) + document("apps/v1", "DaemonSet", template))
	f.Add(document("v1", "Pod", "resources: {limits: {cpu: 1}}, containers: [{ports: [{hostPort: 80}]}]") +
		document("v1", "ResourceQuota", "hard: {services: 0}") + document("v1", "Service", "type: NodePort"))
	view := clusterOf(f, 2)
	f.Fuzz(func(t *testing.T, text string) {
		m, _, err := read("", text)
		if err != nil {
			return
		}
		answer, err := ask(t, view, m)
		if err == nil && answer.Verdict == finding.Enough && (len(m.Skipped) > 0 || answer.Fits < answer.Wanted) {
			t.Errorf("a false yes: %+v", answer)
		}
	})
}

// Ten times the workloads should take ten times as long. On 3 nodes most of them lack room.
func BenchmarkManifest(b *testing.B) {
	for _, count := range []int{1_000, 10_000} {
		var text strings.Builder
		for i := range count {
			spec := "template: {spec: {containers: [{name: main, resources: {requests: {cpu: 100m}}}]}}"
			text.WriteString(strings.Replace(document("apps/v1", "Deployment", spec), "web", fmt.Sprint("web-", i), 1))
		}
		mustRead := func(b *testing.B) *fit.Manifest {
			m, _, err := read("", text.String())
			if err != nil {
				b.Fatal(err)
			}
			return m
		}
		b.Run(fmt.Sprintf("read/workloads=%d", count), func(b *testing.B) {
			for b.Loop() {
				mustRead(b)
			}
		})
		for _, nodes := range []int{3, 1_000} {
			b.Run(fmt.Sprintf("place/nodes=%d/workloads=%d", nodes, count), func(b *testing.B) {
				view, m := clusterOf(b, nodes), mustRead(b)
				for b.Loop() {
					if _, err := ask(b, view, m); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
