package text

import (
	"fmt"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// dangerVerdict is how a level of danger is worded.
type dangerVerdict struct {
	heading string
	// prefix goes before the headroom in a table cell.
	prefix string
	tone   terminal.Tone
}

func dangerVerdictOf(danger diagnosis.Danger) dangerVerdict {
	switch danger.Level {
	case diagnosis.LevelYes:
		prefix := "yes: "
		if len(danger.Pressure) > 0 {
			prefix += strings.Join(danger.Pressure, ", ") + "; "
		}
		return dangerVerdict{heading: "This node is in danger", prefix: prefix, tone: terminal.Alarm}
	case diagnosis.LevelClose:
		return dangerVerdict{heading: "This node is close to evicting pods", prefix: "close: ", tone: terminal.Warning}
	case diagnosis.LevelNo:
		return dangerVerdict{heading: "This node is not in danger", prefix: "no: "}
	}
	if !danger.Ready {
		return dangerVerdict{heading: "This node is not Ready", prefix: "not Ready; ", tone: terminal.Alarm}
	}
	return dangerVerdict{
		heading: "This node shows no sign of danger, but its margin is unknown",
		prefix:  "no pressure; ",
	}
}

// dangerCell is the verdict and the headroom, short enough for a table.
func dangerCell(danger diagnosis.Danger) terminal.Cell {
	headroom := danger.EvictionHeadroom
	var brief string
	switch {
	case !danger.MemoryUsage.Known:
		brief = "usage unknown"
	case !headroom.Known:
		brief = "threshold unknown"
	case headroom.Value < 0:
		brief = amount.Memory.Human(-headroom.Value) + " past eviction"
	default:
		brief = amount.Memory.Human(headroom.Value) + " before eviction"
	}
	verdict := dangerVerdictOf(danger)
	return terminal.Left(verdict.prefix + brief).In(verdict.tone)
}

func describeConditions(danger diagnosis.Danger) string {
	conditions := "It reports no pressure."
	if len(danger.Pressure) > 0 {
		conditions = "It reports " + strings.Join(danger.Pressure, " and ") + ", so the kubelet may evict pods."
	}
	if !danger.Ready {
		return "It is not Ready, so what it reports may be old. " + conditions
	}
	return conditions
}

func describeHeadroom(danger diagnosis.Danger) string {
	headroom := danger.EvictionHeadroom
	switch {
	case !danger.MemoryUsage.Known:
		return "Its memory usage is unknown: metrics-server has no fresh reading of it."
	case !headroom.Known:
		return "Its eviction threshold is unknown; --kubelet.configz reads it from the kubelet."
	}
	show := func(value int64) string { return sumTerm(amount.Memory, value) }
	arithmetic := fmt.Sprintf("capacity %s - usage %s - threshold %s",
		show(danger.MemoryCapacity), show(danger.MemoryUsage.Value), show(danger.EvictionThreshold))
	if headroom.Value < 0 {
		return fmt.Sprintf("Its memory is %s past the eviction threshold (%s).", show(-headroom.Value), arithmetic)
	}
	return fmt.Sprintf("%s of memory is left before eviction (%s).", show(headroom.Value), arithmetic)
}
