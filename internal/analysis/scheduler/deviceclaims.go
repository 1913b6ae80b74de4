package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// deviceState is what the pods that were placed in a snapshot hold. Forks share it, so it is replaced whole.
type deviceState struct {
	taken  []structured.DeviceID
	claims map[types.NamespacedName]claimUse
}

// claimUse is the allocation of a claim, if it has one, and how many pods use it.
type claimUse struct {
	allocation *resourcev1.AllocationResult
	consumers  int64
}

func nameOfClaim(claim *resourcev1.ResourceClaim) types.NamespacedName {
	return types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}
}

// heldDevices is kube.HeldDevices, as the allocator names them.
func heldDevices(allocation *resourcev1.AllocationResult) []structured.DeviceID {
	var held []structured.DeviceID
	for _, device := range kube.HeldDevices(allocation) {
		held = append(held, structured.MakeDeviceID(device.Driver, device.Pool, device.Name))
	}
	return held
}

// claimUses is the state of every claim. One whose pods have all been removed has lost its allocation.
func (s *Snapshot) claimUses() map[types.NamespacedName]claimUse {
	gone := sets.New[types.NamespacedName]()
	for pod := range s.removed {
		gone.Insert(types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name})
	}
	for i := range s.Nodes {
		if s.Nodes[i].Removed {
			for _, pod := range s.View.Pods[s.Nodes[i].Name] {
				gone.Insert(types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name})
			}
		}
	}
	uses := map[types.NamespacedName]claimUse{}
	claims, _ := state.Objects[*resourcev1.ResourceClaim](s.View) // applying a manifest leaves a status as it is
	for _, claim := range claims {
		use := claimUse{allocation: claim.Status.Allocation}
		for _, consumer := range claim.Status.ReservedFor {
			pod := types.NamespacedName{Namespace: claim.Namespace, Name: consumer.Name}
			if consumer.Resource != "pods" || !gone.Has(pod) {
				use.consumers++
			}
		}
		if use.consumers > 0 || len(claim.Status.ReservedFor) == 0 {
			uses[nameOfClaim(claim)] = use
		}
	}
	maps.Copy(uses, s.devices.claims)
	return uses
}

// hasDeviceClassFor reports whether a DeviceClass supplies an extended resource.
func (s *Snapshot) hasDeviceClassFor(resource string) bool {
	classes, _ := objectsOf[*resourcev1.DeviceClass](s)
	return slices.ContainsFunc(classes, func(class *resourcev1.DeviceClass) bool {
		return class.Spec.ExtendedResourceName != nil && *class.Spec.ExtendedResourceName == resource
	})
}

// findForDevices looks an object up. If it is surely missing, that blocks the pod.
func findForDevices[T kube.Object](f *deviceFilter, namespace, name string) (object T, found bool) {
	objects, coverage := objectsOf[T](f.cycle.snapshot)
	at := slices.IndexFunc(objects, func(o T) bool { return o.GetNamespace() == namespace && o.GetName() == name })
	if at >= 0 {
		return objects[at], true
	}
	if coverage == state.Complete {
		f.blocked = ObjectMissing.With(kube.KindOf[T]().Name, name)
	} else {
		f.unread = kube.KindOf[T]()
	}
	return object, false
}

// addClaim finds what one of the pod's claims asks for, and reports whether it could.
func (f *deviceFilter) addClaim(entry corev1.PodResourceClaim) bool {
	pod, name := f.cycle.pod.Facts, entry.ResourceClaimName
	for _, status := range f.cycle.pod.claimStatuses {
		if f.cycle.pod.Exists && status.Name == entry.Name && status.ResourceClaimName != nil {
			name = status.ResourceClaimName
		}
	}
	switch {
	case name != nil:
		claim, found := findForDevices[*resourcev1.ResourceClaim](f, pod.Namespace, *name)
		if !found {
			return false
		}
		if claim.DeletionTimestamp != nil {
			f.blocked = ResourceClaimDeleted.With(*name)
		}
		if !slices.Contains(f.shared, claim) {
			f.shared = append(f.shared, claim)
		}
		return f.uses[nameOfClaim(claim)].allocation != nil || f.addClasses(claim)
	case entry.ResourceClaimTemplateName != nil:
		template, found := findForDevices[*resourcev1.ResourceClaimTemplate](
			f, pod.Namespace, *entry.ResourceClaimTemplateName)
		if !found {
			return false
		}
		claim := &resourcev1.ResourceClaim{Spec: template.Spec.Spec}
		claim.Namespace, claim.Name = pod.Namespace, entry.Name
		f.fresh = append(f.fresh, claim)
		return f.addClasses(claim)
	}
	return false
}

func (f *deviceFilter) addClasses(claim *resourcev1.ResourceClaim) bool {
	for _, request := range claim.Spec.Devices.Requests {
		var names []string
		if request.Exactly != nil {
			names = append(names, request.Exactly.DeviceClassName)
		}
		for _, option := range request.FirstAvailable {
			names = append(names, option.DeviceClassName)
		}
		// A request in the form of v1beta1 reads as an empty one, on which the allocator panics.
		if len(names) == 0 {
			return false
		}
		for _, name := range names {
			class, found := findForDevices[*resourcev1.DeviceClass](f, "", name)
			if !found {
				return false
			}
			f.classes[name] = class
		}
	}
	return true
}

// withDefaults fills in what the API server would, for a claim from a file.
func withDefaults(claim *resourcev1.ResourceClaim) *resourcev1.ResourceClaim {
	claim = claim.DeepCopy()
	fill := func(mode *resourcev1.DeviceAllocationMode, count *int64, tolerations []resourcev1.DeviceToleration) {
		if *mode == "" {
			*mode = resourcev1.DeviceAllocationModeExactCount
		}
		if *mode == resourcev1.DeviceAllocationModeExactCount && *count == 0 {
			*count = 1
		}
		for i := range tolerations {
			if tolerations[i].Operator == "" {
				tolerations[i].Operator = resourcev1.DeviceTolerationOpEqual
			}
		}
	}
	for _, request := range claim.Spec.Devices.Requests {
		if exact := request.Exactly; exact != nil {
			fill(&exact.AllocationMode, &exact.Count, exact.Tolerations)
		}
		for i := range request.FirstAvailable {
			option := &request.FirstAvailable[i]
			fill(&option.AllocationMode, &option.Count, option.Tolerations)
		}
	}
	return claim
}

// classLister gives the allocator the classes that a pod names.
type classLister map[string]*resourcev1.DeviceClass

func (l classLister) List() ([]*resourcev1.DeviceClass, error) {
	byName := func(a, b *resourcev1.DeviceClass) int { return strings.Compare(a.Name, b.Name) }
	return slices.SortedFunc(maps.Values(l), byName), nil
}

func (l classLister) Get(name string) (*resourcev1.DeviceClass, error) {
	if l[name] == nil {
		return nil, fmt.Errorf("DeviceClass %s does not exist", name)
	}
	return l[name], nil
}

// hasDeviceQuota reports whether a quota in a namespace limits claims or their devices.
func (s *Snapshot) hasDeviceQuota(namespace string) bool {
	quotas, _ := objectsOf[*corev1.ResourceQuota](s)
	for _, quota := range quotas {
		for name := range quota.Spec.Hard {
			if quota.Namespace == namespace && strings.Contains(string(name), resourcev1.GroupName) {
				return true
			}
		}
	}
	return false
}
