package rightsize

import (
	"math"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

const (
	// MinHistory is a whole day, so that the history has the day's busiest hour in it.
	MinHistory = 24 * time.Hour
	// MarginPercent is added to what was used.
	MarginPercent = 15
	// tolerance is how far a request may be from the target and stay. Being less than the
	// margin, it never leaves a request under what was used.
	tolerance = 0.1

	mebibyte = 1 << 20
	// The least that is recommended: an idle process still has to start.
	leastMillicores, leastBytes = 10, 32 * mebibyte
	// mostAmount keeps an absurd reading from overflowing.
	mostAmount = 1 << 60
)

// evidence is all that the rule knows of one resource of one container.
type evidence struct {
	kube.Requirement
	usage history.Usage
	// oomKilled marks memory after a kill, and killedAt is the limit then, if that is known.
	oomKilled bool
	killedAt  int64
	// least is the lowest request that the namespace's LimitRanges admit.
	least      int64
	autoscaler string
	// withheld, if it is set, is a reason to give no advice whatever the history.
	withheld Reason
}

// advise is the rule: what was used and a margin, unless the request is already near that or must not go down.
func advise(e evidence) Advice {
	advice := Advice{
		Resource: e.Resource, Requested: e.Requested, Limit: e.Limit,
		History: e.usage.Covered, Autoscaler: e.autoscaler, OOMKilled: e.oomKilled,
	}
	used := e.usage.Level
	if e.Resource == amount.CPU {
		used *= 1000
	}
	if e.usage.Covered > 0 {
		advice.Usage = amount.Some(roundUp(used, 1))
	}
	switch {
	case e.withheld != "":
		advice.Reason = e.withheld
	case e.usage.Covered == 0:
		advice.Reason = NoHistory
	case e.usage.Covered < MinHistory:
		advice.Reason = ShortHistory
	default:
		// A container that was killed at its limit used that much, whether or not a scrape saw it.
		request, reason := e.recommend(max(used, float64(e.killedAt)))
		advice.Recommended, advice.Reason = amount.Some(request), reason
	}
	return advice
}

func (e evidence) recommend(used float64) (int64, Reason) {
	unit, least := int64(1), int64(leastMillicores)
	if e.Resource == amount.Memory {
		unit, least = mebibyte, leastBytes
	}
	needed := used * (100 + MarginPercent) / 100
	target := roundUp(max(needed, float64(max(least, e.least))), unit)
	isUnder := e.Requested == 0 || float64(e.Requested) < needed*(1-tolerance)
	isOver := float64(e.Requested) > float64(target)*(1+tolerance)
	switch {
	case e.oomKilled:
		return max(target, e.Requested), OOMKilled
	case isUnder:
		return target, UnderRequested
	case isOver && e.autoscaler != "":
		return e.Requested, ScaledByHPA
	case isOver:
		return target, OverRequested
	}
	return e.Requested, AboutRight
}

// roundUp rounds to a multiple of unit, but not for the last digits of a float: a steady 200m reads 200.00000001.
func roundUp(value float64, unit int64) int64 {
	const noise = 1e-6
	return int64(max(math.Ceil(min(value, mostAmount)/float64(unit)-noise), 0)) * unit
}
