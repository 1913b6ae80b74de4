package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func zonalNode(name, zone string, cores int) *corev1.Node {
	node := fixedNode(name, "p", fmt.Sprintf("cpu=%d memory=64Gi", cores))
	node.Labels[st.Zone] = zone
	return node
}

func budgetOf(app, spec, status string) *policyv1.PodDisruptionBudget {
	const format = "metadata: {namespace: shop, name: %s}, spec: {selector: {matchLabels: {app: %[1]s}}, %s}, status: {%s}"
	return st.Fill(&policyv1.PodDisruptionBudget{}, fmt.Sprintf(format, app, spec, status))
}

func jobOf(name, spec string) *batchv1.Job {
	const format = "metadata: {namespace: shop, name: %s}, spec: {template: {spec: {containers: [{name: c}]}}, %s}"
	return st.Fill(&batchv1.Job{}, fmt.Sprintf(format, name, spec))
}

func TestAYesMeansThatNothingIsLost(t *testing.T) {
	web := func(index int, spec string) *corev1.Pod { return st.Pod("web", index, "a", "cpu=1", spec) }
	with := func(more ...kube.Object) []kube.Object {
		return append(objects(zonalNode("a", "x", 4), zonalNode("b", "x", 4), zonalNode("c", "x", 4)), more...)
	}
	bare, stuck, crashing, evicted := web(0, ""), web(0, ""), fixture.OwnedBy("StrimziPodSet", "web", web(0, "")), web(1, "")
	bare.OwnerReferences, stuck.DeletionTimestamp = nil, new(metav1.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	crashing.Status.Conditions[0].Status, evicted.Status = corev1.ConditionFalse, corev1.PodStatus{Phase: corev1.PodFailed}
	scratch, writer := web(0, "volumes: [{name: v, emptyDir: {}}]"), web(0, "volumes: [{name: v, hostPath: {path: /data}}]")
	st.Fill(&writer.Spec.Containers[0], "volumeMounts: [{name: v, mountPath: /data}]")
	job := with(fixture.OwnedBy("Job", "train", web(0, "restartPolicy: Never")), jobOf("train", "backoffLimit: 0"), st.Pod("big", 0, "c", "cpu=2", ""))
	overspent := st.Fill(&corev1.ResourceQuota{}, "metadata: {namespace: shop, name: q}, status: {hard: {requests.cpu: 1}, used: {requests.cpu: 2}}")
	first, second := web(0, ""), web(1, "")
	disk := slices.Concat(st.Volume(first, st.Zone, "x", corev1.ReadWriteOnce), st.StorageKinds())
	second.Spec.Volumes = first.Spec.Volumes
	rivals := func(priority string) []kube.Object {
		return objects(fourCores("a"), fourCores("b"), st.Pod("web", 0, "a", "cpu=3", ""), st.Fill(fixture.Pod("shop/big", "", "cpu=3", ""), "spec: {priority: "+priority+"}"))
	}
	const drain, lose = "simulate drain a", "simulate lose a"

	checkVerdicts(t, map[string]verdictCase{
		"a bare pod":           {cluster: with(bare), args: drain, code: 1, finding: "pod_not_replaced", says: "shop/web-0...--force"},
		"with kubectl's flags": {cluster: with(bare), args: drain + " --force --ignore-daemonsets", finding: "pod_not_replaced", says: "1 pod lost for good"},
		"an emptyDir":          {cluster: with(scratch), args: drain, code: 1, finding: "empty_dir", says: "--delete-emptydir-data"},
		"with its flag":        {cluster: with(scratch), args: drain + " --delete-emptydir-data", finding: "empty_dir"},
		"is no loss to lose":   {cluster: with(scratch), args: lose, finding: "empty_dir", says: "Yes: losing a moves 1 pod, and each finds a node."},
		"a Job with no retry":  {cluster: job, args: drain, code: 1, finding: "pod_not_replaced", says: "would fail"},
		"keeps its node":       {cluster: job, args: "simulate shrink", says: "the Job of shop/web-0"},
		"only informs in lose": {cluster: job, args: lose, finding: "pod_not_replaced", says: "1 pod lost for good"},
		"a tolerated cordon":   {cluster: with(web(0, "tolerations: [{operator: Exists}]")), args: drain, code: 3, finding: "pod_returns"},
		"a pod that is stuck":  {cluster: with(stuck), args: drain, code: 3, finding: "pod_stuck"},
		"a hostPath":           {cluster: with(writer), args: drain, code: 3, finding: "local_data"},
		"keeps its node too":   {cluster: with(writer, st.Pod("big", 0, "c", "cpu=2", "")), args: "simulate shrink", says: "wrote to a hostPath"},
		"two pods on one disk": {cluster: with(append(disk, first, second)...), args: drain, code: 3},
		"an overspent quota":   {cluster: with(web(0, ""), overspent), args: drain, code: 1, finding: "quota_exceeded"},
		"a Pending pod":        {cluster: rivals("1000"), args: drain, code: 3, finding: "pending_pods_compete", says: "shop/big"},
		"of a lower priority":  {cluster: rivals("-1"), args: drain},
		"an operator's budget": {
			cluster: with(fixture.OwnedBy("Cluster", "pg", web(0, "")), budgetOf("web", "minAvailable: 1", "")), args: drain, code: 3, finding: "operator_budget",
		},
		"a budget of none, on a pod that crashes": {
			cluster: with(crashing, budgetOf("web", "minAvailable: 0", "expectedPods: 1")), args: drain, code: 1, finding: "budget_blocks", says: "AlwaysAllow",
		},
		"a budget that counts an Evicted pod": {
			cluster: with(web(0, ""), evicted, budgetOf("web", "minAvailable: 1", "currentHealthy: 1, desiredHealthy: 1, expectedPods: 2")),
			args:    drain, code: 1, finding: "budget_blocks",
		},
		"a StatefulSet's only pod": {cluster: with(fixture.OwnedBy("StatefulSet", "web", web(0, ""))), args: lose, code: 3, finding: "awaits_node_deletion", says: "0 of 1 remain"},
		"a Deployment's disk":      {cluster: with(append(disk, first)...), args: lose, code: 3, finding: "awaits_node_deletion", says: "keeps its disk attached"},
		"most of a zone": {
			cluster: with(zonalNode("d", "x", 4), zonalNode("e", "x", 4), web(0, "")), args: "simulate lose a b c", code: 3, finding: "awaits_node_deletion", says: "55%",
		},
		"the control plane": {
			cluster: objects(st.Fill(zonalNode("a", "x", 4), `metadata: {labels: {node-role.kubernetes.io/control-plane: ""}}`), zonalNode("b", "y", 4), web(0, "")),
			args:    "simulate lose --each zone", code: 1, finding: "control_plane_lost",
		},
		"a spare node in any zone": {
			cluster: objects(zonalNode("a", "zone-a", 4), zonalNode("b", "zone-b", 4), st.Pod("db", 0, "a", "cpu=3", "nodeSelector: {"+st.Zone+": zone-a}")),
			args:    "simulate drain --each node --add p=1", code: 3, finding: "depends_on_zone", says: "comes up in zone-a",
		},
	})
}

// wellRunCluster has a mesh, a Kafka on zonal disks, a Deployment that is spread over the zones, a CronJob's pod, a
// log agent and room to spare.
func wellRunCluster() []kube.Object {
	const mesh = "volumes: [{name: envoy, emptyDir: {medium: Memory}}, {name: agent, hostPath: {path: /var/run/agent}}]"
	meshed := func(pod *corev1.Pod) *corev1.Pod {
		pod.Spec.InitContainers = []corev1.Container{fixture.Sidecar("istio-proxy", "cpu=100m memory=128Mi", "")}
		st.Fill(&pod.Spec.Containers[0], "volumeMounts: [{name: agent, mountPath: /agent}]")
		return st.Fill(pod, "spec: {"+mesh+"}")
	}
	cluster := append(st.StorageKinds(), budgetOf("kafka", "maxUnavailable: 1", ""), budgetOf("web", "minAvailable: 50%", ""),
		fixture.OwnedBy("Job", "report-29000000", st.Pod("report", 0, "n0", "cpu=1", "restartPolicy: Never")), jobOf("report-29000000", ""))
	for i := range 6 {
		name, zone := fmt.Sprint("n", i), fmt.Sprint("zone-", i%3)
		agent := st.Pod("logs", i, name, "cpu=100m", "tolerations: [{operator: Exists}], volumes: [{name: v, hostPath: {path: /var/lib/agent}}]")
		cluster = append(cluster, zonalNode(name, zone, 8), st.AttachLimit(name, 20), fixture.OwnedBy("DaemonSet", "logs", agent),
			meshed(st.Pod("web", i, name, "cpu=500m", st.Spread(st.Zone, "web", ""))), meshed(st.Pod("api", i, name, "cpu=500m", "")))
		if i < 3 {
			broker := fixture.OwnedBy("StatefulSet", "kafka", meshed(st.Pod("kafka", i, name, "cpu=2", st.Affinity("podAntiAffinity", st.Host, "kafka"))))
			cluster = append(append(cluster, st.Volume(broker, st.Zone, zone, corev1.ReadWriteOnce)...), broker)
		}
	}
	return cluster
}

func TestAWellRunClusterGetsYeses(t *testing.T) {
	cluster := wellRunCluster()
	checkVerdicts(t, map[string]verdictCase{
		"each zone's loss": {cluster: cluster, args: "simulate lose --each zone", says: "Yes:...StatefulSet kafka shop 2 of 3 remain holds"},
		"each node's loss": {cluster: cluster, args: "simulate lose --each node", says: "Yes:"},
		"what stays down is in the first line": {
			cluster: cluster, args: "simulate lose --nodes " + st.Zone + "=zone-1", finding: "pinned_by_volume",
			says: "Yes: losing 2 nodes moves 2 of 5 pods at once, with 1 pod down for want of a volume and 2 pods down until the lost nodes are deleted.",
		},
		"each drain":           {cluster: cluster, args: "simulate drain --each node --delete-emptydir-data", says: "Yes:"},
		"the guide's own gate": {cluster: cluster, args: "simulate drain n0 --ignore-daemonsets --delete-emptydir-data", says: "Yes:"},
	})
}
