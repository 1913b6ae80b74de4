package fit

import (
	"math"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// Reason is what keeps a pod off a node or out of the cluster: one of the scheduler's, an admission.Step, or Quota.
type Reason = scheduler.Reason

// Quota is the reason of a pod that a ResourceQuota does not let be created.
const Quota Reason = "quota"

// underQuota is how many fit given the nodes' room and a quota's, which is math.MaxInt64 if there is none,
// and what limits that: the quota, or else whatever holds back the most nodes.
func underQuota(room int64, tally scheduler.Tally, allowed int64) (fits int64, limitedBy Reason) {
	if allowed <= room && allowed != math.MaxInt64 {
		return allowed, Quota
	}
	return room, tally.Reason()
}
