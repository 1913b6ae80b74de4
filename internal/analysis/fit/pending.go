package fit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Pending is the answer for the pods that wait for a node.
type Pending struct {
	// Verdict is the worst of the pods', and of placing together those that fit alone.
	Verdict Verdict `json:"verdict"`
	origin.Origin
	// Namespace is set if the verdict is only about the pods of one.
	Namespace string       `json:"namespace,omitempty"`
	Pods      []PendingPod `json:"pods"`
	// Groups has the first pod of each set of like replicas.
	Groups []PendingPod `json:"-"`
}

// PendingPod is one pod, with the answer for it and the waiting replicas that are like it.
type PendingPod struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	// Owner is its workload, or else itself.
	Owner kube.Owner `json:"-"`
	// Causes counts the nodes that have no room for it. Those that it may use come first.
	Causes []Cause `json:"-"`
	*Answer
}

// Cause is the first reason that some nodes take no pod. Detail is set for nodes that the pod can never use.
type Cause struct {
	Reason Reason
	Detail string
	Nodes  int
}

// PendingQuestion is about the waiting pods of a namespace, or of all if it is empty.
type PendingQuestion struct {
	Namespace string
	// ListsNodes keeps each answer's nodes, which for many pods are far larger than the cluster.
	ListsNodes bool
}

// pendingRemedyWork is what the remedies of all the waiting pods may cost.
const pendingRemedyWork = 5 * remedyWork

// AskPending answers for the pods that wait for a node.
func AskPending(view *state.View, asked PendingQuestion) (*Pending, error) {
	if !view.Books.Known.Nodes || !view.Books.Known.Pods {
		return nil, ErrUnknown
	}
	groups, err := groupWaiting(view.Pods[""], asked.Namespace)
	if err != nil {
		return nil, err
	}
	world, rules := placement.NewWorld(view), newPolicies(view, &Question{})
	rules.Quotas = nil // the pods were charged when they were created
	result := &Pending{Verdict: Enough, Origin: origin.Of(view), Namespace: asked.Namespace, Pods: []PendingPod{}}
	var fitting []*candidate
	work := int64(pendingRemedyWork)
	for _, pods := range groups {
		first, count := pods[0], int64(len(pods))
		q := &Question{Workloads: []Workload{{
			Kind: "Pod", Name: first.Name, Pod: first.Details.Unbound,
			Replicas: count, Pending: true, likeWaiting: count - 1,
		}}}
		candidates, err := admitAll(q.Workloads, rules)
		if err != nil {
			return nil, err
		}
		a := decide(q, rules, world, candidates)
		a.addRemedies(q, rules, world, &work)
		// Of a group that does not all fit, those that do still take room from the others.
		if a.Fits > 0 {
			candidates[0].Replicas = min(a.Fits, a.Wanted)
			fitting = append(fitting, candidates...)
		}
		result.worsen(a.Verdict)
		result.add(view.Workload(first), pods, a)
		if !asked.ListsNodes {
			a.Nodes = nil
		}
	}
	if len(fitting) > 1 {
		result.addTogether(decide(&Question{}, rules, world, fitting))
	}
	return result, nil
}

// groupWaiting puts together the pods of one controller that the scheduler cannot tell apart.
func groupWaiting(pods []*kube.PodFacts, namespace string) ([][]*kube.PodFacts, error) {
	var groups [][]*kube.PodFacts
	index := map[string]int{}
	for _, pod := range pods {
		if namespace != "" && pod.Namespace != namespace {
			continue
		}
		details := pod.Details
		spec, err := json.Marshal(details.Unbound.Spec)
		if err != nil {
			return nil, err
		}
		key := fmt.Sprintf("%s %q %q %s", pod.Namespace, details.Controller, details.Labels, spec)
		hasClaims := len(details.ClaimPatterns)+len(details.Unbound.Spec.ResourceClaims) > 0
		if details.Controller.Name == "" || pod.NominatedNode != "" || hasClaims {
			key = pod.Namespace + "/" + pod.Name
		}
		if _, known := index[key]; !known {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], pod)
	}
	return groups, nil
}

func causesOf(nodes []NodeAnswer) (causes []Cause) {
	index := map[Cause]int{}
	for _, node := range nodes {
		if len(node.BlockedBy) == 0 {
			continue
		}
		cause := Cause{Reason: cmp.Or(node.RuledOutBy.Reason, node.BlockedBy[0])}
		if node.RuledOutBy.OfNode || node.RuledOutBy.Absent {
			cause.Detail = node.RuledOutBy.Detail
		}
		if _, known := index[cause]; !known {
			index[cause], causes = len(causes), append(causes, cause)
		}
		causes[index[cause]].Nodes++
	}
	slices.SortStableFunc(causes, func(a, b Cause) int {
		return cmp.Or(min(len(a.Detail), 1)-min(len(b.Detail), 1), b.Nodes-a.Nodes)
	})
	return causes
}

func (p *Pending) add(owner kube.Owner, pods []*kube.PodFacts, a *Answer) {
	if owner.Name == "" {
		owner = kube.Owner{Kind: "Pod", Name: pods[0].Name}
	}
	for _, pod := range pods {
		p.Pods = append(p.Pods, PendingPod{Namespace: pod.Namespace, Pod: pod.Name, Owner: owner, Answer: a})
	}
	first := p.Pods[len(p.Pods)-len(pods)]
	first.Causes = causesOf(a.Nodes)
	p.Groups = append(p.Groups, first)
}

func (p *Pending) worsen(verdict Verdict) {
	if p.Verdict != TooFew && verdict != Enough {
		p.Verdict = verdict
	}
}

// addTogether takes back the yes of groups that fit alone, if they compete for the same room.
func (p *Pending) addTogether(together *Answer) {
	if together.fitsAsModelled && !slices.Contains(together.Unmodelled, unmodelledOrder) {
		return
	}
	p.worsen(together.Verdict)
	const format = "It fits alone, but competes with other waiting pods: of %d that fit alone, %d were placed together."
	for _, group := range p.Groups {
		if group.Verdict == Enough {
			group.Verdict = CannotTell
			group.Notes = append(group.Notes, fmt.Sprintf(format, together.Wanted, together.Fits))
		}
	}
}
