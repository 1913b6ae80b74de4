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
	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/report"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
)

const prometheusOutput = "prometheus"

type reportFlags struct {
	sources                              *sourceFlags
	by, basis, output, sort, over        string
	pools, namespaces, resources, labels []string
}

func newReportCommand(app *kingpin.Application, sources *sourceFlags) command {
	clause := app.Command("report", "Print the books once.")
	f := &reportFlags{sources: sources}
	clause.Flag("by", "What a row is: node, pool, namespace or pod.").Default("node").EnumVar(&f.by, "node", "pool", "namespace", "pod")
	clause.Flag("basis", "What percentages are of: allocatable or capacity.").Default("allocatable").EnumVar(&f.basis, "allocatable", "capacity")
	clause.Flag("output", "table, json, yaml, csv or prometheus.").Short('o').Default("table").EnumVar(&f.output, "table", "json", "yaml", "csv", prometheusOutput)
	clause.Flag("sort", "name, or largest first by requested, limit, usage or free; of cpu, or of a resource as in memory:usage.").Default("name").StringVar(&f.sort)
	clause.Flag("over", "Keep only the lines with a figure over this percentage.").PlaceHolder("PERCENT").StringVar(&f.over)
	clause.Flag("pool", "Keep only this node pool. Repeatable.").PlaceHolder("NAME").StringsVar(&f.pools)
	clause.Flag("namespace", "With --by namespace or pod, keep only this namespace. Repeatable.").Short('n').PlaceHolder("NAME").StringsVar(&f.namespaces)
	clause.Flag("resource", "Keep only this resource. Repeatable.").PlaceHolder("NAME").StringsVar(&f.resources)
	clause.Flag("label-columns", "With --by node or pod, add this node label as a column. Repeatable.").Short('L').PlaceHolder("KEY").StringsVar(&f.labels)
	return command{clause: clause, run: f.run}
}

func (f *reportFlags) run(ctx context.Context, env environment) error {
	options, err := f.options()
	if err != nil {
		return err
	}
	loaded, err := f.sources.loadOnce(ctx, env)
	if err != nil {
		return err
	}
	if f.output == prometheusOutput {
		return collector.New(func() collector.Snapshot { return snapshotOf(loaded) }, collector.Options{}).WriteText(env.stdout)
	}
	options.Example = loaded.Example
	r, err := report.New(loaded.Ledger, loaded.Books(), options)
	if err != nil {
		return err
	}
	switch f.output {
	case "json":
		return r.WriteJSON(env.stdout)
	case "yaml":
		return r.WriteYAML(env.stdout)
	case "csv":
		return r.WriteCSV(env.stdout)
	}
	return r.WriteTable(env.stdout, terminal.StyleOf(env.stdout))
}

func (f *reportFlags) options() (options report.Options, err error) {
	options = report.Options{
		By: report.Grouping(f.by), Basis: ledger.Basis(f.basis),
		Pools: splitCommaLists(f.pools), Namespaces: splitCommaLists(f.namespaces), Labels: splitCommaLists(f.labels),
	}
	for _, name := range splitCommaLists(f.resources) {
		options.Resources = append(options.Resources, amount.Resource(name))
	}
	if options.Order, err = report.ParseOrder(f.sort); err != nil {
		return options, fmt.Errorf("--sort: %w", err)
	}
	if f.over != "" {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(f.over, "%"), 64)
		if err != nil || percent < 0 || math.IsNaN(percent) {
			return options, fmt.Errorf("--over: %q is not a percentage such as 90", f.over)
		}
		options.Over = amount.Ratio{Value: percent / 100, Known: true}
	}
	switch selects := len(f.pools)+len(f.namespaces)+len(f.resources)+len(f.labels) > 0 || f.over != ""; {
	case f.output == prometheusOutput && selects:
		return options, errors.New("-o prometheus prints every series that /metrics would; only --node.selector narrows it")
	case len(f.namespaces) > 0 && options.By != report.ByNamespace && options.By != report.ByPod:
		return options, errors.New("--namespace needs --by namespace or --by pod")
	case len(f.labels) > 0 && options.By != report.ByNode && options.By != report.ByPod:
		return options, errors.New("--label-columns needs --by node or --by pod; to group by a label, use --by pool --pool.label KEY")
	}
	return options, checkLabelKeys("--label-columns", options.Labels)
}
