// Package review gathers what a capacity review asks of a cluster at one moment: the overview, the workloads that
// waste most, and whether each zone can be lost.
package review

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/overview"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulate"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Purposes says what the view must have read. It must also have every pod.
const Purposes = kube.ForUsage | kube.ForWorkloads | simulate.LossPurposes

// The most rows of each table, which keep a file that can be sent.
const (
	mostNodes     = 120
	mostHolders   = 15
	mostWorkloads = 10
)

// Review has a table of each kind for memory and for cpu.
type Review struct {
	Summary *overview.Summary
	Basis   overview.Basis
	// Pools is the report by pool, with whole rows.
	Pools *breakdown.Result
	// Nodes also has a table for each other resource that matters in some pool.
	Nodes []*overview.Nodes
	// Holders is of teams, if there is a team label, and otherwise of namespaces.
	Holders []*overview.Holders
	Waste   Waste
	// Zones is nil if no node has a zone, or a node selector hides nodes that pods could move to.
	Zones *simulate.Disruptions
}

// New reviews a cluster. progress, which may be nil, counts the zones.
func New(view *state.View, basis overview.Basis, progress func(done, total int)) (*Review, error) {
	r := &Review{Summary: overview.Summarize(view, basis), Basis: basis}
	var err error
	r.Pools, err = breakdown.New(view, breakdown.Options{By: breakdown.ByPool, Basis: basis, WholeRows: true})
	if err != nil {
		return nil, err
	}
	holderKind := overview.Namespace
	if len(view.Teams()) > 0 {
		holderKind = overview.Team
	}
	for _, resource := range resourcesThatMatter(r.Pools) {
		nodes, err := overview.ListNodes(view, overview.Options{
			Resource: resource, Basis: basis, By: overview.ByPool, Sort: overview.ByUrgency, PageSize: mostNodes,
		})
		if err != nil {
			return nil, err
		}
		r.Nodes = append(r.Nodes, nodes)
	}
	for _, resource := range metered() {
		options := overview.Options{Resource: resource, Basis: basis, PageSize: mostHolders}
		holders, err := overview.ListHolders(view, holderKind, options)
		if err != nil {
			return nil, err
		}
		r.Holders = append(r.Holders, holders)
	}
	r.Waste, err = wasteOf(view, basis)
	if err != nil {
		return nil, err
	}
	hasZone := func(node *ledger.NodeBooks) bool { return node.Zone != "" }
	if view.NodeSelector.Empty() && slices.ContainsFunc(view.Books.Nodes, hasZone) {
		question := simulate.DisruptionQuestion{Event: simulate.Lose, Quick: true, Progress: progress}
		r.Zones, err = simulate.DisruptEach(view, question, "zone")
	}
	return r, err
}

// metered has memory first, for only a lack of memory ends pods.
func metered() []amount.Resource { return []amount.Resource{amount.Memory, amount.CPU} }

func resourcesThatMatter(pools *breakdown.Result) []amount.Resource {
	const most = 8
	resources := metered()
	for _, row := range pools.Rows {
		for i := range row.Lines {
			line := &row.Lines[i]
			// Huge pages are set aside to be all taken.
			matters := !row.Virtual && pools.Matters(line) && !line.Resource.IsHugePages()
			if matters && len(resources) < most && !slices.Contains(resources, line.Resource) {
				resources = append(resources, line.Resource)
			}
		}
	}
	return resources
}
