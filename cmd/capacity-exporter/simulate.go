package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// simulations has a constructor for each subcommand of simulate.
var simulations = []func(parent *kingpin.CmdClause, sources *sourceFlags) command{
	newDrainCommand, newLoseCommand, newUpgradeCommand, newPeakCommand, newShrinkCommand, newMachinesCommand,
}

func newSimulateCommands(cli *kingpin.Application, sources *sourceFlags) []command {
	parent := cli.Command("simulate", "Show what becomes of the pods if nodes go, or at the peak. It changes nothing.")
	var commands []command
	for _, newCommand := range simulations {
		commands = append(commands, newCommand(parent, sources))
	}
	return commands
}

// readToSimulate reads the whole cluster, with all that decides whether a pod may move, and where to.
func (f *sourceFlags) readToSimulate(ctx context.Context, env environment, more ...kube.Purpose) (*state.View, error) {
	if f.nodeSelector != "" {
		return nil, errors.New("-l would hide the nodes that pods could move to: " +
			"choose nodes with --nodes SELECTOR, or a pool with --pool")
	}
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	options.Purposes, options.EveryPod = eviction.Purposes, true
	for _, purpose := range more {
		options.Purposes |= purpose
	}
	cluster, err := f.read(ctx, env, options)
	if err != nil {
		return nil, err
	}
	return cluster.View(), nil
}

// withProgress shows, once work has taken a while, how many of its steps are done.
func (e environment) withProgress(what string, work func(step func(done, total int))) {
	progress := terminal.NewProgress(e.stderr)
	defer progress.Stop()
	progress.Watch(e.placements)
	progress.Step(what, 0, 1)
	work(func(done, total int) { progress.Step(what, done, total) })
}

// placing is withProgress for a question that has no steps to count.
func placing[Q, A any](
	ctx context.Context, env environment, ask func(context.Context, *state.View, Q) (A, error), view *state.View, q Q,
) (answer A, err error) {
	env.withProgress("placing pods", func(func(done, total int)) { answer, err = ask(ctx, view, q) })
	return answer, err
}

// exitFor ends a command that has printed a verdict.
func exitFor(verdict finding.Verdict) error {
	switch verdict {
	case finding.TooFew:
		return exitTooFew
	case finding.CannotTell:
		return exitCannotTell
	}
	return nil
}
