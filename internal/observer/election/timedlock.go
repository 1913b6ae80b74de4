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
	lifetime time.Duration
	expiry   *time.Timer
}

func newTimedLock(lock resourcelock.Interface, lifetime time.Duration, onExpiry func()) *timedLock {
	expiry := time.AfterFunc(lifetime, onExpiry)
	expiry.Stop() // The timer starts when the lease is first acquired.
	return &timedLock{Interface: lock, lifetime: lifetime, expiry: expiry}
}

func (l *timedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.extend(record, l.Interface.Create(ctx, record))
}

func (l *timedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.extend(record, l.Interface.Update(ctx, record))
}

// extend restarts the timer from before the write, because a standby may see the write long before its reply arrives.
func (l *timedLock) extend(record resourcelock.LeaderElectionRecord, err error) error {
	if err == nil {
		l.expiry.Reset(time.Until(record.RenewTime.Add(l.lifetime)))
	}
	return err
}
