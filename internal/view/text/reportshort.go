package text

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// shortReport has one line for a row. Nodes show their size and how full it is, and pods show amounts.
type shortReport struct {
	reportColumns
	// units has a unit for each resource that has columns. The others share one column, if any of them matters.
	units                 []columnUnit
	showsOther, showsPods bool
}

func newShortReport(result *breakdown.Result, style terminal.Style) *shortReport {
	r := &shortReport{reportColumns: newReportColumns(result, style)}
	resources := result.Resources
	if len(resources) == 0 {
		resources = []amount.Resource{amount.CPU, amount.Memory, result.SortResource()}
	}
	for _, resource := range resources {
		if !r.hasColumns(resource) {
			r.units = append(r.units, unitFor(resource, result))
		}
	}
	r.showsPods = !r.ofNodes && !result.By.Has(breakdown.ByPod)
	for i := range result.Rows {
		r.showsOther = r.showsOther || r.otherCell(&result.Rows[i]).Text != ""
	}
	return r
}

// Columns leaves out the nodes' state, which comes before their labels, if all are schedulable.
func (r *shortReport) Columns() []breakdown.Column {
	columns := r.Result.Columns()
	if r.RowsAreNodes() && r.Total.CordonedNodes+r.Total.NotReadyNodes == 0 && !hasVirtualRows(r.Result) {
		at := len(columns) - len(r.Labels) - 1
		return slices.Delete(columns, at, at+1)
	}
	return columns
}

func (r *shortReport) hasColumns(resource amount.Resource) bool {
	return slices.ContainsFunc(r.units, func(unit columnUnit) bool { return unit.resource == resource })
}

// shortColumn is one figure of a resource.
type shortColumn struct {
	heading string
	cell    func(*breakdown.Line) terminal.Cell
}

// columnsOf lists a resource's columns. The first heading names it.
func (r *shortReport) columnsOf(unit columnUnit) []shortColumn {
	var columns []shortColumn
	add := func(shown bool, heading string, cell func(*breakdown.Line) terminal.Cell) {
		if shown {
			columns = append(columns, shortColumn{heading, cell})
		}
	}
	name, metered := strings.ToUpper(path.Base(string(unit.resource))), unit.resource.IsMetered()
	limited := unit.resource != amount.Pods
	if r.ofNodes {
		add(true, name, func(l *breakdown.Line) terminal.Cell { return unit.cell(l.BasisSize, false) })
		add(true, "REQ", func(l *breakdown.Line) terminal.Cell { return percentCell(l.Requested) })
		add(r.style.Bars, "", func(l *breakdown.Line) terminal.Cell { return barCell(l.Requested) })
		add(limited, "LIM", func(l *breakdown.Line) terminal.Cell { return percentCell(l.Limit) })
		add(metered, "USE", func(l *breakdown.Line) terminal.Cell { return percentCell(l.Usage) })
		add(r.Order.IsByFree(), "FREE", func(l *breakdown.Line) terminal.Cell { return unit.cell(l.Free, false) })
	} else {
		add(true, name+" REQ", func(l *breakdown.Line) terminal.Cell { return unit.cell(l.Requested.Amount, false) })
		add(true, "%", func(l *breakdown.Line) terminal.Cell { return percentCell(l.Requested) })
		add(limited, "LIM", func(l *breakdown.Line) terminal.Cell { return unit.cell(l.Limit.Amount, false) })
		add(metered, "USE", func(l *breakdown.Line) terminal.Cell { return unit.cell(l.Usage.Amount, l.Usage.Partial) })
	}
	add(metered && r.showsUnused, "UNUSED",
		func(l *breakdown.Line) terminal.Cell { return unit.cell(l.Unused, l.UnusedPartial) })
	return columns
}

func (r *shortReport) headings() []terminal.Cell {
	var cells []terminal.Cell
	if r.showsPods {
		cells = append(cells, terminal.Right("PODS"))
	}
	for _, unit := range r.units {
		for _, column := range r.columnsOf(unit) {
			cells = append(cells, terminal.Right(column.heading))
		}
	}
	if r.showsOther {
		cells = append(cells, terminal.Left("OTHER REQUESTS"))
	}
	return append(cells, r.rowHeadings()...)
}

func (r *shortReport) lines(row *breakdown.Row) [][]terminal.Cell {
	var cells []terminal.Cell
	if r.showsPods {
		cells = append(cells, terminal.Right(fmt.Sprint(row.Pods)))
	}
	for _, unit := range r.units {
		line := cmp.Or(row.Line(unit.resource), &breakdown.Line{})
		for _, column := range r.columnsOf(unit) {
			cells = append(cells, column.cell(line))
		}
	}
	if r.showsOther {
		cells = append(cells, r.otherCell(row))
	}
	cells = append(cells, r.rowCells(row)...)
	if row.Status != nil && row.Status.Danger.Level == diagnosis.LevelNo {
		cells[len(cells)-1].Text = "no" // without its grounds, so that the other verdicts stand out
	}
	return [][]terminal.Cell{cells}
}

// otherCell names the fullest few of the resources that have no columns and matter.
func (r *shortReport) otherCell(row *breakdown.Row) terminal.Cell {
	var lines []*breakdown.Line
	for i := range row.Lines {
		if line := &row.Lines[i]; !r.hasColumns(line.Resource) && r.Matters(line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return terminal.Cell{}
	}
	slices.SortStableFunc(lines, func(a, b *breakdown.Line) int {
		return cmp.Compare(b.Requested.Fullness, a.Requested.Fullness)
	})
	var texts []string
	for _, line := range lines {
		text := fmt.Sprint(line.Resource, " ", line.Requested.Amount.Human(line.Resource))
		if r.ofNodes {
			text += "/" + line.BasisSize.Human(line.Resource)
		}
		texts = append(texts, text)
	}
	return terminal.Left(firstFew(texts)).In(figureTone(lines[0].Requested))
}

func (r *shortReport) legend() string {
	legend := "REQ, LIM and USE are requests, limits and usage"
	if r.ofNodes {
		legend += fmt.Sprintf(", as a share of the %s before them.", r.Basis)
	} else {
		legend += fmt.Sprintf("; %% is of %s.", r.describeBasis())
	}
	if r.hasColumns(amount.CPU) {
		legend += " CPU is in cores."
	}
	return legend + fmt.Sprintf(" %s is unknown or does not apply.", amount.Unknown) + r.describeUnused()
}

// addOverages has a line for each figure and reason, however many nodes have it.
func (r *shortReport) addOverages(document *terminal.Document) {
	nodes := map[[2]string][]string{}
	eachOverage(r.Result, func(row *breakdown.Row, figure, reason string) {
		nodes[[2]string{figure, reason}] = append(nodes[[2]string{figure, reason}], row.Node)
	})
	left := terminal.Left
	table := terminal.Table{Indent: indent}
	table.BoldRow(left("FIGURE"), left("REASON"), left("NODES"))
	inOrder := func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }
	for _, key := range slices.SortedFunc(maps.Keys(nodes), inOrder) {
		table.Row(left(key[0]), left(key[1]), left(firstFew(nodes[key])))
	}
	addOverageTable(document, &table)
}
