package activity

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Sample is the mean cpu usage of a pod's containers over a window that ends at a time.
type Sample struct {
	pod        types.NamespacedName
	at         time.Time
	window     time.Duration
	containers []containerUsage
}

type containerUsage struct {
	name     string
	cpuNanos int64
}

// SampleOf shrinks a pod's metrics. A container with no sound figure is left out.
func SampleOf(metrics *metricsv1beta1.PodMetrics) Sample {
	sample := Sample{
		pod: types.NamespacedName{Namespace: metrics.Namespace, Name: metrics.Name},
		at:  metrics.Timestamp.Time, window: max(metrics.Window.Duration, 0),
	}
	for _, container := range metrics.Containers {
		if cpu, given := container.Usage[corev1.ResourceCPU]; given && cpu.Sign() >= 0 {
			usage := containerUsage{container.Name, amount.Scaled(cpu, resource.Nano)}
			sample.containers = append(sample.containers, usage)
		}
	}
	return sample
}

// SampleOfReduced is SampleOf for a reading that was not decoded.
func SampleOfReduced(metrics *kube.ReducedMetrics) Sample {
	sample := Sample{
		pod: types.NamespacedName{Namespace: metrics.Namespace, Name: metrics.Name},
		at:  metrics.Timestamp.Time, window: max(metrics.Window, 0),
	}
	for _, container := range metrics.Containers {
		sample.containers = append(sample.containers, containerUsage{container.Name, container.CPUNanos})
	}
	return sample
}

func (s Sample) usageOf(container string) (cpuNanos int64, known bool) {
	for _, usage := range s.containers {
		if usage.name == container {
			return usage.cpuNanos, true
		}
	}
	return 0, false
}
