package shrink

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// The causes of the findings about changed requests.
const (
	RequestsChanged  finding.Cause = "requests_changed"
	ChangesMatchNone finding.Cause = "changes_match_none"
)

// changedRequests is what became of some RequestChanges.
type changedRequests struct {
	// grown marks the pods that now request more of either resource.
	grown    map[*kube.PodFacts]bool
	findings finding.List
}

// requestChanges finds the changes of a pod.
type requestChanges struct {
	view *state.View
	// byContainer has each change under a copy of itself that has no amounts.
	byContainer map[kube.RequestChange]kube.RequestChange
	unused      map[kube.RequestChange]bool
	// cache spares replicas, which share their details, the work.
	cache map[changedPod]kube.Requirements
}

type changedPod struct {
	workload kube.RequestChange
	details  *kube.PodDetails
}

// withRequests is the view that a cluster would have if each pod were resized where it runs.
func withRequests(view *state.View, changes []kube.RequestChange) (*state.View, changedRequests) {
	if len(changes) == 0 {
		return view, changedRequests{}
	}
	c := requestChanges{
		view: view, byContainer: map[kube.RequestChange]kube.RequestChange{}, unused: map[kube.RequestChange]bool{},
		cache: map[changedPod]kube.Requirements{},
	}
	for _, change := range changes {
		c.byContainer[containerOf(change)], c.unused[containerOf(change)] = change, true
	}
	result, count := changedRequests{grown: map[*kube.PodFacts]bool{}}, 0
	nodes, pods := slices.Clone(view.Books.Nodes), map[string][]*kube.PodFacts{}
	maps.Copy(pods, view.Pods)
	for i, node := range nodes {
		after := slices.Clone(pods[node.Name])
		for j, pod := range after {
			requirements := c.requirementsOf(pod)
			if requirements == nil {
				continue
			}
			after[j] = new(*pod)
			after[j].Requirements = requirements
			result.grown[after[j]] = slices.ContainsFunc(requirements, func(r kube.Requirement) bool {
				return r.Requested > pod.Requirements.Of(r.Resource).Requested
			})
			count++
		}
		if !slices.Equal(pods[node.Name], after) {
			nodes[i], pods[node.Name] = node.WithPods(after), after
		}
	}
	result.findings = finding.List{finding.Assumption.About(RequestsChanged.Counting(int64(count)))}
	if at := slices.IndexFunc(changes, func(r kube.RequestChange) bool { return c.unused[containerOf(r)] }); at >= 0 {
		first := changes[at]
		detail := ChangesMatchNone.With(first.Container, first.Kind, first.Namespace, first.Name)
		result.findings = append(result.findings, finding.Assumption.About(detail.Counting(int64(len(c.unused)))))
	}
	resized := view.WithNodes(nodes, pods)
	resized.Books.ScalingGroups = view.Books.ScalingGroups // they still have the same nodes
	return resized, result
}

// containerOf is a change without its amounts.
func containerOf(r kube.RequestChange) kube.RequestChange {
	r.CPU, r.Memory = amount.Optional{}, amount.Optional{}
	return r
}

// requirementsOf is nil for a pod that no change names.
func (c *requestChanges) requirementsOf(pod *kube.PodFacts) kube.Requirements {
	owner := c.view.Workload(pod)
	if owner.Name == "" || pod.Static {
		owner = kube.Owner{Kind: kube.Pod.Name, Name: pod.Name}
	}
	key := changedPod{kube.RequestChange{Namespace: pod.Namespace, Kind: owner.Kind, Name: owner.Name}, pod.Details}
	requirements, isCached := c.cache[key]
	if !isCached && pod.Details.Parts != nil {
		requirements = c.apply(key.workload, pod)
		c.cache[key] = requirements
	}
	return requirements
}

// apply adds up the pod's containers again, since an init container or the pod's own resources may hide a change.
func (c *requestChanges) apply(key kube.RequestChange, pod *kube.PodFacts) kube.Requirements {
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
