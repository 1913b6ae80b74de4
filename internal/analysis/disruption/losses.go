package disruption

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// LossPurposes is what a view needs, with every pod, for Losses.
const LossPurposes = eviction.Purposes &^ kube.ForEviction

// Loss is how many pods AskEach leaves unplaced when the nodes with one value of a label are lost.
type Loss struct {
	Label, Value string
	Unplaced     int
	// CPU and Memory are what those pods request.
	CPU, Memory float64
	// IsSure says that every pod finds a node in any order, and NeedsTrials that this was left open.
	IsSure, NeedsTrials bool
	// FailsAsUsual says that no trial was needed to leave pods over.
	FailsAsUsual bool
	// Gaps is what could not be checked, and may leave more.
	Gaps finding.List
}

// IsKnown is false for a count of none that rests on what could not be checked.
func (l Loss) IsKnown() bool { return l.Unplaced > 0 || len(l.Gaps) == 0 }

// EachLoss visits the loss of each value of a label, in order of value, for as long as the visitor says to go on.
func EachLoss(ctx context.Context, view *state.View, label string, visit func(*Domains, Loss) bool) error {
	probe, err := NewLossProbe(ctx, view)
	if err != nil {
		return err
	}
	domains, err := probe.Domains(label)
	if err != nil {
		return err
	}
	for _, value := range domains.values() {
		if loss := probe.Lose(label, value, true); ctx.Err() != nil || !visit(domains, loss) {
			break
		}
	}
	return ctx.Err()
}

// Losses has the worst values of a label, at most ledger.MaxLabelValues, in order of value. For the hostname it has
// each pool's worst node only. It calls pause after each value.
func Losses(ctx context.Context, view *state.View, label string, pause func()) ([]Loss, error) {
	worst := map[string]Loss{}
	err := EachLoss(ctx, view, label, func(domains *Domains, loss Loss) bool {
		key := loss.Value
		if label == corev1.LabelHostname || label == "node" {
			key = view.Books.Nodes[domains.Nodes[loss.Value][0]].Pool
		}
		if known, isKnown := worst[key]; !isKnown || compareLosses(loss, known) < 0 {
			worst[key] = loss
		}
		pause()
		return true
	})
	if err != nil {
		return nil, err
	}
	losses := slices.SortedFunc(maps.Values(worst), compareLosses)
	losses = losses[:min(len(losses), ledger.MaxLabelValues)]
	slices.SortFunc(losses, func(a, b Loss) int { return cmp.Compare(a.Value, b.Value) })
	return losses, nil
}

// compareLosses has the worst first.
func compareLosses(a, b Loss) int {
	return cmp.Or(b.Unplaced-a.Unplaced, len(b.Gaps)-len(a.Gaps), cmp.Compare(a.Value, b.Value))
}
