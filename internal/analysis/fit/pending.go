package fit

import (
	"encoding/json"
	"fmt"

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
	Pods []PendingPod `json:"pods"`
	// Groups has the first pod of each set of like replicas.
	Groups []PendingPod `json:"-"`
}

// PendingPod is one pod, with the answer for it and the waiting replicas that are like it.
type PendingPod struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	// Owner is its controller, or else itself.
	Owner kube.Owner `json:"-"`
	*Answer
}

// AskPending answers for the waiting pods of a namespace, or of all if it is empty.
func AskPending(view *state.View, namespace string) (*Pending, error) {
	if !view.Books.Known.Nodes || !view.Books.Known.Pods {
		return nil, ErrUnknown
	}
	groups, err := groupWaiting(view.Pods[""], namespace)
	if err != nil {
		return nil, err
	}
	q, world := &Question{}, placement.NewWorld(view)
	rules := newPolicies(view, q)
	rules.Quotas = nil // the pods were charged when they were created
	result := &Pending{Verdict: Enough, Origin: origin.Of(view), Pods: []PendingPod{}}
	var fitting []*candidate
	for _, pods := range groups {
		first := pods[0]
		workload := Workload{Kind: "Pod", Name: first.Name, Pod: first.Details.Unbound, Replicas: 1, Pending: true}
		candidates, err := admitAll([]Workload{workload}, rules)
		if err != nil {
			return nil, err
		}
		candidates[0].Replicas = int64(len(pods))
		a := decide(q, rules, world, candidates)
		// Of a group that does not all fit, those that do still take room from the others.
		if a.Fits > 0 {
			candidates[0].Replicas = min(a.Fits, a.Wanted)
			fitting = append(fitting, candidates...)
		}
		result.worsen(a.Verdict)
		result.add(pods, a)
	}
	if len(fitting) > 1 {
		result.addTogether(decide(q, rules, world, fitting))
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

func (p *Pending) add(pods []*kube.PodFacts, a *Answer) {
	owner := pods[0].Details.Controller
	if owner.Name == "" {
		owner = kube.Owner{Kind: "Pod", Name: pods[0].Name}
	}
	for _, pod := range pods {
		p.Pods = append(p.Pods, PendingPod{Namespace: pod.Namespace, Pod: pod.Name, Owner: owner, Answer: a})
	}
	p.Groups = append(p.Groups, p.Pods[len(p.Pods)-len(pods)])
}

func (p *Pending) worsen(verdict Verdict) {
	if p.Verdict != TooFew && verdict != Enough {
		p.Verdict = verdict
	}
}

// addTogether takes back the yes of groups that fit alone, if they compete for the same room.
func (p *Pending) addTogether(together *Answer) {
	if together.Verdict == Enough {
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
