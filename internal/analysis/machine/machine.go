// Package machine is internal/kube/machine, under the path by which the simulations import it.
package machine

import "github.com/capacity-exporter/capacity-exporter/internal/kube/machine"

// Type is a machine as a price list gives it.
type Type = machine.Type

// NameOf stands in for the name of a type that has none.
func NameOf(cpu, memory int64) string { return machine.NameOf(cpu, memory) }
