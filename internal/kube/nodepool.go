package kube

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// NodePoolLabel names the NodePool of a node that Karpenter made.
const NodePoolLabel = "karpenter.sh/nodepool"

// NodePool is the fields that we read of Karpenter's kind, whose own module is too large to import.
type NodePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              NodePoolSpec   `json:"spec"`
	Status            NodePoolStatus `json:"status"`
}

// NodePoolSpec says which nodes Karpenter may add, how many, and when it may remove them.
type NodePoolSpec struct {
	Template   NodeTemplate        `json:"template"`
	Limits     corev1.ResourceList `json:"limits,omitempty"`
	Weight     int32               `json:"weight,omitempty"`
	Disruption NodePoolDisruption  `json:"disruption"`
	// Replicas is set for a static pool, which does not grow when pods wait.
	Replicas *int64 `json:"replicas,omitempty"`
}

// NodeTemplate is what every node of a NodePool has.
type NodeTemplate struct {
	Metadata struct {
		Labels map[string]string `json:"labels,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Taints       []corev1.Taint    `json:"taints,omitempty"`
		Requirements []NodeRequirement `json:"requirements,omitempty"`
	} `json:"spec"`
}

// NodeRequirement is a node selector's requirement, with the further operators Gte and Lte.
type NodeRequirement struct {
	corev1.NodeSelectorRequirement `json:",inline"`
	// MinValues is how many distinct values the machine types that suit a new node must have.
	MinValues int `json:"minValues,omitempty"`
}

// NodePoolDisruption says when Karpenter may remove a node.
type NodePoolDisruption struct {
	ConsolidationPolicy string       `json:"consolidationPolicy,omitempty"`
	ConsolidateAfter    string       `json:"consolidateAfter,omitempty"`
	Budgets             []NodeBudget `json:"budgets,omitempty"`
}

// NodeBudget limits how many nodes Karpenter removes at once, for some reasons or at some times.
type NodeBudget struct {
	Nodes    string   `json:"nodes,omitempty"`
	Reasons  []string `json:"reasons,omitempty"`
	Schedule string   `json:"schedule,omitempty"`
	Duration string   `json:"duration,omitempty"`
}

// NodePoolStatus has in Resources the capacity that counts against the limits.
type NodePoolStatus struct {
	Resources  corev1.ResourceList `json:"resources,omitempty"`
	Conditions []metav1.Condition  `json:"conditions,omitempty"`
}

// DeepCopyObject implements runtime.Object.
func (p *NodePool) DeepCopyObject() runtime.Object {
	own := *p
	own.ObjectMeta = *p.DeepCopy()
	own.Spec.Limits, own.Status.Resources = p.Spec.Limits.DeepCopy(), p.Status.Resources.DeepCopy()
	own.Status.Conditions = slices.Clone(p.Status.Conditions)
	template, budgets := &own.Spec.Template, slices.Clone(p.Spec.Disruption.Budgets)
	template.Metadata.Labels = maps.Clone(template.Metadata.Labels)
	template.Spec.Taints = slices.Clone(template.Spec.Taints)
	template.Spec.Requirements = slices.Clone(template.Spec.Requirements)
	for i := range template.Spec.Requirements {
		template.Spec.Requirements[i].Values = slices.Clone(template.Spec.Requirements[i].Values)
	}
	for i := range budgets {
		budgets[i].Reasons = slices.Clone(budgets[i].Reasons)
	}
	own.Spec.Disruption.Budgets = budgets
	own.Spec.Replicas = clonePointer(p.Spec.Replicas)
	return &own
}

func trimNodePool(p *NodePool) *NodePool {
	trimmed := &NodePool{TypeMeta: p.TypeMeta, ObjectMeta: nameOf(p), Spec: p.Spec}
	trimmed.DeletionTimestamp, trimmed.Status.Resources = p.DeletionTimestamp, p.Status.Resources
	for _, c := range p.Status.Conditions {
		kept := metav1.Condition{Type: c.Type, Status: c.Status, Reason: c.Reason}
		trimmed.Status.Conditions = append(trimmed.Status.Conditions, kept)
	}
	return trimmed
}

// NodeLabels is the labels that every node of the pool has.
func (p *NodePool) NodeLabels() map[string]string {
	labels := map[string]string{}
	for _, r := range p.Spec.Template.Spec.Requirements {
		if r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 {
			labels[r.Key] = r.Values[0]
		}
	}
	maps.Copy(labels, p.Spec.Template.Metadata.Labels)
	labels[NodePoolLabel] = p.Name
	return labels
}
