package fit

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/amount"
)

// Size is the requests of a pod that a user describes by them alone. Its zero value is ready to use.
type Size struct{ requests corev1.ResourceList }

// Set reads the request for one resource.
func (s *Size) Set(name, text string) error {
	resource := corev1.ResourceName(name)
	if _, set := s.requests[resource]; set {
		return fmt.Errorf("%s is given twice", name)
	}
	quantity, err := amount.ParseQuantity(text)
	if err != nil {
		return err
	}
	if err := admission.ValidateRequest(resource, quantity); err != nil {
		return err
	}
	if s.requests == nil {
		s.requests = corev1.ResourceList{}
	}
	s.requests[resource] = quantity
	return nil
}

// Pod has one container with these requests, and only the limits that Kubernetes insists on.
func (s *Size) Pod(namespace string) *corev1.Pod {
	resources := corev1.ResourceRequirements{Requests: s.requests.DeepCopy(), Limits: corev1.ResourceList{}}
	for name, request := range s.requests {
		if admission.NeedsLimit(name) {
			resources.Limits[name] = request
		}
	}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Resources: resources}}}}
	pod.Namespace = namespace
	return pod
}
