// Package shrink finds the nodes that can all go together, and says why each of the others must stay.
package shrink

import (
	"cmp"
	"context"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Question asks which nodes could go. Its zero value asks about every node.
type Question struct {
	// Pool, if set, has the only nodes that may go. Their pods may move to any pool.
	Pool string
	// Node, if set, is the only one that may go.
	Node string
	// MaxRequested is the percentage of a node's cpu, and of its memory, beyond which it takes no pod.
	MaxRequested int64
	// Requests needs a view that has kube.ForWorkloads.
	Requests []kube.RequestChange
	// Survive is the losses that may then leave no more pods with no node than they do today.
	Survive survival.Goal
	// Quick leaves out the answer's Tightest.
	Quick bool
	// Progress may be nil.
	Progress func(done, total int)
}

// The reasons that a node stays, beside those for which no other node takes one of its pods.
const (
	KeptByBudget       scheduler.Reason = "disruption_budget"
	KeptByAnnotation   scheduler.Reason = "do_not_evict"
	KeptByBarePod      scheduler.Reason = "no_controller"
	KeptByLocalData    scheduler.Reason = "local_data"
	KeptByAdmission    scheduler.Reason = "not_admitted"
	KeptByNominee      scheduler.Reason = "nominated_pod"
	KeptAsControlPlane scheduler.Reason = "control_plane"
	KeptToSurvive      scheduler.Reason = "survive"
	KeptByRequests     scheduler.Reason = "requests"
	// KeptUnchecked is for a pod with a rule that could not be checked, whose move would prove nothing.
	KeptUnchecked scheduler.Reason = "unmodelled"
)

// Answer is the result of Ask.
type Answer struct {
	finding.Result
	// Removable is in order of name. With all of them drained, the Moves pass the scheduler's filters in turn.
	Removable []string        `json:"removable"`
	Moves     []eviction.Move `json:"moves"`
	Kept      []Kept          `json:"-"`
	// SavingPerHour is nil if no price is known. It leaves out the UnpricedNodes.
	SavingPerHour *float64 `json:"savingPerHour,omitempty"`
	UnpricedNodes int64    `json:"unpricedNodes,omitempty"`
	Currency      string   `json:"currency,omitempty"`
	// Unsurvived lists the values of the Survive label whose loss leaves pods with no node, as it does today.
	Unsurvived []string `json:"unsurvived,omitempty"`
	// Tightest is set if more nodes could go were nothing to be survived.
	Tightest *Tightest `json:"tightest,omitempty"`
	origin.Origin
	// StillHere is set for a question about one node.
	StillHere *StillHere `json:"-"`

	Question Question    `json:"-"`
	Saving   amount.Cost `json:"-"`
	// Guarded lists the labels whose losses were found to be no worse.
	Guarded []string `json:"-"`
	// Unplaced counts the pods that, with the changed requests, fit on no node.
	Unplaced int `json:"-"`
	// Removed describes each of the Removable.
	Removed []Node `json:"-"`
	// CPUAfter and MemoryAfter are how much of the Kept nodes is then requested.
	CPUAfter, MemoryAfter amount.Ratio `json:"-"`
}

// Tightest is the answer for survival.None.
type Tightest struct {
	Nodes int `json:"nodes"`
	// SavingPerHour is nil unless each of those nodes has a price.
	SavingPerHour *float64 `json:"savingPerHour,omitempty"`
}

// Node is a node as it is today, but with the changed requests.
type Node struct {
	Node        string       `json:"node"`
	Pool        string       `json:"pool"`
	Zone        string       `json:"-"`
	NotReady    bool         `json:"notReady,omitempty"`
	CPU, Memory amount.Ratio `json:"-"`
	// Moves counts the pods that leave it.
	Moves int `json:"-"`
}

// Kept is a node that must stay.
type Kept struct {
	Node
	BlockedBy []scheduler.Reason `json:"blockedBy"`
	// Holds is the same in detail.
	Holds []Hold `json:"-"`
}

// Hold is one thing that keeps a node.
type Hold struct {
	Detail finding.Detail
	// Pods is what the detail is about. Obstacles keep the first of them off the other nodes.
	Pods      []*kube.PodFacts
	Obstacles []scheduler.Obstacle
	// Gaps is what could not be checked of its move.
	Gaps finding.List
	// Finding, if it is set, stands for all the above. It is what a drain of the node would find.
	Finding *finding.Finding
}

func (k *Kept) hold(h Hold, reasons ...scheduler.Reason) {
	k.Holds = append(k.Holds, h)
	for _, reason := range reasons {
		if !slices.Contains(k.BlockedBy, reason) {
			k.BlockedBy = append(k.BlockedBy, reason)
		}
	}
}

// Ask finds nodes that can all go together, in a view of every pod that has eviction.Purposes.
// It searches greedily, and then proves its plan afresh, keeping any node whose moves do not hold.
func Ask(ctx context.Context, view *state.View, question Question) (*Answer, error) {
	question.MaxRequested = cmp.Or(question.MaxRequested, scheduler.DefaultMaxRequested)
	if question.Progress == nil {
		question.Progress = func(int, int) {}
	}
	if err := question.check(view); err != nil {
		return nil, err
	}
	today := view
	view, changed := withRequests(today, question.Requests)
	guard, err := survival.NewGuard(ctx, today, question.Survive)
	if err != nil {
		return nil, err
	}
	p := newPlan(ctx, view, question)
	answer := &Answer{Question: question, Origin: origin.Of(view), StillHere: whyStillHere(ctx, today, question.Node)}
	var losses finding.List
	if guard == nil {
		p.search(changed.grown)
		p.prove()
	} else {
		p.skipHopeless(guard)
		p.search(changed.grown)
		p, losses = p.trim(guard, answer)
	}
	p.describe(answer)
	answer.Result = slices.Concat(p.findings(answer), changed.findings, losses).Judge(view.Config.Accept)
	if guard != nil && !question.Quick {
		answer.addTightest(ctx, view, changed)
	}
	return answer, ctx.Err()
}

// addTightest says what the ability to bear a loss costs.
func (a *Answer) addTightest(ctx context.Context, view *state.View, changed changedRequests) {
	question := a.Question
	question.Survive = survival.None
	p := newPlan(ctx, view, question)
	p.search(changed.grown)
	p.prove()
	var removed []*ledger.NodeBooks
	for i, node := range view.Books.Nodes {
		if p.isRemoved[i] {
			removed = append(removed, node)
		}
	}
	if len(removed) <= len(a.Removable) {
		return
	}
	a.Tightest = &Tightest{Nodes: len(removed)}
	if saving := cost.PriceOfNodes(removed); saving.Unpriced == 0 {
		a.Tightest.SavingPerHour = new(saving.PerHour.Float())
	}
}

func (q *Question) check(view *state.View) error {
	if !view.Books.Known.Pods {
		return eviction.ErrNoPods
	}
	if q.Node != "" {
		if _, err := nearest.Node(view.Books, q.Node); err != nil {
			return err
		}
	}
	if q.Pool != "" {
		if _, err := nearest.Pool(view.Books, q.Pool); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) describe(answer *Answer) {
	answer.Removable, answer.Kept, answer.Unplaced = []string{}, []Kept{}, len(p.unplaced)
	answer.Moves = p.moves
	leaving := map[string]int{}
	for _, move := range answer.Moves {
		leaving[move.From]++
	}
	var removed, kept []*ledger.NodeBooks
	after := p.viewAfter().Books
	for _, i := range p.candidates {
		node := p.view.Books.Nodes[i]
		summary := Node{
			Node: node.Name, Pool: node.Pool, Zone: node.Zone, NotReady: !node.Ready, Moves: leaving[node.Name],
			CPU: requestedShare(node.Accounts, amount.CPU), Memory: requestedShare(node.Accounts, amount.Memory),
		}
		if p.isRemoved[i] {
			removed = append(removed, node)
			answer.Removable, answer.Removed = append(answer.Removable, node.Name), append(answer.Removed, summary)
			continue
		}
		p.kept[i].Node = summary
		answer.Kept = append(answer.Kept, p.kept[i])
		if !node.Virtual && node.Ready {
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
}

func requestedShare(accounts ledger.Accounts, resource amount.Resource) amount.Ratio {
	account := accounts.Of(resource)
	if account == nil {
		return amount.Ratio{}
	}
	return account.Ratio(ledger.Requested, ledger.OfAllocatable)
}
