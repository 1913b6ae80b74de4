package report

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// WriteCSV writes a record for each row and resource. It has no total, which a spreadsheet would count twice.
func (r *Report) WriteCSV(w io.Writer) error {
	out, columns := csv.NewWriter(w), r.columns()
	var record []string
	for _, column := range columns {
		record = append(record, asText(column.name))
	}
	for _, field := range r.csvFields(row{}, &ledger.Account{}) {
		record = append(record, field.name)
	}
	_ = out.Write(record) // Error, below, reports it
	for _, row := range r.rows {
		for i := range row.accounts {
			record = record[:0]
			for _, column := range columns {
				record = append(record, asText(column.value(row)))
			}
			for _, field := range r.csvFields(row, &row.accounts[i]) {
				record = append(record, field.value)
			}
			_ = out.Write(record)
		}
	}
	out.Flush()
	return out.Error()
}

type csvField struct{ name, value string }

func (r *Report) csvFields(row row, account *ledger.Account) []csvField {
	line := r.lineData(row, account)
	figure := func(name string, value json.Number) csvField { return csvField{name, string(value)} }
	fields := []csvField{
		{"resource", asText(string(line.Resource))}, {"unit", line.Unit},
		figure("requested", line.Requested), figure("limit", line.Limit), figure("usage", line.Usage),
		{"basis", string(r.Basis)},
		figure("requested_ratio", line.RequestedRatio), figure("limit_ratio", line.LimitRatio), figure("usage_ratio", line.UsageRatio),
	}
	if r.By.ofMachines() {
		fields = append(fields, figure("capacity", line.Capacity), figure("allocatable", line.Allocatable),
			figure("reserved", line.Reserved), figure("pod_usage", line.PodUsage), figure("free", line.Free))
	}
	if r.By == ByNode {
		var pressure, reasons []string
		var headroom json.Number
		if row.node != nil {
			pressure, headroom = row.node.Pressure, headroomOf(row.node)
		}
		for _, overage := range line.Over100 {
			reasons = append(reasons, string(overage.Reason))
		}
		fields = append(fields, csvField{"pressure", strings.Join(pressure, " ")},
			figure("eviction_headroom_bytes", headroom), csvField{"over_100", strings.Join(reasons, " ")})
	}
	return fields
}

// asText keeps a spreadsheet from running the cluster's text as a formula.
func asText(text string) string {
	if trimmed := strings.TrimLeft(text, " \t\r\n"); trimmed != text || trimmed != "" && strings.ContainsAny(trimmed[:1], "=+-@") {
		return "'" + text
	}
	return text
}
