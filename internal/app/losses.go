package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

const (
	// lossInterval is the least time between two rounds of simulations.
	lossInterval = time.Minute
	// restPerWork keeps the simulations to a tenth of a core.
	restPerWork = 9
	// leastWork is done between two rests, so that a timer's coarseness does not slow many small simulations.
	leastWork = 10 * time.Millisecond
	// maxLossAge is how long a round's figures are served if no other round ends.
	maxLossAge = time.Hour
	// lossSource is the simulation's name among the sources.
	lossSource = "loss_simulation"
)

// lossRound is the outcome of one round of simulations.
type lossRound struct {
	known []disruption.Loss
	// began is when the round took the cluster's state, and lastSuccess is that of the last round that left
	// out no figure.
	began, lastSuccess time.Time
}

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
			s.round(ctx, throttle(ctx), func(message string) { c.options.Log.Warn(message) })
		}
	}
}

// round replaces the figures of every label. Those that cannot be worked out are withdrawn.
func (s lossSimulator) round(ctx context.Context, pause func(), warn func(string)) {
	round, isWhole := &lossRound{began: time.Now()}, true
	for _, label := range s.options.LossLabels {
		losses, err := disruption.Losses(ctx, s.state.SimulationView(), label, pause)
		if errors.Is(err, context.Canceled) {
			return
		}
		for _, loss := range losses {
			if loss.IsKnown() {
				round.known = append(round.known, loss)
			} else if err == nil {
				err = fmt.Errorf("no figure for %s. %s", loss.Value, words.Message(loss.Gaps[0]))
			}
		}
		if err != nil && err.Error() != s.warned[label] {
			warn("--loss.label " + label + ": " + err.Error())
		}
		s.warned[label], isWhole = fmt.Sprint(err), isWhole && err == nil
	}
	if last := s.losses.Load(); isWhole {
		round.lastSuccess = round.began
	} else if last != nil {
		round.lastSuccess = last.lastSuccess
	}
	s.losses.Store(round)
}

// throttle returns what to call between steps of work, which rests in proportion to the time that they took.
func throttle(ctx context.Context) func() {
	began := time.Now()
	return func() {
		if worked := time.Since(began); worked >= leastWork && sleep(ctx, restPerWork*worked) == nil {
			began = time.Now()
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// lastLosses is the figures, and the simulation's health as a source. It has neither without Options.LossLabels,
// and no figure while nodes or pods are not known, however recent the last round.
func (c *Cluster) lastLosses(view *state.View) ([]disruption.Loss, []state.SourceStatus) {
	if len(c.options.LossLabels) == 0 {
		return nil, nil
	}
	round := cmp.Or(c.losses.Load(), &lossRound{})
	status := state.SourceStatus{Name: lossSource, LastSuccess: round.lastSuccess}
	isWatched := c.followers != nil
	if !view.Books.Known.Nodes || !view.Books.Known.Pods || isWatched && time.Since(round.began) > maxLossAge {
		return nil, []state.SourceStatus{status}
	}
	status.Up = round.lastSuccess.Equal(round.began)
	if status.Up && !isWatched {
		status.LastSuccess = time.Now() // what was read once cannot fall behind
	}
	return round.known, []state.SourceStatus{status}
}
