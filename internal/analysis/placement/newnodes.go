package placement

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Like is a new node like this one, with only the pods that come with every node.
func (n *Node) Like(name, zone string) *ledger.NodeBooks {
	return n.EmptyCopy(name, n.labelsAs(name, zone))
}

// labelsAs changes every label that has the node's name or zone, for drivers repeat those under keys of their own.
func (n *Node) labelsAs(name, zone string) map[string]string {
	labels := n.Labels.Map()
	hostname := cmp.Or(labels[corev1.LabelHostname], n.Name)
	for key, value := range labels {
		switch {
		case value == "":
		case value == n.Zone && strings.HasSuffix(key, "zone"):
			labels[key] = zone
		case value == n.Name, value == hostname:
			labels[key] = name
		}
	}
	return labels
}

// AddLike adds a node like another to a zone, and returns its index.
func (w *World) AddLike(original int, name, zone string) int {
	return w.AddCopy(original, name, w.Nodes[original].labelsAs(name, zone))
}

// ZonesNamedBy lists the zones that a pod's node selector, its node affinity and its bound volumes ask for.
func (w *World) ZonesNamedBy(pod *Pod) []string {
	var selectors []*corev1.NodeSelector
	spec := &pod.Object.Spec
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		selectors = append(selectors, spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	for name := range pod.Facts.Claims() {
		claim := w.storage().claims.byName[types.NamespacedName{Namespace: pod.Object.Namespace, Name: name}]
		if claim == nil {
			continue
		}
		if v := w.storage().volumes.named(claim.Spec.VolumeName); v != nil && v.Spec.NodeAffinity != nil {
			selectors = append(selectors, v.Spec.NodeAffinity.Required)
		}
	}
	zones := []string{spec.NodeSelector[corev1.LabelTopologyZone]}
	for _, selector := range selectors {
		for _, term := range cmp.Or(selector, &corev1.NodeSelector{}).NodeSelectorTerms {
			for _, e := range term.MatchExpressions {
				if e.Operator == corev1.NodeSelectorOpIn && strings.HasSuffix(e.Key, "/zone") {
					zones = append(zones, e.Values...)
				}
			}
		}
	}
	slices.Sort(zones)
	return slices.DeleteFunc(slices.Compact(zones), func(zone string) bool { return zone == "" })
}
