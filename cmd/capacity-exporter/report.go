package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

const prometheusOutput = "prometheus"

type reportFlags struct {
	sources                              *sourceFlags
	by, basis, output, sort, over        string
	pools, namespaces, resources, labels []string
}

func newReportCommand(cli *kingpin.Application, sources *sourceFlags) command {
	clause := cli.Command("report", "Show requests, limits and usage by node, pool, namespace or pod.")
	f := &reportFlags{sources: sources}
	clause.Flag("by", "Group by node, pool, namespace or pod.").
		Default("node").EnumVar(&f.by, "node", "pool", "namespace", "pod")
	clause.Flag("basis", "Show percentages of allocatable or of capacity.").
		Default("allocatable").EnumVar(&f.basis, "allocatable", "capacity")
	clause.Flag("output", "Output format: table, json, yaml, csv or prometheus.").
		Short('o').Default("table").EnumVar(&f.output, "table", "json", "yaml", "csv", prometheusOutput)
	clause.Flag("sort", "Sort by name, or largest first by requested, limit, usage or free. "+
		"The resource is cpu unless you name one, as in memory:usage.").
		Default("name").StringVar(&f.sort)
	clause.Flag("over", "Show only the lines with requests, limits or usage over this percentage.").
		PlaceHolder("PERCENT").StringVar(&f.over)
	clause.Flag("pool", "Show only this node pool. Repeatable.").
		PlaceHolder("NAME").StringsVar(&f.pools)
	clause.Flag("namespace", "With --by namespace or pod, show only this namespace. Repeatable.").
		Short('n').PlaceHolder("NAME").StringsVar(&f.namespaces)
	clause.Flag("resource", "Show only this resource. Repeatable.").
		PlaceHolder("NAME").StringsVar(&f.resources)
	clause.Flag("label-columns", "With --by node or pod, add this node label as a column. Repeatable.").
		Short('L').PlaceHolder("KEY").StringsVar(&f.labels)
	return command{clause: clause, run: f.run}
}

func (f *reportFlags) run(ctx context.Context, env environment) error {
	options, err := f.options()
	if err != nil {
		return err
	}
	sourceOptions, err := f.sources.options()
	if err != nil {
		return err
	}
	sourceOptions.Purposes, sourceOptions.EveryPod = kube.ForUsage, !options.By.GroupsNodes()
	cluster, err := f.sources.read(ctx, env, sourceOptions)
	if err != nil {
		return err
	}
	if f.output == prometheusOutput {
		return collector.New(cluster.Snapshot, collector.Options{}).WriteText(env.stdout)
	}
	result, err := breakdown.New(cluster.View(), options)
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
	if err := env.writeOrigin(result.Origin); err != nil {
		return err
	}
	return text.WriteReport(env.stdout, result, terminal.StyleOf(env.stdout))
}

func (f *reportFlags) options() (breakdown.Options, error) {
	options := breakdown.Options{
		By:         breakdown.Grouping(f.by),
		Basis:      breakdown.Basis(f.basis),
		Pools:      splitCommaLists(f.pools),
		Namespaces: splitCommaLists(f.namespaces),
		Labels:     splitCommaLists(f.labels),
	}
	for _, name := range splitCommaLists(f.resources) {
		options.Resources = append(options.Resources, amount.Resource(name))
	}
	var err error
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
	if err := f.checkCombination(options.By); err != nil {
		return options, err
	}
	return options, checkLabelKeys("--label-columns", options.Labels)
}

// checkCombination refuses flags that would have no effect with the chosen grouping or format.
func (f *reportFlags) checkCombination(by breakdown.Grouping) error {
	selects := len(f.pools)+len(f.namespaces)+len(f.resources)+len(f.labels) > 0 || f.over != ""
	switch {
	case f.output == prometheusOutput && selects:
		return errors.New("-o prometheus prints every series that /metrics would; only --node.selector narrows it")
	case len(f.namespaces) > 0 && by.GroupsNodes():
		return errors.New("--namespace needs --by namespace or --by pod")
	case len(f.labels) > 0 && by != breakdown.ByNode && by != breakdown.ByPod:
		return errors.New("--label-columns needs --by node or --by pod; " +
			"to group by a label, use --by pool --pool.label KEY")
	}
	return nil
}
