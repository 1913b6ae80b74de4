package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

const prometheusOutput = "prometheus"

type reportFlags struct {
	sources                              *sourceFlags
	by, basis, output, sort, over        string
	podSelector, since                   string
	long, hasBy, hasSort                 bool
	pools, namespaces, resources, labels []string
	allNamespaces                        bool
}

func newReportCommand(cli *kingpin.Application, sources *sourceFlags) command {
	clause := cli.Command("report", "Show requests, limits and usage by node, pool, namespace, workload or label.")
	f := &reportFlags{sources: sources}
	clause.Flag("by", "Group by "+breakdown.KeyNames+" (the pod's, or else its namespace's). "+
		"team is the label of --team.label. Cross them with commas, as in namespace,zone.").
		Default("node").IsSetByUser(&f.hasBy).StringVar(&f.by)
	clause.Flag("long", "Give the table a line for each resource, with every figure.").
		BoolVar(&f.long)
	clause.Flag("basis", "Show percentages of allocatable or of capacity.").
		Default("allocatable").EnumVar(&f.basis, "allocatable", "capacity")
	clause.Flag("output", "Output format: table, json, yaml, csv, markdown, html or prometheus. "+
		"html and markdown review the whole cluster; with a flag such as --by, markdown is the table.").
		Short('o').Default("table").
		EnumVar(&f.output, "table", "json", "yaml", "csv", markdownOutput, htmlOutput, prometheusOutput)
	clause.Flag("sort", "Sort by name, or largest first by requested, limit, usage, unused, free or cost. "+
		"The resource is cpu unless you name one, as in memory:usage.").
		Default("name").IsSetByUser(&f.hasSort).StringVar(&f.sort)
	clause.Flag("since", "Show what has changed since this snapshot, the largest change first.").
		PlaceHolder("SNAPSHOT").StringVar(&f.since)
	clause.Flag("over", "Show only what has requests, limits or usage over this percentage.").
		PlaceHolder("PERCENT").StringVar(&f.over)
	clause.Flag("pool", "Show only this node pool. Repeatable.").
		PlaceHolder("NAME").StringsVar(&f.pools)
	clause.Flag("namespace", "Count only the pods of this namespace. Repeatable.").
		Short('n').PlaceHolder("NAME").StringsVar(&f.namespaces)
	addAllNamespacesFlag(clause, &f.allNamespaces)
	clause.Flag("pod.selector", "Count only the pods that match this label selector.").
		PlaceHolder("SELECTOR").StringVar(&f.podSelector)
	clause.Flag("resource", "Show only this resource. Repeatable.").
		PlaceHolder("NAME").StringsVar(&f.resources)
	clause.Flag("label-columns", "With --by node or pod, add this node label as a column. Repeatable.").
		Short('L').PlaceHolder("KEY").StringsVar(&f.labels)
	return command{clause: clause, run: f.run}
}

func (f *reportFlags) run(ctx context.Context, env environment) error {
	if f.output == htmlOutput || f.output == markdownOutput && !f.shapesTable() {
		return f.runReview(ctx, env)
	}
	options, err := f.options()
	if err != nil {
		return err
	}
	sourceOptions, err := f.sources.options()
	if err != nil {
		return err
	}
	// As with kubectl get, the context's namespace narrows only a list of things that are in one.
	if options.By.Has(breakdown.ByPod) || options.By.Has(breakdown.ByWorkload) || f.allNamespaces {
		options.Namespaces = f.sources.listedNamespaces(env, options.Namespaces, f.allNamespaces)
	}
	sourceOptions.Purposes, sourceOptions.EveryPod = options.Purposes(), !options.GroupsNodes()
	if f.output == prometheusOutput {
		sourceOptions.Purposes &^= kube.ForDevices // as on /metrics, where they have to be asked for
	}
	cluster, err := f.sources.read(ctx, env, sourceOptions)
	if err != nil {
		return err
	}
	if f.output == prometheusOutput {
		return collector.New(cluster.Snapshot, collector.Options{}).WriteText(env.stdout)
	}
	result, err := f.breakDown(ctx, env, cluster.View(), sourceOptions, options)
	if err != nil {
		return err
	}
	switch f.output {
	case "json":
		return data.WriteReportJSON(env.stdout, result)
	case "yaml":
		return data.WriteReportYAML(env.stdout, result)
	case "csv":
		return data.WriteReportCSV(env.stdout, result)
	}
	env.markdown = f.output == markdownOutput
	if err := env.writeOrigin(result.Origin); err != nil {
		return err
	}
	if result.Since != nil {
		return text.ReportSince(result).Write(env.stdout, env.style())
	}
	if f.long {
		return text.LongReport(result, env.style()).Write(env.stdout, env.style())
	}
	return text.Report(result, env.style()).Write(env.stdout, env.style())
}

