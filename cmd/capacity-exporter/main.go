// Command capacity-exporter reports how full a Kubernetes cluster is, to
// Prometheus and at the terminal. It holds flags and wiring, and no arithmetic.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/promslog"
	promslogflag "github.com/prometheus/common/promslog/flag"
	"github.com/prometheus/common/version"
	"k8s.io/klog/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/buildinfo"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

const (
	programName  = "capacity-exporter"
	exitBadInput = 2
	// signalGrace is how long a command has to end by itself after a signal, and to clear its progress line.
	signalGrace = 250 * time.Millisecond
)

// command is a subcommand's flags and what it does with them.
type command struct {
	clause *kingpin.CmdClause
	run    func(ctx context.Context, env environment) error
}

// environment is what a command may touch of its process.
type environment struct {
	// defaultAddress is where serve listens unless it is told. Empty is loopback.
	defaultAddress string
	stdin          io.Reader
	stdout, stderr io.Writer
	log            *slog.Logger
	// listening, if it is set, is called when serve has connections to finish before the process may end.
	listening func()
	// markdown says that answers for a person are wanted as Markdown.
	markdown bool
	// plugin is the name by which kubectl ran the program, if it did.
	plugin string
	// placements counts the solver's work, to show progress.
	placements *atomic.Int64
	// owesExampleNote is set from the reading of the example until that has been said.
	owesExampleNote *bool
}

// warn tells the person at the terminal something that does not stop the command.
func (e environment) warn(message string) { e.say("warning", message) }

func (e environment) say(level, message string) {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = terminal.Escape(line)
	}
	fmt.Fprintf(e.stderr, "%s: %s\n", level, strings.Join(lines, "\n  "))
}

// exitCode ends a command that has printed its answer with a status other than 0.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var listening atomic.Bool
	context.AfterFunc(ctx, func() {
		stop() // A second signal is not caught.
		// A blocked read or write, or a long computation, does not see the context end.
		time.Sleep(signalGrace)
		if !listening.Load() {
			os.Exit(exitBadInput)
		}
	})
	// Our sources report each of client-go's faults in their own words.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	buildinfo.FillVersion()
	plugin, args := invocation(os.Args)
	env := environment{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, plugin: plugin}
	env.defaultAddress = defaultAddress(os.Getenv)
	env.listening = func() { listening.Store(true) }
	os.Exit(run(ctx, args, env))
}

func newCommandLine(args []string, env environment) (*kingpin.Application, []command, *promslog.Config) {
	cli := kingpin.New(cmp.Or(env.plugin, programName),
		"How full a Kubernetes node or pool is, why it reads over 100%, where the rest went, and what still fits.")
	cli.Version(version.Print(programName)).ErrorWriter(env.stderr)
	setHelp(cli, env)
	cli.HelpFlag.Short('h')
	logConfig := &promslog.Config{Writer: env.stderr}
	promslogflag.AddFlags(cli, logConfig)
	sources := addSourceFlags(cli)
	commands := []command{
		newServeCommand(cli, sources, env.defaultAddress, env.plugin == "" && !isCompleting(args)),
		newCheckCommand(cli, sources),
		newReportCommand(cli, sources),
		newExplainCommand(cli, sources),
		newSnapshotCommand(cli, sources),
		newQuotasCommand(cli, sources),
		newCheckConfigCommand(cli, sources),
		newReserveCommand(cli),
		newFitCommand(cli, sources),
		newRightsizeCommand(cli, sources),
	}
	commands = append(commands, newSimulateCommands(cli, sources)...)
	commands = append(commands, newVersionCommand(cli), newCompletionCommand(cli))
	for _, c := range commands {
		c.clause.HelpLong(exampleOf(cli.Name, c.clause.FullCommand()))
	}
	return cli, commands, logConfig
}

func run(ctx context.Context, args []string, env environment) int {
	cli, commands, logConfig := newCommandLine(args, env)
	args = attachDashes(args)
	chosen, err := cli.Parse(args)
	if err != nil {
		env.say("error", usageMessage(cli, args, err))
		return exitBadInput
	}
	env.log, env.owesExampleNote, env.placements = promslog.New(logConfig), new(bool), new(atomic.Int64)
	ctx = scheduler.CountingPlacements(ctx, env.placements)
	for _, c := range commands {
		if c.clause.FullCommand() == chosen {
			err = c.run(ctx, env)
		}
	}
	var code exitCode
	if err != nil && !errors.As(err, &code) {
		env.say("error", err.Error())
		return exitBadInput
	}
	env.markExample()
	return int(code)
}

// attachDashes joins a lone "-" to the flag before it, for kingpin would read it as empty.
func attachDashes(args []string) []string {
	var attached []string
	for i, arg := range args {
		switch last := len(attached) - 1; {
		case arg != "-" || i == 0 || !strings.HasPrefix(args[i-1], "-") || strings.Contains(args[i-1], "="):
			attached = append(attached, arg)
		case strings.HasPrefix(attached[last], "--"):
			attached[last] += "=-"
		default:
			attached[last] += "-"
		}
	}
	return attached
}
