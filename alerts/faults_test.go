package alerts

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// fault is a state that fires one alert and no other, beside a state just short of it that fires none.
type fault struct {
	name, alert string
	after       time.Duration
	// says is part of the description, worked out by hand.
	says        string
	over, short *collector.Snapshot
}

func faults(t *testing.T) []fault {
	return slices.Concat(nodeFaults(t), poolFaults(t), ceilingFaults(t), workloadFaults(t), classFaults(t), quotaFaults(t), idleFaults(t), lossFaults(t), exporterFaults(t))
}

func nodeFaults(t *testing.T) []fault {
	limited := func(limits string) *collector.Snapshot {
		return plain().node("n1", light, pod{requests: "cpu=1 memory=1Gi", limits: limits}).snapshot(t)
	}
	using := func(m machine, node, pods string) *collector.Snapshot {
		return m.node("n1", "cpu=1 memory="+node, pod{usage: "cpu=900m memory=" + pods}).snapshot(t)
	}
	under := func(condition corev1.NodeConditionType) *collector.Snapshot {
		return plain().node("n1", "cpu=1 memory=9900Mi").under(condition).snapshot(t)
	}
	// The kubelet's defaults evict with 15% of the disk and 5% of the inodes left.
	measured := func(available string) *collector.Snapshot {
		return plain().node("n1", light).and(fixture.Stats("n1", available, start())).snapshot(t)
	}
	withGPUs := plain()
	withGPUs.capacity += " nvidia.com/gpu=1"
	large := machine{"", "v1.34.1", "cpu=64 memory=512Gi pods=110", "memory=490Gi"}
	return []fault{
		{"memory limits", "CapacityNodeMemoryLimitsOvercommittedInfo node=n1 pool=unpooled severity=info", 30 * time.Minute,
			"node n1 add up to 151% of allocatable", limited("memory=15100Mi"), limited("memory=15000Mi")},
		{"cpu limits", "CapacityNodeCPULimitsOvercommitted node=n1 pool=unpooled severity=info", 30 * time.Minute,
			"node n1 add up to 310% of allocatable", limited("cpu=31"), limited("cpu=30")},
		{"allocatable memory shrank", "CapacityNodeRequestsOverAllocatable node=n1 pool=batch resource=memory unit=byte", 15 * time.Minute,
			"exceed allocatable by 512MiB.",
			karpenter().node("n1", light, requesting("memory=15672308Ki")).snapshot(t),
			karpenter().node("n1", light, requesting("memory=15148020Ki")).snapshot(t)},
		{"the only GPU failed", "CapacityNodeRequestsOverAllocatable node=n1 pool=unpooled resource=nvidia.com/gpu unit=integer", 15 * time.Minute,
			"nvidia.com/gpu on node n1 exceed allocatable by 1.",
			withGPUs.but("nvidia.com/gpu=0").node("n1", light, requesting("nvidia.com/gpu=1")).snapshot(t),
			withGPUs.node("n1", light, requesting("nvidia.com/gpu=1")).snapshot(t)},
		{"near a known threshold", "CapacityNodeMemoryNearEviction node=n1 pool=unpooled", 10 * time.Minute,
			"had at most 399MiB of memory left", using(kubeadm(), "7501Mi", "7000Mi"), using(kubeadm(), "7500Mi", "7000Mi")},
		{"past a known threshold", "CapacityNodeMemoryNearEviction node=n1 pool=unpooled", 10 * time.Minute,
			"had no memory left", using(kubeadm(), "7950Mi", "7000Mi"), using(kubeadm(), "7500Mi", "7000Mi")},
		{"near an unknown threshold", "CapacityNodeMemoryNearEviction node=n1 pool=unpooled", 10 * time.Minute,
			"had at most 500MiB of memory left", using(plain(), "10500Mi", "9400Mi"), using(plain(), "10400Mi", "9400Mi")},
		{"near the end of a large node", "CapacityNodeMemoryNearEviction node=n1 pool=unpooled", 10 * time.Minute,
			"had at most 1GiB of memory left", using(large, "511Gi", "487Gi"), using(large, "509Gi", "487Gi")},
		{"pods near allocatable", "CapacityNodeMemoryNearEviction node=n1 pool=unpooled", 10 * time.Minute,
			"had at most 549MiB of memory left", using(plain(), "9900Mi", "9451Mi"), using(plain(), "9900Mi", "9450Mi")},
		{"a disk that fills", "CapacityNodeNearEviction cause=disk_space node=n1 pool=unpooled", 10 * time.Minute,
			"node n1 is running out of disk space,", measured("disk=199Mi"), measured("disk=201Mi")},
		{"few inodes", "CapacityNodeNearEviction cause=inodes node=n1 pool=unpooled", 10 * time.Minute,
			"node n1 is running out of inodes,", measured("inodes=99"), measured("inodes=100")},
		{"few PIDs", "CapacityNodeNearEviction cause=pids node=n1 pool=unpooled", 10 * time.Minute,
			"node n1 is running out of PIDs,", measured("pids=49"), measured("pids=50")},
		{"memory pressure", "CapacityNodeMemoryPressure node=n1 pool=unpooled", 15 * time.Minute,
			"to recover. The node uses 90% of its memory.", under(corev1.NodeMemoryPressure), under(corev1.NodeNetworkUnavailable)},
		{"disk pressure", "CapacityNodeDiskPressure node=n1 pool=unpooled", 15 * time.Minute,
			"node n1 has reported DiskPressure", under(corev1.NodeDiskPressure), under(corev1.NodeNetworkUnavailable)},
		{"pid pressure", "CapacityNodePIDPressure node=n1 pool=unpooled", 15 * time.Minute,
			"node n1 has reported PIDPressure", under(corev1.NodePIDPressure), under(corev1.NodeNetworkUnavailable)},
		{"system over a policy's reservation", "CapacityNodeSystemOverReservation node=n1 pool=general severity=info", time.Hour,
			"uses 150% of the memory held back", using(gke(), "3604Mi", "1000Mi"), using(gke(), "3170Mi", "1000Mi")},
		{"system over an unexplained gap", "CapacityNodeSystemOverReservation node=n1 pool=unpooled severity=info", time.Hour,
			"uses 200% of the memory held back", using(plain(), "9100Mi", "7100Mi"), using(plain(), "8900Mi", "6900Mi")},
	}
}

