package scheduler

import (
	"cmp"
	"context"
	"sync/atomic"
)

// The work of a question is counted in steps, of which one is about what it costs to try a pod on a node that has the
// resources for it. So an answer never depends on the clock, nor on nodes that no pod could use.
const (
	// questionSteps takes some tens of seconds.
	questionSteps = 1 << 30
	// cycleSteps is the cost of preparing the filters for a pod, and otherPodsSteps what its rules about others add.
	cycleSteps, otherPodsSteps = 100, 400
	// placementSteps is the cost of placing a pod, and roomSteps of counting a node's room for it.
	placementSteps, roomSteps = 30, 10
	// searchSteps is the share of a search through every order or placement, which suits only small questions.
	searchSteps = 15_000_000
)

// Budget is the work that one question may still do. A run that has begun is always finished: only the searches and
// trials that would follow it are cut short, and that gives a finding.
type Budget struct {
	ctx          context.Context
	spent, limit int64
	placements   *atomic.Int64
}

type placementsKey struct{}

// CountingPlacements has every question that is asked with the new context add to a count whenever it tries a pod on
// a node. That shows progress where nobody knows how much work is left.
func CountingPlacements(ctx context.Context, count *atomic.Int64) context.Context {
	return context.WithValue(ctx, placementsKey{}, count)
}

func newBudget(ctx context.Context) *Budget {
	placements, _ := ctx.Value(placementsKey{}).(*atomic.Int64)
	return &Budget{ctx: ctx, limit: questionSteps, placements: cmp.Or(placements, new(atomic.Int64))}
}

// Renew starts another question about the same cluster.
func (b *Budget) Renew() { b.limit = b.spent + questionSteps }

// Spend counts some work.
func (b *Budget) Spend(steps int) { b.spent += int64(steps) }

// Spent is the work of every question so far.
func (b *Budget) Spent() int64 { return b.spent }

// IsSpent also holds once the context has ended.
func (b *Budget) IsSpent() bool { return b.spent > b.limit || b.Err() != nil }

// Err is the context's. No answer that was worked out after the context ended may be used.
func (b *Budget) Err() error { return b.ctx.Err() }

// Within gives some work at most so many of the steps that are left, and reports whether they were enough.
func (b *Budget) Within(steps int64, work func()) (wereEnough bool) {
	defer func(limit int64) { b.limit = limit }(b.limit)
	b.limit = min(b.limit, b.spent+steps)
	work()
	return !b.IsSpent()
}
