package scheduler

import (
	"cmp"
	"math"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// OtherPodsNotKept and AntiAffinityNotRead are for a view that a server keeps small.
const (
	OtherPodsNotKept    finding.Cause = "other_pods_not_kept"
	AntiAffinityNotRead finding.Cause = "anti_affinity_not_read"
)

// Cycle is a scheduling cycle: the filters of one pod, prepared for one snapshot. It can place any number of replicas,
// and is of use only while nothing else changes the snapshot. It looks at a node only when it is asked to.
type Cycle struct {
	snapshot *Snapshot
	pod      *Pod
	// gaps is what was left out for the nodes that have been looked at.
	gaps finding.List

	// filters has them all. Every pod has the two that are named, which are quick, and others is the rest.
	filters, others []Filter
	byNode          nodeFilter
	byResources     resourceFilter
	// byAttachment is one of the others, or nil.
	byAttachment *attachmentFilter
	relations    []*relations
	// group has the replicas that were placed.
	group *podGroup
}

// NewCycle compares a pod with the snapshot as it stands.
func (s *Snapshot) NewCycle(pod *Pod) *Cycle { return s.newCycle(pod, true) }

func (s *Snapshot) newCycle(pod *Pod, withHelp bool) *Cycle {
	c := &Cycle{snapshot: s, pod: pod, gaps: slices.Clip(pod.gaps)}
	s.Budget.Spend(cycleSteps)
	if pod.ReadsOtherPods() {
		s.Budget.Spend(otherPodsSteps)
	}
	switch {
	case !s.View.EveryPod && pod.ReadsOtherPods():
		c.leaveOut(OtherPodsNotKept.With())
		withHelp = false
	case !s.View.PodsForFit:
		c.leaveOut(AntiAffinityNotRead.With())
	}
	c.findRelations()
	c.addFilters(withHelp)
	return c
}

func (c *Cycle) add(filters ...Filter) {
	for _, filter := range filters {
		if filter != nil {
			c.filters, c.others = append(c.filters, filter), append(c.others, filter)
		}
	}
}

// leaveOut records a rule that could not be checked.
func (c *Cycle) leaveOut(what finding.Detail) { c.addGap(finding.NotModelled.About(what)) }

func (c *Cycle) addGap(gap finding.Finding) {
	if !slices.ContainsFunc(c.gaps, func(known finding.Finding) bool { return known.Detail == gap.Detail }) {
		c.gaps = append(c.gaps, gap)
	}
}

// Gaps lists what was left out for the nodes that have been looked at, and may leave room for fewer.
func (c *Cycle) Gaps() finding.List {
	gaps := slices.Clone(c.gaps)
	for i := range gaps {
		if gaps[i].Objects == nil {
			gaps[i].Objects = []finding.Object{c.snapshot.SubjectOf(c.pod)}
		}
	}
	// Other pods are met in no fixed order.
	slices.SortFunc(gaps, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.Detail.Cause, b.Detail.Cause), slices.Compare(a.Detail.Names[:], b.Detail.Names[:]))
	})
	return gaps
}

// Room is how many more replicas a node takes if no other node takes any, and what stops the next.
// It leaves out a spread constraint that replicas on other nodes would lift.
func (c *Cycle) Room(node int) (int64, Status) { return c.roomUpTo(node, math.MaxInt64) }

func (c *Cycle) roomUpTo(node int, most int64) (room int64, status Status) {
	room = most
	for _, filter := range c.filters {
		if own, why := filter.room(node, room); own < room && why.Scope != OfSpread {
			room, status = own, why
		}
		if room == 0 {
			break
		}
	}
	return room, status
}

// Allows reports whether the next replica may go on a node.
func (c *Cycle) Allows(node int) bool { return c.mayHold(node) && c.passesTheRest(node) }

// mayHold is the quick part of Allows.
func (c *Cycle) mayHold(node int) bool { return c.byNode.passes(node) && c.byResources.mayHold(node) }

func (c *Cycle) passesTheRest(node int) bool {
	return !c.byResources.yieldsToNominees(node) && c.AllowsButForTheNode(node)
}

// AllowsButForTheNode is Allows without the node's own labels, taints and resources.
func (c *Cycle) AllowsButForTheNode(node int) bool {
	for _, filter := range c.others {
		if room, _ := filter.room(node, 1); room == 0 {
			return false
		}
	}
	return true
}

// Status is the first thing that keeps the next replica off a node or, if nothing does, what would end its room.
func (c *Cycle) Status(node int) Status {
	room, status := c.Room(node)
	if room > 0 && !c.Allows(node) {
		return Status{Reason: TopologySpread}
	}
	return status
}

// Failures lists all that keeps the next replica off a node.
func (c *Cycle) Failures(node int) (found []Failure) {
	for _, filter := range c.filters {
		if room, _ := filter.room(node, 1); room == 0 {
			found = append(found, filter.explain(node)...)
		}
	}
	return found
}

// Place puts the next replica on a node that allows it.
func (c *Cycle) Place(node int) { c.place(node, 1) }

// place takes more than one replica only if the cycle has no other filters. It returns what undoes it in the filters.
func (c *Cycle) place(node int, count int64) (undos []func()) {
	s := c.snapshot
	s.Budget.Spend(placementSteps)
	s.Budget.placements.Add(1)
	if c.group == nil {
		c.group = c.pod.newGroup()
		s.addGroup(c.group)
	}
	for _, filter := range c.others {
		if undo := filter.reserve(node); undo != nil {
			undos = append(undos, undo)
		}
	}
	s.addMember(c.group, c.pod.Facts.Name, node)
	s.addRequests(node, c.pod.Requests, count)
	return undos
}

// suppose places a replica only for as long as a function runs.
func (c *Cycle) suppose(node int, then func()) {
	mark, group := c.snapshot.Mark(), c.group
	undos := c.place(node, 1)
	then()
	for _, undo := range slices.Backward(undos) {
		undo()
	}
	c.snapshot.Revert(mark)
	c.group = group
}
