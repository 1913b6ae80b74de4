// Command capacity-observer is the ObservabilityIndicant controller and its data-source plugins.
// This package holds only flags and wiring.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/promslog"
	promslogflag "github.com/prometheus/common/promslog/flag"
	"github.com/prometheus/common/version"
	"k8s.io/klog/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/buildinfo"
)

const (
	program = "capacity-observer"
	// defaultEndpoint is where Arbiter's plugins listen.
	defaultEndpoint = "/var/run/observer.sock"

	exitFailure, exitUsage = 1, 2
)

// action is a command whose flags have been parsed. It runs until ctx ends.
type action func(ctx context.Context, logger *slog.Logger) error

// usageError is an error in the flags or the files they name.
type usageError struct{ error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	buildinfo.FillVersion()
	run, logConfig, err := parse(os.Args[1:])
	if err == nil {
		logger := promslog.New(logConfig)
		klog.SetSlogLogger(logger)
		err = run(ctx, logger)
	}
	if err == nil {
		return
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", program, err)
	if errors.As(err, new(usageError)) {
		os.Exit(exitUsage)
	}
	os.Exit(exitFailure)
}

func parse(args []string) (action, *promslog.Config, error) {
	app := kingpin.New(program, "Fills the status of ObservabilityIndicant objects from data-source plugins.")
	app.Version(version.Print(program)).UsageWriter(os.Stdout).HelpFlag.Short('h')
	logConfig := &promslog.Config{}
	promslogflag.AddFlags(app, logConfig)

	actions := map[string]action{}
	add := func(command *kingpin.CmdClause, define func(*kingpin.CmdClause) action) {
		actions[command.FullCommand()] = define(command)
	}
	add(app.Command("run", "Run the controller."), defineRun)
	plugins := app.Command("plugin", "Serve a data source on a Unix socket.")
	add(plugins.Command("metrics-server", "Serve the cpu and memory usage of nodes and pods."), defineMetricsServer)
	add(plugins.Command("prometheus", "Serve the results of PromQL queries."), definePrometheus)

	// Left to itself, kingpin answers a missing command with the usage and exit code 0.
	parsed, err := app.ParseContext(args)
	if err == nil && parsed.SelectedCommand == nil && !asksForHelpOrVersion(parsed) {
		return nil, nil, usageError{errors.New("a command is needed: run or plugin; try --help")}
	}
	command, err := app.Parse(args)
	if err != nil {
		return nil, nil, usageError{fmt.Errorf("%w; try --help", err)}
	}
	return actions[command], logConfig, nil
}

// asksForHelpOrVersion reports whether one of the flags that need no command was given.
func asksForHelpOrVersion(parsed *kingpin.ParseContext) bool {
	for _, element := range parsed.Elements {
		if flag, ok := element.Clause.(*kingpin.FlagClause); ok && (flag.Model().IsBoolFlag() || flag.Model().Hidden) {
			return true
		}
	}
	return false
}
