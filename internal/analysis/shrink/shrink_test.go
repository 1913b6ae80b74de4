package shrink_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest/movecheck"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// checkedShrink is an answer whose moves the independent checker has accepted.
func checkedShrink(t *testing.T, objects []kube.Object, question shrink.Question) *shrink.Answer {
	t.Helper()
	answer, err := shrink.Ask(t.Context(), statetest.Dump(t, objects...), question)
	if err != nil {
		t.Fatal(err)
	}
	if err := movecheck.Check(resized(objects, question.Requests), planOf(answer)); err != nil {
		t.Fatal(err)
	}
	return answer
}

func planOf(answer *shrink.Answer) movecheck.Plan {
	plan := movecheck.Plan{Cordoned: answer.Removable, MaxRequested: answer.Question.MaxRequested}
	for _, move := range answer.Moves {
		plan.Moves = append(plan.Moves, movecheck.Move(move))
	}
	return plan
}

// resized is the objects with other requests for the pods of some ReplicaSets.
func resized(objects []kube.Object, changes []kube.RequestChange) []kube.Object {
	objects = slices.Clone(objects)
	for i, object := range objects {
		for _, change := range changes {
			if pod, isPod := object.(*corev1.Pod); isPod && pod.Labels["app"] == change.Name {
				pod = pod.DeepCopy()
				pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = amount.CPU.Quantity(change.CPU.Value)
				objects[i] = pod
			}
		}
	}
	return objects
}

func TestShrinkCountsByPackingAndNotBySums(t *testing.T) {
	for name, c := range map[string]struct {
		requests, spec   string
		ceiling          int64
		removable        int
		theRestAreKeptBy scheduler.Reason
	}{
		"no two fit a node, though the sums spare two": {"cpu=2100m", "", 100, 0, "cpu"},
		"two fill a node":              {"cpu=2", "", 100, 3, "cpu"},
		"two are over the ceiling":     {"cpu=2", "", 90, 0, scheduler.MaxRequested},
		"three reach the ceiling":      {"cpu=1200m", "", 90, 4, "cpu"},
		"memory has the ceiling too":   {"cpu=1m memory=5Gi", "", 90, 3, scheduler.MaxRequested},
		"one node holds them all":      {"cpu=1m", "", 90, 5, scheduler.NoNodes},
		"one to a host":                {"cpu=1m", st.Affinity("podAntiAffinity", st.Host, "web"), 90, 0, scheduler.PodAntiAffinity},
		"a drained zone still counts":  {"cpu=1m", st.Spread(st.Zone, "web", ""), 90, 3, scheduler.TopologySpread},
		"unless its taint is honoured": {"cpu=1m", st.Spread(st.Zone, "web", "nodeTaintsPolicy: Honor"), 90, 5, scheduler.NoNodes},
	} {
		t.Run(name, func(t *testing.T) {
			answer := checkedShrink(t, st.OnePodEach(6, c.requests, c.spec), shrink.Question{MaxRequested: c.ceiling, Survive: survival.None})
			if len(answer.Removable) != c.removable || len(answer.Kept) != 6-c.removable || answer.Verdict != finding.Enough {
				t.Errorf("%s: %v can go, want %d", answer.Verdict, answer.Removable, c.removable)
			}
			for _, kept := range answer.Kept {
				if kept.BlockedBy[0] != c.theRestAreKeptBy {
					t.Errorf("%s is kept by %v", kept.Node.Node, words.Holds(kept.Holds))
				}
			}
		})
	}
}

