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
		return dangerCell(row.Status)
	}
	counts := *row.Counts
	cell := terminal.Left(countDangers(counts, "yes"))
	switch {
	case counts.InDanger > 0:
		cell.Tone = terminal.Alarm
	case counts.Close > 0:
		cell.Tone = terminal.Warning
	case cell.Text == "" && counts.Nodes > 0:
		cell.Text = "no"
	}
	return cell
}

// describeAttention is a report's first line.
func describeAttention(result *breakdown.Result) string {
	text := "Pending: no pods."
	switch {
	case result.PodsUnknown:
		text = "Pending: unknown."
	case result.Pending > 0:
		text = fmt.Sprintf("Pending: %s, %d unschedulable.",
			terminal.Count(result.Pending, "pod"), result.Unschedulable)
	}
	var nodes, inDanger []string
	for _, node := range result.Urgent[:result.InDanger] {
		inDanger = append(inDanger, node.Name)
	}
	if result.InDanger > 0 {
		nodes = append(nodes, fmt.Sprintf("%s (%s)", terminal.Count(result.InDanger, "node"), firstFew(inDanger)))
	}
	if result.Close > 0 {
		nodes = append(nodes, terminal.Count(result.Close, "node")+" close to it")
	}
	if result.Unknown > 0 {
		nodes = append(nodes, "unknown for "+terminal.Count(result.Unknown, "node"))
	}
	if len(nodes) == 0 && result.DiskUnread > 0 {
		return "In danger: no nodes. That is for memory; --kubelet.stats reads the disks. " + text
	}
	return "In danger: " + cmp.Or(strings.Join(nodes, "; "), "no nodes") + ". " + text
}

// nextStepsOfReport is empty if nothing needs anyone.
func nextStepsOfReport(result *breakdown.Result) []string {
	var steps []string
	if len(result.Urgent) > 0 {
		steps = append(steps, "explain "+result.Urgent[0].Name+" says what fills that node")
	}
	if result.Unschedulable > 0 {
		steps = append(steps, "fit --pending says why pods wait")
	}
	if steps == nil {
		return nil
	}
	return []string{"Next: " + strings.Join(steps, ", and ") + "."}
}

func attentionTone(attention breakdown.Attention) terminal.Tone {
	switch {
	case attention.InDanger > 0:
		return terminal.Alarm
	case attention.Close > 0 || attention.Unschedulable > 0:
		return terminal.Warning
	}
	return ""
}
