package report

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/explain"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
)

// WriteTable writes a line for each row and resource, then the totals and why any node is over 100%.
func (r *Report) WriteTable(w io.Writer, style terminal.Style) error {
	columns := r.columns()
	var table terminal.Table
	table.BoldRow(r.headings(columns, style)...)
	for _, row := range r.rows {
		names := make([]terminal.Cell, len(columns))
		for i, column := range columns {
			names[i] = terminal.Left(cmp.Or(column.value(row), amount.Unknown))
		}
		r.addLines(table.Row, names, row.accounts, style)
	}
	names := make([]terminal.Cell, len(columns))
	names[0] = terminal.Left("TOTAL")
	r.addLines(table.BoldRow, names, r.total.accounts, style)

	text := table.Render(style) + "\n" + terminal.Wrap("", r.legend()) + r.reasons(style)
	if r.Example {
		text = explain.ExampleBanner(style) + text
	}
	_, err := io.WriteString(w, text)
	return err
}

func (r *Report) headings(columns []column, style terminal.Style) []terminal.Cell {
	var cells []terminal.Cell
	for _, column := range columns {
		cells = append(cells, terminal.Left(strings.ToUpper(path.Base(column.name))))
	}
	cells = append(cells, terminal.Left("RESOURCE"))
	if r.By.ofMachines() {
		cells = append(cells, terminal.Right(strings.ToUpper(string(r.Basis))))
	}
	for _, measure := range ledger.Measures() {
		cells = append(cells, terminal.Right(strings.ToUpper(string(measure))), terminal.Right("%"))
		if hasBar(measure, style) {
			cells = append(cells, terminal.Cell{})
		}
	}
	if r.By.ofMachines() {
		cells = append(cells, terminal.Right("FREE"))
	}
	return cells
}

// hasBar leaves limits without one: they fill nothing.
func hasBar(measure ledger.Measure, style terminal.Style) bool {
	return style.Bars && measure != ledger.Limit
}

func (r *Report) addLines(add func(...terminal.Cell), names []terminal.Cell, accounts ledger.Accounts, style terminal.Style) {
	if len(accounts) == 0 {
		add(slices.Clone(names)...)
	}
	for i := range accounts {
		account := &accounts[i]
		// Few clusters ask for storage, and it would add a line of zeros to every node.
		if account.Resource == amount.EphemeralStorage && len(r.Resources) == 0 && account.Requested.Value == 0 && account.Limit.Value == 0 {
			continue
		}
		add(slices.Concat(names, r.figures(account, style))...)
	}
}

func (r *Report) figures(account *ledger.Account, style terminal.Style) []terminal.Cell {
	resource := account.Resource
	cells := []terminal.Cell{terminal.Left(string(resource))}
	if r.By.ofMachines() {
		cells = append(cells, terminal.Right(resource.Human(account.On(r.Basis))))
	}
	for _, measure := range ledger.Measures() {
		ratio := account.Ratio(measure, r.Basis)
		tone := toneOf(measure, r.share(account, measure))
		cells = append(cells, terminal.Right(account.Amount(measure).Human(resource)), terminal.Right(ratio.String()).In(tone))
		switch {
		case hasBar(measure, style) && ratio.Known:
			cells = append(cells, terminal.Left(terminal.Bar(ratio.Value)).In(tone))
		case hasBar(measure, style):
			cells = append(cells, terminal.Cell{})
		}
	}
	if r.By.ofMachines() {
		cells = append(cells, terminal.Right(account.Free.Human(resource)))
	}
	return cells
}

// toneOf is milder for limits, which are allowed to be over 100%.
func toneOf(measure ledger.Measure, share float64) terminal.Tone {
	switch {
	case share > 1 && measure != ledger.Limit:
		return terminal.Alarm
	case share > 1, share >= 0.9 && measure != ledger.Limit:
		return terminal.Warning
	}
	return ""
}

func (r *Report) legend() string {
	whole := map[Grouping]string{ByNamespace: "the nodes' total ", ByPod: "its node's "}[r.By]
	legend := fmt.Sprintf("%% is of %s%s, and %s is unknown or does not apply.", whole, r.Basis, amount.Unknown)
	if len(r.rows) < r.count {
		legend += fmt.Sprintf(" %d of %s shown; TOTAL covers them all.", len(r.rows), terminal.Count(r.count, string(r.By)))
	}
	if r.By == ByPod && slices.ContainsFunc(r.rows, func(row row) bool { return row.node == nil }) {
		legend += " Pods with no node yet are not in TOTAL."
	}
	return legend
}

func (r *Report) reasons(style terminal.Style) string {
	table, count := terminal.Table{Indent: "  "}, 0
	table.BoldRow(terminal.Left("NODE"), terminal.Left("IN DANGER?"), terminal.Left("FIGURE"), terminal.Left("REASON"))
	for _, row := range r.rows {
		for _, account := range row.accounts {
			for _, overage := range r.overages(row, account.Resource) {
				danger := explain.DangerOf(row.node)
				table.Row(terminal.Left(row.node.Name), terminal.Left(danger.Brief).In(danger.Tone),
					terminal.Left(fmt.Sprint(overage.Resource, " ", overage.Measure)), terminal.Left(string(overage.Reason)))
				count++
			}
		}
	}
	if count == 0 {
		return ""
	}
	return "\nOver 100% of allocatable (explain NODE gives the arithmetic and the next step):\n" + table.Render(style)
}
