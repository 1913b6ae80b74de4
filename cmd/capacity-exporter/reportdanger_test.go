package main

import "testing"

// Nothing is over 100% here, and nothing has a reading.
const nodesUnderPressure = `
	{"kind": "Node", "metadata": {"name": "calm"}, "status": {"capacity": {"memory": "1Gi"},
		"conditions": [{"type": "Ready", "status": "True"}]}}
	{"kind": "Node", "metadata": {"name": "pressed"}, "status": {"capacity": {"memory": "1Gi"},
		"conditions": [{"type": "Ready", "status": "True"}, {"type": "MemoryPressure", "status": "True"}]}}`

func TestReportShowsDangerWithNoFigureOver100(t *testing.T) {
	for args, phrases := range map[string][]string{
		"": {
			"IN DANGER?", "calm", "unknown: no reading", "pressed", "yes: MemoryPressure", "TOTAL", "1 yes, 1 unknown",
		},
		"-o json": {
			`"level": "unknown"`, `"level": "yes", "causes": [ "memory_pressure" ]`,
			`"nodesByDanger": { "yes": 1, "close": 0, "unknown": 1 }`,
		},
		"-o csv":           {",danger,danger_causes,", ",unknown,,", ",yes,memory_pressure,"},
		"--by pool":        {"unpooled", "1 yes, 1 unknown", "TOTAL"},
		"--by pool -o csv": {",nodes_danger_yes,nodes_danger_close,nodes_danger_unknown", ",1,0,1"},
	} {
		wantPhrases(t, runProgram(t, nodesUnderPressure, "report --from-file - "+args).ok(t), phrases...)
	}
}

func TestReportCountsAPoolsNodesByDanger(t *testing.T) {
	output := runProgram(t, "", "report --demo --by pool --resource cpu --pool general --pool small").ok(t)
	wantPhrases(t, output, "general", "1 close small", "no TOTAL")
}
