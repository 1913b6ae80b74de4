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

	core, mebibyte = 1000, 1 << 20
	// The least that is recommended: an idle process still has to start.
	leastMillicores, leastBytes = 10, 32 * mebibyte
	// mostAmount keeps an absurd reading from overflowing.
	mostAmount = 1 << 60
)

// evidence is all that the rule knows of one resource of one container.
type evidence struct {
	kube.Requirement
	usage history.Usage
	// peak is the highest rate of CPU, and podMemory what the request must cover beside the container's own usage.
	peak, podMemory float64
	// isGuaranteed says that the limit must stay equal to the request.
	isGuaranteed bool
	// keptFor, if it is set, is a reason not to lower the request.
	keptFor Reason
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
		Resource: e.Resource, Requested: e.Requested, Limit: e.Limit, RecommendedLimit: e.Limit,
		History: e.usage.Covered, Autoscaler: e.autoscaler, OOMKilled: e.oomKilled,
		PodMemory: roundUp(e.podMemory, 1),
	}
	used := e.usage.Level + e.podMemory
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
		advice.Recommended, advice.RecommendedLimit, advice.Reason = amount.Some(request), e.limitFor(request), reason
	}
	return advice
}

// unit is what the advice is a multiple of. The static CPU manager gives cores of their own only to the containers of
// a Guaranteed pod that request whole ones.
func (e evidence) unit() int64 {
	switch {
	case e.Resource == amount.Memory:
		return mebibyte
	case e.isGuaranteed && e.Requested%core == 0:
		return core
	}
	return 1
}

func (e evidence) recommend(used float64) (int64, Reason) {
	least := int64(leastMillicores)
	if e.Resource == amount.Memory {
		least = leastBytes
	}
	needed := withMargin(used)
	enough := max(needed, float64(max(least, e.least)))
	target := roundUp(enough, e.unit())
	isUnder := e.Requested == 0 || float64(e.Requested) < needed*(1-tolerance)
	isOver := func(target int64) bool { return float64(e.Requested) > float64(target)*(1+tolerance) }
	switch {
	case e.oomKilled:
		return max(target, e.Requested), OOMKilled
	case isUnder:
		return target, UnderRequested
	case !isOver(target) && e.unit() == core && isOver(roundUp(enough, 1)):
		return e.Requested, WholeCores
	case !isOver(target):
		return e.Requested, AboutRight
	case e.keptFor != "":
		return e.Requested, e.keptFor
	case e.autoscaler != "":
		return e.Requested, ScaledByHPA
	case !e.isGuaranteed || e.Resource != amount.CPU:
		return target, OverRequested
	}
	// The limit goes down too, and throttles whatever is over it. A peak of 0 beside some usage was not found.
	switch atPeak := roundUp(withMargin(e.peak*1000), e.unit()); {
	case !isOver(atPeak), e.peak == 0 && used > 0:
		return e.Requested, CoversPeak
	case atPeak > target:
		return atPeak, CoversPeak
	}
	return target, OverRequested
}

func withMargin(used float64) float64 { return used * (100 + MarginPercent) / 100 }

// limitFor keeps the pod's QoS class. A limit that the request would reach keeps its ratio to the request.
func (e evidence) limitFor(request int64) int64 {
	switch {
	case e.isGuaranteed:
		return request
	case e.Limit == 0 || request < e.Limit || request == e.Requested:
		return e.Limit
	case e.Requested == 0:
		return roundUp(withMargin(float64(request)), e.unit())
	}
	return max(roundUp(float64(request)*float64(e.Limit)/float64(e.Requested), e.unit()), request)
}

// roundUp rounds to a multiple of unit, but not for the last digits of a float: a steady 200m reads 200.00000001.
func roundUp(value float64, unit int64) int64 {
	const noise = 1e-6
	return int64(max(math.Ceil(min(value, mostAmount)/float64(unit)-noise), 0)) * unit
}
