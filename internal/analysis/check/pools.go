package check

import (
	"iter"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check/threshold"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// What is wrong with a pool.
const (
	PoolIsTaken   finding.Cause = "pool_is_taken"
	PoolCanAddFew finding.Cause = "pool_can_add_few"
	LossLacksRoom finding.Cause = "loss_lacks_room"
	HoldsBackMore finding.Cause = "holds_back_more"
	HoldsBackLess finding.Cause = "holds_back_less"
)

func poolObject(pool *ledger.PoolBooks) finding.Object {
	return finding.Object{Kind: "Pool", Name: pool.Name}
}

// taken yields, for cpu, memory and pod slots, the share of a pool that new pods cannot have.
func taken(pool *ledger.PoolBooks) iter.Seq2[*ledger.Account, float64] {
	return func(yield func(*ledger.Account, float64) bool) {
		if !ledger.CanFill(pool.Nodes) {
			return
		}
		for _, resource := range []amount.Resource{amount.CPU, amount.Memory, amount.Pods} {
			account := pool.Accounts.Of(resource)
			if account == nil {
				continue
			}
			if share := account.Taken(); share.Known && !yield(account, share.Value) {
				return
			}
		}
	}
}

// eachPool adds, of each pool's findings about its resources, the one with the highest weight.
func (r *run) eachPool(find func(pool *ledger.PoolBooks, of *run)) {
	for _, pool := range r.view.Books.Pools {
		var own run
		find(pool, &own)
		r.addWorstOf(&own)
	}
}

func warningIf(holds bool) Severity {
	if holds {
		return Warning
	}
	return Info
}

func (r *run) findFullPools() {
	r.eachPool(func(pool *ledger.PoolBooks, of *run) {
		for account, share := range taken(pool) {
			if share > threshold.NearlyFull && pool.Autoscaled != ledger.AutoscaledTrue {
				detail := PoolIsTaken.With(string(account.Resource)).Counting(percent(share))
				of.add(warningIf(pool.Autoscaled == ledger.AutoscaledFalse), share,
					finding.PoolNearlyFull.About(detail, poolObject(pool)))
			}
		}
	})
}

func (r *run) findPoolsNearCeiling() {
	r.doesNotApply = true
	r.eachPool(func(pool *ledger.PoolBooks, of *run) {
		if pool.Scaling == nil {
			if pool.Autoscaled == ledger.AutoscaledTrue {
				r.noteUnreadLimits(pool)
			}
			return
		}
		r.doesNotApply = false
		addable := pool.Scaling.Addable
		addsFew := addable.Known && (addable.Value <= threshold.FewNodes ||
			1+addable.Over(int64(len(pool.Nodes))).Value <= threshold.LittleGrowth)
		for account, share := range taken(pool) {
			ceiling, isLimited := pool.Scaling.Ceilings[account.Resource]
			growsLittle := isLimited && amount.Some(ceiling).Over(account.Capacity).Value <= threshold.LittleGrowth
			if share > threshold.NearlyFull && (addsFew || growsLittle) {
				detail := PoolCanAddFew.With(string(account.Resource)).Counting(percent(share), addable.Value)
				of.add(Warning, share, finding.NearCeiling.About(detail, poolObject(pool)))
			}
		}
	})
}

// LimitsAreUnknown is for an autoscaled pool whose ceiling was not read.
const LimitsAreUnknown finding.Cause = "limits_are_unknown"

func (r *run) noteUnreadLimits(pool *ledger.PoolBooks) {
	gap, nodePool := finding.Assumption.About(LimitsAreUnknown.With(), poolObject(pool)), kube.KindOf[*kube.NodePool]()
	isKarpenters := slices.ContainsFunc(pool.Nodes, func(node *ledger.NodeBooks) bool { return node.IsKarpenter() })
	if isKarpenters && !r.view.Coverage(nodePool).HasObjects() {
		gap = finding.UnreadWhole(nodePool)
	}
	r.gaps = append(r.gaps, gap)
}

func (r *run) findNodeLosses() {
	r.eachPool(func(pool *ledger.PoolBooks, of *run) {
		if pool.Autoscaled == ledger.AutoscaledTrue {
			return
		}
		packing := r.Packings[slices.IndexFunc(r.Packings, func(p ledger.Packing) bool { return p.Pool == pool.Name })]
		severity := warningIf(pool.Autoscaled == ledger.AutoscaledFalse && len(pool.Nodes) > threshold.SmallPool)
		for account := range taken(pool) {
			resource := account.Resource
			isUnplaced := func(u ledger.UnplacedPods) bool { return u.Resource == resource && u.Pods.Value > 0 }
			isIt := func(s ledger.Share) bool { return s.Resource == resource }
			loss := pool.NodeLoss[slices.IndexFunc(pool.NodeLoss, isIt)]
			if loss.Known && (loss.Value > 1 || slices.ContainsFunc(packing.Unplaced, isUnplaced)) {
				of.add(severity, loss.Value,
					finding.CannotLoseNode.About(LossLacksRoom.With(string(resource)), poolObject(pool)))
			}
		}
	})
}

func (r *run) findDrift() {
	r.doesNotApply = true
	r.eachPool(func(pool *ledger.PoolBooks, of *run) {
		for _, account := range pool.Accounts {
			r.doesNotApply = r.doesNotApply && !account.Drift.Known
			cause, size := HoldsBackMore, account.Drift.Value
			if size < 0 {
				cause, size = HoldsBackLess, -size
			}
			if share := amount.Some(size).Over(account.Capacity).Value; share > threshold.Drift {
				detail := cause.With(string(account.Resource)).Counting(size)
				of.add(Info, share, finding.ReservationDrift.About(detail, poolObject(pool)))
			}
		}
	})
}
