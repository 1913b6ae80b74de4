package placement

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

const hostname = corev1.LabelHostname

// nodeWith has room for so many pods of one core.
func nodeWith(name, labels string, cores int) *corev1.Node {
	return fixture.Node(name, hostname+"="+name+" "+labels, fmt.Sprintf("cpu=%d memory=64Gi pods=110", cores), "")
}

// podWith has these labels, and these YAML fields in its spec. It asks for one core unless it is bound.
func podWith(id, node, labels, spec string) *corev1.Pod {
	pod := fixture.Pod(id, node, "cpu=1", "")
	if node != "" {
		pod = fixture.Pod(id, node, "", "")
	}
	pod.Labels = fixture.Pairs(labels)
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &pod.Spec); err != nil {
		panic(err)
	}
	return pod
}

func spreadBy(key string, maxSkew int, more string) string {
	const format = "{topologyKey: %q, maxSkew: %d, whenUnsatisfiable: DoNotSchedule, " +
		"labelSelector: {matchLabels: {app: web}}, %s}"
	return fmt.Sprintf(format, key, maxSkew, more)
}

// termOn is the field podAffinity or podAntiAffinity, with one required term.
func termOn(field, key, app, more string) string {
	const format = "%s: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: %q, labelSelector: {matchLabels: {app: %q}}, %s}]}"
	return fmt.Sprintf(format, field, key, app, more)
}

func worldWith(t *testing.T, objects ...kube.Object) *World {
	t.Helper()
	return NewWorld(statetest.Dump(t, objects...))
}

func parsed(t *testing.T, object *corev1.Pod) *Pod {
	t.Helper()
	pod, err := NewPod(object)
	if err != nil {
		t.Fatal(err)
	}
	return pod
}
