package scaleup

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// MostNodes is as many as Kubernetes supports in a whole cluster.
const MostNodes = 5000

// Packer places pods, and adds a node whenever one fits on none.
type Packer struct {
	*Catalog
	scheduler.Policy
	// Templates has the preferred first.
	Templates []Template
	// EvensZones prefers instead the zone that has the fewest new nodes.
	EvensZones bool

	// Added has the template of each node that the packer has added.
	Added  map[int]Template
	inZone map[string]int
	// LimitedBy is what called for the last node. It is worked out only with EvensZones.
	LimitedBy scheduler.Reason
	// Refusals has, for each demand that no new node takes, why the last one that was tried does not.
	Refusals map[int]scheduler.Reason

	// planned is what counts against the limits, if there are any.
	limits  limits
	planned Plan
}

// Open adds a node before any pod calls for it.
func (p *Packer) Open(s *scheduler.Snapshot, t Template) {
	p.record(p.addWithDaemonSets(s, t), t)
}

func (p *Packer) record(node int, t Template) {
	if p.Added == nil {
		p.Added, p.inZone = map[int]Template{}, map[string]int{}
	}
	p.Added[node] = t
	p.inZone[t.Zone]++
	if p.limits.allow != nil {
		p.planned = p.planned.With(t, 1)
	}
}

// Pack leaves the pods and the new nodes in the snapshot.
func (p *Packer) Pack(s *scheduler.Snapshot, demands []scheduler.Demand) *scheduler.Run {
	p.Refusals = map[int]scheduler.Reason{}
	policy := p.Policy
	policy.AddNode = func(failed *scheduler.Cycle, demand int) (node int, isAdded bool) {
		var limitedBy scheduler.Reason
		templates := p.Templates
		if p.EvensZones {
			limitedBy = failed.Tally().Reason()
			templates = slices.SortedStableFunc(slices.Values(templates), func(a, b Template) int {
				return p.inZone[a.Zone] - p.inZone[b.Zone]
			})
		}
		for _, t := range p.withinLimits(templates) {
			if node, isAdded = p.tryNode(s, t, demands[demand].Pod, demand); isAdded {
				p.LimitedBy = limitedBy
				break
			}
		}
		return node, isAdded
	}
	return (&scheduler.Problem{Snapshot: s, Demands: demands}).Schedule(policy)
}

// withinLimits has the templates of which one more node is allowed and then, if the limits may be exceeded, the rest.
func (p *Packer) withinLimits(templates []Template) []Template {
	if p.limits.allow == nil {
		return templates
	}
	var within, beyond []Template
	for _, t := range templates {
		if p.limits.allow(p.planned, t) {
			within = append(within, t)
		} else if p.limits.mayExceed {
			beyond = append(beyond, t)
		}
	}
	return append(within, beyond...)
}

// tryNode adds a node, and takes it away again unless it takes the pod.
func (p *Packer) tryNode(s *scheduler.Snapshot, t Template, pod *scheduler.Pod, demand int) (node int, isAdded bool) {
	// Another machine's templates are few, and their refusals are asked for.
	if t.Machine == nil && (len(p.Added) >= MostNodes || !Holds(p.emptyNode(t), pod)) {
		return 0, false
	}
	mark := s.Mark()
	node = p.addWithDaemonSets(s, t)
	if c := s.NewCycle(pod); !c.Allows(node) {
		p.Refusals[demand] = c.Status(node).Reason
		s.Revert(mark)
		return 0, false
	}
	p.record(node, t)
	return node, true
}
