package simulate

import (
	"cmp"
	"errors"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// DefaultMaxRequested leaves a node room for a surge, or for a pod that grows.
const DefaultMaxRequested = 90

// ShrinkQuestion asks which nodes could go. Its zero value asks about every node.
type ShrinkQuestion struct {
	// Pool, if set, has the only nodes that may go. Their pods may move to any pool.
	Pool string
	// MaxRequested is the percentage of a node's cpu, and of its memory, beyond which it takes no pod.
	MaxRequested int64
	// Requests needs a view that has kube.ForWorkloads.
	Requests []RequestChange
	// Survive, if set, is a label as DisruptEach takes it. No loss of the nodes with one of its values may
	// then leave more pods with no node than it does today.
	Survive string
	// Progress may be nil.
	Progress func(done, total int)
}

// The reasons that a node stays, beside those for which no other node takes one of its pods.
const (
	KeptByBudget       placement.Reason = "disruption_budget"
	KeptByAnnotation   placement.Reason = "do_not_evict"
	KeptByBarePod      placement.Reason = "no_controller"
	KeptByNominee      placement.Reason = "nominated_pod"
	KeptAsControlPlane placement.Reason = "control_plane"
	KeptByCeiling      placement.Reason = "max_requested"
	KeptToSurvive      placement.Reason = "survive"
	KeptByRequests     placement.Reason = "requests"
	// KeptUnchecked is for a pod with a rule that could not be checked, whose move would prove nothing.
	KeptUnchecked placement.Reason = "unmodelled"
)

// ShrinkAnswer is the result of Shrink, in its JSON form.
type ShrinkAnswer struct {
	// Verdict is TooFew if there are Unplaced pods or Unsurvived losses, and CannotTell if anything is Unmodelled.
	Verdict fit.Verdict `json:"verdict"`
	// Removable is in order of name. With all of them drained, the Moves pass the scheduler's filters in turn.
	Removable []string `json:"removable"`
	Moves     []Move   `json:"moves"`
	Kept      []Kept   `json:"kept"`
	// SavingPerHour is nil if no price is known. It leaves out the UnpricedNodes.
	SavingPerHour *float64 `json:"savingPerHour,omitempty"`
	UnpricedNodes int64    `json:"unpricedNodes,omitempty"`
	Currency      string   `json:"currency,omitempty"`
	// Unsurvived lists the values of the Survive label whose loss leaves pods with no node, as it does today.
	Unsurvived []string `json:"unsurvived,omitempty"`
	Unmodelled []string `json:"unmodelled"`
	Notes      []string `json:"notes"`
	origin.Origin

	Question ShrinkQuestion `json:"-"`
	Saving   amount.Cost    `json:"-"`
	// Unplaced counts the pods that, with the changed requests, fit on no node.
	Unplaced int `json:"-"`
	// Removed describes each of the Removable.
	Removed []ShrinkNode `json:"-"`
	// CPUAfter and MemoryAfter are how much of the Kept nodes is then requested.
	CPUAfter, MemoryAfter amount.Ratio `json:"-"`
}

// ShrinkNode is a node as it is today, but with the changed requests.
type ShrinkNode struct {
	Node        string       `json:"node"`
	Pool        string       `json:"pool"`
	Zone        string       `json:"-"`
	CPU, Memory amount.Ratio `json:"-"`
	// Moves counts the pods that leave it.
	Moves int `json:"-"`
}

// Kept is a node that must stay.
type Kept struct {
	ShrinkNode
	BlockedBy []placement.Reason `json:"blockedBy"`
	// Details is the same in words.
	Details []string `json:"details"`
}

func (k *Kept) block(detail string, reasons ...placement.Reason) {
	k.Details = append(k.Details, detail)
	for _, reason := range reasons {
		if !slices.Contains(k.BlockedBy, reason) {
			k.BlockedBy = append(k.BlockedBy, reason)
		}
	}
}

// Shrink finds nodes that can all go together, in a view of every pod that has the Purposes.
// It searches greedily, and then proves its plan afresh, giving back any node whose moves do not hold.
func Shrink(view *state.View, question ShrinkQuestion) (*ShrinkAnswer, error) {
	question.MaxRequested = cmp.Or(question.MaxRequested, DefaultMaxRequested)
	if question.Progress == nil {
		question.Progress = func(int, int) {}
	}
	if err := question.check(view); err != nil {
		return nil, err
	}
	view, changed := withRequests(view, question.Requests)
	plan := newShrinkPlan(view, question)
	var guard *survival
	if question.Survive != "" {
		var err error
		if guard, err = newSurvival(view, question.Survive); err != nil {
			return nil, err
		}
		guard.balance(plan, plan.tried)
	}
	plan.search(changed.grown)
	if guard == nil {
		plan.prove()
	} else {
		plan = guard.trim(plan)
	}
	answer := &ShrinkAnswer{
		Question: question, Origin: origin.Of(view), Moves: plan.moves, Unmodelled: plan.unmodelled(),
	}
	if guard != nil {
		if err := guard.describe(plan, answer); err != nil {
			return nil, err
		}
	}
	plan.describe(answer)
	answer.Notes = plan.notes(answer, changed)
	return answer, nil
}

func (q *ShrinkQuestion) check(view *state.View) error {
	if !view.Books.Known.Pods {
		return errors.New("the cluster's pods were not read, so every node would seem empty")
	}
	if q.Pool != "" {
		if _, err := nearest.Pool(view.Books, q.Pool); err != nil {
			return err
		}
	}
	return nil
}

func (p *shrinkPlan) describe(answer *ShrinkAnswer) {
	answer.Removable, answer.Kept, answer.Unplaced = []string{}, []Kept{}, len(p.unplaced)
	leaving := map[string]int{}
	for _, move := range answer.Moves {
		leaving[move.From]++
	}
	var removed, kept []*ledger.NodeBooks
	after := p.viewAfter().Books
	for _, i := range p.candidates {
		node := p.view.Books.Nodes[i]
		summary := ShrinkNode{
			Node: node.Name, Pool: node.Pool, Zone: node.Zone, Moves: leaving[node.Name],
			CPU: requestedShare(node.Accounts, amount.CPU), Memory: requestedShare(node.Accounts, amount.Memory),
		}
		if p.isRemoved[i] {
			removed = append(removed, node)
			answer.Removable, answer.Removed = append(answer.Removable, node.Name), append(answer.Removed, summary)
			continue
		}
		p.kept[i].ShrinkNode = summary
		answer.Kept = append(answer.Kept, p.kept[i])
		if !node.Virtual {
			kept = append(kept, after.Node(node.Name))
		}
	}
	sum := ledger.Sum("", kept).Accounts
	answer.CPUAfter, answer.MemoryAfter = requestedShare(sum, amount.CPU), requestedShare(sum, amount.Memory)
	if prices := p.view.Config.Prices; prices != nil {
		answer.Saving, answer.Currency = cost.OfNodes(removed...).Cost, prices.Currency
		answer.UnpricedNodes = answer.Saving.Unpriced
		if answer.Saving.Known() || len(removed) == 0 {
			answer.SavingPerHour = new(answer.Saving.PerHour.Float())
		}
	}
	switch {
	case answer.Unplaced+len(answer.Unsurvived) > 0:
		answer.Verdict = fit.TooFew
	case len(answer.Unmodelled) > 0:
		answer.Verdict = fit.CannotTell
	default:
		answer.Verdict = fit.Enough
	}
}

func requestedShare(accounts ledger.Accounts, resource amount.Resource) amount.Ratio {
	account := accounts.Of(resource)
	if account == nil {
		return amount.Ratio{}
	}
	return account.Ratio(ledger.Requested, ledger.OfAllocatable)
}

// unmodelled names what was not read of the whole cluster, and so could stop any of the moves.
func (p *shrinkPlan) unmodelled() []string {
	found := []string{}
	if !p.view.Holds(kube.MoveFields) {
		found = append(found, "where pods may run and whether they may be evicted, which this older snapshot lacks")
	}
	if p.budgets.Coverage == state.Unread {
		found = append(found, "PodDisruptionBudgets, which were not read")
	}
	return found
}
