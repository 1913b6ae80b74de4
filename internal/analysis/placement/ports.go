package placement

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// portRule keeps apart two pods that need the same host port. The world holds all of its state.
type portRule struct {
	world *World
	pod   *Pod
}

func newPortRule(p *Placer) rule {
	if len(p.pod.self.HostPorts) == 0 {
		return nil
	}
	return portRule{p.world, p.pod}
}

// holder finds the first pod by name that is in the way.
func (r portRule) holder(node int) (first member, port corev1.ContainerPort, found bool) {
	check := func(other member) {
		taken, conflicts := conflictingPort(r.pod.self.HostPorts, other.group.HostPorts)
		if conflicts && (!found || other.isBefore(first)) {
			first, port, found = other, taken, true
		}
	}
	for _, other := range r.world.Nodes[node].portHolders {
		check(other)
	}
	for nominee := range r.world.nomineesAgainst(r.pod, node) {
		check(nominee)
	}
	return first, port, found
}

func conflictingPort(ours, theirs []corev1.ContainerPort) (corev1.ContainerPort, bool) {
	onEveryAddress := func(port corev1.ContainerPort) bool { return port.HostIP == "" || port.HostIP == "0.0.0.0" }
	for _, a := range ours {
		for _, b := range theirs {
			sharesAddress := a.HostIP == b.HostIP || onEveryAddress(a) || onEveryAddress(b)
			if a.HostPort == b.HostPort && a.Protocol == b.Protocol && sharesAddress {
				return a, true
			}
		}
	}
	return corev1.ContainerPort{}, false
}

func (r portRule) room(node int, _ int64) (int64, Reason) {
	if _, _, taken := r.holder(node); taken {
		return 0, HostPort
	}
	return 1, HostPort
}

func (r portRule) explain(node int) string {
	holder, port, _ := r.holder(node)
	return fmt.Sprintf("host port %d/%s is taken by %s", port.HostPort, port.Protocol, holder)
}

func (portRule) reserve(int) func() { return nil }
func (portRule) couple(*coupling)   {}
