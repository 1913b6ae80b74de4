package scheduler

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// The reason and cause of the scheduler's NodePorts.
const (
	HostPort Reason = "host_port"

	PortTaken finding.Cause = "port_taken"
)

// portFilter keeps apart two pods that need the same host port. The snapshot holds all of its state.
type portFilter struct {
	stateless
	snapshot *Snapshot
	pod      *Pod
}

func newPortFilter(c *Cycle) Filter {
	if len(c.pod.self.HostPorts) == 0 {
		return nil
	}
	return portFilter{snapshot: c.snapshot, pod: c.pod}
}

// holder finds the first pod by name that is in the way.
func (f portFilter) holder(node int) (first member, port corev1.ContainerPort, found bool) {
	check := func(other member) {
		taken, conflicts := conflictingPort(f.pod.self.HostPorts, other.group.HostPorts)
		if conflicts && (!found || other.isBefore(first)) {
			first, port, found = other, taken, true
		}
	}
	for _, other := range f.snapshot.Nodes[node].portHolders {
		check(other)
	}
	for nominee := range f.snapshot.nomineesAgainst(f.pod, node) {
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

func (f portFilter) room(node int, _ int64) (int64, Status) {
	if _, _, taken := f.holder(node); taken {
		return 0, Status{Reason: HostPort}
	}
	return 1, Status{Reason: HostPort}
}

func (f portFilter) explain(node int) []Failure {
	holder, port, _ := f.holder(node)
	detail := PortTaken.With(string(port.Protocol), holder.String()).Counting(int64(port.HostPort))
	return failure(HostPort, OfLoad, detail)
}

func (f portFilter) couple(c *coupling) {
	var pods int64
	for _, group := range c.others.withPorts {
		if _, conflicts := conflictingPort(f.pod.self.HostPorts, group.HostPorts); conflicts {
			pods += group.announcedBeside(f.pod)
		}
	}
	c.rivals = append(c.rivals, rivals{pods: pods})
}
