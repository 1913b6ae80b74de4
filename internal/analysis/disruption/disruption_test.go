package disruption_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
)

// scene is a cluster whose nodes are n1, n2 and so on, in the zones a, b and c in turn.
type scene []kube.Object

// fixedPool has nodes with so many cores, in the pool general, of which no autoscaler is known.
func fixedPool(cores ...int) scene {
	var s scene
	for i, size := range cores {
		s = append(s, st.Node(fmt.Sprint("n", i+1), "general", string(rune('a'+i%3)), size))
	}
	return withoutKarpenter(s)
}

func withoutKarpenter(objects []kube.Object) scene {
	for _, object := range objects {
		if node, isNode := object.(*corev1.Node); isNode {
			node.Labels["cloud.google.com/gke-nodepool"] = node.Labels[st.Pool]
			delete(node.Labels, st.Pool)
		}
	}
	return objects
}

func (s scene) and(objects ...kube.Object) scene { return slices.Concat(s, objects) }

// running adds a replica on each of some nodes.
func (s scene) running(app, cpu, spec, nodes string) scene {
	for i, node := range strings.Fields(nodes) {
		s = s.and(st.Pod(app, i, node, "cpu="+cpu, spec))
	}
	return s
}

func (s scene) guarded(spec string) scene {
	const app = "web"
	return s.and(st.Fill(&policyv1.PodDisruptionBudget{}, fmt.Sprintf(
		"metadata: {namespace: shop, name: %s%d}, spec: {selector: {matchLabels: {app: %[1]s}}, %[3]s}", app, len(s), spec)))
}

func (s scene) storing(kind, key, value string, mode corev1.PersistentVolumeAccessMode) scene {
	pod := fixture.OwnedBy(kind, "db", st.Pod("db", 0, "n1", "cpu=1", ""))
	return s.and(st.StorageKinds()...).and(st.Volume(pod, key, value, mode)...).and(pod)
}

func (s scene) autoscaled() scene {
	for _, object := range s {
		if node, isNode := object.(*corev1.Node); isNode {
			node.Labels[st.Pool] = "general"
		}
	}
	return s
}

// inBrief has what matters of an answer, in words that a case can state.
func inBrief(a *disruption.Answer) string {
	parts := []string{strings.TrimSpace(fmt.Sprintf("%s %d/%d %s", a.Verdict, a.Placed, a.Displaced, data.DisruptionOf(a).Doubt))}
	for _, w := range a.Workloads {
		part := fmt.Sprint(w.Name, " ", w.Obstacles[0].Reason)
		if w.FitsOnNewNodes != nil && !*w.FitsOnNewNodes {
			part += " incurable"
		}
		parts = append(parts, strings.TrimSpace(part+" "+w.PreemptsOn))
	}
	for _, nodes := range a.NodesNeeded {
		parts = append(parts, fmt.Sprintf("+%d %s %s", nodes.Count, nodes.Pool, nodes.Zone))
	}
	for _, budget := range slices.Concat(a.Budgets, a.PacingBudgets) {
		parts = append(parts, "budget "+string(budget.Cause))
	}
	for _, pod := range slices.Concat(a.Lost, a.AwaitingDeletion) {
		parts = append(parts, pod.Pod+" "+string(pod.Cause))
	}
	return strings.Join(parts, "; ")
}

