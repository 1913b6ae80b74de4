package main

import (
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const (
	clusterUID      = "capacity-cluster"
	nodeUID         = "capacity-node"
	over100UID      = "capacity-over-100"
	reservationsUID = "capacity-reservations"
	headroomUID     = "capacity-headroom"
	costUID         = "capacity-cost"
	fleetUID        = "capacity-fleet"
	observerUID     = "capacity-observer"
)

// classicModel is deprecated in the SDK, but older releases of Grafana cannot read its successor.
type classicModel = dashboard.Dashboard //nolint:staticcheck // See above.

// board is one dashboard.
type board struct {
	uid, title, about string
	// since is the default time range, such as "24h".
	since     string
	variables []variable
	// lines answer the board's question as it opens. The sections follow them.
	lines    []line
	sections []section
}

func (b board) file() string { return strings.TrimPrefix(b.uid, "capacity-") + ".json" }

func (b board) build(all []board) (classicModel, error) {
	//nolint:staticcheck // It builds the classicModel.
	builder := dashboard.NewDashboardBuilder("Capacity / "+b.title).Uid(b.uid).Description(b.about).
		Tags([]string{"capacity-exporter", "kubernetes"}).Time("now-"+b.since, "now").Refresh("1m").
		Tooltip(dashboard.DashboardCursorSyncCrosshair)
	for _, v := range b.variables {
		builder.WithVariable(v.model)
	}
	model, err := builder.Build()
	if err != nil {
		return model, err
	}
	for _, other := range all {
		if other.uid != b.uid && other.uid != observerUID {
			model.Links = append(model.Links, b.linkTo(other))
		}
	}
	model.Panels, err = layOut(b.lines, b.sections)
	return model, err
}

// linkTo carries over the variables that both boards have, but never several values, or All, to one that takes
// a single value.
func (b board) linkTo(other board) dashboard.DashboardLink {
	var shared []string
	for _, from := range b.variables {
		accepts := func(to variable) bool { return to.name == from.name && !to.hidden && (to.multi || !from.multi) }
		if slices.ContainsFunc(other.variables, accepts) {
			shared = append(shared, "${"+from.name+":queryparam}")
		}
	}
	link := newLink(other.title, other.uid, shared...)
	link.Icon, link.Tooltip, link.KeepTime = "dashboard", other.about, true
	return link
}

// drillDown opens another board from a table's cell, with the variable set to the cell's value.
func drillDown(title, uid, variable string) dashboard.DashboardLink {
	return newLink(
		title,
		uid,
		"${datasource:queryparam}",
		"${cluster:queryparam}",
		"var-"+variable+"=${__value.raw:percentencode}",
		"${__url_time_range}",
	)
}

// newLink avoids the SDK's constructor, whose default placement hides a link in a menu.
func newLink(title, uid string, parameters ...string) dashboard.DashboardLink {
	return dashboard.DashboardLink{
		Title: title,
		Type:  dashboard.DashboardLinkTypeLink,
		Tags:  []string{},
		Url:   new("/d/" + uid + "?" + strings.Join(parameters, "&")),
	}
}
