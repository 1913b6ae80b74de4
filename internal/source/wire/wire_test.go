package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/activity"
)

// The oracle throughout is Kubernetes' generated decoder, followed by the code that reads whole objects.

// allFacts reads a pod as a state with every option on does.
var allFacts = state.New(state.Options{Purposes: kube.ForEverything, TeamLabel: "Deployment"}, config.Config{}).FactsOf

func marshal(t testing.TB, message interface{ Marshal() ([]byte, error) }) []byte {
	t.Helper()
	data, err := message.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func marshalJSON(t testing.TB, pod *corev1.Pod) []byte {
	t.Helper()
	data, err := json.Marshal(pod)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decodeJSON(text []byte) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	return pod, jsonv2.Unmarshal(text, pod, jsontext.AllowInvalidUTF8(true))
}

func wantSameFacts(t *testing.T, got *kube.ReducedPod, whole *corev1.Pod) {
	t.Helper()
	if want := allFacts(whole); !equality.Semantic.DeepEqual(want, got.Facts()) {
		t.Fatalf("the facts differ, so a rule reads what fields.go leaves out (-whole +reduced):\n%s",
			cmp.Diff(want, got.Facts(), cmpopts.EquateEmpty()))
	}
	if got.ResourceVersion != whole.ResourceVersion {
		t.Fatalf("the resource version is %q, want %q", got.ResourceVersion, whole.ResourceVersion)
	}
}

// replicas yields random pods, each followed by some that differ only in what tells replicas apart.
func replicas(t *testing.T, yield func(*corev1.Pod)) {
	f := newFiller(t)
	for range 250 {
		pod := fill[corev1.Pod](f)
		for _, podName := range []string{"a", "web", "b"} {
			pod.Name, pod.Namespace = podName, "of-"+podName
			pod.Spec.NodeName, pod.ResourceVersion = "under-"+podName, fmt.Sprint(f.Int())
			pod.CreationTimestamp = *fill[metav1.Time](f)
			yield(pod)
		}
	}
}

func TestAPodHasTheFactsThatItsWholeObjectHas(t *testing.T) {
	fromProtobuf, fromJSON := &Reader{FactsOf: allFacts}, &Reader{FactsOf: allFacts}
	var pods, read int
	replicas(t, func(pod *corev1.Pod) {
		pods++
		data, text := marshal(t, pod), marshalJSON(t, pod)
		got, ok := fromProtobuf.Pod(data)
		gotJSON, outcome := fromJSON.PodJSON(append(text, ",{}"...), decodeJSON)
		if !ok && outcome == Declined && !allFacts(pod).DaemonSet && bytes.Contains(data, []byte("DaemonSet")) {
			return // it only seems to be a DaemonSet's
		}
		if !ok && outcome == Declined && kube.NeedsMounts(pod) {
			return
		}
		if !ok || outcome != Read {
			t.Fatalf("declined (%v, %v): %s", ok, outcome, text)
		}
		read++
		whole, err := decodeProtobuf(data)
		wholeJSON, errJSON := decodeJSON(text)
		if err != nil || errJSON != nil || gotJSON.Length != len(text) {
			t.Fatalf("%v, %v; took %d of %d bytes", err, errJSON, gotJSON.Length, len(text))
		}
		wantSameFacts(t, got, whole)
		wantSameFacts(t, gotJSON.ReducedPod, wholeJSON)
	})
	if read < pods/3 {
		t.Errorf("only %d of %d pods were read", read, pods)
	}
}

func TestAPodReadForItsSumsHasThoseOfItsWholeObject(t *testing.T) {
	always := func() bool { return true }
	fromProtobuf, fromJSON := &Reader{FactsOf: kube.FactsOf, NeedsOnlySums: always}, &Reader{FactsOf: kube.FactsOf, NeedsOnlySums: always}
	replicas(t, func(pod *corev1.Pod) {
		data, text := marshal(t, pod), marshalJSON(t, pod)
		got, ok := fromProtobuf.Pod(data)
		gotJSON, outcome := fromJSON.PodJSON(text, decodeJSON)
		whole, err := decodeProtobuf(data)
		wholeJSON, errJSON := decodeJSON(text)
		if !ok || outcome != Read || err != nil || errJSON != nil {
			t.Fatalf("%v, %v, %v, %v: %s", ok, outcome, err, errJSON, text)
		}
		for reduced, whole := range map[*kube.ReducedPod]*corev1.Pod{got: whole, gotJSON.ReducedPod: wholeJSON} {
			want := kube.FactsOf(whole)
			want.Details = nil
			if diff := cmp.Diff(want, reduced.Facts(), cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("a sum rests on what sumsRules leave out (-whole +reduced):\n%s", diff)
			}
		}
	})
}

func TestWorkloadsThatDifferOnlyInNamesHaveOneShapeOfSums(t *testing.T) {
	decoded, onlySums := 0, true
	r := &Reader{NeedsOnlySums: func() bool { return onlySums }, FactsOf: func(pod *corev1.Pod) *kube.PodFacts {
		decoded++
		return kube.FactsOf(pod)
	}}
	read := func(app string) *kube.PodFacts {
		pod := fixture.OwnedBy("StatefulSet", app, fixture.Pod("shop/"+app, "n", "cpu=1", ""))
		pod.Labels, pod.Spec.Containers[0].Name = map[string]string{"app": app}, app
		pod.Spec.Volumes = []corev1.Volume{kube.ClaimedVolume(app, app)}
		reduced, _ := r.Pod(marshal(t, pod))
		return reduced.Facts()
	}
	if read("a").Details != nil || read("b").Name != "b" || decoded != 1 {
		t.Errorf("%d shapes were decoded", decoded)
	}
	if onlySums = false; read("b").Details.Labels["app"] != "b" {
		t.Error("details are missing once they are needed")
	}
}

// A new fact must be kept in snapshots too, so this meets one even if no random value sets it off.
func TestPruningLeavesAllThatASnapshotKeeps(t *testing.T) {
	replicas(t, func(pod *corev1.Pod) {
		var p pruned
		_, ok := p.pruneProtobuf(podMessage, marshal(t, pod))
		shape, err := decodeProtobuf(p.kept)
		whole, _ := decodeProtobuf(marshal(t, pod))
		if !ok || err != nil {
			t.Fatal(ok, err)
		}
		shape.Namespace, shape.Name, shape.Spec.NodeName = pod.Namespace, pod.Name, pod.Spec.NodeName
		shape.CreationTimestamp = pod.CreationTimestamp
		if kube.NeedsMounts(whole) {
			return
		}
		// No fact of a bound pod comes from these.
		for i := range whole.Status.Conditions {
			whole.Status.Conditions[i].Message = ""
		}
		if want, got := kube.Pod.Trim(whole), kube.Pod.Trim(shape); !equality.Semantic.DeepEqual(want, got) {
			t.Fatalf("fields.go leaves out what is kept (-whole +pruned):\n%s", cmp.Diff(want, got))
		}
	})
}

// replica is a pod as a cluster has it: all that the kubelet and the API server add differs from its fellows'.
func replica(ownerKind string, i int) *corev1.Pod {
	unique, at := fmt.Sprint("x", i), metav1.NewTime(time.Unix(int64(1e9+i), 0))
	pod := fixture.Pod("shop/web-"+unique, "node-"+unique, "cpu=1 memory=1Gi", "memory=1Gi")
	fixture.OwnedBy(ownerKind, "web", pod)
	pod.CreationTimestamp, pod.ResourceVersion = at, fmt.Sprint(1e6+i)
	pod.Annotations = map[string]string{"cni.projectcalico.org/podIP": unique}
	token := corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}
	pod.Spec.Volumes = []corev1.Volume{{Name: "kube-api-access-" + unique, VolumeSource: token}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "kube-api-access-" + unique}}
	pod.Status.PodIP, pod.Status.StartTime = unique, &at
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: "True", LastTransitionTime: at}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: pod.Spec.Containers[0].Name, ContainerID: unique, RestartCount: int32(i),
		State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at}},
	}}
	if ownerKind == "DaemonSet" {
		term := corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
			{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{pod.Spec.NodeName}},
		}}
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{term},
			},
		}}
	}
	return pod
}

