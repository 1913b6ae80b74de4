package machines

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/machine"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Why a type is not known to run a pool's pods.
const (
	ArchUnknown   finding.Cause = "arch_unknown"
	ArchDiffers   finding.Cause = "arch_differs"
	DeviceUnknown finding.Cause = "device_unknown"
	LabelUnknown  finding.Cause = "label_unknown"
)

// describesTheMachine holds for a node label whose value on another type we cannot know.
func describesTheMachine(key string) bool {
	prefixes := []string{
		"karpenter.k8s.aws/instance-", "karpenter.azure.com/sku-", "eks.amazonaws.com/instance-",
		"k8s.amazonaws.com/accelerator", "cloud.google.com/machine-family", "cloud.google.com/gke-accelerator",
		"cloud.google.com/gke-tpu-", "nvidia.com/gpu.", "feature.node.kubernetes.io/cpu-",
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// findDoubts marks the new types that are not known to run the pods. A new node is simulated with the devices and
// labels of today's, of which a list of types confirms only the architecture and the number of GPUs.
func (r *repacker) findDoubts(sizes []*machineSize) {
	var ofAnyType finding.Detail
	if at := slices.IndexFunc(r.selectedLabels, describesTheMachine); at >= 0 {
		ofAnyType = LabelUnknown.With(r.selectedLabels[at])
	}
	for _, resource := range r.resources() {
		if resource.IsExtended() && !resource.IsWholeGPU() {
			ofAnyType = DeviceUnknown.With(string(resource))
		}
	}
	hasArch := slices.ContainsFunc(r.pool.Nodes, func(node *ledger.NodeBooks) bool {
		return node.Labels.Has(corev1.LabelArchStable)
	})
	for _, size := range sizes {
		doubt := ofAnyType
		switch {
		case size.isPresent:
			continue
		case size.isOtherArch:
			doubt = ArchDiffers.With(size.Arch)
		// A size with no name is no vendor's type, and stands for a machine like the pool's.
		case size.Arch == "" && hasArch && size.Name != machine.NameOf(size.CPU, size.Memory):
			doubt = ArchUnknown.With()
		}
		if doubt.Cause != "" {
			found := finding.List{finding.UnprovenType.About(doubt, finding.Named("MachineType", size.Name)...)}
			size.doubt = &found.Judge(r.snapshot.View.Config.Accept).Findings[0]
		}
	}
}

// doubts has a finding for each type that is ranked first in spite of a doubt, or would be but for it.
// Another architecture is a choice, and no doubt, for as long as some type needs no other images.
func (a *Answer) doubts() (findings finding.List) {
	for i, option := range a.Options {
		if option.doubt != nil && (i == 0 || option.OtherArch == "" && compareValue(option, a.Options[0]) < 0) {
			findings = append(findings, finding.UnprovenType.About(option.doubt.Detail, option.doubt.Objects...))
		}
	}
	return findings
}
