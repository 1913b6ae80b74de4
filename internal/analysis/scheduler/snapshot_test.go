package scheduler

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// stirred changes a snapshot at random, and then moves the pods of one node, calling check before each is placed.
func stirred(s *Snapshot, random *rand.Rand, from string, check func(*Pod)) {
	switch node := random.IntN(len(s.View.Books.Nodes)); random.IntN(8) {
	case 0:
		s.Cordon(node)
	case 1:
		s.Lose(node)
	case 2:
		s.AddNode(booksLike(s, node, "like-"+from), node)
	}
	for _, old := range s.View.Pods[from][1:] {
		s.RemovePod(old)
		pod := s.Replacement(old)
		check(pod)
		fill(s, pod, 1)
	}
}

// A fork starts with no caches and Failures reads each node afresh, so both show a cache that has not followed.
func TestACycleAgreesWithAForkWhileTheSnapshotChanges(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range uint64(40) {
		view, random := statetest.Dump(t, simulatetest.Cluster(seed)...), rand.New(rand.NewPCG(seed, 1))
		s := NewSnapshot(t.Context(), view)
		for _, name := range slices.Sorted(maps.Keys(view.Pods)) {
			stirred(s, random, name, func(pod *Pod) {
				fresh, cycle := s.Fork().NewCycle(pod), s.NewCycle(pod)
				for node := range s.Nodes {
					failures := cycle.Failures(node)
					if got := cycle.Allows(node); got != fresh.Allows(node) || got != (len(failures) == 0) {
						t.Fatalf("seed %d: %s on node %d: %t, with %v", seed, pod.Facts.Name, node, got, failures)
					}
				}
				outcomes[cycle.AllowsAny()]++
			})
		}
	}
	if outcomes[true] < 100 || outcomes[false] < 20 {
		t.Errorf("pods found a node or did not as %v, which tests too little", outcomes)
	}
}

func TestRevertLeavesNoTrace(t *testing.T) {
	rooms := func(s *Snapshot) (all []int64) {
		for _, name := range slices.Sorted(maps.Keys(s.View.Pods)) {
			for _, old := range s.View.Pods[name] {
				cycle := s.NewCycle(s.Replacement(old))
				for node := range s.Nodes {
					room, _ := cycle.Room(node)
					all = append(all, room, int64(len(cycle.Failures(node))))
				}
			}
		}
		return all
	}
	for seed := range uint64(20) {
		view, random := statetest.Dump(t, simulatetest.Cluster(seed)...), rand.New(rand.NewPCG(seed, 2))
		s := NewSnapshot(t.Context(), view)
		mark := s.Mark()
		for _, name := range slices.Sorted(maps.Keys(view.Pods)) {
			stirred(s, random, name, func(*Pod) {})
		}
		s.RemoveNode(0)
		if s.Revert(mark); !slices.Equal(rooms(s), rooms(NewSnapshot(t.Context(), view))) {
			t.Errorf("seed %d: the snapshot is not as it was", seed)
		}
	}
}

func TestANodeThatChangesOftenIsKeptForEachMarkAndFork(t *testing.T) {
	s := NewSnapshot(t.Context(), statetest.Dump(t, simulatetest.OnePodEach(1, "cpu=1", "")...))
	before := s.Nodes[0].Unrequested(amount.CPU)
	take := func(s *Snapshot) { s.addRequests(0, kube.Requirements{{Resource: amount.CPU, Requested: 1}}, 1) }
	check := func(when string, s *Snapshot, want int64) {
		t.Helper()
		if got := before - s.Nodes[0].Unrequested(amount.CPU); got != want {
			t.Errorf("%s, %dm are taken, want %dm", when, got, want)
		}
	}
	take(s)
	mark := s.Mark()
	for range 2 {
		take(s)
		fork := s.Fork()
		take(s)
		check("in a fork", fork, 2)
		take(fork)
		take(fork)
		check("beside a fork", s, 3)
		s.Revert(mark)
		check("after a revert", s, 1)
	}
}
