package simulate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// The limits of the search for a cure.
const (
	// mostCureRounds is how often nodes are added before the search gives up.
	mostCureRounds = 10
	// trimWork is what may be spent on taking nodes away again, and on trying other pools, in the unit of trialCost.
	trimWork = 30_000_000
)

// cure is new nodes with which every trial places every pod, but those of the incurable batches.
type cure struct {
	nodes     []addedNodes
	incurable map[int]bool
	// isFound is false if the search gave up, and isLeast if it stopped before it had tried to spare each node.
	isFound, isLeast bool
}

// cureSearch packs the leftovers on new nodes, checks those by new trials, and then takes away what it can.
type cureSearch struct {
	*scenario
	// templates has the preferred first.
	templates []template
	incurable map[int]bool
	work      *int
}

func (s *scenario) addCure(a *Disruption, o outcome) {
	templates := s.usableTemplates()
	found := s.findCure(o.failed, append(templates, s.homeTemplates(o.failed, templates)...))
	if !found.isFound {
		a.Notes = append(a.Notes, "No number of new nodes was found that is sure to make room.")
		return
	}
	if !found.isLeast {
		a.Notes = append(a.Notes, "The search for new nodes was cut short: fewer may do.")
	}
	a.NodesNeeded = s.describeNodes(found.nodes)
	isIncurable := map[workloadKey]bool{}
	for batch := range found.incurable {
		isIncurable[s.workloadOf(s.batches[batch].Pods[0])] = true
	}
	for i := range a.Workloads {
		w := &a.Workloads[i]
		key := workloadKey{w.Namespace, kube.Owner{Kind: w.Kind, Name: w.Name}}
		w.CuredByNodes = new(!isIncurable[key])
		delete(isIncurable, key)
	}
	var atRisk []string
	for key := range isIncurable {
		atRisk = append(atRisk, key.Kind+" "+key.namespace+"/"+key.Name)
	}
	if len(atRisk) > 0 {
		const format = "Whatever nodes are added, the scheduler's choices may leave over a pod such as one of %s."
		a.Notes = append(a.Notes, fmt.Sprintf(format, slices.Min(atRisk)))
	}
}

// homeTemplates has a leftover's own node if it is unlike the others of its pool, and the pod needs just that.
func (s *scenario) homeTemplates(t *trial, known []template) (found []template) {
	nodes := map[template]*placement.Node{}
	for _, left := range t.leftovers {
		pod := s.batches[left.batch].Replacement
		suits := func(t template) bool {
			if nodes[t] == nil {
				nodes[t] = new(placement.NewNode(s.today.Nodes[t.original].Like("new node", t.zone)))
			}
			room, _ := pod.ResourceRoom(nodes[t])
			return room > 0 && len(pod.FilterNode(nodes[t])) == 0
		}
		node, _ := s.today.NodeIndex(left.pods[0].Node)
		home := template{node, s.today.Nodes[node].Zone}
		if !slices.ContainsFunc(known, suits) && !slices.ContainsFunc(found, suits) && s.isUsable(home) && suits(home) {
			found = append(found, home)
		}
	}
	return found
}

// findCure prefers the pools that the pods come from, and then tries whether another needs fewer nodes.
func (s *scenario) findCure(failed *trial, templates []template) cure {
	work := trimWork
	// A node of no pool is the hardest to get another of.
	isUnpooled := func(t template) int { return map[bool]int{true: 1}[s.poolOf(t) == ledger.Unpooled] }
	slices.SortStableFunc(templates, func(a, b template) int { return isUnpooled(a) - isUnpooled(b) })
	preferring := func(isPreferred func(pool string) bool) cure {
		first := slices.DeleteFunc(slices.Clone(templates), func(t template) bool { return !isPreferred(s.poolOf(t)) })
		rest := slices.DeleteFunc(slices.Clone(templates), func(t template) bool { return isPreferred(s.poolOf(t)) })
		search := &cureSearch{scenario: s, templates: append(first, rest...), incurable: map[int]bool{}, work: &work}
		return search.find(failed)
	}
	isHome := map[string]bool{}
	for _, left := range failed.leftovers {
		isHome[s.view.Books.Node(left.pods[0].Node).Pool] = true
	}
	best, isTried := preferring(func(pool string) bool { return isHome[pool] }), map[string]bool{}
	for _, t := range templates {
		pool := s.poolOf(t)
		if isTried[pool] || work < s.trialCost() || best.isFound && totalOf(best.nodes) <= 1 {
			continue
		}
		isTried[pool] = true
		other := preferring(func(other string) bool { return other == pool })
		isSmaller := totalOf(other.nodes) < totalOf(best.nodes) && len(other.incurable) <= len(best.incurable)
		if other.isFound && (isSmaller || !best.isFound) {
			best = other
		}
	}
	return best
}

func (c *cureSearch) find(failed *trial) cure {
	var nodes []addedNodes
	for round := 0; failed != nil; round++ {
		if round == mostCureRounds || totalOf(nodes) > mostNewNodes {
			return cure{}
		}
		more := c.packLeftovers(failed)
		if len(nodes)+len(more) == 0 && !c.fails(failed) && c.isOnlyShortfall(failed) {
			break
		}
		// The scheduler spreads other pods over new nodes too, so what packing needs may fall short again and again.
		for _, added := range more {
			nodes = withMore(nodes, added.template, added.count<<max(round-1, 0))
		}
		failed = c.firstFailure(nodes)
	}
	nodes = c.trim(nodes)
	return cure{nodes: nodes, incurable: c.incurable, isFound: true, isLeast: *c.work >= 0}
}

