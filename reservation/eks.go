package reservation

import (
	"slices"
	"strings"
)

// eks is Amazon's Elastic Kubernetes Service. Amazon Linux reserves memory for
// the instance type's ENI pod limit, whatever maxPods is; Bottlerocket, for maxPods
// (https://github.com/bottlerocket-os/bottlerocket-core-kit).
var eks = provider{
	name:   "eks",
	source: "https://github.com/awslabs/amazon-eks-ami/blob/main/nodeadm/internal/source/kubelet/config.go",
	labels: []string{
		"eks.amazonaws.com/nodegroup",
		"eks.amazonaws.com/compute-type",
		"alpha.eksctl.io/nodegroup-name",
	},
	versionSubstring: "-eks-",
	candidates:       eksCandidates,
	completeMachine: func(spec Machine, m *machine) string {
		if spec.ENIPods == 0 {
			return "Max pods stands in for the instance type's ENI pod limit, " +
				"which is what Amazon Linux reserves memory for."
		}
		m.pods = spec.ENIPods
		return ""
	},
	rules: []rule{{
		name: "per pod", needsPods: true, eviction: defaultEviction,
		reserve: func(m machine) (kube, system Amounts) {
			return Amounts{
				CPUMillis:    standardCPU.of(m.capacity.CPUMillis, 1),
				MemoryBytes:  sum(product(eksPerPod, m.pods), eksBase),
				StorageBytes: gib,
			}, system
		},
	}},
}

const eksBase, eksPerPod = 255 * mib, 11 * mib

func eksCandidates(node Node, m machine) []machine {
	m.inference = Inference{ENIPodsFromCapacity, m.pods}
	machines := []machine{m}
	reserved := max(node.Capacity.MemoryBytes-node.Allocatable.MemoryBytes, 0)
	forPods := reserved - sum(node.HugePagesBytes, defaultEviction.memory.bytes, eksBase)
	pods := forPods / eksPerPod
	if slices.Contains(eniLimits, pods) && !strings.Contains(node.OSImage, "Bottlerocket") {
		m.pods, m.inference = pods, Inference{ENIPodsSolved, pods}
		machines = append(machines, m)
	}
	return machines
}

// eniLimits holds every value of interfaces × (addresses - 1) + 2 in the image's
// instance-info.jsonl (July 2026), and the 110 that it uses for a type it cannot
// look up. Without the list, one custom reservation in 11 would pass for EKS's.
var eniLimits = []int64{
	4, 8, 10, 11, 12, 17, 18, 20, 29, 30, 35, 38, 40, 44, 51, 58, 59, 78, 89, 100, 110, 118, 147, 158, 176,
	198, 234, 247, 254, 292, 314, 321, 345, 350, 392, 394, 437, 492, 506, 590, 632, 737, 758, 786, 1010, 1178, 1514,
}
