package injection

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// injector is a webhook that we know by name.
type injector struct {
	// domain is in the keys of all its labels and annotations.
	domain string
	// containers has the sidecar first. A name that ends in * stands for all that begin so.
	containers []string
	// podKeys and namespaceKeys are the labels or annotations that turn it on or off.
	podKeys, namespaceKeys []string
	// mayBeDefault marks one that can be set up to inject into pods that do not ask.
	mayBeDefault bool
	// sizeKeys are the annotations of the sidecar's cpu request, memory request, cpu limit and memory limit.
	sizeKeys [4]string
}

const (
	istioDomain = "istio.io"
	// openTelemetry begins the keys that add an init container, for each language but Go, which gets a sidecar.
	openTelemetry = "instrumentation.opentelemetry.io/inject-"
)

func prefixed(prefix string, names ...string) []string {
	for i := range names {
		names[i] = prefix + names[i]
	}
	return names
}

func sizeKeys(prefix string, names ...string) [4]string { return [4]string(prefixed(prefix, names...)) }

var languages = prefixed(openTelemetry, "java", "nodejs", "python", "dotnet", "go", "apache-httpd", "nginx")

var injectors = []injector{{
	domain: istioDomain, containers: []string{"istio-proxy", "istio-init", "istio-validation"}, mayBeDefault: true,
	podKeys:       []string{"sidecar.istio.io/inject", "istio.io/rev"},
	namespaceKeys: []string{"istio-injection", "istio.io/rev"},
	sizeKeys:      sizeKeys("sidecar.istio.io/proxy", "CPU", "Memory", "CPULimit", "MemoryLimit"),
}, {
	domain: "linkerd.io", containers: []string{"linkerd-proxy", "linkerd-init", "linkerd-network-validator"},
	podKeys: []string{"linkerd.io/inject"}, namespaceKeys: []string{"linkerd.io/inject"}, mayBeDefault: true,
	sizeKeys: sizeKeys("config.linkerd.io/proxy-", "cpu-request", "memory-request", "cpu-limit", "memory-limit"),
}, {
	domain: "kuma.io", containers: []string{"kuma-sidecar", "kuma-init", "kuma-validation"}, mayBeDefault: true,
	podKeys: []string{"kuma.io/sidecar-injection"}, namespaceKeys: []string{"kuma.io/sidecar-injection"},
}, {
	domain: "consul.hashicorp.com", containers: []string{"consul-dataplane*", "consul-connect-inject-init*"},
	podKeys: []string{"consul.hashicorp.com/connect-inject"}, mayBeDefault: true,
	sizeKeys: sizeKeys("consul.hashicorp.com/sidecar-proxy-",
		"cpu-request", "memory-request", "cpu-limit", "memory-limit"),
}, {
	domain: "vault.hashicorp.com", containers: []string{"vault-agent", "vault-agent-init"},
	podKeys:  []string{"vault.hashicorp.com/agent-inject"},
	sizeKeys: sizeKeys("vault.hashicorp.com/agent-", "requests-cpu", "requests-mem", "limits-cpu", "limits-mem"),
}, {
	domain: "dapr.io", containers: []string{"daprd"}, podKeys: []string{"dapr.io/enabled"},
	sizeKeys: sizeKeys("dapr.io/sidecar-", "cpu-request", "memory-request", "cpu-limit", "memory-limit"),
}, {
	domain: "gke-gcsfuse", containers: []string{"gke-gcsfuse-sidecar", "gke-gcsfuse-metadata-prefetch"},
	podKeys:  []string{"gke-gcsfuse/volumes"},
	sizeKeys: sizeKeys("gke-gcsfuse/", "cpu-request", "memory-request", "cpu-limit", "memory-limit"),
}, {
	domain: "sidecar.opentelemetry.io", containers: []string{"otc-container"},
	podKeys: []string{"sidecar.opentelemetry.io/inject"}, namespaceKeys: []string{"sidecar.opentelemetry.io/inject"},
}, {
	domain: "instrumentation.opentelemetry.io", podKeys: languages, namespaceKeys: languages,
	containers: []string{"opentelemetry-auto-instrumentation*", "otel-agent-*"},
}}

// addsNoContainer has the keys that read like an injector's, and add something else.
var addsNoContainer = []string{"elbv2.k8s.aws/pod-readiness-gate-inject"}

// IsCommon reports whether a container has a name that a well-known injector gives.
func IsCommon(container string) bool { return injectorOf(container) != nil }

func injectorOf(container string) *injector {
	for i := range injectors {
		if slices.ContainsFunc(injectors[i].containers, func(name string) bool {
			prefix, isOpen := strings.CutSuffix(name, "*")
			return name == container || isOpen && strings.HasPrefix(container, prefix)
		}) {
			return &injectors[i]
		}
	}
	return nil
}

// ask is a label or annotation that turns an injector on or off. The zero value says nothing.
type ask struct {
	key, value    string
	isOfNamespace bool
}

func (a ask) isOff() bool {
	return slices.Contains([]string{"false", "disabled", "off", "no", "0"}, strings.ToLower(a.value))
}

func (a ask) isOn() bool { return a.key != "" && !a.isOff() }

func findAsk(meta *metav1.ObjectMeta, keys []string, isOfNamespace bool) ask {
	for _, key := range keys {
		if value := cmp.Or(meta.Labels[key], meta.Annotations[key]); value != "" {
			return ask{key, value, isOfNamespace}
		}
	}
	return ask{}
}

// askOf lets the pod overrule its namespace, but for Istio's exceptions.
func (i *injector) askOf(pod *corev1.Pod, namespace *metav1.ObjectMeta) ask {
	ofNamespace := findAsk(namespace, i.namespaceKeys, true)
	if i.domain == istioDomain && (ofNamespace.isOff() || pod.Spec.HostNetwork) {
		return ask{key: i.podKeys[0], value: "false"}
	}
	return cmp.Or(findAsk(&pod.ObjectMeta, i.podKeys, false), ofNamespace)
}

// otherAsks finds the keys of injectors that we do not know: those that speak of injection, and are set to true.
func otherAsks(pod *corev1.Pod, namespace *metav1.ObjectMeta) (asks []ask) {
	keys := map[string]bool{}
	for _, entries := range []map[string]string{pod.Labels, pod.Annotations, namespace.Labels, namespace.Annotations} {
		for key := range entries {
			isItsOwn := func(i injector) bool {
				return strings.Contains(key, i.domain) || slices.Contains(i.namespaceKeys, key)
			}
			if kube.NamesInjection(key) && !slices.Contains(addsNoContainer, key) &&
				!slices.ContainsFunc(injectors, isItsOwn) {
				keys[key] = true
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		a := cmp.Or(findAsk(&pod.ObjectMeta, []string{key}, false), findAsk(namespace, []string{key}, true))
		if slices.Contains([]string{"true", "enabled", "yes", "on"}, strings.ToLower(a.value)) {
			asks = append(asks, a)
		}
	}
	return asks
}
