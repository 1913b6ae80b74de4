package movecheck

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func selects(selector *metav1.LabelSelector, labels map[string]string) bool {
	if selector == nil {
		return false
	}
	for key, value := range selector.MatchLabels {
		if !holds(labels, key, "In", []string{value}) {
			return false
		}
	}
	for _, e := range selector.MatchExpressions {
		if !holds(labels, e.Key, string(e.Operator), e.Values) {
			return false
		}
	}
	return true
}

func (c *cluster) checkSpread(pod *corev1.Pod, node *corev1.Node) error {
	var hard []corev1.TopologySpreadConstraint
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			hard = append(hard, constraint)
		}
	}
	for _, constraint := range hard {
		domain, labelled := node.Labels[constraint.TopologyKey]
		if !labelled {
			return fmt.Errorf("spread needs the label %s", constraint.TopologyKey)
		}
		counts := map[string]int32{}
		for _, other := range c.nodes {
			if isEligible(pod, other, constraint, hard) {
				counts[other.Labels[constraint.TopologyKey]] += c.countForSpread(pod, other, constraint)
			}
		}
		var least int32
		if len(counts) > 0 && (constraint.MinDomains == nil || len(counts) >= int(*constraint.MinDomains)) {
			least = slices.Min(slices.Collect(maps.Values(counts)))
		}
		skew := counts[domain] - least
		if selects(constraint.LabelSelector, pod.Labels) {
			skew++
		}
		if skew > constraint.MaxSkew {
			return fmt.Errorf("spread by %s would have a skew of %d", constraint.TopologyKey, skew)
		}
	}
	return nil
}

func isEligible(
	pod *corev1.Pod, node *corev1.Node, own corev1.TopologySpreadConstraint, all []corev1.TopologySpreadConstraint,
) bool {
	for _, constraint := range all {
		if !holds(node.Labels, constraint.TopologyKey, "Exists", nil) {
			return false
		}
	}
	ignoresAffinity := own.NodeAffinityPolicy != nil && *own.NodeAffinityPolicy == corev1.NodeInclusionPolicyIgnore
	honorsTaints := own.NodeTaintsPolicy != nil && *own.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor
	return (ignoresAffinity || checkNodeAffinity(pod, node) == nil) && (!honorsTaints || toleratesAll(pod, node))
}

func (c *cluster) countForSpread(pod *corev1.Pod, node *corev1.Node, own corev1.TopologySpreadConstraint) int32 {
	if own.LabelSelector == nil {
		return 0
	}
	selector := own.LabelSelector.DeepCopy()
	for _, key := range own.MatchLabelKeys {
		if value, isSet := pod.Labels[key]; isSet {
			selector.MatchExpressions = append(selector.MatchExpressions,
				metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
		}
	}
	if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return 0
	}
	var count int32
	for _, other := range c.podsOn(node) {
		if other.Namespace == pod.Namespace && other.DeletionTimestamp == nil && selects(selector, other.Labels) {
			count++
		}
	}
	return count
}

func (c *cluster) termSelects(term corev1.PodAffinityTerm, owner, other *corev1.Pod) bool {
	namespaceLabels := map[string]string{corev1.LabelMetadataName: other.Namespace}
	maps.Copy(namespaceLabels, c.namespaces[other.Namespace])
	inScope := slices.Contains(term.Namespaces, other.Namespace) || selects(term.NamespaceSelector, namespaceLabels)
	if len(term.Namespaces) == 0 && term.NamespaceSelector == nil {
		inScope = other.Namespace == owner.Namespace
	}
	return inScope && selects(term.LabelSelector, other.Labels)
}

// sharesDomain reports whether a bound pod is in a node's domain.
func (c *cluster) sharesDomain(other *corev1.Pod, node *corev1.Node, key string) bool {
	domain, labelled := node.Labels[key]
	return labelled && holds(c.node(other.Spec.NodeName).Labels, key, "In", []string{domain})
}

func (c *cluster) checkAffinity(pod *corev1.Pod, node *corev1.Node) error {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAffinity == nil {
		return nil
	}
	terms := pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	meetsAll := func(other *corev1.Pod) bool {
		return !slices.ContainsFunc(terms, func(t corev1.PodAffinityTerm) bool { return !c.termSelects(t, pod, other) })
	}
	var partners []*corev1.Pod
	for _, other := range c.pods {
		isInDomain := func(t corev1.PodAffinityTerm) bool {
			return holds(c.node(other.Spec.NodeName).Labels, t.TopologyKey, "Exists", nil)
		}
		if meetsAll(other) && slices.ContainsFunc(terms, isInDomain) {
			partners = append(partners, other)
		}
	}
	for _, term := range terms {
		isFirst := len(partners) == 0 && meetsAll(pod) && holds(node.Labels, term.TopologyKey, "Exists", nil)
		isNear := func(other *corev1.Pod) bool { return c.sharesDomain(other, node, term.TopologyKey) }
		if !isFirst && !slices.ContainsFunc(partners, isNear) {
			return fmt.Errorf("pod affinity by %s is not met", term.TopologyKey)
		}
	}
	return nil
}

func (c *cluster) checkAntiAffinity(pod *corev1.Pod, node *corev1.Node) error {
	for _, other := range c.pods {
		for _, pair := range [][2]*corev1.Pod{{pod, other}, {other, pod}} {
			affinity := pair[0].Spec.Affinity
			if affinity == nil || affinity.PodAntiAffinity == nil {
				continue
			}
			for _, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
				if c.termSelects(term, pair[0], pair[1]) && c.sharesDomain(other, node, term.TopologyKey) {
					return fmt.Errorf("anti-affinity with %s by %s", other.Name, term.TopologyKey)
				}
			}
		}
	}
	return nil
}
