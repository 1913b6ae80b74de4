package main

import (
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/server"
)

// pageOptions lets the page name what the series do and, if that is allowed, pods with their nodes and namespaces.
func (f *serveFlags) pageOptions(cluster *app.Cluster) server.PageOptions {
	namesPods := f.podNames || f.sources.demo
	options := server.PageOptions{
		View: cluster.View, Cluster: f.sources.clusterName(), GroupLabels: f.sources.groupLabels,
		Nodes: f.nodeSeries || f.podNames, Namespaces: f.namespaceSeries || f.podNames,
		Teams: f.sources.teamLabel != "", Live: f.sources.isLive(),
	}
	if namesPods {
		options.NodeView = cluster.NodeView
	}
	return options
}