func (f *reportFlags) breakDown(
	ctx context.Context, env environment, view *state.View, sourceOptions app.Options, options breakdown.Options,
) (*breakdown.Result, error) {
	if f.since == "" {
		return breakdown.New(view, options)
	}
	warn := func(message string) { env.warn("--since: " + message) }
	input := app.Input{Dumps: app.DumpsAt([]string{f.since}, env.stdin), Warn: warn}
	earlier, err := app.Read(ctx, input, sourceOptions)
	if err != nil {
		return nil, fmt.Errorf("--since: %w", err)
	}
	if !f.hasSort {
		options.Order = breakdown.Order{}
	}
	result, err := breakdown.Since(earlier.View(), view, options)
	if err != nil {
		return nil, fmt.Errorf("--since %s: %w", f.since, err)
	}
	return result, nil
}

func (f *reportFlags) options() (breakdown.Options, error) {
	options := breakdown.Options{
		Basis:      breakdown.Basis(f.basis),
		Pools:      splitCommaLists(f.pools),
		Namespaces: splitCommaLists(f.namespaces),
		Labels:     splitCommaLists(f.labels),
		WholeRows:  !f.long && (f.output == "table" || f.output == markdownOutput),
	}
	for _, name := range splitCommaLists(f.resources) {
		options.Resources = append(options.Resources, amount.Resource(name))
	}
	var err error
	keys := splitCommaLists([]string{f.by})
	if at := slices.Index(keys, string(breakdown.ByTeam)); at >= 0 {
		if keys[at] = "label:" + f.sources.teamLabel; f.sources.teamLabel == "" {
			return options, errors.New("--by team needs --team.label KEY, the label that names a pod's team")
		}
	}
	options.By, err = breakdown.ParseGrouping(strings.Join(keys, ","))
	if err != nil {
		return options, fmt.Errorf("--by: %w", err)
	}
	if f.podSelector != "" {
		options.PodSelector, err = labels.Parse(f.podSelector)
		if err != nil {
			return options, fmt.Errorf("--pod.selector: %w", err)
		}
	}
	options.Order, err = breakdown.ParseOrder(f.sort)
	if err != nil {
		return options, fmt.Errorf("--sort: %w", err)
	}
	if f.over != "" {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(f.over, "%"), 64)
		if err != nil || percent < 0 || math.IsNaN(percent) {
			return options, fmt.Errorf("--over: %q is not a percentage such as 90", f.over)
		}
		options.Over = amount.Ratio{Value: percent / 100, Known: true}
	}
	if err := f.checkCombination(&options); err != nil {
		return options, err
	}
	return options, checkLabelKeys("--label-columns", options.Labels)
}

func (f *reportFlags) selects() bool {
	return len(f.pools)+len(f.namespaces)+len(f.resources)+len(f.labels) > 0 || f.over+f.podSelector+f.since != ""
}

func (f *reportFlags) shapesTable() bool { return f.selects() || f.hasBy || f.long || f.sort != "name" }

// checkCombination refuses flags that would have no effect with the chosen grouping or format.
func (f *reportFlags) checkCombination(options *breakdown.Options) error {
	switch {
	case f.output == prometheusOutput && f.selects():
		return errors.New("-o prometheus prints every series that /metrics would; only --node.selector narrows it")
	case f.since != "" && f.long:
		return errors.New("--since has one form of table: for every figure, use -o json or -o csv")
	case f.since == "-" && slices.Contains(f.sources.files, "-"):
		return errors.New("--since and --from-file cannot both read standard input")
	case len(f.namespaces) > 0 && options.GroupsNodes():
		return errors.New("--namespace needs --by namespace, or another key of pods; try --by namespace," + f.by)
	case len(f.labels) > 0 && !options.By.Has(breakdown.ByNode):
		return errors.New("--label-columns needs --by node or --by pod; " +
			"to group by a label, use --by node-label:KEY")
	}
	return nil
}
