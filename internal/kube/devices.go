package kube

import (
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

// DeviceID names a device. Pool is its driver's pool of devices, not a pool of nodes.
type DeviceID struct{ Driver, Pool, Name string }

// HeldDevices lists what an allocation, which may be nil, keeps from other claims. Admin access keeps nothing.
func HeldDevices(allocation *resourcev1.AllocationResult) (held []DeviceID) {
	if allocation == nil {
		return nil
	}
	for _, result := range allocation.Devices.Results {
		if result.AdminAccess == nil || !*result.AdminAccess {
			held = append(held, DeviceID{Driver: result.Driver, Pool: result.Pool, Name: result.Device})
		}
	}
	return held
}

// keepResourceClaims copies which claims a pod needs, and those that were made for it.
func keepResourceClaims(trimmed, pod *corev1.Pod) {
	trimmed.Spec.ResourceClaims = pod.Spec.ResourceClaims
	trimmed.Status.ResourceClaimStatuses = pod.Status.ResourceClaimStatuses
}

func trimDeviceClass(class *resourcev1.DeviceClass) *resourcev1.DeviceClass {
	return &resourcev1.DeviceClass{
		TypeMeta: class.TypeMeta, ObjectMeta: nameOf(class),
		Spec: resourcev1.DeviceClassSpec{
			Selectors: class.Spec.Selectors, ExtendedResourceName: class.Spec.ExtendedResourceName,
		},
	}
}

// trimResourceSlice keeps the whole spec, since a selector may read any attribute.
func trimResourceSlice(slice *resourcev1.ResourceSlice) *resourcev1.ResourceSlice {
	return &resourcev1.ResourceSlice{TypeMeta: slice.TypeMeta, ObjectMeta: nameOf(slice), Spec: slice.Spec}
}

func trimDeviceTaintRule(rule *resourcev1.DeviceTaintRule) *resourcev1.DeviceTaintRule {
	return &resourcev1.DeviceTaintRule{TypeMeta: rule.TypeMeta, ObjectMeta: nameOf(rule)}
}

// trimDeviceClaimSpec drops the drivers' opaque configuration.
func trimDeviceClaimSpec(spec resourcev1.ResourceClaimSpec) resourcev1.ResourceClaimSpec {
	return resourcev1.ResourceClaimSpec{
		Devices: resourcev1.DeviceClaim{Requests: spec.Devices.Requests, Constraints: spec.Devices.Constraints},
	}
}

func trimResourceClaimTemplate(template *resourcev1.ResourceClaimTemplate) *resourcev1.ResourceClaimTemplate {
	return &resourcev1.ResourceClaimTemplate{
		TypeMeta: template.TypeMeta, ObjectMeta: nameOf(template),
		Spec: resourcev1.ResourceClaimTemplateSpec{Spec: trimDeviceClaimSpec(template.Spec.Spec)},
	}
}

func trimResourceClaim(claim *resourcev1.ResourceClaim) *resourcev1.ResourceClaim {
	trimmed := &resourcev1.ResourceClaim{
		TypeMeta: claim.TypeMeta, ObjectMeta: nameOf(claim), Spec: trimDeviceClaimSpec(claim.Spec),
	}
	trimmed.DeletionTimestamp, trimmed.Status.ReservedFor = claim.DeletionTimestamp, claim.Status.ReservedFor
	if claim.Status.Allocation == nil {
		return trimmed
	}
	kept := &resourcev1.AllocationResult{NodeSelector: claim.Status.Allocation.NodeSelector}
	for _, result := range claim.Status.Allocation.Devices.Results {
		kept.Devices.Results = append(kept.Devices.Results, resourcev1.DeviceRequestAllocationResult{
			Driver: result.Driver, Pool: result.Pool, Device: result.Device, AdminAccess: result.AdminAccess,
		})
	}
	trimmed.Status.Allocation = kept
	return trimmed
}