func TestReplicasAreDecodedOnce(t *testing.T) {
	for _, ownerKind := range []string{"ReplicaSet", "DaemonSet"} {
		decoded := 0
		r := &Reader{FactsOf: func(pod *corev1.Pod) *kube.PodFacts {
			decoded++
			return kube.FactsOf(pod)
		}}
		for i := range 50 {
			_, ok := r.Pod(marshal(t, replica(ownerKind, i)))
			_, outcome := r.PodJSON(marshalJSON(t, replica(ownerKind, i)), decodeJSON)
			if !ok || outcome != Read {
				t.Fatalf("a pod of a %s was declined: %v, %v", ownerKind, ok, outcome)
			}
		}
		if decoded != 2 {
			t.Errorf("the pods of a %s were decoded %d times, want once for each encoding", ownerKind, decoded)
		}
		data := marshal(t, replica(ownerKind, 1))
		if allocations := testing.AllocsPerRun(10, func() { r.Pod(data) }); allocations > 3 {
			t.Errorf("%v allocations, want only the name, the node and the resource version", allocations)
		}
	}
}

func TestTheCachesStayBoundedWhenEveryPodDiffers(t *testing.T) {
	r := &Reader{FactsOf: kube.FactsOf}
	for i := range 8000 {
		pod := fixture.Pod(fmt.Sprintf("team-%040d/p", i), "n", fmt.Sprintf("cpu=%dm", i+1), "")
		got, ok := r.Pod(marshal(t, pod))
		if !ok || got.Facts().Requirements[0].Requested != int64(i+1) || got.Namespace != pod.Namespace {
			t.Fatalf("pod %d reads as %+v", i, got)
		}
	}
	held := 0
	for shape := range r.shapes.entries {
		held += len(shape) + entryBytes
	}
	if held > maxShapeBytes || len(r.words.entries)*entryBytes > maxWordBytes {
		t.Errorf("%d bytes of shapes and %d words are held", held, len(r.words.entries))
	}
}

