package simulate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/machine"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// MachinesQuestion asks what a pool would need of each type of machine.
type MachinesQuestion struct {
	// Pool may be empty if the cluster has only one.
	Pool string
	// Types is compared with the pool's present ones. For one of those it gives only the price.
	Types []machine.Type
	// Progress may be nil.
	Progress func(done, total int)
}

// MachinesAnswer is the result of Machines, in its JSON form.
type MachinesAnswer struct {
	// Verdict is TooFew if no type holds the pods, and CannotTell if anything is Unmodelled.
	Verdict fit.Verdict `json:"verdict"`
	Pool    string      `json:"pool"`
	// Pods counts those that were repacked, and Nodes those that the pool has today.
	Pods  int `json:"pods"`
	Nodes int `json:"nodes"`
	// CostPerHour is today's, and nil unless every node has a price.
	CostPerHour *float64 `json:"costPerHour,omitempty"`
	Currency    string   `json:"currency,omitempty"`
	// Options has the best first: the pool's own architecture, then the cheapest, then the least machine.
	Options    []MachineOption     `json:"options"`
	Unsuitable []UnsuitableMachine `json:"unsuitable"`
	Unmodelled []string            `json:"unmodelled"`
	Notes      []string            `json:"notes"`
	origin.Origin
}

// MachineOption is a type that holds the pool's pods.
type MachineOption struct {
	Type  string `json:"type"`
	Nodes int    `json:"nodes"`
	// LimitedBy is why fewer nodes would not do.
	LimitedBy placement.Reason `json:"limitedBy"`
	// CostPerHour is of all the nodes, and nil with no price.
	CostPerHour *float64 `json:"costPerHour,omitempty"`
	// Present marks a type that the pool has, whose size is read from a real node.
	Present bool `json:"present,omitempty"`
	// OtherArch is set to an architecture that the pool does not have, for which its images may not be built.
	OtherArch string `json:"otherArch,omitempty"`
	// Allocatable is one node's. Stranded is what all of them would have left once more of the same pods had used
	// up another resource.
	Allocatable MachineAmounts `json:"allocatable"`
	Stranded    MachineAmounts `json:"stranded"`

	// bulk is how much machine it is in all, for want of a price.
	bulk float64
}

// MachineAmounts has an amount of each of some resources.
type MachineAmounts map[amount.Resource]int64

// MarshalJSON writes cores, bytes or counts.
func (m MachineAmounts) MarshalJSON() ([]byte, error) {
	inBaseUnits := make(map[amount.Resource]float64, len(m))
	for resource, value := range m {
		inBaseUnits[resource] = resource.InBaseUnit(value)
	}
	return json.Marshal(inBaseUnits)
}

// UnsuitableMachine is a type on which no place was found for some pod, however many nodes there were.
type UnsuitableMachine struct {
	Type      string             `json:"type"`
	BlockedBy []placement.Reason `json:"blockedBy"`
	Detail    string             `json:"detail"`
}

// BestMachines is how many options of the pool's architecture, and of others, are looked for.
const BestMachines = 10

// Work is counted in steps, of which a billion take a few seconds, for the pool's architecture and for others apart.
const (
	// stepsForEveryType is the work after which a type that cannot be among the best is not packed.
	stepsForEveryType = 1 << 29
	// stepsForAnyType is the work after which only the pool's present types are.
	stepsForAnyType = 1 << 33
)

