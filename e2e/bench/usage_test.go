//go:build bench

package bench

import (
	"math/rand/v2"
	"net/http"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// serveUsage answers as metrics-server does: a new reading of every node or pod, in one response.
func (g generator) serveUsage(w http.ResponseWriter, r *http.Request) {
	now, window := metav1.Now(), metav1.Duration{Duration: 15 * time.Second}
	random := rand.New(rand.NewPCG(3, uint64(now.Unix())))
	usage := func(containers int64) corev1.ResourceList {
		return corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewScaledQuantity(containers*(5e7+random.Int64N(1e8)), resource.Nano),
			corev1.ResourceMemory: *resource.NewQuantity(containers*(2e5+random.Int64N(4e5))<<10, resource.BinarySI),
		}
	}
	var readings collection
	if path.Base(r.URL.Path) == "nodes" {
		readings = collect(kube.NodeMetrics, first(g.nodes, func(i int) kube.Object {
			meta := metav1.ObjectMeta{Name: nodeName(i), Labels: g.nodeShapes[i%pools].Labels, CreationTimestamp: now}
			return &metricsv1beta1.NodeMetrics{ObjectMeta: meta, Timestamp: now, Window: window, Usage: usage(2 * int64(g.podsPerNode))}
		}))
	} else {
		readings = collect(kube.PodMetrics, first(g.pods(), func(i int) kube.Object {
			pod := g.pod(i)
			meta := metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels, CreationTimestamp: now}
			metrics := &metricsv1beta1.PodMetrics{ObjectMeta: meta, Timestamp: now, Window: window}
			for _, container := range pod.Spec.Containers {
				metrics.Containers = append(metrics.Containers, metricsv1beta1.ContainerMetrics{Name: container.Name, Usage: usage(1)})
			}
			return metrics
		}))
	}
	readings.write(w, metav1.ListMeta{})
}
