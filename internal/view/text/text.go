// Package text writes the results of analyses as tables and prose for a terminal. It chooses the words, the layout
// and the colours; every figure and verdict comes from the result.
package text

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

const indent = "  "

// describeClaimed says why a device that pods ask for is not compared with allocatable.
func describeClaimed(resource amount.Resource, claimed int64) string {
	return fmt.Sprintf("ResourceClaims (DRA) supply %s %s, which is not counted against allocatable.",
		resource.Human(claimed), resource)
}

// SumTerm writes a term of a sum. It uses millicores or whole Mi where that is readable, so that the terms
// visibly add up.
func SumTerm(resource amount.Resource, value int64) string {
	const mi, ti = 1 << 20, 1 << 40
	if resource == amount.CPU && value != 0 {
		return fmt.Sprintf("%dm", value)
	}
	magnitude := max(value, -value)
	if resource.IsBytes() && magnitude >= mi && magnitude < ti {
		return fmt.Sprintf("%.0fMi", float64(value)/mi)
	}
	return resource.Human(value)
}
