package alerts

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestHealthyClustersAreSilent(t *testing.T) {
	controlPlane := kubeadm()
	controlPlane.labels = "node-role.kubernetes.io/control-plane="
	staticPods := pod{"cpu=850m memory=240Mi", "memory=340Mi", "cpu=300m memory=900Mi"}
	worker := pod{"cpu=2 memory=4Gi", "cpu=4 memory=6Gi", "cpu=1500m memory=3500Mi"}

	for name, c := range map[string]cluster{
		"a single node at 80%": kubeadm().node("n1", "cpu=2 memory=6000Mi", pod{"cpu=3200m memory=6320Mi", "", "cpu=1800m memory=5000Mi"}),
		"kubeadm with nothing reserved": kubeadm().nodes(3, "cpu=1800m memory=4700Mi", worker).
			and(controlPlane.node("cp", "cpu=500m memory=1900Mi", staticPods)...),
		"kubeadm with only its own eviction threshold": kubeadm().but("memory=7500Mi").nodes(3, "cpu=1800m memory=4700Mi", worker),
		"a GKE pool packed tight":                      gke().nodes(3, "cpu=1500m memory=5500Mi", pod{"cpu=1930m memory=5600Mi", "cpu=4 memory=7Gi", "cpu=1300m memory=4500Mi"}),
		"a Karpenter pool with every slot taken": karpenter().nodes(2, "cpu=3 memory=12400Mi",
			pods(58, pod{"cpu=67m memory=254Mi", "memory=254Mi", "cpu=50m memory=200Mi"})...),
		"one-pod Fargate nodes": fargate().nodes(3, "cpu=1900m memory=3500Mi", pod{"cpu=2 memory=3744Mi", "cpu=8 memory=8Gi", "cpu=1800m memory=3000Mi"}),
		"limits at 112% of CPU and 115% of memory": plain().node("n1", "cpu=3 memory=6000Mi",
			pod{"cpu=5 memory=5000Mi", "cpu=11200m memory=11500Mi", "cpu=2800m memory=5300Mi"}),
		"usage over 100% of allocatable": gke().node("n1", "cpu=1990m memory=6200Mi", pod{"cpu=1 memory=5Gi", "", "cpu=1900m memory=5100Mi"}),
		"a pool that is all cordoned":    plain().node("n1", light, requesting("cpu=1")).cordoned(),
		"a dead node's last condition":   plain().node("n1", light).under(corev1.NodeMemoryPressure).notReady(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, snapshot := newPrometheus(t, 4*time.Minute), c.snapshot(t)
			p.run(p.step, target{pod: "a", snapshot: starting()})
			p.run(3*time.Hour, target{pod: "a", snapshot: snapshot}, target{pod: "b", snapshot: snapshot})
			p.expectFired()
		})
	}
}

func TestAQueueThatMovesIsSilent(t *testing.T) {
	p, node := newPrometheus(t, time.Minute), karpenter().node("n1", light)
	for range 10 {
		p.run(8*time.Minute, target{pod: "a", snapshot: node.and(unschedulable("next", p.elapsed)).snapshot(t)})
	}
	p.expectFired()
}

func TestOneSpikeOfMemoryWakesNobody(t *testing.T) {
	p := newPrometheus(t, time.Minute)
	p.run(6*time.Minute, target{pod: "a", snapshot: plain().node("n1", light).under(corev1.NodeMemoryPressure).snapshot(t)})
	p.run(time.Hour, target{pod: "a", snapshot: plain().node("n1", light).snapshot(t)})
	p.expectFired()
}
