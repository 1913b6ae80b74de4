package collector

import "github.com/capacity-exporter/capacity-exporter/internal/figures"

func deviceFamilies() []family {
	labels := []string{"pool", "driver"}
	return []family{
		{
			name:   "capacity_pool_devices",
			help:   "The devices that a driver publishes. Each counts, even if several are parts of one card.",
			labels: labels,
			each: func(s *figures.Scrape, out *samples) {
				for _, total := range s.Devices {
					out.add(float64(total.Devices), total.Pool, total.Driver)
				}
			},
		},
		{
			name:   "capacity_pool_allocated_devices",
			help:   "Those of them that a ResourceClaim holds; absent while the claims cannot be read.",
			labels: labels,
			each: func(s *figures.Scrape, out *samples) {
				for _, total := range s.Devices {
					out.count(total.Allocated, total.Pool, total.Driver)
				}
			},
		},
	}
}
