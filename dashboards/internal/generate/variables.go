package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// A variable enters a query inside a raw string, where quotes and backslashes are text.
// Between double quotes, Grafana's default escaping lets a " end the string, and corrupts a '.
const (
	inCluster       = "cluster=`${cluster:raw}`"
	onBasis         = "basis=`${basis:raw}`"
	theNode         = "node=`${node:raw}`"
	inPools         = "pool=~`${pool:regex}`"
	inNodes         = "node=~`${node:regex}`"
	inListedNodes   = "node=~`${listed:regex}`"
	inNamespaces    = "namespace=~`${namespace:regex}`"
	inResourcePools = "resource_pool=~`${resource_pool:regex}`"
)

type variable struct {
	name   string
	multi  bool
	hidden bool
	model  cog.Builder[dashboard.VariableModel]
}

func datasource() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

func datasourceVariable() variable {
	return variable{
		name:  "datasource",
		model: dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus"),
	}
}

// clusterVariable lists the clusters that have a metric. With no cluster label its value is "",
// which matches unlabelled series.
func clusterVariable(metric string) variable {
	return variable{name: "cluster", model: labelValues("cluster", "Cluster", selector(metric)).
		Description("Empty when your series have no cluster label, which is fine.")}
}

// exporterVariables is what every board of the exporter starts with, and then more.
func exporterVariables(more ...variable) []variable {
	return append([]variable{
		datasourceVariable(),
		clusterVariable("capacity_exporter_build_info"),
		anyOf("pool", "Node pool", series("capacity_pool_info")),
	}, more...)
}

func oneOf(label, title string, series selector) variable {
	return variable{name: label, model: labelValues(label, title, series)}
}

// anyOf has its own value for All, which would otherwise expand to thousands of names.
func anyOf(label, title string, series selector) variable {
	return variable{name: label, multi: true, model: labelValues(label, title, series).
		Multi(true).IncludeAll(true).AllValue(".*").Current(option("All", "$__all"))}
}

func labelValues(label, title string, series selector) *dashboard.QueryVariableBuilder {
	query := "label_values(" + string(series) + ", " + label + ")"
	return dashboard.NewQueryVariableBuilder(label).Label(title).Datasource(datasource()).
		Query(dashboard.StringOrMap{String: &query}).Definition(query).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

// listedVariable is hidden, and holds the nodes that head some tables. Grafana works it out at each refresh.
func listedVariable(tables ...rows) variable {
	var tops []string
	for _, r := range tables {
		tops = append(tops, r.top())
	}
	query := "query_result(group by (node) (" + firstOf(tops...) + "))"
	return variable{name: "listed", multi: true, hidden: true, model: dashboard.NewQueryVariableBuilder("listed").
		Hide(dashboard.VariableHideHideVariable).Datasource(datasource()).
		Query(dashboard.StringOrMap{String: &query}).Definition(query).Regex(`/node="([^"]+)"/`).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
		Multi(true).IncludeAll(true).Current(option("All", "$__all"))}
}

func basisVariable() variable {
	allocatable := option("allocatable", "allocatable")
	return variable{name: "basis", model: dashboard.NewCustomVariableBuilder("basis").Label("Percent of").
		Description("Allocatable is what the scheduler may give to pods. Capacity is the whole machine.").
		Values(dashboard.StringOrMap{String: new("allocatable,capacity")}).AllowCustomValue(false).
		Options([]dashboard.VariableOption{allocatable, option("capacity", "capacity")}).Current(allocatable)}
}

func option(text, value string) dashboard.VariableOption {
	return dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: &text},
		Value: dashboard.StringOrArrayOfString{String: &value},
	}
}
