package placement

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// dice makes random worlds and pods. Zones and racks cross, and some nodes lack them.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func (d dice) pick(from ...string) string { return from[d.IntN(len(from))] }

func (d dice) world(t *testing.T, nodes int) *World {
	var objects []kube.Object
	for i := range nodes {
		name := fmt.Sprint("n", i)
		labels := d.pick("zone=a", "zone=a", "zone=b", "zone=b", "zone=c", "") + " " + d.pick("rack=1", "rack=2")
		objects = append(objects, nodeWith(name, labels, 1+d.IntN(3)))
		if d.IntN(3) == 0 {
			objects = append(objects, podWith("shop/on-"+name, name, d.pick("app=web", "app=db"), ""))
		}
		if d.IntN(2*nodes) == 0 {
			nominee := podWith("shop/for-"+name, "", d.pick("app=web", "app=db"), "")
			nominee.Status.NominatedNodeName = name
			objects = append(objects, nominee)
		}
	}
	return worldWith(t, objects...)
}

func (d dice) pod(t *testing.T, app string) *Pod {
	var spread, affinity []string
	for _, key := range []string{"zone", "rack", hostname} {
		if d.IntN(3) == 0 {
			spread = append(spread, spreadBy(key, 1+d.IntN(2), d.pick("", "", "minDomains: 3")))
		}
	}
	for _, field := range []string{"podAffinity", "podAntiAffinity"} {
		if d.IntN(4) == 0 {
			affinity = append(affinity, termOn(field, d.pick("zone", "rack", hostname), d.pick("web", "db"), ""))
		}
	}
	const format = "topologySpreadConstraints: [%s], affinity: {%s}"
	spec := fmt.Sprintf(format, strings.Join(spread, ","), strings.Join(affinity, ","))
	return parsed(t, podWith("shop/"+app, "", "app="+app, spec))
}

// A large cluster gets only the bounds, so they must hold what a search through every order finds.
func TestTheBoundsHoldEveryOrder(t *testing.T) {
	const seeds = 2000
	var exact int
	for seed := range uint64(seeds) {
		d := newDice(seed)
		p := d.world(t, 2+d.IntN(4)).NewPlacer(d.pod(t, "web"))
		bounds, open := p.countByBounds()
		every, complete := p.searchCount(open)
		if !complete || bounds.AtLeast > every.AtLeast || bounds.AtMost < every.AtMost {
			t.Fatalf("seed %d: the bounds are %v, and the orders give %v", seed, bounds, every)
		}
		if bounds == every {
			exact++
		}
	}
	if exact < seeds*3/4 {
		t.Errorf("the bounds were tight for only %d of %d", exact, seeds)
	}
}

// Each step is checked by a new Placer that looks at every node, so what a Placer keeps between steps is checked too.
func TestEachReplicaGoesToTheEmptiestNodeThatAllowsIt(t *testing.T) {
	for seed := range uint64(150) {
		d := newDice(seed)
		world, pod := d.world(t, 2+d.IntN(2*mostCoarseDomains)), d.pod(t, "web")
		p := world.Fork().NewPlacer(pod)
		p.PlaceAll(MostSteps, Emptiest)
		var want []Placed
		for {
			fresh, best, emptiness := world.NewPlacer(pod), -1, math.Inf(-1)
			for node := range fresh.nodes {
				if fresh.Allows(node) && fresh.nodes[node].emptiness > emptiness {
					best, emptiness = node, fresh.nodes[node].emptiness
				}
			}
			if best < 0 {
				break
			}
			fresh.Place(best)
			want = append(want, Placed{best, 1})
		}
		if !slices.Equal(p.Placed(), want) {
			t.Fatalf("seed %d:\n got %v\nwant %v", seed, p.Placed(), want)
		}
	}
}

func TestAProofNeverRulesOutWhatASearchFinds(t *testing.T) {
	var proved int
	for seed := range uint64(1000) {
		d := newDice(seed)
		world := d.world(t, 2+d.IntN(3))
		demands := []Demand{{Pod: d.pod(t, "web"), Count: 1 + d.Int64N(3)}, {Pod: d.pod(t, "db"), Count: 1 + d.Int64N(3)}}
		if !world.rulesOut(demands, newArrangement(world, len(demands))) {
			continue
		}
		proved++
		if found, complete := world.searchArrangement(demands); found != nil || !complete {
			t.Fatalf("seed %d: ruled out, but the search says %v, %v", seed, found, complete)
		}
	}
	if proved < 100 {
		t.Errorf("only %d were ruled out", proved)
	}
}