func TestShrinkSaysWhyANodeStays(t *testing.T) {
	annotate := func(pairs string) func(*corev1.Node, *corev1.Pod) []kube.Object {
		return func(_ *corev1.Node, pod *corev1.Pod) []kube.Object {
			pod.Annotations = fixture.Pairs(pairs)
			return nil
		}
	}
	budget := func(spec string) func(*corev1.Node, *corev1.Pod) []kube.Object {
		return func(*corev1.Node, *corev1.Pod) []kube.Object {
			return []kube.Object{st.Fill(&policyv1.PodDisruptionBudget{},
				"metadata: {namespace: shop, name: db}, spec: {selector: {matchLabels: {app: db}}, "+spec+"}")}
		}
	}
	for name, c := range map[string]struct {
		change func(*corev1.Node, *corev1.Pod) []kube.Object
		want   scheduler.Reason
	}{
		"not safe to evict":   {annotate(kube.SafeToEvictAnnotation + "=false"), shrink.KeptByAnnotation},
		"do not disrupt":      {annotate(kube.DoNotDisruptAnnotation + "=true"), shrink.KeptByAnnotation},
		"may be disrupted":    {annotate(kube.DoNotDisruptAnnotation + "=false"), ""},
		"a budget of none":    {budget("maxUnavailable: 0"), shrink.KeptByBudget},
		"a budget with spare": {budget("maxUnavailable: 1"), ""},
		"scale-down disabled": {func(node *corev1.Node, _ *corev1.Pod) []kube.Object {
			node.Annotations = fixture.Pairs(kube.ScaleDownDisabledAnnotation + "=true")
			return nil
		}, shrink.KeptByAnnotation},
		"the control plane": {func(node *corev1.Node, _ *corev1.Pod) []kube.Object {
			node.Labels["node-role.kubernetes.io/control-plane"] = ""
			return nil
		}, shrink.KeptAsControlPlane},
		"no controller": {func(_ *corev1.Node, pod *corev1.Pod) []kube.Object {
			pod.OwnerReferences = nil
			return nil
		}, shrink.KeptByBarePod},
		"a local volume": {func(node *corev1.Node, pod *corev1.Pod) []kube.Object {
			return append(st.StorageKinds(), st.Volume(pod, st.Host, node.Name, corev1.ReadWriteOnce)...)
		}, scheduler.Volume},
		"a claim that was not read": {func(node *corev1.Node, pod *corev1.Pod) []kube.Object {
			st.Volume(pod, st.Host, node.Name, corev1.ReadWriteOnce)
			return nil
		}, shrink.KeptUnchecked},
	} {
		t.Run(name, func(t *testing.T) {
			node, pod := st.Node("old", "old", "z0", 4), st.Pod("db", 0, "old", "cpu=1", "")
			objects := append(c.change(node, pod), node, pod, st.Node("new", "new", "z0", 4))
			answer := checkedShrink(t, objects, shrink.Question{Pool: "old", Survive: survival.None})
			var got scheduler.Reason
			for _, kept := range answer.Kept {
				got = kept.BlockedBy[0]
			}
			if got != c.want || len(answer.Kept)+len(answer.Removable) != 1 {
				t.Errorf("%v can go, and these stay: %+v", answer.Removable, answer.Kept)
			}
		})
	}
}

func TestShrinkWithChangedRequests(t *testing.T) {
	for name, c := range map[string]struct {
		app                 string
		millis              int64
		removable, unplaced int
		note                string
	}{
		"smaller, so that three share a node": {"web", 1200, 4, 0, "Pods changed: 6"},
		"larger than any node":                {"web", 5000, 0, 6, "no room for shop/web-0 and 5 more"},
		"of a workload that does not run":     {"gone", 1, 0, 0, "match no running pod: 1"},
	} {
		objects := st.OnePodEach(6, "cpu=2100m", "")
		answer, err := shrink.Ask(t.Context(), statetest.Dump(t, objects...), shrink.Question{
			Survive: survival.None,
			Requests: []kube.RequestChange{{
				Namespace: "shop", Kind: "ReplicaSet", Name: c.app, CPU: amount.Some(c.millis),
				Container: objects[1].(*corev1.Pod).Spec.Containers[0].Name,
			}},
		})
		if err != nil {
			t.Fatal(err)
		}
		var messages string
		for _, f := range answer.Findings {
			messages += words.Message(f)
		}
		if len(answer.Removable) != c.removable || answer.Unplaced != c.unplaced ||
			(answer.Verdict == finding.TooFew) != (c.unplaced > 0) || !strings.Contains(messages, c.note) {
			t.Errorf("%s: %+v", name, answer)
		}
	}
}

