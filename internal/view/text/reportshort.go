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
	units      []columnUnit
	showsOther bool
	shortColumns
	brevity brevity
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
	for i := range result.Rows {
		r.showsOther = r.showsOther || r.otherCell(&result.Rows[i]).Text != ""
	}
	r.add(!r.ofNodes && !result.By.Has(breakdown.ByPod), terminal.Right("PODS"), briefest,
		func(row *breakdown.Row) terminal.Cell { return terminal.Right(fmt.Sprint(row.Pods)) })
	for _, unit := range r.units {
		r.addResource(unit)
	}
	r.add(r.showsOther, terminal.Left(otherColumn), notesBelow, r.otherCell)
	if r.Money != nil {
		r.add(true, r.costHeading(), never, func(row *breakdown.Row) terminal.Cell { return costCell(row.Cost) })
	}
	r.add(r.ofNodes, terminal.Left(dangerColumn), never, r.verdictCell)
	r.shortenToFit()
	return r
}

// Columns leaves out the nodes' state if all are schedulable, and the names that brevity does.
func (r *shortReport) Columns() []breakdown.Column {
	columns, isBriefest := r.Result.Columns(), r.brevity >= briefest
	leaveOut := func(condition bool, name string) {
		if condition {
			at := slices.IndexFunc(columns, func(c breakdown.Column) bool { return c.Name == name })
			columns = slices.Delete(columns, at, at+1)
		}
	}
	leaveOut(r.RowsAreNodes() && (!r.showsState() || r.brevity >= notesBelow), "state")
	leaveOut(isBriefest && r.By.Has(breakdown.ByWorkload), "kind")
	leaveOut(isBriefest && r.By.Has(breakdown.ByPod) && !slices.Contains(r.By.Keys(), breakdown.ByPool), "pool")
	return columns
}

func (r *shortReport) showsState() bool {
	return r.RowsAreNodes() && (r.Total.CordonedNodes+r.Total.NotReadyNodes > 0 || hasVirtualRows(r.Result))
}

func (r *shortReport) hasColumns(resource amount.Resource) bool {
	return slices.ContainsFunc(r.units, func(unit columnUnit) bool { return unit.resource == resource })
}

// addResource adds a resource's columns. The first heading names it.
func (r *shortReport) addResource(unit columnUnit) {
	type line = *breakdown.Line
	add := func(shown bool, heading string, leftOutAt brevity, cell func(line) terminal.Cell) {
		r.add(shown, terminal.Right(heading), leftOutAt, func(row *breakdown.Row) terminal.Cell {
			return cell(cmp.Or(row.Line(unit.resource), &breakdown.Line{}))
		})
	}
	name, metered := strings.ToUpper(path.Base(string(unit.resource))), unit.resource.IsMetered()
	limited := unit.resource != amount.Pods
	if r.ofNodes {
		add(true, name, never, func(l line) terminal.Cell { return unit.cell(l.BasisSize, false) })
		add(true, "REQ", never, func(l line) terminal.Cell { return percentCell(l.Requested) })
		add(r.style.Bars, "", withoutBars, func(l line) terminal.Cell { return barCell(l.Requested) })
		add(limited, "LIM", never, func(l line) terminal.Cell { return percentCell(l.Limit) })
		add(metered, "USE", never, func(l line) terminal.Cell { return percentCell(l.Usage) })
		add(r.Order.IsByFree(), "FREE", never, func(l line) terminal.Cell { return unit.cell(l.Free, false) })
	} else {
		// What chose or ordered the rows stays.
		shares, limits := withoutShares, withoutLimits
		if r.Over.Known {
			shares = never
		}
		if r.Over.Known || r.Order.IsByLimit() {
			limits = never
		}
		add(true, name+" REQ", never, func(l line) terminal.Cell { return unit.cell(l.Requested.Amount, false) })
		add(true, "%", shares, func(l line) terminal.Cell { return percentCell(l.Requested) })
		add(limited, "LIM", limits, func(l line) terminal.Cell { return unit.cell(l.Limit.Amount, false) })
		add(metered, "USE", never, func(l line) terminal.Cell { return unit.cell(l.Usage.Amount, l.Usage.Partial) })
	}
	unused := never
	if r.By.Has(breakdown.ByPod) && !r.Order.IsByUnused() {
		unused = briefest // a pod's names are the longest
	}
	add(metered && r.showsUnused, "UNUSED", unused,
		func(l line) terminal.Cell { return unit.cell(l.Unused, l.UnusedPartial) })
}

// verdictCell gives no grounds for a safe node, so that the other verdicts stand out.
func (r *shortReport) verdictCell(row *breakdown.Row) terminal.Cell {
	cell, isBrief := rowDangerCell(row), r.RowsAreNodes() && r.brevity >= notesBelow
	switch {
	case row.Status != nil && (isBrief || row.Status.Danger.Level == diagnosis.LevelNo):
		cell.Text = string(row.Status.Danger.Level)
	case isBrief:
		cell.Text = "" // the report's last line has the total's counts
	}
	return cell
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
	shows := func(heading string) bool {
		return slices.ContainsFunc(r.shortColumns, func(c shortColumn) bool { return c.heading.Text == heading })
	}
	legend := "REQ and USE are requests and usage"
	if shows("LIM") {
		legend = "REQ, LIM and USE are requests, limits and usage"
	}
	switch {
	case r.ofNodes:
		legend += fmt.Sprintf(", as a share of the %s before them.", r.Basis)
	case shows("%"):
		legend += fmt.Sprintf("; %% is of %s.", r.describeBasis())
	default:
		legend += "; --long has the columns that do not fit."
	}
	if r.hasColumns(amount.CPU) {
		legend += " CPU is in cores."
	}
	return legend + fmt.Sprintf(" %s is unknown or does not apply.", amount.Unknown) + r.describeUnused(shows("UNUSED"))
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
