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
	width width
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
	r.add(!r.ofNodes && !result.By.Has(breakdown.ByPod), terminal.Right("PODS"), narrowest,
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

// NameColumns leaves out the nodes' state if all are schedulable, and the names that its width does.
func (r *shortReport) NameColumns() []breakdown.NameColumn {
	columns, isNarrowest := r.Result.NameColumns(), r.width >= narrowest
	leaveOut := func(condition bool, name string) {
		if condition {
			at := slices.IndexFunc(columns, func(c breakdown.NameColumn) bool { return c.Name == name })
			columns = slices.Delete(columns, at, at+1)
		}
	}
	leaveOut(r.RowsAreNodes() && (!r.showsState() || r.width >= notesBelow), "state")
	leaveOut(isNarrowest && r.By.Has(breakdown.ByWorkload), "kind")
	leaveOut(isNarrowest && r.By.Has(breakdown.ByPod) && !slices.Contains(r.By.Keys(), breakdown.ByPool), "pool")
	return columns
}

func (r *shortReport) showsState() bool {
	return r.RowsAreNodes() && (r.Cordoned+r.NotReady > 0 || hasVirtualRows(r.Result))
}

func (r *shortReport) hasColumns(resource amount.Resource) bool {
	return slices.ContainsFunc(r.units, func(unit columnUnit) bool { return unit.resource == resource })
}

// addResource adds a resource's columns. The first heading names it.
func (r *shortReport) addResource(unit columnUnit) {
	add := func(
		shown bool, heading string, leftOutAt width, column breakdown.Column, cell func(breakdown.Figure) terminal.Cell,
	) {
		r.add(shown, terminal.Right(heading), leftOutAt, func(row *breakdown.Row) terminal.Cell {
			return cell(row.Line(unit.resource).Figure(column))
		})
	}
	name, metered := strings.ToUpper(path.Base(string(unit.resource))), unit.resource.IsMetered()
	limited := unit.resource != amount.Pods
	if r.ofNodes {
		add(true, name, never, breakdown.Size, unit.cell)
		add(true, "REQ", never, breakdown.Requested, percentCell)
		add(r.style.Bars, "", withoutBars, breakdown.Requested, barCell)
		add(limited, "LIM", never, breakdown.Limit, percentCell)
		add(metered, "USE", never, breakdown.Usage, percentCell)
		add(r.Order.Column == breakdown.Free, "FREE", never, breakdown.Free, unit.cell)
	} else {
		// What chose or ordered the rows stays.
		shares, limits := withoutShares, withoutLimits
		if r.Over.Known {
			shares = never
		}
		if r.Over.Known || r.Order.Column == breakdown.Limit {
			limits = never
		}
		add(true, name+" REQ", never, breakdown.Requested, unit.cell)
		add(true, "%", shares, breakdown.Requested, percentCell)
		add(limited, "LIM", limits, breakdown.Limit, unit.cell)
		add(metered, "USE", never, breakdown.Usage, unit.cell)
	}
	unused := never
	if r.By.Has(breakdown.ByPod) && r.Order.Column != breakdown.Unused {
		unused = narrowest // a pod's names are the longest
	}
	add(metered && r.showsUnused, "UNUSED", unused, breakdown.Unused, unit.cell)
}

// verdictCell gives no grounds for a safe node, so that the other verdicts stand out.
func (r *shortReport) verdictCell(row *breakdown.Row) terminal.Cell {
	cell, isNarrow := rowDangerCell(row), r.RowsAreNodes() && r.width >= notesBelow
	switch {
	case row.Status != nil && (isNarrow || row.Status.Danger.Level == diagnosis.LevelNo):
		cell.Text = string(row.Status.Danger.Level)
	case isNarrow:
		cell.Text = "" // the report's first line has the total's counts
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
		return cmp.Compare(b.Figure(breakdown.Requested).Fullness, a.Figure(breakdown.Requested).Fullness)
	})
	var texts []string
	for _, line := range lines {
		text := fmt.Sprint(line.Resource, " ", line.Requested.Human(line.Resource))
		if r.ofNodes {
			text += "/" + line.Figure(breakdown.Size).Amount.Human(line.Resource)
		}
		texts = append(texts, text)
	}
	return terminal.Left(firstFew(texts)).In(figureTone(lines[0].Figure(breakdown.Requested)))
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
	table.BoldRow(left("FIGURE"), left("WHY"), left("NODES"))
	inOrder := func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }
	for _, key := range slices.SortedFunc(maps.Keys(nodes), inOrder) {
		table.Row(left(key[0]), left(key[1]), left(firstFew(nodes[key])))
	}
	addOverageTable(document, &table)
}
