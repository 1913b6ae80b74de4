// Package machine describes a type of machine that a user wants compared. It lets the reader of price lists and the
// analysis that uses them meet without importing each other.
package machine

import "github.com/capacity-exporter/capacity-exporter/internal/kube/amount"

// Type is a machine as a price list gives it.
type Type struct {
	Name string
	// Arch is in Kubernetes' spelling, or empty if the list does not tell.
	Arch string
	// CPU is in millicores, and Memory is the nominal size in bytes.
	CPU, Memory int64
	// MaxPods is 0 if it is not given.
	MaxPods, GPUs int64
	// Price is for an hour, and nil if it is not given.
	Price *amount.Money
}

// NameOf stands in for the name of a type that has none, as in 8x32Gi.
func NameOf(cpu, memory int64) string {
	return amount.CPU.Human(cpu) + "x" + amount.Memory.Human(memory)
}
