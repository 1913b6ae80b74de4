package scheduler

import (
	"testing"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

func TestDynamicResources(t *testing.T) {
	const usesGPU = "resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]"
	twoDevicesOn := func(node, count string) []kube.Object {
		return all(
			with(&resourcev1.DeviceClass{}, "metadata: {name: gpu}"),
			with(&resourcev1.ResourceSlice{}, "metadata: {name: s}, spec: {driver: d, nodeName: "+node+
				", pool: {name: p, generation: 1, resourceSliceCount: 1}, devices: [{name: d0}, {name: d1}]}"),
			with(&resourcev1.ResourceClaim{}, "metadata: {namespace: shop, name: unused}"),
			with(&resourcev1.ResourceClaimTemplate{}, "metadata: {namespace: shop, name: gpu}, spec: {spec: {devices: "+
				"{requests: [{name: r, exactly: {deviceClassName: gpu, allocationMode: ExactCount, count: "+count+"}}]}}}"),
		)
	}
	checkFilter(t, map[string]filterCase{
		"one each":        {usesGPU, twoDevicesOn("a", "1"), 2, ""},
		"both":            {usesGPU, twoDevicesOn("a", "2"), 1, ""},
		"too many":        {usesGPU, twoDevicesOn("a", "3"), 0, CannotAllocate},
		"on another node": {usesGPU, twoDevicesOn("b", "1"), 0, CannotAllocate},
	})
}
