package placement

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Demand is some replicas of one pod, to be placed beside those of others.
type Demand struct {
	Pod   *Pod
	Count int64
	// OnNodes, if it is not nil, lists the only nodes to use, each for one replica, as a DaemonSet does.
	OnNodes []int
}

// Outcome says whether several demands can be met together.
type Outcome uint8

// The outcomes.
const (
	// Fits means that all are placed when each replica goes to the emptiest node.
	Fits Outcome = iota
	// DependsOnOrder means that a placement exists, but that the scheduler may well not come to it.
	DependsOnOrder
	// NotFound means that no placement was found, though none is ruled out.
	NotFound
	// Impossible means that no placement exists.
	Impossible
)

// Arrangement is one placement of several demands. Unless all are met, it is the one that the scheduler tends to.
type Arrangement struct {
	Outcome Outcome
	// World has the replicas in it.
	World *World
	// Placed, Counts and Unmodelled have an entry for each demand.
	Placed     [][]Placed
	Counts     []int64
	Unmodelled [][]string
}

func (a *Arrangement) meets(demands []Demand) bool {
	for i, demand := range demands {
		if a.Counts[i] < demand.Count {
			return false
		}
	}
	return true
}

// Arrange places demands in a fork of the world. It first does as the scheduler would: in the order given,
// each replica on the emptiest node. Failing that it looks for a proof that they cannot fit, or for a way to pack them.
func (w *World) Arrange(demands []Demand) *Arrangement {
	given := givenOrder(demands)
	usual := w.attempt(demands, given, Emptiest, true)
	if usual.meets(demands) {
		return usual
	}
	if w.rulesOut(demands, usual) {
		usual.Outcome = Impossible
		return usual
	}
	for _, order := range w.hardestFirst(demands, given) {
		for _, strategy := range []Strategy{Fullest, Emptiest} {
			if packed := w.attempt(demands, order, strategy, false); packed.meets(demands) {
				packed.Outcome = DependsOnOrder
				return packed
			}
		}
	}
	found, complete := w.searchArrangement(demands)
	switch {
	case found != nil:
		found.Outcome, found.Unmodelled = DependsOnOrder, usual.Unmodelled
		return found
	case complete:
		usual.Outcome = Impossible
	default:
		usual.Outcome = NotFound
	}
	return usual
}

// IsSureToFit reports whether Arrange would find that the demands fit. It is quicker, for it proves no "no".
func (w *World) IsSureToFit(demands []Demand) bool {
	usual := w.attempt(demands, givenOrder(demands), Emptiest, true)
	return usual.meets(demands) && usual.Outcome == Fits
}

func givenOrder(demands []Demand) []int {
	order := make([]int, len(demands))
	for i := range order {
		order[i] = i
	}
	return order
}

func newArrangement(w *World, demands int) *Arrangement {
	return &Arrangement{
		World: w.Fork(), Placed: make([][]Placed, demands),
		Counts: make([]int64, demands), Unmodelled: make([][]string, demands),
	}
}

// attempt places the demands in one order. Like the scheduler, it tries again those that a later one may have helped.
func (w *World) attempt(demands []Demand, order []int, strategy Strategy, checksOrder bool) *Arrangement {
	a := newArrangement(w, len(demands))
	for progress := true; progress; {
		progress = false
		var again []int
		for _, i := range order {
			demand, p := demands[i], a.World.NewPlacer(demands[i].Pod)
			left := demand.Count - a.Counts[i]
			mayStick := checksOrder && demand.OnNodes == nil && p.IsCoupled() && p.Count().AtLeast < left
			placed := a.place(p, i, demand, strategy)
			if mayStick && placed == left {
				a.Outcome = DependsOnOrder
			}
			progress = progress || placed > 0
			if placed < left && len(demand.Pod.affinity)+len(demand.Pod.spread) > 0 {
				again = append(again, i)
			}
		}
		order = again
	}
	return a
}

func (a *Arrangement) place(p *Placer, i int, demand Demand, strategy Strategy) (placed int64) {
	left := demand.Count - a.Counts[i]
	if demand.OnNodes == nil {
		placed = p.PlaceAll(left, strategy)
	}
	for _, node := range a.OpenNodes(i, demand) {
		if placed < left && p.Allows(node) {
			p.Place(node)
			placed++
		}
	}
	a.Placed[i], a.Counts[i], a.Unmodelled[i] = slices.Concat(a.Placed[i], p.placed), a.Counts[i]+placed, p.Unmodelled
	return placed
}

// OpenNodes lists those of the i-th demand's OnNodes that do not have their replica.
func (a *Arrangement) OpenNodes(i int, demand Demand) []int {
	if demand.OnNodes == nil {
		return nil
	}
	covered := make(map[int]bool, len(a.Placed[i]))
	for _, step := range a.Placed[i] {
		covered[step.Node] = true
	}
	return slices.DeleteFunc(slices.Clone(demand.OnNodes), func(node int) bool { return covered[node] })
}

// hardestFirst offers orders by scarcity of room, by cpu and by memory. A DaemonSet has no choice of node, so it leads.
func (w *World) hardestFirst(demands []Demand, given []int) [][]int {
	rooms := make([]int64, len(demands))
	for i, demand := range demands {
		rooms[i] = w.newPlacer(demand.Pod, false).totalRoom()
	}
	hasChoice := func(i int) int {
		if demands[i].OnNodes == nil {
			return 1
		}
		return 0
	}
	var orders [][]int
	for _, ease := range []func(i int) int64{
		func(i int) int64 { return rooms[i] },
		func(i int) int64 { return rooms[i] - demands[i].Count },
		func(i int) int64 { return -demands[i].Pod.Requests.Of(amount.CPU).Requested },
		func(i int) int64 { return -demands[i].Pod.Requests.Of(amount.Memory).Requested },
	} {
		orders = append(orders, slices.SortedStableFunc(slices.Values(given), func(a, b int) int {
			return cmp.Or(hasChoice(a)-hasChoice(b), cmp.Compare(ease(a), ease(b)))
		}))
	}
	return orders
}

func (p *Placer) totalRoom() (total int64) {
	for node := range p.nodes {
		room, _ := p.Room(node)
		total = amount.Add(total, room)
	}
	return total
}
