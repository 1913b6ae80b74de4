package testenv

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// AdminToken authenticates a member of system:masters.
const AdminToken = "admin-token"

// ServiceAddress is where pods look for the API server.
const ServiceAddress = "10.0.0.1"

// ControlPlane is a real etcd and kube-apiserver with RBAC on. No kubelet or
// controller runs, so tests write node and pod status themselves.
type ControlPlane struct {
	// Authority signed the server's certificate, and is trusted for clients and the aggregation layer.
	Authority  Certificate
	Config     *rest.Config
	Client     kubernetes.Interface
	Kubeconfig string
	APIServer  *Process
	// Etcd is the URL at which it takes clients.
	Etcd string
}

// StartControlPlane starts one; flags are added to kube-apiserver's.
func StartControlPlane(t testing.TB, flags ...string) *ControlPlane {
	t.Helper()
	withoutKubelets := []string{"--disable-admission-plugins=ServiceAccount"}
	return StartControlPlaneWith(t, NewAuthority(t), append(withoutKubelets, flags...)...)
}

// StartControlPlaneWith starts one whose pods get their ServiceAccounts' tokens, as pods that really run need.
func StartControlPlaneWith(t testing.TB, authority Certificate, flags ...string) *ControlPlane {
	t.Helper()
	etcd, peer, address := "http://"+FreeAddress(t), "http://"+FreeAddress(t), FreeAddress(t)
	Start(t, Tool(t, "etcd"), "--data-dir="+t.TempDir(), "--unsafe-no-fsync", "--log-level=error",
		"--quota-backend-bytes=8589934592", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	WaitForURL(t, etcd+"/health")

	c := &ControlPlane{Authority: authority, Etcd: etcd}
	serving := c.Authority.Issue(t, "kube-apiserver", net.ParseIP(ServiceAddress))
	frontProxy := c.Authority.Issue(t, "front-proxy")
	c.APIServer = Start(t, Tool(t, "kube-apiserver"), append([]string{
		"--etcd-servers=" + etcd, "--bind-address=127.0.0.1", "--secure-port=" + Port(address),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--tls-cert-file=" + serving.CertFile, "--tls-private-key-file=" + serving.KeyFile,
		"--client-ca-file=" + c.Authority.CertFile, "--authorization-mode=RBAC",
		"--token-auth-file=" + WriteFile(t, "tokens.csv", AdminToken+",admin,admin,system:masters\n"),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + serving.KeyFile, "--service-account-signing-key-file=" + serving.KeyFile,
		"--disable-admission-plugins=TaintNodesByCondition",
		"--requestheader-client-ca-file=" + c.Authority.CertFile, "--requestheader-allowed-names=front-proxy",
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=" + frontProxy.CertFile, "--proxy-client-key-file=" + frontProxy.KeyFile,
	}, flags...)...)

	c.Config = &rest.Config{
		Host:           "https://" + address,
		BearerToken:    AdminToken,
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	}
	c.Config.CAFile = c.Authority.CertFile
	client, err := kubernetes.NewForConfig(c.Config)
	Must(t, err)
	c.Client, c.Kubeconfig = client, c.KubeconfigFor(t, AdminToken)
	c.WaitUntilReady(t)
	return c
}

// WaitUntilReady waits for the API server, as after a restart.
func (c *ControlPlane) WaitUntilReady(t testing.TB) {
	t.Helper()
	for _, path := range []string{"/readyz", "/api/v1/namespaces/default"} {
		Eventually(t, 3*time.Minute, func() error { return c.get(t, path) })
	}
}

func (c *ControlPlane) get(t testing.TB, path string) error {
	return c.Client.CoreV1().RESTClient().Get().AbsPath(path).Do(t.Context()).Error()
}

// KubeconfigFor writes a kubeconfig that holds this token and nothing more.
func (c *ControlPlane) KubeconfigFor(t testing.TB, token string) string {
	t.Helper()
	return WriteKubeconfig(t, c.Config.Host, c.Authority.CertFile, "token: "+token)
}

// WriteKubeconfig writes a kubeconfig for a server; credential is one YAML field of its user.
func WriteKubeconfig(t testing.TB, server, caFile, credential string) string {
	t.Helper()
	return WriteFile(t, "kubeconfig", fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {%s}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
`, server, caFile, credential))
}

// TryKubectl runs the real kubectl as the administrator.
func (c *ControlPlane) TryKubectl(t testing.TB, stdin string, args ...string) Result {
	t.Helper()
	return Run(
		t,
		stdin,
		Tool(t, "kubectl"),
		append([]string{"--kubeconfig=" + c.Kubeconfig, "--cache-dir="}, args...)...)
}

// Kubectl is TryKubectl for a call that must succeed; it returns the standard output.
func (c *ControlPlane) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	return c.TryKubectl(t, "", args...).OK(t)
}

// Apply applies manifests with kubectl.
func (c *ControlPlane) Apply(t testing.TB, manifests string) {
	t.Helper()
	c.TryKubectl(t, manifests, "apply", "-f", "-").OK(t)
}

// Token issues a token for a ServiceAccount that exists.
func (c *ControlPlane) Token(t testing.TB, namespace, serviceAccount string) string {
	t.Helper()
	return strings.TrimSpace(c.Kubectl(t, "create", "token", "-n", namespace, serviceAccount))
}

// StartScheduler starts the real kube-scheduler.
func (c *ControlPlane) StartScheduler(t testing.TB, flags ...string) *Process {
	t.Helper()
	return c.startComponent(t, "kube-scheduler", flags...)
}

// StartControllers starts the real kube-controller-manager with only the named controllers.
func (c *ControlPlane) StartControllers(t testing.TB, controllers ...string) *Process {
	t.Helper()
	return c.StartControllersWith(t, nil, controllers...)
}

// StartControllersWith is StartControllers with more flags.
func (c *ControlPlane) StartControllersWith(t testing.TB, flags []string, controllers ...string) *Process {
	t.Helper()
	named := []string{"--controllers=" + strings.Join(controllers, ",")}
	return c.startComponent(t, "kube-controller-manager", append(named, flags...)...)
}

func (c *ControlPlane) startComponent(t testing.TB, name string, flags ...string) *Process {
	t.Helper()
	return Start(t, Tool(t, name), append([]string{"--kubeconfig=" + c.Kubeconfig, "--leader-elect=false",
		"--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500"}, flags...)...)
}
