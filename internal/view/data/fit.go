package data

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// Fit is an answer of fit with its words.
type Fit struct {
	*fit.Answer
	Caveats
	Remedies  []FitRemedy   `json:"remedies"`
	Workloads []FitWorkload `json:"workloads"`
	Nodes     []FitNode     `json:"nodes"`
}

// FitRemedy is a remedy with its sentence.
type FitRemedy struct {
	Detail string `json:"detail"`
	fit.Remedy
}

// FitWorkload is a workload's part, with what admission says of it.
type FitWorkload struct {
	fit.WorkloadAnswer
	Refusal string     `json:"refusal,omitempty"`
	Changes []string   `json:"changes,omitempty"`
	Quotas  []FitQuota `json:"quotas"`
}

// FitQuota is a quota's part.
type FitQuota struct {
	fit.QuotaAnswer
	Detail string `json:"detail"`
}

// FitNode is a node's part.
type FitNode struct {
	fit.NodeAnswer
	Details []string `json:"details,omitempty"`
}

// FitOf words an answer.
func FitOf(a *fit.Answer) Fit {
	caveats := caveatsOf(a.Findings, a.Together)
	if a.Upgrade {
		caveats.Notes = slices.Insert(caveats.Notes, 0, words.Rollout(a.Result))
	}
	for _, f := range a.Findings.Only(finding.DependsOnOrder) {
		if a.Together {
			caveats.Unmodelled = append(caveats.Unmodelled, words.Message(f))
		}
	}
	return Fit{
		Answer: a, Caveats: caveats, Workloads: mapped(a.Workloads, fitWorkloadOf),
		Remedies: mapped(a.Remedies, func(r fit.Remedy) FitRemedy {
			return FitRemedy{words.Remedy(r, len(a.Workloads) > 1), r}
		}),
		Nodes: mapped(a.Nodes, func(n fit.NodeAnswer) FitNode { return FitNode{n, words.NodeFailures(n.Failures)} }),
	}
}

func fitWorkloadOf(w fit.WorkloadAnswer) FitWorkload {
	return FitWorkload{
		WorkloadAnswer: w, Refusal: words.Detail(w.Refusal),
		Changes: mapped(w.Changes, func(change finding.Detail) string { return words.Detail(change) }),
		Quotas:  mapped(w.Quotas, func(q fit.QuotaAnswer) FitQuota { return FitQuota{q, words.Detail(q.Detail)} }),
	}
}

// Pending is the answer for the pods that wait.
type Pending struct {
	*fit.Pending
	Findings []Finding    `json:"findings"`
	Pods     []PendingPod `json:"pods"`
}

// PendingPod is one of them.
type PendingPod struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	Fit
}

// PendingOf words the answer for the pods that wait. Those that are alike share their words.
func PendingOf(p *fit.Pending) Pending {
	var last Fit
	return Pending{p, findingsOf(p.Findings), mapped(p.Pods, func(pod fit.PendingPod) PendingPod {
		if last.Answer != pod.Answer {
			last = FitOf(pod.Answer)
		}
		return PendingPod{pod.Namespace, pod.Pod, last}
	})}
}

// Menu is the classes of one user.
type Menu struct {
	*fit.Menu
	Classes []Choice `json:"classes"`
}

// Choice is one of them.
type Choice struct {
	ResourcePool string `json:"resourcePool"`
	Class        string `json:"class"`
	Default      bool   `json:"default"`
	Fit
}

// MenuOf words a menu.
func MenuOf(m *fit.Menu) Menu {
	return Menu{m, mapped(m.Classes, func(c fit.Choice) Choice {
		return Choice{c.ResourcePool, c.Class, c.Default, FitOf(c.Answer)}
	})}
}
