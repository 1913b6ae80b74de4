package eviction

import (
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// The causes of control_plane_lost. The numbers are how many remain, and of how many.
const (
	QuorumLost      finding.Cause = "quorum_lost"
	QuorumMayBeLost finding.Cause = "quorum_may_be_lost"
	APIServersLost  finding.Cause = "api_servers_lost"
)

func hasRole(node *ledger.NodeBooks, roles ...string) bool {
	return slices.ContainsFunc(roles, func(role string) bool {
		return node.Labels.Has("node-role.kubernetes.io/" + role)
	})
}

func hasControlPlaneRole(node *ledger.NodeBooks) bool {
	return hasRole(node, "control-plane", "controlplane", "master")
}

// IsControlPlane goes by the roles that the distributions give.
func IsControlPlane(node *ledger.NodeBooks) bool {
	return hasControlPlaneRole(node) || hasRole(node, "etcd")
}

// runsStatic reports whether a node has a component as a static pod, which is named after both.
func (r *Rules) runsStatic(node *ledger.NodeBooks, component string) bool {
	return slices.ContainsFunc(r.view.Pods[node.Name], func(pod *kube.PodFacts) bool {
		return pod.Static && strings.TrimSuffix(pod.Name, "-"+node.Name) == component
	})
}

func (r *Rules) runsEtcd(node *ledger.NodeBooks) bool {
	return hasRole(node, "etcd") || r.runsStatic(node, "etcd") || r.runsStatic(node, "etcd-manager-main")
}

func (r *Rules) runsAPIServer(node *ledger.NodeBooks) bool {
	return hasControlPlaneRole(node) || r.runsStatic(node, "kube-apiserver")
}

// CheckControlPlane has a finding if the loss of some nodes leaves no working API server, which then moves no pod.
func (r *Rules) CheckControlPlane(lost []*ledger.NodeBooks) finding.List {
	// judge returns a finding if fewer members remain than are needed.
	judge := func(cause finding.Cause, isMember func(*ledger.NodeBooks) bool,
		needed func(all int64) int64) finding.List {
		var gone []string
		var all, remain int64
		for _, node := range lost {
			if isMember(node) {
				gone = append(gone, node.Name)
			}
		}
		for i := 0; i < len(r.view.Books.Nodes) && len(gone) > 0; i++ {
			if node := r.view.Books.Nodes[i]; isMember(node) {
				if all++; node.Ready && !slices.Contains(gone, node.Name) {
					remain++
				}
			}
		}
		if len(gone) == 0 || remain >= needed(all) {
			return nil
		}
		found := finding.ControlPlaneLost.About(cause.Counting(remain, all), finding.Named(kube.Node.Name, gone...)...)
		if cause == QuorumMayBeLost || !r.view.NodeSelector.Empty() {
			found = found.Unproved()
		}
		return finding.List{found}
	}
	majority := func(all int64) int64 { return all/2 + 1 }
	if found := judge(APIServersLost, r.runsAPIServer, func(int64) int64 { return 1 }); found != nil {
		return found
	}
	// Talos runs etcd on these nodes with no sign of it, and others run it elsewhere.
	if slices.ContainsFunc(lost, r.runsAPIServer) && !slices.ContainsFunc(r.view.Books.Nodes, r.runsEtcd) {
		return judge(QuorumMayBeLost, r.runsAPIServer, majority)
	}
	return judge(QuorumLost, r.runsEtcd, majority)
}
