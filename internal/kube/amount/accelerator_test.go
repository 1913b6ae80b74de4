package amount

import "testing"

func TestWhatAnAcceleratorIs(t *testing.T) {
	const none = -1
	for resource, want := range map[Resource]float64{
		"nvidia.com/gpu": 1, "amd.com/gpu": 1, "gpu.intel.com/xe": 1, "google.com/tpu": 1, "habana.ai/gaudi": 1,
		"aws.amazon.com/neuron": 1, "huawei.com/Ascend910": 1, "nvidia.com/mig-3g.20gb": 3.0 / 7,
		"aws.amazon.com/neuroncore": 0, "nvidia.com/gpumem": 0,
		CPU: none, "hugepages-2Mi": none, "vpc.amazonaws.com/efa": none, "example.com/output": none,
	} {
		if got := resource.AcceleratorsPerUnit(); got != max(want, 0) || resource.IsAccelerator() != (want != none) {
			t.Errorf("%s: %g of a device, and IsAccelerator is %t", resource, got, resource.IsAccelerator())
		}
	}
}
