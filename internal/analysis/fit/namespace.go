package fit

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// checkNamespace refuses what is very likely a misspelt namespace, whose answer would pass over the real one's quotas.
// A namespace in which nothing lives is otherwise taken to be a new one.
func checkNamespace(view *state.View, name string) error {
	known := sets.New[string]()
	for _, holding := range view.Books.Holdings {
		known.Insert(holding.Namespace)
	}
	for _, queue := range view.Books.Queues {
		known.Insert(queue.Namespace)
	}
	for _, quota := range view.Books.Quotas {
		known.Insert(quota.Namespace)
	}
	ranges, _ := state.Objects[*corev1.LimitRange](view)
	for _, limitRange := range ranges {
		known.Insert(limitRange.Namespace)
	}
	namespaces, _ := state.Objects[*corev1.Namespace](view)
	for _, namespace := range namespaces {
		known.Insert(namespace.Name)
	}
	if name == "" || name == corev1.NamespaceDefault || known.Has(name) {
		return nil
	}
	if near := nearest.Misspelt(name, sets.List(known)); len(near) > 0 {
		return paramError("namespace", "%w", nearest.Unknown("namespace", name, near))
	}
	return nil
}
