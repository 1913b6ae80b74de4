package placement

import "strings"

// Reason is what keeps a pod off a node: a resource's name, or one of the constants.
type Reason string

// The reasons that are not resources.
const (
	Cordoned        Reason = "cordoned"
	Taint           Reason = "taint"
	NodeName        Reason = "node_name"
	NodeSelector    Reason = "node_selector"
	NodeAffinity    Reason = "node_affinity"
	VirtualNode     Reason = "virtual_node"
	HostPort        Reason = "host_port"
	PodAntiAffinity Reason = "pod_anti_affinity"
	PodAffinity     Reason = "pod_affinity"
	TopologySpread  Reason = "topology_spread"
	Volume          Reason = "volume"
	VolumeLimit     Reason = "volume_limit"
	ResourceClaim   Reason = "resource_claim"
)

// Words is the reason as it stands in a sentence.
func (r Reason) Words() string { return strings.ReplaceAll(string(r), "_", " ") }

// Limit is what stops one more pod on a node.
type Limit struct {
	Reason Reason
	// OfNode marks what is wrong with the node itself, whatever runs on it.
	OfNode bool
	// Absent marks a resource of which the node has none at all.
	Absent bool
}

// Failure is one reason that a node does not take a pod, with the details.
type Failure struct {
	Limit
	Detail string
}

func failure(reason Reason, detail string) Failure {
	return Failure{Limit: Limit{Reason: reason}, Detail: detail}
}

func nodeFailure(reason Reason, detail string) Failure {
	return Failure{Limit: Limit{Reason: reason, OfNode: true}, Detail: detail}
}

// IsUnresolvable reports whether the pod, as it is written, can never use the node. A cordon is lifted in time.
func (l Limit) IsUnresolvable() bool {
	return l.OfNode && l.Reason != Cordoned || l.Absent || l.Reason == Volume
}
