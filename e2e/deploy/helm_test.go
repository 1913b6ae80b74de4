//go:build e2e

package deploy_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// switches has the values that turn on each of the chart's parts. Those of a kustomize component are under its name.
var switches = map[string]string{
	"prometheus-operator": "serviceMonitor: {enabled: true}\nprometheusRule: {enabled: true}\n",
	"grafana-sidecar":     "dashboards: {enabled: true}\n",
	"kubelet-configz":     "kubeletConfigz: {enabled: true}\n",
	"kubelet-stats":       "kubeletStats: {enabled: true}\n",
	"two-replicas":        "replicaCount: 2\n",
	"network-policy":      "networkPolicy: {enabled: true}\n",
	"observer":            "observer: {enabled: true}\n",
	"zone-loss":           "lossLabels: [topology.kubernetes.io/zone]\n",
	"reader-role":         "readerRole: {enabled: true}\n",
	"config":              "config: {classes: [{name: small, cpu: 1, memory: 1Gi}]}\n",
	"flags":               everyFlag,
}

// everyFlag turns each value that is only a flag of the exporter from its default.
const everyFlag = `poolLabels: [example.com/pool]
groupLabels: [kubernetes.io/hostname, topology.kubernetes.io/zone]
teamLabel: team
collectors: {node: false, namespace: false, devices: true}
web: {enableFit: true, enablePodNames: true}
clusterName: "shop: EU #1"
`

func everySwitch() string { return strings.Join(slices.Sorted(maps.Values(switches)), "") }

// helm is the real program, with none of the user's settings.
type helm struct{ kubeconfig, namespace string }

func (h helm) try(t *testing.T, args ...string) testenv.Result {
	t.Helper()
	home := t.TempDir()
	command := []string{"-i", "HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "none"), testenv.Tool(t, "helm"),
		"--kubeconfig=" + h.kubeconfig, "--namespace=" + h.namespace}
	return testenv.Run(t, "", "env", append(command, args...)...)
}

// run fails on a warning too.
func (h helm) run(t *testing.T, args ...string) string {
	t.Helper()
	result := h.try(t, args...)
	output := result.OK(t)
	expect(t, "Helm's warnings", result.Stderr, "")
	return output
}

// upgradeOrInstall gives the release "mine" these values and no others.
func (h helm) upgradeOrInstall(t *testing.T, values string) (notes string) {
	t.Helper()
	return h.run(t, chartWith(t, values, "upgrade", "--install", "--reset-values", "mine")...)
}

// chartWith gives the arguments that name the chart and these values.
func chartWith(t *testing.T, values string, before ...string) []string {
	return append(before, inCheckout("deploy/helm/capacity-exporter"), "--values="+testenv.WriteFile(t, "values.yaml", values))
}

// template renders a release that has the names of the kustomize base.
func template(t *testing.T, values string, flags ...string) (manifests string) {
	t.Helper()
	return helm{namespace: name}.run(t, append(chartWith(t, values, "template", name), flags...)...)
}

