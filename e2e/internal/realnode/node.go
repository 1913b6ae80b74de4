package realnode

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

const (
	// Name is the node's name.
	Name = "vm1"
	// Busybox is the one image that the node starts with. By default it sleeps.
	Busybox = "test.invalid/busybox:1"
)

// Node is a control plane with one real node, which has one CPU, about 1470Mi of memory and a 2Gi disk.
type Node struct {
	*testenv.ControlPlane
	machine
}

// Start returns once the node is Ready and metrics.k8s.io is served. settings is as for RestartKubelet.
// The node has a fixed address, so only one can run at a time.
func Start(t testing.TB, settings string) *Node {
	t.Helper()
	setUpNetwork(t)
	authority := testenv.NewAuthority(t)
	client := authority.Issue(t, "kube-apiserver")
	plane := testenv.StartControlPlaneWith(t, authority, "--kubelet-preferred-address-types=InternalIP",
		"--kubelet-client-certificate="+client.CertFile, "--kubelet-client-key="+client.KeyFile,
		"--kubelet-certificate-authority="+authority.CertFile)
	n := &Node{ControlPlane: plane, machine: boot(t, testenv.Port(strings.TrimPrefix(plane.Config.Host, "https://")))}
	plane.Kubectl(t, "create", "clusterrolebinding", "kubelet-client",
		"--clusterrole=system:kubelet-api-admin", "--user=kube-apiserver")
	plane.StartScheduler(t)
	plane.StartControllersWith(t, []string{"--root-ca-file=" + authority.CertFile},
		"serviceaccount", "root-ca-cert-publisher", "deployment", "replicaset", "job", "garbagecollector")
	plane.StartMetricsServer(t)

	n.waitFor(t, "true")
	t.Cleanup(func() {
		if t.Failed() {
			logs, err := n.run("tail -n 40 /var/log/kubelet.log; dmesg | tail", strings.NewReader(""), time.Minute)
			t.Logf("last output of the kubelet and the kernel:\n%s (%v)", logs, err)
		}
	})
	n.startContainerd(t)
	n.writeCredentials(t)
	n.RestartKubelet(t, settings)
	return n
}

func (n *Node) startContainerd(t testing.TB) {
	t.Helper()
	n.writeFile(t, "/etc/containerd/config.toml", `version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "`+Busybox+`"
disable_apparmor = true
`)
	n.writeFile(t, "/etc/cni/net.d/pods.conflist", `{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp",
"ipMasq": false, "ipam": {"type": "host-local", "subnet": "10.88.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}`)
	// There is no kube-proxy, so the node itself answers at the API server's Service.
	n.Shell(t, fmt.Sprintf(`hostname %s
echo 0123456789abcdef0123456789abcdef >/etc/machine-id
echo 127.0.0.1 localhost >/etc/hosts
echo root:x:0:0::/:/bin/sh >/etc/passwd
touch /etc/resolv.conf
ip address add %s/32 dev lo
nc -ll -p 443 -e nc %s 443 >/dev/null 2>&1 &
containerd >/var/log/containerd.log 2>&1 &`, Name, testenv.ServiceAddress, apiServerRelay))
	n.waitFor(t, "test -S /run/containerd/containerd.sock")
	n.Shell(t, "ctr -n k8s.io --connect-timeout 5m images import /busybox.tar")
}

func (n *Node) writeCredentials(t testing.TB) {
	t.Helper()
	serving := n.Authority.Issue(t, Name, net.ParseIP(address))
	server := "https://" + testenv.ServiceAddress
	for name, source := range map[string]string{
		"ca.crt": n.Authority.CertFile, "tls.crt": serving.CertFile, "tls.key": serving.KeyFile,
		"kubeconfig": testenv.WriteKubeconfig(t, server, "/etc/kubernetes/ca.crt", "token: "+testenv.AdminToken),
	} {
		content, err := os.ReadFile(source)
		testenv.Must(t, err)
		n.writeFile(t, "/etc/kubernetes/"+name, string(content))
	}
}

const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
makeIPTablesUtilChains: false
authentication: {x509: {clientCAFile: /etc/kubernetes/ca.crt}}
tlsCertFile: /etc/kubernetes/tls.crt
tlsPrivateKeyFile: /etc/kubernetes/tls.key
evictionPressureTransitionPeriod: 1s
volumeStatsAggPeriod: 20s
# No image can be pulled again, so none is collected until there is DiskPressure.
imageGCHighThresholdPercent: 100
`

// RestartKubelet starts it with these fields of a KubeletConfiguration, in YAML, and waits until it reports Ready.
func (n *Node) RestartKubelet(t testing.TB, settings string) {
	t.Helper()
	n.Shell(t, `[ -f /run/kubelet.pid ] || exit 0
kill -9 $(cat /run/kubelet.pid)
while [ -d /proc/$(cat /run/kubelet.pid) ]; do sleep 0.2; done`)
	// Any heartbeat that is later than this second is the new kubelet's.
	stopped := n.Now(t)
	n.writeFile(t, "/etc/kubernetes/kubelet.yaml", kubeletConfig+settings)
	// Each of its threads would otherwise weigh more than all the pods together, and starve them on a slow host.
	n.Shell(t, `sleep 1
renice -n 5 -p $$
kubelet --config=/etc/kubernetes/kubelet.yaml --kubeconfig=/etc/kubernetes/kubeconfig \
  --node-ip=`+address+` >>/var/log/kubelet.log 2>&1 &
echo $! >/run/kubelet.pid`)
	n.WaitForCondition(t, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue && c.LastHeartbeatTime.After(stopped)
	})
}

// Now is the time on the node, to the second. The kubelet's timestamps are by that clock.
func (n *Node) Now(t testing.TB) time.Time {
	t.Helper()
	var seconds int64
	_, err := fmt.Sscan(n.Shell(t, "date +%s"), &seconds)
	testenv.Must(t, err)
	return time.Unix(seconds, 0)
}

// WaitForCondition waits until one of the node's conditions matches.
func (n *Node) WaitForCondition(t testing.TB, matches func(corev1.NodeCondition) bool) {
	t.Helper()
	testenv.Eventually(t, Patience, func() error {
		node, err := n.Client.CoreV1().Nodes().Get(t.Context(), Name, metav1.GetOptions{})
		if err == nil && !slices.ContainsFunc(node.Status.Conditions, matches) {
			err = errors.New("the node's conditions are " + fmt.Sprint(node.Status.Conditions))
		}
		return err
	})
}

// FromKubelet gets one of the kubelet's paths, such as /stats/summary or /metrics/cadvisor.
func (n *Node) FromKubelet(t testing.TB, path string) ([]byte, error) {
	return n.Client.CoreV1().RESTClient().Get().RequestURI("/api/v1/nodes/" + Name + "/proxy" + path).DoRaw(t.Context())
}

// ScrapeConfig is an item of Prometheus' scrape_configs for the kubelet's cAdvisor.
func (n *Node) ScrapeConfig() string {
	return fmt.Sprintf(`{job_name: kubelet, scheme: https, metrics_path: /metrics/cadvisor,
  authorization: {credentials: %s}, tls_config: {ca_file: %q},
  static_configs: [{targets: ["%s:%s"], labels: {node: %s}}]}`,
		testenv.AdminToken, n.Authority.CertFile, address, kubeletPort, Name)
}
