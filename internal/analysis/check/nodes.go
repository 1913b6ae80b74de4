package check

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check/threshold"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// What is wrong with a node.
const (
	UnderPressure  finding.Cause = "under_pressure"
	NoneIsLeft     finding.Cause = "none_is_left"
	LittleIsLeft   finding.Cause = "little_is_left"
	SystemUsesMore finding.Cause = "system_uses_more"
)

func nodeObject(node *ledger.NodeBooks) finding.Object {
	return finding.Object{Kind: kube.Node.Name, Name: node.Name}
}

// percent is rounded down, as everywhere.
func percent(share float64) int64 { return int64(amount.Ratio{Value: share}.Percent()) }

func (r *run) findDanger() {
	var unjudged []finding.Object
	for _, node := range r.view.Books.Nodes {
		if node.Virtual {
			continue
		}
		// A pressure is the last word of a node that has died, and is being seen to on one that is cordoned.
		causes := slices.DeleteFunc(slices.Clone(node.Danger.Findings), func(f ledger.DangerFinding) bool {
			return f.Cause.IsPressure() && node.State() != ledger.Schedulable
		})
		if node.Danger.Level == ledger.DangerUnknown && node.Ready {
			unjudged = append(unjudged, nodeObject(node))
		}
		var own run
		for _, cause := range causes {
			own.addDanger(node, cause)
		}
		r.addWorstOf(&own)
	}
	if len(unjudged) > 0 && !r.lacks(kube.NodeMetrics) {
		r.gaps = append(r.gaps, finding.Assumption.About(NotJudged.Counting(int64(len(unjudged))), unjudged...))
	}
}

func (r *run) addDanger(node *ledger.NodeBooks, danger ledger.DangerFinding) {
	severity, weight, cause := Warning, 0.0, LittleIsLeft
	switch {
	case danger.Cause == ledger.MemoryPressure:
		severity, weight, cause = Critical, 3, UnderPressure
	case danger.Cause.IsPressure():
		weight, cause = 2, UnderPressure
	case danger.Level == ledger.DangerYes:
		weight, cause = 1, NoneIsLeft
	}
	lacking := cmp.Or(map[ledger.DangerCause]string{
		ledger.DiskPressure: "disk", ledger.DiskSpace: "disk", ledger.Inodes: "inodes",
		ledger.PIDPressure: "PID", ledger.PIDs: "PIDs",
	}[danger.Cause], string(amount.Memory))
	r.add(severity, weight, finding.NodeDanger.About(cause.With(lacking), nodeObject(node)))
}

// lacks notes a gap if a kind of usage was not read.
func (r *run) lacks(usage kube.Kind) bool {
	if r.view.Coverage(usage).HasObjects() {
		return false
	}
	gap := finding.Unread(usage, UsageIsUnknown.With())
	if !r.WasRefused {
		gap = gap.Informing()
	}
	r.gaps = append(r.gaps, gap)
	return true
}

func (r *run) findSmallReservations() {
	if r.lacks(kube.NodeMetrics) || r.lacks(kube.PodMetrics) {
		return
	}
	for _, node := range r.view.Books.Nodes {
		memory, slots := node.Accounts.Of(amount.Memory), node.Accounts.Of(amount.Pods)
		// A node with one slot is cut to the size of its pod.
		if node.Virtual || memory == nil || slots != nil && slots.Allocatable == 1 {
			continue
		}
		// With no known source, what is held back may be only an eviction threshold, which matters on a full node.
		isReserved := node.Reservation.Source != reservation.SourceNone ||
			memory.Ratio(ledger.Usage, ledger.OfAllocatable).Value > threshold.NearlyFull
		if share := memory.SystemRatio().Value; share > threshold.SystemExcess && isReserved {
			detail := SystemUsesMore.Counting(percent(share))
			r.add(Info, share, finding.SystemOverReservation.About(detail, nodeObject(node)))
		}
	}
}
