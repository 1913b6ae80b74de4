package scheduler

import (
	"math"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// The reason and causes of the scheduler's InterPodAffinity, for a pod that wants others near.
const (
	PodAffinity Reason = "pod_affinity"

	LacksAffinityKey finding.Cause = "lacks_affinity_key"
	NoPodInDomain    finding.Cause = "no_pod_in_domain"
)

// affinityFilter wants, for each of a pod's terms, a pod in the node's domain. Only a pod that matches every term
// counts.
type affinityFilter struct {
	terms      []term
	topologies []*topology
	// counts has, for each term, the pods that count in each domain. total is their sum.
	counts [][]int32
	total  int
	// matchesSelf lets the first replica go anywhere if no pod counts yet.
	matchesSelf bool
}

func newAffinityFilter(c *Cycle) Filter {
	s, terms := c.snapshot, c.pod.affinity
	if len(terms) == 0 || c.pod.SkipsScheduler() {
		return nil
	}
	f := &affinityFilter{terms: terms}
	for i := range terms {
		topology := s.topology(terms[i].topologyKey)
		f.topologies, f.counts = append(f.topologies, topology), append(f.counts, make([]int32, len(topology.values)))
	}
	// What is not certain could give room as well as take it, so the whole filter is then left out.
	var uncertainty finding.Finding
	matchesAll := func(group *podGroup) bool {
		var unsure *term
		for i := range terms {
			switch s.match(&terms[i], group) {
			case noMatch:
				return false
			case mayMatch:
				unsure = &terms[i]
			}
		}
		if unsure != nil {
			uncertainty = unsure.uncertainty(PodAffinity)
		}
		return true
	}
	f.matchesSelf = matchesAll(&c.pod.self)
	for group := range s.groupsFor(&terms[0], amongBound|amongAdded) {
		if !matchesAll(group) {
			continue
		}
		for m := range s.membersOf(group) {
			if m.node == unreadNode {
				uncertainty = finding.NotModelled.About(PodsOnHiddenNodes.With(string(PodAffinity)))
			} else {
				f.count(m.node, 1)
			}
		}
	}
	if uncertainty.Code != "" {
		c.addGap(uncertainty)
		return nil
	}
	return f
}

func (f *affinityFilter) count(node int, sign int32) {
	for i, topology := range f.topologies {
		if domain := topology.domainOf[node]; domain != noDomain {
			f.counts[i][domain] += sign
			f.total += int(sign)
		}
	}
}

func (f *affinityFilter) awaitsFirst() bool { return f.total == 0 && f.matchesSelf }

// unmet is the first term that a node does not meet, or -1.
func (f *affinityFilter) unmet(node int) int {
	for i, topology := range f.topologies {
		if domain := topology.domainOf[node]; domain == noDomain || f.counts[i][domain] == 0 && !f.awaitsFirst() {
			return i
		}
	}
	return -1
}

func (f *affinityFilter) room(node int, _ int64) (int64, Status) {
	if f.unmet(node) >= 0 {
		return 0, Status{Reason: PodAffinity}
	}
	return math.MaxInt64, Status{Reason: PodAffinity}
}

func (f *affinityFilter) explain(node int) []Failure {
	i := f.unmet(node)
	domain := f.topologies[i].domainOf[node]
	if domain == noDomain {
		return failure(PodAffinity, OfLoad, LacksAffinityKey.With(f.terms[i].topologyKey))
	}
	return failure(PodAffinity, OfLoad, NoPodInDomain.With(f.topologies[i].values[domain]))
}

func (f *affinityFilter) reserve(node int) func() {
	if !f.matchesSelf {
		return nil
	}
	f.count(node, 1)
	return func() { f.count(node, -1) }
}

// couple has nothing to add once a pod counts: a replica goes only to domains that are open already.
func (f *affinityFilter) couple(c *coupling) {
	if f.awaitsFirst() {
		c.sameDomain = append(c.sameDomain, f.topologies...)
		c.isContested = true
	}
}