func TestJSONThatEndsEarlyIsCutShort(t *testing.T) {
	text := []byte(`{"kind":"Pod", "metadata":{"name":"p","uid":"\u00e9\n"},"spec":{"nodeName":"n","x":[-1.5e+3,true,null]}}`)
	r := &Reader{FactsOf: kube.FactsOf}
	for length := range len(text) {
		if _, outcome := r.PodJSON(text[:length], decodeJSON); outcome != CutShort {
			t.Errorf("%s: the outcome is %d", text[:length], outcome)
		}
	}
	if pod, outcome := r.PodJSON(text, decodeJSON); outcome != Read || !pod.HasKind {
		t.Errorf("the whole pod reads as %+v, %d", pod, outcome)
	}
}

func checkNode(t *testing.T, data []byte) (read bool) {
	got, ok := new(Reader).Node(data)
	whole := &corev1.Node{}
	if !ok || whole.Unmarshal(data) != nil {
		return false
	}
	same := equality.Semantic.DeepEqual(kube.Node.Trim(whole), kube.Node.Trim(got))
	gotNode, wantNode := ledger.ShrinkNode(got), ledger.ShrinkNode(whole)
	same = same && gotNode.Labels.Equal(wantNode.Labels)
	gotNode.Labels, wantNode.Labels = nil, nil
	if !same || !reflect.DeepEqual(gotNode, wantNode) || got.ResourceVersion != whole.ResourceVersion {
		t.Fatalf("fields.go leaves out what is read of a node (-whole +pruned):\n%s", cmp.Diff(whole, got))
	}
	return true
}

