package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver/apiservertest"
)

func runPlugin(t *testing.T, args string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	env := environment{stdout: &stdout, stderr: &stderr, plugin: "kubectl capacity-exporter"}
	code := run(t.Context(), strings.Fields(args), env)
	return outcome{stdout.String(), stderr.String(), code}
}

// useCluster points $KUBECONFIG at a server. The current context's namespace is shop.
func useCluster(t *testing.T, api http.Handler) {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("KUBECONFIG", tempFile(t, "kubeconfig", fmt.Sprintf(`current-context: shop
clusters: [{name: c, cluster: {server: %q}}]
contexts:
- {name: shop, context: {cluster: c, namespace: shop}}
- {name: lab, context: {cluster: c, namespace: lab}}
- {name: bare, context: {cluster: c}}
`, server.URL)))
}

// threeNamespaces has a running and a waiting pod in each. Only shop has a quota, which is spent.
func threeNamespaces() *apiservertest.Server {
	api := &apiservertest.Server{}
	api.Put(fixture.Node("n", "", "cpu=8 memory=16Gi pods=110", ""), &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "spent"},
		Status:     corev1.ResourceQuotaStatus{Hard: fixture.Resources("pods=2"), Used: fixture.Resources("pods=2")},
	})
	for _, namespace := range []string{"default", "lab", "shop"} {
		api.Put(fixture.Pod(namespace+"/runs-in-"+namespace, "n", "cpu=1", ""),
			fixture.Unschedulable("", fixture.Pod(namespace+"/waits-in-"+namespace, "", "cpu=1", "")))
	}
	return api
}

