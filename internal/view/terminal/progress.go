package terminal

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const eraseLine = "\r\x1b[K"

// Progress shows how far slow work has come. A quick one shows nothing.
type Progress struct {
	out         io.Writer
	interactive bool

	mu             sync.Mutex
	timer          *time.Timer
	what           string
	count, total   int
	placements     *atomic.Int64
	shown, stopped bool
}

// NewProgress redraws one line on a terminal, and elsewhere adds a line now and then.
func NewProgress(out io.Writer) *Progress {
	p := &Progress{out: out, interactive: IsTerminal(out), what: "the input"}
	delay := 5 * time.Second
	if p.interactive {
		delay = time.Second
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(delay, p.show)
	return p
}

// Set records what is being read, and how many objects have arrived.
func (p *Progress) Set(what string, count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.what, p.count = what, count
}

// Step records what is being worked out, and how many of its steps are done.
func (p *Progress) Step(what string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.what, p.count, p.total = what, done, total
}

// Watch adds a count of the pods that have been tried on a node, which moves even during one long step.
func (p *Progress) Watch(placements *atomic.Int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.placements = placements
}

func (p *Progress) show() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	line := fmt.Sprintf("reading %s: %s so far", Escape(p.what), Count(p.count, "object"))
	var parts []string
	if p.total > 1 || p.total == 1 && p.placements == nil {
		parts = append(parts, fmt.Sprintf("%d of %d", p.count, p.total))
	}
	if p.placements != nil {
		parts = append(parts, Count(p.placements.Load(), "placement")+" tried")
	}
	if parts != nil {
		line = Escape(p.what) + ": " + strings.Join(parts, ", ")
	}
	if p.interactive {
		fmt.Fprint(p.out, eraseLine+line)
		p.shown = true
		p.timer.Reset(200 * time.Millisecond)
		return
	}
	fmt.Fprintln(p.out, line)
	p.timer.Reset(5 * time.Second)
}

// Pause clears the line while write prints to the same stream.
func (p *Progress) Pause(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		fmt.Fprint(p.out, eraseLine)
		p.shown = false
	}
	write()
}

// Stop clears the line for good.
func (p *Progress) Stop() {
	p.Pause(func() {
		p.stopped = true
		p.timer.Stop()
	})
}
