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

// Run calls lead whenever this process holds the lease, until ctx ends. A leader that loses the
// lease stands again; one that is stopped hands it back once lead has returned.
func Run(ctx context.Context, config *rest.Config, lease Lease, lead func(context.Context) error) error {
	renewDeadline := lease.Duration * 2 / 3
	config = rest.CopyConfig(config)
	config.Timeout = renewDeadline / 2 // One hung request must leave time for another.
	client, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // Only a hint for people; the random part is the identity.
	for ctx.Err() == nil && err == nil {
		err = term(ctx, leaderelection.LeaderElectionConfig{
			Lock: &resourcelock.LeaseLock{Client: client, LeaseMeta: metav1.ObjectMeta{Namespace: lease.Namespace, Name: lease.Name},
				LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()}},
			LeaseDuration: lease.Duration, RenewDeadline: renewDeadline, RetryPeriod: renewDeadline / 5, ReleaseOnCancel: true,
		}, lead)
	}
	return err
}

// term waits for the lease and leads until it is lost or ctx ends.
func term(ctx context.Context, config leaderelection.LeaderElectionConfig, lead func(context.Context) error) error {
	elected := make(chan context.Context, 1)
	config.Callbacks = leaderelection.LeaderCallbacks{
		OnStartedLeading: func(held context.Context) { elected <- held },
		OnStoppedLeading: func() {},
	}
	elector, err := leaderelection.NewLeaderElector(config)
	if err != nil {
		return err
	}
	// The election outlives ctx, so that the lease is not released while work goes on.
	campaign, resign := context.WithCancel(context.WithoutCancel(ctx))
	over := make(chan struct{})
	go func() {
		defer close(over)
		elector.Run(campaign)
	}()
	defer func() {
		resign()
		<-over
	}()
	select {
	case <-ctx.Done():
		return nil
	case held := <-elected:
		work, stop := context.WithCancel(held)
		defer stop()
		defer context.AfterFunc(ctx, stop)()
		return lead(work)
	}
}
