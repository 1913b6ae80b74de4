package scheduler

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// The room that a pod may have for reasons that we cannot see.
const (
	MayBeTolerated finding.Cause = "may_be_tolerated"
	MayBeSupplied  finding.Cause = "may_be_supplied"
	VirtualRoom    finding.Cause = "virtual_room"
)

// AssumeTheBest returns the pod with that room, and with a finding for each assumption, or else the same pod.
// It can turn a no into "cannot tell", never into a yes.
func (s *Snapshot) AssumeTheBest(pod *Pod) *Pod {
	best := *pod
	best.assumeTolerations(s.Nodes)
	best.assumeDeviceClasses(s)
	best.assumeVirtualNodes(s.Nodes)
	if len(best.gaps) == len(pod.gaps) {
		return pod
	}
	best.nodeRules = best.describeNodeRules()
	return &best
}

// assumeTolerations supposes that the API server runs the plugins that add tolerations, if a taint makes that matter.
func (p *Pod) assumeTolerations(nodes []Node) {
	for _, toleration := range p.MayTolerate {
		isInTheWay := func(taint corev1.Taint) bool {
			return cmp.Or(toleration.Key, taint.Key) == taint.Key &&
				cmp.Or(toleration.Effect, taint.Effect) == taint.Effect && p.IsRepelledBy(&taint)
		}
		if slices.ContainsFunc(nodes, func(node Node) bool { return slices.ContainsFunc(node.Taints, isInTheWay) }) {
			p.constraints = new(*p.constraints)
			p.constraints.Tolerations = append(slices.Clip(p.constraints.Tolerations), toleration)
			p.leaveOut(MayBeTolerated.With(toleration.Key))
		}
	}
}

// assumeDeviceClasses stops checking an extended resource that seems to come from
// a DeviceClass: a class or its own name says so, or a pod has it from a ResourceClaim.
func (p *Pod) assumeDeviceClasses(s *Snapshot) {
	for _, request := range p.Requests {
		name := request.Resource
		hasClaimed := func(node Node) bool {
			account := node.Accounts.Of(name)
			return account != nil && account.Claimed > 0
		}
		if !name.IsExtended() || slices.Contains(p.unchecked, name) {
			continue
		}
		if strings.HasPrefix(string(name), resourcev1.ResourceDeviceClassPrefix) ||
			s.hasDeviceClassFor(string(name)) || slices.ContainsFunc(s.Nodes, hasClaimed) {
			p.unchecked = append(slices.Clip(p.unchecked), name)
			p.leaveOut(MayBeSupplied.With(string(name)))
		}
	}
}

// assumeVirtualNodes takes the virtual nodes that the pod may use at the size that they state.
func (p *Pod) assumeVirtualNodes(nodes []Node) {
	for i := 0; i < len(nodes) && !p.usesVirtualNodes; i++ {
		if node := &nodes[i]; node.Virtual && !node.IsClosed && len(p.MatchNode(node)) == 0 {
			p.usesVirtualNodes = true
			p.leaveOut(VirtualRoom.With())
		}
	}
}