// Machines repacks a pool's pods on each type, in a view of every pod that has the Purposes.
func Machines(view *state.View, question MachinesQuestion) (*MachinesAnswer, error) {
	if !view.Books.Known.Pods {
		return nil, errors.New("the cluster's pods were not read, so there is nothing to repack")
	}
	pool, err := poolToRepack(view.Books, question.Pool)
	if err != nil {
		return nil, err
	}
	r := newRepacker(view, pool)
	if len(r.pods) == 0 {
		return nil, fmt.Errorf("pool %s has no pod to repack, beyond those that come with each node", pool.Name)
	}
	sizer := newMachineSizer(view, pool)
	sizes := sizer.sizes(question.Types)
	answer := &MachinesAnswer{
		Verdict: fit.Enough, Pool: pool.Name, Pods: len(r.pods), Nodes: len(pool.Nodes), Origin: origin.Of(view),
		CostPerHour: sizer.costToday(), Currency: sizer.currency(question.Types),
		Options: []MachineOption{}, Unsuitable: []UnsuitableMachine{},
	}
	hopeless, untried := answer.rank(r, sizes, question.Progress)
	answer.Unmodelled = append([]string{}, r.unmodelled...)
	if untried > 0 {
		answer.Unmodelled = append(answer.Unmodelled, fmt.Sprintf(
			"the least promising of the types (%d), which would take too long to pack: give a shorter list", untried))
	}
	switch {
	case len(answer.Options)+untried == 0:
		answer.Verdict = fit.TooFew
	case len(answer.Unmodelled) > 0:
		answer.Verdict = fit.CannotTell
	}
	answer.Notes = sizer.notes
	answer.Notes = append(answer.Notes, "The pods are packed to 100% of allocatable, with no room to spare for "+
		"growth or a lost node. New nodes have the zones, labels, taints and DaemonSets of today's.")
	if len(answer.Options) > 1 && answer.Options[0].CostPerHour == nil {
		answer.Notes = append(answer.Notes, "With no prices, the best is the least machine in all.")
	}
	if hopeless > 0 {
		answer.Notes = append(answer.Notes, fmt.Sprintf(
			"Types that were not packed, since even by their sums they are not among the best: %d.", hopeless))
	}
	return answer, nil
}

func poolToRepack(books *ledger.Books, name string) (*ledger.PoolBooks, error) {
	if name != "" {
		return nearest.Pool(books, name)
	}
	if len(books.Pools) == 1 {
		return books.Pools[0], nil
	}
	var names []string
	for _, pool := range books.Pools {
		names = append(names, pool.Name)
	}
	return nil, errors.New("choose a pool with --pool: " + strings.Join(names, ", "))
}

// rank packs the most promising types first, so that on a large pool the hopeless ones need no packing.
func (a *MachinesAnswer) rank(
	r *repacker, sizes []*machineSize, progress func(done, total int),
) (hopeless, untried int) {
	bounds := make(map[*machineSize]MachineOption, len(sizes))
	for _, size := range sizes {
		nodes, _ := r.lowerBound(size)
		bounds[size] = size.option(nodes)
	}
	slices.SortStableFunc(sizes, func(x, y *machineSize) int { return compareOptions(bounds[x], bounds[y]) })
	stepsBy := map[bool]int64{}
	for i, size := range sizes {
		if progress != nil {
			progress(i, len(sizes))
		}
		switch steps := stepsBy[size.isOtherArch]; {
		case size.isPresent:
		case steps > stepsForEveryType && a.countBetter(bounds[size]) >= BestMachines:
			hopeless++
			continue
		case steps > stepsForAnyType:
			untried++
			continue
		}
		r.steps = 0
		option, unsuitable := r.repack(size)
		stepsBy[size.isOtherArch] += r.steps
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

// countBetter counts the options that beat one, and are like it in whether they need other images.
func (a *MachinesAnswer) countBetter(option MachineOption) int {
	at, _ := slices.BinarySearchFunc(a.Options, option, compareOptions)
	isAlike := func(other MachineOption) bool { return (other.OtherArch == "") == (option.OtherArch == "") }
	if first := slices.IndexFunc(a.Options[:at], isAlike); first >= 0 {
		return at - first
	}
	return 0
}

func compareOptions(a, b MachineOption) int {
	group := func(o MachineOption) (group int) {
		if o.OtherArch != "" {
			group += 2
		}
		if o.CostPerHour == nil {
			group++
		}
		return group
	}
	if group(a) != group(b) {
		return group(a) - group(b)
	}
	if a.CostPerHour != nil && *a.CostPerHour != *b.CostPerHour {
		return cmp.Compare(*a.CostPerHour, *b.CostPerHour)
	}
	return cmp.Or(cmp.Compare(a.bulk, b.bulk), a.Nodes-b.Nodes, cmp.Compare(a.Type, b.Type))
}
