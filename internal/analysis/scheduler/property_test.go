package scheduler

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// dice makes random snapshots and pods. Zones and racks cross, and some nodes lack them.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func (d dice) pick(from ...string) string { return from[d.IntN(len(from))] }

func (d dice) snapshot(t *testing.T, nodes int) *Snapshot {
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
	return snapshotWith(t, objects...)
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
		p := d.snapshot(t, 2+d.IntN(4)).NewCycle(d.pod(t, "web"))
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

// Each step is checked by a new cycle that looks at every node, so what a run keeps between steps is checked too.
func TestEachReplicaGoesToTheEmptiestNodeThatAllowsIt(t *testing.T) {
	for seed := range uint64(150) {
		d := newDice(seed)
		snapshot, pod := d.snapshot(t, 2+d.IntN(60)), d.pod(t, "web")
		emptiness := func(node int) float64 {
			n := &snapshot.Nodes[node]
			return float64(n.Unrequested(amount.CPU)-1000) / float64(n.Allocatable(amount.CPU))
		}
		for _, placed := range fill(snapshot.Fork(), pod, 1000).Placed {
			for range placed.Count {
				fresh := snapshot.NewCycle(pod)
				for node := range snapshot.Nodes {
					if !fresh.Allows(placed.Node) || fresh.Allows(node) && emptiness(node) > emptiness(placed.Node) {
						t.Fatalf("seed %d: a replica went to %d and not to %d", seed, placed.Node, node)
					}
				}
				fresh.Place(placed.Node)
			}
		}
		if snapshot.NewCycle(pod).AllowsAny() {
			t.Fatalf("seed %d: the run ended while there was room", seed)
		}
	}
}

// outcomes tries every order of the pods and every node for each. A pod that finds no node waits for the others.
func outcomes(s *Snapshot, waiting []*Pod) (someFit, someFail bool) {
	for i, pod := range waiting {
		if i > 0 && waiting[i-1] == pod {
			continue
		}
		for node := range s.Nodes {
			if mark, cycle := s.Mark(), s.NewCycle(pod); cycle.Allows(node) && (!someFit || !someFail) {
				cycle.Place(node)
				fit, fail := outcomes(s, slices.Delete(slices.Clone(waiting), i, i+1))
				someFit, someFail = someFit || fit, someFail || fail
				s.Revert(mark)
			}
		}
	}
	if !someFit && !someFail {
		return len(waiting) == 0, len(waiting) > 0
	}
	return someFit, someFail
}

func TestNoProofContradictsASearch(t *testing.T) {
	proofs := map[string]int{}
	for seed := range uint64(1500) {
		d := newDice(seed)
		problem := &Problem{Snapshot: d.snapshot(t, 2+d.IntN(3))}
		var pods []*Pod
		for _, app := range []string{"web", "db"} {
			demand := Demand{Pod: d.pod(t, app), Count: 1 + d.Int64N(2)}
			problem.Demands = append(problem.Demands, demand)
			pods = append(pods, slices.Repeat([]*Pod{demand.Pod}, int(demand.Count))...)
		}
		someFit, someFail := outcomes(problem.Snapshot, pods)
		inEveryOrder, notInEveryOrder := problem.proveOrders()
		findings := problem.Decide().Findings
		for name, c := range map[string]struct{ isClaimed, isTrue bool }{
			"any order works":    {inEveryOrder, !someFail},
			"some order fails":   {notInEveryOrder, someFail},
			"no order works":     {findings.Has(finding.NoRoom), !someFit},
			"the order matters":  {findings.Has(finding.DependsOnOrder), someFit && someFail},
			"a yes after trials": {len(findings) == 0, someFit},
		} {
			if c.isClaimed && !c.isTrue {
				t.Errorf("seed %d: %s, but a search finds success: %t, and failure: %t", seed, name, someFit, someFail)
			} else if c.isClaimed {
				proofs[name]++
			}
		}
	}
	if min(proofs["any order works"], proofs["no order works"], proofs["the order matters"]) < 30 {
		t.Errorf("too few were proved: %v", proofs)
	}
}
