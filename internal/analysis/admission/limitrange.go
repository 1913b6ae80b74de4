package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"
)

func limitRangesOf(namespace string, all []*corev1.LimitRange) []*corev1.LimitRange {
	var ranges []*corev1.LimitRange
	for _, limitRange := range all {
		if limitRange.Namespace == namespace {
			ranges = append(ranges, limitRange)
		}
	}
	return ranges
}

func (r *Result) checkLimitRanges(ranges []*corev1.LimitRange) {
	if len(ranges) == 0 {
		return
	}
	if err := validate(r.Pod); err != nil {
		r.refuse(ByLimitRange, fmt.Sprintf("with the defaults of LimitRange %s, %v", namesOf(ranges), err))
	}
	for _, limitRange := range ranges {
		for _, item := range limitRange.Spec.Limits {
			if cause := violation(item, r.Pod); cause != "" {
				r.refuse(ByLimitRange, fmt.Sprintf("LimitRange %s: %s", limitRange.Name, cause))
			}
		}
	}
}

func namesOf(ranges []*corev1.LimitRange) string {
	var names []string
	for _, limitRange := range ranges {
		names = append(names, limitRange.Name)
	}
	return strings.Join(names, " and ")
}

// fillFrom gives each container the defaults that it lacks. Which of several
// LimitRanges wins is undefined, so the smallest default does, which bounds the answer from above.
func (r *Result) fillFrom(ranges []*corev1.LimitRange) {
	var requests, limits []corev1.ResourceList
	for _, limitRange := range ranges {
		defaults := defaultsOf(limitRange)
		requests, limits = append(requests, defaults.Requests), append(limits, defaults.Limits)
	}
	var added []string
	disputed := false
	apply := func(kind string, list *corev1.ResourceList, offers []corev1.ResourceList) {
		least, differing := smallest(offers)
		for _, name := range fill(list, least) {
			added = append(added, fmt.Sprintf("%s %s %s", name, kind, new(least[name])))
			disputed = disputed || differing[name]
		}
	}
	for _, c := range containers(r.Pod) {
		apply("request", &c.Resources.Requests, requests)
		apply("limit", &c.Resources.Limits, limits)
	}
	slices.Sort(added)
	if len(added) > 0 {
		r.Changes = append(
			r.Changes,
			fmt.Sprintf(
				"LimitRange %s fills in, per container: %s",
				namesOf(ranges),
				strings.Join(slices.Compact(added), ", "),
			),
		)
	}
	if disputed {
		r.Unmodelled = append(r.Unmodelled, "which LimitRange's defaults win ("+namesOf(ranges)+")")
	}
}

func smallest(offers []corev1.ResourceList) (least corev1.ResourceList, differing map[corev1.ResourceName]bool) {
	least, differing = corev1.ResourceList{}, map[corev1.ResourceName]bool{}
	for _, offer := range offers {
		for name, quantity := range offer {
			known, seen := least[name]
			differing[name] = differing[name] || seen && quantity.Cmp(known) != 0
			if !seen || quantity.Cmp(known) < 0 {
				least[name] = quantity
			}
		}
	}
	return least, differing
}

// defaultsOf also defaults the LimitRange itself, which one from a manifest has not been.
func defaultsOf(limitRange *corev1.LimitRange) corev1.ResourceRequirements {
	defaults := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, item := range limitRange.Spec.Limits {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		for _, weakestFirst := range []corev1.ResourceList{item.Max, item.Default} {
			maps.Copy(defaults.Limits, weakestFirst)
		}
		for _, weakestFirst := range []corev1.ResourceList{item.Min, item.Max, item.Default, item.DefaultRequest} {
			maps.Copy(defaults.Requests, weakestFirst)
		}
	}
	return defaults
}

// violation words the first of an item's bounds that a pod breaks, or is empty.
func violation(item corev1.LimitRangeItem, pod *corev1.Pod) string {
	switch item.Type {
	case corev1.LimitTypeContainer:
		for _, c := range containers(pod) {
			if cause := outOfBounds(item, c.Resources); cause != "" {
				return "container " + c.Name + " " + cause
			}
		}
	case corev1.LimitTypePod:
		options := podresource.PodResourcesOptions{ExcludeOverhead: true}
		total := corev1.ResourceRequirements{
			Requests: podresource.PodRequests(pod, options),
			Limits:   podresource.PodLimits(pod, options),
		}
		if cause := outOfBounds(item, total); cause != "" {
			return "the pod " + cause
		}
	}
	return ""
}

func outOfBounds(item corev1.LimitRangeItem, has corev1.ResourceRequirements) string {
	for _, name := range names(item.Min) {
		least := item.Min[name]
		if request, set := has.Requests[name]; !set || request.Cmp(least) < 0 {
			return fmt.Sprintf("requests %s of %s, under the minimum of %s", &request, name, &least)
		}
		if limit, set := has.Limits[name]; set && limit.Cmp(least) < 0 {
			return fmt.Sprintf("has a %s limit of %s, under the minimum of %s", name, &limit, &least)
		}
	}
	for _, name := range names(item.Max) {
		most, request := item.Max[name], has.Requests[name]
		switch limit, set := has.Limits[name]; {
		case !set:
			return fmt.Sprintf("has no %s limit, and the maximum is %s", name, &most)
		case limit.Cmp(most) > 0:
			return fmt.Sprintf("has a %s limit of %s, over the maximum of %s", name, &limit, &most)
		case request.Cmp(most) > 0:
			return fmt.Sprintf("requests %s of %s, over the maximum of %s", &request, name, &most)
		}
	}
	for _, name := range names(item.MaxLimitRequestRatio) {
		most, request, limit := item.MaxLimitRequestRatio[name], has.Requests[name], has.Limits[name]
		if request.IsZero() || limit.IsZero() {
			return fmt.Sprintf("needs both a %s request and a limit, at most %s times as large", name, &most)
		}
		if thousandths(limit)/thousandths(request)*1000 > thousandths(most) {
			return fmt.Sprintf("has a %s limit of %s, over %s times its request of %s", name, &limit, &most, &request)
		}
	}
	return ""
}

// thousandths is a float because the API server compares ratios as floats.
func thousandths(quantity resource.Quantity) float64 {
	if estimate := quantity.AsApproximateFloat64(); estimate > 1e15 {
		return estimate * 1000
	}
	return float64(quantity.MilliValue())
}
