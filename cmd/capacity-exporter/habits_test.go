package main

import (
	"strings"
	"testing"
)

func TestAnotherThingsNameGetsTheCommandThatWasMeant(t *testing.T) {
	for args, meant := range map[string]string{
		"simulate lose zone-a":   "is a zone, and not a node; try: simulate lose --nodes topology.kubernetes.io/zone=zone-a",
		"simulate drain general": "is a pool, and not a node; try: simulate drain --pool general",
		"explain gpu":            "try: report --pool gpu",
		"explain postgres-0":     "data/postgres-0 is a pod on example-database-1, and not a node; try: explain example-database-1",
	} {
		if got := runProgram(t, "", "--demo "+args); got.code != exitBadInput || !strings.Contains(got.stderr, meant) {
			t.Errorf("%s: %+v", args, got)
		}
	}
}

func TestPoolChoosesNodesEverywhere(t *testing.T) {
	for _, command := range []string{"simulate drain", "simulate lose"} {
		byName := runProgram(t, "", "--demo "+command+" -o json example-small-1 example-small-2")
		if byPool := runProgram(t, "", "--demo "+command+" -o json --pool small"); byPool != byName || byPool.stdout == "" {
			t.Errorf("%s: by pool %+v, and by name %+v", command, byPool, byName)
		}
	}
	// Of general's four nodes, 830m, 580m, 580m and 1330m are free.
	wantPhrases(t, runProgram(t, "", "--demo fit --cpu 500m --pool general --no-scale-up").ok(t), "room for 5")
}

func TestByTeamIsByTheTeamsLabel(t *testing.T) {
	byTeam := runProgram(t, "", "--demo report --team.label team --by team -o json").ok(t)
	if byLabel := runProgram(t, "", "--demo report --by label:team -o json").ok(t); byTeam != byLabel {
		t.Errorf("by team:\n%s\nby label:\n%s", byTeam, byLabel)
	}
}

func TestEveryQuestionHasTheSameFormats(t *testing.T) {
	for _, args := range []string{
		"check", "report", "explain example-gpu-1", "fit --cpu 1", "rightsize", "simulate drain example-small-1",
		"simulate lose example-small-1", "simulate upgrade --pool small", "simulate peak", "simulate shrink",
		"simulate machines --pool general",
	} {
		for _, format := range []string{"table", "json", "markdown"} {
			if got := runProgram(t, "", "--demo "+args+" -o "+format); got.code == exitBadInput || got.stdout == "" {
				t.Errorf("%s -o %s: %s", args, format, got.stderr)
			}
		}
	}
}

func TestCheckConfig(t *testing.T) {
	good := tempFile(t, "good.yaml", "version: 1\nprices: {default: {perHour: 0.1}}\n")
	wantPhrases(t, runProgram(t, "", "check-config "+good).ok(t), "good.yaml")
	bad := runProgram(t, "", "check-config "+tempFile(t, "bad.yaml", "version: 1\nprises: {}\n"))
	if wantPhrases(t, bad.stderr, "bad.yaml", "prises"); bad.code != exitBadInput {
		t.Errorf("exit %d", bad.code)
	}
}

func TestMachinesCallsNothingBestThatCostsMoreThanToday(t *testing.T) {
	wantPhrases(t, runProgram(t, "", "--demo simulate machines --pool general").ok(t),
		"Nothing is cheaper than today", "Today it has 4 nodes, at 292.00 USD a month.")
}

func TestCompletionPrintsItsScript(t *testing.T) {
	wantPhrases(t, runProgram(t, "", "completion bash").ok(t), "--completion-bash", "complete -F")
}

func TestEveryCommandWithAVerdictTakesAccept(t *testing.T) {
	for _, args := range []string{
		"check", "fit --cpu 1", "rightsize", "simulate drain example-small-1", "simulate lose example-small-1",
		"simulate upgrade --pool small", "simulate peak", "simulate shrink", "simulate machines --pool general",
	} {
		if got := runProgram(t, "", "--demo "+args+" --accept unread_kind"); got.code == exitBadInput {
			t.Errorf("%s: %s", args, got.stderr)
		}
	}
}
