package text

import (
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

func dangerTone(danger *diagnosis.Danger) terminal.Tone {
	switch {
	case danger.Level == diagnosis.LevelYes || !danger.Ready:
		return terminal.Alarm
	case danger.Level == diagnosis.LevelClose:
		return terminal.Warning
	}
	return ""
}

// dangerCell is the verdict and its grounds, short enough for a table.
func dangerCell(danger diagnosis.Danger) terminal.Cell {
	return terminal.Left(string(danger.Level) + ": " + DangerGrounds(&danger)).In(dangerTone(&danger))
}

// DangerGrounds is what a node's level of danger rests on, in a few words.
func DangerGrounds(danger *diagnosis.Danger) string {
	grounds := slices.Clone(danger.Pressure)
	headroom := danger.Headroom
	switch {
	case headroom.Known && headroom.Value < 0:
		grounds = append(grounds, marginSize(headroom, amount.Memory.Human)+" past eviction")
	case headroom.Known && (danger.ShortOfMemory() || len(grounds) == 0):
		grounds = append(grounds, marginSize(headroom, amount.Memory.Human)+" before eviction")
	case danger.Level == diagnosis.LevelUnknown:
		grounds = append(grounds, whyUnknown(danger))
	}
	return strings.Join(grounds, ", ")
}

func whyUnknown(danger *diagnosis.Danger) string {
	switch {
	case !danger.Ready:
		return "not Ready"
	case !danger.NodeMargin.Known:
		return "no reading"
	case danger.NodeMargin.Bound != diagnosis.Exactly:
		return "threshold not read"
	}
	return "pods without readings"
}

// marginSize writes a margin without its sign. At most -1Gi left is at least 1Gi over.
func marginSize(margin diagnosis.Margin, show func(int64) string) string {
	size := show(max(margin.Value, -margin.Value))
	switch {
	case margin.Bound == diagnosis.Exactly:
		return size
	case margin.Bound == diagnosis.AtMost && margin.Value >= 0:
		return "at most " + size
	}
	return "at least " + size
}
