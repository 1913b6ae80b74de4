package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// The causes of LimitRanges. Those of a bound name the LimitRange, the container or none for the whole pod, the
// resource, the bound, the request and the limit.
const (
	FillsIn          finding.Cause = "fills_in"
	DefaultsDisagree finding.Cause = "defaults_disagree"
	DefaultsInvalid  finding.Cause = "defaults_invalid"
	RequestUnderMin  finding.Cause = "request_under_min"
	LimitUnderMin    finding.Cause = "limit_under_min"
	NoLimitForMax    finding.Cause = "no_limit_for_max"
	LimitOverMax     finding.Cause = "limit_over_max"
	RequestOverMax   finding.Cause = "request_over_max"
	NoRatio          finding.Cause = "no_ratio"
	RatioTooLarge    finding.Cause = "ratio_too_large"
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
		r.refuse(ByLimitRange, DefaultsInvalid.With(namesOf(ranges), err.Error()))
	}
	for _, limitRange := range ranges {
		for _, item := range limitRange.Spec.Limits {
			r.checkBounds(limitRange.Name, item)
		}
	}
}

func namesOf(ranges []*corev1.LimitRange) string {
	var names []string
	for _, limitRange := range ranges {
		names = append(names, limitRange.Name)
	}
	return strings.Join(names, ", ")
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
		r.Changes = append(r.Changes, FillsIn.With(namesOf(ranges), strings.Join(slices.Compact(added), ", ")))
	}
	if disputed {
		r.leaveOut(DefaultsDisagree.With(namesOf(ranges)))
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

// checkBounds refuses a pod that breaks one of an item's bounds.
func (r *Result) checkBounds(limitRange string, item corev1.LimitRangeItem) {
	check := func(container string, has corev1.ResourceRequirements) {
		if cause, name, bound := outOfBounds(item, has); cause != "" {
			request, limit := has.Requests[name], has.Limits[name]
			r.refuse(ByLimitRange,
				cause.With(limitRange, container, string(name), bound.String(), request.String(), limit.String()))
		}
	}
	switch item.Type {
	case corev1.LimitTypeContainer:
		for _, c := range containers(r.Pod) {
			check(c.Name, c.Resources)
		}
	case corev1.LimitTypePod:
		options := podresource.PodResourcesOptions{ExcludeOverhead: true}
		check("", corev1.ResourceRequirements{
			Requests: podresource.PodRequests(r.Pod, options), Limits: podresource.PodLimits(r.Pod, options),
		})
	}
}

// outOfBounds finds the first bound that is broken, if any.
func outOfBounds(
	item corev1.LimitRangeItem, has corev1.ResourceRequirements,
) (finding.Cause, corev1.ResourceName, resource.Quantity) {
	for _, name := range names(item.Min) {
		least := item.Min[name]
		if request, set := has.Requests[name]; !set || request.Cmp(least) < 0 {
			return RequestUnderMin, name, least
		}
		if limit, set := has.Limits[name]; set && limit.Cmp(least) < 0 {
			return LimitUnderMin, name, least
		}
	}
	for _, name := range names(item.Max) {
		most, request := item.Max[name], has.Requests[name]
		switch limit, set := has.Limits[name]; {
		case !set:
			return NoLimitForMax, name, most
		case limit.Cmp(most) > 0:
			return LimitOverMax, name, most
		case request.Cmp(most) > 0:
			return RequestOverMax, name, most
		}
	}
	for _, name := range names(item.MaxLimitRequestRatio) {
		most, request, limit := item.MaxLimitRequestRatio[name], has.Requests[name], has.Limits[name]
		if request.IsZero() || limit.IsZero() {
			return NoRatio, name, most
		}
		if thousandths(limit)/thousandths(request)*1000 > thousandths(most) {
			return RatioTooLarge, name, most
		}
	}
	return "", "", resource.Quantity{}
}

// thousandths is a float because the API server compares ratios as floats.
func thousandths(quantity resource.Quantity) float64 {
	if estimate := quantity.AsApproximateFloat64(); estimate > 1e15 {
		return estimate * 1000
	}
	return float64(quantity.MilliValue())
}
