//go:build e2e

// Package drain_test holds simulate drain, lose, upgrade and peak to a real kubectl, scheduler and controllers.
package drain_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

var drains = flag.Int("drains", 13, "how many seeded clusters to drain; half as many others lose nodes")

// drainsAtOnce bounds the copies of kubectl that run side by side.
const drainsAtOnce = 26

const enough, tooFew, cannotTell = "enough", "too_few", "cannot_tell"

// answer is what the tests read of the JSON.
type answer struct {
	Verdict  string
	Findings []struct {
		Code, Verdict string
		Accepted      bool
	}
	AwaitingDeletion []struct{ Pod, Cause string }
	Hurt             []struct{ Pinned int }
	PeakNodes        int
	Scaled           []struct {
		Name           string
		From, To, Fits int
	}
	text string
}

// kubectlFlags are given to both commands.
func (c *seeded) kubectlFlags() []string {
	if c.planted == noFlags {
		return []string{"--ignore-daemonsets"}
	}
	return []string{"--ignore-daemonsets", "--delete-emptydir-data"}
}

// ask answers from a snapshot of the case's own nodes. It accepts the loss of each bare pod, and so not of a Job.
func ask(t *testing.T, snapshot string, one *seeded) answer {
	program := testenv.Build(t, "capacity-exporter")
	own := testenv.Run(t, snapshot, program, "snapshot", "--from-file", "-", "-l", "case="+one.name).OK(t)
	args := []string{"simulate", one.event, "--from-file", "-", "-o", "json"}
	if one.lostZone != "" {
		args = append(args, "--nodes", zone+"="+one.lostZone)
	} else {
		args = append(args, one.going...)
	}
	if one.event == "drain" {
		args = append(args, one.kubectlFlags()...)
	}
	for _, pod := range one.bare {
		args = append(args, "--accept=pod_not_replaced:"+one.name+"/"+pod)
	}
	return answerOf(t, one, testenv.Run(t, own, program, args...))
}

func answerOf(t *testing.T, one *seeded, result testenv.Result) answer {
	a := answer{text: result.Stdout}
	if err := json.Unmarshal([]byte(result.Stdout), &a); err != nil {
		t.Fatalf("%s: %v: %s", one.name, err, result.Stderr)
	}
	if want := map[string]int{enough: 0, tooFew: 1, cannotTell: 3}[a.Verdict]; result.ExitCode != want {
		t.Errorf("%s: %s with the exit code %d", one.name, a.Verdict, result.ExitCode)
	}
	return a
}

// tally counts cases by event and verdict, and by the codes that gave the verdict.
type tally map[string]int

// judge takes what a yes promises, and what a no denies. They differ only for a loss.
func (all tally) judge(t *testing.T, one *seeded, a answer, keptThePromise, recovered bool) {
	all[one.event+" "+a.Verdict]++
	if a.Verdict == enough && !keptThePromise || a.Verdict == tooFew && recovered {
		t.Errorf("%s (%s): the real one went otherwise than\n%s", one.name, one.planted, a.text)
	}
	codes, isPlanted := map[string]bool{}, false
	for _, f := range a.Findings {
		if f.Verdict == a.Verdict && !f.Accepted {
			codes[fmt.Sprint(one.event, " ", a.Verdict, " by ", f.Code)] = true
			isPlanted = isPlanted || slices.Contains(plantedDoubts[one.planted], f.Code)
		} else if f.Verdict == "" && a.Verdict == enough {
			codes[fmt.Sprint(one.event, " ", a.Verdict, " with ", f.Code)] = true
		}
	}
	for code := range codes {
		all[code]++
	}
	if a.Verdict == cannotTell {
		all[fmt.Sprint(one.event, " ", a.Verdict, ", of which succeeded ", keptThePromise)]++
		if !isPlanted {
			all[one.event+" unplanted doubt"]++
			t.Logf("%s (%s) has no verdict: %v", one.name, one.planted, slices.Sorted(maps.Keys(codes)))
		}
	}
}

func (all tally) log(t *testing.T) {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		t.Logf("%3d %s", all[key], key)
	}
}

// plantedDoubts has the codes for which a situation is planted.
var plantedDoubts = map[string][]string{
	"a tolerated cordon": {"pod_returns"}, "a Pending pod": {"pending_pods_compete"},
	"a Deployment's disk": {"awaits_node_deletion"}, "two pods on one disk": {"awaits_node_deletion", "depends_on_order"},
}

