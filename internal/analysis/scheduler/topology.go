package scheduler

import "slices"

// topology divides the nodes into domains, such as zones.
type topology struct {
	// domainOf has each node's domain, which is noDomain for a node that lacks the label.
	domainOf []int32
	// values has each domain's value of the label.
	values []string
	// domains has, by value, the domains that the last call of with added.
	domains map[string]int32
}

const noDomain = -1

func (s *Snapshot) topology(key string) *topology {
	if known := s.topologies[key]; known != nil {
		return known
	}
	t := s.viewTopologies[key]
	if t == nil {
		t = (&topology{}).with(key, s.viewNodes)
		s.viewTopologies[key] = t
	}
	if len(s.Nodes) > len(s.viewNodes) {
		t = t.with(key, s.Nodes[len(s.viewNodes):])
	}
	s.topologies[key] = t
	return t
}

// with is the view's topology, or an empty one, with some more nodes.
func (t *topology) with(key string, nodes []Node) *topology {
	more := &topology{domainOf: slices.Clip(t.domainOf), values: slices.Clip(t.values), domains: map[string]int32{}}
	for i := range nodes {
		value, labelled := nodes[i].Labels.Lookup(key)
		domain, seen := t.domains[value]
		if !seen {
			domain, seen = more.domains[value]
		}
		switch {
		case !labelled:
			domain = noDomain
		case !seen:
			domain = int32(len(more.values))
			more.domains[value], more.values = domain, append(more.values, value)
		}
		more.domainOf = append(more.domainOf, domain)
	}
	return more
}
