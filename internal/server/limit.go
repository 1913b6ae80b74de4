package server

import (
	"context"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	// writeTimeout is how long a client may refuse to read before it loses its turn and its snapshot.
	writeTimeout = 10 * time.Second
	// patience is how long, in all, a client may hold up its answer while another waits for a turn.
	// It is well under Prometheus' default timeout of 10 seconds.
	patience = 2 * time.Second
)

// limiter bounds the answers that are held in memory, without letting slow readers shut others out.
type limiter struct {
	limit int

	mu      sync.Mutex
	serving []*turn
	// waiting is served from its end, so that a backlog of slow readers does not stand before a new request.
	waiting []*turn
}

// turn is the writer of one answer. The limiter's lock guards its fields.
type turn struct {
	http.ResponseWriter
	limiter *limiter
	granted chan struct{}
	// heldUp is the time that finished writes took. writingSince is zero between writes.
	heldUp       time.Duration
	writingSince time.Time
	dismissed    bool
}

// limitConcurrency serves so many requests at once, or any number for 0. The others wait their turn.
func limitConcurrency(limit int, next http.Handler) http.Handler {
	l := &limiter{limit: limit}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t := &turn{ResponseWriter: w, limiter: l, granted: make(chan struct{})}
		defer l.leave(t)
		if l.enter(r.Context(), t) {
			next.ServeHTTP(t, r)
		}
	})
}

// enter is false if ctx ends before the turn is granted.
func (l *limiter) enter(ctx context.Context, t *turn) bool {
	l.mu.Lock()
	l.waiting = append(l.waiting, t)
	l.grant()
	l.mu.Unlock()
	for ticks := time.Tick(patience / 8); ; {
		select {
		case <-t.granted:
			return true
		case <-ctx.Done():
			return false
		case <-ticks:
			l.dismissSlowest()
		}
	}
}

func (l *limiter) leave(t *turn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	isIt := func(other *turn) bool { return other == t }
	l.serving, l.waiting = slices.DeleteFunc(l.serving, isIt), slices.DeleteFunc(l.waiting, isIt)
	l.grant()
}

func (l *limiter) grant() {
	if last := len(l.waiting) - 1; last >= 0 && (l.limit == 0 || len(l.serving) < l.limit) {
		close(l.waiting[last].granted)
		l.serving, l.waiting = append(l.serving, l.waiting[last]), slices.Delete(l.waiting, last, last+1)
	}
}

// dismissSlowest breaks off the answer that its client has held up longest, if that is beyond our patience.
func (l *limiter) dismissSlowest() {
	l.mu.Lock()
	defer l.mu.Unlock()
	var slowest *turn
	longest := patience
	for _, t := range l.serving {
		if t.dismissed || t.writingSince.IsZero() {
			continue
		}
		if heldUp := t.heldUp + time.Since(t.writingSince); heldUp >= longest {
			slowest, longest = t, heldUp
		}
	}
	if slowest != nil {
		slowest.dismissed = true
		slowest.setDeadline(time.Now())
	}
}

// Write gives each write its own deadline, so that a slow client is served and a stalled one is not.
func (t *turn) Write(data []byte) (int, error) {
	mu := &t.limiter.mu
	mu.Lock()
	defer mu.Unlock()
	if t.dismissed {
		return 0, os.ErrDeadlineExceeded
	}
	t.writingSince = time.Now()
	t.setDeadline(t.writingSince.Add(writeTimeout))
	mu.Unlock()
	defer func() {
		mu.Lock()
		t.heldUp, t.writingSince = t.heldUp+time.Since(t.writingSince), time.Time{}
	}()
	return t.ResponseWriter.Write(data)
}

func (t *turn) setDeadline(at time.Time) {
	_ = http.NewResponseController(t.ResponseWriter).SetWriteDeadline(at)
}
