package rightsize

import (
	"context"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// NodeSavings compares the nodes that could go with the advice with those that could go
// without it, so that the advice takes no credit for what is spare already.
type NodeSavings struct{ Advised, Today *shrink.Answer }

// Freed is negative if the advice needs nodes that could go today.
func (n *NodeSavings) Freed() int { return len(n.Advised.Removable) - len(n.Today.Removable) }

// Saving is what the Freed nodes cost an hour. It is unknown if either plan's saving is.
func (n *NodeSavings) Saving() (perHour amount.Money, isKnown bool) {
	isKnown = n.Advised.SavingPerHour != nil && n.Today.SavingPerHour != nil
	return n.Advised.Saving.PerHour - n.Today.Saving.PerHour, isKnown
}

// UnpricedNodes counts the nodes that could go, and that Saving leaves out.
func (n *NodeSavings) UnpricedNodes() int64 {
	return max(n.Advised.UnpricedNodes, n.Today.UnpricedNodes)
}

// AddNodeSavings places the whole cluster's pods several times, which takes a while in a large one.
func (s *Survey) AddNodeSavings(
	ctx context.Context, answer *Answer, survive survival.Goal, progress func(done, total int),
) error {
	changes := requestChanges(answer.Workloads)
	question := shrink.Question{
		Survive: survive, Quick: len(changes) > 0, Progress: func(done, total int) { progress(done, 2*total) },
	}
	today, err := shrink.Ask(ctx, s.view, question)
	if err != nil {
		return err
	}
	nodes := &NodeSavings{Advised: today, Today: today}
	if len(changes) > 0 {
		question.Requests, question.Quick = changes, false
		question.Progress = func(done, total int) { progress(total+done, 2*total) }
		nodes.Advised, err = shrink.Ask(ctx, s.view, question)
		if err != nil {
			return err
		}
	}
	answer.Savings.Nodes = nodes
	if len(nodes.Advised.Deciding().Gaps()) > 0 {
		answer.Caveats = append(answer.Caveats, MovesUnchecked)
	}
	return nil
}

func requestChanges(workloads []*Workload) []kube.RequestChange {
	var changes []kube.RequestChange
	for _, w := range workloads {
		for _, container := range w.Containers {
			if container.Changes() && w.BlockedBy == nil && w.Pods > 0 {
				changes = append(changes, kube.RequestChange{
					Namespace: w.Namespace, Kind: w.Kind, Name: w.Name, Container: container.Name,
					CPU: container.CPU.Recommended, Memory: container.Memory.Recommended,
				})
			}
		}
	}
	return changes
}
