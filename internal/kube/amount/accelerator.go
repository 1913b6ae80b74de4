package amount

import (
	"fmt"
	"regexp"
	"strings"
)

var acceleratorName = regexp.MustCompile(`(?i)gpu|\btpus?\b|/mig-|neuron|gaudi|ascend`)

// IsAccelerator reports whether a pod gets a GPU, a TPU or the like through this resource, or a part of one.
func (r Resource) IsAccelerator() bool {
	return r.IsExtended() && acceleratorName.MatchString(string(r))
}

// IsWholeGPU holds for the resource by which a vendor's device plugin offers GPUs that are not partitioned.
func (r Resource) IsWholeGPU() bool {
	return strings.HasSuffix(string(r), "/gpu") || r == "gpu.intel.com/i915" || r == "gpu.intel.com/xe"
}

// AcceleratorsPerUnit is how much of a device one unit is. It is 0 for a resource that is no accelerator, and for one
// that measures the memory or the cores of devices which another resource counts.
func (r Resource) AcceleratorsPerUnit() float64 {
	const migSlicesPerGPU = 7
	switch name := string(r); {
	case !r.IsExtended():
		return 0
	case strings.HasPrefix(name, "nvidia.com/mig-"):
		slices := 1
		_, _ = fmt.Sscanf(name, "nvidia.com/mig-%dg", &slices) // any other profile counts as one slice
		return float64(slices) / migSlicesPerGPU
	case r.IsWholeGPU(), r == "nvidia.com/gpu.shared", r == "google.com/tpu", r == "aws.amazon.com/neuron",
		r == "habana.ai/gaudi", strings.HasPrefix(name, "huawei.com/Ascend") && !strings.Contains(name, "-"):
		return 1
	}
	return 0
}
