package text

import (
	"fmt"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// rowDangerCell is a node's verdict, or how many of a pool's nodes have each verdict other than no.
func rowDangerCell(row *breakdown.Row) terminal.Cell {
	if row.Status != nil {
		return dangerCell(row.Status.Danger)
	}
	var parts []string
	add := func(count int64, level string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, level))
		}
	}
	counts := row.NodesByDanger
	add(counts.Yes, "yes")
	add(counts.Close, "close")
	add(counts.Unknown, "unknown")
	cell := terminal.Left(strings.Join(parts, ", "))
	switch {
	case counts.Yes > 0:
		cell.Tone = terminal.Alarm
	case counts.Close > 0:
		cell.Tone = terminal.Warning
	case len(parts) == 0 && row.Nodes.Value > 0:
		cell.Text = "no"
	}
	return cell
}
