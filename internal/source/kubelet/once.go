package kubelet

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source"
)

func targetOf(node *corev1.Node) Target {
	status := &node.Status
	target := Target{Name: node.Name, Port: status.DaemonEndpoints.KubeletEndpoint.Port}
	preference := []corev1.NodeAddressType{
		corev1.NodeInternalIP, corev1.NodeInternalDNS, corev1.NodeHostName, corev1.NodeExternalIP,
	}
	for _, preferred := range preference {
		for _, address := range status.Addresses {
			if target.Address == "" && address.Type == preferred {
				target.Address = address.Address
			}
		}
	}
	target.Revision = fmt.Sprint(node.UID, status.NodeInfo.BootID, status.NodeInfo.KubeletVersion)
	for _, list := range []corev1.ResourceList{status.Capacity, status.Allocatable} {
		target.Revision += fmt.Sprint(" ", list.Cpu(), list.Memory(), list.StorageEphemeral())
	}
	return target
}

// Once stands before a sink and notes the nodes that pass, so that their kubelets can be read afterwards.
type Once struct {
	source.Sink
	targets []Target
}

// Put implements source.Sink.
func (o *Once) Put(kind kube.Kind, object kube.Object) error {
	if node, ok := object.(*corev1.Node); ok {
		o.targets = append(o.targets, targetOf(node))
	}
	return o.Sink.Put(kind, object)
}

// Read puts the answer of every kubelet that gives one, and returns why each of the others did not.
func (o *Once) Read(ctx context.Context, reader *Reader) (failures []error, err error) {
	for _, result := range reader.ReadAll(ctx, o.targets) {
		if result.Err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", result.Name, result.Err))
		} else if err := o.Sink.Put(reader.Kind(), result.Object); err != nil {
			return nil, err
		}
	}
	return failures, ctx.Err()
}
