package scheduler

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// RivalsTakeRoom is the cause for waiting pods that may be placed first.
const RivalsTakeRoom finding.Cause = "rivals_take_room"

// rival is a waiting pod, as it is placed.
type rival struct {
	// pod is nil for one that the scheduler does not try, or whose room is held for it already.
	pod *Pod
	// fitsToday says that some node of the view takes it.
	fitsToday bool
}

func (s *Snapshot) rivalOf(waiting *kube.PodFacts) rival {
	r, isKnown := s.rivals[waiting]
	if isKnown {
		return r
	}
	if waiting.Waiting != kube.WaitGated && waiting.NominatedNode == "" && !waiting.Details.Terminating {
		r.pod, _ = NewPod(waiting.Details.Unbound)
	}
	if r.pod != nil {
		today := newSnapshot(s.base)
		today.Nodes, r.pod.Exists = s.viewNodes, true
		r.fitsToday = today.NewCycle(r.pod).AllowsAny()
	}
	s.rivals[waiting] = r
	return r
}

// contest is the problem with its rivals as further demands, which may be left over. A waiting pod of no lower priority
// may take room first, if it fits anywhere. One of a lower priority is met later, or is pushed out again.
func (p *Problem) contest() (contest *Problem, rivals []*kube.PodFacts) {
	s, lowest := p.Snapshot, int32(math.MaxInt32)
	for _, demand := range p.Demands {
		if demand.Count > 0 {
			lowest = min(lowest, demand.Pod.Facts.Priority)
		}
	}
	hasNewRoom := sync.OnceValue(func() bool {
		isFreed := func(n Node) bool { return n.hasRemovedPods && !n.IsClosed }
		return len(s.Nodes) > len(s.viewNodes) || slices.ContainsFunc(s.Nodes, isFreed)
	})
	contest = &Problem{Snapshot: s, Demands: slices.Clip(p.Demands), Deleted: p.Deleted, Ignored: map[int]bool{}}
	maps.Copy(contest.Ignored, p.Ignored)
	for _, waiting := range p.Rivals {
		if waiting.Priority < lowest {
			continue
		}
		r := s.rivalOf(waiting)
		if r.pod != nil && (r.fitsToday || r.pod.ReadsOtherPods() || hasNewRoom()) && s.NewCycle(r.pod).AllowsAny() {
			contest.Ignored[len(contest.Demands)], rivals = true, append(rivals, waiting)
			contest.Demands = append(contest.Demands, Demand{Pod: r.pod, Count: 1})
		}
	}
	return contest, rivals
}

// checkRivals is for demands that have room by themselves.
func (d *Decision) checkRivals() {
	if contest, rivals := d.contest(); len(rivals) > 0 && !contest.IsSureToFit() {
		d.Findings.Add(finding.PendingPodsCompete, RivalsTakeRoom.With(), finding.Pods(rivals))
	}
}

// Contenders lists the rivals that could be placed before the demands, in the snapshot as it stands.
func (p *Problem) Contenders() []*kube.PodFacts {
	_, rivals := p.contest()
	return rivals
}

// PlaceRivals gives the contenders their turn, and not the demands. It lists those that found a node.
func (p *Problem) PlaceRivals(policy Policy) (placed []*kube.PodFacts) {
	contest, rivals := p.contest()
	contest.Demands = contest.Demands[len(p.Demands):]
	for _, one := range contest.Schedule(policy).Placed {
		placed = append(placed, rivals[one.Demand])
	}
	return placed
}
