package simulate

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// LossPurposes is what a view needs, with every pod, for Losses.
const LossPurposes = Purposes &^ kube.ForEviction

// Loss is how many pods DisruptEach leaves unplaced when the nodes with one value of a label are lost.
type Loss struct {
	Label, Value string
	Unplaced     int
	// Unmodelled names what could not be checked, and may leave more.
	Unmodelled []string
}

// IsKnown is false for a count of none that rests on what could not be checked.
func (l Loss) IsKnown() bool { return l.Unplaced > 0 || len(l.Unmodelled) == 0 }

// Losses has the worst values of a label, at most ledger.MaxLabelValues, in order of value. For the hostname it has
// each pool's worst node only. It calls pause after each value, and ends early with its error.
func Losses(view *state.View, label string, pause func() error) ([]Loss, error) {
	s, err := newSimulator(view, DisruptionQuestion{Event: Lose})
	if err != nil {
		return nil, err
	}
	s.onlyCounts = true
	domains, err := s.divide(label)
	if err != nil {
		return nil, err
	}
	worst := map[string]Loss{}
	for _, value := range domains.values() {
		loss, key := domains.scenario(s, value).loss(label, value), value
		if label == corev1.LabelHostname || label == "node" {
			key = view.Books.Nodes[domains.nodes[value][0]].Pool
		}
		if known, isKnown := worst[key]; !isKnown || compareLosses(loss, known) < 0 {
			worst[key] = loss
		}
		if err := pause(); err != nil {
			return nil, err
		}
	}
	losses := slices.SortedFunc(maps.Values(worst), compareLosses)
	losses = losses[:min(len(losses), ledger.MaxLabelValues)]
	slices.SortFunc(losses, func(a, b Loss) int { return cmp.Compare(a.Value, b.Value) })
	return losses, nil
}

// loss runs a scenario only as far as a count needs.
func (s *scenario) loss(label, value string) Loss {
	shown := s.run().shown
	return Loss{Label: label, Value: value, Unplaced: shown.unplaced(), Unmodelled: shown.unmodelled}
}

// compareLosses has the worst first.
func compareLosses(a, b Loss) int {
	return cmp.Or(b.Unplaced-a.Unplaced, len(b.Unmodelled)-len(a.Unmodelled), cmp.Compare(a.Value, b.Value))
}
