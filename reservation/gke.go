package reservation

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// gke is Google Kubernetes Engine. It computes from the nominal size. The exact arithmetic is that of
// pkg/cloudprovider/gke/reserved.go in https://github.com/GoogleCloudPlatform/cluster-autoscaler at 11f9977349c8.
var gke = provider{
	name:             "gke",
	source:           "https://cloud.google.com/kubernetes-engine/docs/concepts/plan-node-sizes",
	labels:           []string{"cloud.google.com/gke-nodepool"},
	versionSubstring: "-gke.",
	candidates:       gkeCandidates,
	completeMachine: func(spec Machine, m *machine) string {
		m.sharedCore = isSharedCore(spec.InstanceType)
		if spec.InstanceType == "" && spec.CPUMillis == 2*core && spec.MemoryBytes <= 4*gib {
			return "The shared-core e2-micro, e2-small and e2-medium reserve 1060m of CPU instead."
		}
		return ""
	},
	rules: []rule{
		{name: "from 1.37", from: 37, needsPods: true, eviction: defaultEviction, reserve: gkePerPod,
			caveat: "Google switches this rule on gradually: a 1.37 node may still reserve as 1.36 does."},
		// The tiers have no last version, because a 1.37 node cannot choose its rule.
		{name: "tiered", eviction: defaultEviction, reserve: gkeTiered},
	},
}

// Google's gigabyte is 1000 MiB here, though its documentation says GiB.
const gkeGigabyte = 1000 * mib

var gkeMemory = standardMemory(gkeGigabyte)

func gkeTiered(m machine) (kube, system Amounts) {
	kube = Amounts{
		CPUMillis:    standardCPU.of(m.capacity.CPUMillis, 1),
		MemoryBytes:  255 * mib,
		StorageBytes: gkeStorage(m),
	}
	if m.sharedCore {
		kube.CPUMillis = 1060
	}
	if m.pods > 110 {
		kube.CPUMillis += 400
	}
	if nominal := floorTo(m.nominalMemory, mib); nominal > gkeGigabyte {
		kube.MemoryBytes = gkeMemory.of(nominal, mib) + gkeStreaming(m)
	}
	return kube, system
}

func gkePerPod(m machine) (kube, system Amounts) {
	kube, system = gkeTiered(m)
	if !m.sharedCore {
		kube.CPUMillis = min(kube.CPUMillis, core)
	}
	base := 500 * mib
	if strings.Contains(m.osImage, "Ubuntu") {
		base += 200 * mib
	}
	kube.MemoryBytes = min(kube.MemoryBytes, sum(product(15*mib, m.pods), base, gkeStreaming(m)))
	return kube, system
}

// gkeStreaming is what image streaming adds: 4% of the tiers.
func gkeStreaming(m machine) int64 {
	if !m.imageStreaming {
		return 0
	}
	return floorTo(gkeMemory.of(m.nominalMemory, 1)/25, mib)
}

func gkeStorage(m machine) int64 {
	if m.localSSDs > 0 {
		return (25 + 25*min(m.localSSDs, 3)) * gib
	}
	// Google's 35% is a float, and comes out a GiB short on a 180 GiB disk.
	return min(m.nominalDiskGiB/2, 6+int64(0.35*float64(m.nominalDiskGiB)), 100) * gib
}

func isSharedCore(instanceType string) bool {
	return slices.Contains([]string{"e2-micro", "e2-small", "e2-medium"}, instanceType)
}

// A custom machine type ends in its size in MiB: n2-custom-4-20736.
var customMachineType = regexp.MustCompile(`custom-\w+-(\d{3,8})(-ext)?$`)

// gkeOddSizesMiB are f1-micro, g1-small and the n1-highcpu family, at 0.9 GiB a core.
var gkeOddSizesMiB = []int64{614, 1740, 1843, 3686, 7373, 14746, 29491, 58982, 88474}

func gkeCandidates(node Node, m machine) []machine {
	m = withGKEDisk(node, m)
	instanceType := node.instanceType()
	m.sharedCore = isSharedCore(instanceType)

	sizes := withNominalSizes(m, gkeOddSizesMiB...)
	if match := customMachineType.FindStringSubmatch(instanceType); match != nil {
		sizeMiB, _ := strconv.ParseInt(match[1], 10, 64) // at most eight digits
		m.nominalMemory, m.inference = sizeMiB*mib, Inference{NominalFromInstanceType, sizeMiB * mib}
		sizes = []machine{m}
	}
	mayShareCore := (instanceType == "" || strings.HasPrefix(instanceType, "e2-custom-")) &&
		m.capacity.CPUMillis == 2*core && m.capacity.MemoryBytes <= 8*gib

	var machines []machine
	for _, size := range sizes {
		for _, imageStreaming := range []bool{false, true} {
			size.imageStreaming = imageStreaming
			machines = append(machines, size)
			if mayShareCore {
				shared := size
				shared.sharedCore = true
				machines = append(machines, shared)
			}
		}
	}
	return machines
}

// withGKEDisk finds the disk that gives the node's reservation, or else the likeliest.
func withGKEDisk(node Node, m machine) machine {
	const localSSDGiB = 375
	capacity := node.Capacity.StorageBytes
	reserved := max(capacity-node.Allocatable.StorageBytes, 0) - defaultEviction.storage.of(capacity)
	reportedGiB := min(capacity/gib, 1<<20)

	// The image's own partitions take about 4 GiB, and the file system 2 to 4%.
	largestGiB := reportedGiB + min(reportedGiB/25, 20) + 6
	for sizeGiB := reportedGiB; sizeGiB <= largestGiB; sizeGiB++ {
		m.nominalDiskGiB = sizeGiB
		if gkeStorage(m) == reserved {
			return m
		}
	}
	m.nominalDiskGiB = reportedGiB + reportedGiB/50 + 5
	onSSDs := m
	onSSDs.localSSDs = (reportedGiB + localSSDGiB/10) / localSSDGiB
	if gkeStorage(onSSDs) == reserved {
		return onSSDs
	}
	return m
}
