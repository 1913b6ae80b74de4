package main

import (
	"cmp"
	"path/filepath"

	"github.com/capacity-exporter/capacity-exporter/internal/app"
)

// clusterName is what the page and a saved report call the cluster.
func (f *sourceFlags) clusterName() string {
	switch {
	case f.name != "":
		return f.name
	case f.demo:
		return "demo"
	case f.isLive():
		return cmp.Or(f.context(), app.CurrentContext(f.kubeconfig), "this cluster")
	case f.files[0] == "-":
		return "standard input"
	}
	return filepath.Base(f.files[0])
}
