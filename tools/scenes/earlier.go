package main

import (
	"hash/crc32"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const (
	dailyGrowth = 0.025
	newNodeAge  = 14 * time.Hour
	pressureAge = 2 * time.Hour
)

// earlier is the cluster as it was some time ago: it requested less, its usage was elsewhere in a daily
// wave that peaks now, and what is newer than that is missing. At 0 it is the cluster itself.
func (s scene) earlier(ago time.Duration) []kube.Object {
	objects := s.objects(s.now)
	nodeOf := map[string]string{}
	for _, object := range objects {
		if pod, ok := object.(*corev1.Pod); ok {
			nodeOf[pod.Namespace+"/"+pod.Name] = pod.Spec.NodeName
		}
	}
	growth := 1 - dailyGrowth*ago.Hours()/24

	var past []kube.Object
	for _, object := range objects {
		var node string
		switch o := object.(type) {
		case *corev1.Node:
			node = o.Name
			if ago > pressureAge {
				o.Status.Conditions = slices.DeleteFunc(o.Status.Conditions, isPressure)
			}
		case *corev1.Pod:
			node = o.Spec.NodeName
			if o.CreationTimestamp.After(s.now.Add(-ago)) {
				continue
			}
			for _, container := range o.Spec.Containers {
				scale(container.Resources.Requests, growth, growth)
			}
		case *metricsv1beta1.NodeMetrics:
			node = o.Name
			scaleUsage(o.Usage, node, ago)
		case *metricsv1beta1.PodMetrics:
			node = nodeOf[o.Namespace+"/"+o.Name]
			for _, container := range o.Containers {
				scaleUsage(container.Usage, node, ago)
			}
		}
		if node == "" || node != s.newNode || ago <= newNodeAge {
			past = append(past, object)
		}
	}
	return past
}

func isPressure(condition corev1.NodeCondition) bool { return condition.Type != corev1.NodeReady }

// scaleUsage moves a node and its pods alike, so that the pods never use more than their node.
func scaleUsage(usage corev1.ResourceList, node string, ago time.Duration) {
	ripplePeriod := time.Duration(70+crc32.ChecksumIEEE([]byte(node))%90) * time.Minute
	dip := 0.92*trough(ago, day) + 0.08*trough(ago, ripplePeriod)
	scale(usage, 1-0.55*dip, 1-0.22*dip)
}

// trough is 0 now and at each whole period, and 1 halfway between.
func trough(ago, period time.Duration) float64 {
	return (1 - math.Cos(2*math.Pi*float64(ago)/float64(period))) / 2
}

func scale(list corev1.ResourceList, cpuFactor, memoryFactor float64) {
	if cpu, ok := list[corev1.ResourceCPU]; ok {
		millicores := int64(cpuFactor * float64(cpu.MilliValue()))
		list[corev1.ResourceCPU] = *resource.NewMilliQuantity(millicores, resource.DecimalSI)
	}
	if memory, ok := list[corev1.ResourceMemory]; ok {
		bytes := int64(memoryFactor * float64(memory.Value()))
		list[corev1.ResourceMemory] = *resource.NewQuantity(bytes, resource.BinarySI)
	}
}