// ask reads "drain n1 n2 general=1", or "lose zone=a".
func (s scene) ask(t *testing.T, words string) *disruption.Answer {
	t.Helper()
	fields := strings.Fields(words)
	question := disruption.Question{Event: disruption.Event(fields[0])}
	for _, field := range fields[1:] {
		if zone, isZone := strings.CutPrefix(field, "zone="); isZone {
			question.Selector = labels.Set{st.Zone: zone}.AsSelector()
		} else if addition, err := disruption.ParseAddition(field); err == nil {
			question.Add = append(question.Add, addition)
		} else {
			question.Nodes = append(question.Nodes, field)
		}
	}
	answer, err := disruption.Ask(t.Context(), statetest.Dump(t, s...), question)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestDisruptionsWorkedByHand(t *testing.T) {
	const rwo, rwop = corev1.ReadWriteOnce, corev1.ReadWriteOncePod
	three := func() scene { return fixedPool(4, 4, 4) }
	halfFull := func() scene { return fixedPool(4, 4, 4, 4, 4, 4).running("web", "2100m", "", "n1 n2 n3 n4 n5 n6") }
	spread := func(more string) scene {
		return three().running("web", "1", st.Spread(st.Zone, "web", more), "n1 n2 n3")
	}
	apart := fixedPool(4, 4, 4, 4).running("web", "1", st.Affinity("podAntiAffinity", st.Zone, "web"), "n1 n2 n3")
	bare := st.Pod("debug", 0, "n1", "cpu=4", "volumes: [{name: v, emptyDir: {}}]")
	bare.OwnerReferences = nil
	agents := halfFull()
	for i := range 6 {
		agents = agents.and(fixture.OwnedBy("DaemonSet", "agent", st.Pod("agent", i, fmt.Sprint("n", i+1), "cpu=1", "")))
	}
	silent := three().running("web", "1", "", "n1")
	silent[0].(*corev1.Node).Status.Conditions = nil
	for name, c := range map[string]struct {
		scene
		question, want string
	}{
		"the sums leave two nodes spare, but no pod fits beside another": {
			halfFull(), "drain n1", "too_few 0/1; web cpu; +1 general a"},
		"an added node takes it":     {halfFull(), "drain n1 general=1", "enough 1/1"},
		"one added node is too few":  {halfFull(), "drain n1 n2 general=1", "too_few 1/2; web cpu; +1 general a"},
		"an autoscaler would add it": {halfFull().autoscaled(), "drain n1", "cannot_tell 0/1 autoscaler; web cpu; +1 general a"},
		"a new node has its DaemonSets, so it takes one 2-core pod and not two": {
			agents.and(st.Node("x", "other", "a", 4)).running("api", "2", "nodeSelector: {"+st.Zone+": a}", "x x"),
			"drain x general=1", "cannot_tell 1/2 autoscaler; api cpu; +1 other a"},
		"the last node": {fixedPool(4).running("web", "1", "", "n1"), "drain n1", "too_few 0/1; web no_nodes; +1 general a"},
		"3 and 2 cores fit gaps of 3 and 2 only if the larger goes first": {
			fixedPool(8, 3, 2).running("a", "2", "", "n1").running("b", "3", "", "n1"), "drain n1",
			"cannot_tell 1/2 depends_on_order; b cpu; +1 general a"},
		"3, 3 and 2 cores do not fit gaps of 4 and 4, though they add up": {
			fixedPool(8, 4, 4).running("a", "3", "", "n1 n1").running("b", "2", "", "n1"), "drain n1",
			"too_few 2/3; b cpu; +1 general a"},

		"a drained zone stays a domain":                  {spread(""), "drain n1", "too_few 0/1; web topology_spread; +1 general a"},
		"unless taints are honoured":                     {spread("nodeTaintsPolicy: Honor"), "drain n1", "enough 1/1"},
		"a lost one does so until its nodes are deleted": {spread(""), "lose zone=a", "enough 1/1; web-0 blocked_by_lost"},
		"no node can be added to a lost zone": {
			spread("minDomains: 3"), "lose zone=a", "too_few 0/1; web topology_spread incurable"},
		"nor does an autoscaler help there": {
			spread("minDomains: 3").autoscaled(), "lose zone=a", "too_few 0/1; web topology_spread incurable"},
		"a pool that is lost whole may grow in another zone": {
			three().and(withoutKarpenter(scene{st.Node("x", "large", "a", 8)})...).running("api", "8", "", "x"),
			"lose zone=a", "too_few 0/1; api cpu; +1 large b"},
		"added nodes go to the zone that needs them": {spread(""), "drain n3 general=1", "enough 1/1"},
		"but not if another is named":                {spread(""), "drain n3 general:a=1", "too_few 0/1; web topology_spread; +1 general c"},

		"an evicted pod frees its zone": {apart, "drain n1", "enough 1/1"},
		"a Terminating one does not": {
			apart, "lose n1", "enough 1/1; web-0 blocked_by_lost"},
		"nor its single-pod volume": {fixedPool(4, 4, 4, 4).storing("ReplicaSet", st.Zone, "a", rwop), "lose n1",
			"cannot_tell 1/1; db-0 holds_disk"},
		"a StatefulSet's pod waits for the deletion": {
			fixedPool(4, 4, 4, 4).storing("StatefulSet", st.Zone, "a", rwop), "lose n1", "cannot_tell 1/1; db-0 stateful_set"},
		"and then needs a node in its volume's zone": {three().storing("StatefulSet", st.Zone, "a", rwo), "lose n1",
			"too_few 0/1; db volume; +1 general a; db-0 stateful_set"},
		"a pod that tolerates everything is never evicted": {
			three().running("web", "1", "tolerations: [{operator: Exists}]", "n1"), "lose n1",
			"cannot_tell 1/1; web-0 tolerates_unreachable"},
		"the default toleration ends": {three().running("web", "1",
			"tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}]", "n1"),
			"lose n1", "enough 1/1"},

		"a local volume": {three().storing("StatefulSet", st.Host, "n1", rwo), "drain n1",
			"too_few 0/1; db-0 local_volume"},
		"a bare pod needs no node": {three().and(bare), "drain n1", "too_few 0/0; debug-0 no_controller; debug-0 empty_dir"},

		"a budget that wants every pod": {
			three().running("web", "1", "", "n1 n2").guarded("minAvailable: 2"), "drain n1",
			"too_few 1/1; budget allows_none"},
		"stops no loss": {three().running("web", "1", "", "n1 n2").guarded("minAvailable: 2"), "lose n1", "enough 1/1"},
		"a budget that only paces": {
			three().running("web", "1", "", "n1 n1").guarded("maxUnavailable: 1"), "drain n1",
			"enough 2/2; budget paces"},
		"two budgets on one pod": {
			three().running("web", "1", "", "n1 n2").guarded("maxUnavailable: 1").guarded("minAvailable: 1"),
			"drain n1", "too_few 1/1; budget overlaps; budget overlaps"},
		"pods that never come back use a budget up": {
			halfFull().guarded("maxUnavailable: 1"), "drain n1 n2",
			"too_few 0/2; web cpu; +2 general a; budget used_up"},
		"pods that must share a node cannot leave it one at a time": {
			three().running("web", "1", st.Affinity("podAffinity", st.Host, "web"), "n1 n1").
				guarded("maxUnavailable: 1"), "drain n1", "cannot_tell 2/2; budget may_be_used_up"},

		"a higher priority pushes others out": {
			fixedPool(4, 4).running("api", "3", "priority: 9", "n1").running("web", "3", "", "n2"), "drain n1",
			"cannot_tell 0/1 preemption; api cpu n2; +1 general a"},
		"unless it never preempts": {
			fixedPool(4, 4).running("api", "3", "priority: 9, preemptionPolicy: Never", "n1").running("web", "3", "", "n2"),
			"drain n1", "too_few 0/1; api cpu; +1 general a"},
		"or that would not be room enough": {
			fixedPool(4, 2).running("api", "3", "priority: 9", "n1").running("web", "1", "", "n2"), "drain n1",
			"too_few 0/1; api cpu; +1 general a"},
		"another scheduler":               {three().running("web", "1", "schedulerName: x", "n1"), "drain n1", "cannot_tell 1/1"},
		"a drain waits for a silent node": {silent, "drain n1", "cannot_tell 1/1"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := inBrief(c.ask(t, c.question)); got != c.want {
				t.Errorf("%s:\n got %s\nwant %s", c.question, got, c.want)
			}
		})
	}
}

