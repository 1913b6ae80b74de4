package fit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// assumeTheBest grants a candidate the room that it may have for reasons that we cannot see, and names each
// as unmodelled. It reports whether there was any. That room turns a no into "cannot tell", never into a yes.
func (c *candidate) assumeTheBest(view *state.View) bool {
	if c.admitted.Refusal != nil {
		return false
	}
	before := len(c.unmodelled)
	if !c.Pending {
		c.assumeTolerations(view.Books.Nodes)
	}
	c.assumeDeviceClasses(view.Books.Nodes)
	c.assumeVirtualNodes(view.Books.Nodes)
	return len(c.unmodelled) > before
}

// assumeTolerations supposes that the API server runs ExtendedResourceToleration, if a taint makes that matter.
func (c *candidate) assumeTolerations(nodes []*ledger.NodeBooks) {
	for _, toleration := range admission.ExtendedResourceTolerations(c.pod) {
		isInTheWay := func(taint corev1.Taint) bool {
			return taint.Key == toleration.Key && taint.Effect == toleration.Effect && c.isUntolerated(&taint)
		}
		hasTaint := func(node *ledger.NodeBooks) bool { return slices.ContainsFunc(node.Taints, isInTheWay) }
		if slices.ContainsFunc(nodes, hasTaint) {
			c.pod.Spec.Tolerations = append(c.pod.Spec.Tolerations, toleration)
			c.addUnmodelled(
				"whether the admission plugin ExtendedResourceToleration lets it past the taint " + toleration.Key,
			)
		}
	}
}

// assumeDeviceClasses stops checking an extended resource that seems to come from
// a DeviceClass: its name says so, or a pod has it from a ResourceClaim.
func (c *candidate) assumeDeviceClasses(nodes []*ledger.NodeBooks) {
	for _, request := range c.requests {
		name := request.Resource
		hasClaimed := func(node *ledger.NodeBooks) bool {
			account := node.Accounts.Of(name)
			return account != nil && account.Claimed > 0
		}
		if strings.HasPrefix(string(name), resourcev1.ResourceDeviceClassPrefix) ||
			slices.ContainsFunc(nodes, hasClaimed) {
			c.fromDeviceClass = append(c.fromDeviceClass, name)
			c.addUnmodelled(string(name) + ", which a DeviceClass may supply")
		}
	}
}

// assumeVirtualNodes takes the virtual nodes that the pod may use at the size that they state.
func (c *candidate) assumeVirtualNodes(nodes []*ledger.NodeBooks) {
	for _, node := range nodes {
		if node.Virtual && len(c.matchNode(node.Node)) == 0 {
			c.usesVirtualNodes = true
			c.addUnmodelled("the room behind virtual nodes, whose stated size means nothing")
		}
	}
}

// checkedRequests leaves out the resources that a DeviceClass is assumed to supply.
func (s *podShape) checkedRequests() []kube.Requirement {
	if len(s.fromDeviceClass) == 0 {
		return s.requests
	}
	return slices.DeleteFunc(slices.Clone(s.requests), func(request kube.Requirement) bool {
		return slices.Contains(s.fromDeviceClass, request.Resource)
	})
}
