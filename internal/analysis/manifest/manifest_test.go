package manifest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
)

const template = "template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main}]}}"

func document(apiVersion, kind, spec string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: web}\nspec: {%s}\n", apiVersion, kind, spec)
}

func read(namespace, text string) (m *fit.Manifest, warnings string, err error) {
	input := app.Input{
		Dumps: app.DumpsAt([]string{"-"}, strings.NewReader(text)),
		Warn:  func(message string) { warnings += message },
	}
	m, err = app.ReadManifest(context.Background(), input, namespace, "")
	return m, warnings, err
}

func TestPodsAtOnce(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind, spec string
		want                   int64
	}{
		{"v1", "Pod", "containers: [{name: main}]", 1},
		{"apps/v1", "Deployment", template, 1},
		{"apps/v1", "Deployment", "replicas: null, " + template, 1},
		{"apps/v1", "Deployment", "replicas: 0, " + template, 0},
		{"apps/v1", "StatefulSet", "replicas: 3, " + template, 3},
		{"apps/v1", "ReplicaSet", "replicas: 4, " + template, 4},
		{"v1", "ReplicationController", "replicas: 5, " + template, 5},
		{"batch/v1", "Job", "completions: 9, " + template, 1},
		{"batch/v1", "Job", "parallelism: 6, completions: 2, " + template, 2},
		{"batch/v1", "CronJob", "jobTemplate: {spec: {parallelism: 7, " + template + "}}", 7},
	} {
		m, warnings, err := read("", document(c.apiVersion, c.kind, c.spec))
		if err != nil || warnings != "" {
			t.Fatalf("%+v: %v %s", c, err, warnings)
		}
		if w := m.Workloads[0]; w.Replicas != c.want || w.String() != c.kind+" web" || w.Pod.Namespace != "default" ||
			w.Pod.Spec.Containers[0].Name != "main" {
			t.Errorf("%+v: got %+v", c, w)
		}
	}
}

func TestWhatControllersAddToAPod(t *testing.T) {
	m, _, err := read(
		"shop",
		document("apps/v1", "StatefulSet", "volumeClaimTemplates: [{metadata: {name: data}}], "+template)+
			document("apps/v1", "DaemonSet", template)+document("batch/v1", "Job", template)+
			document(
				"v1",
				"ResourceQuota",
				"hard: {pods: 1}",
			)+document("v1", "Service", "")+document("batch.volcano.sh/v1alpha1", "Job", ""),
	)
	if err != nil || len(m.Workloads) != 3 || len(m.Policies) != 1 || m.Policies[0].GetNamespace() != "shop" {
		t.Fatalf("got %+v, %v", m, err)
	}
	if pod := m.Workloads[0].Pod; pod.Spec.Volumes[0].PersistentVolumeClaim == nil || pod.Labels["app"] != "web" ||
		pod.Namespace != "shop" {
		t.Errorf("the StatefulSet's pod is %v", pod)
	}
	if daemon := m.Workloads[1]; !daemon.EveryNode ||
		!strings.Contains(daemon.Pod.String(), "node.kubernetes.io/unschedulable") {
		t.Errorf("the DaemonSet is %+v", daemon)
	}
	if labels := m.Workloads[2].Pod.Labels; labels["batch.kubernetes.io/job-name"] != "web" {
		t.Errorf("the Job's pod has the labels %v", labels)
	}
}

func TestWarnings(t *testing.T) {
	deployment := document("apps/v1", "Deployment", template)
	for want, text := range map[string]string{
		"Deployment web is given twice":            deployment + deployment,
		"stays in the namespace that it names, db": strings.Replace(deployment, "name: web", "name: web, namespace: db", 1),
	} {
		m, warnings, err := read("shop", text)
		if err != nil || len(m.Workloads) != 1 || m.Workloads[0].Pod.Spec.Containers[0].Name != "main" ||
			!strings.Contains(warnings, want) {
			t.Errorf("got %+v, %q, %v; want %q", m, warnings, err, want)
		}
	}
}

func TestFaultsAreNamedWithTheirPlace(t *testing.T) {
	deployment := func(spec string) string { return document("apps/v1", "Deployment", spec) }
	for want, text := range map[string]string{
		"holds no Pod, Deployment":                              document("v1", "Service", ""),
		"Deployment web: spec.template: is missing":             deployment("replicas: 1"),
		"spec.jobTemplate.spec.template: is missing":            document("batch/v1", "CronJob", template),
		"spec.replicas: -1 is negative":                         deployment("replicas: -1, " + template),
		"spec.replicas: a string cannot":                        deployment("replicas: two, " + template),
		"Deployment web: has no containers":                     deployment("template: {}"),
		"Deployment web: apiVersion: a Deployment is served":    document("batch/v1", "Job", template) + document("v1", "Deployment", template),
		"a DaemonSet is served only as apps/v1":                 document("extensions/v1beta1", "DaemonSet", template),
		`spec.template.spec.containers[0].resources.limits.cpu`: deployment("template: {spec: {containers: [{a: 1, resources: {limits: {cpu: 1x}}}]}}"),
		"pod anti-affinity: topologyKey is missing":             document("v1", "Pod", "containers: [{}], affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{}]}}"),
		"Pod web: node affinity: ": document("v1", "Pod",
			"containers: [{}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Is}]}]}}}"),
	} {
		if _, _, err := read(
			"",
			text,
		); err == nil || !strings.HasPrefix(err.Error(), "standard input: ") ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
