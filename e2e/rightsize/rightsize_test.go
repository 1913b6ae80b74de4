//go:build e2e

package rightsize

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

type request struct {
	Recommended *float64
	Reason      string
}

func (r request) describe(resource amount.Resource, perUnit float64) string {
	if r.Recommended == nil {
		return "- " + r.Reason
	}
	return resource.Exact(int64(math.Round(*r.Recommended*perUnit))) + " " + r.Reason
}

// adviceIn reads the JSON answer into the form of byHand.
func adviceIn(t *testing.T, output string) (advice map[string]string, caveats []string) {
	t.Helper()
	var answer struct {
		Caveats   []string
		Workloads []struct {
			Namespace, Name string
			BlockedBy       []struct{ Reason string }
			Containers      []struct {
				Name        string
				CPU, Memory request
			}
		}
	}
	testenv.Must(t, json.Unmarshal([]byte(output), &answer))
	advice = map[string]string{}
	for _, w := range answer.Workloads {
		for _, c := range w.Containers {
			text := c.CPU.describe(amount.CPU, 1000) + ", " + c.Memory.describe(amount.Memory, 1)
			for _, block := range w.BlockedBy {
				text += " " + block.Reason
			}
			advice[w.Namespace+"/"+w.Name+"/"+c.Name] = text
		}
	}
	return advice, answer.Caveats
}

// scene is the traps, in a real cluster and in Prometheus' storage.
type scene struct {
	plane     *testenv.ControlPlane
	manifests string
	blocks    string
}

func newScene(t *testing.T) *scene {
	s, cluster := &scene{plane: testenv.StartControlPlane(t)}, newTrapCluster()
	s.plane.CreateNodes(t, fixture.Node("node-1", "", "cpu=64 memory=64Gi pods=110", ""))
	s.plane.CreatePods(t, cluster.pods...)
	for _, object := range cluster.objects {
		manifest, err := yaml.Marshal(object)
		testenv.Must(t, err)
		s.manifests += "---\n" + string(manifest)
	}
	s.plane.Apply(t, s.manifests)
	s.blocks = testenv.Backfill(t, writeTrapHistory)
	return s
}

func (s *scene) startPrometheus(t *testing.T, flags ...string) string {
	dir := t.TempDir()
	testenv.Must(t, os.CopyFS(dir, os.DirFS(s.blocks)))
	return testenv.StartPrometheus(t, "{}", dir, flags...).URL
}

func (s *scene) rightsize(t *testing.T, url string, args ...string) testenv.Result {
	return testenv.Run(t, "", testenv.Build(t, "capacity-exporter"), append([]string{
		"rightsize", "--prometheus.url", url, "--prometheus.matcher", `cluster="prod"`,
		"--prometheus.matcher", "job=~kubelet|cadvisor",
	}, args...)...)
}

func TestAdvice(t *testing.T) {
	s := newScene(t)
	url, live := s.startPrometheus(t), "--kubeconfig="+s.plane.Kubeconfig
	expectByHand := func(t *testing.T, url, source string) {
		advice, caveats := adviceIn(t, s.rightsize(t, url, source, "-o", "json").OK(t))
		if diff := cmp.Diff(byHand, advice); diff != "" || len(caveats) > 0 {
			t.Errorf("caveats %v; -by hand +got:\n%s", caveats, diff)
		}
	}
	t.Run("equals the figures worked by hand", func(t *testing.T) { expectByHand(t, url, live) })
	t.Run("is the same from a snapshot", func(t *testing.T) {
		snapshot := testenv.Run(t, "", testenv.Build(t, "capacity-exporter"), "snapshot", live).OK(t)
		expectByHand(t, url, "--from-file="+testenv.WriteFile(t, "snapshot.json", snapshot))
	})
	t.Run("is the same when queries are refused and split", func(t *testing.T) {
		// A week of one container is 10,080 samples, so even a single workload must be read in parts.
		expectByHand(t, s.startPrometheus(t, "--query.max-samples=3000"), live)
	})
	t.Run("is withheld when every query is refused", func(t *testing.T) {
		result := s.rightsize(t, s.startPrometheus(t, "--query.max-samples=20"), live, "-n", "shop", "-o", "json")
		advice, caveats := adviceIn(t, result.Stdout)
		for id, got := range advice {
			if got != "- history_unread, - history_unread" {
				t.Errorf("%s: %s", id, got)
			}
		}
		if result.ExitCode != 3 || len(caveats) != 1 || !strings.Contains(result.Stdout, "too many samples") {
			t.Errorf("exit %d, with the caveats %v", result.ExitCode, caveats)
		}
	})
	t.Run("says that retention is short", func(t *testing.T) {
		output := s.rightsize(t, url, live, "--window=30d", "-n", "capped").OK(t)
		if !strings.Contains(output, "The longest history is 2d, of the 30d asked for") {
			t.Error(output)
		}
	})
	t.Run("is accepted by kustomize", func(t *testing.T) {
		s.checkKustomize(t, s.rightsize(t, url, live, "-o", "yaml").OK(t))
	})
	t.Run("is accepted by kubectl patch", func(t *testing.T) {
		for id, want := range patched {
			namespace, name, _ := strings.Cut(id, " ")
			patch := s.rightsize(t, url, live, "-o", "yaml", "-n", namespace, name).OK(t)
			file := testenv.WriteFile(t, "patch.yaml", patch)
			got := resourcesIn(t, s.plane.Kubectl(t, "patch", "-n", namespace, name, "--patch-file", file, "-o", "yaml"))
			if got != want {
				t.Errorf("%s:\n got %s\nwant %s", id, got, want)
			}
		}
	})
	t.Run("keeps the QoS class that the API server gives", func(t *testing.T) {
		spec := s.plane.Kubectl(t, "get", "-n", "shop", "deployment/pinned", "-o", "jsonpath={.spec.template.spec}")
		pod := `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "patched", "namespace": "shop"}, "spec": ` + spec + "}"
		class := s.plane.TryKubectl(t, pod, "create", "--dry-run=server", "-f", "-", "-o", "jsonpath={.status.qosClass}").OK(t)
		if class != "Guaranteed" || !strings.Contains(spec, "115Mi") {
			t.Errorf("%s is %s", spec, class)
		}
	})
}

