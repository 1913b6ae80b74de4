package disruption

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Strategy is how a platform replaces or restarts the nodes of a pool.
type Strategy string

// The strategies.
const (
	// EKS adds a node in every zone, cordons all the old nodes, and replaces each after it has been drained.
	EKS Strategy = "eks"
	// GKE takes one zone at a time, and adds each surge node in the zone of the node that it replaces.
	GKE Strategy = "gke"
	// AKS adds surge nodes in zones of its choice, and gives each drained node back.
	AKS Strategy = "aks"
	// InPlace drains nodes, and uncordons them again.
	InPlace Strategy = "in-place"
)

// Strategies lists them all.
func Strategies() []string { return []string{string(EKS), string(GKE), string(AKS), string(InPlace)} }

// Settings is a strategy with its numbers of nodes.
type Settings struct {
	Strategy       Strategy `json:"strategy"`
	MaxSurge       int      `json:"maxSurge"`
	MaxUnavailable int      `json:"maxUnavailable"`
	// mostSurge is more than MaxSurge where the platform may add more nodes than it is sure to.
	mostSurge int
}

// ParseNodeCount reads a number of nodes, or a percentage of the pool.
func ParseNodeCount(text string) (*intstr.IntOrString, error) {
	digits, isShare := strings.CutSuffix(strings.TrimSpace(text), "%")
	number, err := strconv.Atoi(digits)
	switch {
	case err != nil || number < 0 || isShare && number > 100:
		return nil, fmt.Errorf("%q should be a whole number of nodes, or a percentage such as 25%%", text)
	case number > scaleup.MostNodes:
		return nil, fmt.Errorf("at most %d nodes can be added", scaleup.MostNodes)
	case isShare:
		return new(intstr.FromString(digits + "%")), nil
	}
	return new(intstr.FromInt(number)), nil
}

// strategyOf goes by the node's provider. Karpenter replaces its nodes as GKE does, whatever the cloud.
func strategyOf(node *ledger.NodeBooks) Strategy {
	switch provider := Strategy(node.Reservation.Provider); {
	case node.IsKarpenter():
		return GKE
	case provider == EKS, provider == GKE, provider == AKS:
		return provider
	}
	return InPlace
}

// settle fills in the platform's defaults.
func (q UpgradeQuestion) settle(pool *ledger.PoolBooks, nodes, zones int) (Settings, error) {
	count := func(given *intstr.IntOrString, otherwise int) int {
		if given == nil {
			return otherwise
		}
		scaled, _ := intstr.GetScaledValueFromIntOrPercent(given, nodes, true) // ParseNodeCount has checked it
		return scaled
	}
	s := Settings{Strategy: cmp.Or(q.Strategy, strategyOf(pool.Nodes[0])), MaxUnavailable: count(q.MaxUnavailable, 0)}
	var surge int
	switch {
	case s.Strategy == EKS:
		surge = max(zones, s.MaxUnavailable)
	case s.Strategy == GKE:
		surge = 1
	case s.Strategy == AKS && s.MaxUnavailable == 0:
		surge = (nodes + 9) / 10
	}
	s.MaxSurge = count(q.MaxSurge, surge)
	if s.mostSurge = s.MaxSurge; s.Strategy == EKS && q.MaxSurge == nil {
		s.mostSurge = max(surge, 2*zones)
	}
	if s.MaxUnavailable == 0 && (s.MaxSurge == 0 || s.Strategy == EKS) {
		if q.MaxUnavailable != nil {
			return s, fmt.Errorf("with a surge of %d and no node unavailable, the strategy %s would upgrade no node",
				s.MaxSurge, s.Strategy)
		}
		s.MaxUnavailable = 1
	}
	return s, nil
}

// batchSize is how many nodes are drained at once.
func (s Settings) batchSize() int {
	if s.Strategy == EKS {
		return s.MaxUnavailable
	}
	return s.MaxSurge + s.MaxUnavailable
}

// member is a node of the pool, with the template of a node like it.
type member struct {
	node int
	scaleup.Template
	// mayReturn is false for a node that is cordoned or unwell. The upgrade mends that, so a copy takes its place.
	mayReturn bool
}

// step is one drain, with what the platform does just before and after it.
type step struct {
	joins []scaleup.Template
	// cordons has the nodes that are cordoned now, and drained in a later step.
	cordons []int
	drains  []int
	// returns has those of the drained nodes that are uncordoned. The others are deleted.
	returns []int
}

// rounds divides the pool into the parts that the platform takes one after another. No batch spans two.
func (s Settings) rounds(order []member) (rounds [][]member) {
	if s.Strategy != GKE {
		return [][]member{order}
	}
	for _, m := range order {
		at := slices.IndexFunc(rounds, func(round []member) bool { return round[0].Zone == m.Zone })
		if at < 0 {
			at, rounds = len(rounds), append(rounds, nil)
		}
		rounds[at] = append(rounds[at], m)
	}
	return rounds
}

// steps is the platform's course for one order of the nodes, and for the surge nodes that are its to choose.
// The first node that joins gets the index next.
func (s Settings) steps(order []member, surge scaleup.Plan, next int) iter.Seq[step] {
	return func(yield func(step) bool) {
		var now step
		join := func(t scaleup.Template) { now.joins, next = append(now.joins, t), next+1 }
		var spare []int
		for _, nodes := range surge {
			for range nodes.Count {
				spare = append(spare, next)
				join(nodes.Template)
			}
		}
		if s.Strategy == EKS && s.MaxSurge > 0 {
			for _, m := range order {
				now.cordons = append(now.cordons, m.node)
			}
		}
		for _, round := range s.rounds(order) {
			for batch := range slices.Chunk(round, s.batchSize()) {
				var later []scaleup.Template
				for i, m := range batch {
					switch now.drains = append(now.drains, m.node); {
					case s.Strategy == GKE && i < s.MaxSurge:
						join(m.Template)
					case m.mayReturn && (s.Strategy == AKS || s.Strategy == InPlace):
						now.returns = append(now.returns, m.node)
					default:
						later = append(later, m.Template)
					}
				}
				if !yield(now) {
					return
				}
				now = step{}
				for _, t := range later {
					join(t)
				}
			}
		}
		if now.drains = spare; len(spare) > 0 {
			yield(now)
		}
	}
}

// layouts lists the ways in which so many surge nodes may be spread over the zones, of which each has a template.
// They go to the zones in turn, and nobody knows which get those that are left over.
func (s Settings) layouts(zones []scaleup.Template, surge int) (layouts []scaleup.Plan) {
	if s.Strategy == GKE {
		return []scaleup.Plan{nil}
	}
	even := scaleup.Plan{}.WithEvenly(zones, surge-surge%len(zones))
	for lucky := range subsets(zones, surge%len(zones)) {
		if layouts = append(layouts, even.WithEvenly(lucky, len(lucky))); len(layouts) == mostCombinations {
			break
		}
	}
	return layouts
}

// mostCombinations bounds the layouts and the first batches that are tried. Eight zones have fewer layouts.
const mostCombinations = 128

// subsets yields each choice of so many items, in their order.
func subsets[T any](items []T, size int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		if size == 0 {
			yield(nil)
			return
		}
		for i := 0; i+size <= len(items); i++ {
			for rest := range subsets(items[i+1:], size-1) {
				if !yield(append([]T{items[i]}, rest...)) {
					return
				}
			}
		}
	}
}
