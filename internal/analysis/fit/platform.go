package fit

import (
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// platformOf infers the API server's version from the newest kubelet, which may not be newer than it.
func platformOf(nodes []*ledger.NodeBooks) admission.Platform {
	var platform admission.Platform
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
		addresses := node.Accounts.Of(amount.Named(admission.WindowsAddress))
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
