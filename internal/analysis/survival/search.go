package survival

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Search is a question about how many of some nodes can go, taken in order.
type Search struct {
	// Nodes counts them, and ClusterSize sets the precision.
	Nodes, Guess, ClusterSize int
	// Without is the cluster without the first so many. Floor is as for Check.
	Without func(count int) *state.View
	Floor   func() *state.View
}

// Found is the answer to a Search.
type Found struct {
	// Good is the most that can go. Bad is the least that cannot, or beyond the nodes.
	Good, Bad int
	// Result is that of Good, or nil for none. FailsBy is the label of the last loss that failed.
	Result  *Result
	FailsBy string
}

// Most searches by screening, which is quick, and checks every loss where that ends.
func (g *Guard) Most(s Search) Found {
	found, step := Found{Bad: s.Nodes + 1}, stepFor(s.ClusterSize)
	for most, guess, retreat := s.Nodes, s.Guess, step; most > 0; retreat *= 2 {
		var passed *state.View
		good, bad := findBoundary(most, guess, step, func(count int) bool {
			view := s.Without(count)
			result := g.screen(view, s.Floor)
			if result.Holds() {
				passed = view
			} else {
				found.FailsBy = result.FailsBy
			}
			return result.Holds()
		})
		if bad <= most {
			found.Bad = bad
		}
		if good == 0 {
			break
		}
		suspects := slices.Clone(g.suspects)
		result := g.Check(passed, s.Floor)
		if result.Holds() {
			found.Good, found.Result = good, result
			break
		}
		// A new suspect makes the next screening stricter. Without one, it would pass again just below.
		if found.Bad, found.FailsBy, most = good, result.FailsBy, good-retreat; !slices.Equal(suspects, g.suspects) {
			most = good - step
		}
		guess = most
	}
	return found
}

// stepFor gives a cluster an answer to within 0.5% of its nodes.
func stepFor(clusterSize int) int { return max(clusterSize/200, 1) }

// findBoundary finds the highest count that passes a test, which is taken to pass for none. Each test is costly,
// so it starts at a guess and works outwards.
// It also returns the count at which the test failed, which is beyond the most if it never did.
func findBoundary(most, guess, step int, passes func(count int) bool) (good, bad int) {
	at, bad := min(max(guess, step), most), most+1
	for jump := step; good < most && (bad > most || bad-good > step); jump *= 2 {
		if passes(at) {
			good = at
		} else {
			bad = at
		}
		switch {
		case bad > most:
			at = min(good+jump, most)
		case good == 0:
			at = max(bad-jump, bad/2)
		default:
			at = (good + bad) / 2
		}
	}
	return good, bad
}

// Guess is how many of some nodes of a view, taken in order, could go by the sums of cpu and memory alone.
// It leaves the losses of single nodes out.
func (g *Guard) Guess(view *state.View, leaving []*ledger.NodeBooks) int {
	guess := len(leaving)
	for _, resource := range []amount.Resource{amount.CPU, amount.Memory} {
		g.eachSpare(view, resource, func(spare float64, isLost func(*ledger.NodeBooks) bool) {
			for i := 0; i < guess; i++ {
				if isLost(leaving[i]) {
					continue
				}
				if spare -= roomOf(leaving[i], resource); spare < 0 {
					guess = i
				}
			}
		})
	}
	return guess
}

// RoomNeeded is about how much cpu or memory new nodes must offer, by the sums, to replace some of today's.
func (g *Guard) RoomNeeded(replaced []*ledger.NodeBooks, resource amount.Resource) float64 {
	var outside float64
	domains := 0
	g.eachSpare(g.today.view, resource, func(spare float64, isLost func(*ledger.NodeBooks) bool) {
		if !slices.ContainsFunc(replaced, isLost) {
			return
		}
		for _, node := range replaced {
			if !isLost(node) {
				spare -= roomOf(node, resource)
			}
		}
		outside, domains = outside-spare, domains+1
	})
	if domains < 2 {
		return 0
	}
	// Each new node is outside all of the domains but one.
	return max(outside/float64(domains-1), 0)
}

// eachSpare visits the room that the loss of each wide domain, such as a zone, would leave unused in a view, if the
// pods that it leaves unplaced today needed none.
func (g *Guard) eachSpare(view *state.View, resource amount.Resource,
	visit func(spare float64, isLost func(*ledger.NodeBooks) bool)) {
	const mostDomains = 16
	wide := g.today.domains(g.labels[:len(g.labels)-1])
	for _, d := range wide[:min(len(wide), mostDomains)] {
		domains, _ := g.today.probe.Domains(d.label)
		isLost := func(node *ledger.NodeBooks) bool {
			value, exists := domains.ValueOf(node)
			return exists && value == d.value
		}
		loss := g.today.lose(d, false)
		spare := loss.CPU
		if resource == amount.Memory {
			spare = loss.Memory
		}
		for _, node := range view.Books.Nodes {
			if spare -= workloadsOf(node, resource); !isLost(node) {
				spare += roomOf(node, resource)
			}
		}
		visit(spare, isLost)
	}
}

// roomOf is what an empty node like this one offers to the pods that move.
func roomOf(node *ledger.NodeBooks, resource amount.Resource) float64 {
	account := node.Accounts.Of(resource)
	switch {
	case account == nil:
		return 0
	case node.State() != ledger.Schedulable || node.Virtual:
		return workloadsOf(node, resource)
	}
	return float64(account.Allocatable - account.ComesWithNode())
}

func workloadsOf(node *ledger.NodeBooks, resource amount.Resource) float64 {
	if account := node.Accounts.Of(resource); account != nil {
		return float64(account.Requested.Value - account.ComesWithNode())
	}
	return 0
}
