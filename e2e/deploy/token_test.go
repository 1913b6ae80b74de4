//go:build e2e

package deploy_test

import (
	"fmt"
	"net/http"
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
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestTheServiceAccountIsEnoughAndNoMore(t *testing.T) {
	plane := testenv.StartControlPlane(t)
	node := fixture.Node("worker", "topology.kubernetes.io/zone=a", "cpu=4 memory=9Gi pods=110", "memory=8Gi")
	kubelet := plane.StartKubelet(t, node, testenv.Usage{NanoCores: 1e9, Bytes: 3 << 30})
	kubelet.SetPodUsage("shop", "web", testenv.Usage{NanoCores: 5e8, Bytes: 1 << 30})
	kubelet.HandleConfigz(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"kubeletconfig": {"kubeReserved": {"memory": "924Mi"}, "evictionHard": {"memory.available": "100Mi"}}}`)
	})
	plane.CreateNodes(t, node)
	plane.CreatePods(t, fixture.OwnedBy("ReplicaSet", "web", fixture.Pod("shop/web", "worker", "cpu=1 memory=2Gi", "")))
	plane.StartMetricsServer(t)

	granted := []string{
		"configmaps cluster-autoscaler-status list watch", "limitranges list watch", "namespaces list watch",
		"nodepools.karpenter.sh list watch",
		"nodes list watch", "nodes.metrics.k8s.io list", "pods list watch", "pods.metrics.k8s.io list",
		"priorityclasses.scheduling.k8s.io list watch", "resourceclaims.resource.k8s.io list watch",
		"resourcequotas list watch", "resourceslices.resource.k8s.io list watch",
	}
	t.Run("base", func(t *testing.T) {
		applyAndRun(t, plane, inCheckout("deploy/kustomize/base"),
			`capacity_node_requested_ratio{basis="allocatable",node="worker",pool="unpooled",resource="memory"} 0.25`,
			`capacity_node_usage{node="worker",pool="unpooled",resource="memory",unit="byte"} 3221225472`,
			`capacity_node_pod_usage{node="worker",pool="unpooled",resource="memory",unit="byte"} 1073741824`)
		expect(t, "the permissions", permissions(t, plane, name, name), granted)
	})
	t.Run("cluster-autoscaler's status", func(t *testing.T) {
		status := fixture.AutoscalerStatus(fixture.NodeGroup{Name: "aks-gpu-12345678-vmss", Max: 3})
		configMaps := plane.Client.CoreV1().ConfigMaps(status.Namespace)
		_, err := configMaps.Create(t.Context(), status, metav1.CreateOptions{})
		testenv.Must(t, err)
		applyAndRun(t, plane, inCheckout("deploy/kustomize/base"), `capacity_pool_addable_nodes{pool="gpu"} 3`,
			`capacity_exporter_source_up{source="cluster_autoscaler"} 1`)
		testenv.Must(t, configMaps.Delete(t.Context(), status.Name, metav1.DeleteOptions{}))
		all := plane.TryKubectl(t, "", "get", "configmaps", "-n", status.Namespace, "--as=system:serviceaccount:"+name+":"+name)
		expect(t, "whether the other ConfigMaps are forbidden", strings.Contains(all.Stderr, "Forbidden"), true)
	})
	t.Run("the documented overlay, with classes", func(t *testing.T) {
		applyAndRun(t, plane, overlay(t, documented(t, "configMapGenerator")), `capacity_class_fits{class="small",resource_pool="default"} 3`)
	})
	t.Run("kubelet-configz", func(t *testing.T) {
		applyAndRun(t, plane, withComponents(t, "kubelet-configz"),
			`capacity_node_reserved_part{node="worker",part="kube",pool="unpooled",resource="memory",unit="byte"} 968884224`)
		expect(t, "the permissions", permissions(t, plane, name, name), slices.Sorted(slices.Values(append(granted, "nodes/configz get"))))
	})
	t.Run("chart", func(t *testing.T) { testTheChartsServiceAccount(t, plane) })
	t.Run("reader", func(t *testing.T) { testTheReaderRole(t, plane) })
}

func applyAndRun(t *testing.T, plane *testenv.ControlPlane, dir string, lines ...string) {
	t.Helper()
	plane.Kubectl(t, "apply", "-k", dir)
	runPod(t, plane, kustomize(t, dir), lines...)
}

// runPod runs the exporter of installed manifests as its pod would. It waits until
// the probes pass, every source is up, and these lines are served.
func runPod(t *testing.T, plane *testenv.ControlPlane, manifests string, lines ...string) {
	t.Helper()
	deployment := objectsOf[appsv1.Deployment](t, manifests, "Deployment")[0]
	pod := deployment.Spec.Template.Spec
	container, config := pod.Containers[0], objectsOf[corev1.ConfigMap](t, manifests, "ConfigMap")[0]
	expect(t, "the mounted ConfigMap", pod.Volumes[0].ConfigMap.Name, config.Name)
	mounted := filepath.Dir(testenv.WriteFile(t, "config.yaml", config.Data["config.yaml"]))

	var args []string
	for _, arg := range container.Args {
		args = append(args, strings.Replace(arg, container.VolumeMounts[0].MountPath, mounted, 1))
	}
	binary, address := testenv.Build(t, name), testenv.FreeAddress(t)
	help := testenv.Run(t, "", "env", "KUBERNETES_SERVICE_HOST=127.0.0.1", binary, "serve", "--help").OK(t)
	if !strings.Contains(help, fmt.Sprint("--web.listen-address=:", container.Ports[0].ContainerPort)) {
		t.Errorf("the container's port is not the default one:\n%s", help)
	}
	testenv.Start(t, binary, append(args, "--web.listen-address="+address, "--usage.interval=2s",
		"--kubeconfig="+plane.KubeconfigFor(t, plane.Token(t, deployment.Namespace, pod.ServiceAccountName)))...)
	testenv.WaitForURL(t, "http://"+address+container.LivenessProbe.HTTPGet.Path)
	testenv.WaitForURL(t, "http://"+address+container.ReadinessProbe.HTTPGet.Path)

	down := regexp.MustCompile(`(?m)^capacity_exporter_source_up.* 0$`)
	testenv.Eventually(t, 2*time.Minute, func() error {
		scrape, err := testenv.Get("http://" + address + "/metrics")
		if err != nil {
			return err
		}
		for _, line := range lines {
			if !strings.Contains(scrape, line+"\n") {
				return fmt.Errorf("missing: %s", line)
			}
		}
		if sources := down.FindAllString(scrape, -1); sources != nil {
			return fmt.Errorf("down: %s", sources)
		}
		return nil
	})
}

// permissions lists what the API server lets a ServiceAccount do that it does not let any other.
func permissions(t *testing.T, plane *testenv.ControlPlane, namespace, account string) []string {
	t.Helper()
	of := func(account string) (rules []string) {
		table := plane.Kubectl(t, "auth", "can-i", "--list", "--no-headers", "-n", namespace,
			"--as=system:serviceaccount:"+namespace+":"+account)
		for row := range strings.Lines(strings.NewReplacer("[", "", "]", "").Replace(table)) {
			rules = append(rules, strings.Join(strings.Fields(row), " "))
		}
		return slices.Sorted(slices.Values(rules))
	}
	anyones := of("default")
	return slices.DeleteFunc(of(account), func(rule string) bool { return slices.Contains(anyones, rule) })
}