// Past 40 nodes no search of every placement is tried, so these need a proof of their own.
func TestALargeClusterGetsANoToo(t *testing.T) {
	spread, full := fixedPool(slices.Repeat([]int{4}, 90)...), fixedPool(slices.Repeat([]int{4}, 900)...)
	for i := range 900 {
		node := fmt.Sprint("n", i+1)
		full = append(full, st.Pod(fmt.Sprint("app", i), 0, node, "cpu=2100m", ""))
		if i < 90 {
			member := st.Pod("db", i, node, "cpu=1", st.Spread(st.Zone, "db", "minDomains: 3"))
			member.Labels["member"] = member.Name
			spread = append(spread, member)
		}
	}
	if a := spread.ask(t, "lose zone=a"); a.Verdict != "too_few" || len(a.Unplaced) != 30 || len(a.NodesNeeded) > 0 {
		t.Errorf("spread: %.200s", inBrief(a))
	}
	if a := full.ask(t, "lose zone=a"); a.Verdict != "too_few" || len(a.NodesNeeded) != 1 || a.NodesNeeded[0].Count != 300 {
		t.Errorf("full: %s, with %v", a.Verdict, a.NodesNeeded)
	}
}

func TestEachHasTheWorstFirst(t *testing.T) {
	view := statetest.Dump(t, fixedPool(4, 4, 8).running("web", "1", "", "n1").running("api", "5", "", "n3")...)
	for label, want := range map[string]string{st.Zone: "c a b", "zone": "c a b", "node": "n3 n1 n2", "pool": "general"} {
		each, err := disruption.AskEach(t.Context(), view, disruption.Question{Event: disruption.Lose}, label)
		if err != nil {
			t.Fatal(err)
		}
		var values []string
		for _, scenario := range each.Scenarios {
			values = append(values, *scenario.Value)
		}
		if got := strings.Join(values, " "); got != want || each.Verdict != "too_few" {
			t.Errorf("%s: got %s and %s, want %s", label, got, each.Verdict, want)
		}
	}
}

func TestANodeThatIsAddedToALostZoneIsLostWithIt(t *testing.T) {
	view := statetest.Dump(t, fixedPool(4, 4).running("web", "3", "", "n1 n2")...)
	question := disruption.Question{Event: disruption.Lose, Add: []disruption.Addition{{Pool: "general", Count: 1}}}
	each, err := disruption.AskEach(t.Context(), view, question, st.Zone)
	if err != nil {
		t.Fatal(err)
	}
	if a, b := each.Scenarios[0], each.Scenarios[1]; *a.Value != "a" || a.Verdict != "too_few" || b.Verdict != "enough" {
		t.Errorf("got %s: %s, and %s: %s", *a.Value, inBrief(a), *b.Value, inBrief(b))
	}
}

func TestLossesOfNodesAreEachPoolsWorst(t *testing.T) {
	s := fixedPool(4, 8, 4).running("web", "3", "", "n1 n2 n2 n3").and(st.Node("x", "other", "a", 1)).
		running("odd", "100m", "schedulerName: x", "x")
	losses, err := disruption.Losses(t.Context(), statetest.Dump(t, s...), st.Host, func() {})
	if err != nil || len(losses) != 2 {
		t.Fatalf("got %v, %v", losses, err)
	}
	if general, other := losses[0], losses[1]; general.Value != "n2" || general.Unplaced != 2 || other.IsKnown() {
		t.Errorf("got %+v", losses)
	}
}
