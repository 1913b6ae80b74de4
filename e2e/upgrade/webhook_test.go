//go:build e2e

package upgrade_test

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// sidecarCPU is what each injector adds to a pod, in millicores.
const sidecarCPU = 300

// injector is a namespace's label, and the patch that the webhook then makes.
type injector struct{ label, patch string }

func injectors() []injector {
	container := func(name, more string) string {
		return fmt.Sprintf(`{"name": %q, "image": "example", %s"resources": {"requests": {"cpu": "%dm"}}}`,
			name, more, sidecarCPU)
	}
	appended := func(name string) string {
		return `[{"op": "add", "path": "/spec/containers/-", "value": ` + container(name, "") + `}]`
	}
	native := container("istio-proxy", `"restartPolicy": "Always", `)
	return []injector{
		{"istio-injection", appended("istio-proxy")},
		{"istio.io/rev", `[{"op": "add", "path": "/spec/initContainers", "value": [` + native + `]}]`},
		// Nothing but its work gives this one away.
		{"example.com/logging", appended("log-shipper")},
	}
}

// startWebhook serves the injectors, and returns once the API server calls them.
func startWebhook(t *testing.T, c *testenv.ControlPlane) {
	mux := http.NewServeMux()
	server := httptest.NewUnstartedServer(mux)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{c.Authority.Issue(t, "webhook").TLS}}
	server.StartTLS()
	t.Cleanup(server.Close)
	authority, err := os.ReadFile(c.Authority.CertFile)
	testenv.Must(t, err)

	var hooks []string
	for i, inject := range injectors() {
		mux.HandleFunc(fmt.Sprint("/", i), func(w http.ResponseWriter, r *http.Request) {
			var review admissionv1.AdmissionReview
			if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
				http.Error(w, "not an AdmissionReview", http.StatusBadRequest)
				return
			}
			review.Request, review.Response = nil, &admissionv1.AdmissionResponse{
				UID: review.Request.UID, Allowed: true,
				Patch: []byte(inject.patch), PatchType: new(admissionv1.PatchTypeJSONPatch),
			}
			_ = json.NewEncoder(w).Encode(review)
		})
		hooks = append(hooks, fmt.Sprintf(`{name: hook-%d.example.com, clientConfig: {url: "%s/%[1]d", caBundle: %[3]s},
  namespaceSelector: {matchLabels: {%s: enabled}}, sideEffects: None, admissionReviewVersions: [v1],
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}`,
			i, server.URL, base64.StdEncoding.EncodeToString(authority), inject.label))
	}
	c.Apply(t, "---\n{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, "+
		"metadata: {name: sidecars}, webhooks: ["+strings.Join(hooks, ", ")+"]}\n"+namespace("probe", injectors()[0].label))
	testenv.Eventually(t, time.Minute, func() error {
		probe, dryRun := fixture.Pod("probe/probe", "", "", ""), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
		probe.Spec.Containers, probe.Status = []corev1.Container{{Name: "main", Image: "example"}}, corev1.PodStatus{}
		pod, err := c.Client.CoreV1().Pods("probe").Create(t.Context(), probe, dryRun)
		if err == nil && len(pod.Spec.Containers) == 1 {
			return fmt.Errorf("%s has no sidecar yet", pod.Name)
		}
		return err
	})
}

func namespace(name, enabled string) string {
	if enabled != "" {
		enabled += ": enabled"
	}
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}\n", name, enabled)
}

// newInjectedUpgrade has two nodes, each with one pod that requests 1 core with its sidecar. What is left of a node,
// or of the quota, is too little for a new pod, enough only without its sidecar, or enough.
func newInjectedUpgrade(seed int) upgrade {
	r := rand.New(rand.NewPCG(uint64(seed), 2))
	const own = 1000 - sidecarCPU
	u := upgrade{name: fmt.Sprint("mesh-", seed), podsBefore: 2, pods: 2, oldCPU: own, newCPU: own}
	spare, limitsByQuota := pick(r, 500, 800, 800, 1000, 1200), r.IntN(4) == 0
	u.setup = namespace(u.name, injectors()[seed%3].label)
	if u.isTight = spare == 800; limitsByQuota {
		u.setup, spare = u.setup+quota(u.name, fmt.Sprint(2000+spare, "m")), 3000
	}
	for i, cpu := range []int{1000 + spare, 1000} {
		size := fmt.Sprintf("cpu=%dm memory=4Gi pods=20", cpu)
		u.nodes = append(u.nodes, fixture.Node(fmt.Sprint(u.name, "-", i), "case="+u.name, size, ""))
	}
	kind := pick(r, "Deployment", "StatefulSet")
	write := func(kind, fields string, cpu int) string { return fmt.Sprintf(workload, kind, u.name, fields, cpu) }
	u.before = write(kind, "replicas: 2,", own)
	switch seed / 3 % 3 {
	case 0: // it grows
		u.pods, u.after = 3, write(kind, "replicas: 3,", own)
	case 1: // it rolls, with a surge
		const fields = "replicas: 2, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}},"
		u.newCPU = own - 10
		u.before, u.after = write("Deployment", fields, own), write("Deployment", fields, u.newCPU)
	default: // another joins it
		u.pods, u.after = 3, strings.ReplaceAll(write(kind, "replicas: 1,", own), "web", "api")
	}
	return u
}
