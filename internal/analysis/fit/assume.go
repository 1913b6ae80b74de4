package fit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
)

// assumeTheBest grants a candidate the room that it may have for reasons that we cannot see, and names each
// as unmodelled. It reports whether there was any. That room turns a no into "cannot tell", never into a yes.
func (c *candidate) assumeTheBest(world *placement.World) bool {
	if c.admitted.Refusal != nil {
		return false
	}
	before := len(c.unmodelled)
	if !c.Pending {
		c.assumeTolerations(world.Nodes)
	}
	c.assumeDeviceClasses(world)
	c.assumeVirtualNodes(world.Nodes)
	return len(c.unmodelled) > before
}

// assumeTolerations supposes that the API server runs ExtendedResourceToleration, if a taint makes that matter.
func (c *candidate) assumeTolerations(nodes []placement.Node) {
	for _, toleration := range admission.ExtendedResourceTolerations(c.pod) {
		isInTheWay := func(taint corev1.Taint) bool {
			return taint.Key == toleration.Key && taint.Effect == toleration.Effect && c.replica.IsRepelledBy(&taint)
		}
		hasTaint := func(node placement.Node) bool { return slices.ContainsFunc(node.Taints, isInTheWay) }
		if slices.ContainsFunc(nodes, hasTaint) {
			c.pod.Spec.Tolerations = append(c.pod.Spec.Tolerations, toleration)
			c.addUnmodelled(
				"whether the admission plugin ExtendedResourceToleration lets it past the taint " + toleration.Key,
			)
		}
	}
}

// assumeDeviceClasses stops checking an extended resource that seems to come from
// a DeviceClass: a class or its own name says so, or a pod has it from a ResourceClaim.
func (c *candidate) assumeDeviceClasses(world *placement.World) {
	for _, request := range c.replica.Requests {
		name := request.Resource
		hasClaimed := func(node placement.Node) bool {
			account := node.Accounts.Of(name)
			return account != nil && account.Claimed > 0
		}
		if strings.HasPrefix(string(name), resourcev1.ResourceDeviceClassPrefix) ||
			world.HasDeviceClassFor(string(name)) || slices.ContainsFunc(world.Nodes, hasClaimed) {
			c.replica.Unchecked = append(c.replica.Unchecked, name)
			c.addUnmodelled(string(name) + ", which a DeviceClass may supply")
		}
	}
}

// assumeVirtualNodes takes the virtual nodes that the pod may use at the size that they state.
func (c *candidate) assumeVirtualNodes(nodes []placement.Node) {
	for _, node := range nodes {
		if node.Virtual && len(c.replica.MatchNode(&node)) == 0 {
			c.replica.UsesVirtualNodes = true
			c.addUnmodelled("the room behind virtual nodes, whose stated size means nothing")
		}
	}
}
