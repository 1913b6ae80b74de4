package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// MaxResources is how many different resources one pod may ask for. An answer grows with resources times nodes.
const MaxResources = 32

// ValidateWritten applies to a pod or template from a manifest the API server's rules
// about what decides where it runs. Admit applies those that defaults can break too.
func ValidateWritten(pod *corev1.Pod) error {
	invalid := append(
		metav1validation.ValidateLabels(pod.Labels, field.NewPath("labels")),
		metav1validation.ValidateLabels(pod.Spec.NodeSelector, field.NewPath("nodeSelector"))...)
	if len(invalid) > 0 {
		return invalid[0]
	}
	resources, named := corev1.ResourceList{}, map[string]bool{}
	for _, c := range containers(pod) {
		if c.Name != "" && named[c.Name] {
			return fmt.Errorf("two containers are named %s", c.Name)
		}
		named[c.Name] = true
		fill(&resources, c.Resources.Requests)
		fill(&resources, c.Resources.Limits)
		if len(resources) > MaxResources {
			return fmt.Errorf("asks for more than the limit of %d different resources", MaxResources)
		}
		if err := validateLimits(&c.Resources); err != nil {
			return fmt.Errorf("container %s: %w", c.Name, err)
		}
	}
	return validateHostPorts(&pod.Spec)
}

func validateLimits(resources *corev1.ResourceRequirements) error {
	hasCPUOrMemory := false
	for _, name := range append(names(resources.Requests), names(resources.Limits)...) {
		hasCPUOrMemory = hasCPUOrMemory || amount.Named(name).IsMetered()
		if _, limited := resources.Limits[name]; !limited && NeedsLimit(name) {
			return fmt.Errorf("the %s request needs a limit of the same size", name)
		}
	}
	for _, name := range names(resources.Limits) {
		if amount.Named(name).IsHugePages() && !hasCPUOrMemory {
			return fmt.Errorf("%s needs a cpu or memory request or limit beside it", name)
		}
	}
	return nil
}

func validateHostPorts(spec *corev1.PodSpec) error {
	taken := map[corev1.ContainerPort]bool{}
	for i := range spec.Containers {
		for _, port := range spec.Containers[i].Ports {
			key := corev1.ContainerPort{HostPort: port.HostPort, HostIP: port.HostIP, Protocol: port.Protocol}
			if key.Protocol == "" {
				key.Protocol = corev1.ProtocolTCP
			}
			switch {
			case port.HostPort == 0:
			case port.HostPort < 0 || port.HostPort > 65535:
				return fmt.Errorf("the host port %d is not from 1 to 65535", port.HostPort)
			case spec.HostNetwork && port.HostPort != port.ContainerPort:
				return fmt.Errorf("with hostNetwork, the host port %d must equal its containerPort", port.HostPort)
			case taken[key]:
				return fmt.Errorf("the host port %d is given twice", port.HostPort)
			}
			taken[key] = true
		}
	}
	return nil
}