func poolFaults(t *testing.T) []fault {
	holding := func(nodes int, pods ...pod) *collector.Snapshot {
		return plain().nodes(nodes, light, pods...).snapshot(t)
	}
	halfOutOfService := func(requests string) *collector.Snapshot {
		return plain().node("n1", light, requesting(requests)).and(plain().node("n2", light).cordoned()...).snapshot(t)
	}
	fullGKE := gke().node("n1", light, requesting("cpu=1930m"))
	const fixedSize = "nodePools: [{name: general, autoscaled: false}]"
	const growing = "nodePools: [{name: general, autoscaled: true}]"
	const declare = `unknown whether an autoscaler grows the pool. Declare it in the exporter's config: "` + fixedSize
	managed := func(nodes int, pods ...pod) *collector.Snapshot {
		return gke().nodes(nodes, light, pods...).snapshot(t)
	}
	return []fault{
		{"nearly full", "CapacityPoolRequestsNearlyFull pool=unpooled resource=memory", 30 * time.Minute,
			"91% of the allocatable memory of pool unpooled", holding(1, requesting("memory=9100Mi")), holding(1, requesting("memory=8900Mi"))},
		{"a cordoned node is no room", "CapacityPoolRequestsNearlyFull pool=unpooled resource=cpu", 30 * time.Minute,
			"92% of the allocatable cpu", halfOutOfService("cpu=8400m"), halfOutOfService("cpu=7800m")},
		{"a managed pool said to be fixed", "CapacityPoolRequestsNearlyFull pool=general resource=cpu", 30 * time.Minute,
			"100% of the allocatable cpu", fullGKE.snapshotUnder(t, fixedSize), fullGKE.snapshotUnder(t, growing)},
		{"a managed pool is nearly full", "CapacityPoolRequestsNearlyFullInfo pool=general resource=cpu severity=info", 30 * time.Minute,
			declare, fullGKE.snapshot(t), managed(1, requesting("cpu=1730m"))},
		{"a managed pool's pod slots", "CapacityPoolPodSlotsRunningOutInfo pool=general resource=pods severity=info", 30 * time.Minute,
			declare, managed(1, pods(100, pod{})...), managed(1, pods(98, pod{})...)},
		{"a managed pool has no node to spare", "CapacityPoolCannotLoseNodeInfo pool=general resource=cpu severity=info", time.Hour,
			declare, managed(4, requesting("cpu=1500m")), managed(4, pods(3, requesting("cpu=480m"))...)},
		{"pod slots", "CapacityPoolPodSlotsRunningOut pool=unpooled resource=pods", 30 * time.Minute,
			"95% of the pod slots", holding(1, pods(19, pod{})...), holding(1, pods(18, pod{})...)},
		{"no node to spare", "CapacityPoolCannotLoseNode pool=unpooled resource=cpu", time.Hour,
			"would be 104% of the room left", holding(4, requesting("cpu=7800m")), holding(4, pods(3, requesting("cpu=2500m"))...)},
		{"room in the sum, and on no node", "CapacityPoolCannotLoseNode pool=unpooled resource=cpu", time.Hour,
			"A node of pool unpooled has a pod for which no other node would have enough free cpu. First",
			holding(4, requesting("cpu=5001m")), holding(4, requesting("cpu=5"))},
		{"a small pool has no node to spare", "CapacityPoolCannotLoseNodeInfo pool=unpooled resource=cpu severity=info", time.Hour,
			"105% of the room left. This is only info because a pool of two or three nodes",
			holding(3, requesting("cpu=7")), holding(3, pods(2, requesting("cpu=3300m"))...)},
		{"more memory held back", "CapacityPoolReservationDrift pool=general resource=memory severity=info unit=byte", time.Hour,
			"holds back more memory than its policy says: the difference is 512MiB.",
			gke().but("memory=5253844Ki").node("n1", light).snapshot(t), gke().but("memory=5726932Ki").node("n1", light).snapshot(t)},
		{"less cpu held back", "CapacityPoolReservationDrift pool=general resource=cpu severity=info unit=core", time.Hour,
			"holds back less cpu than its policy says: the difference is -0.07 cores.",
			gke().but("cpu=2").node("n1", light).snapshot(t), gke().but("cpu=1940m").node("n1", light).snapshot(t)},
	}
}

