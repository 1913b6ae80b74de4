package collector

import (
	"github.com/prometheus/common/version"

	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

func exporterFamilies() []family {
	return []family{
		{
			name: "capacity_exporter_source_up",
			help: "1 while a source is being read: nodes, pods, node_metrics, pod_metrics, quotas, and " +
				"those that are turned on, such as loss_simulation.",
			labels: []string{"source"},
			each: func(s *figures.Scrape, out *samples) {
				for _, source := range s.Sources {
					out.flag(source.Up, source.Name)
				}
			},
		},
		{
			name: "capacity_exporter_source_last_success_timestamp_seconds",
			help: "When a source's data was last known to be current; absent if never. " +
				"A served file is always current.",
			labels: []string{"source"},
			each: func(s *figures.Scrape, out *samples) {
				for _, source := range s.Sources {
					if !source.LastSuccess.IsZero() {
						out.add(float64(source.LastSuccess.Unix()), source.Name)
					}
				}
			},
		},
		{
			name: "capacity_exporter_source_missing_objects",
			help: "Ready nodes (node_metrics, kubelet_configz, kubelet_stats) or running pods (pod_metrics) " +
				"for which a source has nothing fresh.",
			labels: []string{"source"},
			each:   missingObjects,
		},
		{
			name: "capacity_exporter_config_last_reload_successful",
			help: "1, or 0 while the configuration file is bad and the last good one is in use. " +
				"Absent with no file.",
			each: func(s *figures.Scrape, out *samples) {
				if s.Reload != nil {
					out.flag(s.Reload.Up)
				}
			},
		},
		{
			name: "capacity_exporter_config_last_reload_success_timestamp_seconds",
			help: "When the configuration in use was read. Absent with no file.",
			each: func(s *figures.Scrape, out *samples) {
				if s.Reload != nil {
					out.add(float64(s.Reload.LastSuccess.Unix()))
				}
			},
		},
		{
			name: "capacity_exporter_example",
			help: "1 when the figures are the example cluster's; absent otherwise.",
			each: func(s *figures.Scrape, out *samples) {
				if s.Example {
					out.add(1)
				}
			},
		},
		{
			name:   "capacity_exporter_build_info",
			help:   "1, with the version that the exporter was built from.",
			labels: []string{"version", "revision", "branch", "goversion", "goos", "goarch"},
			each: func(_ *figures.Scrape, out *samples) {
				out.add(
					1,
					version.Version,
					version.GetRevision(),
					version.Branch,
					version.GoVersion,
					version.GoOS,
					version.GoArch,
				)
			},
		},
	}
}

func missingObjects(s *figures.Scrape, out *samples) {
	books := s.Books
	for _, source := range s.Sources {
		switch {
		case !books.Known.Nodes:
		case source.Name == kube.NodeMetrics.Source:
			out.add(float64(books.UnmeteredNodes), source.Name)
		case source.Name == kube.Kubelet.Source:
			out.add(float64(books.UnreadKubelets), source.Name)
		case source.Name == kube.Stats.Source:
			out.add(float64(books.UnreadStats), source.Name)
		case source.Name == kube.PodMetrics.Source && books.Known.Pods:
			out.add(float64(books.UnmeteredPods), source.Name)
		}
	}
}
