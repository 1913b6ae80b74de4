package reservation

// aks is Azure Kubernetes Service. It computes from the nominal size. Its page writes MB where nodes use MiB.
//
// Self-hosted Karpenter applies the old rule on any version, so its nodes are older, but no upgrade of
// Kubernetes changes them: https://github.com/Azure/karpenter-provider-azure/issues/1761
var aks = provider{
	name:       "aks",
	source:     "https://learn.microsoft.com/en-us/azure/aks/node-resource-reservations",
	labels:     []string{"kubernetes.azure.com/cluster", "kubernetes.azure.com/agentpool"},
	candidates: func(_ Node, m machine) []machine { return withNominalSizes(m) },
	rules: []rule{
		{name: "from 1.29", from: 29, needsPods: true, eviction: defaultEviction,
			reserve: func(m machine) (kube, system Amounts) {
				return aksKube(m, min(sum(product(20*mib, m.pods), 50*mib), floorTo(m.nominalMemory/4, mib))), system
			}},
		// Node Hardening is opt-in. We know of no mark for it, so a node is tried with and without Azure CNI's share.
		aksHardened(100 * mib),
		aksHardened(0),
		{name: "before 1.29", until: 29, eviction: evictionAt(750 * mib),
			reserve: func(m machine) (kube, system Amounts) {
				return aksKube(m, standardMemory(gib).of(m.nominalMemory, mib)), system
			}},
		// Azure does not say where it rounds, which can move large machines by a MiB or two.
		{name: "before 1.29", until: 29, eviction: evictionAt(750 * mib),
			reserve: func(m machine) (kube, system Amounts) {
				return aksKube(m, standardMemory(gib).ofEachFloored(m.nominalMemory, mib)), system
			}},
		{name: "Windows before 1.29", until: 29, windows: true,
			reserve: func(m machine) (kube, system Amounts) {
				return aksKube(m, standardMemory(gib).of(m.nominalMemory, mib)), Amounts{MemoryBytes: 2 * gib}
			}},
	},
}

var aksCPU = tiers{
	{1 * core, 6 * percent},
	{2 * core, 4 * percent},
	{4 * core, 2 * percent},
	{unbounded, 1 * percent},
}

func aksKube(m machine, memoryBytes int64) Amounts {
	return Amounts{CPUMillis: aksCPU.of(m.capacity.CPUMillis, 1), MemoryBytes: memoryBytes}
}

// aksHardened is the rule of Node Hardening, with cniBytes added to the system's memory for the network plugin.
// Its soft threshold, about twice the hard one, is not in the Node and is not counted. The source is
// https://github.com/Azure/karpenter-provider-azure/blob/main/pkg/providers/instancetype/nodehardening.go
func aksHardened(cniBytes int64) rule {
	return rule{
		name: "Node Hardening", from: 29, needsPods: true, evictionBySize: aksHardenedEviction,
		reserve: func(m machine) (kube, system Amounts) {
			base := max(250*mib, floorTo(m.nominalMemory/50, mib))
			kube = aksKube(m, min(sum(product(35*mib, m.pods), base), floorTo(m.nominalMemory/4, mib)))
			system = Amounts{
				CPUMillis:    100,
				MemoryBytes:  200*mib + m.nominalMemory/(32*gib)*100*mib + cniBytes,
				StorageBytes: gib,
			}
			return kube, system
		},
	}
}

func aksHardenedEviction(m machine) eviction {
	switch {
	case m.nominalMemory <= 8*gib:
		return evictionAt(250 * mib)
	case m.nominalMemory < 32*gib:
		return evictionAt(375 * mib)
	}
	return evictionAt(512 * mib)
}
