//go:build e2e || bench

// Package observer_test runs capacity-observer against a real API server and Prometheus,
// with the component's own RBAC.
package observer_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

const (
	patience  = 2 * time.Minute
	namespace = "capacity-exporter"
	apiPath   = "/apis/arbiter.k8s.com.cn/v1alpha1/namespaces/default/observabilityindicants"
)

type cluster struct {
	*testenv.ControlPlane
	// serviceAccount is a kubeconfig with the component's permissions and no more.
	serviceAccount string
}

func component(elements ...string) string {
	return filepath.Join(append([]string{testenv.Root(), "deploy", "kustomize", "components", "observer"}, elements...)...)
}

func startCluster(t testing.TB) *cluster {
	t.Helper()
	c := &cluster{ControlPlane: testenv.StartControlPlane(t)}
	c.install(t)
	return c
}

// install applies the component as an overlay would, in a namespace that enforces the restricted standard.
func (c *cluster) install(t testing.TB) {
	t.Helper()
	c.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: `+namespace+`, labels: {
  pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}}}`)
	overlay := t.TempDir()
	relative, err := filepath.Rel(overlay, component())
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte("components: ["+relative+"]"), 0o600))
	result := c.TryKubectl(t, "", "apply", "-k", overlay)
	if result.OK(t); strings.Contains(result.Stderr, "PodSecurity") {
		t.Fatal(result.Stderr)
	}
	c.waitForCRD(t)
	c.serviceAccount = c.KubeconfigFor(t, c.Token(t, namespace, "capacity-observer"))
}

func (c *cluster) waitForCRD(t testing.TB) {
	t.Helper()
	testenv.Eventually(t, patience, func() error {
		if result := c.TryKubectl(t, "", "get", "obi"); result.ExitCode != 0 {
			return fmt.Errorf("%s", result.Stderr)
		}
		return nil
	})
}

func (c *cluster) addNode(t testing.TB, name string, labels map[string]string) {
	t.Helper()
	c.CreateNodes(t, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})
}

// socketPath is shorter than one under t.TempDir, which can pass the 104 bytes a socket's path may have.
func socketPath(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "obi")
	testenv.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "plugin.sock")
}

func startPlugin(t testing.TB, kind string, flags ...string) (*testenv.Process, string) {
	t.Helper()
	socket := socketPath(t)
	return testenv.Start(t, testenv.Build(t, "capacity-observer"), append([]string{"plugin", kind, "--endpoint=" + socket}, flags...)...), socket
}

// startPrometheus has a real Prometheus scrape a fixed page of metrics, and more targets.
func startPrometheus(t testing.TB, page string, more ...string) *testenv.Prometheus {
	t.Helper()
	exporter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprint(w, page)
	}))
	t.Cleanup(exporter.Close)
	targets := append([]string{exporter.Listener.Addr().String()}, more...)
	p := testenv.StartPrometheus(t, fmt.Sprintf(`scrape_configs: [{job_name: test, scrape_interval: 2s, static_configs: [{targets: ["%s"]}]}]`,
		strings.Join(targets, `", "`)), t.TempDir())
	testenv.Eventually(t, patience, func() error {
		up, err := p.Query("up == 1")
		if err == nil && len(up) != len(targets) {
			err = fmt.Errorf("only these targets are up: %v", up)
		}
		return err
	})
	return p
}

type observer struct {
	*testenv.Process
	url string
}

func (c *cluster) startObserver(t testing.TB, sockets []string, flags ...string) observer {
	t.Helper()
	address := testenv.FreeAddress(t)
	args := []string{"run", "--kubeconfig=" + c.serviceAccount, "--web.listen-address=" + address, "--leader-elect.namespace=" + namespace}
	for _, socket := range sockets {
		args = append(args, "--endpoint="+socket)
	}
	o := observer{testenv.Start(t, testenv.Build(t, "capacity-observer"), append(args, flags...)...), "http://" + address}
	testenv.WaitForURL(t, o.url+"/-/ready")
	return o
}

// samples returns the values of a metric's series that have these labels, given as name, value pairs.
func (o observer) samples(name string, labels ...string) ([]float64, error) {
	text, err := testenv.Get(o.url + "/metrics")
	if err != nil {
		return nil, err
	}
	decoder := expfmt.SampleDecoder{Dec: expfmt.NewDecoder(strings.NewReader(text), expfmt.NewFormat(expfmt.TypeTextPlain)), Opts: &expfmt.DecodeOptions{}}
	var values []float64
	for {
		var family model.Vector
		if decoder.Decode(&family) != nil {
			return values, nil //nolint:nilerr // The end of the page.
		}
		for _, sample := range family {
			matches := string(sample.Metric[model.MetricNameLabel]) == name
			for i := 0; i < len(labels); i += 2 {
				matches = matches && string(sample.Metric[model.LabelName(labels[i])]) == labels[i+1]
			}
			if matches {
				values = append(values, float64(sample.Value))
			}
		}
	}
}

// awaitSamples waits until the matching series print as want, such as "[1]" or "[]".
func (o observer) awaitSamples(t testing.TB, want, name string, labels ...string) {
	t.Helper()
	testenv.Eventually(t, patience, func() error {
		got, err := o.samples(name, labels...)
		if err == nil && fmt.Sprint(got) != want {
			err = fmt.Errorf("%s%v = %v, want %s", name, labels, got, want)
		}
		return err
	})
}
