package app

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/devices"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/idle"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/activity"
)

// Cluster is an open cluster, dump or example. It is safe for concurrent use.
type Cluster struct {
	options Options
	state   *state.State
	// followers is nil for a cluster that was read once.
	followers *followers
	// wasRefused says that the one reading could not have some kind.
	wasRefused bool
	classes    fit.ClassCounter
	// losses is nil until the first round of simulations has ended.
	losses atomic.Pointer[lossRound]

	// mu guards the idle report, which is made once for each observation.
	mu       sync.Mutex
	observed *activity.Observation
	report   *idle.Report
}

// View is the cluster as we know it now.
func (c *Cluster) View() *state.View { return c.state.View() }

// NodeView is View with the pods of one node.
func (c *Cluster) NodeView(node string) *state.View { return c.state.NodeView(node) }

// Check needs a cluster that was read once, with every pod and check.Purposes.
func (c *Cluster) Check(ctx context.Context, progress func(done, total int)) (*check.Answer, error) {
	view, packings := c.state.ScrapeView()
	return check.Ask(ctx, view, check.Question{Packings: packings, WasRefused: c.wasRefused, Progress: progress})
}

// Ready is nil while nodes and pods are known, and otherwise says why they are not.
func (c *Cluster) Ready() error { return c.state.Ready() }

// Snapshot is all that one scrape reads. It never waits for a source.
func (c *Cluster) Snapshot() collector.Snapshot { return collector.Snapshot(c.figures().Seal()) }

func (c *Cluster) figures() figures.Scrape {
	var reload *config.ReloadStatus
	if file := c.options.Config.file; file != nil && c.options.Reloadable {
		// Read before the view, so that a reload is never reported before its figures are.
		reload = new(file.Status())
	}
	view, packings := c.state.ScrapeView()
	losses, simulation := c.lastLosses(view)
	return figures.Scrape{
		Books: view.Books, Packings: packings, Sources: slices.Concat(view.Sources, simulation),
		Example: view.Example, Prices: view.Config.Prices,
		Headroom: c.classes.Count(view), Idle: c.idleReport(view.Idle), Reload: reload,
		Devices: devices.ByPool(view),
		Groups:  c.groups(view), Teams: view.Teams(), Losses: losses,
	}
}

func (c *Cluster) idleReport(observation *activity.Observation) *idle.Report {
	if observation == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if observation == c.observed {
		return c.report
	}
	report := idle.NewReport(observation)
	isNewFault := report.Fault != nil && (c.report == nil || fmt.Sprint(c.report.Fault) != report.Fault.Error())
	if isNewFault && c.followers != nil {
		c.options.Log.Warn("Cannot read a time from an owner of workloads", "err", report.Fault)
	}
	c.observed, c.report = observation, report
	return report
}

func (c *Cluster) groups(view *state.View) []ledger.Group {
	var groups []ledger.Group
	for _, label := range c.options.GroupLabels {
		groups = append(groups, view.Books.Groups(label)...)
	}
	return groups
}

// warnOfNodeLabels points out a misspelt label, which would otherwise put every node in one pool or group.
func (c *Cluster) warnOfNodeLabels(warn func(string)) {
	check := func(flag string, keys []string) {
		for _, key := range keys {
			nodes := c.View().Books.Nodes
			hasLabel := func(node *ledger.NodeBooks) bool { return node.Labels.Has(key) }
			if len(nodes) > 0 && !slices.ContainsFunc(nodes, hasLabel) {
				const format = "no node has the label %s that %s names; kubectl get nodes --show-labels lists them"
				warn(fmt.Sprintf(format, key, flag))
			}
		}
	}
	check("--pool.label", c.options.PoolLabels)
	check("--group.label", c.options.GroupLabels)
}
