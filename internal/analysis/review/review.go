// Package review gathers what a capacity review asks of a cluster at one moment: what is wrong, its pools and nodes,
// the workloads that waste most, and whether each zone can be lost.
package review

import (
	"context"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Purposes says what the view must have read. It must also have every pod.
const Purposes = check.Purposes | kube.ForWorkloads

// The most rows of each table, which keep a file that can be sent.
const (
	mostNodes     = 120
	mostHolders   = 15
	mostWorkloads = 10
)

// Review has a table of each kind for memory and for cpu.
type Review struct {
	Check *check.Answer
	// Summary is the report by pool.
	Summary *breakdown.Result
	// Nodes also has a table for each other resource that matters in some pool.
	Nodes []*breakdown.Page
	// Holders is of teams, if there is a team label, and otherwise of namespaces.
	Holders []*breakdown.Page
	Waste   Waste
	// Zones is nil if the pods are unknown, no node has a zone, or a node selector hides some nodes.
	Zones *disruption.Each
}

// New reviews a cluster that has been checked.
func New(ctx context.Context, view *state.View, basis breakdown.Basis, checked *check.Answer) (*Review, error) {
	r := &Review{Check: checked, Zones: checked.Zones, Summary: breakdown.Summarize(view, basis)}
	holders := breakdown.ByNamespace
	if len(view.Teams()) > 0 {
		holders = breakdown.ByTeam
	}
	for _, resource := range resourcesThatMatter(r.Summary) {
		page, err := breakdown.NewPage(view, r.firstPage(breakdown.ByPool, resource, breakdown.Urgency, mostNodes))
		if err != nil {
			return nil, err
		}
		r.Nodes = append(r.Nodes, page)
	}
	for _, resource := range metered() {
		page, err := breakdown.NewPage(view, r.firstPage(holders, resource, breakdown.Requested, mostHolders))
		if err != nil {
			return nil, err
		}
		r.Holders = append(r.Holders, page)
	}
	err := r.findWaste(view)
	if err != nil {
		return nil, err
	}
	hasZone := func(node *ledger.NodeBooks) bool { return node.Zone != "" }
	// check leaves out a cluster with one zone.
	if r.Zones == nil && view.Books.Known.Pods && view.NodeSelector.Empty() &&
		slices.ContainsFunc(view.Books.Nodes, hasZone) {
		question := disruption.Question{Event: disruption.Lose, Quick: true}
		r.Zones, err = disruption.AskEach(ctx, view, question, "zone")
	}
	return r, err
}

func (r *Review) firstPage(
	by breakdown.Grouping, resource amount.Resource, column breakdown.Column, size int,
) breakdown.PageOptions {
	order := breakdown.Order{Resource: resource, Column: column}
	return breakdown.PageOptions{By: by, Basis: r.Summary.Basis, Order: order, PageSize: size}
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
