package testenv

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// Usage is a steady rate of CPU and a working set. metrics-server derives the rate
// in floating point, so choose one that lies between two millicores.
type Usage struct{ NanoCores, Bytes int64 }

// Kubelet stands in for one node's /metrics/resource, /configz and /stats/summary.
type Kubelet struct {
	plane   *ControlPlane
	name    string
	started time.Time

	mu      sync.Mutex
	usage   Usage
	pods    map[string]Usage
	frozen  time.Time
	configz http.HandlerFunc
}

// StartKubelet serves for a node that is still to be created, and writes its address into the node.
func (c *ControlPlane) StartKubelet(t testing.TB, node *corev1.Node, usage Usage) *Kubelet {
	t.Helper()
	k := &Kubelet{
		plane:   c,
		name:    node.Name,
		started: time.Now().Add(-time.Hour),
		usage:   usage,
		pods:    map[string]Usage{},
		configz: http.NotFound,
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics/resource", k.serveMetrics)
	routes.HandleFunc("GET /configz", k.guarded("configz", k.serveConfigz))
	routes.HandleFunc("GET /stats/summary", k.guarded("stats", k.serveStats))
	server := httptest.NewUnstartedServer(routes)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{c.Authority.Issue(t, node.Name).TLS}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	address := server.Listener.Addr().(*net.TCPAddr)
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.IP.String()}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(address.Port)
	return k
}

// SetUsage changes the node's usage. metrics-server leaves out a node that reports none.
func (k *Kubelet) SetUsage(usage Usage) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.usage = usage
}

// SetPodUsage reports a pod with one container, main. metrics-server passes it on while the pod is Running.
func (k *Kubelet) SetPodUsage(namespace, name string, usage Usage) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.pods[fmt.Sprintf(`{container="main",namespace=%q,pod=%q}`, namespace, name)] = usage
}

// FreezeAt stops the kubelet's clock; the zero time lets it run again.
func (k *Kubelet) FreezeAt(moment time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.frozen = moment
}

// HandleConfigz sets the answer to a request for /configz that is allowed.
func (k *Kubelet) HandleConfigz(handler http.HandlerFunc) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.configz = handler
}

func (k *Kubelet) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := time.Now().UnixMilli()
	if !k.frozen.IsZero() {
		now = k.frozen.UnixMilli()
	}
	write := func(subject, labels string, usage Usage) {
		seconds := float64(now-k.started.UnixMilli()) / 1e3
		fmt.Fprintf(
			w,
			"%s_cpu_usage_seconds_total%s %.9f %d\n",
			subject,
			labels,
			seconds*float64(usage.NanoCores)/1e9,
			now,
		)
		fmt.Fprintf(w, "%s_memory_working_set_bytes%s %d %d\n", subject, labels, usage.Bytes, now)
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	write("node", "", k.usage)
	for labels, usage := range k.pods {
		write("container", labels, usage)
		fmt.Fprintf(w, "container_start_time_seconds%s %d %d\n", labels, k.started.Unix(), now)
	}
}

func (k *Kubelet) guarded(subresource string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The API server's proxy sends no token, and has done its own check.
		token, hasToken := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if hasToken && !k.allows(r, token, subresource) {
			http.Error(w, "Forbidden", http.StatusForbidden)
			return
		}
		handler(w, r)
	}
}

func (k *Kubelet) serveStats(w http.ResponseWriter, _ *http.Request) {
	k.mu.Lock()
	defer k.mu.Unlock()
	_ = json.NewEncoder(w).Encode(fixture.Stats(k.name, fmt.Sprint("pods=0 node=", k.usage.Bytes), time.Now()))
}

func (k *Kubelet) serveConfigz(w http.ResponseWriter, r *http.Request) {
	k.mu.Lock()
	handler := k.configz
	k.mu.Unlock()
	handler(w, r)
}

// allows asks the API server, as a kubelet does.
func (k *Kubelet) allows(r *http.Request, token, subresource string) bool {
	who, err := k.plane.Client.AuthenticationV1().TokenReviews().Create(r.Context(),
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil || !who.Status.Authenticated {
		return false
	}
	review, err := k.plane.Client.AuthorizationV1().
		SubjectAccessReviews().
		Create(r.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User:   who.Status.User.Username,
				Groups: who.Status.User.Groups,
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb:        "get",
					Resource:    "nodes",
					Subresource: subresource,
					Name:        k.name,
				},
			},
		}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed
}
