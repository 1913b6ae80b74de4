package placement

// topology divides the nodes into domains, such as zones.
type topology struct {
	// domainOf has each node's domain, which is noDomain for a node that lacks the label.
	domainOf []int32
	// values has each domain's value of the label.
	values []string
}

const noDomain = -1

func (w *World) topology(key string) *topology {
	if known := w.topologies[key]; known != nil {
		return known
	}
	t := &topology{domainOf: make([]int32, len(w.Nodes))}
	domains := map[string]int32{}
	for i := range w.Nodes {
		value, labelled := w.Nodes[i].Labels.Lookup(key)
		domain, seen := domains[value]
		switch {
		case !labelled:
			domain = noDomain
		case !seen:
			domain = int32(len(t.values))
			domains[value] = domain
			t.values = append(t.values, value)
		}
		t.domainOf[i] = domain
	}
	w.topologies[key] = t
	return t
}
