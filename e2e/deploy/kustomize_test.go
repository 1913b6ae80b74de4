//go:build e2e

// Package deploy_test checks the chart and the kustomizations against a real API server and Prometheus.
package deploy_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// name is that of the namespace, and of each of the base's objects.
const name = "capacity-exporter"

func inCheckout(path string) string { return filepath.Join(testenv.Root(), path) }

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	testenv.Must(t, err)
	return string(data)
}

// documented is the YAML example in docs/deploy.md or docs/observer.md that holds this text.
func documented(t *testing.T, text string) string {
	t.Helper()
	docs := read(t, inCheckout("docs/deploy.md")) + read(t, inCheckout("docs/observer.md"))
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(docs, -1) {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	t.Fatalf("the docs have no example with %q", text)
	return ""
}

const userConfig = "version: 1\nclasses: [{name: small, cpu: 1, memory: 1Gi}]\n"

// overlay writes a kustomization as if in deploy/kustomize/overlays/mine, beside a config.yaml.
func overlay(t *testing.T, kustomization string) (dir string) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(filepath.Dir(testenv.WriteFile(t, "config.yaml", userConfig)))
	testenv.Must(t, err)
	up, err := filepath.Rel(dir, inCheckout("deploy/kustomize"))
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(strings.ReplaceAll(kustomization, "../..", up)), 0o600))
	return dir
}

func withComponents(t *testing.T, components ...string) (dir string) {
	t.Helper()
	return overlay(t, "resources: [../../base]\ncomponents: [../../components/"+strings.Join(components, ", ../../components/")+"]\n")
}

func kustomize(t *testing.T, dir string) (manifests string) {
	t.Helper()
	built := testenv.Run(t, "", testenv.Tool(t, "kubectl"), "kustomize", dir)
	expect(t, "kustomize's warnings", built.Stderr, "")
	return built.OK(t)
}

// render returns the objects of a kind that a kustomization makes.
func render[T any](t *testing.T, dir, kind string) []T {
	t.Helper()
	return objectsOf[T](t, kustomize(t, dir), kind)
}

func objectsOf[T any](t *testing.T, manifests, kind string) (objects []T) {
	t.Helper()
	for _, document := range documentsOf(t, manifests) {
		if document.GetKind() == kind {
			var object T
			testenv.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(document.Object, &object))
			objects = append(objects, object)
		}
	}
	return objects
}

func documentsOf(t *testing.T, manifests string) (documents []unstructured.Unstructured) {
	t.Helper()
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		var document unstructured.Unstructured
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents
		}
		testenv.Must(t, err)
		if document.Object != nil {
			documents = append(documents, document)
		}
	}
}

// installOperatorCRDs takes them from the operator's own module.
func installOperatorCRDs(t *testing.T, plane *testenv.ControlPlane) {
	t.Helper()
	var module struct{ Dir, Sum string }
	download := testenv.Run(t, "", "go", "-C", t.TempDir(), "mod", "download", "-json", "github.com/prometheus-operator/prometheus-operator@v0.92.1")
	testenv.Must(t, json.Unmarshal([]byte(download.OK(t)), &module))
	expect(t, "the module's checksum", module.Sum, "h1:rHWuFo6SVya4FBSCNg2DCzyc4xAv54zk3eDTzp5mQZc=")
	for _, resource := range []string{"servicemonitors", "prometheusrules"} {
		file := filepath.Join(module.Dir, "example/prometheus-operator-crd/monitoring.coreos.com_"+resource+".yaml")
		plane.Kubectl(t, "create", "-f", file)
		plane.Kubectl(t, "wait", "--for=condition=Established", "--timeout=2m", "-f", file)
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
