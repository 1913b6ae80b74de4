package server

import (
	"context"
	"time"
)

// pacer runs one piece of work at a time, and rests after each for as long as it took. So the work has at most
// half a core, and holds the state's lock at most half the time, however many ask for it.
type pacer struct{ turn chan struct{} }

func newPacer() *pacer { return &pacer{turn: make(chan struct{}, 1)} }

// run returns false, with the work not done, if ctx ends first. The caller does not wait for the rest.
func (p *pacer) run(ctx context.Context, work func()) bool {
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	began := time.Now()
	defer func() { time.AfterFunc(time.Since(began), func() { <-p.turn }) }()
	work()
	return true
}
