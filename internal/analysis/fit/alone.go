package fit

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
)

// fillAlone counts how many more of one pod fit, and places those that are wanted.
func (a *Answer) fillAlone(world *placement.World, c *candidate) {
	p := world.Fork().NewPlacer(c.replica)
	count := p.Count()
	if c.allowed > 0 && c.Replicas <= placement.MostSteps {
		p.PlaceAll(c.demand().Count, placement.Emptiest)
		for _, step := range p.Placed() {
			a.Nodes[step.Node].Placed += step.Count
		}
		p.UndoTo(0)
	}
	tally := a.fillNodes(p)
	tally.fits = count.AtMost
	fits, limit := tally.result(c.allowed)
	a.add(c, fits, limit)
	a.FitsAtLeast = min(count.AtLeast, fits)
	a.SchedulerMessage = c.schedulerMessage()
	a.Unmodelled = appendNew(a.Unmodelled, slices.Concat(c.unmodelled, p.Unmodelled)...)
}

// fillNodes gives each node its room, or the reasons that it has none.
func (a *Answer) fillNodes(p *placement.Placer) *roomTally {
	coupled := p.IsCoupled()
	if coupled {
		p.Fill()
		for _, step := range p.Placed() {
			a.Nodes[step.Node].Fits += step.Count
		}
	}
	tally := &roomTally{}
	for i := range a.Nodes {
		node, limit := &a.Nodes[i], p.Limit(i)
		if !coupled {
			node.Fits, _ = p.Room(i)
		}
		tally.add(node.Fits, limit)
		if node.Fits > 0 {
			node.LimitedBy = limit.Reason
		} else {
			node.block(workloadFailures{failures: p.Failures(i)})
		}
	}
	return tally
}
