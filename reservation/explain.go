package reservation

// Options holds what is known of a node beyond its Node object. All of it is optional.
type Options struct {
	// Provider replaces detection. A name that [ParseProvider] refuses is ignored.
	Provider Provider
	// Policy replaces the provider's policy.
	Policy *Policy
	// Kubelet outranks any policy as the source of the parts.
	Kubelet *KubeletSettings
}

// Explain splits what node holds back and compares it with the node's policy.
// It takes any input: what it cannot account for is unexplained.
func Explain(node Node, options Options) Explanation {
	node.Capacity, node.Allocatable = node.Capacity.notNegative(), node.Allocatable.notNegative()
	node.Pods, node.HugePagesBytes = max(node.Pods, 0), max(node.HugePagesBytes, 0)

	p := providerNamed(options.Provider)
	if p == nil {
		p = detect(node)
	}
	e := compare(node, p, options.Policy)
	if p != nil {
		e.Provider = p.name
	}
	if options.Kubelet != nil {
		cpu, memory, storage := node.accounts(options.Kubelet.split(node.Capacity))
		e.Source = SourceKubelet
		e.CPU = cpu.exactIf(true).withExpected(e.CPU)
		e.Memory = memory.exactIf(true).withExpected(e.Memory)
		e.Storage = storage.exactIf(true).withExpected(e.Storage)
	}
	return e
}

func compare(node Node, p *provider, own *Policy) Explanation {
	if node.Capacity.CPUMillis == 0 && node.Capacity.MemoryBytes == 0 {
		return unknown(node)
	}
	switch {
	case own != nil:
		return newComparison(node, &provider{name: Provider(own.name), rules: own.rules}, true).explain()
	case node.isOutsidePolicy():
		return unknown(node)
	case p == nil:
		// No label identifies a kubeadm node, so it is recognised only by its figures.
		return onlyIfMatching(node, &kubeadm)
	case node.isWindows():
		return onlyIfMatching(node, p)
	}
	return newComparison(node, p, false).explain()
}

// onlyIfMatching is for a policy that may not apply to the node: a mismatch is unknown, not custom.
func onlyIfMatching(node Node, p *provider) Explanation {
	e := newComparison(node, p, false).explain()
	if e.State != StateMatches || node.Capacity.MemoryBytes == 0 {
		return unknown(node)
	}
	if !e.Storage.Exact {
		e.Storage = unknown(node).Storage
	}
	return e
}

func unknown(node Node) Explanation {
	cpu, memory, storage := node.accounts(split{})
	var nothing Account
	return Explanation{
		CPU:     cpu.withExpected(nothing),
		Memory:  memory.withExpected(nothing),
		Storage: storage.withExpected(nothing),
	}
}

// exactIf never marks a resource that the node lacks, which newAccount leaves with nothing expected.
func (a Account) exactIf(exact bool) Account {
	a.Exact = exact && a.ExpectedKnown
	return a
}

func (a Account) withExpected(other Account) Account {
	a.Expected, a.ExpectedKnown = other.Expected, other.ExpectedKnown
	return a
}
