package fit

import "github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"

// fillAlone counts how many more of one pod fit, and shows where those that are wanted go.
func (a *Answer) fillAlone(d *scheduler.Decision, c *candidate, isBrief bool) {
	s, pod := d.Snapshot, d.Demands[0].Pod
	for _, placed := range d.Shown.Placed {
		a.Nodes[placed.Node].Placed += placed.Count
	}
	cycle := s.NewCycle(pod)
	count, isCoupled := cycle.Count(), cycle.IsCoupled()
	a.Findings = append(a.Findings, cycle.Gaps()...)
	if isBrief && d.Failed == nil {
		a.add(c, min(count.AtMost, c.allowed), "")
		a.FitsAtLeast = min(count.AtLeast, a.Fits)
		return
	}
	if isCoupled {
		// A node's room is then its share of one way to fill the cluster.
		defer s.Revert(s.Mark())
		all := scheduler.Problem{Snapshot: s, Demands: []scheduler.Demand{{Pod: pod, Count: count.AtMost}}}
		for _, placed := range all.Schedule(scheduler.InTurn()).Placed {
			a.Nodes[placed.Node].Fits += placed.Count
		}
		cycle = s.NewCycle(pod)
	}
	var tally scheduler.Tally
	for i := range a.Nodes {
		node, status := &a.Nodes[i], cycle.Status(i)
		if !isCoupled {
			node.Fits, _ = cycle.Room(i)
		}
		if tally.Add(i, status); node.Fits > 0 {
			node.LimitedBy = status.Reason
		} else {
			node.block(workloadFailures{failures: cycle.Failures(i)})
		}
	}
	fits, limit := underQuota(count.AtMost, tally, c.allowed)
	a.add(c, fits, limit)
	a.FitsAtLeast, a.SchedulerMessage = min(count.AtLeast, fits), c.schedulerMessage()
}
