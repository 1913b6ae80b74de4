//go:build e2e

package quotas

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const idlePage = "idle-workloads.md"

// define adds a kind of custom resource that takes any fields.
func define(t *testing.T, plane *testenv.ControlPlane, group, version, kind string) {
	t.Helper()
	plural := strings.ToLower(kind) + "s"
	plane.Apply(t, fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {plural: %[1]s, kind: %[4]s}
  versions: [{name: %[3]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, plural, group, version, kind))
	testenv.Eventually(t, patience, func() error {
		if got := plane.TryKubectl(t, "", "get", plural); got.ExitCode != 0 {
			return fmt.Errorf("%s", got.Stderr)
		}
		return nil
	})
}

func ago(d time.Duration) string { return time.Now().Add(-d).UTC().Format(time.RFC3339) }

func states(active, idle, hibernated float64) series {
	all := series{}
	for state, count := range map[string]float64{"active": active, "idle": idle, "hibernated": hibernated, "unknown": 0} {
		all[fmt.Sprintf(`idle_workloads{resource_pool="",state=%q}`, state)] = count
	}
	return all
}

func notebookSeries(family, name string) string {
	return fmt.Sprintf(`workload_%s_seconds{namespace="default",resource_pool="",workload=%q}`, family, name)
}

func kubeflowNotebook(name, annotations string) string {
	return fmt.Sprintf("---\n{apiVersion: kubeflow.org/v1, kind: Notebook, metadata: {name: %s, annotations: {%s}}}\n", name, annotations)
}

func TestIdleWorkloadsWithTheExamplesOfTheDocs(t *testing.T) {
	const day, activity = 24 * time.Hour, "notebooks.kubeflow.org/last-activity: "
	plane, node := testenv.StartControlPlane(t), fixture.Node("n", "", "cpu=8 memory=32Gi pods=110", "")
	kubelet := plane.StartKubelet(t, node, testenv.Usage{NanoCores: 2e9, Bytes: 1 << 30})
	plane.CreateNodes(t, node)
	var pods []*corev1.Pod
	for name, nanoCores := range map[string]int64{"quiet": 290e6, "computing": 310e6, "reading": 1e6} {
		pod := fixture.Pod("default/"+name+"-0", "n", "cpu=1500m memory=4Gi", "")
		pod.Labels = fixture.Pairs("notebook-name=" + name + " app.kubernetes.io/name=AmaltheaSession app.kubernetes.io/instance=" + name)
		kubelet.SetPodUsage("default", pod.Name, testenv.Usage{NanoCores: nanoCores, Bytes: 1 << 20})
		pods = append(pods, pod)
	}
	plane.CreatePods(t, append(pods, fixture.Pod("default/unselected", "n", "cpu=1", ""))...)
	plane.StartMetricsServer(t)
	account := deployedAccount(t, plane)

	t.Log("without its owners, nothing is reported")
	examples := filepath.Join(testenv.Root(), "deploy", "examples")
	kubeflow := example(t, idlePage, "kind: Notebook\n")
	e := serve(t, account, kubeflow, "--config.reload-interval=200ms")
	e.until(t, series{sourceUp("idle_metrics"): 1, sourceUp("idle_owners"): 0}, "idle_", "workload_")

	t.Log("Kubeflow")
	define(t, plane, "kubeflow.org", "v1", "Notebook")
	define(t, plane, "amalthea.dev", "v1alpha1", "AmaltheaSession")
	plane.Apply(t, kubeflowNotebook("quiet", activity+ago(time.Hour))+kubeflowNotebook("computing", activity+ago(day))+
		kubeflowNotebook("reading", activity+ago(time.Minute))+kubeflowNotebook("stopped", "kubeflow-resource-stopped: "+ago(15*day)))
	plane.Kubectl(t, "apply", "-f", filepath.Join(examples, "idle-owners-rbac.yaml"))
	want := states(2, 1, 1)
	want[`idle_requested{resource="cpu",resource_pool="",unit="core"}`] = 1.5
	want[`idle_due_workloads{action="hibernate",resource_pool=""}`], want[`idle_due_workloads{action="delete",resource_pool=""}`] = 0, 1
	got := e.until(t, want)
	if stopped := got[notebookSeries("hibernated", "stopped")]; stopped < (15*day).Seconds() || stopped > (15*day+time.Hour).Seconds() {
		t.Errorf("hibernated for %v s, want 15 days", stopped)
	}

	t.Log("a new deadline keeps the timers")
	e.configure(t, strings.Replace(kubeflow, "hibernateAfter: 1d", "hibernateAfter: 1s", 1))
	later := e.until(t, series{`idle_due_requested{resource="memory",resource_pool="",unit="byte"}`: 4 << 30})
	if quiet := notebookSeries("idle", "quiet"); later[quiet] < max(got[quiet], 1) {
		t.Errorf("idle for %v s, and then for %v s", got[quiet], later[quiet])
	}

	t.Log("a snapshot says the same")
	snapshot := testenv.Run(t, "", binary(t), "snapshot", "--kubeconfig", plane.Kubeconfig, "--config.file", e.configFile).OK(t)
	report := testenv.Run(t, snapshot, binary(t), "report", "-o", "prometheus", "--from-file", "-", "--config.file", e.configFile).OK(t)
	for name, value := range states(2, 1, 1) {
		if line := fmt.Sprintln("capacity_"+name, value); !strings.Contains(report, line) {
			t.Errorf("the snapshot's report lacks %s", line)
		}
	}

	t.Log("a user comes back, and a notebook is deleted")
	plane.Apply(t, kubeflowNotebook("quiet", activity+ago(0)))
	plane.Kubectl(t, "delete", "notebook", "stopped")
	e.until(t, states(3, 0, 0), "workload_")

	t.Log("Renku")
	plane.Apply(t, fmt.Sprintf(`---
{apiVersion: amalthea.dev/v1alpha1, kind: AmaltheaSession, metadata: {name: reading}, spec: {culling: {lastInteraction: %q}}}
---
{apiVersion: amalthea.dev/v1alpha1, kind: AmaltheaSession, metadata: {name: asleep, annotations: {renku.io/resource_pool_id: "2"}}, status: {hibernatedSince: %q}}
`, ago(-time.Hour), ago(4*day)))
	renku, err := os.ReadFile(filepath.Join(examples, "idle-renku.yaml"))
	testenv.Must(t, err)
	// The stand-in kubelet calls every container main.
	e.configure(t, strings.Replace(string(renku), "container: amalthea-session", "container: main", 1))
	e.until(t, series{
		`idle_workloads{resource_pool="public",state="active"}`: 2, `idle_workloads{resource_pool="public",state="idle"}`: 1,
		`idle_due_workloads{action="delete",resource_pool="research"}`: 1,
	})
}
