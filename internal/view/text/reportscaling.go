package text

import (
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// DescribeScaling says how far an autoscaler may grow a pool.
func DescribeScaling(s *breakdown.Scaling) string {
	var limits []string
	for _, c := range s.Limits {
		limits = append(limits, words.Usage(c.Resource, c.Used(), c.Max))
	}
	used := ""
	if len(limits) > 0 {
		used = " (" + strings.Join(limits, ", ") + ")"
	}
	switch {
	case s.Pause() != "":
		return "cannot add nodes now: " + s.Pause()
	case s.IsUnlimited():
		return "autoscales with no limit"
	case s.IsStopped():
		return "at its ceiling" + used
	case s.Addable.Known:
		return "can add " + terminal.Count(s.Addable.Value, "node") + used
	}
	return "autoscales" + used
}

func addScaling(document *terminal.Document, result *breakdown.Result) {
	var table terminal.Table
	for i := range result.Rows {
		if row := &result.Rows[i]; row.Scaling != nil {
			scaling := terminal.Left(DescribeScaling(row.Scaling))
			if row.Scaling.IsStopped() {
				scaling = scaling.In(terminal.Warning)
			}
			table.Row(terminal.Left(row.Pool), scaling)
		}
	}
	if len(table.Rows()) > 0 {
		document.Gap()
		document.Paragraphs("Autoscaled pools:")
		document.Table(&table)
	}
}