func TestHelmInstallsUpgradesAndRemoves(t *testing.T) {
	t.Parallel()
	plane := testenv.StartControlPlane(t)
	installOperatorCRDs(t, plane)
	plane.Kubectl(t, "apply", "-f", inCheckout("deploy/kustomize/base/namespace.yaml"))
	h := helm{plane.Kubeconfig, name}

	installed := func(t *testing.T) (objects []string) {
		const kinds = "serviceaccounts,configmaps,services,deployments,poddisruptionbudgets,networkpolicies," +
			"roles,rolebindings,clusterroles,clusterrolebindings,servicemonitors,prometheusrules"
		list := plane.Kubectl(t, "get", kinds, "--all-namespaces", "--selector=app.kubernetes.io/instance=mine",
			`--output=jsonpath={range .items[*]}{.kind}/{.metadata.name} {end}`)
		return slices.Sorted(slices.Values(strings.Fields(list)))
	}
	apply := func(t *testing.T, values string) (notes string) {
		h.run(t, chartWith(t, values, "lint", "--strict")...)
		notes = h.upgradeOrInstall(t, values)
		manifests := h.run(t, "get", "manifest", "mine")
		var want []string
		for _, document := range documentsOf(t, manifests) {
			if document.GetKind() != "CustomResourceDefinition" {
				want = append(want, document.GetKind()+"/"+document.GetName())
			}
		}
		expect(t, "the objects", installed(t), slices.Sorted(slices.Values(want)))
		for _, deployment := range objectsOf[appsv1.Deployment](t, manifests, "Deployment") {
			testenv.Must(t, admit(t, plane, deployment.Spec.Template.Spec))
		}
		return notes
	}
	remove := func() {
		h.run(t, "uninstall", "mine")
		expect(t, "what is left", installed(t), nil)
	}

	notes := apply(t, "")
	const portForward = "kubectl --namespace capacity-exporter port-forward service/mine-capacity-exporter 9847:9847"
	expect(t, "whether the notes say how to open the page", strings.Contains(notes, portForward), true)
	// Each upgrade also turns the last switch off.
	for _, title := range slices.Sorted(maps.Keys(switches)) {
		t.Run(title, func(t *testing.T) { apply(t, switches[title]) })
	}
	t.Run("no account or role", func(t *testing.T) {
		apply(t, "rbac: {create: false}\nserviceAccount: {create: false, name: default}\n"+
			"observer: {enabled: true, installCRD: false, serviceAccount: {create: false, name: default}}")
		expect(t, "the objects", installed(t), []string{
			"ConfigMap/mine-capacity-exporter", "Deployment/mine-capacity-exporter", "Deployment/mine-capacity-observer",
			"Service/mine-capacity-exporter", "Service/mine-capacity-observer",
		})
	})
	t.Run("the usual values", func(t *testing.T) { apply(t, read(t, "testdata/usual-values.yaml")) })
	remove()

	apply(t, everySwitch())
	testenv.Eventually(t, time.Minute, func() error {
		example := inCheckout("deploy/kustomize/components/observer/examples/node-usage.yaml")
		if result := plane.TryKubectl(t, "", "apply", "-f", example); result.ExitCode != 0 {
			return fmt.Errorf("%s", result.Stderr)
		}
		return nil
	})
	remove()
	apply(t, everySwitch())
	apply(t, "")
	remove()
	expect(t, "the indicant that was made before", plane.Kubectl(t, "get", "obi", "--output=name"),
		"observabilityindicant.arbiter.k8s.com.cn/node-usage\n")
}

// testTheChartsServiceAccount needs the cluster of TestTheServiceAccountIsEnoughAndNoMore.
func testTheChartsServiceAccount(t *testing.T, plane *testenv.ControlPlane) {
	h := helm{plane.Kubeconfig, "monitoring"}
	plane.Kubectl(t, "create", "namespace", h.namespace)
	always := []string{
		"configmaps cluster-autoscaler-status list watch", "nodepools.karpenter.sh list watch",
		"nodes list watch", "nodes.metrics.k8s.io list", "pods list watch", "pods.metrics.k8s.io list",
		"resourcequotas list watch",
	}
	admission := []string{"limitranges list watch", "namespaces list watch", "priorityclasses.scheduling.k8s.io list watch"}
	devices := []string{"resourceclaims.resource.k8s.io list watch", "resourceslices.resource.k8s.io list watch"}
	placement := slices.Concat(admission, devices, []string{
		"csidrivers.storage.k8s.io list watch", "csinodes.storage.k8s.io list watch",
		"deviceclasses.resource.k8s.io list watch", "devicetaintrules.resource.k8s.io list watch",
		"persistentvolumeclaims list watch", "persistentvolumes list watch",
		"resourceclaimtemplates.resource.k8s.io list watch", "storageclasses.storage.k8s.io list watch",
		"volumeattachments.storage.k8s.io list watch",
	})
	const idle = `config:
  idle:
    selector: app
    hibernateAfter: 1d
    deleteAfter: 2d
    owner: {apiVersion: apps/v1, kind: StatefulSet, resource: statefulsets, nameLabel: app}
`
	up := func(source string) string { return `capacity_exporter_source_up{source="` + source + `"} 1` }
	for _, test := range []struct {
		title, values, line string
		more                []string
	}{
		{"defaults", "", up("pod_metrics"), nil},
		{"classes", switches["config"], `capacity_class_fits{class="small",resource_pool="default"} 3`, admission},
		{"fit", "web: {enableFit: true}", up("limit_ranges"), admission},
		{"teams", "teamLabel: team", up("namespaces"), []string{"namespaces list watch"}},
		{"devices", "collectors: {devices: true}", up("resource_slices"), devices},
		// The one node's one pod has nowhere else to go.
		{"loss", switches["zone-loss"], `capacity_loss_unplaced_pods{label="topology.kubernetes.io/zone",value="a"} 1`, placement},
		{"kubelets", switches["kubelet-configz"], up("kubelet_configz"), []string{"nodes/configz get"}},
		{"their stats", switches["kubelet-stats"], up("kubelet_stats"), []string{"nodes/stats get"}},
		{"idle owners", idle, up("idle_owners"), []string{"statefulsets.apps list watch"}},
		{
			"every flag", everyFlag + switches["config"] + switches["kubelet-configz"] + switches["zone-loss"],
			up("kubelet_configz"), slices.Concat(placement, []string{"nodes/configz get"}),
		},
	} {
		t.Run(test.title, func(t *testing.T) {
			h.upgradeOrInstall(t, test.values)
			runPod(t, plane, h.run(t, "get", "manifest", "mine"), test.line)
			expect(t, "the permissions", permissions(t, plane, h.namespace, "mine-capacity-exporter"),
				slices.Sorted(slices.Values(slices.Concat(always, test.more))))
		})
	}
}

