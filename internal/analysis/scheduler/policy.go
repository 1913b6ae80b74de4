package scheduler

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Policy is one way to meet the pods and to choose their nodes. Start from Usual or Packing.
type Policy struct {
	// order arranges the turns, which come in the order of the demands.
	order func(demands []Demand, turns []turn) []turn
	Score Score
	// FirstNode keeps a packing off the nodes before it.
	FirstNode int
	// Among, unless it is nil, lists the only nodes that a packing looks at.
	Among []int
	// AddNode, which may be nil, adds a node that takes a demand's pod, when the cycle has found none.
	AddNode func(failed *Cycle, demand int) (node int, isAdded bool)
	// Rebinds moves the old pods themselves, in place of their replacements, so that they can be moved again.
	Rebinds bool
	// StopsAtFailure ends the run as soon as some pod is sure to be left over.
	StopsAtFailure bool

	// sample is how many nodes with the resources are compared for a pod, or 0 for all.
	sample                 int
	evictsInTurn, preempts bool
	// missesDisks leaves a pod over if the scheduler could bind it where its disk cannot attach.
	missesDisks bool
}

// leastSample is the least number of feasible nodes that the scheduler compares.
const leastSample = 100

// Score ranks a node by the shares of its cpu and memory that the pod would leave free. The highest wins.
type Score func(node int, cpu, memory float64) float64

// Emptiest is the scheduler's default score.
func Emptiest(_ int, cpu, memory float64) float64 { return (cpu + memory) / 2 }

// Fullest is best fit.
func Fullest(_ int, cpu, memory float64) float64 { return -(cpu + memory) / 2 }

// Evenest uses cpu and memory up at the same pace on every node, so that neither is left unusable.
func Evenest(_ int, cpu, memory float64) float64 { return min(cpu, memory) }

// Usual is what the scheduler tends to do: the highest priority first, and each pod on the emptiest node.
func Usual() Policy {
	byPriority := func(d *Demand) float64 { return -float64(d.Pod.Facts.Priority) }
	return Policy{order: ascending(byPriority), Score: Emptiest, sample: leastSample}
}

// InTurn gives each node a pod in turn, which is the quickest way to fill a cluster evenly.
func InTurn() Policy {
	policy := Usual()
	policy.sample = 1
	return policy
}

// Preempting lets a pod that finds no node push out pods of lower priority.
func (p Policy) Preempting() Policy {
	p.preempts = true
	return p
}

// Packing is not the scheduler's. It looks at every node, and starts with the pods that are hardest to place.
func Packing(score Score) Policy { return Policy{order: hardestFirst(sizeOf), Score: score} }

// FirstFit is a packing that takes the next node that will do.
func FirstFit() Policy { return Policy{order: hardestFirst(sizeOf), Score: Fullest, sample: 1} }

func ascending(key func(*Demand) float64) func([]Demand, []turn) []turn {
	return func(demands []Demand, turns []turn) []turn {
		keys := make([]float64, len(demands))
		for _, t := range turns {
			keys[t.demand] = key(&demands[t.demand])
		}
		slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(keys[a.demand], keys[b.demand]) })
		return turns
	}
}

// sizeOf is in cores, of which one weighs like 4Gi.
func sizeOf(d *Demand) float64 {
	requests := d.Pod.Requests
	return float64(requests.Of(amount.CPU).Requested)/1000 + float64(requests.Of(amount.Memory).Requested)/(4<<30)
}

// hardestFirst has the pods with the least choice of node first, and then the hardest by some measure. A pod with
// affinity comes straight after the first that it is drawn to, while there is still room beside that.
func hardestFirst(hardness func(*Demand) float64) func([]Demand, []turn) []turn {
	choice := func(d *Demand) float64 {
		switch {
		case d.OnNodes != nil:
			return 0
		case len(d.Pod.volumes) > 0:
			return 1
		}
		return 2
	}
	return func(demands []Demand, turns []turn) []turn {
		turns = ascending(choice)(demands, ascending(func(d *Demand) float64 { return -hardness(d) })(demands, turns))
		var leaders []turn
		followers := map[string][]turn{}
		for _, t := range turns {
			if pod := demands[t.demand].Pod; len(pod.affinity) > 0 {
				followers[pod.Facts.Namespace] = append(followers[pod.Facts.Namespace], t)
			} else {
				leaders = append(leaders, t)
			}
		}
		ordered := turns[:0]
		for _, leader := range leaders {
			ordered = append(ordered, leader)
			pod := demands[leader.demand].Pod
			if waiting := followers[pod.Facts.Namespace]; len(waiting) > 0 {
				followers[pod.Facts.Namespace] = slices.DeleteFunc(waiting, func(t turn) bool {
					follows := demands[t.demand].Pod.isDrawnTo(pod)
					if follows {
						ordered = append(ordered, t)
					}
					return follows
				})
			}
		}
		// The rest are drawn to pods that stay, whose neighbourhood must not fill up first.
		var rest []turn
		for _, namespace := range slices.Sorted(maps.Keys(followers)) {
			rest = append(rest, followers[namespace]...)
		}
		return append(rest, ordered...)
	}
}

// Moving is the trial with a seed, or for the seed 0 the usual run, for pods that will be moved again.
func Moving(seed int) Policy {
	policy := Usual()
	if seed != 0 {
		policy = random(seed, false)
	}
	policy.Rebinds, policy.missesDisks = true, true
	return policy
}

// smallestFirst lets small pods take the room that large ones need.
func smallestFirst() Policy {
	return Policy{order: ascending(sizeOf), Score: Emptiest, sample: leastSample}
}

// random stands for the order in which the pods happen to be made, and for the scores that are not modelled, such as
// soft spreading, which can outweigh emptiness.
func random(seed int, mayBeGradual bool) Policy {
	const mostTurnsOfADemand = 16
	dice := rand.New(rand.NewPCG(uint64(seed), 0))
	noise := []float64{0.1, 0.5, 2}[seed%3]
	return Policy{
		sample: leastSample, evictsInTurn: mayBeGradual && seed%2 == 0,
		Score: func(node int, cpu, memory float64) float64 {
			return Emptiest(node, cpu, memory) + noise*dice.Float64()
		},
		order: func(_ []Demand, turns []turn) (parts []turn) {
			for _, t := range turns {
				for left := min(t.count, mostTurnsOfADemand); left > 0; left-- {
					parts = append(parts, turn{t.demand, t.count / left})
					t.count -= t.count / left
				}
			}
			dice.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
			return parts
		},
	}
}
