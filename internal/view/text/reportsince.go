package text

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// changeColumn is one figure of a comparison.
type changeColumn struct {
	// heading stands over the column, and noun in the first line.
	heading, noun string
	figure        func(*breakdown.Row) amount.Optional
	format        func(int64) string
}

func changeColumns(result *breakdown.Result) []changeColumn {
	whole := func(count int64) string { return strconv.FormatInt(count, 10) }
	columns := []changeColumn{{"PODS", "pods", breakdown.CountOf, whole}}
	if result.GroupsNodes() {
		columns[0].heading, columns[0].noun = "NODES", "nodes"
	}
	resources := result.Resources
	if len(resources) == 0 {
		resources = []amount.Resource{amount.CPU, amount.Memory}
		for _, line := range slices.Concat(result.Total.Lines, result.Total.Before.Lines) {
			if line.Resource.IsAccelerator() && !slices.Contains(resources, line.Resource) {
				resources = append(resources, line.Resource)
			}
		}
	}
	for _, resource := range resources {
		name, unit := strings.ToUpper(path.Base(string(resource))), unitFor(resource, result)
		format := func(value int64) string { return unit.cell(breakdown.Figure{Amount: amount.Some(value)}).Text }
		requested := breakdown.AmountOf(resource, breakdown.Requested)
		columns = append(columns, changeColumn{name + " REQ", ResourceName(resource) + " requests", requested, format})
		if resource.IsMetered() {
			columns = append(columns, changeColumn{"USE", "", breakdown.AmountOf(resource, breakdown.Usage), format})
		}
	}
	if result.Money != nil {
		currency := cmp.Or(result.Money.Currency, "COST")
		monthly := func(value int64) string { return amount.Money(value).HumanMonthly() }
		noun := strings.TrimSuffix("the month's cost in "+result.Money.Currency, " in ")
		columns = append(columns, changeColumn{currency + "/MONTH", noun, breakdown.CostOf, monthly})
	}
	return columns
}

// change is empty where the figure is the same.
func (c changeColumn) change(row *breakdown.Row) string {
	switch size := row.Delta(c.figure).Size(); {
	case !size.Known:
		return amount.Unknown
	case size.Value > 0:
		return "+" + c.format(size.Value)
	case size.Value < 0:
		return "-" + c.format(-size.Value)
	}
	return ""
}

func (c changeColumn) value(row *breakdown.Row) string {
	if figure := c.figure(row); figure.Known {
		return c.format(figure.Value)
	}
	return amount.Unknown
}

// ReportSince has the change of each figure, for the rows that have one, and the totals then and now.
func ReportSince(result *breakdown.Result) *terminal.Document {
	d, columns := &terminal.Document{}, changeColumns(result)
	d.Heading(terminal.Bold, describeChanges(result, columns))
	d.Gap()
	names := slices.DeleteFunc(result.NameColumns(), func(c breakdown.NameColumn) bool {
		return c.Name == "state" || c.Name == "nodes"
	})
	var table terminal.Table
	line := func(names []terminal.Cell, change string, text func(changeColumn) string) []terminal.Cell {
		cells := append(slices.Clone(names), terminal.Left(change))
		for _, column := range columns {
			cells = append(cells, terminal.Right(text(column)))
		}
		return cells
	}
	table.BoldRow(line(nameHeadings(names), "CHANGE", func(c changeColumn) string { return c.heading })...)
	same := 0
	for i := range result.Rows {
		row := &result.Rows[i]
		if row.Change == breakdown.IsSame {
			same++
			continue
		}
		change := func(c changeColumn) string { return c.change(row) }
		table.Row(line(namesOf(row, names), string(row.Change), change)...)
	}
	total, blank := &result.Total, make([]terminal.Cell, len(names))
	table.BoldRow(line(totalNames(names), "", func(c changeColumn) string { return c.change(total) })...)
	table.Row(line(blank, "before", func(c changeColumn) string { return c.value(total.Before) })...)
	table.Row(line(blank, "now", func(c changeColumn) string { return c.value(total) })...)
	d.Table(&table)
	d.Gap()
	legend := "REQ and USE are requests and usage, and CPU is in cores. Usage is that of one moment each time. " +
		amount.Unknown + " was unknown at one of them."
	if same > 0 {
		legend += " " + terminal.Count(same, "row") + agree(int64(same), " is", " are") + " the same, and left out."
	}
	if result.Money != nil {
		legend += " Both times are priced at today's prices."
	}
	d.Paragraphs(legend)
	d.Paragraphs(DescribeGaps(result.Provenance)...)
	if result.Since.PodsUnknown {
		d.Paragraphs("The earlier file has no pods, so what they requested is unknown.")
	}
	return d
}

func describeChanges(result *breakdown.Result, columns []changeColumn) string {
	var changes []string
	for _, column := range columns {
		if change := column.change(&result.Total); column.noun != "" && change != "" && change != amount.Unknown {
			changes = append(changes, column.noun+" "+change)
		}
	}
	since := "Since the earlier file"
	if at := result.Since.TakenAt; !at.IsZero() {
		since = "Since " + at.Format(TimeLayout)
	}
	return since + ": " + cmp.Or(strings.Join(changes, ", "), "no total of requests has changed") + "."
}
