package alerts

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

func TestHealthyClustersAreSilent(t *testing.T) {
	controlPlane := kubeadm()
	controlPlane.labels = "node-role.kubernetes.io/control-plane="
	virtual := plain()
	virtual.labels = "type=virtual-kubelet"
	staticPods := pod{"cpu=850m memory=240Mi", "memory=340Mi", "cpu=300m memory=900Mi"}
	workers := pods(2, pod{"cpu=1 memory=2Gi", "cpu=2 memory=3Gi", "cpu=750m memory=1750Mi"})

	for name, c := range map[string]cluster{
		"a single node at 80%": kubeadm().node("n1", "cpu=2 memory=6000Mi", pod{"cpu=3200m memory=6320Mi", "", "cpu=1800m memory=5000Mi"}),
		"kubeadm with nothing reserved": kubeadm().nodes(3, "cpu=1800m memory=4700Mi", workers...).
			and(controlPlane.node("cp", "cpu=500m memory=1900Mi", staticPods)...),
		"kubeadm with only its own eviction threshold": kubeadm().but("memory=7500Mi").nodes(3, "cpu=1800m memory=4700Mi", workers...),
		"a virtual node, whatever it says": virtual.node("n1", "cpu=10 memory=10990Mi", pod{"cpu=20 memory=20Gi", "cpu=90 memory=90Gi", "cpu=9 memory=8Gi"}).
			under(corev1.NodeMemoryPressure).under(corev1.NodeDiskPressure).under(corev1.NodePIDPressure),
		"a Karpenter pool with every slot taken": karpenter().nodes(2, "cpu=3 memory=12400Mi",
			pods(58, pod{"cpu=67m memory=254Mi", "memory=254Mi", "cpu=50m memory=200Mi"})...),
		"one-pod Fargate nodes": fargate().nodes(3, "cpu=1900m memory=3500Mi", pod{"cpu=2 memory=3744Mi", "cpu=8 memory=8Gi", "cpu=1800m memory=3000Mi"}),
		"limits at 112% of CPU and 115% of memory": plain().node("n1", "cpu=3 memory=6000Mi",
			pod{"cpu=5 memory=5000Mi", "cpu=11200m memory=11500Mi", "cpu=2800m memory=5300Mi"}),
		"usage over 100% of allocatable": gke().node("n1", "cpu=1990m memory=6200Mi", pod{"cpu=1 memory=5000Mi", "", "cpu=1900m memory=5100Mi"}),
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

// ordinary is pools of one, two and three GKE machines, named by this label. Each node has two DaemonSet pods and
// five others, which request this share of it, use what they request and have limits of twice that.
func ordinary(poolLabel string, share float64) cluster {
	sized := func(millicores, mebibytes float64) string {
		return fmt.Sprintf("cpu=%.0fm memory=%.0fMi", millicores, mebibytes)
	}
	cpu, memory := 1930*share, 5642*share
	each := func(cpu, memory float64) pod {
		return pod{sized(cpu, memory), sized(2*cpu, 2*memory), sized(cpu, memory)}
	}
	daemon := each(100, 200)
	all := append(pods(5, each((cpu-200)/5, (memory-400)/5)), daemon, daemon)
	var c cluster
	for size := 1; size <= 3; size++ {
		m := gke()
		m.labels = fmt.Sprintf("%s=of-%d", poolLabel, size)
		for i := range size {
			c = c.and(m.node(fmt.Sprintf("n%d-%d", size, i), sized(cpu+70, memory+1500), all...)...)
		}
	}
	for _, object := range c {
		p, isPod := object.(*corev1.Pod)
		if isPod && p.Spec.Containers[0].Resources.Requests.Cpu().MilliValue() == 100 {
			p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "agent", Controller: new(true)}}
		}
	}
	return c
}

func (p *prometheus) expectOnlyInfo() {
	p.t.Helper()
	for alert := range p.fired {
		if !strings.Contains(alert, "severity=info") {
			p.t.Errorf("%s fired", alert)
		}
	}
}

var ordinaryShares = []float64{0.6, 0.68, 0.755}

func ordinaryPlatforms() map[string]struct{ label, settings string } {
	const gkePool = "cloud.google.com/gke-nodepool"
	return map[string]struct{ label, settings string }{
		"GKE":        {label: gkePool},
		"EKS":        {label: "eks.amazonaws.com/nodegroup"},
		"AKS":        {label: "kubernetes.azure.com/agentpool"},
		"fixed size": {gkePool, "nodePools: [{name: of-2, autoscaled: false}, {name: of-3, autoscaled: false}]"},
	}
}

func TestAnOrdinaryClusterRaisesNoWarning(t *testing.T) {
	for name, test := range ordinaryPlatforms() {
		for _, share := range ordinaryShares {
			t.Run(fmt.Sprint(name, " at ", share), func(t *testing.T) {
				t.Parallel()
				p := newPrometheus(t, 4*time.Minute)
				p.run(3*time.Hour, target{pod: "a", snapshot: ordinary(test.label, share).snapshotUnder(t, test.settings)})
				p.expectOnlyInfo()
				p.expectDescription("CapacityPoolCannotLoseNodeInfo pool=of-2 resource=cpu severity=info", "only info")
			})
		}
	}
}

func TestOptionalSourcesThatAreNotAllowedRaiseNoWarning(t *testing.T) {
	all := sources()[:2]
	optional := strings.Fields(`node_metrics pod_metrics quotas limit_ranges priority_classes kubelet_configz kubelet_stats idle_owners
		namespaces persistent_volume_claims persistent_volumes storage_classes csi_nodes resource_slices`)
	for _, name := range optional {
		all = append(all, state.SourceStatus{Name: name})
	}
	snapshot := withSources(plain().node("n1", light).snapshot(t), all)
	p := newPrometheus(t, 4*time.Minute)
	p.run(3*time.Hour, target{pod: "a", snapshot: snapshot})
	p.expectOnlyInfo()
	if len(p.fired) != len(optional) {
		t.Errorf("want an alert for each of %v, got %v", optional, p.fired)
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
