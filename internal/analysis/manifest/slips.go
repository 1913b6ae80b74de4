package manifest

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// unitSlips names the sizes that are valid, but so small that the unit must be wrong: 512m is half a byte.
func unitSlips(spec *corev1.PodSpec) []string {
	var lists []corev1.ResourceList
	if spec.Resources != nil {
		lists = append(lists, spec.Resources.Requests, spec.Resources.Limits)
	}
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			lists = append(lists, containers[i].Resources.Requests, containers[i].Resources.Limits)
		}
	}
	var slips []string
	for _, list := range lists {
		for _, name := range []corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
			size := list[name]
			if size.Sign() <= 0 || size.CmpInt64(1_000_000) >= 0 {
				continue
			}
			meant := "is its unit missing?"
			if number, isMilli := strings.CutSuffix(size.String(), "m"); isMilli {
				meant = "did you mean " + number + "Mi?"
			}
			slips = append(slips, fmt.Sprintf("%s %s, which is under a megabyte (%s)", name, &size, meant))
		}
	}
	slices.Sort(slips)
	return slices.Compact(slips)
}
