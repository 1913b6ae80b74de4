package election

import (
	"context"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// timedLock reports when the last renewal has grown too old. client-go counts its deadline from
// its next attempt, so a leader that was paused would wake and work on beside its successor.
type timedLock struct {
	resourcelock.Interface
	life  time.Duration
	lapse *time.Timer
}

func newTimedLock(lock resourcelock.Interface, life time.Duration, lapsed func()) *timedLock {
	lapse := time.AfterFunc(life, lapsed)
	lapse.Stop() // A standby has nothing to lose.
	return &timedLock{lock, life, lapse}
}

func (l *timedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.extend(record, l.Interface.Create(ctx, record))
}

func (l *timedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.extend(record, l.Interface.Update(ctx, record))
}

// extend counts from before the write, for a standby may have seen it long before we hear the answer.
func (l *timedLock) extend(record resourcelock.LeaderElectionRecord, err error) error {
	if err == nil {
		l.lapse.Reset(time.Until(record.RenewTime.Add(l.life)))
	}
	return err
}
