// Package fit says how many more of a pod a cluster takes, where, and why not
// elsewhere, by the rules of admission and of the scheduler.
package fit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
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
	rules := newPolicies(view, q)
	hosts := newHostMap(books.Nodes, podInfosByNode(view, func(*podInfo) bool { return true }))
	candidates, err := admitAll(workloads, rules)
	if err != nil {
		return nil, err
	}
	certain := answer(q, rules, hosts, candidates)
	if certain.Verdict != TooFew {
		return certain, nil
	}
	assumed := false
	for _, c := range candidates {
		assumed = c.assumeTheBest(view) || assumed
	}
	if !assumed {
		return certain, nil
	}
	if best := answer(q, rules, hosts, candidates); best.Verdict != TooFew {
		return best, nil
	}
	return certain, nil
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

func answer(q *Question, rules *policies, hosts *hostMap, candidates []*candidate) *Answer {
	books := rules.view.Books
	quotas := map[string][]*corev1.ResourceQuota{}
	for _, quota := range rules.Quotas {
		quotas[quota.Namespace] = append(quotas[quota.Namespace], quota)
	}
	for _, c := range candidates {
		c.filterNodes(hosts)
		c.findConflicts(hosts)
		quotas[c.pod.Namespace] = c.applyQuotas(quotas[c.pod.Namespace], books)
	}
	a := &Answer{
		Unmodelled: []string{}, Skipped: []Skipped{}, GrowablePools: []string{}, Notes: []string{},
		Workloads: []WorkloadAnswer{}, Nodes: make([]NodeAnswer, len(hosts.nodes)), Origin: origin.Of(rules.view),
	}
	for i, node := range hosts.nodes {
		a.Nodes[i] = NodeAnswer{Name: node.Name, Pool: node.Pool, BlockedBy: []Reason{}}
	}
	if len(candidates) == 1 && !candidates[0].EveryNode {
		a.fillAlone(hosts, candidates[0])
	} else {
		a.fillTogether(hosts, candidates)
	}
	a.addManifest(&q.manifest, rules.Quotas)
	growth := newGrowth(books, hosts, candidates)
	a.judge(growth, candidates)
	a.annotate(growth, hosts, candidates)
	return a
}

func (a *Answer) fillAlone(hosts *hostMap, c *candidate) {
	l, tally := newLayout(hosts), &roomTally{}
	for i := range a.Nodes {
		node := &a.Nodes[i]
		fits, limit := l.count(tally, c, i)
		if fits == 0 {
			node.block(workloadFailures{failures: l.failures(c, i)})
			continue
		}
		node.Fits, node.LimitedBy = fits, limit.reason
		l.put(c, i, fits) // for the sake of a node that shares its hostname
	}
	fits, limit := tally.result(c.allowed)
	a.add(c, fits, limit)
	a.SchedulerMessage, a.Unmodelled = c.schedulerMessage(), append(a.Unmodelled, c.unmodelled...)
}

// mostExplained keeps the size of an answer from following workloads times nodes.
const mostExplained = 20

func (a *Answer) fillTogether(hosts *hostMap, candidates []*candidate) {
	l, packed := arrange(hosts, candidates)
	a.Together = true
	var short []*candidate
	for _, c := range candidates {
		var limit Reason
		if placed := l.ofCandidate[c]; placed < c.Replicas {
			short, limit = append(short, c), l.shortfall(c)
		}
		a.add(c, l.ofCandidate[c], limit)
		for _, what := range c.unmodelled {
			if c.Replicas > 0 {
				a.Unmodelled = append(a.Unmodelled, c.String()+": "+what)
			}
		}
	}
	if packed {
		a.Unmodelled = append(a.Unmodelled, unmodelledOrder)
	}
	// Where the API server is what stops a workload, no node is to blame.
	short = slices.DeleteFunc(short, func(c *candidate) bool { return l.ofCandidate[c] >= c.allowed })
	if len(short) > mostExplained {
		const format = "The nodes' reasons cover the first %d of the %d workloads that lack room."
		a.Notes = append(a.Notes, fmt.Sprintf(format, mostExplained, len(short)))
		short = short[:mostExplained]
	}
	for i := range a.Nodes {
		a.Nodes[i].Fits = l.onNode[i]
		var workloads []workloadFailures
		for _, c := range short {
			if l.stillWants(c, i) {
				workloads = append(workloads, workloadFailures{c.String(), l.failures(c, i)})
			}
		}
		a.Nodes[i].block(workloads...)
	}
}

func (a *Answer) add(c *candidate, fits int64, limit Reason) {
	w := WorkloadAnswer{
		Kind: c.Kind, Namespace: c.pod.Namespace, Name: c.Name, Fits: fits, Wanted: c.Replicas, LimitedBy: limit,
		Requests: map[amount.Resource]string{}, Changes: c.admitted.Changes, Quotas: []QuotaAnswer{},
	}
	for _, request := range c.requests[:len(c.requests)-1] {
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
