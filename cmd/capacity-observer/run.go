package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"
	"golang.org/x/sync/errgroup"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/controller"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/election"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/plugin"
)

type runCommand struct {
	cluster   clusterFlags
	web       *web.FlagConfig
	endpoints []string
	limits    plugin.Limits
	elect     bool
	lease     election.Lease
}

func defineRun(command *kingpin.CmdClause) action {
	r := &runCommand{cluster: addClusterFlags(command), web: kingpinflag.AddFlags(command, ":9848")}
	command.Flag("endpoint", "Unix socket of a plugin. Repeatable.").Default(defaultEndpoint).StringsVar(&r.endpoints)
	command.Flag("fetch.concurrency", "Most calls in flight to each socket.").
		Default("16").
		IntVar(&r.limits.Concurrency)
	command.Flag("fetch.timeout", "Longest call to a plugin. The indicant's interval bounds it too.").
		Default("10s").
		DurationVar(&r.limits.Timeout)
	command.Flag("leader-elect", "Work only while holding a Lease.").Default("true").BoolVar(&r.elect)
	command.Flag("leader-elect.namespace", "Namespace of the Lease. Without it: the pod's, or the context's.").
		PlaceHolder("NAME").
		StringVar(&r.lease.Namespace)
	command.Flag("leader-elect.name", "Name of the Lease.").Default(program).StringVar(&r.lease.Name)
	command.Flag("leader-elect.lease-duration", "How long a dead leader keeps the Lease.").
		Default("15s").
		DurationVar(&r.lease.Duration)
	return r.run
}

func (r *runCommand) check() error {
	switch {
	case slices.Contains(r.endpoints, ""):
		return errors.New("--endpoint may not be empty")
	case r.limits.Concurrency < 1:
		return errors.New("--fetch.concurrency must be at least 1")
	case r.limits.Timeout <= 0:
		return errors.New("--fetch.timeout must be more than 0")
	case r.lease.Name == "":
		return errors.New("--leader-elect.name may not be empty")
	case r.lease.Duration < 3*time.Second:
		return errors.New("--leader-elect.lease-duration must be at least 3s")
	}
	if err := web.Validate(*r.web.WebConfigFile); err != nil {
		return fmt.Errorf("%s: %w", *r.web.WebConfigFile, err)
	}
	return nil
}

func (r *runCommand) run(ctx context.Context, logger *slog.Logger) error {
	if err := r.check(); err != nil {
		return usageError{err}
	}
	config, namespace, err := r.cluster.load()
	if err != nil {
		return err
	}
	if r.lease.Namespace == "" {
		r.lease.Namespace = namespace
	}
	plugins, err := plugin.NewSet(r.endpoints, r.limits, logger)
	if err != nil {
		return usageError{err}
	}
	tasks, ctx := errgroup.WithContext(ctx)
	c, err := controller.New(ctx, config, plugins, logger)
	if err != nil {
		return usageError{err}
	}

	logger.Info("Starting "+program, "version", version.Info(), "server", config.Host)
	tasks.Go(func() error { return serveWeb(ctx, r.web, c, logger) })
	tasks.Go(func() error {
		plugins.Run(ctx)
		return nil
	})
	tasks.Go(func() error {
		if r.elect {
			return election.Run(ctx, config, r.lease, c.Lead)
		}
		return c.Lead(ctx)
	})
	return tasks.Wait()
}
