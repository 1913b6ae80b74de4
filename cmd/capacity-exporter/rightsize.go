package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rightsize"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

const (
	maxWindow   = 90 * 24 * time.Hour
	patchOutput = "yaml"
)

type rightsizeFlags struct {
	sources             *sourceFlags
	prometheus          app.PrometheusOptions
	matchers            []string
	selection           rightsize.Selection
	allNamespaces, long bool
	window, output      string
	survive             survival.Goal
}

func newRightsizeCommand(cli *kingpin.Application, sources *sourceFlags) command {
	clause := cli.Command("rightsize", "Recommend each container's requests from its history in Prometheus, "+
		"and show what that would free. It changes nothing.")
	f := &rightsizeFlags{sources: sources}
	clause.Arg("workload", "Only these workloads, as NAME or KIND/NAME.").StringsVar(&f.selection.Workloads)
	clause.Flag("namespace", "Only this namespace. Repeatable.").
		Short('n').PlaceHolder("NAME").StringsVar(&f.selection.Namespaces)
	addAllNamespacesFlag(clause, &f.allNamespaces)
	clause.Flag("prometheus.url", "The base URL of a Prometheus-compatible server that has cAdvisor's series.").
		PlaceHolder("URL").StringVar(&f.prometheus.URL)
	clause.Flag("prometheus.http-config.file", "Credentials, TLS, proxy and headers, as in Prometheus' http_config.").
		PlaceHolder("FILE").StringVar(&f.prometheus.HTTPConfigFile)
	clause.Flag("prometheus.tenant", "The tenant to name in the X-Scope-OrgID header.").
		PlaceHolder("ID").StringVar(&f.prometheus.Tenant)
	clause.Flag("prometheus.matcher", `Read only the series that match, such as cluster="prod". Repeatable.`).
		PlaceHolder("MATCHER").StringsVar(&f.matchers)
	clause.Flag("window", "How much history to read, from 1d to 90d. It ends at the present.").
		Default("7d").StringVar(&f.window)
	clause.Flag("long", "Also list the requests that are about right.").BoolVar(&f.long)
	addSurviveFlag(clause, &f.survive)
	sources.addAcceptFlag(clause)
	clause.Flag("output", "Output format: table, json, markdown, or yaml (patches).").
		Short('o').Default("table").EnumVar(&f.output, "table", "json", markdownOutput, patchOutput)
	return command{clause: clause, run: f.run}
}

func (f *rightsizeFlags) run(ctx context.Context, env environment) error {
	env.markdown = f.output == markdownOutput
	answer, err := f.advise(ctx, env)
	if err != nil {
		return err
	}
	err = f.write(env, answer)
	if err == nil && !answer.IsWhole() {
		return exitCannotTell
	}
	return err
}

func (f *rightsizeFlags) advise(ctx context.Context, env environment) (*rightsize.Answer, error) {
	options, err := f.sources.options()
	if err != nil {
		return nil, err
	}
	if !options.NodeSelector.Empty() {
		return nil, errors.New("--node.selector would hide some of a workload's pods; " +
			"narrow the advice with --namespace, or name the workloads")
	}
	window, err := f.parseWindow()
	if err != nil {
		return nil, err
	}
	readHistory, err := f.historyReader()
	if err != nil {
		return nil, err
	}
	options.Purposes, options.EveryPod = rightsize.Purposes, true
	cluster, err := f.sources.read(ctx, env, options)
	if err != nil {
		return nil, err
	}
	if selector := cluster.View().NodeSelector; !selector.Empty() {
		return nil, fmt.Errorf("the snapshot was taken with -l %s, which hides some of a workload's pods; "+
			"take one of every node", selector)
	}
	f.selection.Namespaces = f.sources.listedNamespaces(env, f.selection.Namespaces, f.allNamespaces)
	survey, err := rightsize.NewSurvey(cluster.View(), f.selection)
	if err != nil {
		return nil, err
	}
	// A misspelt label is reported before the long read.
	if _, err := survival.NewGuard(ctx, cluster.View(), f.survive); err != nil {
		return nil, fmt.Errorf("--survive: %w", err)
	}
	histories, err := readShowingProgress(ctx, env, readHistory, survey.Request(window))
	if err != nil {
		return nil, err
	}
	answer := survey.Advise(histories, window)
	if f.output != patchOutput {
		env.withProgress("finding the nodes that could go", func(step func(done, total int)) {
			err = survey.AddNodeSavings(ctx, answer, f.survive, step)
		})
	}
	return answer, err
}

func readShowingProgress(
	ctx context.Context, env environment, read app.HistoryReader, request history.Request,
) ([]history.History, error) {
	progress := terminal.NewProgress(env.stderr)
	defer progress.Stop()
	step := func(done int) { progress.Step("reading the history of workloads", done, len(request.Workloads)) }
	step(0)
	return read(ctx, request, step, func(message string) { progress.Pause(func() { env.warn(message) }) })
}

func (f *rightsizeFlags) parseWindow() (time.Duration, error) {
	parsed, err := model.ParseDuration(f.window)
	window := time.Duration(parsed)
	switch {
	case err != nil:
		return 0, fmt.Errorf("--window: %q is not a duration such as 7d, 2w or 36h", f.window)
	case window < rightsize.MinHistory:
		return 0, fmt.Errorf("--window: %s is too short, for there is no advice on less than a day of history", parsed)
	case window > maxWindow:
		return 0, fmt.Errorf("--window: %s is over the limit of %s", parsed, model.Duration(maxWindow))
	}
	return window, nil
}

func (f *rightsizeFlags) historyReader() (app.HistoryReader, error) {
	if f.sources.demo && f.prometheus == (app.PrometheusOptions{}) && f.matchers == nil {
		return app.ExampleHistory, nil
	}
	if f.prometheus.URL == "" {
		return nil, errors.New("rightsize needs --prometheus.url; to see an example, use only --demo")
	}
	var matchers []app.Matcher
	for _, written := range f.matchers {
		parsed, err := app.ParseMatchers(written)
		if err != nil {
			return nil, fmt.Errorf("--prometheus.matcher: %w", err)
		}
		matchers = append(matchers, parsed...)
	}
	return app.PrometheusHistory(f.prometheus, matchers)
}

func (f *rightsizeFlags) write(env environment, answer *rightsize.Answer) error {
	switch f.output {
	case "json":
		return data.WriteRightsizeJSON(env.stdout, answer)
	case patchOutput:
		return data.WriteRightsizePatches(env.stdout, answer, text.RightsizeNotes(answer))
	}
	err := env.writeOrigin(answer.Origin)
	if err != nil {
		return err
	}
	return text.WriteRightsize(env.stdout, answer, env.style(), f.long)
}