func TestANodeKeepsAllThatIsReadAndAHeartbeatChangesNone(t *testing.T) {
	f, r, seed := newFiller(t), &Reader{}, maphash.MakeSeed()
	for range 200 {
		node := fill[corev1.Node](f)
		if !checkNode(t, marshal(t, node)) {
			t.Fatal("a node was declined")
		}
		before, _ := r.DigestNode(seed, marshal(t, node))
		node.ResourceVersion += "1"
		for i := range node.Status.Conditions {
			node.Status.Conditions[i].LastHeartbeatTime = metav1.Now()
		}
		beaten, _ := r.DigestNode(seed, marshal(t, node))
		node.Spec.Unschedulable = !node.Spec.Unschedulable
		changed, _ := r.DigestNode(seed, marshal(t, node))
		if beaten.Content != before.Content || changed.Content == before.Content || changed.Name != before.Name {
			t.Fatalf("the digests are %v, after a heartbeat %v, and after a cordon %v", before, beaten, changed)
		}
	}
}

func checkMetrics(t *testing.T, r *Reader, data []byte) (read bool) {
	ofNode, isOfNode := r.NodeMetrics(data)
	if whole := new(metricsv1beta1.NodeMetrics); isOfNode && whole.Unmarshal(data) == nil {
		ofNode.Namespace, ofNode.Name = "", string(ofNode.NameBytes)
		want, err := ledger.Reduce(whole)
		if err != nil || !reflect.DeepEqual(ledger.ReadingOf(ofNode), ledger.ReadingOf(want)) || ofNode.Window != whole.Window.Duration {
			t.Fatalf("got %+v, want %+v (%v)", ofNode, whole, err)
		}
		return true
	}
	got, ok := r.PodMetrics(data)
	whole := &metricsv1beta1.PodMetrics{}
	if !ok || whole.Unmarshal(data) != nil {
		return false
	}
	got.Name = string(got.NameBytes)
	want, err := ledger.Reduce(whole)
	if err != nil || !reflect.DeepEqual(ledger.ReadingOf(got), ledger.ReadingOf(want)) || got.Window != whole.Window.Duration ||
		!reflect.DeepEqual(activity.SampleOf(got), activity.SampleOf(want)) {
		t.Fatalf("got %+v, want %+v (%v)", got, whole, err)
	}
	return true
}

func TestUsageIsReadExactlyOrDeclined(t *testing.T) {
	f, r, read := newFiller(t), &Reader{}, 0
	for range 500 {
		metrics := fill[metricsv1beta1.PodMetrics](f)
		for _, container := range metrics.Containers {
			container.Usage["cpu"], container.Usage["memory"] = *fill[resource.Quantity](f), *fill[resource.Quantity](f)
		}
		if checkMetrics(t, r, marshal(t, metrics)) {
			read++
		}
		ofNode := fill[metricsv1beta1.NodeMetrics](f)
		ofNode.Usage["cpu"], ofNode.Usage["memory"] = *fill[resource.Quantity](f), *fill[resource.Quantity](f)
		checkMetrics(t, r, marshal(t, ofNode))
	}
	if read < 20 {
		t.Errorf("only %d readings were read", read)
	}
	for usage, wantRead := range map[string]bool{
		"cpu=0 memory=0": true, "cpu=123456789n memory=204800Ki": true, "cpu=1500u memory=3Gi": true,
		"cpu=2 memory=1001 example.com/gpu=1": true, "cpu=9223372036 memory=1": true,
		"cpu=9223372037 memory=1": false, "cpu=1 memory=8589934591Gi": true, "cpu=1 memory=9000000001Gi": false,
		"cpu=-1 memory=1": false, "cpu=1": false, "cpu=1 memory=1500m": false, "cpu=1 memory=1G": false,
	} {
		containers := []metricsv1beta1.ContainerMetrics{{Name: "c", Usage: fixture.Resources(usage)}}
		ofPod := checkMetrics(t, r, marshal(t, &metricsv1beta1.PodMetrics{Containers: containers}))
		ofNode := checkMetrics(t, r, marshal(t, &metricsv1beta1.NodeMetrics{Usage: containers[0].Usage}))
		if ofPod != wantRead || ofNode != wantRead {
			t.Errorf("%s: read is %v for a pod and %v for a node", usage, ofPod, ofNode)
		}
	}
}