func workloadFaults(t *testing.T) []fault {
	node := karpenter().node("n1", light)
	gated := waiting("gated", -time.Hour)
	gated.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/queue"}}
	return []fault{
		{"unschedulable pods", "CapacityPodsUnschedulable namespace=shop", 10 * time.Minute, "no node for 2 pods in namespace shop. The oldest has waited 1h",
			node.and(unschedulable("old", -time.Hour), unschedulable("young", 0), gated).snapshot(t), node.and(gated).snapshot(t)},
	}
}

func exporterFaults(t *testing.T) []fault {
	reloaded := func(accepted bool) *collector.Snapshot {
		return altered(without(t), func(scrape *figures.Scrape) {
			scrape.Reload = &config.ReloadStatus{Up: accepted, LastSuccess: start().Add(-time.Hour)}
		})
	}
	return []fault{
		{"pods are lost", "CapacityExporterStale source=pods", 15 * time.Minute,
			"can read pods. The last success was 15m 0s ago.", without(t, "pods"), without(t)},
		{"an optional source is lost", "CapacityExporterStaleInfo severity=info source=quotas", 15 * time.Minute,
			"the source is optional", without(t, "quotas"), without(t)},
		{"the loss simulation fails", "CapacityExporterStale source=loss_simulation", 15 * time.Minute,
			`can simulate every loss. The last success was 15m 0s ago. The series and alerts that rest on it are absent. First step: look for "--loss.label"`,
			without(t, "loss_simulation"), without(t)},
		{"metrics-server is lost", "CapacityExporterWithoutUsage severity=info source=node_metrics", 30 * time.Minute,
			"gets node_metrics from metrics-server", without(t, "node_metrics"), without(t)},
		{"idle workloads' usage is lost", "CapacityExporterWithoutUsage severity=info source=idle_metrics", 30 * time.Minute,
			"gets idle_metrics from metrics-server", without(t, "idle_metrics"), without(t)},
		{"a bad config", "CapacityExporterConfigRejected", 15 * time.Minute,
			"the last good config, read 1h 15m 0s ago.", reloaded(false), reloaded(true)},
	}
}
