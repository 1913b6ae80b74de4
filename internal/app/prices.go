package app

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// warnOfPrices points out a misspelt name, whose nodes would otherwise take the default price without a word.
func (c *Cluster) warnOfPrices(warn func(string)) {
	view := c.View()
	gaps := cost.GapsOf(view.Config.Prices, view.Books.Nodes)
	if gaps.UnpricedSpotNodes > 0 {
		warn(fmt.Sprintf("there is no price for %s: add spotPerHour to the configuration's prices",
			terminal.Count(gaps.UnpricedSpotNodes, "spot node")))
	}
	report := func(noun string, unmatched cost.Unmatched) {
		// A selector hides the nodes that would match.
		if len(unmatched.Names) == 0 || !c.options.NodeSelector.Empty() {
			return
		}
		message := fmt.Sprintf("the priced %s %s matches no node", noun, unmatched.Names[0])
		if others := len(unmatched.Names) - 1; others > 0 {
			message += fmt.Sprintf(", like %d more", others)
		}
		if unmatched.Nearest != "" {
			message += "; the nearest that has no price of its own is " + unmatched.Nearest
		}
		warn(message)
	}
	report("pool", gaps.Pools)
	report("instance type", gaps.InstanceTypes)
}
