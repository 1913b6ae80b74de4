package demo

import (
	resourcev1 "k8s.io/api/resource/v1"
)

// addDevices publishes two network cards of a GPU node in a ResourceSlice, and allocates one to a claim.
func (c *cluster) addDevices() {
	const driver, node = "nic.example.com", "example-gpu-1"
	slice := &resourcev1.ResourceSlice{Spec: resourcev1.ResourceSliceSpec{
		Driver: driver, NodeName: new(node),
		Pool:    resourcev1.ResourcePool{Name: node, ResourceSliceCount: 1},
		Devices: []resourcev1.Device{{Name: "nic-0"}, {Name: "nic-1"}},
	}}
	slice.Name = node + "-" + driver
	claim := &resourcev1.ResourceClaim{}
	claim.Namespace, claim.Name = "ml", "rdma"
	claim.Status.Allocation = &resourcev1.AllocationResult{Devices: resourcev1.DeviceAllocationResult{
		Results: []resourcev1.DeviceRequestAllocationResult{
			{Request: "nic", Driver: driver, Pool: node, Device: "nic-0"},
		},
	}}
	c.objects = append(c.objects, slice, claim)
}
