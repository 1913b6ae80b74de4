package testenv

import (
	"fmt"
	"testing"
	"time"
)

// StartMetricsServer starts the real metrics-server behind the aggregation layer. It scrapes
// the nodes given to StartKubelet every 10 s, and has a reading after the second time.
func (c *ControlPlane) StartMetricsServer(t testing.TB) *Process {
	t.Helper()
	port, serving := Port(FreeAddress(t)), c.Authority.Issue(t, "metrics-server")
	// It reads the aggregation layer's settings from here when it starts.
	Eventually(t, time.Minute, func() error {
		return c.get(t, "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication")
	})
	process := Start(
		t,
		Tool(t, "metrics-server"),
		"--kubeconfig="+c.Kubeconfig,
		"--authentication-kubeconfig="+c.Kubeconfig,
		"--authorization-kubeconfig="+c.Kubeconfig,
		"--bind-address=127.0.0.1",
		"--secure-port="+port,
		"--tls-cert-file="+serving.CertFile,
		"--tls-private-key-file="+serving.KeyFile,
		"--metric-resolution=10s",
		"--kubelet-request-timeout=9s",
		"--kubelet-use-node-status-port",
		"--kubelet-preferred-address-types=InternalIP",
		"--kubelet-certificate-authority="+c.Authority.CertFile,
	)
	c.AggregateMetrics(t, port)
	return process
}

// AggregateMetrics routes metrics.k8s.io to a loopback port, and waits until it answers.
func (c *ControlPlane) AggregateMetrics(t testing.TB, port string) {
	t.Helper()
	c.Apply(t, fmt.Sprintf(`apiVersion: v1
kind: Service
metadata: {name: metrics-server, namespace: kube-system}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: metrics-server, namespace: kube-system, port: %s}
`, port))
	Eventually(t, 3*time.Minute, func() error { return c.get(t, "/apis/metrics.k8s.io/v1beta1/nodes") })
}
