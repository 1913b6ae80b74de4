// Package election runs work on one replica at a time, under a Lease. It imports only client-go and apimachinery.
package election

import (
	"context"
	"crypto/rand"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// Lease names the Lease, and says how long a dead leader holds it.
type Lease struct {
	Namespace, Name string
	Duration        time.Duration
}

func (l Lease) renewDeadline() time.Duration { return l.Duration * 2 / 3 }
func (l Lease) retryPeriod() time.Duration   { return l.renewDeadline() / 5 }

// Run calls lead whenever this process holds the lease, until ctx ends. A leader that loses the
// lease becomes a candidate again; one that is stopped releases it once lead has returned.
func Run(ctx context.Context, config *rest.Config, lease Lease, lead func(context.Context) error) error {
	config = rest.CopyConfig(config)
	config.Timeout = lease.renewDeadline() / 2 // One hung request must leave time for another.
	client, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // Only a hint for people; the random part is the identity.
	for ctx.Err() == nil && err == nil {
		lock := &resourcelock.LeaseLock{
			Client:     client,
			LeaseMeta:  metav1.ObjectMeta{Namespace: lease.Namespace, Name: lease.Name},
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()},
		}
		err = leadOnce(ctx, lock, lease, lead)
	}
	return err
}

// leadOnce waits for the lease and leads until it is lost or ctx ends.
func leadOnce(ctx context.Context, lock resourcelock.Interface, lease Lease, lead func(context.Context) error) error {
	// The election outlives ctx, so that the lease is renewed while work goes on.
	electionCtx, stopElection := context.WithCancel(context.WithoutCancel(ctx))
	defer stopElection()
	timed := newTimedLock(lock, lease.retryPeriod()+lease.renewDeadline(), stopElection)
	defer timed.expiry.Stop()
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          timed,
		LeaseDuration: lease.Duration,
		RenewDeadline: lease.renewDeadline(),
		RetryPeriod:   lease.retryPeriod(),
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leaderCtx context.Context) { elected <- leaderCtx },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		elector.Run(electionCtx)
	}()
	defer func() {
		stopElection()
		<-stopped
		release(context.WithoutCancel(ctx), lock)
	}()
	select {
	case <-ctx.Done():
		return nil
	case leaderCtx := <-elected:
		work, stop := context.WithCancel(leaderCtx)
		defer stop()
		defer context.AfterFunc(ctx, stop)()
		return lead(work)
	}
}

// release hands the lease back if it is still ours. client-go's ReleaseOnCancel goes by the
// holder that it saw last, so a leader that was paused would clear its successor's lease.
func release(ctx context.Context, lock resourcelock.Interface) {
	record, _, err := lock.Get(ctx)
	if err != nil || record.HolderIdentity != lock.Identity() {
		return
	}
	record.HolderIdentity = ""
	_ = lock.Update(ctx, *record) // If this fails, the lease expires by itself.
}
