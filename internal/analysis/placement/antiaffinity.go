package placement

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// antiAffinityRule closes a domain to a pod if a pod there matches one of its terms, or has a term that matches it.
// Terminating pods count.
type antiAffinityRule struct {
	placer *Placer
	keys   []*closedDomains
	// nominees has the nodes that a nominated pod closes. It is in the way only on the very node that it waits for.
	nominees map[int]member
}

// closedDomains is the state of one topology key.
type closedDomains struct {
	*topology
	key string
	// isClosed has each domain, and closers the groups whose pods close any.
	isClosed []bool
	closers  []*podGroup
	// closedBy has the first pod by name in each closed domain. It is nil until a reason is asked for.
	closedBy map[int32]member
	// bySelf is set if a replica closes its domain to the next.
	bySelf bool
}

func newAntiAffinityRule(p *Placer) rule {
	w, pod := p.world, p.pod
	if pod.SkipsScheduler() {
		return nil
	}
	r := &antiAffinityRule{placer: p}
	for i := range pod.self.antiAffinity {
		t := &pod.self.antiAffinity[i]
		for group := range w.groupsFor(t) {
			r.close(t, w.match(t, group), group, "pod anti-affinity")
		}
		switch w.match(t, &pod.self) {
		case matches:
			r.forKey(t.topologyKey).bySelf = true
		case mayMatch:
			p.leaveOut("pod anti-affinity " + t.uncertainty())
		}
	}
	// The scheduler decides from bound pods alone whether to run this filter at all.
	filterRuns := len(pod.self.antiAffinity)+len(pod.affinity) > 0
	for _, other := range append(w.boundRepellers.against(&pod.self), w.repellers.against(&pod.self)...) {
		matched := w.match(other.term, &pod.self)
		filterRuns = r.close(other.term, matched, other.group, "other pods' anti-affinity") || filterRuns
	}
	if filterRuns {
		r.addNominees()
	}
	if len(r.keys)+len(r.nominees) == 0 {
		return nil
	}
	return r
}

func (r *antiAffinityRule) forKey(key string) *closedDomains {
	for _, domains := range r.keys {
		if domains.key == key {
			return domains
		}
	}
	topology := r.placer.world.topology(key)
	domains := &closedDomains{topology: topology, key: key, isClosed: make([]bool, len(topology.values))}
	r.keys = append(r.keys, domains)
	return domains
}

// close closes the domains of a group's pods if a term matches, and reports whether there may be any.
func (r *antiAffinityRule) close(t *term, matched match, group *podGroup, whose string) (closed bool) {
	if matched == noMatch {
		return false
	}
	domains := r.forKey(t.topologyKey)
	if matched == matches {
		domains.closers = append(domains.closers, group)
	}
	for m := range r.placer.world.membersOf(group) {
		switch {
		case m.node == unreadNode:
			closed = true
			if t.topologyKey != corev1.LabelHostname {
				r.placer.leaveOut(whose + " on nodes that were not read")
			}
		case domains.domainOf[m.node] == noDomain:
		case matched == mayMatch:
			r.placer.leaveOut(whose + " " + t.uncertainty())
		default:
			closed, domains.isClosed[domains.domainOf[m.node]] = true, true
		}
	}
	return closed
}

func (r *antiAffinityRule) addNominees() {
	w, pod := r.placer.world, r.placer.pod
	repels := func(owner, other *podGroup, node int) bool {
		return slices.ContainsFunc(owner.antiAffinity, func(t term) bool {
			matched := w.match(&t, other)
			if matched == mayMatch {
				r.placer.leaveOut("pod anti-affinity " + t.uncertainty())
			}
			return matched == matches && w.Nodes[node].Labels.Has(t.topologyKey)
		})
	}
	r.nominees = map[int]member{}
	for node := range w.nominees {
		for nominee := range w.nomineesAgainst(pod, node) {
			if repels(&pod.self, nominee.group, node) || repels(nominee.group, &pod.self, node) {
				r.nominees[node] = nominee
				break
			}
		}
	}
}

func (r *antiAffinityRule) room(node int, _ int64) (int64, Reason) {
	if _, closed := r.nominees[node]; closed {
		return 0, PodAntiAffinity
	}
	room := int64(math.MaxInt64)
	for _, domains := range r.keys {
		switch domain := domains.domainOf[node]; {
		case domain == noDomain:
		case domains.isClosed[domain]:
			return 0, PodAntiAffinity
		case domains.bySelf:
			room = 1
		}
	}
	return room, PodAntiAffinity
}

// explain blames the first pod by name, so that the order in which the keys were met does not show.
func (r *antiAffinityRule) explain(node int) string {
	var blamed member
	var where string
	for _, domains := range slices.SortedFunc(slices.Values(r.keys), byKey) {
		domain := domains.domainOf[node]
		if domain == noDomain || !domains.isClosed[domain] {
			continue
		}
		if closer := r.closerOf(domains, domain); blamed.group == nil || closer.isBefore(blamed) {
			blamed, where = closer, " in "+domains.values[domain]
			if domains.key == corev1.LabelHostname {
				where = ""
			}
		}
	}
	return "anti-affinity with " + cmp.Or(blamed, r.nominees[node]).String() + where
}

func (r *antiAffinityRule) closerOf(domains *closedDomains, domain int32) member {
	if domains.closedBy != nil {
		return domains.closedBy[domain]
	}
	domains.closedBy = map[int32]member{}
	groups := slices.Clip(domains.closers)
	if domains.bySelf && r.placer.group != nil {
		groups = append(groups, r.placer.group)
	}
	for _, group := range groups {
		for m := range r.placer.world.membersOf(group) {
			if m.node == unreadNode {
				continue
			}
			if first, found := domains.closedBy[domains.domainOf[m.node]]; !found || m.isBefore(first) {
				domains.closedBy[domains.domainOf[m.node]] = m
			}
		}
	}
	return domains.closedBy[domain]
}

func byKey(a, b *closedDomains) int { return cmp.Compare(a.key, b.key) }

func (r *antiAffinityRule) reserve(node int) func() {
	set := func(isClosed bool) {
		for _, domains := range r.keys {
			if domain := domains.domainOf[node]; domains.bySelf && domain != noDomain {
				domains.isClosed[domain], domains.closedBy = isClosed, nil
			}
		}
	}
	set(true)
	return func() { set(false) }
}

func (r *antiAffinityRule) couple(c *coupling) {
	for _, domains := range r.keys {
		if domains.bySelf {
			c.limits = append(c.limits, domainLimit{domains.topology, func(int32) int64 { return 1 }})
		}
	}
}
