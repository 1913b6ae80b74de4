package activity

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Sample is the mean cpu usage of a pod's containers over a window that ends at a time.
type Sample struct {
	pod        types.NamespacedName
	at         time.Time
	window     time.Duration
	containers []kube.ContainerUsage
}

// SampleOf keeps a pod's reading, which its source may use again. A container with a negative figure has none.
func SampleOf(metrics *kube.ReducedMetrics) Sample {
	return Sample{
		pod: types.NamespacedName{Namespace: metrics.Namespace, Name: metrics.Name},
		at:  metrics.Timestamp.Time, window: max(metrics.Window, 0), containers: slices.Clone(metrics.Containers),
	}
}

func (s Sample) usageOf(container string) (cpuNanos int64, known bool) {
	for _, usage := range s.containers {
		if usage.Name == container {
			return usage.CPUNanos, usage.CPUNanos >= 0
		}
	}
	return 0, false
}
