package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// addHurtWorkloads says what a loss leaves of each workload, first of those that decide the verdict.
func addHurtWorkloads(d *terminal.Document, a *disruption.Answer, all bool) {
	if len(a.Hurt) == 0 {
		return
	}
	tones := map[finding.Object]terminal.Tone{}
	for _, f := range slices.Backward(a.Deciding()) {
		for _, object := range f.Objects {
			tones[object] = verdictTone(f.Verdict)
		}
	}
	var deciding, others []disruption.HurtWorkload
	for _, w := range a.Hurt {
		if _, decides := tones[w.Object]; decides {
			deciding = append(deciding, w)
		} else {
			others = append(others, w)
		}
	}
	table := terminal.Table{Wraps: true}
	table.BoldRow(terminal.Left("WORKLOAD"), terminal.Left("NAMESPACE"), terminal.Left("REPLICAS"),
		terminal.Left("BUDGET"), terminal.Left("THE LOST PODS"))
	shown, rest := firstOrAll(slices.Concat(deciding, others), disruptionRows, all)
	for _, w := range shown {
		remain := terminal.Left(fmt.Sprintf("%d of %d remain", w.Remain, w.Replicas)).In(tones[w.Object])
		table.Row(terminal.Left(w.Kind+" "+w.Name), terminal.Left(w.Namespace), remain,
			terminal.Left(cmp.Or(string(w.Budget), "none")), terminal.Left(whatBecomesOf(w)))
	}
	d.Table(&table)
	d.Paragraphs(rest...)
	d.Gap()
}

func whatBecomesOf(w disruption.HurtWorkload) string {
	var parts []string
	add := func(pods int, what string) {
		if pods > 0 {
			parts = append(parts, fmt.Sprint(pods, " ", what))
		}
	}
	add(w.Unplaced, "with no node")
	add(w.Pinned, "down with a lost volume")
	add(w.Waiting, "waiting for the node's deletion")
	add(len(w.Down)-w.Unplaced-w.Pinned-w.Waiting, "replaced")
	return strings.Join(parts, ", ")
}
