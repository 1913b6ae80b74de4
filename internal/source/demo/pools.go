package demo

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

func (c *cluster) addGeneral() {
	m := machine{
		labels: "cloud.google.com/gke-nodepool=general " +
			"node.kubernetes.io/instance-type=n1-standard-2 " +
			"topology.kubernetes.io/zone=zone-a",
		version:     "v1.33.5-gke.1200000",
		image:       "Container-Optimized OS from Google",
		capacity:    "cpu=2 memory=7658196Ki ephemeral-storage=98868448Ki pods=110",
		allocatable: "cpu=1930m memory=5778132Ki ephemeral-storage=47093746742",
	}
	// An ordinary node: only its limits are over.
	c.addNode("general-1", m, "cpu=640m memory=3900Mi",
		workload{"shop/web-1", "cpu=250m memory=512Mi", "cpu=666m memory=2Gi", "cpu=180m memory=700Mi"},
		workload{"shop/api-1", "cpu=500m memory=1536Mi", "cpu=1 memory=3Gi", "cpu=290m memory=1600Mi"},
		workload{"shop/cart-1", "cpu=250m memory=512Mi", "cpu=500m memory=1Gi", "cpu=90m memory=450Mi"})
	// system_usage_counted
	c.addNode("general-2", m.in("zone-b"), "cpu=910m memory=6200Mi",
		workload{"shop/search-1", "cpu=1 memory=4Gi", "memory=4Gi", "cpu=640m memory=4000Mi"},
		workload{"shop/web-2", "cpu=250m memory=1Gi", "cpu=666m memory=1Gi", "cpu=190m memory=1000Mi"})
	// system_over_reservation, and close to eviction
	c.addNode("general-3", m.in("zone-c"), "cpu=1180m memory=7200Mi",
		workload{"monitoring/prometheus-0", "cpu=1 memory=4608Mi", "memory=5Gi", "cpu=870m memory=4500Mi"},
		workload{"shop/web-3", "cpu=250m memory=512Mi", "", "cpu=170m memory=400Mi"})
	// Someone reserved 512Mi more by hand.
	m.allocatable += " memory=5253844Ki"
	c.addNode("general-4", m, "cpu=310m memory=2100Mi",
		workload{"shop/api-2", "cpu=500m memory=1536Mi", "cpu=1 memory=3Gi", "cpu=240m memory=1100Mi"})
}

func (c *cluster) addSmall() {
	m := machine{
		labels: "cloud.google.com/gke-nodepool=small " +
			"node.kubernetes.io/instance-type=e2-small " +
			"topology.kubernetes.io/zone=zone-b",
		version:     "v1.33.5-gke.1200000",
		image:       "Container-Optimized OS from Google",
		capacity:    "cpu=2 memory=2024160Ki ephemeral-storage=98831908Ki pods=110",
		allocatable: "cpu=940m memory=1397472Ki ephemeral-storage=47060071478",
	}
	c.addNode("small-1", m, "cpu=163m memory=820Mi",
		workload{"kube-system/dns-1", "cpu=270m memory=160Mi", "memory=256Mi", "cpu=40m memory=90Mi"},
		workload{"shop/mailer-1", "cpu=500m memory=256Mi", "cpu=500m memory=512Mi", "cpu=15m memory=180Mi"})
	// pods_over_allocatable
	c.addNode("small-2", m, "cpu=1510m memory=1050Mi",
		workload{"shop/thumbnails-1", "cpu=400m memory=512Mi", "memory=768Mi", "cpu=1380m memory=520Mi"})
}

func (c *cluster) addBatch() {
	m := machine{
		labels: "karpenter.sh/nodepool=batch " +
			"node.kubernetes.io/instance-type=m5a.xlarge " +
			"topology.kubernetes.io/zone=zone-a",
		version:     "v1.34.2-eks-ecaa3a6",
		image:       "Amazon Linux 2023.9.20251117",
		capacity:    "cpu=4 memory=16164852Ki ephemeral-storage=20893676Ki pods=58",
		allocatable: "cpu=3920m memory=15148020Ki ephemeral-storage=18181869946",
	}
	// usage_in_reserved: its pods have no readings.
	c.addNode("batch-1", m, "cpu=3975m memory=9Gi",
		workload{"data/etl-1", "cpu=1900m memory=5Gi ephemeral-storage=4Gi", "memory=6Gi", ""},
		workload{"data/etl-2", "cpu=1900m memory=5Gi ephemeral-storage=4Gi", "memory=6Gi", ""})
	cordoned := c.addNode("batch-2", m, "cpu=540m memory=2600Mi",
		workload{"data/report-1", "cpu=1 memory=3Gi", "memory=3Gi", "cpu=470m memory=1900Mi"})
	cordoned.Spec.Unschedulable = true
	c.objects = append(c.objects, fixture.NodePool("batch", `
spec:
  limits: {cpu: 22}
  template:
    spec:
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: [m5a.xlarge]}
        - {key: topology.kubernetes.io/zone, operator: In, values: [zone-a]}
  disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 5m}`))
}

