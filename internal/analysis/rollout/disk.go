package rollout

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// OldPodHoldsDisk is the cause for a Deployment whose old pod keeps its disk until a new one, which needs it, is Ready.
const OldPodHoldsDisk finding.Cause = "old_pod_holds_disk"

// checkDisks records that the scheduler may bind the next pod where its disk cannot attach. That does no harm if the
// controller may remove all the old pods meanwhile, and they alone hold the disk.
func (s *rolloutState) checkDisks(i int, add *step) {
	r := s.Rollouts[i]
	if r.missedDisk != "" || add.onNodes != nil || len(add.add.Facts.Details.ClaimPatterns) == 0 {
		return
	}
	defer s.snapshot.Revert(s.snapshot.Mark())
	if r.script == nil && r.rolls && s.progress[i].added >= r.Replicas-r.unavailable {
		for _, old := range r.Old {
			s.snapshot.RemovePod(old)
		}
	}
	r.missedDisk, _ = s.snapshot.NewCycle(add.add).MayMissDisk()
}

// judgeDisks is for a rollout that finishes if each new pod is bound to its disk's node.
func (r *Rollout) judgeDisks() finding.List {
	if r.missedDisk == "" {
		return nil
	}
	cause := scheduler.MayMissItsDisk
	if r.waitsForOwnDisk() {
		cause = OldPodHoldsDisk
	}
	return finding.List{finding.DependsOnOrder.About(cause.With(r.missedDisk), r.Object)}
}

// waitsForOwnDisk reports whether removing the old pod first would let the new one have its disk anywhere.
func (r *Rollout) waitsForOwnDisk() bool {
	return r.script == nil && r.rolls && r.Update.IsRolling() && r.Replicas == 1
}
