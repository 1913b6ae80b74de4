package admission

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	podresource "k8s.io/component-helpers/resource"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// validate applies those of the API server's rules whose violation would make an answer meaningless.
func validate(pod *corev1.Pod) error {
	if len(pod.Spec.Containers) == 0 {
		return errors.New("has no containers")
	}
	for _, c := range containers(pod) {
		if err := validateResources(&c.Resources); err != nil {
			return fmt.Errorf("container %s: %w", c.Name, err)
		}
	}
	for i, toleration := range pod.Spec.Tolerations {
		if err := ValidateToleration(toleration); err != nil {
			return fmt.Errorf("tolerations[%d]: %w", i, err)
		}
	}
	if pod.Spec.Resources == nil {
		return nil
	}
	if err := validateWholePod(pod); err != nil {
		return fmt.Errorf("pod-level resources: %w", err)
	}
	return nil
}

// ValidateToleration refuses a toleration that the API server would.
func ValidateToleration(t corev1.Toleration) error {
	operators := []corev1.TolerationOperator{
		"",
		corev1.TolerationOpEqual,
		corev1.TolerationOpExists,
		corev1.TolerationOpLt,
		corev1.TolerationOpGt,
	}
	effects := []corev1.TaintEffect{
		"",
		corev1.TaintEffectNoSchedule,
		corev1.TaintEffectPreferNoSchedule,
		corev1.TaintEffectNoExecute,
	}
	switch {
	case !slices.Contains(operators, t.Operator):
		return fmt.Errorf("the operator %q is not Equal or Exists", t.Operator)
	case !slices.Contains(effects, t.Effect):
		return fmt.Errorf("the effect %q is not NoSchedule, PreferNoSchedule or NoExecute", t.Effect)
	case t.Key == "" && t.Operator != corev1.TolerationOpExists:
		return errors.New("needs a key, or the operator Exists")
	case t.Operator == corev1.TolerationOpExists && t.Value != "":
		return errors.New("the operator Exists takes no value")
	case t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute:
		return errors.New("tolerationSeconds needs the effect NoExecute")
	case t.Key != "" && len(validation.IsQualifiedName(t.Key)) > 0:
		return fmt.Errorf("%q is not a taint's key", t.Key)
	}
	return nil
}

// ValidateRequest refuses a resource that no container can ask for, and a fraction of a device.
func ValidateRequest(name corev1.ResourceName, request resource.Quantity) error {
	whole := request.DeepCopy()
	switch r := amount.Named(name); {
	case len(validation.IsQualifiedName(string(name))) > 0,
		!strings.Contains(string(name), "/") && !r.IsMetered() && r != amount.EphemeralStorage && !r.IsHugePages():
		return fmt.Errorf(
			"%q is not a resource such as cpu, memory, ephemeral-storage, hugepages-2Mi or nvidia.com/gpu",
			name,
		)
	case request.Sign() < 0:
		return fmt.Errorf("%s: %s is negative", name, &request)
	case isExtended(name) && !whole.RoundUp(0):
		return fmt.Errorf("%s: %s is not a whole number", name, &request)
	}
	return nil
}

func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

// NeedsLimit reports whether a resource cannot be overcommitted, so that its limit must equal its request.
func NeedsLimit(name corev1.ResourceName) bool {
	return isExtended(name) || amount.Named(name).IsHugePages()
}

func validateResources(resources *corev1.ResourceRequirements) error {
	for _, name := range names(resources.Requests) {
		request := resources.Requests[name]
		if err := ValidateRequest(name, request); err != nil {
			return err
		}
		switch limit, limited := resources.Limits[name]; {
		case limited && request.Cmp(limit) > 0:
			return fmt.Errorf("the %s request of %s is above its limit of %s", name, &request, &limit)
		case limited && NeedsLimit(name) && request.Cmp(limit) != 0:
			return fmt.Errorf("the %s request of %s must equal its limit of %s", name, &request, &limit)
		}
	}
	return nil
}

func validateWholePod(pod *corev1.Pod) error {
	whole := pod.Spec.Resources
	total := podresource.AggregateContainerRequests(pod, podresource.PodResourcesOptions{})
	for _, name := range names(whole.Requests) {
		request, sum := whole.Requests[name], total[name]
		if !podresource.IsSupportedPodLevelResource(name) {
			return fmt.Errorf("%s is not cpu, memory or huge pages", name)
		}
		if sum.Cmp(request) > 0 {
			return fmt.Errorf("the %s request of %s is below the containers' total of %s", name, &request, &sum)
		}
	}
	for _, name := range names(whole.Limits) {
		for i := range pod.Spec.Containers {
			c := &pod.Spec.Containers[i]
			if own, limit := c.Resources.Limits[name], whole.Limits[name]; own.Cmp(limit) > 0 {
				return fmt.Errorf("the %s limit of %s is below container %s's of %s", name, &limit, c.Name, &own)
			}
		}
	}
	return validateResources(whole)
}