func (c *cluster) addGPU() {
	m := machine{
		labels: "eks.amazonaws.com/nodegroup=gpu " +
			"node.kubernetes.io/instance-type=g4dn.12xlarge " +
			"topology.kubernetes.io/zone=zone-b",
		version:     "v1.34.2-eks-ecaa3a6",
		image:       "Amazon Linux 2023.9.20251117",
		capacity:    "cpu=48 memory=195710808Ki ephemeral-storage=314494956Ki pods=234 nvidia.com/gpu=4",
		allocatable: "cpu=47810m memory=192711512Ki ephemeral-storage=288764809146",
	}
	taints := []corev1.Taint{{Key: "nvidia.com/gpu", Effect: corev1.TaintEffectNoSchedule}}
	node := c.addNode("gpu-1", m, "cpu=14200m memory=61Gi",
		workload{
			id:       "ml/train-small",
			requests: "cpu=16 memory=64Gi nvidia.com/gpu=2",
			limits:   "memory=64Gi nvidia.com/gpu=2",
			usage:    "cpu=14050m memory=59Gi",
		})
	node.Spec.Taints = taints
	// requests_over_allocatable: a GPU failed under a running pod.
	m.allocatable += " nvidia.com/gpu=3"
	node = c.addNode("gpu-2", m, "cpu=22400m memory=98Gi",
		workload{
			id:       "ml/serve-1",
			requests: "cpu=24 memory=128Gi nvidia.com/gpu=4",
			limits:   "memory=128Gi nvidia.com/gpu=4",
			usage:    "cpu=22260m memory=96Gi",
		})
	node.Spec.Taints = taints
}

// addLegacy adds a pool that still carries its provider's older policy.
func (c *cluster) addLegacy() {
	m := machine{
		labels: "kubernetes.azure.com/cluster=example " +
			"kubernetes.azure.com/agentpool=legacy " +
			"node.kubernetes.io/instance-type=Standard_D8s_v5 " +
			"topology.kubernetes.io/zone=zone-c",
		version:     "v1.29.9",
		image:       "Ubuntu 22.04.5 LTS",
		capacity:    "cpu=8 memory=32863116Ki ephemeral-storage=129886128Ki pods=110",
		allocatable: "cpu=7820m memory=28362636Ki ephemeral-storage=119703055367",
	}
	c.addNode("legacy-1", m, "cpu=1350m memory=13Gi",
		workload{"billing/invoices-1", "cpu=4 memory=16Gi", "cpu=4 memory=16Gi", "cpu=1200m memory=11Gi"})
	lost := c.addNode("legacy-2", m, "")
	lost.Status.Conditions[0].Status = corev1.ConditionUnknown
	lost.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}}
}

func (c *cluster) addOnPremises() {
	// over_capacity: the machine was enlarged under a running kubelet.
	controlPlane := c.addNode("control-plane-1", machine{
		labels:      "node-role.kubernetes.io/control-plane=",
		version:     "v1.34.1",
		image:       "Debian GNU/Linux 12 (bookworm)",
		capacity:    "cpu=2 memory=4023192Ki ephemeral-storage=50758604Ki pods=110",
		allocatable: "memory=3920792Ki ephemeral-storage=46779129369",
	}, "cpu=2350m memory=2700Mi",
		workload{"kube-system/kube-apiserver-1", "cpu=250m", "", "cpu=1900m memory=1700Mi"},
		workload{"kube-system/etcd-1", "cpu=100m memory=100Mi", "", "cpu=310m memory=400Mi"},
	)
	controlPlane.Spec.Taints = []corev1.Taint{
		{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule},
	}

	// The split comes from the kubelet, which is about to evict. Huge pages leave 60Gi for everything else.
	node := c.addNode(
		"database-1",
		machine{
			version:     "v1.34.1",
			image:       "Debian GNU/Linux 12 (bookworm)",
			capacity:    "cpu=16 memory=64Gi hugepages-2Mi=4Gi ephemeral-storage=400Gi pods=110",
			allocatable: "cpu=15 memory=57868Mi ephemeral-storage=380Gi",
		},
		"cpu=6100m memory=61004Mi")
	fixture.OwnedBy("StatefulSet", "postgres", c.addPod(node.Name, workload{
		id:       "data/postgres-0",
		requests: "cpu=8 memory=48Gi hugepages-2Mi=4Gi",
		limits:   "hugepages-2Mi=4Gi",
		usage:    "cpu=5700m memory=57800Mi",
	}))
	pressure := corev1.NodeCondition{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionTrue}
	node.Status.Conditions = append(node.Status.Conditions, pressure)
	node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeMemoryPressure, Effect: corev1.TaintEffectNoSchedule}}
	kubelet := &kube.KubeletConfigz{Config: reservation.KubeletConfig{
		KubeReserved: fixture.Pairs("cpu=500m memory=2Gi"), SystemReserved: fixture.Pairs("cpu=500m memory=1Gi"),
		EvictionHard: fixture.Pairs("memory.available=500Mi nodefs.available=20Gi"),
	}}
	kubelet.Name = node.Name
	c.objects = append(c.objects, kubelet)
}