// isOnlyShortfall spares the check of a scenario in which no other trial would be run.
func (c *cureSearch) isOnlyShortfall(t *trial) bool { return c.moreTrials(t) == 0 }

func (c *cureSearch) fails(t *trial) bool {
	return slices.ContainsFunc(t.leftovers, func(left leftover) bool { return !c.incurable[left.batch] })
}

// firstFailure is nil if the nodes are a cure.
func (c *cureSearch) firstFailure(nodes []addedNodes) *trial {
	for t := range c.trials(slices.Concat(c.added, nodes)) {
		*c.work -= c.trialCost()
		if c.fails(t) {
			return t
		}
	}
	return nil
}

// trim lowers each count as far as it goes, from the last to be added.
func (c *cureSearch) trim(nodes []addedNodes) []addedNodes {
	for _, own := range slices.Backward(nodes) {
		// The first try is of one less, since packing has often found the least already.
		for spare, tooMany, try := 0, own.count+1, 1; try > spare && totalOf(nodes) > 0; try = (spare + tooMany) / 2 {
			fewer := withMore(nodes, own.template, spare-try)
			switch {
			case len(fewer) == 0 && len(c.incurable) == 0:
				tooMany = try
			case *c.work < 0:
				return nodes
			case c.firstFailure(fewer) == nil:
				nodes, spare = fewer, try
			default:
				tooMany = try
			}
		}
	}
	return nodes
}

// packLeftovers returns the new nodes that hold a trial's leftovers, and marks the batches that none can.
func (c *cureSearch) packLeftovers(t *trial) (nodes []addedNodes) {
	isIncurable := func(left leftover) bool { return c.incurable[left.batch] }
	leftovers := slices.DeleteFunc(slices.Clone(t.leftovers), isIncurable)
	// Those that wait for a deletion are in another world, and have their turn in a later round.
	world := leftovers[0].world
	leftovers = slices.DeleteFunc(leftovers, func(left leftover) bool { return left.world != world })
	slices.SortStableFunc(leftovers, func(a, b leftover) int {
		return compareSizes(displaced{PodFacts: b.pods[0]}, displaced{PodFacts: a.pods[0]})
	})
	shelf := &newNodeShelf{cureSearch: c, world: world.Fork(), spare: make([][]int, len(c.templates))}
	used := map[int][]int{}
	for progress := true; progress; {
		progress = false
		for _, left := range leftovers {
			more := shelf.place(c.batches[left.batch].Replacement, len(left.pods)-len(used[left.batch]))
			used[left.batch], progress = append(used[left.batch], more...), progress || len(more) > 0
		}
	}
	isNeeded := map[int]bool{}
	for _, left := range leftovers {
		if len(used[left.batch]) < len(left.pods) {
			c.incurable[left.batch] = true
			continue
		}
		for _, node := range used[left.batch] {
			isNeeded[node] = true
		}
	}
	for _, node := range slices.Sorted(maps.Keys(isNeeded)) {
		if t, isNew := shelf.templateOf[node]; isNew {
			nodes = withMore(nodes, t, 1)
		}
	}
	return nodes
}

// newNodeShelf hands out new nodes, first fit. Adding to a world is slow, so it adds them ahead of need.
type newNodeShelf struct {
	*cureSearch
	world      *placement.World
	templateOf map[int]template
	// spare has, for each template, the nodes with no pod yet, and opened all the others.
	spare  [][]int
	opened []int
}

// place returns the nodes that take some replicas.
func (s *newNodeShelf) place(pod *placement.Pod, count int) (nodes []int) {
	var probe *placement.Probe
	for len(nodes) < count {
		if s.restock() || probe == nil {
			probe = s.world.NewProbe(pod)
		}
		node, found := s.choose(probe, pod)
		if !found {
			break
		}
		probe.Place(node)
		nodes = append(nodes, node)
	}
	return nodes
}

func (s *newNodeShelf) choose(probe *placement.Probe, pod *placement.Pod) (node int, found bool) {
	if at := slices.IndexFunc(s.opened, probe.Allows); at >= 0 {
		return s.opened[at], true
	}
	// A pod on a new node may have opened an old one to the next.
	if pod.ReadsOtherPods() {
		if old := probe.Candidates(nil, 0, 1); len(old) > 0 {
			if _, isNew := s.templateOf[old[0]]; !isNew {
				return old[0], true
			}
		}
	}
	for i, spare := range s.spare {
		if probe.Allows(spare[0]) {
			s.opened, s.spare[i] = append(s.opened, spare[0]), spare[1:]
			return spare[0], true
		}
	}
	return 0, false
}

// restock reports whether it has changed the world.
func (s *newNodeShelf) restock() (isChanged bool) {
	if s.templateOf == nil {
		s.templateOf = map[int]template{}
	}
	for i, t := range s.templates {
		if len(s.spare[i]) > 0 {
			continue
		}
		for range 1 + len(s.opened) {
			node := s.addNode(s.world, t)
			s.spare[i], s.templateOf[node], isChanged = append(s.spare[i], node), t, true
		}
	}
	return isChanged
}
