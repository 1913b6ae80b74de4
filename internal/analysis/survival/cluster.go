package survival

import (
	"context"
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// cluster remembers the losses of one view.
type cluster struct {
	view   *state.View
	probe  *disruption.LossProbe
	losses map[domain]disruption.Loss
	// byLabel has each label's domains in order of value.
	byLabel   map[string][]domain
	hadTrials map[domain]bool
	// unproved has hasUnproved's count for each stride.
	unproved map[int]*tally
}

func newCluster(ctx context.Context, view *state.View) (*cluster, error) {
	probe, err := disruption.NewLossProbe(ctx, view)
	if err != nil {
		return nil, err
	}
	probe.CloseNodesNotReady()
	return &cluster{
		view: view, probe: probe, losses: map[domain]disruption.Loss{}, byLabel: map[string][]domain{},
		hadTrials: map[domain]bool{}, unproved: map[int]*tally{},
	}, nil
}

// domains has none for a label that only removed nodes had.
func (c *cluster) domains(labels []string) (all []domain) {
	for _, label := range labels {
		if domains, _ := c.probe.Domains(label); domains != nil && c.byLabel[label] == nil {
			for _, value := range slices.Sorted(maps.Keys(domains.Nodes)) {
				c.byLabel[label] = append(c.byLabel[label], domain{label, value})
			}
		}
		all = append(all, c.byLabel[label]...)
	}
	return all
}

func (c *cluster) has(d domain) bool {
	domains, _ := c.probe.Domains(d.label)
	return domains != nil && len(domains.Nodes[d.value]) > 0
}

// lose takes a domain that the cluster has.
func (c *cluster) lose(d domain, withTrials bool) disruption.Loss {
	loss, isKnown := c.losses[d]
	if !isKnown || withTrials && loss.NeedsTrials {
		c.hadTrials[d] = isKnown
		loss = c.probe.Lose(d.label, d.value, withTrials)
		c.losses[d] = loss
	}
	return loss
}

// hasUnproved reports whether at least so many losses leave pods that fit, but with no proof that they do in every
// order. With a stride it judges by a sample.
func (c *cluster) hasUnproved(label string, least, stride int) bool {
	domains := c.domains([]string{label})
	if c.unproved[stride] == nil {
		c.unproved[stride] = &tally{}
	}
	t := c.unproved[stride]
	for ; t.next < len(domains) && t.count < least; t.next += stride {
		if d := domains[t.next]; c.lose(d, false).NeedsTrials || c.hadTrials[d] {
			t.count += stride
		}
	}
	return t.count >= least
}

// tally is a count that goes on where it stopped.
type tally struct{ count, next int }
