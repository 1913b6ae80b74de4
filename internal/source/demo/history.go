package demo

import (
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

const (
	// How much more than now each container has used.
	busyCPU, peakCPU, peakMemory = 1.1, 1.6, 1.05
	// killedWorkload runs close to its memory limit, and has gone over it.
	killedWorkload = "shop/search"
)

// addAutoscaler scales shop/api on CPU, as one with no metrics does.
func (c *cluster) addAutoscaler() {
	api := autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "api"}
	autoscaler := &autoscalingv2.HorizontalPodAutoscaler{Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: api, MaxReplicas: 6,
	}}
	autoscaler.Namespace, autoscaler.Name = "shop", "api"
	c.objects = append(c.objects, autoscaler)
}

// History makes up a past that goes with the example's readings. A pod has had it since it was created.
func History(workloads []history.Workload, window time.Duration) []history.History {
	pods, readings := map[string]*corev1.Pod{}, map[string][]metricsv1beta1.ContainerMetrics{}
	for _, object := range Objects() {
		id := object.GetNamespace() + "/" + object.GetName()
		switch o := object.(type) {
		case *corev1.Pod:
			pods[id] = o
		case *metricsv1beta1.PodMetrics:
			readings[id] = o.Containers
		}
	}
	histories := make([]history.History, len(workloads))
	for i, workload := range workloads {
		containers := map[string]history.Container{}
		for _, name := range workload.Pods {
			id := workload.Namespace + "/" + name
			for _, reading := range readings[id] {
				c := containers[reading.Name]
				addPast(&c, pods[id], reading, window)
				c.OOMKilled = strings.HasPrefix(id, killedWorkload)
				containers[reading.Name] = c
			}
		}
		histories[i].Containers = containers
	}
	return histories
}

func addPast(c *history.Container, pod *corev1.Pod, reading metricsv1beta1.ContainerMetrics, window time.Duration) {
	raise := func(usage *history.Usage, name corev1.ResourceName, factor float64) {
		now := reading.Usage[name]
		level := now.AsApproximateFloat64() * factor
		for _, container := range pod.Spec.Containers {
			if limit, isSet := container.Resources.Limits[name]; isSet && container.Name == reading.Name {
				level = min(level, limit.AsApproximateFloat64())
			}
		}
		usage.Level = max(usage.Level, level)
		usage.Covered = max(usage.Covered, min(window, Now().Sub(pod.CreationTimestamp.Time)))
	}
	raise(&c.CPU, corev1.ResourceCPU, busyCPU)
	peak := history.Usage{Level: c.CPUPeak}
	raise(&peak, corev1.ResourceCPU, peakCPU)
	c.CPUPeak = peak.Level
	raise(&c.Memory, corev1.ResourceMemory, peakMemory)
}
