package reservation

// ack is Alibaba Cloud's Container Service for Kubernetes. It computes from
// reported capacity and counts half as kube, half as system. Each rule comes
// twice, because its table keeps an odd total where nodes round both halves down.
// The 300Mi threshold is from real nodes. No policy is published for versions before 1.20.
var ack = provider{
	name: "ack",
	source: "https://www.alibabacloud.com/help/en/container-service-for-kubernetes/" +
		"latest/resource-reservation-policy",
	labels:           []string{"ack.aliyun.com", "alibabacloud.com/nodepool-id", "node.alibabacloud.com/nodepool-id"},
	versionSubstring: "-aliyun",
	rules: []rule{
		{name: "from 1.28", from: 28, needsPods: true, eviction: evictionAt(300 * mib),
			reserve: func(m machine) (Amounts, Amounts) { return splitInHalf(ackPerPod(m), true) }},
		{name: "from 1.28", from: 28, needsPods: true, eviction: evictionAt(300 * mib),
			reserve: func(m machine) (Amounts, Amounts) { return splitInHalf(ackPerPod(m), false) }},
		{name: "1.20 to 1.27", from: 20, until: 28, eviction: evictionAt(300 * mib),
			reserve: func(m machine) (Amounts, Amounts) { return splitInHalf(ackTiered(m), m.capacityIsNominal) }},
		{name: "1.20 to 1.27", from: 20, until: 28, eviction: evictionAt(300 * mib),
			reserve: func(m machine) (Amounts, Amounts) { return splitInHalf(ackTiered(m), true) }},
	},
}

// ackTieredCPU comes on top of 100m. The last two rates are derived from the
// 128- and 256-core rows of Alibaba's table; its text gives only the 2.5%.
var ackTieredCPU = tiers{
	{4 * core, 0},
	{64 * core, 2.5 * percent},
	{128 * core, 1.25 * percent},
	{unbounded, 0.5 * percent},
}

func ackPerPod(m machine) Amounts {
	return Amounts{
		CPUMillis:   standardCPU.of(m.capacity.CPUMillis, 1),
		MemoryBytes: min(sum(product(11*mib, m.pods), 255*mib), floorTo(m.capacity.MemoryBytes/4, mib)),
	}
}

func ackTiered(m machine) Amounts {
	return Amounts{
		CPUMillis:   100 + ackTieredCPU.of(m.capacity.CPUMillis, 1),
		MemoryBytes: standardMemory(gib).ofEachFloored(floorTo(m.capacity.MemoryBytes, mib), mib),
	}
}

func splitInHalf(total Amounts, keepOdd bool) (kube, system Amounts) {
	system = Amounts{CPUMillis: total.CPUMillis / 2, MemoryBytes: floorTo(total.MemoryBytes/2, mib)}
	if !keepOdd {
		return system, system
	}
	return Amounts{
		CPUMillis:   total.CPUMillis - system.CPUMillis,
		MemoryBytes: total.MemoryBytes - system.MemoryBytes,
	}, system
}
