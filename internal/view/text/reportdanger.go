package text

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

const dangerColumn = "IN DANGER?"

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

// describeAttention is a report's last line.
func describeAttention(attention breakdown.Attention) string {
	text := "Pending: no pods."
	if attention.Pending > 0 {
		text = fmt.Sprintf("Pending: %s, %d unschedulable.",
			terminal.Count(attention.Pending, "pod"), attention.Unschedulable)
	}
	var nodes []string
	if len(attention.InDanger) > 0 {
		nodes = append(nodes,
			fmt.Sprintf("%s (%s)", terminal.Count(len(attention.InDanger), "node"), firstFew(attention.InDanger)))
	}
	if len(attention.Close) > 0 {
		nodes = append(nodes, fmt.Sprintf("%s close to it", terminal.Count(len(attention.Close), "node")))
	}
	if len(attention.Unknown) > 0 {
		nodes = append(nodes, fmt.Sprintf("unknown for %s", terminal.Count(len(attention.Unknown), "node")))
	}
	return text + " In danger: " + cmp.Or(strings.Join(nodes, "; "), "no nodes") + "."
}

func attentionTone(attention breakdown.Attention) terminal.Tone {
	switch {
	case len(attention.InDanger) > 0:
		return terminal.Alarm
	case len(attention.Close) > 0 || attention.Unschedulable > 0:
		return terminal.Warning
	}
	return ""
}
