// Package fit says how many more of a pod a cluster takes, where, and why not
// elsewhere, by the rules of admission and of the scheduler.
package fit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rollout"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Workload is some replicas of one pod.
type Workload struct {
	// Kind and Name say what it is, and may be empty.
	Kind, Name string
	// Pod has not been through admission. No LimitRange or quota applies if it has no namespace.
	Pod      *corev1.Pod
	Replicas int64
	// EveryNode replaces Replicas with one pod for each node that it may use.
	EveryNode bool
	// Pending marks a pod that exists, and so has been admitted and charged to its quotas.
	Pending bool
	// Autoscaled overrides whether nodes that hold the pod are added on demand.
	Autoscaled *bool
	// LeftOut is what its manifest has that is not modelled, and may leave room for fewer.
	LeftOut []finding.Detail

	// Update is nil for a workload that replaces nothing.
	Update *rollout.Update

	// ClaimTemplates and FirstOrdinal are a StatefulSet's.
	ClaimTemplates []corev1.PersistentVolumeClaim
	FirstOrdinal   int64
	// isContinuation marks more replicas of the workload before it.
	isContinuation bool
	// likeWaiting is how many other Pending pods are like this one, and are among its replicas.
	likeWaiting int64
}

func (w Workload) String() string { return strings.TrimSpace(w.Kind + " " + w.Name) }

func (w Workload) object() finding.Object {
	return finding.Object{Kind: cmp.Or(w.Kind, kube.Pod.Name), Namespace: w.Pod.Namespace, Name: w.Name}
}

// Check finds the faults that make a pod invalid in any cluster, so that none need be read first.
func (w Workload) Check() error {
	if err := admission.ValidateWritten(w.Pod); err != nil {
		return err
	}
	_, err := newCandidate(w, &policies{})
	return err
}

// ErrUnknown is the error for books that lack nodes or pods.
var ErrUnknown = errors.New("the cluster's nodes and pods are not known")

// Ask answers how many of one workload fit, or whether several fit together. It is the one way in,
// for the command and for HTTP. Any error but ErrUnknown is a fault in the question.
func Ask(ctx context.Context, view *state.View, q *Question) (*Answer, error) {
	books := view.Books
	if !books.Known.Nodes || !books.Known.Pods {
		return nil, ErrUnknown
	}
	workloads, err := q.workloadsIn(view)
	if err != nil {
		return nil, err
	}
	if err := checkNamespace(view, q.namespace); err != nil {
		return nil, err
	}
	asked := *q
	asked.Workloads = workloads
	s := newSolver(ctx, view, &asked)
	s.findPresent()
	s.findRivals()
	a, err := s.solve()
	if err != nil {
		return nil, err
	}
	s.addRemedies(a, remedySteps)
	return a, ctx.Err()
}

// findRivals leaves out the pod that is asked about, and the waiting pods that an upgrade replaces.
func (s *solver) findRivals() {
	isReplaced := map[*kube.PodFacts]bool{}
	for _, present := range s.present {
		for _, pod := range present.Pods {
			isReplaced[pod] = s.Upgrade
		}
	}
	s.rivals = slices.DeleteFunc(slices.Clone(s.snapshot.View.Pods[""]), func(pod *kube.PodFacts) bool {
		return isReplaced[pod] || pod.Namespace == s.pending.Namespace && pod.Name == s.pending.Name
	})
}

func (a *Answer) add(c *candidate, fits int64, limit Reason) {
	w := WorkloadAnswer{
		Kind: c.Kind, Namespace: c.pod.Namespace, Name: c.Name, Fits: fits, Wanted: c.Replicas, LimitedBy: limit,
		Requests: map[amount.Resource]string{}, Changes: c.admitted.Changes,
	}
	for _, request := range c.replica.Requests[:len(c.replica.Requests)-1] {
		w.Requests[request.Resource] = request.Resource.Exact(request.Requested)
	}
	if refusal := c.admitted.Refusal; refusal != nil && limit != "" {
		w.LimitedBy, w.Refusal = Reason(refusal.By), refusal.Detail
	}
	for _, quota := range c.quotas {
		w.Quotas = append(w.Quotas, QuotaAnswer{quota.Quota.Name, quota.Pods, string(quota.Resource), quota.Detail})
	}
	a.Fits, a.Wanted = amount.Add(a.Fits, fits), amount.Add(a.Wanted, c.Replicas)
	a.LimitedBy = cmp.Or(a.LimitedBy, w.LimitedBy)
	a.Workloads = append(a.Workloads, w)
}

func (c *candidate) schedulerMessage() string {
	for _, condition := range c.pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			return condition.Message
		}
	}
	return ""
}
