package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

type clusterObjects []kube.Object

func (o clusterObjects) and(more ...kube.Object) clusterObjects { return slices.Concat(o, more) }

// busyNode has 4 cores, of which a DaemonSet takes 200m and the Deployment w all but 800m.
func busyNode(name, zone, labels string) clusterObjects {
	labels += " kubernetes.io/hostname=" + name + " topology.kubernetes.io/zone=" + zone
	node := fixture.Node(name, "node.kubernetes.io/instance-type=m.xlarge kubernetes.io/arch=amd64 "+labels, "cpu=4 memory=16Gi pods=110", "")
	return clusterObjects{
		node, fixture.OwnedBy("DaemonSet", "agent", fixture.Pod("kube-system/agent-"+name, name, "cpu=200m", "")),
		fixture.OwnedBy("ReplicaSet", "w", fixture.Pod("default/w-"+name, name, "cpu=3", "")),
	}
}

// ofKarpenter is two such nodes, and their NodePool.
func ofKarpenter(content string) clusterObjects {
	const labels = "karpenter.sh/nodepool=main karpenter.sh/capacity-type=on-demand karpenter.k8s.aws/instance-cpu=4"
	return busyNode("a", "zone-a", labels).and(busyNode("b", "zone-b", labels)...).and(fixture.NodePool("main", content))
}

func requiring(limits, requirements string) string {
	return "spec: {limits: {" + limits + "}, template: {spec: {requirements: [" + requirements + "]}}}"
}

// inAGroup is two such nodes in one of cluster-autoscaler's groups, which spans their zones.
func inAGroup(group fixture.NodeGroup, others ...fixture.NodeGroup) clusterObjects {
	group.Name, group.Nodes = "main", 2
	return busyNode("a", "zone-a", "hcloud/node-group=main").and(busyNode("b", "zone-b", "hcloud/node-group=main")...).
		and(fixture.AutoscalerStatus(append(others, group)...))
}

// inZonalGroups is the same on GKE, where each zone has its own maximum.
func inZonalGroups(mostInA, mostInB int) clusterObjects {
	const pool, url = "cloud.google.com/gke-nodepool=main", "https://example.com/zones/zone-%s/instanceGroups/gke-c-main-%s-grp"
	return busyNode("gke-c-main-0000000a-x", "zone-a", pool).and(busyNode("gke-c-main-0000000b-x", "zone-b", pool)...).and(
		fixture.AutoscalerStatus(
			fixture.NodeGroup{Name: fmt.Sprintf(url, "a", "0000000a"), Nodes: 1, Max: mostInA},
			fixture.NodeGroup{Name: fmt.Sprintf(url, "b", "0000000b"), Nodes: 1, Max: mostInB}))
}

