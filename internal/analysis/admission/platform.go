package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The causes of what EKS does to a Windows pod.
const (
	GetsWindowsAddress finding.Cause = "gets_windows_address"
	NoWindowsAddresses finding.Cause = "no_windows_addresses"
)

// WindowsAddress is the resource by which EKS hands out the addresses of Windows pods.
const WindowsAddress corev1.ResourceName = "vpc.amazonaws.com/PrivateIPv4Address"

// Platform is how one cluster's admission differs from another's. No object says so: it is inferred from the nodes.
type Platform struct {
	// Minor is the minor version of Kubernetes, or 0 if it is not known.
	Minor int
	// ToleratesExtendedResources says that the plugin ExtendedResourceToleration is on.
	ToleratesExtendedResources bool
	// IsEKS and HasWindowsAddresses say whether EKS's webhook may, or does, add a WindowsAddress to Windows pods.
	IsEKS, HasWindowsAddresses bool
	// ReadsNamespaceAnnotations says that the plugins PodNodeSelector and PodTolerationRestriction are on.
	ReadsNamespaceAnnotations bool
	// IsOpenShift says that the DaemonSet controller heeds a namespace's node selector too.
	IsOpenShift bool
	// LimitsCriticalPods says that a pod of a built-in PriorityClass needs a quota that selects the class.
	LimitsCriticalPods bool
}

// CriticalNeedsQuota is the cause for such a pod that has none.
const CriticalNeedsQuota finding.Cause = "critical_needs_quota"

func (r *Result) checkCriticalQuota(p *Policies) {
	class := r.Pod.Spec.PriorityClassName
	allowsIt := func(quota *corev1.ResourceQuota) bool { return SelectsByPriorityClass(quota) && covers(quota, r.Pod) }
	switch {
	case !p.Platform.LimitsCriticalPods || !IsBuiltInPriorityClass(class) || r.Pod.Namespace == "":
	case slices.ContainsFunc(p.Quotas, allowsIt):
	case p.AllQuotas:
		r.refuse(ByPriorityClass, CriticalNeedsQuota.With(class, r.Pod.Namespace))
	default:
		r.Gaps = append(r.Gaps, finding.UnreadWhole(kube.ResourceQuota))
	}
}

// ExtendedResourceTolerations lists what the plugin ExtendedResourceToleration adds to a pod that has its defaults.
func ExtendedResourceTolerations(pod *corev1.Pod) []corev1.Toleration {
	requested := corev1.ResourceList{}
	for _, c := range containers(pod) {
		fill(&requested, c.Resources.Requests)
	}
	var tolerations []corev1.Toleration
	for _, name := range names(requested) {
		if isExtended(name) {
			tolerations = append(tolerations, corev1.Toleration{
				Key: string(name), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule,
			})
		}
	}
	return tolerations
}

func (r *Result) applyPlatform(platform Platform) {
	spec := &r.Pod.Spec
	if platform.ToleratesExtendedResources {
		spec.Tolerations = append(spec.Tolerations, ExtendedResourceTolerations(r.Pod)...)
	}
	const windows = string(corev1.Windows)
	selector := spec.NodeSelector
	if spec.HostNetwork || selector[corev1.LabelOSStable] != windows && selector["beta.kubernetes.io/os"] != windows {
		return
	}
	switch {
	case platform.HasWindowsAddresses:
		address, first := corev1.ResourceList{WindowsAddress: count(1)}, &spec.Containers[0].Resources
		fill(&first.Requests, address)
		fill(&first.Limits, address)
		r.Changes = append(r.Changes, GetsWindowsAddress.With(string(WindowsAddress)))
	case platform.IsEKS:
		r.leaveOut(NoWindowsAddresses.With(string(WindowsAddress)))
	}
}
