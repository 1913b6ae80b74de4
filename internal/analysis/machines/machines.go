// Package machines repacks a pool's pods on each type of machine, and ranks the types.
package machines

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/machine"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// The causes of the findings about a ranking.
const (
	NoTypeHolds   finding.Cause = "no_type_holds"
	TypesUntried  finding.Cause = "types_untried"
	TypesHopeless finding.Cause = "types_hopeless"
	PackedFull    finding.Cause = "packed_full"
	NodesNotReady finding.Cause = "nodes_not_ready"
	RankedBySize  finding.Cause = "ranked_by_size"
)

// Question asks what a pool would need of each type of machine.
type Question struct {
	// Pool may be empty if the cluster has only one.
	Pool string
	// Types is compared with the pool's present ones. For one of those it gives only the price.
	Types []machine.Type
	// MaxRequested is the percentage of a node's cpu, and of its memory, beyond which it takes no pod.
	MaxRequested int64
	// Survive is the losses that may then leave no more pods with no node than they do today.
	Survive survival.Goal
	// Progress may be nil.
	Progress func(done, total int)
}

// Answer is the result of Ask.
type Answer struct {
	finding.Result
	Pool string `json:"pool"`
	// Pods counts those that were repacked, and Nodes those that the pool has today.
	Pods  int `json:"pods"`
	Nodes int `json:"nodes"`
	// CostPerHour is today's, and nil unless every node has a price.
	CostPerHour *float64 `json:"costPerHour,omitempty"`
	Currency    string   `json:"currency,omitempty"`
	// Options has the best first: those known to run the pods, then the cheapest, then the least machine.
	Options    []Option     `json:"options"`
	Unsuitable []Unsuitable `json:"-"`
	// Tightest is set if the best would be another were nothing to be survived.
	Tightest *Tightest `json:"tightest,omitempty"`
	origin.Origin

	// Guarded lists the labels whose losses are no worse with any of the options.
	Guarded []string `json:"-"`
}

// Tightest is the best option for survival.None.
type Tightest struct {
	Type        string   `json:"type"`
	Nodes       int      `json:"nodes"`
	CostPerHour *float64 `json:"costPerHour,omitempty"`
}

// Option is a type that holds the pool's pods.
type Option struct {
	Type  string `json:"type"`
	Nodes int    `json:"nodes"`
	// SpareNodes is how many of those are for a loss.
	SpareNodes int `json:"spareNodes,omitempty"`
	// LimitedBy is why fewer nodes would not do.
	LimitedBy scheduler.Reason `json:"limitedBy"`
	// CostPerHour is of all the nodes, and nil with no price.
	CostPerHour *float64 `json:"costPerHour,omitempty"`
	// Present marks a type that the pool has, whose size is read from a real node.
	Present bool `json:"present,omitempty"`
	// OtherArch is set to an architecture that the pool does not have, for which its images may not be built.
	OtherArch string `json:"otherArch,omitempty"`
	// Unproven marks a type that is not known to run the pods.
	Unproven bool `json:"unproven,omitempty"`
	// Allocatable is one node's. Stranded is what all of them would have left once more of the same pods had used
	// up another resource.
	Allocatable Amounts `json:"allocatable"`
	Stranded    Amounts `json:"stranded"`
	Layout      *Layout `json:"-"`

	// bulk is how much machine it is in all, for want of a price.
	bulk   float64
	doubt  *finding.Finding
	losses finding.List
}

// Amounts has an amount of each of some resources.
type Amounts map[amount.Resource]int64

// MarshalJSON writes cores, bytes or counts.
func (m Amounts) MarshalJSON() ([]byte, error) {
	inBaseUnits := make(map[amount.Resource]float64, len(m))
	for resource, value := range m {
		inBaseUnits[resource] = resource.InBaseUnit(value)
	}
	return json.Marshal(inBaseUnits)
}

// Unsuitable is a type on which no place was found for some pod, however many nodes there were.
type Unsuitable struct {
	Type      string             `json:"type"`
	BlockedBy []scheduler.Reason `json:"blockedBy"`
	Detail    finding.Detail     `json:"-"`
	// Pods is what the Detail is about.
	Pods []*kube.PodFacts `json:"-"`
}

// Best is how many options of each Class are looked for.
const Best = 10

// The budget's steps are counted for each Class apart.
const (
	// stepsForEveryType is the work after which a type that cannot be among the best is not packed.
	stepsForEveryType = 1 << 27
	// stepsForAnyType is the work after which only the pool's present types are.
	stepsForAnyType = 1 << 31
)

