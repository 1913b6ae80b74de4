package compat

import "testing"

func TestGoldenDrainAndLose(t *testing.T) {
	const three = "simulate drain --demo example-general-2 example-batch-2 example-legacy-1"
	checkCommands(t, "simulate-drain", three, three+" -o json", "simulate drain --demo --each node",
		"simulate drain --demo example-general-3 --add general=1 -o markdown")
	checkCommands(t, "simulate-lose", "simulate lose --demo --each zone",
		"simulate lose --demo --each zone --nodes topology.kubernetes.io/zone=zone-c -o json")
}
