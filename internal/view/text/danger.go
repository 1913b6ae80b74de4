package text

import (
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

func dangerTone(node *diagnosis.Node) terminal.Tone {
	switch {
	case node.Danger.Level == diagnosis.LevelYes || !node.Ready:
		return terminal.Alarm
	case node.Danger.Level == diagnosis.LevelClose:
		return terminal.Warning
	}
	return ""
}

// dangerCell is the verdict and its grounds, short enough for a table.
func dangerCell(node *diagnosis.Node) terminal.Cell {
	return terminal.Left(string(node.Danger.Level) + ": " + DangerGrounds(node)).In(dangerTone(node))
}

// DangerGrounds is what a node's level of danger rests on, in a few words.
func DangerGrounds(node *diagnosis.Node) string {
	danger, grounds := &node.Danger, slices.Clone(node.Pressure)
	headroom := danger.Headroom
	for _, margin := range danger.Signals {
		if danger.Has(margin.Cause) {
			grounds = append(grounds, signalAmount(margin, margin.Available)+" free")
		}
	}
	switch kernelKills := danger.Memory.Regime.KernelKills(); {
	case danger.Level == diagnosis.LevelUnknown:
		grounds = append(grounds, whyUnknown(node))
	case !headroom.Known || !danger.ShortOfMemory() && len(grounds) > 0:
	case kernelKills && headroom.Value <= 0:
		grounds = append(grounds, "out of memory")
	case kernelKills:
		grounds = append(grounds, marginSize(headroom, amount.Memory.Human)+" before OOM kills")
	case headroom.Value < 0:
		grounds = append(grounds, marginSize(headroom, amount.Memory.Human)+" past eviction")
	default:
		grounds = append(grounds, marginSize(headroom, amount.Memory.Human)+" before eviction")
	}
	return strings.Join(grounds, ", ")
}

// signalAmount writes an amount of what a margin measures, with its name.
func signalAmount(margin diagnosis.SignalMargin, value int64) string {
	switch margin.Cause {
	case diagnosis.Inodes:
		return terminal.Count(value, "inode")
	case diagnosis.PIDs:
		return terminal.Count(value, "PID")
	}
	return amount.EphemeralStorage.Human(value) + " of disk"
}

func whyUnknown(node *diagnosis.Node) string {
	switch memory := node.Danger.Memory; {
	case !node.Ready:
		return "not Ready"
	case memory.Regime == diagnosis.CommittedMemory:
		return "Windows"
	case !memory.Usage.Known:
		return "no reading"
	case memory.UsageIsLowerBound:
		return "working set not read"
	case !memory.Threshold.Known:
		return "threshold not read"
	case memory.Hidden > 0:
		return "emptyDir not read"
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
