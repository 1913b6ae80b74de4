package text

import (
	"fmt"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// verdictWith is a verdict with the new nodes that it rests on, if it is a yes.
func verdictWith(verdict finding.Verdict, scaleUp []scaleup.ScaleUp) string {
	if verdict == finding.Enough && len(scaleUp) > 0 {
		return words.Verdict(verdict) + ", with " + words.NewNodes(scaleUp)
	}
	return words.Verdict(verdict)
}

// newNodesClause counts the scenarios that rest on an autoscaler.
func newNodesClause(each *disruption.Each) string {
	count := 0
	for _, a := range each.Scenarios {
		count += min(len(a.ScaleUp), 1)
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("; %d %s new nodes", count, agree(int64(count), "needs", "need"))
}

func addStillHere(d *terminal.Document, here *shrink.StillHere) {
	if here == nil {
		return
	}
	if who := strings.Replace(string(here.Autoscaler), "karpenter", "Karpenter", 1); who == "" {
		d.Heading(terminal.Bold, "Why "+here.Node+" is still here:")
	} else {
		d.Heading(terminal.Bold, "Why "+who+" has not removed "+here.Node+":")
	}
	d.Items(words.Holds(here.Reasons)...)
	d.Gap()
}
