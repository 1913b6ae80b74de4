package main

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/cluster"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/server"
)

const shutdownGrace = 5 * time.Second

type serveFlags struct {
	sources                          *sourceFlags
	web                              *web.FlagConfig
	server                           server.Options
	follow                           cluster.Options
	nodeSeries, namespaceSeries      bool
	withoutProcessMetrics, answerFit bool
	reloadInterval                   time.Duration
}

func newServeCommand(app *kingpin.Application, sources *sourceFlags) command {
	clause := app.Command("serve", "Serve /metrics. This is the default; see serve --help for its flags.").Default()
	f := &serveFlags{sources: sources, web: kingpinflag.AddFlags(clause, ":9847")}
	clause.Flag("web.telemetry-path", "Where to serve the metrics.").Default("/metrics").StringVar(&f.server.TelemetryPath)
	clause.Flag("web.max-requests", "How many scrapes to serve at once; more wait their turn. 0 is no limit.").Default("40").IntVar(&f.server.MaxRequests)
	clause.Flag("web.disable-exporter-metrics", "Leave out the go_* and process_* series.").BoolVar(&f.withoutProcessMetrics)
	clause.Flag("web.enable-fit", "Answer GET /api/v1/fit?cpu=&memory= (or class=) as the fit command does.").BoolVar(&f.answerFit)
	clause.Flag("config.reload-interval", "The time between checks of --config.file for a change. With 0 it is reloaded only on SIGHUP.").Default("10s").DurationVar(&f.reloadInterval)
	clause.Flag("collector.node", "Export the series of each node.").Default("true").BoolVar(&f.nodeSeries)
	clause.Flag("collector.namespace", "Export the series of each namespace.").Default("true").BoolVar(&f.namespaceSeries)
	clause.Flag("usage.interval", "The time between polls of metrics-server.").Default("30s").DurationVar(&f.follow.UsageInterval)
	clause.Flag("usage.timeout", "How long metrics-server may be silent in a poll.").Default("25s").DurationVar(&f.follow.UsageTimeout)
	clause.Flag("watch.timeout", "The life of a watch. A hung one, or withdrawn access, shows within 4/3 of it.").Default("30s").DurationVar(&f.follow.WatchTimeout)
	return command{clause: clause, run: f.run}
}

func (f *serveFlags) check() error {
	switch {
	case f.follow.UsageInterval <= 0 || f.follow.UsageTimeout <= 0:
		return errors.New("--usage.interval and --usage.timeout must be above 0")
	case f.follow.WatchTimeout < time.Second:
		return errors.New("--watch.timeout must be at least 1s")
	case f.reloadInterval < 0:
		return errors.New("--config.reload-interval must not be negative")
	case f.server.MaxRequests < 0:
		return errors.New("--web.max-requests must not be negative")
	}
	return nil
}

func (f *serveFlags) run(ctx context.Context, env environment) error {
	if err := f.check(); err != nil {
		return err
	}
	// Caught from the start and with no file too, for its default is to end the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	s, err := f.sources.open(env)
	if err != nil {
		return err
	}
	tuneMemory(env.log)
	s.answersFit = f.answerFit
	books, err := s.feed(ctx, f.follow)
	if err != nil {
		return err
	}
	if s.file != nil {
		books.snapshot = withReloadStatus(books.snapshot, s.file)
		go s.file.Watch(ctx, hangups, time.Tick(f.reloadInterval), env.log, books.apply)
	}
	options := f.server
	if f.answerFit {
		options.Fit = books.snapshot
	}
	options.Collector = collector.New(books.snapshot, collector.Options{OmitNodes: !f.nodeSeries, OmitNamespaces: !f.namespaceSeries})
	options.Ready, options.Example, options.ProcessMetrics, options.Log = books.ready, books.example, !f.withoutProcessMetrics, env.log
	routes, err := server.New(options)
	if err != nil {
		return err
	}
	env.log.Info("Starting "+programName, "version", version.Info())
	return listen(ctx, routes, f.web, env.log)
}

func withReloadStatus(snapshot func() collector.Snapshot, file *config.File) func() collector.Snapshot {
	return func() collector.Snapshot {
		// Read first, so that a reload is never reported before its figures are.
		status := file.Status()
		current := snapshot()
		current.Reload = &status
		return current
	}
}

// tuneMemory trades a little CPU for a smaller heap, and keeps under the container's limit. $GOGC and $GOMEMLIMIT win.
func tuneMemory(log *slog.Logger) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	if _, err := memlimit.Set(memlimit.WithRatio(0.8)); err != nil {
		log.Debug("Found no container memory limit", "err", err)
	}
}

func listen(ctx context.Context, routes http.Handler, flags *web.FlagConfig, log *slog.Logger) error {
	httpServer := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- web.ListenAndServe(httpServer, flags, log) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info("Shutting down")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := httpServer.Shutdown(grace); err != nil {
		return httpServer.Close()
	}
	return nil
}
