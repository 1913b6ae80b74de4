package simulate

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// RequestChange gives one container of a workload new requests. An unknown amount stays as it is.
// A static pod, or one with no controller, is a workload of the kind Pod.
type RequestChange struct {
	Namespace, Kind, Name, Container string
	CPU, Memory                      amount.Optional
}

// changedRequests is what became of some RequestChanges.
type changedRequests struct {
	// grown marks the pods that now request more of either resource.
	grown map[*kube.PodFacts]bool
	notes []string
}

// requestChanges finds the changes of a pod.
type requestChanges struct {
	view *state.View
	// byContainer has each change under a copy of itself that has no amounts.
	byContainer map[RequestChange]RequestChange
	unused      map[RequestChange]bool
	// cache spares replicas, which share their details, the work.
	cache map[changedPod]kube.Requirements
}

type changedPod struct {
	workload RequestChange
	details  *kube.PodDetails
}

// withRequests is the view that a cluster would have if each pod were resized where it runs.
func withRequests(view *state.View, changes []RequestChange) (*state.View, changedRequests) {
	if len(changes) == 0 {
		return view, changedRequests{}
	}
	c := requestChanges{
		view: view, byContainer: map[RequestChange]RequestChange{}, unused: map[RequestChange]bool{},
		cache: map[changedPod]kube.Requirements{},
	}
	for _, change := range changes {
		c.byContainer[change.container()], c.unused[change.container()] = change, true
	}
	result, count := changedRequests{grown: map[*kube.PodFacts]bool{}}, 0
	nodes, pods := slices.Clone(view.Books.Nodes), maps.Clone(view.Pods)
	for i, node := range nodes {
		after := slices.Clone(pods[node.Name])
		for j, pod := range after {
			requirements := c.requirementsOf(pod)
			if requirements == nil {
				continue
			}
			after[j] = new(*pod)
			after[j].Requirements = requirements
			result.grown[after[j]] = !packedOf(pod).holds(packedOf(after[j]))
			count++
		}
		nodes[i], pods[node.Name] = withPodsReplaced(node, pods[node.Name], after), after
	}
	result.notes = []string{fmt.Sprintf("This holds once the changed requests are in place. Pods changed: %d.", count)}
	if at := slices.IndexFunc(changes, func(r RequestChange) bool { return c.unused[r.container()] }); at >= 0 {
		first := changes[at]
		result.notes = append(result.notes, fmt.Sprintf(
			"Changes that match no running pod: %d, such as %s of %s %s/%s.",
			len(c.unused), first.Container, first.Kind, first.Namespace, first.Name))
	}
	return derivedView(view, nodes, pods), result
}

func (r RequestChange) container() RequestChange {
	r.CPU, r.Memory = amount.Optional{}, amount.Optional{}
	return r
}

// requirementsOf is nil for a pod that no change names.
func (c *requestChanges) requirementsOf(pod *kube.PodFacts) kube.Requirements {
	owner := c.view.Workload(pod)
	if owner.Name == "" || pod.Static {
		owner = kube.Owner{Kind: kube.Pod.Name, Name: pod.Name}
	}
	key := changedPod{RequestChange{Namespace: pod.Namespace, Kind: owner.Kind, Name: owner.Name}, pod.Details}
	requirements, isCached := c.cache[key]
	if !isCached && pod.Details.Parts != nil {
		requirements = c.apply(key.workload, pod)
		c.cache[key] = requirements
	}
	return requirements
}

// apply adds up the pod's containers again, since an init container or the pod's own resources may hide a change.
func (c *requestChanges) apply(key RequestChange, pod *kube.PodFacts) kube.Requirements {
	isChanged := false
	spec := pod.Details.Parts.Spec(func(container kube.Container) corev1.ResourceRequirements {
		key.Container = container.Name
		change, isNamed := c.byContainer[key]
		isChanged = isChanged || isNamed
		delete(c.unused, key)
		requests := corev1.ResourceList{}
		changed := map[amount.Resource]amount.Optional{amount.CPU: change.CPU, amount.Memory: change.Memory}
		for resource, value := range changed {
			if !value.Known {
				value.Value = container.Requirements.Of(resource).Requested
			}
			requests[corev1.ResourceName(resource)] = resource.Quantity(value.Value)
		}
		return corev1.ResourceRequirements{Requests: requests}
	})
	if !isChanged {
		return nil
	}
	sums := kube.RequirementsOf(&corev1.Pod{Spec: spec})
	isReplaced := func(r kube.Requirement) bool { return r.Resource.IsMetered() }
	others := slices.DeleteFunc(slices.Clone(pod.Requirements), isReplaced)
	return append(kube.Requirements{sums.Of(amount.CPU), sums.Of(amount.Memory)}, others...)
}