func TestShrinkMovesAPodThatOutgrowsItsNode(t *testing.T) {
	pod := st.Pod("web", 0, "small", "cpu=1", "")
	view := statetest.Dump(t, st.Node("small", "small", "z0", 2), st.Node("large", "large", "z0", 8), pod)
	answer, err := shrink.Ask(t.Context(), view, shrink.Question{Pool: "large", Requests: []kube.RequestChange{{
		Namespace: "shop", Kind: "ReplicaSet", Name: "web", Container: pod.Spec.Containers[0].Name, CPU: amount.Some(3000),
	}}})
	want := []eviction.Move{{Namespace: "shop", Pod: "web-0", From: "small", To: "large"}}
	if err != nil || len(answer.Removable) > 0 || !slices.Equal(answer.Moves, want) {
		t.Errorf("%+v, %v", answer, err)
	}
}

func TestTheCheckerAcceptsEveryShrink(t *testing.T) {
	var removed, moves int
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			question := shrink.Question{MaxRequested: []int64{100, 90, 60}[seed%3]}
			if seed%5 > 0 {
				question.Survive = survival.None
			}
			if seed%4 == 0 {
				question.Pool = "general"
			}
			objects := st.Cluster(seed)
			answer := checkedShrink(t, objects, question)
			removed, moves = removed+len(answer.Removable), moves+len(answer.Moves)
			for _, kept := range answer.Kept {
				if len(kept.BlockedBy) == 0 || len(kept.Holds) == 0 {
					t.Errorf("%s stays for no reason", kept.Node.Node)
				}
			}
			slices.Reverse(objects)
			if diff := cmp.Diff(answer.Moves, checkedShrink(t, objects, question).Moves); diff != "" {
				t.Errorf("the order of the objects changes the moves:\n%s", diff)
			}
		})
	}
	t.Logf("%d nodes removed by %d moves", removed, moves)
	if removed < 400 || moves < 400 {
		t.Error("that is too few to test anything")
	}
}

var firstReplica = regexp.MustCompile(`^app\d+-0$`)

// someChanges halves the cpu of a third of a seeded cluster's workloads, and doubles that of another.
func someChanges(objects []kube.Object) (changes []kube.RequestChange) {
	for _, object := range objects {
		if pod, isPod := object.(*corev1.Pod); isPod && firstReplica.MatchString(pod.Name) {
			container := pod.Spec.Containers[0]
			changes = append(changes, kube.RequestChange{
				Namespace: "shop", Kind: "ReplicaSet", Name: pod.Labels["app"], Container: container.Name,
				CPU: amount.Some(container.Resources.Requests.Cpu().MilliValue() * []int64{4, 1, 2}[len(changes)%3] / 2),
			})
		}
	}
	return changes
}

func TestTheCheckerAcceptsEveryShrinkWithChangedRequests(t *testing.T) {
	var removed, outgrown int
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			objects := st.Cluster(seed)
			question := shrink.Question{Requests: someChanges(objects), Survive: []survival.Goal{survival.Default, survival.None}[seed%2]}
			answer := checkedShrink(t, objects, question)
			removed += len(answer.Removable)
			for _, move := range answer.Moves {
				if !slices.Contains(answer.Removable, move.From) {
					outgrown++
				}
			}
		})
	}
	t.Logf("%d nodes removed, and %d pods outgrew theirs", removed, outgrown)
	if removed < 60 || outgrown < 10 {
		t.Error("that is too few to test anything")
	}
}
