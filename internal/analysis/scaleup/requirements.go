package scaleup

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const capacityTypeLabel = "karpenter.sh/capacity-type"

// requirements is all that a NodePool and a pod ask of a new node's labels. Each key is in its canonical form.
type requirements []corev1.NodeSelectorRequirement

func requiring(key string, operator corev1.NodeSelectorOperator, values ...string) requirements {
	return requirements{{Key: key, Operator: operator, Values: values}}
}

// and adds some more, in any form.
func (all requirements) and(more ...corev1.NodeSelectorRequirement) requirements {
	all = slices.Clip(all)
	for _, r := range more {
		r.Key = canonicalKey(r.Key)
		all = append(all, r)
	}
	return all
}

// String is equal only for equal requirements.
func (all requirements) String() string {
	var words []string
	for _, r := range all {
		words = append(append(append(words, r.Key, string(r.Operator)), r.Values...), ";")
	}
	return strings.Join(words, " ")
}

// canonicalKey is the label that Karpenter reads in the place of an older one, or of a storage driver's zone.
func canonicalKey(key string) string {
	switch {
	case key == corev1.LabelFailureDomainBetaZone || strings.HasPrefix(key, "topology.") && isZone(key):
		return corev1.LabelTopologyZone
	case key == corev1.LabelFailureDomainBetaRegion:
		return corev1.LabelTopologyRegion
	case key == corev1.LabelInstanceType:
		return corev1.LabelInstanceTypeStable
	case key == "beta."+corev1.LabelArchStable || key == "beta."+corev1.LabelOSStable:
		return strings.TrimPrefix(key, "beta.")
	}
	return key
}

func isZone(key string) bool { return strings.HasSuffix(key, "/zone") }

// isOfMachine holds for a label that follows from a node's machine type, image or region.
func isOfMachine(key string) bool {
	switch key = canonicalKey(key); key {
	case corev1.LabelInstanceTypeStable, corev1.LabelArchStable, corev1.LabelOSStable, corev1.LabelTopologyRegion,
		corev1.LabelWindowsBuild, "eks.amazonaws.com/compute-type", "topology.k8s.aws/zone-id":
		return true
	}
	// Each of Karpenter's providers has a domain such as karpenter.k8s.aws.
	return strings.HasPrefix(key, "karpenter.") && !strings.HasPrefix(key, "karpenter.sh/") ||
		strings.HasPrefix(key, "eks.amazonaws.com/instance-") || strings.HasPrefix(key, "kubernetes.azure.com/sku-")
}

// isWellKnown holds for a label that a new node may have although its NodePool does not name it.
func isWellKnown(key string) bool {
	return isOfMachine(key) || key == corev1.LabelTopologyZone || key == capacityTypeLabel
}

func (all requirements) mention(key string) bool {
	return slices.ContainsFunc(all, func(r corev1.NodeSelectorRequirement) bool { return r.Key == key })
}

func (all requirements) keys() (keys []string) {
	for _, r := range all {
		if !slices.Contains(keys, r.Key) {
			keys = append(keys, r.Key)
		}
	}
	return keys
}

// allow reports whether a label may have a value or, if it is not set, be missing.
func (all requirements) allow(key, value string, isSet bool) bool {
	return !slices.ContainsFunc(all, func(r corev1.NodeSelectorRequirement) bool {
		return r.Key == key && !meets(r, value, isSet)
	})
}

func meets(r corev1.NodeSelectorRequirement, value string, isSet bool) bool {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return isSet && slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpNotIn:
		return !isSet || !slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpExists:
		return isSet
	case corev1.NodeSelectorOpDoesNotExist:
		return !isSet
	}
	number, err := strconv.ParseInt(value, 10, 64)
	bound, boundErr := strconv.ParseInt(strings.Join(r.Values, " "), 10, 64)
	return isSet && err == nil && boundErr == nil && map[corev1.NodeSelectorOperator]bool{
		"Gt": number > bound, "Gte": number >= bound, "Lt": number < bound, "Lte": number <= bound,
	}[r.Operator]
}

// named lists the values of a label that some requirement names, and that all allow.
func (all requirements) named(key string) (values []string) {
	for _, r := range all {
		for _, value := range r.Values {
			if r.Key == key && r.Operator == corev1.NodeSelectorOpIn && all.allow(key, value, true) &&
				!slices.Contains(values, value) {
				values = append(values, value)
			}
		}
	}
	return values
}

// values has a sample of the values that a label may have. It is empty only if there is none. Of numbers, it has the
// least and the greatest that the requirements name or bound.
func (all requirements) values(key string) []string {
	candidates := map[string][]string{
		capacityTypeLabel:      {"on-demand", "spot", "reserved"},
		corev1.LabelArchStable: {"amd64", "arm64"},
		corev1.LabelOSStable:   {"linux", "windows"},
	}[key]
	if candidates == nil {
		for _, r := range all {
			for i := 0; i < len(r.Values) && r.Key == key; i++ {
				candidates = append(candidates, r.Values[i])
				if number, err := strconv.ParseInt(r.Values[i], 10, 32); err == nil {
					candidates = append(candidates,
						strconv.FormatInt(number+1, 10), strconv.FormatInt(max(number-1, 0), 10))
				}
			}
		}
		candidates = append(candidates, "another value")
	}
	return slices.DeleteFunc(candidates, func(value string) bool { return !all.allow(key, value, true) })
}
