package app

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulate"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

const (
	// lossInterval is the least time between two rounds of simulations.
	lossInterval = time.Minute
	// restPerWork keeps the simulations to a tenth of a core.
	restPerWork = 9
	// leastWork is done between two rests, so that a timer's coarseness does not slow many small simulations.
	leastWork = 10 * time.Millisecond
)

// lossSimulator works out Options.LossLabels apart from any scrape.
type lossSimulator struct {
	*Cluster
	// warned has what was last logged of each label.
	warned map[string]string
}

func newLossSimulator(c *Cluster) lossSimulator { return lossSimulator{c, map[string]string{}} }

// watchLosses simulates until ctx ends. A round starts once nodes and pods are known.
func (c *Cluster) watchLosses(ctx context.Context) {
	if len(c.options.LossLabels) == 0 || !c.waitForSync(ctx) {
		return
	}
	s := newLossSimulator(c)
	// The other kinds may still be on their way, so the first rounds come sooner.
	for wait := time.Second; ctx.Err() == nil; wait = min(2*wait, lossInterval) {
		if sleep(ctx, wait) == nil {
			s.round(throttle(ctx), func(message string) { c.options.Log.Warn(message) })
		}
	}
}

// round replaces the figures of every label. Those that cannot be worked out are withdrawn.
func (s lossSimulator) round(pause func() error, warn func(string)) {
	var known []simulate.Loss
	for _, label := range s.options.LossLabels {
		losses, err := simulate.Losses(s.state.SimulationView(), label, pause)
		if errors.Is(err, context.Canceled) {
			return
		}
		for _, loss := range losses {
			if loss.IsKnown() {
				known = append(known, loss)
			} else if err == nil {
				err = fmt.Errorf("no figure for %s; not modelled: %s", loss.Value, strings.Join(loss.Unmodelled, "; "))
			}
		}
		if err != nil && err.Error() != s.warned[label] {
			warn("--loss.label " + label + ": " + err.Error())
		}
		s.warned[label] = fmt.Sprint(err)
	}
	s.losses.Store(&known)
}

// throttle returns what to call between steps of work, which rests in proportion to the time that they took.
func throttle(ctx context.Context) func() error {
	began := time.Now()
	return func() error {
		worked := time.Since(began)
		if worked < leastWork {
			return ctx.Err()
		}
		err := sleep(ctx, restPerWork*worked)
		began = time.Now()
		return err
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// lastLosses is empty while nodes or pods are not known, however recent the last round.
func (c *Cluster) lastLosses(view *state.View) []simulate.Loss {
	losses := c.losses.Load()
	if losses == nil || !view.Books.Known.Nodes || !view.Books.Known.Pods {
		return nil
	}
	return *losses
}
