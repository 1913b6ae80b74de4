package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

type checkFlags struct {
	sources        *sourceFlags
	failOn, output string
	allContexts    bool
	timeout        time.Duration
}

func newCheckCommand(cli *kingpin.Application, sources *sourceFlags) command {
	clause := cli.Command("check", "List everything that is wrong with a cluster or a fleet, worst first.")
	f := &checkFlags{sources: sources}
	clause.Flag("fail-on", "The least severity that exits 1: critical, warning or info.").
		Default(string(check.Warning)).
		EnumVar(&f.failOn, string(check.Critical), string(check.Warning), string(check.Info))
	clause.Flag("all-contexts", "Check every context of the kubeconfig.").BoolVar(&f.allContexts)
	clause.Flag("timeout", "How long each cluster of a fleet may take to be read.").
		Default("1m").DurationVar(&f.timeout)
	sources.addAcceptFlag(clause)
	addOutputFlag(clause, &f.output)
	return command{clause: clause, run: f.run}
}

func (f *checkFlags) run(ctx context.Context, env environment) error {
	env.markdown = f.output == markdownOutput
	contexts, err := f.contexts()
	if err != nil {
		return err
	}
	f.sources.contexts = contexts[:min(len(contexts), 1)]
	options, err := f.sources.options()
	if err != nil {
		return err
	}
	options.Purposes, options.EveryPod = check.Purposes, true
	var fleet []check.Cluster
	if len(contexts) > 1 {
		fleet = f.checkFleet(ctx, env, contexts, options)
	} else {
		fleet, err = f.checkOne(ctx, env, options)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	invocation := func(cluster string) []string {
		if len(contexts) > 1 {
			return f.sources.invocation(env, cluster)
		}
		return f.sources.invocation(env, f.sources.context())
	}
	if f.output == "json" {
		err = data.WriteJSON(env.stdout, data.CheckOf(fleet, invocation))
	} else {
		env.hasMarkedExample()
		err = text.CheckDocument(fleet, invocation, time.Now(), env.markdown).Write(env.stdout, env.style())
	}
	return cmp.Or(err, exitFor(check.Verdict(fleet, check.Severity(f.failOn))))
}

// contexts is empty for the current one, and for a file.
func (f *checkFlags) contexts() ([]string, error) {
	given := slices.Compact(slices.Sorted(slices.Values(f.sources.contexts)))
	switch {
	case f.timeout <= 0:
		return nil, errors.New("--timeout must be above 0")
	case slices.Contains(given, "") && len(given) > 1:
		return nil, errors.New("one --context is empty")
	case !f.allContexts:
		return given, nil
	case len(given) > 0 || !f.sources.isLive():
		return nil, errors.New("--all-contexts goes with none of --context, --from-file and --demo")
	}
	return app.Contexts(f.sources.kubeconfig)
}

// checkOne takes a bad file or kubeconfig for bad input, and a server that does not answer for a result.
func (f *checkFlags) checkOne(ctx context.Context, env environment, options app.Options) ([]check.Cluster, error) {
	if f.sources.isLive() {
		if _, err := f.sources.credentials(); err != nil {
			return nil, err
		}
	}
	one := check.Cluster{Name: f.sources.clusterName()}
	cluster, err := f.sources.read(ctx, env, options)
	switch {
	case err == nil:
		one.Answer, err = env.check(ctx, cluster)
	case f.sources.isLive():
		one.Err, err = err, nil
	}
	return []check.Cluster{one}, err
}

func (e environment) check(ctx context.Context, cluster *app.Cluster) (answer *check.Answer, err error) {
	e.withProgress("checks", func(step func(done, total int)) { answer, err = cluster.Check(ctx, step) })
	return answer, err
}

// invocation is the program with the flags that choose and describe a cluster.
func (f *sourceFlags) invocation(env environment, contextName string) []string {
	arguments := []string{cmp.Or(env.plugin, programName)}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				arguments = append(arguments, flag, value)
			}
		}
	}
	if f.demo {
		arguments = append(arguments, "--demo")
	}
	add("--from-file", f.files...)
	add("--kubeconfig", f.kubeconfig)
	add("--context", contextName)
	add("--as", f.impersonate.UserName)
	add("--as-group", f.impersonate.Groups...)
	add("--config.file", f.configFile)
	add("--pool.label", f.poolLabels...)
	return arguments
}
