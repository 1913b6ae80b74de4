package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/injection"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// NamespaceNotInFile is the cause for an older snapshot, where the annotations of a namespace may matter.
const NamespaceNotInFile finding.Cause = "namespace_not_in_file"

// inject is the pod of a manifest as the webhooks would leave it. Any other question gives a whole pod.
func (p *policies) inject(w Workload) injection.Result {
	if p.survey == nil {
		return injection.Result{Pod: w.Pod}
	}
	q := injection.Question{
		Workload: w.object(), Pod: w.Pod, Namespace: p.Namespace(w.Pod.Namespace), AssumesTheBest: p.AssumesTheBest,
	}
	if w.Update != nil {
		q.TemplateHash = w.Update.TemplateHash
	}
	return p.survey.Apply(q)
}

// unreadNamespace is for a pod whose namespace was not read, or not with its annotations. That matters only in a
// cluster where namespaces change pods, and only if the pods that run there do not show what this one does.
func (p *policies) unreadNamespace(c *candidate) finding.List {
	name := c.pod.Namespace
	isUnread := p.Namespace(name) == nil && p.view.Coverage(kube.Namespace) != state.Complete
	lacksAnnotations := p.Namespace(name) != nil && !p.view.Holds(kube.AdmissionFields)
	if name == "" || c.Pending || !isUnread && !lacksAnnotations {
		return nil
	}
	mayInject := p.survey != nil && p.survey.InjectsByNamespace() && !hasPods(p.view.Books, name)
	switch {
	case !mayInject && (!p.Platform.ReadsNamespaceAnnotations || showsNoNodeSelector(p.view, c.pod)):
		return nil
	case isUnread:
		return finding.List{finding.UnreadWhole(kube.Namespace)}
	}
	return finding.List{finding.Unread(kube.Namespace, NamespaceNotInFile.With(name))}
}

// showsNoNodeSelector looks for a running pod of the same namespace that selects no more than the new one does.
func showsNoNodeSelector(view *state.View, pod *corev1.Pod) bool {
	showsIt := func(other *kube.PodFacts) bool {
		if other.Namespace != pod.Namespace || other.Details.Constraints == nil {
			return false
		}
		for key, value := range other.Details.Constraints.NodeSelector {
			if key != corev1.LabelOSStable && pod.Spec.NodeSelector[key] != value {
				return false
			}
		}
		return true
	}
	for _, pods := range view.Pods {
		if view.Holds(kube.MoveFields) && slices.ContainsFunc(pods, showsIt) {
			return true
		}
	}
	return false
}
