package fit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// CompetesForRoom is the cause for a waiting pod that fits alone, but not surely beside the others.
const CompetesForRoom finding.Cause = "competes_for_room"

// Pending is the answer for the pods that wait for a node.
type Pending struct {
	// Result has the pods' findings that have a verdict, and those of placing together the pods that fit alone.
	finding.Result
	origin.Origin
	// Namespace is set if the verdict is only about the pods of one.
	Namespace string `json:"namespace,omitempty"`
	// ScaleUp is the nodes that the pods which can fit need, all together.
	ScaleUp []scaleup.ScaleUp `json:"scaleUp"`
	Pods    []PendingPod      `json:"-"`
	// Groups has the first pod of each set of like replicas.
	Groups []PendingPod `json:"-"`
}

// PendingPod is one pod, with the answer for it and the waiting replicas that are like it.
type PendingPod struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	// Owner is its workload, or else itself.
	Owner kube.Owner `json:"-"`
	// Obstacles is what keeps the first replica that has no room off the nodes.
	Obstacles []scheduler.Obstacle `json:"-"`
	Answer    *Answer              `json:"-"`
}

// PendingQuestion is about the waiting pods of a namespace, or of all if it is empty.
type PendingQuestion struct {
	Namespace string
	// ListsNodes keeps each answer's nodes, which for many pods are far larger than the cluster.
	ListsNodes bool
	// OnlyTheseNodes and NoScaleUp are as in Question.
	OnlyTheseNodes, NoScaleUp bool
}

// pendingRemedySteps is what the remedies of all the waiting pods may cost.
const pendingRemedySteps = 5 * remedySteps

// AskPending answers for the pods that wait for a node.
func AskPending(ctx context.Context, view *state.View, asked PendingQuestion) (*Pending, error) {
	if !view.Books.Known.Nodes || !view.Books.Known.Pods {
		return nil, ErrUnknown
	}
	groups, err := groupWaiting(view.Pods[""], asked.Namespace)
	if err != nil {
		return nil, err
	}
	if err := checkNamespace(view, asked.Namespace); err != nil {
		return nil, err
	}
	s := newSolver(ctx, view, &Question{OnlyTheseNodes: asked.OnlyTheseNodes, NoScaleUp: asked.NoScaleUp})
	s.isBrief = !asked.ListsNodes
	s.rules.Quotas = nil // the pods were charged when they were created
	s.rivals = slices.DeleteFunc(slices.Clone(view.Pods[""]), func(pod *kube.PodFacts) bool {
		return asked.Namespace == "" || pod.Namespace == asked.Namespace
	})
	result := &Pending{Origin: origin.Of(view), Namespace: asked.Namespace, ScaleUp: []scaleup.ScaleUp{}}
	var fitting []*candidate
	budget, forRemedies := s.snapshot.Budget, int64(pendingRemedySteps)
	for _, pods := range groups {
		first, count := pods[0], int64(len(pods))
		s.Workloads = []Workload{{
			Kind: "Pod", Name: first.Name, Pod: first.Details.Unbound,
			Replicas: count, Pending: true, likeWaiting: count - 1,
		}}
		candidates, err := s.admitAll(s.Workloads)
		if err != nil {
			return nil, err
		}
		budget.Renew()
		a, before := s.answer(candidates), budget.Spent()
		s.addRemedies(a, min(forRemedies, remedySteps))
		forRemedies -= budget.Spent() - before
		// Of a group that does not all fit, those that do still take room from the others.
		if len(a.ScaleUp) > 0 {
			fitting, result.ScaleUp = append(fitting, candidates...), a.ScaleUp
		} else if a.Fits > 0 {
			candidates[0].Replicas = min(a.Fits, a.Wanted)
			fitting = append(fitting, candidates...)
		}
		result.add(view.Workload(first), pods, a)
		if a.left = nil; !asked.ListsNodes {
			a.Nodes = nil
		}
	}
	var findings finding.List
	if budget.Renew(); len(fitting) > 1 {
		s.Workloads = nil
		for _, c := range fitting {
			s.Workloads = append(s.Workloads, c.Workload)
		}
		together := s.answer(fitting)
		findings, result.ScaleUp = result.addTogether(together, view.Config.Accept), together.ScaleUp
	}
	for _, group := range result.Groups {
		findings = append(findings, group.Answer.Findings...)
	}
	onlyInforms := func(f finding.Finding) bool { return f.Verdict == "" }
	result.Result = slices.DeleteFunc(findings, onlyInforms).Judge(view.Config.Accept)
	return result, ctx.Err()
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

func (p *Pending) add(owner kube.Owner, pods []*kube.PodFacts, a *Answer) {
	if owner.Name == "" {
		owner = kube.Owner{Kind: "Pod", Name: pods[0].Name}
	}
	for _, pod := range pods {
		p.Pods = append(p.Pods, PendingPod{Namespace: pod.Namespace, Pod: pod.Name, Owner: owner, Answer: a})
	}
	first := p.Pods[len(p.Pods)-len(pods)]
	if len(a.left) > 0 {
		first.Obstacles = a.left[0].Snapshot.NewCycle(a.left[0].Pod).Obstacles()
	}
	p.Groups = append(p.Groups, first)
}

// addTogether takes back the yes of groups that fit alone, if they compete for the same room.
// It returns the findings of placing them together.
func (p *Pending) addTogether(together *Answer, accepted finding.Acceptances) finding.List {
	if together.hasRoom() || together.Verdict == finding.Enough {
		return together.Findings
	}
	for _, group := range p.Groups {
		if a := group.Answer; a.Verdict == finding.Enough {
			pod := finding.Object{Kind: kube.Pod.Name, Namespace: group.Namespace, Name: group.Pod,
				Workload: group.Owner.Name}
			competes := finding.DependsOnOrder.About(CompetesForRoom.Counting(together.Wanted, together.Fits), pod)
			a.Result = append(a.Findings, competes).Judge(accepted)
		}
	}
	return together.Findings
}
