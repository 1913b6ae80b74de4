// Package fit says how many more of a pod a cluster takes, where, and why not
// elsewhere, by the rules of admission and of the scheduler.
package fit

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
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
	// Unmodelled names what its manifest has that may leave room for fewer.
	Unmodelled []string

	// Update is nil for a kind that does not replace its pods.
	Update *Update

	// ClaimTemplates and FirstOrdinal are a StatefulSet's.
	ClaimTemplates []corev1.PersistentVolumeClaim
	FirstOrdinal   int64
	// isContinuation marks more replicas of the workload before it.
	isContinuation bool
	// likeWaiting is how many other Pending pods are like this one, and are among its replicas.
	likeWaiting int64
}

func (w Workload) String() string { return strings.TrimSpace(w.Kind + " " + w.Name) }

// Check finds the faults that make a pod invalid in any cluster, so that none need be read first.
func (w Workload) Check() error {
	if err := admission.ValidateWritten(w.Pod); err != nil {
		return err
	}
	_, err := newCandidate(w, &admission.Policies{})
	return err
}

// ErrUnknown is the error for books that lack nodes or pods.
var ErrUnknown = errors.New("the cluster's nodes and pods are not known")

// Ask answers how many of one workload fit, or whether several fit together. It is the one way in,
// for the command and for HTTP. Any error but ErrUnknown is a fault in the question.
func Ask(view *state.View, q *Question) (*Answer, error) {
	books := view.Books
	if !books.Known.Nodes || !books.Known.Pods {
		return nil, ErrUnknown
	}
	workloads, err := q.workloadsIn(view)
	if err != nil {
		return nil, err
	}
	asked := *q
	asked.Workloads = workloads
	rules, world := newPolicies(view, q), placement.NewWorld(view, q.manifest.Policies...)
	a, err := solve(&asked, rules, world)
	if err != nil {
		return nil, err
	}
	a.addRemedies(&asked, rules, world, new(int64(remedyWork)))
	return a, nil
}

func solve(q *Question, rules *policies, world *placement.World) (*Answer, error) {
	if q.Upgrade {
		return upgrade(q, rules, world)
	}
	candidates, err := admitAll(splitByClaims(world, q.Workloads), rules)
	if err != nil {
		return nil, err
	}
	return decide(q, rules, world, candidates), nil
}

// decide gives a no only if it stands with the best assumed of what cannot be seen.
func decide(q *Question, rules *policies, world *placement.World, candidates []*candidate) *Answer {
	certain := answer(q, rules, world, candidates)
	if certain.Verdict != TooFew {
		return certain
	}
	assumed := false
	for _, c := range candidates {
		assumed = c.assumeTheBest(world) || assumed
	}
	if !assumed {
		return certain
	}
	if best := answer(q, rules, world, candidates); best.Verdict != TooFew {
		return best
	}
	return certain
}

func admitAll(workloads []Workload, rules *policies) ([]*candidate, error) {
	var candidates []*candidate
	for _, workload := range workloads {
		c, err := newCandidate(workload, &rules.Policies)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", cmp.Or(workload.String(), "the pod"), err)
		}
		c.unmodelled = append(c.unmodelled, rules.unreadFor(c)...)
		candidates = append(candidates, c)
	}
	return candidates, nil
}

// applyQuotasInTurn leaves each workload what those before it have not taken.
func applyQuotasInTurn(candidates []*candidate, rules *policies, world *placement.World) {
	quotas := map[string][]*corev1.ResourceQuota{}
	for _, quota := range rules.Quotas {
		quotas[quota.Namespace] = append(quotas[quota.Namespace], quota)
	}
	for _, c := range candidates {
		c.pickTargets(world)
		quotas[c.pod.Namespace] = c.applyQuotas(quotas[c.pod.Namespace], rules.view.Books)
	}
}

func answer(q *Question, rules *policies, world *placement.World, candidates []*candidate) *Answer {
	applyQuotasInTurn(candidates, rules, world)
	a := newAnswer(rules.view, world)
	a.work = int64(len(world.Nodes) * len(candidates))
	if len(candidates) == 1 && !candidates[0].EveryNode {
		a.fillAlone(world, candidates[0])
	} else {
		a.fillTogether(world, candidates)
	}
	a.addManifest(&q.manifest, rules.Quotas)
	growth := newGrowth(rules.view, world, candidates)
	a.judge(growth, candidates)
	a.annotate(growth, world, candidates)
	a.noteSharedClaims(world, candidates)
	a.noteRunning(rules.view, q.Workloads)
	a.rejoin(candidates)
	return a
}

func (a *Answer) add(c *candidate, fits int64, limit Reason) {
	w := WorkloadAnswer{
		Kind: c.Kind, Namespace: c.pod.Namespace, Name: c.Name, Fits: fits, Wanted: c.Replicas, LimitedBy: limit,
		Requests: map[amount.Resource]string{}, Changes: c.admitted.Changes, Quotas: []QuotaAnswer{},
	}
	for _, request := range c.replica.Requests[:len(c.replica.Requests)-1] {
		w.Requests[request.Resource] = request.Resource.Exact(request.Requested)
	}
	if refusal := c.admitted.Refusal; refusal != nil && limit != "" {
		w.LimitedBy, w.Refusal = Reason(refusal.By), refusal.Cause
	}
	for _, quota := range c.quotas {
		w.Quotas = append(w.Quotas, QuotaAnswer{quota.Quota.Name, quota.Pods, string(quota.Resource), quota.Cause})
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
