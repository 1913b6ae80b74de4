package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/server"
)

const (
	shutdownGrace = 5 * time.Second

	loopbackAddress = "127.0.0.1:9847"
	everyAddress    = ":9847"
)

// defaultAddress keeps a laptop's cluster from its network, since the page asks for no password. A container is
// reached only through its own interface. The kubelet marks a pod, and our image sets the variable.
func defaultAddress(getenv func(string) string) string {
	address := loopbackAddress
	if getenv("KUBERNETES_SERVICE_HOST") != "" {
		address = everyAddress
	}
	return cmp.Or(getenv("CAPACITY_EXPORTER_LISTEN_ADDRESS"), address)
}

type serveFlags struct {
	sources                          *sourceFlags
	web                              *web.FlagConfig
	server                           server.Options
	nodeSeries, namespaceSeries      bool
	deviceSeries                     bool
	withoutProcessMetrics, answerFit bool
	podNames                         bool
	reloadInterval, watchTimeout     time.Duration
	lossLabels                       []string
	usageInterval, usageTimeout      time.Duration
}

func newServeCommand(cli *kingpin.Application, sources *sourceFlags, address string, isDefault bool) command {
	clause := cli.Command("serve", "Serve /metrics and a page. Outside kubectl this is the default; see serve --help.")
	if isDefault {
		clause.Default()
	}
	f := &serveFlags{sources: sources, web: kingpinflag.AddFlags(clause, cmp.Or(address, loopbackAddress))}
	clause.GetFlag("web.listen-address").Help("Where to listen. Repeatable. In a pod or our image the default is " +
		everyAddress + ", which is every interface.")
	clause.Flag("web.telemetry-path", "Where to serve the metrics.").
		Default("/metrics").StringVar(&f.server.TelemetryPath)
	clause.Flag("web.max-requests", "How many scrapes to serve at once; more wait their turn. 0 is no limit.").
		Default("40").IntVar(&f.server.MaxRequests)
	clause.Flag("web.disable-exporter-metrics", "Leave out the go_* and process_* series.").
		BoolVar(&f.withoutProcessMetrics)
	clause.Flag("web.enable-fit", "Answer GET /api/v1/fit?cpu=&memory= (or class=) as the fit command does.").
		BoolVar(&f.answerFit)
	clause.Flag("web.enable-pod-names", "Show pods on the page; also nodes and namespaces whose series are off.").
		BoolVar(&f.podNames)
	clause.Flag("config.reload-interval", "The time between checks of --config.file for a change. "+
		"With 0 it is reloaded only on SIGHUP.").
		Default(flagDefault(app.DefaultReloadInterval)).
		DurationVar(&f.reloadInterval)
	clause.Flag("collector.node", "Export the series of each node. On by default.").
		Default("true").BoolVar(&f.nodeSeries)
	clause.Flag("collector.namespace", "Export the series of each namespace. On by default.").
		Default("true").BoolVar(&f.namespaceSeries)
	clause.Flag("collector.devices", "Export each pool's devices from ResourceSlices. Needs Kubernetes 1.34.").
		BoolVar(&f.deviceSeries)
	clause.Flag("loss.label", "Also export how many pods would find no node if the nodes with each value of this "+
		"label were lost. It keeps every pod in memory. Repeatable; with --demo, the zone by default.").
		PlaceHolder("KEY").StringsVar(&f.lossLabels)
	clause.Flag("usage.interval", "The time between polls of metrics-server.").
		Default(flagDefault(app.DefaultUsageInterval)).DurationVar(&f.usageInterval)
	clause.Flag("usage.timeout", "How long to wait while metrics-server sends nothing.").
		Default(flagDefault(app.DefaultUsageTimeout)).DurationVar(&f.usageTimeout)
	clause.Flag("watch.timeout", "How often watches are renewed, which reveals a hung one or lost access.").
		Default(flagDefault(app.DefaultWatchTimeout)).DurationVar(&f.watchTimeout)
	return command{clause: clause, run: f.run}
}

func (f *serveFlags) check() error {
	switch {
	case f.usageInterval <= 0 || f.usageTimeout <= 0:
		return errors.New("--usage.interval and --usage.timeout must be above 0")
	case f.watchTimeout < time.Second:
		return errors.New("--watch.timeout must be at least 1s")
	case f.reloadInterval < 0:
		return errors.New("--config.reload-interval must not be negative")
	case f.server.MaxRequests < 0:
		return errors.New("--web.max-requests must not be negative")
	case len(f.lossLabels) > 0 && f.sources.nodeSelector != "":
		return errors.New("--loss.label needs every node: --node.selector would hide those that pods could move to")
	}
	return checkLabelKeys("--loss.label", f.lossLabels)
}

func (f *serveFlags) run(ctx context.Context, env environment) error {
	if err := f.check(); err != nil {
		return err
	}
	// Caught from the start and with no file too, for its default is to end the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	f.tuneMemory(env.log)
	cluster, err := f.open(ctx, env)
	if err != nil {
		return err
	}
	go cluster.WatchConfig(ctx, hangups, f.reloadInterval)

	options := f.server
	series := collector.Options{OmitNodes: !f.nodeSeries, OmitNamespaces: !f.namespaceSeries}
	options.Collector = collector.New(cluster.Snapshot, series)
	options.Ready, options.Page = cluster.Ready, f.pageOptions(cluster)
	options.ProcessMetrics, options.Log = !f.withoutProcessMetrics, env.log
	if f.answerFit {
		options.Fit = cluster.View
	}
	routes, err := server.New(options)
	if err != nil {
		return err
	}
	env.log.Info("Starting "+programName, "version", version.Info())
	if env.listening != nil {
		env.listening()
	}
	return listen(ctx, routes, f.web, env.log)
}

func (f *serveFlags) open(ctx context.Context, env environment) (*app.Cluster, error) {
	options, err := f.sources.options()
	if err != nil {
		return nil, err
	}
	options.Purposes, options.Reloadable, options.Log = kube.ForUsage, true, env.log
	if f.answerFit {
		options.Purposes |= kube.ForAdmission
	}
	if f.deviceSeries {
		options.Purposes |= kube.ForDevices
	}
	options.LossLabels = slices.Compact(slices.Sorted(slices.Values(f.lossLabels)))
	if f.sources.demo && f.sources.nodeSelector == "" && len(f.lossLabels) == 0 {
		options.LossLabels = []string{corev1.LabelTopologyZone}
	}
	if !f.sources.isLive() {
		options.EveryPod = f.sources.demo // for the owners of the pods that its page names
		defer env.markExample()
		return f.sources.read(ctx, env, options)
	}
	credentials, err := f.sources.credentials()
	if err != nil {
		return nil, err
	}
	options.WatchTimeout, options.UsageInterval, options.UsageTimeout = f.watchTimeout, f.usageInterval, f.usageTimeout
	// A poll leaves the last scrape's books as garbage. Collecting it now spares the next scrape, and reuses memory.
	options.AfterPodPoll = runtime.GC
	options.EventPause = 250 * time.Millisecond
	return app.Watch(ctx, credentials, options)
}

// tuneMemory trades a little CPU for a smaller heap, and keeps under the container's limit. $GOGC and $GOMEMLIMIT win.
func (f *serveFlags) tuneMemory(log *slog.Logger) {
	growth := 75 // enough for a scrape's books, so that it sets off no collection
	if len(f.lossLabels) > 0 {
		growth = 25 // the heap is three times as large, and the simulations are in no hurry
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(growth)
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