// patched is each container's requests and memory limit once its workload is patched.
var patched = map[string]string{
	"shop deployment/web":     "main 460m 690Mi 0",
	"shop deployment/web-api": "main 2300m 2300Mi 2696Mi", // a limit of 1200Mi on a request of 1024Mi keeps that ratio
	"shop deployment/pinned":  "main 3 115Mi 115Mi",
	"shop deployment/meshed":  "migrate 1 1Gi 0, logs 23m 46Mi 0, main 345m 460Mi 0",
	"shop statefulset/web-1":  "main 46m 115Mi 0",
	"seldom daemonset/agent":  "main 115m 115Mi 0",
	"jobs cronjob/nightly":    "main 2300m 460Mi 0",
	"jobs cronjob/failing":    "main 115m 1380Mi 1618Mi",
	"risky deployment/scaled": "main 1 115Mi 0",
	"risky deployment/killed": "main 115m 1Gi 0",
}

func resourcesIn(t *testing.T, manifest string) string {
	type job struct{ Template corev1.PodTemplateSpec }
	var workload struct {
		Spec struct {
			Template    corev1.PodTemplateSpec
			JobTemplate *struct{ Spec job }
		}
	}
	testenv.Must(t, yaml.Unmarshal([]byte(manifest), &workload))
	spec := workload.Spec.Template.Spec
	if workload.Spec.JobTemplate != nil {
		spec = workload.Spec.JobTemplate.Spec.Template.Spec
	}
	var containers []string
	for _, c := range append(spec.InitContainers, spec.Containers...) {
		requests, limits := c.Resources.Requests, c.Resources.Limits
		containers = append(containers,
			strings.Join([]string{c.Name, requests.Cpu().String(), requests.Memory().String(), limits.Memory().String()}, " "))
	}
	return strings.Join(containers, ", ")
}

func (s *scene) checkKustomize(t *testing.T, patches string) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"kustomization.yaml": "resources: [base.yaml]\npatches: [{path: requests.yaml}]\n",
		"base.yaml":          s.manifests, "requests.yaml": patches,
	} {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	built := s.plane.Kubectl(t, "kustomize", dir)
	s.plane.TryKubectl(t, built, "apply", "--dry-run=server", "-f", "-").OK(t)
	got := map[string]string{}
	for manifest := range strings.SplitSeq(built, "\n---\n") {
		var object struct {
			Kind     string
			Metadata struct{ Namespace, Name string }
		}
		testenv.Must(t, yaml.Unmarshal([]byte(manifest), &object))
		got[object.Metadata.Namespace+" "+strings.ToLower(object.Kind)+"/"+object.Metadata.Name] = resourcesIn(t, manifest)
	}
	for id, want := range patched {
		if got[id] != want {
			t.Errorf("%s:\n got %s\nwant %s", id, got[id], want)
		}
	}
	if huge := got["risky deployment/huge"]; huge != "main 1 1Gi 0" {
		t.Errorf("advice that no node could hold was patched in: %s", huge)
	}
}
