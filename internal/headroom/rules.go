// Package headroom keeps count of how many more of each class can start, cheaply
// enough for every scrape. The arithmetic is fit's. It is pure, and imports only pure packages.
package headroom

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
	"github.com/capacity-exporter/capacity-exporter/internal/resourcepool"
)

// Rules is what decides, beside the books, whether a pod may start.
type Rules struct {
	Pools resourcepool.Pools
	// Policies' quotas are not read: those of the books are.
	Policies admission.Policies
	// Lost lists the kinds of policy that the cluster may have, but that could not be read.
	Lost []object.Kind
}

// policiesFor gives what binds a pod in a namespace. A configured quota does, even before it is applied.
func (r *Rules) policiesFor(namespace string, books *ledger.Books) admission.Policies {
	policies := r.Policies
	policies.Quotas = r.Pools.WithQuotas(books.QuotasIn(namespace), books)
	policies.PriorityClasses = r.Pools.WithPriorityClasses(policies.PriorityClasses)
	return policies
}

// lostFor lists the lost kinds that could refuse a pod.
func (r *Rules) lostFor(pod *corev1.Pod) []object.Kind {
	return slices.DeleteFunc(slices.Clone(r.Lost), func(kind object.Kind) bool {
		if kind.Is(object.PriorityClass) {
			return pod.Spec.PriorityClassName == ""
		}
		return pod.Namespace == ""
	})
}

// Place answers in full for one workload. What could not be read makes the answer an upper bound.
func (r *Rules) Place(books *ledger.Books, workload fit.Workload) (*fit.Answer, error) {
	answer, err := fit.Place(fit.Cluster{Books: books, Policies: r.policiesFor(workload.Pod.Namespace, books)}, workload)
	if err != nil {
		return nil, err
	}
	for _, kind := range r.lostFor(workload.Pod) {
		answer.UpperBound, answer.Unmodelled = true, append(answer.Unmodelled, kind.QualifiedResource()+", which could not be read")
		if answer.Verdict == fit.Enough && answer.Wanted > 0 {
			answer.Verdict = fit.CannotTell
		}
	}
	return answer, nil
}