func TestTheFileNameSaysWhetherItIsAPlugin(t *testing.T) {
	for file, want := range map[string]string{
		"/bin/capacity-exporter":                  ": fit",
		"/opt/kubectl-tools/capacity-exporter":    ": fit",
		"/krew/kubectl-capacity_exporter":         "kubectl capacity-exporter: fit",
		"kubectl-capacity_exporter.exe":           "kubectl capacity-exporter: fit",
		"kubectl-top-capacity":                    "kubectl top capacity: fit",
		"/bin/kubectl_complete-capacity_exporter": "kubectl capacity-exporter: --completion-bash fit",
	} {
		plugin, args := invocation([]string{file, "fit"})
		if got := plugin + ": " + strings.Join(args, " "); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestOnlyThePluginListsByItsContextsNamespace(t *testing.T) {
	useCluster(t, threeNamespaces())
	dump := tempFile(t, "snapshot.json", runPlugin(t, "snapshot").ok(t))
	const all = "default lab shop"
	for flags, want := range map[string]struct{ plugin, program string }{
		"":                    {"shop", all},
		"--context lab":       {"lab", all},
		"--context bare":      {"default", all},
		"-n lab":              {"lab", "lab"},
		"-A":                  {all, all},
		"-n lab -A":           {all, all},
		"--from-file " + dump: {all, all},
	} {
		for _, command := range []string{"report --by pod", "report --by workload", "report --by container", "fit --pending"} {
			args := command + " -o json " + flags
			listed := func(got outcome) string {
				stdout := got.ok(t)
				isAbsent := func(namespace string) bool { return !strings.Contains(stdout, `"namespace": "`+namespace) }
				return strings.Join(slices.DeleteFunc(strings.Fields(all), isAbsent), " ")
			}
			plugin := runPlugin(t, args)
			if got := listed(plugin); got != want.plugin {
				t.Errorf("the plugin's %s lists %q, want %q", args, got, want.plugin)
			}
			if said := strings.Contains(plugin.stderr, "-A looks in all"); said != (want.plugin != want.program) {
				t.Errorf("the plugin's %s must say so when its context narrows it, and only then: %q", args, plugin.stderr)
			}
			if got := listed(runProgram(t, "", args)); got != want.program {
				t.Errorf("%s lists %q, want %q", args, got, want.program)
			}
		}
	}
	for _, args := range []string{"report -o csv", "report -o csv --by namespace"} {
		if got, want := runPlugin(t, args), runProgram(t, "", args); got != want {
			t.Errorf("%s is about the whole cluster, but the plugin gave %+v, want %+v", args, got, want)
		}
	}
}

func TestAVerdictOnOneNamespacesWaitingPodsSaysSo(t *testing.T) {
	api := threeNamespaces()
	api.Delete(fixture.Pod("shop/waits-in-shop", "", "", ""))
	useCluster(t, api)
	wantPhrases(t, runPlugin(t, "fit --pending").ok(t), "Only the namespace shop was checked.", "No pod is waiting")
	wantPhrases(t, runPlugin(t, "fit --pending -o json").ok(t), `"namespace": "shop",`, `"pods": []`)
}

func TestThePluginsPodIsInItsContextsNamespaceUnlessItNamesOne(t *testing.T) {
	useCluster(t, threeNamespaces())
	manifest := func(namespace string) string {
		return tempFile(t, "pod.yaml", fmt.Sprintf(
			"{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: %q}, spec: {containers: [{name: c, image: i}]}}", namespace))
	}
	config := " --config.file " + tempFile(t, "config.yaml", `version: 1
resourcePools:
- {name: lab, namespace: lab, classes: [{name: small, cpu: 100m, memory: 1Gi}]}
- {name: open, default: true, classes: [{name: small, cpu: 100m, memory: 1Gi}]}
`)
	// The quota of shop turns a new pod away, so exit 1 shows where the pod went.
	for args, want := range map[string]struct{ plugin, program int }{
		"fit --cpu 1":                     {1, 0},
		"fit --cpu 1 -n lab":              {0, 0},
		"fit -f " + manifest(""):          {1, 0},
		"fit -f " + manifest("lab"):       {0, 0},
		"fit --class open/small" + config: {1, 0},
		"fit --class lab/small" + config:  {0, 0},
		"fit --pod waits-in-shop":         {0, exitBadInput},
		"fit --pod lab/waits-in-lab":      {0, 0},
	} {
		if got := runPlugin(t, args); got.code != want.plugin || got.stderr != "" {
			t.Errorf("the plugin's %s: got %+v, want exit %d and no warning", args, got, want.plugin)
		}
		if got := runProgram(t, "", args); got.code != want.program {
			t.Errorf("%s: got %+v, want exit %d", args, got, want.program)
		}
	}
}

func TestEveryRequestImpersonates(t *testing.T) {
	api := threeNamespaces()
	useCluster(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := fmt.Sprint(r.Header["Impersonate-User"], r.Header["Impersonate-Group"]); got != "[viewer] [dev ops]" {
			t.Errorf("%s was asked as %s", r.URL, got)
		}
		api.ServeHTTP(w, r)
	}))
	wantPhrases(t, runProgram(t, "", "snapshot --as viewer --as-group dev --as-group ops").ok(t), "runs-in-lab")
}

func TestKubectlsFlagsAreRefusedWhereTheyWouldDoNothing(t *testing.T) {
	useCluster(t, threeNamespaces())
	for args, cause := range map[string]string{
		"report --as-group dev":                       "--as-group needs --as",
		"report --demo --as viewer":                   "--as needs a live cluster",
		"report --as viewer --kubelet.configz direct": "kubelets ignore --as",
		"fit --cpu 1 -A":                              "--all-namespaces needs --pending",
		"fit --cpu 1 --context nowhere":               "nowhere",
		"completion zsh":                              `ln -s "$(command -v kubectl-capacity_exporter)" kubectl_complete-capacity_exporter`,
	} {
		if got := runPlugin(t, args); got.code != exitBadInput || !strings.Contains(got.stderr, cause) {
			t.Errorf("%q: got %+v, want %q", args, got, cause)
		}
	}
}
