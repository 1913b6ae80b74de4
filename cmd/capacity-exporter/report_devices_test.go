package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestReportCountsDevices(t *testing.T) {
	type total struct {
		Node, Pool, Driver string
		Devices, Allocated int
	}
	for flags, want := range map[string][]total{
		"":                  {{"example-gpu-1", "gpu", "nic.example.com", 2, 1}},
		"--by pool":         {{"", "gpu", "nic.example.com", 2, 1}},
		"--pool general":    nil,
		"--by namespace":    nil,
		"--resource memory": nil,
	} {
		got := decodeAs[struct{ Devices []total }](t, runProgram(t, "", "report --demo -o json "+flags).stdout)
		if diff := cmp.Diff(want, got.Devices); diff != "" {
			t.Errorf("%q: %s", flags, diff)
		}
	}
	table := strings.Join(strings.Fields(runProgram(t, "", "report --demo --by pool").stdout), " ")
	if want := "POOL DRIVER DEVICES ALLOCATED gpu nic.example.com 2 1"; !strings.Contains(table, want) {
		t.Errorf("%q is missing in %s", want, table)
	}
}
