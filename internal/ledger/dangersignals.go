package ledger

import (
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// closeDiskBytes caps what is close for disk space, as closeMemoryBytes does for memory.
const closeDiskBytes = 10 << 30

// SignalMargin is how far one of the kubelet's signals of disk or PIDs is from its threshold.
// It is in bytes, inodes or PIDs, as its cause says. Its JSON form is part of explain's and report's.
type SignalMargin struct {
	Cause     DangerCause        `json:"cause"`
	Signal    reservation.Signal `json:"signal"`
	Available int64              `json:"available"`
	Capacity  int64              `json:"capacity"`
	// Threshold is the larger of the hard and the soft one, and 0 if the kubelet does not evict for this signal.
	Threshold int64 `json:"threshold"`
	// Assumed says that the threshold is a default, for the kubelet's settings were not read.
	Assumed bool `json:"thresholdAssumed,omitempty"`
}

// Left is negative past the threshold.
func (m SignalMargin) Left() int64 { return amount.Add(m.Available, -m.Threshold) }

func (m SignalMargin) closeBelow() int64 {
	if m.Cause == DiskSpace {
		return min(m.Capacity/closeFraction, closeDiskBytes)
	}
	return m.Capacity / closeFraction
}

// signalMargins gives the tightest signal of each cause that the kubelet measured.
func (n *nodeEntry) signalMargins() []SignalMargin {
	stats := n.stats
	if stats == nil {
		return nil
	}
	// The containers' layers are on one of the other two filesystems, and have its thresholds.
	containerSpace, containerInodes := reservation.ImageFsAvailable, reservation.ImageFsInodesFree
	if stats.containerFs.space.capacity != stats.imageFs.space.capacity {
		containerSpace, containerInodes = reservation.NodeFsAvailable, reservation.NodeFsInodesFree
	}
	var margins []SignalMargin
	for _, signal := range []struct {
		cause DangerCause
		name  reservation.Signal
		supply
	}{
		{DiskSpace, reservation.NodeFsAvailable, stats.nodeFs.space},
		{DiskSpace, reservation.ImageFsAvailable, stats.imageFs.space},
		{DiskSpace, containerSpace, stats.containerFs.space},
		{Inodes, reservation.NodeFsInodesFree, stats.nodeFs.inodes},
		{Inodes, reservation.ImageFsInodesFree, stats.imageFs.inodes},
		{Inodes, containerInodes, stats.containerFs.inodes},
		{PIDs, reservation.PIDAvailable, stats.pids},
	} {
		if signal.capacity == 0 {
			continue // as for the inodes of a filesystem that makes them as it goes
		}
		margin := SignalMargin{
			Cause: signal.cause, Signal: signal.name, Available: signal.available, Capacity: signal.capacity,
		}
		margin.Threshold, margin.Assumed = n.thresholdOf(signal.name, signal.capacity)
		last := len(margins) - 1
		switch {
		case last < 0 || margins[last].Cause != margin.Cause:
			margins = append(margins, margin)
		case margin.urgency() < margins[last].urgency():
			margins[last] = margin
		}
	}
	return margins
}

// urgency is under 1 for a margin that is close, so that it compares filesystems of different sizes.
func (m SignalMargin) urgency() float64 { return float64(m.Left()) / float64(max(m.closeBelow(), 1)) }

func (n *nodeEntry) thresholdOf(signal reservation.Signal, capacity int64) (threshold int64, assumed bool) {
	if n.kubelet != nil {
		return max(n.kubelet.Thresholds(signal, capacity)), false
	}
	// Allocatable shows the hard threshold of the kubelet's own filesystem, or at least the most that it can be.
	const defaultNodeFs, defaultImageFs, defaultInodes = 0.1, 0.15, 0.05
	storage, share := n.explanation.Storage, defaultNodeFs
	if size := n.node.sizeOf(amount.EphemeralStorage).Capacity; size > 0 && storage.Exact {
		share = float64(storage.Eviction) / float64(size)
	} else if size > 0 {
		share = min(share, float64(storage.Reserved())/float64(size))
	}
	switch signal {
	case reservation.NodeFsAvailable:
		if storage.Exact {
			return storage.Eviction, false
		}
	case reservation.ImageFsAvailable:
		// A provider that sets any threshold drops the kubelet's default for this one.
		if n.explanation.Provider == "" && share > 0 {
			share = defaultImageFs
		}
	case reservation.PIDAvailable:
		share = 0
	default:
		share = defaultInodes
	}
	return int64(share * float64(capacity)), true
}

func (d *Danger) judgeSignals() {
	for _, margin := range d.Signals {
		left := margin.Left()
		if margin.Assumed && margin.Available > 0 {
			left = max(left, 1) // a guess can warn, but cannot show that the kubelet evicts
		}
		d.judge(margin.Cause, left, margin.closeBelow())
	}
}

// DiskIsRead reports whether the verdict rests on the disk too, and not only on memory and the node's conditions.
func (d *Danger) DiskIsRead() bool { return len(d.Signals) > 0 && d.Signals[0].Cause == DiskSpace }
