//go:build e2e

package drain_test

import (
	"flag"
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

var upgrades = flag.Int("upgrades", 8, "how many seeded pools to roll")

// upgradeSettings has each strategy with its usual numbers, and then with others.
var upgradeSettings = []struct {
	strategy           string
	surge, unavailable int
}{
	{"eks", 3, 1}, {"gke", 1, 0}, {"aks", 1, 0}, {"in-place", 0, 1},
	{"eks", 3, 2}, {"gke", 1, 1}, {"aks", 3, 0}, {"gke", 0, 1},
}

func TestUpgradesHoldOnARealCluster(t *testing.T) {
	all := tally{}
	for seeds := range slices.Chunk(firstNumbers(*upgrades), drainsAtOnce) {
		t.Run(fmt.Sprint("from seed ", seeds[0]), func(t *testing.T) { rollPools(t, seeds, all) })
	}
	all.log(t)
	if min(all["upgrade "+enough], all["upgrade "+tooFew]) < *upgrades/5 {
		t.Error("both verdicts should be common")
	}
	if *upgrades >= 30 && all["upgrade "+cannotTell] > *upgrades/5 {
		t.Error("more than one upgrade in five has no verdict")
	}
}

// newUpgrade gives one pool in five the small nodes of the drains, on which the order of the nodes matters most.
func newUpgrade(seed int) *seeded {
	size := 2
	if seed%5 == 0 {
		size = 1
	}
	one := newPool("upgrade", seed, size)
	if seed%3 == 0 {
		one.addBrokers()
	}
	return one
}

func rollPools(t *testing.T, seeds []int, all tally) {
	var cases []*seeded
	for _, seed := range seeds {
		cases = append(cases, newUpgrade(seed))
	}
	program, c := testenv.Build(t, "capacity-exporter"), startCluster(t, cases)
	snapshot := testenv.Run(t, "", program, "snapshot", "--kubeconfig", c.Kubeconfig).OK(t)
	platforms, goOn := map[*seeded]*platform{}, map[*seeded]func() (struct{}, bool){}
	for i, one := range cases {
		s := upgradeSettings[seeds[i]%len(upgradeSettings)]
		a := answerOf(t, one, testenv.Run(t, snapshot, program, "simulate", "upgrade", "--from-file", "-", "-o", "json",
			"--pool.label", "case", "--pool", one.name, "--strategy", s.strategy,
			"--max-surge", fmt.Sprint(s.surge), "--max-unavailable", fmt.Sprint(s.unavailable)))
		p := &platform{cluster: c, t: t, one: one, strategy: s.strategy, surge: s.surge, unavailable: s.unavailable}
		platforms[one] = p
		// The pools are rolled side by side, each a little further after every look at the cluster.
		goOn[one], _ = iter.Pull(func(yield func(struct{}) bool) {
			p.pause = func() { yield(struct{}{}) }
			gotThrough := p.roll()
			all.judge(t, one, a, gotThrough, gotThrough)
			if gotThrough && p.most != a.PeakNodes {
				t.Errorf("%s had %d nodes at once, but we said %d", one.name, p.most, a.PeakNodes)
			}
		})
	}
	c.runUntil(t, 0, func(one *seeded, n census) bool {
		platforms[one].now = n
		_, isRolling := goOn[one]()
		return !isRolling
	})
}