func TestVerdictsHoldOnARealCluster(t *testing.T) {
	all := tally{}
	for seeds := range slices.Chunk(firstNumbers(*drains), drainsAtOnce) {
		var cases []*seeded
		for _, seed := range seeds {
			cases = append(cases, newSeeded("drain", seed))
			if seed%2 == 0 {
				cases = append(cases, newSeeded("lose", seed))
			}
		}
		t.Run(fmt.Sprint("from seed ", seeds[0]), func(t *testing.T) { runCases(t, cases, all) })
	}
	all.log(t)
	if min(all["drain "+enough]+all["lose "+enough], all["drain "+tooFew]+all["lose "+tooFew]) < *drains/5 {
		t.Error("both verdicts should be common")
	}
	// A few cases say nothing of a share.
	if *drains < 100 {
		return
	}
	if all["drain unplanted doubt"] > *drains/10 || all["lose unplanted doubt"] > *drains/2/5 {
		t.Error("more than one drain in ten, or one loss in five, has no verdict")
	}
	for _, key := range []string{
		"drain too_few by no_room", "drain too_few by budget_blocks", "drain too_few by pod_not_replaced",
		"drain too_few by empty_dir", "drain too_few by quota_exceeded", "drain cannot_tell by pod_returns",
		"drain cannot_tell by pending_pods_compete", "drain enough with preempts",
		"lose cannot_tell by awaits_node_deletion", "lose enough with awaits_node_deletion", "lose enough with pinned_by_volume",
	} {
		if all[key] == 0 {
			t.Errorf("there is no case of %s", key)
		}
	}
}

func firstNumbers(count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func runCases(t *testing.T, cases []*seeded, all tally) {
	program, c := testenv.Build(t, "capacity-exporter"), startCluster(t, cases)
	// With no scheduler, a pod which has room is still Pending when the event begins. A new one sees every taint.
	c.scheduler.Kill()
	for _, one := range cases {
		if one.rival != nil {
			c.CreatePods(t, one.rival)
		}
	}
	snapshot := testenv.Run(t, "", program, "snapshot", "--kubeconfig", c.Kubeconfig).OK(t)
	answers, kubectls := map[*seeded]answer{}, map[*seeded]*testenv.Process{}
	for _, one := range cases {
		answers[one] = ask(t, snapshot, one)
	}
	c.Kubectl(t, append([]string{"cordon"}, goingOf(cases, "drain")...)...)
	c.lose(t, goingOf(cases, "lose"))
	c.scheduler.Restart()
	for _, one := range cases {
		if one.event == "drain" {
			args := slices.Concat([]string{"--kubeconfig=" + c.Kubeconfig, "--cache-dir=", "drain", "--force"}, one.kubectlFlags(), one.going)
			kubectls[one] = testenv.Start(t, testenv.Tool(t, "kubectl"), args...)
		}
	}
	hasDrained := func(one *seeded) bool { return strings.Count(kubectls[one].Output(), " drained\n") == len(one.going) }
	// A slow machine must not pass for a stuck cluster, so each case must show that it has ended, or what stops it.
	before := c.runUntil(t, quiet, func(one *seeded, n census) bool {
		if one.event == "lose" {
			return n.inFlight == 0 && one.missing(n) <= n.stuck+len(answers[one].waiting())+answers[one].pinned()
		}
		if hasDrained(one) {
			return n.inFlight == 0 && one.missing(n) == n.stuck
		}
		output := kubectls[one].Output()
		return answers[one].Verdict != enough && (strings.Contains(output, "Cannot evict pod") || strings.Contains(output, "cannot delete"))
	})
	c.deleteLostNodes(t)
	after := c.runUntil(t, quiet/3, func(one *seeded, n census) bool {
		return one.event == "drain" || n.inFlight == 0 && one.missing(n) == n.stuck
	})
	for _, one := range cases {
		if one.event == "drain" {
			succeeded := hasDrained(one) && one.missing(before[one]) == 0 && !before[one].hasFailedJob
			all.judge(t, one, answers[one], succeeded, succeeded)
			continue
		}
		all.judge(t, one, answers[one], one.keepsItsService(before[one], after[one], c.desired), one.missing(after[one]) == 0)
		checkWhoWaits(t, one, answers[one], before[one], all)
	}
}

func goingOf(cases []*seeded, event string) (nodes []string) {
	for _, one := range cases {
		if one.event == event {
			nodes = append(nodes, one.going...)
		}
	}
	return nodes
}

// waiting names the pods that we say get no replacement while their node exists.
func (a answer) waiting() (pods []string) {
	for _, pod := range a.AwaitingDeletion {
		if pod.Cause != "blocked_by_lost" && pod.Cause != "holds_disk" {
			pods = append(pods, pod.Pod)
		}
	}
	return pods
}

func (a answer) pinned() (pods int) {
	for _, workload := range a.Hurt {
		pods += workload.Pinned
	}
	return pods
}

// checkWhoWaits takes the state before the lost nodes were deleted. Only StatefulSets' pods are pinned here.
func checkWhoWaits(t *testing.T, one *seeded, a answer, n census, all tally) {
	all["pods that wait for a deletion"] += len(a.waiting())
	if unreplaced := one.missing(n) - n.stuck; unreplaced != len(a.waiting())+a.pinned() {
		t.Errorf("%s: %d pods have no replacement, but we said\n%s", one.name, unreplaced, a.text)
	}
	for _, pod := range a.waiting() {
		if !slices.Contains(n.onGoing, pod) {
			t.Errorf("%s: %s has left its lost node", one.name, pod)
		}
	}
}