func replicasOf(name string, count int, cpu, spec string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: c, image: i, resources: {requests: {cpu: %[3]q}}}], %[4]s}}}}
`, name, count, cpu, spec)
}

type autoscalerCase struct {
	cluster clusterObjects
	// args is a command, or else a manifest for fit.
	args    string
	exit    int
	phrases string
}

func (c autoscalerCase) check(t *testing.T, config string) {
	t.Helper()
	args := c.args
	if strings.HasPrefix(args, "---") {
		args = "fit -f " + tempFile(t, "manifest.yaml", args)
	}
	config = tempFile(t, "config.yaml", "version: 1\n"+config)
	got := runProgram(t, wholeDumpOf(t, c.cluster...), args+" --from-file - --config.file "+config)
	if got.code != c.exit {
		t.Errorf("exit %d, want %d:\n%s%s", got.code, c.exit, got.stdout, got.stderr)
	}
	wantPhrases(t, strings.Join(strings.Fields(got.stdout), " "), strings.Split(c.phrases, "|")...)
}

func TestAnswersOnAnAutoscaledPool(t *testing.T) {
	const (
		oneType   = "{key: node.kubernetes.io/instance-type, operator: In, values: [m.xlarge]}"
		upTo8     = "{key: karpenter.k8s.aws/instance-cpu, operator: In, values: ['4', '8']}"
		teams     = "{key: team, operator: In, values: [data, web]}"
		tainted   = "spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}"
		notReady  = "status: {conditions: [{type: Ready, status: 'False'}]}"
		unseen    = "only on a machine type, or in a zone, that none"
		threeCore = "fit --cpu 3"
	)
	roomy, full := ofKarpenter(requiring("cpu: 100", "")), ofKarpenter(requiring("cpu: 8", ""))
	apart, spread := simulatetest.Affinity("podAntiAffinity", corev1.LabelHostname, "x"), simulatetest.Spread(corev1.LabelTopologyZone, "x", "")
	selecting := func(selector string) string { return replicasOf("x", 1, "3", "nodeSelector: {"+selector+"}") }
	waiting := func(name, cpu, pool string) kube.Object {
		pod := fixture.OwnedBy("ReplicaSet", name, fixture.Pod("default/"+name+"-1", "", "cpu="+cpu, ""))
		pod.Spec.NodeSelector = map[string]string{kube.NodePoolLabel: pool}
		return pod
	}
	large := fixture.Node("big", "hcloud/node-group=other node.kubernetes.io/instance-type=m.4xlarge topology.kubernetes.io/zone=zone-a",
		"cpu=16 memory=64Gi pods=110", "")
	large.Spec.Taints = []corev1.Taint{{Key: "other", Effect: corev1.TaintEffectNoSchedule}}
	small := ofKarpenter("spec: {}")
	small[2].(*corev1.Pod).Spec.Containers[0].Resources.Requests = fixture.Resources("cpu=800m")
	twoZones := ofKarpenter(requiring("", "{key: topology.kubernetes.io/zone, operator: In, values: [zone-a, zone-b]}"))
	inZoneC := fixture.NodePool("other", `spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}],
  requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-c]}]}}}`)
	balloon := ofKarpenter(requiring("cpu: 12", oneType))
	balloon[2].(*corev1.Pod).Spec.Priority = new(int32(-1))

	for name, c := range map[string]autoscalerCase{
		"under the limit":                 {roomy, threeCore + " --replicas 3", 0, "Yes, with 3 new nodes.|like a (m.xlarge) in the pool main"},
		"in JSON":                         {roomy, threeCore + " -o json", 0, `"scaleUp": [ { "pool": "main", "count": 1`},
		"today's nodes alone":             {roomy, threeCore + " --no-scale-up", 1, "No: room for 0"},
		"no limit":                        {ofKarpenter("spec: {}"), threeCore + " --replicas 500", 0, "Yes, with 500 new nodes."},
		"at the limit":                    {full, threeCore, 1, "8 of 8 cores. Raise limits.cpu of the NodePool main to 12."},
		"the limit will be raised":        {full, threeCore + " --accept at_ceiling", 0, "Accepted: at_ceiling"},
		"exactly up to the limit":         {ofKarpenter(requiring("cpu: 16", oneType)), threeCore + " --replicas 2", 0, "2 new nodes"},
		"no whole node is left":           {ofKarpenter(requiring("cpu: 19", oneType)), threeCore + " --replicas 3", 1, "to 20."},
		"a limit on memory":               {ofKarpenter(requiring("memory: 40Gi", oneType)), threeCore, 1, "limits.memory of the NodePool main to 48Gi"},
		"a limit on nodes":                {ofKarpenter(requiring("nodes: 3", "")), replicasOf("x", 2, "1", apart), 3, "limits.nodes of the NodePool main to 4"},
		"a limit on nodes that is spent":  {ofKarpenter(requiring("nodes: 2", "")), replicasOf("x", 2, "1", apart), 1, "limits.nodes of the NodePool main to 4"},
		"a smaller type may fit":          {ofKarpenter(requiring("cpu: 10", "")), "fit --cpu 1", 3, unseen},
		"no smaller type is allowed":      {ofKarpenter(requiring("cpu: 10", upTo8)), "fit --cpu 1", 1, "to 12."},
		"2,000 cores":                     {roomy, "fit --cpu 2 --replicas 1000", 1, "8 of 100 cores"},
		"too many together":               {ofKarpenter(requiring("cpu: 12", "")), replicasOf("x", 1, "3", "") + replicasOf("z", 1, "3", ""), 1, "to 16."},
		"the DaemonSet leaves too little": {ofKarpenter(requiring("", oneType)), "fit --cpu 3900m", 1, "No:"},
		"a larger type may fit":           {roomy, "fit --cpu 6", 3, unseen},
		"another pool has a larger type":  {roomy.and(large), "fit --cpu 6", 0, "1 new node like big (m.4xlarge) in the pool main"},
		"the cheaper of two types":        {roomy.and(large), threeCore, 0, "1 new node like a"},
		"no larger type is allowed":       {ofKarpenter(requiring("", upTo8)), "fit --cpu 8", 1, "No:"},
		"a GPU may be had":                {roomy, "fit --resource nvidia.com/gpu=1", 3, unseen},
		"a misspelt device":               {roomy, "fit --resource nvidia.com/gpus=1", 1, "No:"},
		"no category has a GPU": {ofKarpenter(requiring("", "{key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m]}")),
			"fit --resource nvidia.com/gpu=1", 1, "No:"},
		"a taint":                    {ofKarpenter(tainted), threeCore, 1, "No:"},
		"a tolerated taint":          {ofKarpenter(tainted), threeCore + " --toleration gpu", 0, "1 new node"},
		"a label that the pool sets": {ofKarpenter(requiring("", teams)), selecting("team: web"), 0, "1 new node"},
		"a misspelt label":           {ofKarpenter(requiring("", teams)), selecting("taem: web"), 1, "No:"},
		"a misspelt value":           {ofKarpenter(requiring("", teams)), selecting("team: wbe"), 1, "No:"},
		"spot":                       {roomy, selecting("karpenter.sh/capacity-type: spot"), 0, "1 new node"},
		"a misspelt capacity type":   {roomy, selecting("karpenter.sh/capacity-type: ondemand"), 1, "No:"},
		"another architecture":       {roomy, selecting("kubernetes.io/arch: arm64"), 3, unseen},
		"a zone":                     {roomy, selecting("topology.kubernetes.io/zone: zone-b"), 0, "in the pool main, in zone-b"},
		"a zone with no node":        {roomy, selecting("topology.kubernetes.io/zone: zone-c"), 3, unseen},
		"a zone that the pool names": {ofKarpenter(requiring("", "{key: topology.kubernetes.io/zone, operator: In, values: [zone-c]}")), selecting("topology.kubernetes.io/zone: zone-c"), 0, "in zone-c"},
		"spread over the zones":      {roomy, replicasOf("x", 2, "3", spread), 0, "in zone-a|in zone-b"},
		"spread, where another pool has a third zone": {twoZones.and(inZoneC), replicasOf("x", 3, "3", spread), 3, "zones of every NodePool"},
		"one pod for each zone of its own":            {twoZones.and(inZoneC), replicasOf("x", 2, "3", spread), 0, "2 new nodes"},
		"spread, with no other pool":                  {twoZones, replicasOf("x", 3, "3", spread), 0, "3 new nodes"},
		"not Ready":                                   {ofKarpenter(notReady), threeCore, 3, "cannot add nodes now (NotReady)"},
		"a static pool":                               {ofKarpenter("spec: {replicas: 2}"), threeCore, 1, "No:"},
		"nodes on their way":                          {ofKarpenter("{spec: {limits: {cpu: 12}}, status: {resources: {cpu: 12}}}"), threeCore, 3, "is adding nodes now"},
		"a NodePool that is missing":                  {roomy[:6], threeCore, 3, "Its limits were not read."},
		"a placeholder makes way":                     {balloon, threeCore + " --replicas 3", 1, "may add too few"},
		"a pool with no node yet":                     {full.and(fixture.NodePool("spot", requiring("cpu: 100", "")), waiting("etl", "1", "spot")), "fit --pending", 0, "Yes, with 1 new node.|in the pool spot"},
		"waiting pods share a limit":                  {ofKarpenter(requiring("cpu: 12", oneType)).and(waiting("p", "3", "main"), waiting("q", "3", "main")), "fit --pending", 1, "to 16."},
		"the heavier pool goes first":                 {roomy.and(fixture.NodePool("first", "spec: {weight: 9}")), threeCore, 0, "in the pool first"},
		"the next pool takes the rest": {roomy.and(fixture.NodePool("first", "spec: {weight: 9, limits: {cpu: 4}}")), threeCore + " --replicas 3", 0,
			"1 new node like a (m.xlarge) in the pool first|2 new nodes like a (m.xlarge) in the pool main"},

		"a drain":                         {roomy, "simulate drain a", 0, "Yes, with 1 new node: draining a moves 1 pod"},
		"a drain at the limit":            {full, "simulate drain a", 1, "leaves 1 of 1 pod with no node|to 12."},
		"a waiting pod may take the room": {small.and(waiting("p", "800m", "main")), "simulate drain a", 0, "It may need 1 new node"},
		"a drain, alone":                  {roomy, "simulate drain a --no-scale-up", 1, "add 1 new node"},
		"the loss of a zone":              {roomy, "simulate lose --each zone", 0, "; 2 need new nodes"},
		"the pool's only zone": {ofKarpenter(requiring("", "{key: topology.kubernetes.io/zone, operator: In, values: [zone-a]}")),
			"simulate lose --nodes topology.kubernetes.io/zone=zone-a", 1, "No:"},

		"a node group":                  {inAGroup(fixture.NodeGroup{Max: 4}), threeCore + " --replicas 2", 0, "2 new nodes"},
		"its maximum":                   {inAGroup(fixture.NodeGroup{Max: 4}), threeCore + " --replicas 3", 1, "2 of 4 nodes. Raise the maximum size of its node group to 5."},
		"its nodes are too small":       {inAGroup(fixture.NodeGroup{Max: 4}), "fit --cpu 6", 1, "No:"},
		"the sum fits, the pods do not": {inAGroup(fixture.NodeGroup{Max: 4}), replicasOf("x", 2, "2", "") + replicasOf("z", 1, "2500m", ""), 1, "to 5."},
		"backoff":                       {inAGroup(fixture.NodeGroup{Max: 4, Backoff: "QUOTA_EXCEEDED"}), threeCore, 3, "(Backoff QUOTA_EXCEEDED)"},
		"a group that is not matched":   {inAGroup(fixture.NodeGroup{Max: 2}, fixture.NodeGroup{Name: "asg-7", Max: 3}), threeCore, 3, "node group asg-7"},
		"which the pod cannot select":   {inAGroup(fixture.NodeGroup{Max: 2}, fixture.NodeGroup{Name: "asg-7", Max: 3}), selecting("hcloud/node-group: main"), 1, "to 3."},
		"the cloud picks the zone":      {inAGroup(fixture.NodeGroup{Max: 4}), selecting("topology.kubernetes.io/zone: zone-b"), 3, "several zones"},
		"a group for each zone":         {inZonalGroups(1, 2), selecting("topology.kubernetes.io/zone: zone-b"), 0, "in zone-b"},
		"that zone's group is full":     {inZonalGroups(1, 9), selecting("topology.kubernetes.io/zone: zone-a"), 1, "main, in zone-a, may add too few"},
		"spread needs the full zone":    {inZonalGroups(1, 9), replicasOf("x", 2, "3", spread), 1, "main, in zone-a, may add too few"},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, "") })
	}
}

func TestTheConfigurationGivesLimitsAndPrices(t *testing.T) {
	const config = "nodePools: [{name: main, maxNodes: 4}]\nprices: {currency: EUR, instanceTypes: {m.xlarge: {perHour: 0.25}}}"
	for _, cluster := range []clusterObjects{ofKarpenter(requiring("cpu: 8", "")), inAGroup(fixture.NodeGroup{Max: 2}), inAGroup(fixture.NodeGroup{})[:6]} {
		autoscalerCase{cluster, "fit --cpu 3 --replicas 2", 0, "2 new nodes|for 365.00 EUR a month"}.check(t, config)
	}
	autoscalerCase{inAGroup(fixture.NodeGroup{Max: 9}), "fit --cpu 3 --replicas 3", 1, "Raise maxNodes in the configuration|to 5."}.check(t, config)
}

func TestShrinkHeedsTheAutoscaler(t *testing.T) {
	// It is a Tuesday.
	now := time.Date(2026, time.December, 1, 12, 0, 0, 0, time.UTC)
	// light leaves a pod of 500m on each node, and changes that of a.
	light := func(cluster clusterObjects, change func(*corev1.Pod)) clusterObjects {
		for _, i := range []int{2, 5} {
			pod := cluster[i].(*corev1.Pod)
			pod.Spec.Containers[0].Resources.Requests = fixture.Resources("cpu=500m")
			pod.CreationTimestamp = metav1.NewTime(now.Add(-time.Hour))
		}
		if change != nil {
			change(cluster[2].(*corev1.Pod))
		}
		return cluster.and(kube.NewSnapshotHeader(now))
	}
	annotated := func(key, value string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) { pod.Annotations = map[string]string{key: value} }
	}
	disrupting := func(settings string) clusterObjects {
		return light(ofKarpenter("spec: {disruption: {"+settings+"}}"), nil)
	}
	group := func(change func(*corev1.Pod)) clusterObjects {
		return light(inAGroup(fixture.NodeGroup{Max: 4}), change)
	}
	karpenter := func(change func(*corev1.Pod)) clusterObjects { return light(ofKarpenter("spec: {}"), change) }
	// Two nodes leave no room for a loss, which is not what these cases are about.
	const all, one = "simulate shrink --survive none", "simulate shrink --survive none a"
	for name, c := range map[string]autoscalerCase{
		"above the minimum":       {light(inAGroup(fixture.NodeGroup{Min: 1, Max: 4}), nil), all, 0, "1 of 2 nodes can go"},
		"at the minimum":          {light(inAGroup(fixture.NodeGroup{Min: 2, Max: 4}), nil), all, 0, "No node can go|not have fewer than 2 nodes"},
		"a budget of none":        {disrupting("budgets: [{nodes: '0'}]"), all, 0, "No node can go|allows no underutilized node to go"},
		"for another reason":      {disrupting("budgets: [{nodes: '0', reasons: [Drifted]}]"), all, 0, "1 of 2 nodes can go"},
		"a share rounds up":       {disrupting("budgets: [{nodes: 10%}]"), all, 0, "1 of 2 nodes can go"},
		"in office hours":         {disrupting("budgets: [{nodes: '0', schedule: '0 9 * * mon-fri', duration: 8h}]"), all, 0, "No node can go|which is now"},
		"outside them":            {disrupting("budgets: [{nodes: '0', schedule: '0 9 * * sat', duration: 8h}]"), all, 0, "1 of 2 nodes can go"},
		"until the pod ends":      {group(annotated(kube.SafeToEvictAnnotation, "on-completion")), one, 0, "forbids evicting default/w-a|It should stay."},
		"a duration that runs":    {karpenter(annotated(kube.DoNotDisruptAnnotation, "2h")), one, 0, "Why Karpenter has not removed a: the annotation|It should stay."},
		"a duration that ran out": {karpenter(annotated(kube.DoNotDisruptAnnotation, "30m")), one, 0, "nothing that can be seen keeps it|It can go."},
		"a value that is invalid": {karpenter(annotated(kube.DoNotDisruptAnnotation, "True")), one, 0, "It can go."},
		"the other's annotation":  {karpenter(annotated(kube.SafeToEvictAnnotation, "false")), one, 0, "removed a: nothing that can be seen"},
		"only when empty":         {disrupting("consolidationPolicy: WhenEmpty"), one, 0, "WhenEmpty, and the node runs default/w-a|It can go."},
		"never":                   {disrupting("consolidateAfter: Never"), one, 0, "consolidateAfter: Never"},
		"after a while":           {disrupting("consolidateAfter: 1h"), one, 0, "come or gone for 1h"},
		"over the threshold": {group(func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = fixture.Resources("cpu=2") }),
			one, 0, "Why cluster-autoscaler has not removed a: 55% of its cpu is requested|It can go."},
		"at the threshold": {group(func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = fixture.Resources("cpu=1800m") }),
			one, 0, "unneeded for 10 minutes"},
		"a system pod":  {group(func(pod *corev1.Pod) { pod.Namespace = "kube-system" }), one + " -o json", 0, `"reason": "holds_system_pod"`},
		"no autoscaler": {light(inAGroup(fixture.NodeGroup{})[:6], nil), one, 0, "Why a is still here: no autoscaler is known"},
		"no such node":  {group(nil), "simulate shrink z", 2, ""},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, "") })
	}
	autoscalerCase{group(nil), all, 0, "No node can go|fewer than 2 nodes"}.check(t, "nodePools: [{name: main, minNodes: 2}]")
}

func TestAnUpgradeAtTheCeilingStillNamesThePodsThatNoNewNodeTakes(t *testing.T) {
	const upgrade = "simulate upgrade --strategy in-place --accept at_ceiling"
	cluster := ofKarpenter(requiring("cpu: 8", ""))
	autoscalerCase{cluster, upgrade, 0, "Accepted: at_ceiling"}.check(t, "")

	tied := fixture.OwnedBy("ReplicaSet", "tied", fixture.Pod("default/tied-1", "b", "cpu=100m", ""))
	tied.Spec.NodeSelector = map[string]string{"licensed": "true"}
	cluster[3].GetLabels()["licensed"] = "true"
	autoscalerCase{cluster.and(tied), upgrade, 3, "ReplicaSet default/tied"}.check(t, "")
}
