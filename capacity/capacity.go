// Package capacity opens a cluster, or a dump of one, for package collector. It reads and
// counts exactly as capacity-exporter does, and changes nothing in the cluster or the process.
package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Options says how to read a cluster. Its zero value is the exporter with no flags.
type Options struct {
	// NodeSelector is a label selector of the nodes to keep, as --node.selector.
	NodeSelector string
	// PoolLabels are the node labels that name a node's pool, as --pool.label.
	PoolLabels []string
	// ConfigFile is the path of the optional configuration, as --config.file.
	// Watch reloads it when its content changes.
	ConfigFile string
	// Logger is told when a source fails or recovers, and of what a dump lacks. If it is nil, nothing is logged.
	Logger *slog.Logger
}

// Cluster is an open cluster or dump. It is safe for concurrent use.
type Cluster struct{ opened *app.Cluster }

// Watch follows a cluster in the background until ctx ends. It returns at once, and retries
// a source that fails for ever. It needs the permissions of the exporter's ClusterRole.
func Watch(ctx context.Context, config *rest.Config, options Options) (*Cluster, error) {
	if config == nil {
		return nil, errors.New("the REST config is nil")
	}
	resolved, err := options.resolve()
	if err != nil {
		return nil, err
	}
	resolved.Reloadable = true
	opened, err := app.Watch(ctx, config, resolved)
	if err != nil {
		return nil, err
	}
	go opened.WatchConfig(ctx, nil, app.DefaultReloadInterval)
	return &Cluster{opened}, nil
}

// Read reads one cluster from snapshots, or from what kubectl get -o json or -o yaml prints.
func Read(options Options, dumps ...io.Reader) (*Cluster, error) {
	if len(dumps) == 0 || slices.Contains(dumps, nil) {
		return nil, errors.New("a dump to read is missing")
	}
	resolved, err := options.resolve()
	if err != nil {
		return nil, err
	}
	input := app.Input{Warn: func(message string) { resolved.Log.Warn(message) }}
	for i, reader := range dumps {
		name := fmt.Sprintf("dump %d", i+1)
		if file, ok := reader.(*os.File); ok {
			name = file.Name()
		}
		input.Dumps = append(input.Dumps, app.Dump{Name: name, Reader: reader})
	}
	opened, err := app.Read(context.Background(), input, resolved)
	if err != nil {
		return nil, err
	}
	return &Cluster{opened}, nil
}

func (o Options) resolve() (app.Options, error) {
	resolved := app.Options{
		Purposes:   kube.ForUsage,
		PoolLabels: slices.Clone(o.PoolLabels),
		Log:        cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
	}
	var err error
	if resolved.NodeSelector, err = labels.Parse(o.NodeSelector); err != nil {
		return resolved, fmt.Errorf("NodeSelector: %w", err)
	}
	if err := app.CheckLabelKeys(o.PoolLabels); err != nil {
		return resolved, fmt.Errorf("PoolLabels: %w", err)
	}
	if o.ConfigFile != "" {
		resolved.Config, err = app.LoadConfig(o.ConfigFile)
	}
	return resolved, err
}

// Snapshot is all that one scrape reads: give it to collector.New. It never waits for the
// API server. Until Ready returns nil, it has only the exporter's own series.
func (c *Cluster) Snapshot() collector.Snapshot { return c.opened.Snapshot() }

// Ready is nil while the cluster's nodes and pods are known, and otherwise says why they are not.
func (c *Cluster) Ready() error { return c.opened.Ready() }