// testTheReaderRole needs the cluster of TestTheServiceAccountIsEnoughAndNoMore.
func testTheReaderRole(t *testing.T, plane *testenv.ControlPlane) {
	plane.Kubectl(t, "create", "namespace", "ci")
	plane.Kubectl(t, "create", "serviceaccount", "gate", "--namespace=ci")
	helm{plane.Kubeconfig, "monitoring"}.upgradeOrInstall(t,
		"readerRole: {enabled: true, subjects: [{kind: ServiceAccount, name: gate, namespace: ci}]}")
	for _, permission := range permissions(t, plane, "ci", "gate") {
		resource, verbs, _ := strings.Cut(permission, " ")
		isTheStatus := permission == "configmaps cluster-autoscaler-status list"
		if !isTheStatus && (verbs != "list" || resource == "secrets" || resource == "configmaps") {
			t.Errorf("the role grants %s", permission)
		}
	}
	binary, reader := testenv.Build(t, name), plane.KubeconfigFor(t, plane.Token(t, "ci", "gate"))
	// A snapshot reads every kind that any command does, and marks each that it could read with a list.
	lists := regexp.MustCompile(`"kind":"\w+List"`)
	for _, command := range []string{"snapshot", "report --by workload -A", "fit --cpu 1", "simulate drain worker"} {
		as := func(kubeconfig string) testenv.Result {
			result := testenv.Run(t, "", binary, append(strings.Fields(command), "--kubeconfig="+kubeconfig)...)
			if command == "snapshot" {
				result.Stdout = fmt.Sprint(lists.FindAllString(result.OK(t), -1))
			}
			return result
		}
		got, want := as(reader), as(plane.Kubeconfig)
		expect(t, command, []string{got.Stdout, got.Stderr}, []string{want.Stdout, want.Stderr})
		expect(t, "whether "+command+" answers", got.Stdout != "", true)
	}
}

// The test stands in for the kubelet: a pod is Ready only if the exporter accepts the config that it mounts.
func TestABadConfigFailsTheUpgrade(t *testing.T) {
	t.Parallel()
	plane := testenv.StartControlPlane(t)
	plane.StartControllers(t, "deployment-controller", "replicaset-controller")
	plane.Kubectl(t, "create", "namespace", name)
	h, binary, pods := helm{plane.Kubeconfig, name}, testenv.Build(t, name), plane.Client.CoreV1().Pods(name)
	upgrade := func(values string, podCount int, timeout string) testenv.Result {
		h.upgradeOrInstall(t, values)
		var list *corev1.PodList
		testenv.Eventually(t, time.Minute, func() (err error) {
			if list, err = pods.List(t.Context(), metav1.ListOptions{}); err == nil && len(list.Items) != podCount {
				return fmt.Errorf("there are %d pods", len(list.Items))
			}
			return err
		})
		config := plane.Kubectl(t, "get", "configmap/mine-"+name, "--namespace="+name, `--output=jsonpath={.data.config\.yaml}`)
		starts := testenv.Run(t, "", binary, "report", "--demo", "--config.file="+testenv.WriteFile(t, "config.yaml", config))
		for _, pod := range list.Items {
			if starts.ExitCode == 0 {
				pod.Status = corev1.PodStatus{
					Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
				}
				_, err := pods.UpdateStatus(t.Context(), &pod, metav1.UpdateOptions{})
				testenv.Must(t, err)
			}
		}
		return h.try(t, chartWith(t, values, "upgrade", "--reset-values", "--wait", "--timeout="+timeout, "mine")...)
	}
	upgrade(switches["config"], 1, "1m").OK(t)
	failed := upgrade("config: {clases: []}", 2, "3s")
	if failed.ExitCode == 0 || !strings.Contains(failed.Stderr, "not ready") {
		t.Errorf("with a misspelt key: exit code %d and %q", failed.ExitCode, failed.Stderr)
	}
	ready := plane.Kubectl(t, "get", "deployment/mine-"+name, "--namespace="+name, "--output=jsonpath={.status.readyReplicas}")
	expect(t, "the pods that still serve", ready, "1")
}
