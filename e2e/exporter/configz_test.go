//go:build e2e

package exporter

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const kubeletSettings = `{"kubeletconfig":{"kubeReserved":{"cpu":"100m","memory":"700Mi"},"systemReserved":{"cpu":"50m","memory":"200Mi"},"evictionHard":{"memory.available":"400Mi"}}}`

func TestTheSplitArrivesFromTheKubelet(t *testing.T) {
	t.Parallel()
	plane := testenv.StartControlPlane(t, "--kubelet-preferred-address-types=ExternalIP", "--egress-selector-config-file="+startTunnel(t))
	for name, answer := range map[string]http.HandlerFunc{
		"answers": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, kubeletSettings) },
		"refuses": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Forbidden", http.StatusForbidden) },
		"hangs":   func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		node := fixture.Node(name, "", "cpu=4 memory=8000Mi pods=9", "cpu=3850m memory=6700Mi")
		plane.StartKubelet(t, node, testenv.Usage{}).HandleConfigz(answer)
		node.Status.Addresses = append(node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: tunnelledAddress})
		plane.CreateNodes(t, node)
		plane.CreatePods(t, fixture.Pod("web/"+name, name, "cpu=1", ""))
	}
	part := func(s series, want float64, node, resource, name string) error {
		return s.has(want, "capacity_node_reserved_part{", `"`+node+`"`, `"`+resource+`"`, `part="`+name)
	}
	unsplit := func(s series, node string) error {
		return errors.Join(part(s, 1300*mi, node, "memory", "unexplained"), s.has(1, "capacity_node_requested{", `"`+node+`"`, `"cpu"`))
	}

	for mode, subresource := range map[string]string{"direct": "nodes/configz", "proxy": "nodes/proxy"} {
		t.Run(mode, func(t *testing.T) {
			flag := "--kubelet.configz=" + mode
			denied := serve(t, nil, plane.KubeconfigFor(t, grant(t, plane, "denied", readNodes, readPods)), flag)
			denied.until(t, func(s series) error {
				if !strings.Contains(denied.Output(), "403 Forbidden") {
					return errors.New("no refusal is logged yet")
				}
				return errors.Join(s.sourceIs(0, "kubelet_configz"), unsplit(s, "answers"))
			})
			wantText(t, denied.Output(), subresource)
			denied.equalsDump(t, plane)

			kubeconfig := plane.KubeconfigFor(t, grant(t, plane, mode, readNodes, readPods, `{apiGroups: [""], resources: [`+subresource+`], verbs: [get]}`))
			serve(t, nil, kubeconfig, flag).until(t, func(s series) error {
				return errors.Join(s.sourceIs(1, "kubelet_configz"), s.has(1, "capacity_node_reservation_info{", `"answers"`, `source="kubelet"`),
					part(s, 700*mi, "answers", "memory", "kube"), part(s, 200*mi, "answers", "memory", "system"), part(s, 400*mi, "answers", "memory", "eviction"),
					part(s, 0.1, "answers", "cpu", "kube"), part(s, 0.05, "answers", "cpu", "system"), s.lacks(`"answers"`, "unexplained"),
					unsplit(s, "refuses"), unsplit(s, "hangs"))
			})
			explained := testenv.Run(t, "", binary(t), "explain", "answers", "--kubeconfig", kubeconfig, flag).OK(t)
			wantText(t, explained, "700Mi", "200Mi", "400Mi", "kubelet")
		})
	}
}

// tunnelledAddress is from a range kept for documentation. The API server will not proxy to
// loopback, so it is given this address, and reaches it only through startTunnel.
const tunnelledAddress = "192.0.2.1"

// startTunnel carries the API server's connections to nodes to the same port on loopback, and returns its egress configuration.
func startTunnel(t *testing.T) string {
	socket := filepath.Join(t.TempDir(), "tunnel")
	listener, err := net.Listen("unix", socket)
	testenv.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go splice(connection)
		}
	}()
	return testenv.WriteFile(t, "egress.yaml", fmt.Sprintf(`apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections: [{name: cluster, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}}]
`, socket))
}

func splice(client net.Conn) {
	defer client.Close()
	request, err := http.ReadRequest(bufio.NewReader(client))
	if err != nil {
		return
	}
	kubelet, err := net.Dial("tcp", "127.0.0.1:"+testenv.Port(request.Host))
	if err != nil {
		return
	}
	defer kubelet.Close()
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(client, kubelet) }()
	_, _ = io.Copy(kubelet, client)
}
