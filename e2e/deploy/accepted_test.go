//go:build e2e

package deploy_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

func TestTheAPIServerAcceptsEachKustomization(t *testing.T) {
	plane := testenv.StartControlPlane(t)
	installOperatorCRDs(t, plane)
	plane.Kubectl(t, "create", "namespace", "monitoring")

	accept := func(title, dir string) {
		t.Run(title, func(t *testing.T) {
			applied := plane.TryKubectl(t, "", "apply", "--validate=strict", "--warnings-as-errors", "-k", dir)
			applied.OK(t)
			deployments := render[appsv1.Deployment](t, dir, "Deployment")
			if len(deployments) == 0 {
				t.Fatal("no Deployment")
			}
			for _, deployment := range deployments {
				testenv.Must(t, admit(t, plane, deployment.Spec.Template.Spec))
			}
		})
	}
	accept("base", inCheckout("deploy/kustomize/base"))
	entries, err := os.ReadDir(inCheckout("deploy/kustomize/components"))
	testenv.Must(t, err)
	var all []string
	for _, entry := range entries {
		all = append(all, entry.Name())
		accept(entry.Name(), withComponents(t, entry.Name()))
	}
	accept("every component", withComponents(t, all...))
	accept("kube-prometheus-stack", inCheckout("deploy/kustomize/overlays/kube-prometheus-stack"))
	accept("the documented overlay", overlay(t, documented(t, "configMapGenerator")))
	accept("the observer's documented overlay", overlay(t, documented(t, "PROMETHEUS_URL")))
	accept("another namespace", overlay(t, documented(t, "namespace: monitoring")))

	t.Run("admission is restricted indeed", func(t *testing.T) {
		spec := render[appsv1.Deployment](t, inCheckout("deploy/kustomize/base"), "Deployment")[0].Spec.Template.Spec
		spec.SecurityContext.SeccompProfile = nil
		if err := admit(t, plane, spec); err == nil || !strings.Contains(err.Error(), `PodSecurity "restricted`) {
			t.Errorf("a pod with no seccomp profile got: %v", err)
		}
	})
}

// admit tries a pod in our namespace. It must name no user or group, which OpenShift would refuse.
func admit(t *testing.T, plane *testenv.ControlPlane, spec corev1.PodSpec) error {
	text, err := json.Marshal(spec)
	testenv.Must(t, err)
	expect(t, "a fixed user or group", regexp.MustCompile(`runAsUser|runAsGroup|fsGroup|supplementalGroups`).FindString(string(text)), "")
	_, err = plane.Client.CoreV1().Pods(name).Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "trial"}, Spec: spec},
		metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

// Kubernetes always pulls an image with no tag unless told otherwise, which would pass over one loaded into the node.
func TestALocalImageIsUsed(t *testing.T) {
	for _, deployment := range render[appsv1.Deployment](t, withComponents(t, "observer"), "Deployment") {
		for _, container := range deployment.Spec.Template.Spec.Containers {
			expect(t, "the pull policy of "+container.Name, container.ImagePullPolicy, corev1.PullIfNotPresent)
		}
	}
}

func TestAnotherNamespaceIsLeftAlone(t *testing.T) {
	dir := overlay(t, documented(t, "namespace: monitoring"))
	expect(t, "the Namespaces", len(render[corev1.Namespace](t, dir, "Namespace")), 0)
	expect(t, "the bound namespace", render[rbacv1.ClusterRoleBinding](t, dir, "ClusterRoleBinding")[0].Subjects[0].Namespace, "monitoring")
}

func TestTheStackOverlayNamesItsReleaseAndImage(t *testing.T) {
	dir := inCheckout("deploy/kustomize/overlays/kube-prometheus-stack")
	for _, kind := range []string{"ServiceMonitor", "PrometheusRule"} {
		expect(t, "the release of the "+kind, render[metav1.PartialObjectMetadata](t, dir, kind)[0].Labels["release"], "kube-prometheus-stack")
	}
	deployment := render[appsv1.Deployment](t, dir, "Deployment")[0]
	expect(t, "the image", deployment.Spec.Template.Spec.Containers[0].Image, "registry.example.com/capacity-exporter:dev")
	// A selector cannot change, so it must not hold a label that the user may have to correct.
	expect(t, "the selector", deployment.Spec.Selector.MatchLabels, map[string]string{"app.kubernetes.io/name": name})
}

func TestTheSidecarGetsEveryDashboard(t *testing.T) {
	files, err := filepath.Glob(inCheckout("dashboards/*.json"))
	testenv.Must(t, err)
	want, got := map[string]string{}, map[string]string{}
	for _, file := range files {
		want["capacity-"+filepath.Base(file)] = read(t, file)
	}
	for _, configMap := range render[corev1.ConfigMap](t, withComponents(t, "grafana-sidecar"), "ConfigMap") {
		if configMap.Labels["grafana_dashboard"] == "1" {
			maps.Copy(got, configMap.Data)
		}
	}
	expect(t, "the files", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	expect(t, "whether their content is unchanged", maps.Equal(got, want), true)
}
