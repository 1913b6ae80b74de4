package reservation

// A comparison searches a provider's rules, and the machines that a node may
// be, for the pair that gives the node's figures.
type comparison struct {
	node             Node
	policy           string
	current, retired []*rule
	machines         []machine
}

func newComparison(node Node, p *provider, anyOS bool) comparison {
	c := comparison{node: node, policy: string(p.name)}
	minor, versionKnown := minorVersion(node.KubeletVersion)
	for i := range p.rules {
		switch r := &p.rules[i]; {
		case !anyOS && !r.isFor(node):
		case !versionKnown || r.covers(minor):
			c.current = append(c.current, r)
		case r.retiredBy(minor):
			c.retired = append(c.retired, r)
		}
	}
	shown := machine{
		capacity:      node.Capacity,
		pods:          node.Pods,
		nominalMemory: node.Capacity.MemoryBytes,
		osImage:       node.OSImage,
	}
	c.machines = []machine{shown}
	if p.candidates != nil {
		c.machines = p.candidates(node, shown)
	}
	return c
}

func (c comparison) explain() Explanation {
	if len(c.current) == 0 {
		return unknown(c.node)
	}
	bothMatch := func(e Explanation) bool { return e.CPU.matchesExpected() && e.Memory.matchesExpected() }
	if e, _, ok := c.find(c.current, bothMatch); ok {
		return e.confirmed(StateMatches)
	}
	if e, m, ok := c.find(c.retired, bothMatch); ok {
		e = e.confirmed(StateOlder)
		now, _ := c.apply(c.current[0], m)
		e.CPU = e.CPU.withExpected(now.CPU)
		e.Memory = e.Memory.withExpected(now.Memory)
		e.Storage = e.Storage.withExpected(now.Storage)
		return e
	}
	// Where only the CPU was changed, memory still tells which machine and rule this is.
	e, _, ok := c.find(c.current, func(e Explanation) bool { return e.Memory.matchesExpected() })
	if !ok {
		e, ok = c.apply(c.current[0], c.machines[0])
		if !ok {
			return unknown(c.node)
		}
		e.Inference = e.Inference.unconfirmed()
	}
	e.State = StateCustom
	return e
}

func (c comparison) find(rules []*rule, accept func(Explanation) bool) (Explanation, machine, bool) {
	for _, m := range c.machines {
		for _, r := range rules {
			if e, ok := c.apply(r, m); ok && accept(e) {
				return e, m, true
			}
		}
	}
	return Explanation{}, machine{}, false
}

func (c comparison) apply(r *rule, m machine) (Explanation, bool) {
	if r.needsPods && m.pods == 0 {
		return Explanation{}, false
	}
	s := r.split(m)
	e := Explanation{Policy: c.policy, Rule: r.name, Source: SourcePolicy, Inference: m.inference}
	e.CPU, e.Memory, e.Storage = c.node.accounts(s)
	if m.inference.Method == NominalSolved {
		// Nothing was solved if any size would have done, as under a per-pod rule.
		smaller, larger := m, m
		smaller.nominalMemory, larger.nominalMemory = m.nominalMemory/10*9, m.nominalMemory/10*11
		if r.split(smaller) == s && r.split(larger) == s {
			e.Inference = Inference{}
		}
	}
	return e, true
}

func (e Explanation) confirmed(state State) Explanation {
	e.State = state
	e.CPU = e.CPU.exactIf(true)
	e.Memory = e.Memory.exactIf(true)
	e.Storage = e.Storage.exactIf(e.Storage.matchesExpected())
	return e
}
