package reservation

// openshift is Red Hat OpenShift, whose 4.x is Kubernetes 1.(x+13). No Node says
// whether auto-sizing is on, or which CPU formula a cluster has pinned, so each
// is a rule of its own. It is opt-in, and the default for new clusters' workers from 4.21.
// Auto-sizing before 4.12 reads as custom, and some releases before 4.10 lack the 1Gi of storage.
var openshift = provider{
	name: "openshift",
	source: "https://github.com/openshift/machine-config-operator/blob/main/" +
		"templates/common/_base/files/kubelet-auto-sizing.yaml",
	labels:           []string{"node.openshift.io/os_id"},
	osImageSubstring: "Red Hat Enterprise Linux CoreOS",
	rules: []rule{
		{name: "auto-sized from 4.21", from: 34, only: isWorker, eviction: defaultEviction,
			reserve: autoSized(openshiftLinearCPU, 500, openshiftFlatMemory),
			caveat:  "This is a worker of a new cluster. Control planes and upgraded clusters reserve 500m and 1Gi."},
		{name: "static", eviction: defaultEviction, reserve: func(machine) (kube, system Amounts) {
			return kube, Amounts{CPUMillis: 500, MemoryBytes: gib, StorageBytes: gib}
		}},
		autoSizedFrom421(openshiftLinearCPU),
		autoSizedFrom421(openshiftTieredCPU),
		autoSizedTo420(30, openshiftLinearCPU, 500),
		autoSizedTo420(30, openshiftLinearCPU, 0),
		autoSizedTo420(29, openshiftTieredCPU, 500),
		autoSizedTo420(25, openshiftTieredCPU, 0),
	},
}

func autoSizedFrom421(cpu func(int64) int64) rule {
	reserve := autoSized(cpu, 500, openshiftFlatMemory)
	return rule{name: "auto-sized from 4.21", from: 34, eviction: defaultEviction, reserve: reserve}
}

func autoSizedTo420(from int, cpu func(int64) int64, minCPU int64) rule {
	reserve := autoSized(cpu, minCPU, openshiftTieredMemory)
	return rule{name: "auto-sized to 4.20", from: from, until: 34, eviction: defaultEviction, reserve: reserve}
}

func isWorker(node Node) bool {
	return !node.hasLabel("node-role.kubernetes.io/control-plane") && !node.hasLabel("node-role.kubernetes.io/master")
}

// autoSized takes memory in whole GiB, rounded down, and rounds the result half up to a GiB.
func autoSized(cpu func(int64) int64, minCPU int64, memory func(int64) int64) func(machine) (kube, system Amounts) {
	return func(m machine) (kube, system Amounts) {
		return kube, Amounts{
			CPUMillis: max(cpu(m.capacity.CPUMillis), minCPU),
			// The extra KiB makes up for shares that were rounded down to a byte.
			MemoryBytes:  floorTo(memory(floorTo(m.capacity.MemoryBytes, gib))+gib/2+1024, gib),
			StorageBytes: gib,
		}
	}
}

func openshiftTieredCPU(capacity int64) int64 { return standardCPU.of(capacity, 1) }

func openshiftLinearCPU(capacity int64) int64 {
	return floorTo(60+12*max(capacity/core-1, 0)+5, 10)
}

func openshiftTieredMemory(capacity int64) int64 { return standardMemory(gib).of(capacity, 1) }

// openshiftFlatMemory follows the script, whose bands shift by 8 GiB once memory passes 128.
func openshiftFlatMemory(capacity int64) int64 {
	if capacity <= 128*gib {
		return gib + tiers{{8 * gib, 0}, {unbounded, 6 * percent}}.of(capacity, 1)
	}
	return gib + tiers{{8 * gib, 0}, {120 * gib, 6 * percent}, {unbounded, 2 * percent}}.of(capacity, 1)
}
