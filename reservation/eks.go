package reservation

import "strings"

// eks is Amazon's Elastic Kubernetes Service. Amazon Linux reserves memory for
// the instance type's ENI pod limit, whatever maxPods is; Bottlerocket, for maxPods.
var eks = provider{
	name:        "eks",
	source:      "https://github.com/awslabs/amazon-eks-ami/blob/main/nodeadm/internal/kubelet/config.go",
	labels:      []string{"eks.amazonaws.com/nodegroup", "eks.amazonaws.com/compute-type", "alpha.eksctl.io/nodegroup-name"},
	versionMark: "-eks-",
	guess:       guessENIPods,
	describe: func(spec Machine, m *machine) string {
		if spec.ENIPods == 0 {
			return "Max pods stands in for the instance type's ENI pod limit, which is what Amazon Linux reserves memory for."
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

func guessENIPods(node Node, m machine) []machine {
	m.inference = Inference{ENIPodsFromCapacity, m.pods}
	machines := []machine{m}
	reserved := max(node.Capacity.MemoryBytes-node.Allocatable.MemoryBytes, 0)
	forPods := reserved - sum(node.HugePagesBytes, defaultEviction.memory.bytes, eksBase)
	if pods := forPods / eksPerPod; isENILimit(pods) && !strings.Contains(node.OSImage, "Bottlerocket") {
		m.pods, m.inference = pods, Inference{ENIPodsSolved, pods}
		machines = append(machines, m)
	}
	return machines
}

// isENILimit says whether pods is interfaces × (addresses - 1) + 2 for a shape
// that EC2 offers. Without this, one custom reservation in 11 would pass for EKS's.
func isENILimit(pods int64) bool {
	const lookupFailed = 110 // what the image uses for an instance type that it cannot look up
	for _, shape := range []struct{ addresses, mostInterfaces int64 }{
		{2, 2}, {4, 4}, {5, 4}, {6, 4}, {8, 4}, {10, 8}, {12, 4}, {15, 8}, {20, 8}, {30, 16}, {40, 16}, {50, 32}, {64, 32},
	} {
		perInterface := shape.addresses - 1
		if pods > 2 && (pods-2)%perInterface == 0 && (pods-2)/perInterface <= shape.mostInterfaces {
			return true
		}
	}
	return pods == lookupFailed
}
