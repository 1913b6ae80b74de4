package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
)

func TestWorkloadsShareTheRoom(t *testing.T) {
	a, b := node("a", "", ""), node("b", "", "")
	daemon := workload("agent", "cpu=1", "", 0)
	daemon.EveryNode = true
	for name, c := range map[string]struct {
		cluster objects
		asked   []fit.Workload
		verdict finding.Verdict
		want    string
	}{
		"both fit":                    {objects{a, b}, []fit.Workload{workload("web", "cpu=1", "", 2), workload("db", "cpu=2", "", 2)}, finding.Enough, "4 by ; a=2; b=2"},
		"only if the small ones part": {objects{a, b}, []fit.Workload{workload("web", "cpu=1", "", 2), workload("db", "cpu=3", "", 2)}, finding.CannotTell, "4 by ; a=2; b=2"},
		"each fits alone": {objects{a}, []fit.Workload{workload("web", "cpu=1", "", 3), workload("db", "cpu=2", "", 1)}, finding.TooFew,
			"3 by cpu; a=3 cpu: 1 free, needs 2"},
		"only if packed": {objects{a, b}, []fit.Workload{workload("web", "cpu=1", "", 2), workload("db", "cpu=4", "", 1)}, finding.CannotTell, "3 by ; a=1; b=2"},
		"one quota": {objects{a, with(node("b", "", ""), "spec: {unschedulable: true}"), quota("cpu=2", "cpu=0")},
			[]fit.Workload{workload("web", "cpu=500m", "", 3), workload("db", "cpu=500m", "", 2)}, finding.TooFew, "4 by quota; a=4; b=0"},
		"one port": {objects{a}, []fit.Workload{workload("web", "", listens("hostPort: 80"), 1), workload("db", "", listens("hostPort: 80"), 1)}, finding.TooFew,
			"1 by host_port; a=1 host port 80/TCP is taken by shop/web"},
		"one shuns the other": {objects{a}, []fit.Workload{workload("web", "", avoids(corev1.LabelHostname, "web", ""), 1), workload("db", "", "", 1)}, finding.TooFew,
			"1 by pod_anti_affinity; a=1 anti-affinity with shop/web"},
		"what stops all is said once": {objects{with(node("a", "", ""), "spec: {unschedulable: true}")},
			[]fit.Workload{workload("web", "cpu=1", "", 1), workload("db", "cpu=5", "", 1)}, finding.TooFew, "0 by cordoned; a=0 cordoned & cpu: 4 free, needs 5 for Deployment db"},
		"a DaemonSet needs each node that it may use": {
			objects{a, b, with(node("c", "", ""), "spec: {taints: [{key: k, effect: NoSchedule}]}"), pod("x/1", "b", "cpu=4", "")},
			[]fit.Workload{daemon}, finding.TooFew, "1 by cpu; a=1; b=0 cpu: 0 free, needs 1; c=0"},
		"no replicas, no doubts": {objects{a}, []fit.Workload{workload("web", "cpu=1", "", 1), workload("off", "cpu=9", "schedulerName: other", 0)}, finding.Enough, "1 by ; a=1"},
		"the most replicas": {objects{node("a", "", "pods=1T")}, []fit.Workload{workload("web", "", "", math.MaxInt32), workload("db", "", "", math.MaxInt32)}, finding.Enough,
			"4294967294 by ; a=4294967294"},
	} {
		answer := place(t, c.cluster, c.asked...)
		if got := gist(answer); got != c.want || answer.Verdict != c.verdict || !answer.Together {
			t.Errorf("%s:\ngot  %s: %s\nwant %s: %s", name, answer.Verdict, got, c.verdict, c.want)
		}
	}
}

// size is millicores, mebibytes and slots.
type size [3]int

func (s size) requests() string { return fmt.Sprintf("cpu=%dm memory=%dMi", s[0], s[1]) }

func randomNodes(random *rand.Rand) (all objects, free []size) {
	for i := range 1 + random.IntN(3) {
		room, held := size{500 * random.IntN(6), 512 * random.IntN(6), random.IntN(5)}, randomPod(random)
		name, whole := fmt.Sprint("n", i), size{room[0] + held[0], room[1] + held[1]}
		all = append(
			all,
			node(name, "", fmt.Sprint(whole.requests(), " pods=", room[2]+1)),
			pod("x/"+name, name, held.requests(), ""),
		)
		free = append(free, room)
	}
	return all, free
}

func randomPod(random *rand.Rand) size { return size{250 * random.IntN(5), 300 * random.IntN(4), 1} }

// packable tries every way to put the pods on the nodes.
func packable(pods, free []size) bool {
	if len(pods) == 0 {
		return true
	}
	for i, before := range free {
		free[i] = size{before[0] - pods[0][0], before[1] - pods[0][1], before[2] - 1}
		works := min(free[i][0], free[i][1], free[i][2]) >= 0 && packable(pods[1:], free)
		if free[i] = before; works {
			return true
		}
	}
	return false
}

func repeat(each size, count int64) (pods []size) {
	for range count {
		pods = append(pods, each)
	}
	return pods
}

func TestTheCountIsTheMostThatASearchCanPlace(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		cluster, free := randomNodes(random)
		each := randomPod(random)
		answer := place(t, cluster, workload("web", each.requests(), "", 1))
		if !packable(repeat(each, answer.Fits), free) || packable(repeat(each, answer.Fits+1), free) ||
			strings.HasPrefix(string(answer.LimitedBy), "no ") {
			t.Errorf("seed %d: %v in %v: %s", seed, each, free, gist(answer))
		}
	}
}

// The search for a packing is not exhaustive, so it may miss one. It must never claim one that does not exist.
func TestWhatIsPlacedTogetherCanBe(t *testing.T) {
	verdicts, missed := map[finding.Verdict]int{}, 0
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 2))
		cluster, free := randomNodes(random)
		var sizes, wanted, placed []size
		var asked []fit.Workload
		for i := range 2 + random.IntN(2) {
			sizes = append(sizes, randomPod(random))
			asked = append(asked, workload(fmt.Sprint("w", i), sizes[i].requests(), "", 1+random.Int64N(2)))
		}
		answer := place(t, cluster, asked...)
		for i, w := range answer.Workloads {
			wanted, placed = append(wanted, repeat(sizes[i], w.Wanted)...), append(placed, repeat(sizes[i], w.Fits)...)
		}
		if !packable(placed, free) || (answer.Verdict == finding.TooFew) != (len(placed) < len(wanted)) {
			t.Errorf("seed %d: %v in %v: %s: %s", seed, wanted, free, answer.Verdict, gist(answer))
		}
		if verdicts[answer.Verdict]++; answer.Verdict == finding.TooFew && packable(wanted, free) {
			missed++
		}
	}
	if len(verdicts) < 3 || missed > 5 {
		t.Errorf("the verdicts were %v, and %d packings were missed", verdicts, missed)
	}
}
