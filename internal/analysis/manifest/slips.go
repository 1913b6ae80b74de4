package manifest

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// The causes of a size whose unit must be wrong.
const (
	UnitIsMissing finding.Cause = "unit_is_missing"
	UnitIsMilli   finding.Cause = "unit_is_milli"
)

// unitSlips names the sizes that are valid, but so small that the unit must be wrong: 512m is half a byte.
func unitSlips(spec *corev1.PodSpec) (slips []finding.Detail) {
	var lists []corev1.ResourceList
	if spec.Resources != nil {
		lists = append(lists, spec.Resources.Requests, spec.Resources.Limits)
	}
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			lists = append(lists, containers[i].Resources.Requests, containers[i].Resources.Limits)
		}
	}
	for _, list := range lists {
		for _, name := range []corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
			size := list[name]
			if size.Sign() <= 0 || size.CmpInt64(1_000_000) >= 0 {
				continue
			}
			number, isMilli := strings.CutSuffix(size.String(), "m")
			if isMilli {
				slips = append(slips, UnitIsMilli.With(string(name), number))
			} else {
				slips = append(slips, UnitIsMissing.With(string(name), number))
			}
		}
	}
	return slips
}
