//go:build e2e

// Package drain_test holds simulate drain and simulate lose to a real kubectl drain, scheduler and controllers.
package drain_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

var drains = flag.Int("drains", 12, "how many seeded clusters to drain; half as many others lose nodes")

// drainsAtOnce bounds the copies of kubectl that run side by side.
const drainsAtOnce = 25

const enough, tooFew, cannotTell = "enough", "too_few", "cannot_tell"

// answer is what the tests read of the JSON.
type answer struct {
	Verdict          string
	AwaitingDeletion []struct{ Pod, Cause string }
	text             string
}

// ask answers from a snapshot of the case's own nodes.
func ask(t *testing.T, snapshot string, one *seeded) answer {
	program := testenv.Build(t, "capacity-exporter")
	own := testenv.Run(t, snapshot, program, "snapshot", "--from-file", "-", "-l", "case="+one.name).OK(t)
	args := append([]string{"simulate", one.event, "--from-file", "-", "-o", "json"}, one.going...)
	result := testenv.Run(t, own, program, args...)
	a := answer{text: result.Stdout}
	testenv.Must(t, json.Unmarshal([]byte(result.Stdout), &a))
	if want := map[string]int{enough: 0, tooFew: 1, cannotTell: 3}[a.Verdict]; result.ExitCode != want {
		t.Errorf("%s: %s with the exit code %d", one.name, a.Verdict, result.ExitCode)
	}
	return a
}

// tally counts cases by event and verdict, and those without a verdict by what really happened.
type tally map[string]int

func (all tally) judge(t *testing.T, one *seeded, a answer, succeeded bool) {
	all[one.event+" "+a.Verdict]++
	if a.Verdict == cannotTell {
		all[fmt.Sprint(one.event, " ", a.Verdict, ", of which succeeded ", succeeded)]++
	} else if succeeded != (a.Verdict == enough) {
		t.Errorf("%s: the real one succeeded: %t, but we said\n%s", one.name, succeeded, a.text)
	}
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
	t.Log(all)
	for event, cases := range map[string]int{"drain": *drains, "lose": *drains / 2} {
		if min(all[event+" "+enough], all[event+" "+tooFew]) < cases/5 {
			t.Errorf("%s: both verdicts should be common", event)
		}
	}
	// A few cases say nothing of a share.
	if undecided := all["drain "+cannotTell]; *drains >= 100 && undecided > *drains/10 {
		t.Errorf("%d of %d drains have no verdict", undecided, *drains)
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
	snapshot := testenv.Run(t, "", program, "snapshot", "--kubeconfig", c.Kubeconfig).OK(t)
	answers, kubectls := map[*seeded]answer{}, map[*seeded]*testenv.Process{}
	for _, one := range cases {
		answers[one] = ask(t, snapshot, one)
	}
	for _, one := range cases {
		if one.event == "lose" {
			c.lose(t, one.going)
			continue
		}
		kubectls[one] = testenv.Start(t, testenv.Tool(t, "kubectl"), append([]string{
			"--kubeconfig=" + c.Kubeconfig, "--cache-dir=",
			"drain", "--ignore-daemonsets", "--force", "--delete-emptydir-data",
		}, one.going...)...)
	}
	hasDrained := func(one *seeded) bool { return strings.Count(kubectls[one].Output(), " drained\n") == len(one.going) }
	// A slow machine must not pass for a stuck cluster, so each case must show that it has ended, or what stops it.
	before := c.runUntil(t, quiet, func(one *seeded, n census) bool {
		if one.event == "lose" {
			return n.inFlight == 0 && one.missing(n) <= n.unschedulable+len(answers[one].waiting())
		}
		if hasDrained(one) {
			return n.inFlight == 0 && one.missing(n) == n.unschedulable
		}
		return answers[one].Verdict != enough && strings.Contains(kubectls[one].Output(), "Cannot evict pod")
	})
	c.deleteLostNodes(t)
	after := c.runUntil(t, quiet/3, func(one *seeded, n census) bool {
		return one.event == "drain" || n.inFlight == 0 && one.missing(n) == n.unschedulable
	})
	for _, one := range cases {
		if one.event == "drain" {
			all.judge(t, one, answers[one], hasDrained(one) && one.isWhole(before[one]))
			continue
		}
		all.judge(t, one, answers[one], before[one].unschedulable == 0 && one.isWhole(after[one]))
		checkWhoWaits(t, one, answers[one], before[one], all)
	}
}

// waiting names the pods that we say get no replacement while their node exists.
func (a answer) waiting() (pods []string) {
	for _, pod := range a.AwaitingDeletion {
		if pod.Cause != "blocked_by_lost" {
			pods = append(pods, pod.Pod)
		}
	}
	return pods
}

// checkWhoWaits takes the state before the lost nodes were deleted.
func checkWhoWaits(t *testing.T, one *seeded, a answer, n census, all tally) {
	all["pods that wait for a deletion"] += len(a.waiting())
	if unreplaced := one.missing(n) - n.unschedulable; unreplaced != len(a.waiting()) {
		t.Errorf("%s: %d pods have no replacement, but we said\n%s", one.name, unreplaced, a.text)
	}
	for _, pod := range a.waiting() {
		if !slices.Contains(n.onGoing, pod) {
			t.Errorf("%s: %s has left its lost node", one.name, pod)
		}
	}
}
