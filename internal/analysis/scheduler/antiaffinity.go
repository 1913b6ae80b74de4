package scheduler

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// The reason and causes of the scheduler's InterPodAffinity, for pods that keep apart.
const (
	PodAntiAffinity Reason = "pod_anti_affinity"

	RepelledOnNode   finding.Cause = "repelled_on_node"
	RepelledInDomain finding.Cause = "repelled_in_domain"
)

// antiAffinityFilter closes a domain to a pod if a pod there matches one of its terms, or has a term that matches it.
// Terminating pods count.
type antiAffinityFilter struct {
	cycle *Cycle
	keys  []*closedDomains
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

func newAntiAffinityFilter(c *Cycle) Filter {
	s, pod := c.snapshot, c.pod
	if pod.SkipsScheduler() {
		return nil
	}
	f := &antiAffinityFilter{cycle: c}
	for i := range pod.self.antiAffinity {
		t := &pod.self.antiAffinity[i]
		switch s.match(t, &pod.self) {
		case matches:
			f.forKey(t.topologyKey).bySelf = true
		case mayMatch:
			c.addGap(t.uncertainty(PodAntiAffinity))
		}
	}
	// The scheduler decides from bound pods alone whether to run this filter at all.
	filterRuns := len(pod.self.antiAffinity)+len(pod.affinity) > 0
	for _, r := range c.relations {
		for _, own := range r.repelling {
			f.close(own.term, own.matched, own.group)
		}
		for _, other := range r.repelled {
			filterRuns = f.close(other.term, other.matched, other.group) || filterRuns
		}
	}
	if filterRuns && len(s.nominees) > 0 {
		f.addNominees()
	}
	if len(f.keys)+len(f.nominees) == 0 {
		return nil
	}
	return f
}

func (f *antiAffinityFilter) forKey(key string) *closedDomains {
	for _, domains := range f.keys {
		if domains.key == key {
			return domains
		}
	}
	topology := f.cycle.snapshot.topology(key)
	domains := &closedDomains{topology: topology, key: key, isClosed: make([]bool, len(topology.values))}
	f.keys = append(f.keys, domains)
	return domains
}

// close closes the domains of a group's pods for a term that may match, and reports whether there may be any.
func (f *antiAffinityFilter) close(t *term, matched match, group *podGroup) (closed bool) {
	domains := f.forKey(t.topologyKey)
	if matched == matches {
		domains.closers = append(domains.closers, group)
	}
	for m := range f.cycle.snapshot.membersOf(group) {
		switch {
		case m.node == unreadNode:
			closed = true
			if t.topologyKey != corev1.LabelHostname {
				f.cycle.leaveOut(PodsOnHiddenNodes.With(string(PodAntiAffinity)))
			}
		case domains.domainOf[m.node] == noDomain:
		case matched == mayMatch:
			f.cycle.addGap(t.uncertainty(PodAntiAffinity))
		default:
			closed, domains.isClosed[domains.domainOf[m.node]] = true, true
		}
	}
	return closed
}

func (f *antiAffinityFilter) addNominees() {
	s, pod := f.cycle.snapshot, f.cycle.pod
	repels := func(owner, other *podGroup, node int) bool {
		return slices.ContainsFunc(owner.antiAffinity, func(t term) bool {
			matched := s.match(&t, other)
			if matched == mayMatch {
				f.cycle.addGap(t.uncertainty(PodAntiAffinity))
			}
			return matched == matches && s.Nodes[node].Labels.Has(t.topologyKey)
		})
	}
	f.nominees = map[int]member{}
	for node := range s.nominees {
		for nominee := range s.nomineesAgainst(pod, node) {
			if repels(&pod.self, nominee.group, node) || repels(nominee.group, &pod.self, node) {
				f.nominees[node] = nominee
				break
			}
		}
	}
}

func (f *antiAffinityFilter) room(node int, _ int64) (int64, Status) {
	if _, closed := f.nominees[node]; closed {
		return 0, Status{Reason: PodAntiAffinity}
	}
	room := int64(math.MaxInt64)
	for _, domains := range f.keys {
		switch domain := domains.domainOf[node]; {
		case domain == noDomain:
		case domains.isClosed[domain]:
			return 0, Status{Reason: PodAntiAffinity}
		case domains.bySelf:
			room = 1
		}
	}
	return room, Status{Reason: PodAntiAffinity}
}

// explain blames the first pod by name, so that the order in which the keys were met does not show.
func (f *antiAffinityFilter) explain(node int) []Failure {
	var blamed member
	var where string
	for _, domains := range slices.SortedFunc(slices.Values(f.keys), byKey) {
		domain := domains.domainOf[node]
		if domain == noDomain || !domains.isClosed[domain] {
			continue
		}
		if closer := f.closerOf(domains, domain); blamed.group == nil || closer.isBefore(blamed) {
			blamed, where = closer, domains.values[domain]
			if domains.key == corev1.LabelHostname {
				where = ""
			}
		}
	}
	cause := RepelledInDomain
	if where == "" {
		cause = RepelledOnNode
	}
	return failure(PodAntiAffinity, OfLoad, cause.With(cmp.Or(blamed, f.nominees[node]).String(), where))
}

func (f *antiAffinityFilter) closerOf(domains *closedDomains, domain int32) member {
	if domains.closedBy != nil {
		return domains.closedBy[domain]
	}
	domains.closedBy = map[int32]member{}
	groups := slices.Clip(domains.closers)
	if domains.bySelf && f.cycle.group != nil {
		groups = append(groups, f.cycle.group)
	}
	for _, group := range groups {
		for m := range f.cycle.snapshot.membersOf(group) {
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

func (f *antiAffinityFilter) reserve(node int) func() {
	set := func(isClosed bool) {
		for _, domains := range f.keys {
			if domain := domains.domainOf[node]; domains.bySelf && domain != noDomain {
				domains.isClosed[domain], domains.closedBy = isClosed, nil
			}
		}
	}
	set(true)
	return func() { set(false) }
}

func (f *antiAffinityFilter) couple(c *coupling) {
	for _, domains := range f.keys {
		if domains.bySelf {
			c.limits = append(c.limits, domainLimit{domains.topology, func(int32) int64 { return 1 }})
		}
		closing, isCounted := rivals{topology: domains.topology}, map[*podGroup]bool{}
		for _, group := range domains.closers {
			if group.announced != nil && !isCounted[group] {
				closing.pods, isCounted[group] = closing.pods+group.announcedBeside(f.cycle.pod), true
			}
		}
		c.rivals = append(c.rivals, closing)
	}
}
