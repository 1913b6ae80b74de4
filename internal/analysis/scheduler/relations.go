package scheduler

// relations is the groups of pods that a pod's rules select, or whose rules select it.
type relations struct {
	// repelling has the pod's own terms of anti-affinity with each group that they may match, and repelled the terms of
	// other groups that may match the pod.
	repelling, repelled []antiAffinityMatch
	// counted has, for each of the pod's spread constraints, the groups that it counts.
	counted [][]*podGroup
}

type antiAffinityMatch struct {
	antiAffinityTerm
	matched match
}

// boundRelations never changes, since a group outlives its members. So a workload's replacements work it out once,
// however many cycles they take.
func (s *Snapshot) boundRelations(pod *Pod) *relations {
	cache := pod.bound
	if cache != nil && cache.base == s.base && cache.relations != nil {
		return cache.relations
	}
	found := s.findRelations(pod, amongBound, s.boundAntiAffinity)
	if cache != nil && cache.base == s.base {
		cache.relations = found
	}
	return found
}

// cachedRelations holds for the forks of one snapshot.
type cachedRelations struct {
	base      *base
	relations *relations
}

// addedRelations may be nil if there are none.
func (s *Snapshot) addedRelations(pod *Pod) *relations {
	if len(s.added) == 0 || len(s.addedAntiAffinity)+len(pod.self.antiAffinity)+len(pod.spread) == 0 {
		return nil
	}
	return s.findRelations(pod, amongAdded, s.addedAntiAffinity)
}

func (s *Snapshot) findRelations(pod *Pod, among groupSource, terms antiAffinityIndex) *relations {
	r := &relations{counted: make([][]*podGroup, len(pod.spread))}
	for i := range pod.self.antiAffinity {
		t := &pod.self.antiAffinity[i]
		for group := range s.groupsFor(t, among) {
			if matched := s.match(t, group); matched != noMatch {
				r.repelling = append(r.repelling, antiAffinityMatch{antiAffinityTerm{group, t}, matched})
			}
		}
	}
	for _, other := range terms.against(&pod.self) {
		if matched := s.match(other.term, &pod.self); matched != noMatch {
			r.repelled = append(r.repelled, antiAffinityMatch{other, matched})
		}
	}
	for i := range pod.spread {
		c := &pod.spread[i]
		for group := range s.groupsIn(pod.self.namespace, &c.selector, among) {
			if c.counts(pod, group) {
				r.counted[i] = append(r.counted[i], group)
			}
		}
	}
	return r
}

// findRelations gives a cycle those with the view's pods, and then those with the added ones.
func (c *Cycle) findRelations() {
	c.relations = append(make([]*relations, 0, 2), c.snapshot.boundRelations(c.pod))
	if added := c.snapshot.addedRelations(c.pod); added != nil {
		c.relations = append(c.relations, added)
	}
}
