package compat

import "testing"

func TestGoldenShrinkAndMachines(t *testing.T) {
	const machines = "simulate machines --demo --pool notebooks " +
		"--size type=small,cpu=2,memory=8Gi,price=0.09 --size type=large,cpu=8,memory=32Gi,price=0.36"
	checkCommands(t, "simulate-shrink", "simulate shrink --demo", "simulate shrink --demo --pool general -o json",
		"simulate shrink --demo --pool general --survive zone -o markdown")
	checkCommands(t, "simulate-machines", machines, machines+" -o json", "simulate machines --demo --pool gpu")
}
