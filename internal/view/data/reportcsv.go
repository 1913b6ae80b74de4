package data

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// WriteReportCSV writes a record for each row and resource. It has no total, which a spreadsheet would count twice.
func WriteReportCSV(w io.Writer, result *breakdown.Result) error {
	out := csv.NewWriter(w)
	columns := result.NameColumns()
	layout := csvLayout{Result: result, ofNodes: result.GroupsNodes(), rowsAreNodes: result.RowsAreNodes()}

	var header []string
	for _, column := range columns {
		header = append(header, csvText(column.Name))
	}
	for _, field := range layout.fields(&reportRow{}, &reportLine{}) {
		header = append(header, field.name)
	}
	if err := out.Write(header); err != nil {
		return err
	}

	for i := range result.Rows {
		row := reportRowOf(&result.Rows[i])
		for _, line := range row.Resources {
			record := make([]string, 0, len(header))
			for _, column := range columns {
				record = append(record, csvText(column.Value(&result.Rows[i])))
			}
			for _, field := range layout.fields(&row, &line) {
				record = append(record, field.value)
			}
			if err := out.Write(record); err != nil {
				return err
			}
			// A cost is of the whole row, and a sum of the column must count it once.
			if row.CostPerHour = ""; row.Before != nil {
				row.Before.CostPerHour = ""
			}
		}
	}
	out.Flush()
	return out.Error()
}

type csvField struct{ name, value string }

// csvLayout decides which fields there are.
type csvLayout struct {
	*breakdown.Result
	ofNodes, rowsAreNodes bool
}

// fields lists the fields that follow a record's naming columns.
func (l csvLayout) fields(row *reportRow, line *reportLine) []csvField {
	fields := []csvField{
		{"resource", csvText(string(line.Resource))},
		{"unit", line.Unit},
		{"requested", line.Requested.String()},
		{"limit", line.Limit.String()},
		{"usage", line.Usage.String()},
		{"basis", string(l.Basis)},
		{"requested_ratio", line.RequestedRatio.String()},
		{"limit_ratio", line.LimitRatio.String()},
		{"usage_ratio", line.UsageRatio.String()},
	}
	if l.ofNodes {
		fields = append(fields,
			csvField{"capacity", line.Capacity.String()},
			csvField{"allocatable", line.Allocatable.String()},
			csvField{"reserved", line.Reserved.String()},
			csvField{"pod_usage", line.PodUsage.String()},
			csvField{"free", line.Free.String()},
		)
	}
	if l.rowsAreNodes {
		var reasons []string
		for _, overage := range line.Over100 {
			reasons = append(reasons, string(overage.Reason))
		}
		fields = append(fields,
			csvField{"pressure", strings.Join(row.Pressure, " ")},
			csvField{"eviction_headroom_bytes", row.EvictionHeadroomBytes.String()},
			csvField{"over_100", strings.Join(reasons, " ")},
		)
	}
	fields = append(fields, csvField{"virtual", strconv.FormatBool(row.Virtual)})
	fields = append(fields, l.dangerFields(row)...)
	fields = append(fields,
		csvField{"unused", line.Unused.String()},
		csvField{"unused_partial", strconv.FormatBool(line.UnusedPartial)},
	)
	if l.Money != nil {
		isPartial := row.UnpricedNodes+row.UnpricedPods > 0
		fields = append(fields,
			csvField{"cost_per_hour", row.CostPerHour.String()},
			csvField{"unpriced", strconv.FormatBool(isPartial)},
		)
	}
	return append(fields, l.fieldsOfBefore(row, line)...)
}

func (l csvLayout) fieldsOfBefore(row *reportRow, line *reportLine) []csvField {
	if l.Since == nil {
		return nil
	}
	before := cmp.Or(line.Before, &reportLine{})
	fields := []csvField{
		{"change", string(row.Change)},
		{"before_requested", before.Requested.String()},
		{"before_limit", before.Limit.String()},
		{"before_usage", before.Usage.String()},
	}
	if l.ofNodes {
		fields = append(fields, csvField{"before_allocatable", before.Allocatable.String()})
	}
	if l.Money != nil {
		fields = append(fields, csvField{"before_cost_per_hour", cmp.Or(row.Before, &reportRow{}).CostPerHour.String()})
	}
	return fields
}

// dangerFields also serves the header, whose row is empty.
func (l csvLayout) dangerFields(row *reportRow) []csvField {
	switch {
	case l.rowsAreNodes:
		danger := cmp.Or(row.Danger, &dangerObject{})
		return []csvField{
			{"danger", danger.Level},
			{"danger_causes", strings.Join(danger.Causes, " ")},
			{"eviction_headroom_bound", danger.EvictionHeadroomBound},
		}
	case l.ofNodes:
		counts := cmp.Or(row.NodesByDanger, &dangerCounts{})
		return []csvField{
			{"nodes_danger_yes", strconv.FormatInt(counts.Yes, 10)},
			{"nodes_danger_close", strconv.FormatInt(counts.Close, 10)},
			{"nodes_danger_unknown", strconv.FormatInt(counts.Unknown, 10)},
		}
	}
	return nil
}

// csvText spells out control characters, and keeps a spreadsheet from running a name or a label as a formula.
// A leading space counts too, because spreadsheets skip it.
func csvText(text string) string {
	text = terminal.Escape(text)
	if text != "" && strings.ContainsAny(text[:1], "=+-@ ") {
		return "'" + text
	}
	return text
}
