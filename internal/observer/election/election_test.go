package election

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// memoryLock is a lease with one client, "us".
type memoryLock struct {
	mu     sync.Mutex
	record resourcelock.LeaderElectionRecord
	// usurper, if set, takes the lease during our first renewal.
	usurper string
}

func (l *memoryLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return new(l.record), fmt.Append(nil, l.record), ctx.Err()
}

func (l *memoryLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.usurper != "" && l.record.HolderIdentity == l.Identity() {
		// The renewal hangs, and meanwhile another takes over.
		<-ctx.Done()
		l.record.HolderIdentity = l.usurper
		return ctx.Err()
	}
	l.record = record
	return nil
}

func (l *memoryLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.Update(ctx, record)
}
func (*memoryLock) RecordEvent(string) {}
func (*memoryLock) Identity() string   { return "us" }
func (*memoryLock) Describe() string   { return "a lease in memory" }

func TestALeaderHandsBackOnlyItsOwnLease(t *testing.T) {
	for _, usurper := range []string{"", "successor"} {
		synctest.Test(t, func(t *testing.T) {
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			defer stop()
			lock, led := &memoryLock{usurper: usurper}, false
			err := leadOnce(ctx, lock, Lease{Duration: 15 * time.Second}, func(work context.Context) error {
				<-work.Done()
				led = true
				return nil
			})
			if holder := lock.record.HolderIdentity; err != nil || !led || holder != usurper {
				t.Errorf("led is %t, the error %v, and the holder %q, not %q", led, err, holder, usurper)
			}
		})
	}
}

// pausingLock stops the elector in its first renewal, and heeds no deadline, like a process that is frozen.
type pausingLock struct {
	memoryLock
	writes int
}

func (l *pausingLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if l.writes++; l.writes == 2 {
		time.Sleep(time.Minute)
	}
	return l.memoryLock.Update(ctx, record)
}

func TestWorkLastsOnlyAsLongAsTheLeaseIsRenewed(t *testing.T) {
	const duration, test = 15 * time.Second, time.Hour
	worked := func(lock resourcelock.Interface) (span time.Duration) {
		synctest.Test(t, func(t *testing.T) {
			ctx, stop := context.WithTimeout(t.Context(), test)
			defer stop()
			began := time.Now()
			if err := leadOnce(ctx, lock, Lease{Duration: duration}, func(work context.Context) error {
				<-work.Done()
				span = time.Since(began)
				return nil
			}); err != nil {
				t.Error(err)
			}
		})
		return span
	}
	if span := worked(&memoryLock{}); span != test {
		t.Errorf("a leader that renews worked for %s of %s", span, test)
	}
	if span := worked(&pausingLock{}); span >= duration {
		t.Errorf("a paused leader worked for %s on a lease of %s", span, duration)
	}
}