// Ask repacks a pool's pods on each type, in a view of every pod that has eviction.Purposes.
func Ask(ctx context.Context, view *state.View, question Question) (*Answer, error) {
	question.MaxRequested = cmp.Or(question.MaxRequested, scheduler.DefaultMaxRequested)
	if !view.Books.Known.Pods {
		return nil, eviction.ErrNoPods
	}
	pool, err := nearest.PoolOrOnly(view.Books, question.Pool)
	if err != nil {
		return nil, err
	}
	r := newRepacker(ctx, view, pool, question)
	if len(r.templates) == 0 && len(pool.Nodes) > 0 {
		return nil, fmt.Errorf("the nodes of pool %s stand for a service, and are no machines", pool.Name)
	}
	if len(r.pods) == 0 {
		return nil, fmt.Errorf("pool %s has no pod to repack, beyond those that come with each node", pool.Name)
	}
	guard, err := survival.NewGuard(ctx, view, question.Survive)
	if err != nil {
		return nil, err
	}
	sizer := newMachineSizer(view, pool)
	sizes := sizer.sizes(question.Types)
	r.findDoubts(sizes)
	answer := &Answer{
		Pool: pool.Name, Pods: len(r.pods), Nodes: len(pool.Nodes), Origin: origin.Of(view),
		CostPerHour: sizer.sumOfPrices(pool.Nodes), Currency: sizer.currency(question.Types),
		Options: []Option{}, Unsuitable: []Unsuitable{},
	}
	if guard != nil {
		r.guardAgainstLosses(guard)
		answer.Guarded = guard.Labels()
	}
	hopeless, untried := answer.rank(r, sizes, question.Progress)
	findings := slices.Concat(r.gaps, answer.doubts(), sizer.assumptions)
	for _, node := range pool.Nodes {
		if !node.Ready {
			object := finding.Object{Kind: kube.Node.Name, Name: node.Name}
			findings = append(findings, finding.NodeNotReady.About(NodesNotReady.With(), object).Informing())
		}
	}
	if len(answer.Options) > 0 && guard != nil {
		findings = append(findings, answer.Options[0].losses...)
		answer.addTightest(ctx, view, question)
	}
	add := func(holds bool, code finding.Code, detail finding.Detail) {
		if holds {
			findings = append(findings, code.About(detail))
		}
	}
	add(untried > 0, finding.SearchIncomplete, TypesUntried.Counting(int64(untried)))
	add(len(answer.Options)+untried == 0, finding.NoRoom, NoTypeHolds.With())
	add(true, finding.Assumption, PackedFull.Counting(question.MaxRequested))
	add(len(answer.Options) > 1 && answer.Options[0].CostPerHour == nil, finding.Assumption, RankedBySize.With())
	add(hopeless > 0, finding.Assumption, TypesHopeless.Counting(int64(hopeless)))
	answer.Result = findings.Judge(view.Config.Accept)
	return answer, ctx.Err()
}

// addTightest says what the ability to bear a loss costs.
func (a *Answer) addTightest(ctx context.Context, view *state.View, question Question) {
	question.Survive = survival.None
	// Only the end of the context can be an error now, and the caller reports that.
	if tightest, err := Ask(ctx, view, question); err == nil && len(tightest.Options) > 0 {
		if best := tightest.Options[0]; compareOptions(best, a.Options[0]) < 0 {
			a.Tightest = &Tightest{Type: best.Type, Nodes: best.Nodes, CostPerHour: best.CostPerHour}
		}
	}
}

// rank packs the most promising types first, so that on a large pool the hopeless ones need no packing.
func (a *Answer) rank(
	r *repacker, sizes []*machineSize, progress func(done, total int),
) (hopeless, untried int) {
	bounds := make(map[*machineSize]Option, len(sizes))
	for _, size := range sizes {
		bounds[size] = size.option(r.fewestLikely(size))
	}
	slices.SortStableFunc(sizes, func(x, y *machineSize) int { return compareOptions(bounds[x], bounds[y]) })
	stepsBy := map[Class]int64{}
	for i, size := range sizes {
		if progress != nil {
			progress(i, len(sizes))
		}
		class := bounds[size].Class()
		switch steps := stepsBy[class]; {
		case size.isPresent:
		case steps > stepsForEveryType && a.countBetter(bounds[size]) >= Best:
			hopeless++
			continue
		case steps > stepsForAnyType:
			untried++
			continue
		}
		before := r.steps()
		option, unsuitable := r.repack(size)
		stepsBy[class] += r.steps() - before
		switch {
		case unsuitable == nil:
			at, _ := slices.BinarySearchFunc(a.Options, option, compareOptions)
			a.Options = slices.Insert(a.Options, at, option)
		case size.isPresent:
			a.Unsuitable = slices.Insert(a.Unsuitable, 0, *unsuitable)
		default:
			a.Unsuitable = append(a.Unsuitable, *unsuitable)
		}
	}
	return hopeless, untried
}

// countBetter counts the options that beat one, and are of its class.
func (a *Answer) countBetter(option Option) int {
	at, _ := slices.BinarySearchFunc(a.Options, option, compareOptions)
	isAlike := func(other Option) bool { return other.Class() == option.Class() }
	if first := slices.IndexFunc(a.Options[:at], isAlike); first >= 0 {
		return at - first
	}
	return 0
}

// Class is a set of options that are ranked apart from the others.
type Class uint8

// The classes, the best first.
const (
	RunsThePods Class = iota
	MayRunThePods
	NeedsOtherImages
)

// Class follows from the type alone.
func (o Option) Class() Class {
	switch {
	case o.OtherArch != "":
		return NeedsOtherImages
	case o.Unproven:
		return MayRunThePods
	}
	return RunsThePods
}

func compareOptions(a, b Option) int {
	return cmp.Or(cmp.Compare(a.Class(), b.Class()), compareValue(a, b))
}

// compareValue has the cheapest first, and then those with no price.
func compareValue(a, b Option) int {
	switch {
	case a.CostPerHour == nil && b.CostPerHour != nil:
		return 1
	case a.CostPerHour != nil && b.CostPerHour == nil:
		return -1
	}
	if a.CostPerHour != nil && *a.CostPerHour != *b.CostPerHour {
		return cmp.Compare(*a.CostPerHour, *b.CostPerHour)
	}
	return cmp.Or(cmp.Compare(a.bulk, b.bulk), a.Nodes-b.Nodes, cmp.Compare(a.Type, b.Type))
}
