package scheduler

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// The reasons and causes of the scheduler's NodeName and NodeAffinity.
const (
	NodeName     Reason = "node_name"
	NodeSelector Reason = "node_selector"
	NodeAffinity Reason = "node_affinity"

	NamesAnotherNode   finding.Cause = "names_another_node"
	LacksLabel         finding.Cause = "lacks_label"
	NodeAffinityNotMet finding.Cause = "node_affinity_not_met"
)

func (p *Pod) matchName(node *Node) []Failure {
	if name := p.Facts.Node; name != "" && name != node.Name {
		return failure(NodeName, OfNode, NamesAnotherNode.With(name))
	}
	return nil
}

// SelectsNodes reports whether the pod has a node selector or required node affinity.
func (p *Pod) SelectsNodes() bool {
	return p.nodeAffinity != nil || len(p.constraints.NodeSelector) > 0
}

// NamesItsNode reports whether the pod asks for one node by name, which no new node can be.
func (p *Pod) NamesItsNode() bool {
	_, isNamed := p.constraints.NodeSelector[corev1.LabelHostname]
	return isNamed || p.SkipsScheduler()
}

// MatchLabels checks the pod's node selector and required node affinity against a node's name and labels.
func (p *Pod) MatchLabels(node *corev1.Node) (found []Failure) {
	for key, wanted := range p.constraints.NodeSelector {
		if value, set := node.Labels[key]; !set || value != wanted {
			found = append(found, failure(NodeSelector, OfNode, LacksLabel.With(key, wanted))...)
		}
	}
	slices.SortFunc(found, func(a, b Failure) int { return cmp.Compare(a.Detail.Names[0], b.Detail.Names[0]) })
	if p.nodeAffinity != nil && !p.nodeAffinity.Match(node) {
		found = append(found, failure(NodeAffinity, OfNode, NodeAffinityNotMet.With())...)
	}
	return found
}

// NodeRequirements lists all that the pod's required node affinity, and then its node selector, ask of any label.
func (p *Pod) NodeRequirements() []corev1.NodeSelectorRequirement {
	all := requirementsOf(p.constraints.NodeAffinity)
	for key, value := range p.constraints.NodeSelector {
		all = append(all,
			corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}})
	}
	return all
}

func requirementsOf(selector *corev1.NodeSelector) (all []corev1.NodeSelectorRequirement) {
	for _, term := range cmp.Or(selector, &corev1.NodeSelector{}).NodeSelectorTerms {
		all = append(all, term.MatchExpressions...)
	}
	return all
}

// isConfinedTo reports whether the pod's own node selector keeps it on the nodes that another selector matches.
func (p *Pod) isConfinedTo(nodes labels.Selector) bool {
	requirements, _ := nodes.Requirements()
	own := labels.Set(p.constraints.NodeSelector)
	return !slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return !own.Has(r.Key()) || !r.Matches(own)
	})
}
