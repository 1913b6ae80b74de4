package placement

import "math"

// affinityRule wants, for each of a pod's terms, a pod in the node's domain. Only a pod that matches every term counts.
type affinityRule struct {
	terms      []term
	topologies []*topology
	// counts has, for each term, the pods that count in each domain. total is their sum.
	counts [][]int32
	total  int
	// matchesSelf lets the first replica go anywhere if no pod counts yet.
	matchesSelf bool
}

func newAffinityRule(p *Placer) rule {
	w, terms := p.world, p.pod.affinity
	if len(terms) == 0 || p.pod.SkipsScheduler() {
		return nil
	}
	r := &affinityRule{terms: terms}
	for i := range terms {
		topology := w.topology(terms[i].topologyKey)
		r.topologies, r.counts = append(r.topologies, topology), append(r.counts, make([]int32, len(topology.values)))
	}
	// What is not certain could give room as well as take it, so the whole rule is then left out.
	var uncertainty string
	matchesAll := func(group *podGroup) bool {
		var unsure *term
		for i := range terms {
			switch w.match(&terms[i], group) {
			case noMatch:
				return false
			case mayMatch:
				unsure = &terms[i]
			}
		}
		if unsure != nil {
			uncertainty = unsure.uncertainty()
		}
		return true
	}
	r.matchesSelf = matchesAll(&p.pod.self)
	for group := range w.groupsFor(&terms[0]) {
		if !matchesAll(group) {
			continue
		}
		for m := range w.membersOf(group) {
			if m.node == unreadNode {
				uncertainty = "to pods on nodes that were not read"
			} else {
				r.count(m.node, 1)
			}
		}
	}
	if uncertainty != "" {
		p.leaveOut("pod affinity " + uncertainty)
		return nil
	}
	return r
}

func (r *affinityRule) count(node int, sign int32) {
	for i, topology := range r.topologies {
		if domain := topology.domainOf[node]; domain != noDomain {
			r.counts[i][domain] += sign
			r.total += int(sign)
		}
	}
}

func (r *affinityRule) awaitsFirst() bool { return r.total == 0 && r.matchesSelf }

// unmet is the first term that a node does not meet, or -1.
func (r *affinityRule) unmet(node int) int {
	for i, topology := range r.topologies {
		if domain := topology.domainOf[node]; domain == noDomain || r.counts[i][domain] == 0 && !r.awaitsFirst() {
			return i
		}
	}
	return -1
}

func (r *affinityRule) room(node int, _ int64) (int64, Reason) {
	if r.unmet(node) >= 0 {
		return 0, PodAffinity
	}
	return math.MaxInt64, PodAffinity
}

func (r *affinityRule) explain(node int) string {
	i := r.unmet(node)
	domain := r.topologies[i].domainOf[node]
	if domain == noDomain {
		return "lacks the label " + r.terms[i].topologyKey + " for pod affinity"
	}
	return "no pod that its affinity needs is in " + r.topologies[i].values[domain]
}

func (r *affinityRule) reserve(node int) func() {
	if !r.matchesSelf {
		return nil
	}
	r.count(node, 1)
	return func() { r.count(node, -1) }
}

// couple has nothing to add once a pod counts: a replica goes only to domains that are open already.
func (r *affinityRule) couple(c *coupling) {
	if r.awaitsFirst() {
		c.sameDomain = append(c.sameDomain, r.topologies...)
	}
}
