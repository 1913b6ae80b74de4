package scheduler

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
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

func snapshotWith(t *testing.T, objects ...kube.Object) *Snapshot {
	t.Helper()
	return NewSnapshot(t.Context(), statetest.Dump(t, objects...))
}

func parsed(t *testing.T, object *corev1.Pod) *Pod {
	t.Helper()
	pod, err := NewPod(object)
	if err != nil {
		t.Fatal(err)
	}
	return pod
}

// fill places as many replicas as fit, up to a count.
func fill(s *Snapshot, pod *Pod, count int64) *Run {
	return (&Problem{Snapshot: s, Demands: []Demand{{Pod: pod, Count: count}}}).Schedule(Usual())
}

// booksLike is an empty node with the labels and size of another.
func booksLike(s *Snapshot, like int, name string) *ledger.NodeBooks {
	model := s.Nodes[like].NodeBooks
	return model.EmptyCopy(name, labels.Merge(model.Labels.Map(), labels.Set{hostname: name}))
}

// filterCase is a pod of one core in the namespace shop, and what a filter makes of it on the node a, which has 4.
type filterCase struct {
	// spec has YAML fields of the pod's spec.
	spec string
	// objects may have another node a.
	objects []kube.Object
	// room is for a node that takes the pod, and cause for one that does not.
	room  int64
	cause finding.Cause
}

func checkFilter(t *testing.T, cases map[string]filterCase) {
	t.Helper()
	for name, c := range cases {
		objects := c.objects
		if !slices.ContainsFunc(objects, func(o kube.Object) bool { return o.GetName() == "a" }) {
			objects = append(objects, nodeWith("a", "zone=x disk=ssd cores=4", 4))
		}
		cycle := snapshotWith(t, objects...).NewCycle(parsed(t, podWith("shop/web", "", "app=web", c.spec)))
		room, _ := cycle.Room(0)
		var cause finding.Cause
		for _, failure := range cycle.Failures(0) {
			room, cause = 0, cause+failure.Detail.Cause
		}
		if room != c.room || cause != c.cause || cycle.Allows(0) != (c.room > 0) || len(cycle.Gaps()) > 0 {
			t.Errorf("%s: room for %d, %q, %v; want %d, %q", name, room, cause, cycle.Gaps(), c.room, c.cause)
		}
	}
}

// with lays YAML fields over an object.
func with[T any](object *T, fields string) *T {
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), object); err != nil {
		panic(err)
	}
	return object
}

func all(objects ...kube.Object) []kube.Object { return objects }
