package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// stepOf is the finest amount that a remedy names: a millicore, a mebibyte, or one.
func stepOf(resource amount.Resource) int64 {
	if resource.IsBytes() {
		return 1 << 20
	}
	return 1
}

// request is what one workload's pod asks for of one resource, in steps: as it is written, and as it is tried.
type request struct {
	workload       int
	resource       amount.Resource
	written, tried int64
}

// lowerRequests lowers one resource if that is enough, and otherwise as few as it must.
func (s *remedySearch) lowerRequests(base trial) (found []trial) {
	var all []request
	var resources []amount.Resource
	for _, i := range s.changeable() {
		for _, r := range s.candidates[i].replica.Requests {
			// Huge pages come in whole pages, of which a program needs a set number.
			if steps := r.Requested / stepOf(r.Resource); steps > 1 && !r.Resource.IsHugePages() {
				all, resources = append(all, request{i, r.Resource, steps, steps}), appendNew(resources, r.Resource)
			}
		}
	}
	for _, resource := range resources {
		own := slices.DeleteFunc(slices.Clone(all), func(r request) bool { return r.resource != resource })
		found = append(found, s.lower(base, own)...)
	}
	if len(found) == 0 && len(resources) > 1 {
		return s.lower(base, all)
	}
	return found
}

// lower scales some requests down together until they fit, and then raises each again as far as it can go.
func (s *remedySearch) lower(base trial, requests []request) []trial {
	passes := func() bool { return s.passes(s.withRequests(base, requests)) }
	var whole int64
	for _, r := range requests {
		whole = max(whole, r.written)
	}
	scale := func(part int64) {
		for i := range requests {
			requests[i].tried = max(scaledBy(requests[i].written, part, whole), 1)
		}
	}
	passesScaled := func(part int64) bool {
		scale(part)
		return passes()
	}
	// It goes down from the top, for a LimitRange may refuse the smallest.
	failing, part := whole, whole/2
	for !passesScaled(part) {
		if part == 1 {
			return nil
		}
		failing, part = part, max(part/3, 1)
	}
	scale(bisect(part, failing, passesScaled))
	for i := 0; i < len(requests) && len(requests) > 1; i++ {
		r := &requests[i]
		r.tried = bisect(r.tried, r.written+1, func(steps int64) bool {
			r.tried = steps
			return passes()
		})
	}
	lowered := s.withRequests(base, requests)
	if len(lowered.changes) == len(base.changes) {
		return nil
	}
	return []trial{lowered}
}

func scaledBy(value, part, whole int64) int64 {
	return int64(float64(value) * float64(part) / float64(whole))
}

// withRequests scales every container's request alike, from what admission made of it.
func (s *remedySearch) withRequests(t trial, requests []request) trial {
	for _, r := range requests {
		if r.tried >= r.written {
			continue
		}
		name, step := corev1.ResourceName(r.resource), stepOf(r.resource)
		admitted := resourcesIn(s.candidates[r.workload].ownContainers())
		t = t.withPod(r.workload, func(spec *corev1.PodSpec) {
			for i, resources := range resourcesIn(spec) {
				was := r.resource.Of(admitted[i].Requests[name])
				if was < step {
					continue
				}
				lowered := r.resource.Quantity(max(scaledBy(was/step, r.tried, r.written), 1) * step)
				if resources.Requests == nil {
					resources.Requests = corev1.ResourceList{}
				}
				resources.Requests[name] = lowered
				if _, isLimited := resources.Limits[name]; isLimited && admission.NeedsLimit(name) {
					resources.Limits[name] = lowered
				}
			}
		})
		t = t.with(s.loweredTo(r, t.workloads[r.workload].Pod))
	}
	return t
}

// ownContainers is the admitted pod's spec without the containers that a webhook adds.
func (c *candidate) ownContainers() *corev1.PodSpec {
	spec, written := c.pod.Spec, &c.Pod.Spec
	spec.InitContainers = spec.InitContainers[len(spec.InitContainers)-len(written.InitContainers):]
	spec.Containers = spec.Containers[:len(written.Containers)]
	return &spec
}

// loweredTo gives the total that the containers now ask for. Overhead is not the user's to write.
func (s *remedySearch) loweredTo(r request, pod *corev1.Pod) Change {
	written := *pod
	written.Spec.Overhead = nil
	value := r.resource.Exact(kube.RequirementsOf(&written).Of(r.resource).Requested)
	return s.changeOf(r.workload, Change{
		Action: LowerRequest, Resource: string(r.resource), Value: value, IsOfWholePod: len(resourcesIn(&pod.Spec)) > 1,
	})
}

// resourcesIn lists every place in a pod where requests are written.
func resourcesIn(spec *corev1.PodSpec) (all []*corev1.ResourceRequirements) {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			all = append(all, &containers[i].Resources)
		}
	}
	if spec.Resources != nil {
		all = append(all, spec.Resources)
	}
	return all
}
