package admission

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// PoliciesOf is those that a view has.
func PoliciesOf(view *state.View) Policies {
	p := Policies{Platform: platformOf(view.Books.Nodes), AllQuotas: view.Coverage(kube.ResourceQuota).HasObjects()}
	for _, quota := range view.Books.Quotas {
		p.Quotas = append(p.Quotas, quota.ResourceQuota)
	}
	var priorityClasses, runtimeClasses state.Coverage
	p.LimitRanges, _ = state.Objects[*corev1.LimitRange](view)
	p.PriorityClasses, priorityClasses = state.Objects[*schedulingv1.PriorityClass](view)
	p.RuntimeClasses, runtimeClasses = state.Objects[*nodev1.RuntimeClass](view)
	p.AllPriorityClasses, p.AllRuntimeClasses = priorityClasses == state.Complete, runtimeClasses == state.Complete
	p.Namespaces, _ = state.Objects[*corev1.Namespace](view)
	return p
}

// platformOf infers the API server's version from the newest kubelet, which may not be newer than it.
func platformOf(nodes []*ledger.NodeBooks) Platform {
	var platform Platform
	versions := map[string]bool{}
	for _, node := range nodes {
		if node.Virtual {
			continue // its version is made up
		}
		versions[node.KubeletVersion] = true
		switch node.Reservation.Provider {
		case "eks":
			platform.IsEKS, platform.ToleratesExtendedResources = true, true
		case "gke":
			platform.ToleratesExtendedResources, platform.LimitsCriticalPods = true, true
		case "aks":
			platform.ToleratesExtendedResources, platform.ReadsNamespaceAnnotations = true, true
		}
		if node.Labels.Get("node.openshift.io/os_id") != "" {
			platform.IsOpenShift, platform.ReadsNamespaceAnnotations = true, true
		}
		addresses := node.Accounts.Of(amount.Named(WindowsAddress))
		if node.OS == "windows" && addresses != nil && addresses.Allocatable > 0 {
			platform.HasWindowsAddresses = true
		}
	}
	for text := range versions {
		if parsed, err := version.ParseGeneric(text); err == nil {
			platform.Minor = max(platform.Minor, int(parsed.Minor()))
		}
	}
	return platform
}
