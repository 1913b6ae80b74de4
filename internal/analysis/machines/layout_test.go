package machines_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/machines"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest/movecheck"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

func TestMachinesKeepsRoomToSpare(t *testing.T) {
	nine, eight := st.OnePodEach(9, "cpu=1", ""), "type=new,cpu=8,memory=32Gi"
	for name, c := range map[string]struct {
		objects    []kube.Object
		question   machines.Question
		size, want string
	}{
		// Four of the nine fill a node, so three nodes must be left: of four, or of five in three zones.
		"for a node":            {nine, machines.Question{MaxRequested: 100, Survive: "node"}, "type=new,cpu=4,memory=16Gi", "4 by survive"},
		"for a zone":            {nine, machines.Question{MaxRequested: 100}, "type=new,cpu=4,memory=16Gi", "5 by survive"},
		"under the ceiling":     {st.OnePodEach(8, "cpu=1", ""), machines.Question{Survive: survival.None}, eight, "2 by cpu"},
		"over it alone":         {st.OnePodEach(1, "cpu=3700m", ""), machines.Question{}, "type=new,cpu=4,memory=8Gi", "none by max_requested"},
		"two zones":             {st.OnePodEach(3, "cpu=1", ""), machines.Question{}, eight, "2 by redundancy"},
		"no more than it bears": {st.OnePodEach(1, "cpu=1", ""), machines.Question{}, eight, "1 by cpu"},
	} {
		answer := ask(t, c.objects, c.question, c.size)
		if got := outcomeOf(answer, "new"); got != c.want || answer.Verdict != finding.Enough {
			t.Errorf("%s: %s, want %s; %s", name, got, c.want, answer.Verdict)
		}
	}
}

// newNodes makes the objects of an option's nodes from those of the nodes that they are like.
func newNodes(objects []kube.Object, option machines.Option) (added []kube.Object) {
	for i, books := range option.Layout.Nodes {
		for _, object := range objects {
			switch o := object.(type) {
			case *corev1.Node:
				if o.Name == books.CopyOf {
					node := o.DeepCopy()
					node.Name, node.Labels[st.Host] = books.Name, books.Name
					for resource, value := range option.Allocatable {
						node.Status.Allocatable[corev1.ResourceName(resource)] = resource.Quantity(value)
					}
					node.Status.Capacity = node.Status.Allocatable
					added = append(added, node, st.AttachLimit(node.Name, 2))
				}
			case *corev1.Pod:
				if o.Spec.NodeName == books.CopyOf && metav1.GetControllerOf(o).Kind == "DaemonSet" {
					pod := fixture.OwnedBy("DaemonSet", "agent", o.DeepCopy())
					pod.Name, pod.Spec.NodeName = fmt.Sprint("new-agent-", i), books.Name
					added = append(added, pod)
				}
			}
		}
	}
	return added
}

func unplacedByZone(t *testing.T, objects []kube.Object) map[string]int {
	t.Helper()
	question, counts := disruption.Question{Event: disruption.Lose, Quick: true}, map[string]int{}
	losses, err := disruption.AskEach(t.Context(), statetest.Dump(t, objects...), question, "zone")
	if err != nil {
		t.Fatal(err)
	}
	for _, loss := range losses.Scenarios {
		counts[*loss.Value] = len(loss.Unplaced)
	}
	return counts
}

func TestTheCheckerAcceptsEveryRepacking(t *testing.T) {
	var moves, survived int
	for seed := range uint64(54) {
		objects := st.Cluster(seed)
		question := machines.Question{MaxRequested: []int64{100, 90}[seed%2], Survive: survival.None}
		if seed%3 == 0 {
			question.Survive = survival.Default
		}
		var replaced []string
		hasPods := false
		for _, object := range objects {
			switch o := object.(type) {
			case *corev1.Node:
				if o.Labels[st.Pool] == "general" {
					replaced = append(replaced, o.Name)
				}
			case *corev1.Pod:
				hasPods = hasPods || o.Labels["app"] != "agent" && slices.Contains(replaced, o.Spec.NodeName)
			}
		}
		if !hasPods {
			continue
		}
		answer := ask(t, objects, question, "cpu=2,memory=8Gi", "cpu=32,memory=128Gi")
		if len(answer.Findings.Gaps()) > 0 {
			continue // it has left out some pod's rules, and says so
		}
		for i, option := range answer.Options {
			plan := movecheck.Plan{Replaced: replaced, MaxRequested: question.MaxRequested}
			for _, move := range option.Layout.Moves {
				plan.Moves = append(plan.Moves, movecheck.Move(move))
			}
			moves += len(plan.Moves)
			all := slices.Concat(objects, newNodes(objects, option))
			option.Layout.Nodes = option.Layout.Nodes[:option.Nodes-option.SpareNodes]
			if err := movecheck.Check(slices.Concat(objects, newNodes(objects, option)), plan); err != nil {
				t.Errorf("seed %d, %s: %v", seed, option.Type, err)
			}
			if question.Survive == survival.None {
				continue
			}
			after := movecheck.After(all, plan)
			if err := movecheck.CheckRedundancy(objects, after); err != nil {
				t.Errorf("seed %d, %s: %v", seed, option.Type, err)
			}
			isExcused := func(f finding.Finding) bool { return f.Detail.Cause == machines.RulesWorsenLoss }
			if i > 0 || slices.ContainsFunc(answer.Findings, isExcused) {
				continue
			}
			survived++
			today := unplacedByZone(t, objects)
			for zone, pods := range unplacedByZone(t, after) {
				if pods > today[zone] {
					t.Errorf("seed %d, %s: losing %s leaves %d pods, and today %d", seed, option.Type, zone, pods, today[zone])
				}
			}
		}
	}
	t.Logf("%d moves, and the losses of %d clusters", moves, survived)
	if moves < 1000 || survived < 4 {
		t.Error("that is too few to test anything")
	}
}
