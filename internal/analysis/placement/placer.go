package placement

import (
	"math"
	"slices"
)

// Placer puts the replicas of one pod into a world. It is of use only while nothing else changes that world.
type Placer struct {
	world *World
	pod   *Pod
	// Unmodelled names what was left out, and may leave room for fewer.
	Unmodelled []string

	// rules is in the order in which they are blamed, which puts resources before rules[afterResources].
	rules          []rule
	afterResources int
	spread         []*spreadCounts
	// nodes caches what only a replica on the node itself changes.
	nodes []nodeRoom
	// isLazy marks the placer of a Probe, which has no such cache.
	isLazy bool

	group  *podGroup
	placed []Placed
	undos  [][]func()
}

// nodeRoom is a node's room by its own filters and its resources.
type nodeRoom struct {
	room      int64
	limit     Limit
	emptiness float64
}

// Placed is some replicas on one node.
type Placed struct {
	Node  int
	Count int64
}

// NewPlacer compares a pod with the world as it stands.
func (w *World) NewPlacer(pod *Pod) *Placer { return w.newPlacer(pod, true) }

// newPlacer can leave out the rules by which other pods give room, for a bound that holds whatever else is placed.
func (w *World) newPlacer(pod *Pod, withHelp bool) *Placer {
	p := &Placer{world: w, pod: pod, nodes: make([]nodeRoom, len(w.Nodes))}
	p.addRules(withHelp)
	for node, code := range w.filterNodes(pod) {
		if code != 0 {
			p.nodes[node].limit = Limit{Reason: nodeReasons[code], OfNode: true}
		} else {
			p.refresh(node)
		}
	}
	return p
}

func (p *Placer) addRules(withHelp bool) {
	w, pod := p.world, p.pod
	p.Unmodelled = pod.unmodelled()
	switch {
	case !w.view.EveryPod && pod.ReadsOtherPods():
		p.leaveOut("other pods' host ports and labels")
		withHelp = false
	case !w.view.EveryAntiAffinity:
		p.leaveOut("other pods' anti-affinity, which has not been read yet")
	}
	p.add(newPortRule(p), newAntiAffinityRule(p))
	p.afterResources = len(p.rules)
	if withHelp {
		p.add(newAffinityRule(p))
		p.spread = newSpreadCounts(p)
	}
	p.add(newVolumeRule(p), newDeviceRule(p))
	slices.Sort(p.Unmodelled) // other pods are met in no fixed order
}

func (p *Placer) add(rules ...rule) {
	for _, r := range rules {
		if r != nil {
			p.rules = append(p.rules, r)
		}
	}
}

// leaveOut names something that could not be checked.
func (p *Placer) leaveOut(what string) {
	if !slices.Contains(p.Unmodelled, what) {
		p.Unmodelled = append(p.Unmodelled, what)
	}
}

func (p *Placer) refresh(node int) {
	cached, n := &p.nodes[node], &p.world.Nodes[node]
	cached.room, cached.limit = p.pod.ResourceRoom(n)
	cached.emptiness = p.pod.emptiness(n)
}

// Room is how many more replicas a node takes if no other node takes any, and what stops the next.
// It leaves out a spread constraint that replicas on other nodes would lift.
func (p *Placer) Room(node int) (int64, Limit) { return p.roomUpTo(node, math.MaxInt64) }

func (p *Placer) roomUpTo(node int, most int64) (int64, Limit) {
	room, limit := p.nodes[node].room, p.nodes[node].limit
	for i, r := range p.rules {
		beforeResources := i < p.afterResources
		if limit.OfNode || room == 0 && (!beforeResources || limit != p.nodes[node].limit) {
			return 0, limit
		}
		own, reason := r.room(node, max(min(room, most), 1))
		if own < min(room, most) || own == room && beforeResources && limit == p.nodes[node].limit {
			room, limit = own, Limit{Reason: reason}
		}
	}
	for _, s := range p.spread {
		isForGood := !s.grows || s.domainOf[node] == noDomain
		if room > 0 && isForGood && !s.allows(node) {
			return 0, Limit{Reason: TopologySpread}
		}
	}
	return min(room, most), limit
}

// Allows reports whether the next replica may go on a node.
func (p *Placer) Allows(node int) bool { return p.nodes[node].room > 0 && p.rulesAllow(node) }

func (p *Placer) rulesAllow(node int) bool {
	if !allAllow(p.spread, node) {
		return false
	}
	for _, r := range p.rules {
		if room, _ := r.room(node, 1); room == 0 {
			return false
		}
	}
	return true
}

// Limit is the first thing that keeps the next replica off a node or, if nothing does, what would end its room.
func (p *Placer) Limit(node int) Limit {
	room, limit := p.Room(node)
	if room > 0 && !p.Allows(node) {
		return Limit{Reason: TopologySpread}
	}
	return limit
}

// Failures lists all that keeps the next replica off a node.
func (p *Placer) Failures(node int) []Failure {
	n := &p.world.Nodes[node]
	found := p.pod.FilterNode(n)
	addRules := func(rules []rule) {
		for _, r := range rules {
			if room, reason := r.room(node, 1); room == 0 {
				found = append(found, failure(reason, r.explain(node)))
			}
		}
	}
	addRules(p.rules[:p.afterResources])
	found = append(found, p.pod.shortages(n)...)
	addRules(p.rules[p.afterResources:])
	if at := slices.IndexFunc(p.spread, func(s *spreadCounts) bool { return !s.allows(node) }); at >= 0 {
		found = append(found, failure(TopologySpread, p.spread[at].explain(node)))
	}
	return found
}

// Place puts the next replica on a node that allows it.
func (p *Placer) Place(node int) { p.place(node, 1) }

// isPlain holds if only resources can run out, so that many replicas can be placed in one step.
func (p *Placer) isPlain() bool {
	return len(p.rules)+len(p.spread) == 0
}

func (p *Placer) place(node int, count int64) {
	if p.group == nil {
		p.group = &podGroup{namespace: p.pod.self.namespace, PodDetails: p.pod.self.PodDetails}
		for _, t := range p.pod.self.antiAffinity {
			t.isDisputed = false // the scheduler reads a bound pod's terms as documented
			p.group.antiAffinity = append(p.group.antiAffinity, t)
		}
		p.world.addGroup(p.group)
	}
	var undos []func()
	for _, r := range p.rules {
		if undo := r.reserve(node); undo != nil {
			undos = append(undos, undo)
		}
	}
	p.world.addMember(p.group, p.pod.Object.Name, node)
	p.book(Placed{node, count}, 1)
	p.placed, p.undos = append(p.placed, Placed{node, count}), append(p.undos, undos)
}

func (p *Placer) book(step Placed, sign int64) {
	for _, s := range p.spread {
		s.add(step.Node, sign)
	}
	p.world.addRequests(step.Node, p.pod.Requests, sign*step.Count)
	if !p.isLazy {
		p.refresh(step.Node)
	}
}

// Placed lists the steps so far.
func (p *Placer) Placed() []Placed { return p.placed }

// UndoTo takes back every step after the first so many.
func (p *Placer) UndoTo(steps int) {
	for last := len(p.placed) - 1; last >= steps; last-- {
		for _, undo := range slices.Backward(p.undos[last]) {
			undo()
		}
		p.world.removeLastMember(p.group)
		p.book(p.placed[last], -1)
	}
	p.placed, p.undos = p.placed[:steps], p.undos[:steps]
}