// hugeExponent would keep the oracle's parser of quantities busy for minutes.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

func FuzzProtobuf(f *testing.F) {
	random := newFiller(f)
	for _, ownerKind := range []string{"ReplicaSet", "DaemonSet"} {
		f.Add(marshal(f, replica(ownerKind, 1)))
	}
	f.Add(marshal(f, fill[corev1.Pod](random)))
	f.Add(marshal(f, fixture.Node("n", "a=b", "cpu=1", "")))
	f.Add(marshal(f, fixture.NodeMetrics("n", "cpu=1 memory=1Ki", time.Unix(1e9, 0))))
	f.Add(marshal(f, &metricsv1beta1.PodMetrics{
		ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "b"}, Timestamp: metav1.Unix(1e9, 0),
		Window:     metav1.Duration{Duration: time.Second},
		Containers: []metricsv1beta1.ContainerMetrics{{Name: "c", Usage: fixture.Resources("cpu=12345n memory=7Ki")}},
	}))
	// One reader takes them all, so that a shape which two pods wrongly share shows too.
	r := &Reader{FactsOf: allFacts}
	f.Fuzz(func(t *testing.T, data []byte) {
		if hugeExponent.Match(data) {
			return
		}
		got, ok := r.Pod(data)
		if whole, err := decodeProtobuf(data); ok && err == nil {
			wantSameFacts(t, got, whole)
		}
		checkNode(t, data)
		checkMetrics(t, r, data)
		Event(data, kube.Pod)
	})
}

func FuzzJSON(f *testing.F) {
	for _, ownerKind := range []string{"ReplicaSet", "DaemonSet"} {
		f.Add(marshalJSON(f, replica(ownerKind, 1)))
	}
	f.Add([]byte(`{"kind":"Pod", "metadata":{"name":"p","uid":"\u00e9\n"},"spec":{"nodeName":"n","x":[-1.5e+3,true,null]}}`))
	r := &Reader{FactsOf: allFacts}
	f.Fuzz(func(t *testing.T, text []byte) {
		if hugeExponent.Match(text) {
			return
		}
		got, outcome := r.PodJSON(text, decodeJSON)
		if outcome != Read {
			return
		}
		text = text[:got.Length]
		if !json.Valid(text) {
			t.Fatalf("read %q, which is not JSON", text)
		}
		if whole, err := decodeJSON(bytes.Clone(text)); err == nil {
			wantSameFacts(t, got.ReducedPod, whole)
		}
	})
}

func BenchmarkPod(b *testing.B) {
	pod := replica("ReplicaSet", 1)
	for i := range 40 {
		variable := corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: strings.Repeat("x", 100)}
		pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, variable)
	}
	data, r := marshal(b, pod), &Reader{FactsOf: kube.FactsOf}
	b.Run("whole", func(b *testing.B) {
		for b.Loop() {
			whole, _ := decodeProtobuf(data)
			kube.FactsOf(whole)
		}
	})
	b.Run("new shape", func(b *testing.B) {
		for b.Loop() {
			clear(r.shapes.entries)
			r.Pod(data)
		}
	})
	b.Run("known shape", func(b *testing.B) {
		for b.Loop() {
			r.Pod(data)
		}
	})
}
