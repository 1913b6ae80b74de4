package breakdown

import (
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Provenance is what the figures are of, and what they lack.
type Provenance struct {
	origin.Origin
	// FromFile tells a file with no date from a live cluster.
	FromFile bool
	// AsOf is the time of the oldest data of a live cluster.
	AsOf time.Time
	// PodsUnknown marks a file that was taken without them.
	PodsUnknown bool
	// NodeSelector is empty unless some nodes may be left out.
	NodeSelector string
	// Down is the sources that are not being read.
	Down []state.SourceStatus
	// Outage is set while the nodes or the pods cannot be read. It is the one of them that was read longer ago.
	Outage *state.SourceStatus
}

// ProvenanceOf counts only usage as down in a file, for the other optional sources are rarely in one.
func ProvenanceOf(view *state.View) Provenance {
	p := Provenance{
		Origin: origin.Of(view), FromFile: view.FromFile, PodsUnknown: !view.Books.Known.Pods,
		NodeSelector: view.NodeSelector.String(), AsOf: view.AsOf,
	}
	for _, source := range view.Sources {
		isUsage := source.Name == kube.NodeMetrics.Source || source.Name == kube.PodMetrics.Source
		if !source.Up && (isUsage || !view.FromFile && !view.Example) {
			p.Down = append(p.Down, source)
		}
		isRequired := source.Name == kube.Node.Source || source.Name == kube.Pod.Source
		if isRequired && source.Err != nil && (p.Outage == nil || source.LastSuccess.Before(p.Outage.LastSuccess)) {
			p.Outage = &source
		}
	}
	return p
}
