package main

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestShrinkKeepsWhatTheClusterCouldLose(t *testing.T) {
	threeZones, onlyAgents := st.OnePodEach(3, "cpu=1", ""), objects()
	for i := range 3 {
		node := fmt.Sprint("n", i)
		onlyAgents = append(onlyAgents, fixture.Node(node, "", "cpu=4 memory=16Gi pods=110", ""),
			fixture.OwnedBy("DaemonSet", "agent", st.Pod("agent", i, node, "cpu=100m", "")))
	}
	// Its Ready condition alone says that it is down, and the pod could go nowhere else.
	down := st.Node("down", "general", "z0", 4)
	down.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
	finished := st.Pod("crunch", 0, "n0", "cpu=1", "")
	finished.Status.Phase = corev1.PodFailed
	advice := tempFile(t, "advice.json", `{"workloads": [{"namespace": "shop", "kind": "ReplicaSet", "name": "crunch",
		"containers": [{"name": "app", "cpu": {"requested": 1, "recommended": 2}}]}]}`)
	const prices = "prices: {currency: EUR, default: {perHour: 0.1}}"
	checkVerdicts(t, map[string]verdictCase{
		"replicas stay in two zones": {cluster: threeZones, config: prices, args: "simulate shrink",
			says: "1 of 3 nodes can go...any one zone or node...With --survive none, 2 could go...73.00 EUR a month...two-zone rule"},
		"the tightest packing": {cluster: threeZones, args: "simulate shrink --survive none", says: "2 of 3 nodes can go"},
		"only DaemonSets":      {cluster: onlyAgents, args: "simulate shrink", says: "1 of 3 nodes can go...one loss from"},
		"never all":            {cluster: onlyAgents, args: "simulate shrink --survive none", says: "2 of 3 nodes can go...the last node"},
		"a node that is not Ready": {cluster: append(st.OnePodEach(1, "cpu=1", ""), kube.Object(down)), args: "simulate shrink",
			finding: "node_not_ready", says: "1 of 2 nodes can go...down (NotReady)...no other node"},
		"advice for pods that have finished": {cluster: append(onlyAgents[:1:1], finished), args: "simulate shrink --requests " + advice,
			says: "No node can go...match no running pod"},
	})
}

func TestMachinesCallsBestOnlyWhatIsKnownToRunThePods(t *testing.T) {
	node := func(name, labels, more string) kube.Object {
		return fixture.Node(name, "kubernetes.io/arch=amd64 node.kubernetes.io/instance-type=old "+labels,
			"cpu=4 memory=16Gi pods=110 "+more, "")
	}
	pool := objects(node("a", "", ""), node("b", "", ""), st.Pod("web", 0, "a", "cpu=500m", ""))
	mig := objects(node("a", "", "nvidia.com/mig-1g.5gb=7"), st.Pod("infer", 0, "a", "cpu=1 nvidia.com/mig-1g.5gb=1", ""))
	gpu := objects(node("a", "", "nvidia.com/gpu=2"), st.Pod("infer", 0, "a", "cpu=1 nvidia.com/gpu=1", ""))
	const family = "karpenter.k8s.aws/instance-family"
	selective := objects(node("a", family+"=m5", ""), st.Pod("web", 0, "a", "cpu=1", "nodeSelector: {"+family+": m5}"))
	spot := objects(node("a", "karpenter.sh/capacity-type=spot", ""), node("b", "", ""), st.Pod("web", 0, "a", "cpu=1", ""))
	list := func(rows string) string { return "simulate machines --machines " + tempFile(t, "types.csv", rows) }
	noArch := list("type,cpu,memory_gib,price\nt4g.large,2,8,0.0672\nm5.large,2,8,0.096\n")
	const small = "simulate machines --size type=small,arch=amd64,cpu=2,memory=8Gi,price=0.1"
	checkVerdicts(t, map[string]verdictCase{
		"replicas stay in two zones": {cluster: st.OnePodEach(3, "cpu=1", ""), config: "prices: {default: {perHour: 0.1}}",
			args: "simulate machines", says: "is 2 × 4x16Gi...With --survive none it is 1 × 4x16Gi...73.00 a month"},
		"no architecture is given": {cluster: pool, args: noArch, code: 3, finding: "unproven_type",
			says: "may be 2 × old...architecture of t4g.large and m5.large...Not known to run the pods"},
		"and that is accepted": {cluster: pool, args: noArch + " --accept unproven_type", says: "is 2 × t4g.large"},
		"a vendor's words for x86": {cluster: pool, says: "is 2 × m6a.xlarge...c6i.xlarge...Not known to run the pods...m6i.2xlarge",
			args: list("type,cpu,memory_gib,Architecture,price\nm6i.2xlarge,8,32,64-bit,0.384\n" +
				"c6i.xlarge,4,8,\"i386, x86_64\",0.17\nm6a.xlarge,4,16,AMD,0.1\nm7i.xlarge,4,16,Intel,0.1\n")},
		"a size with no name is like the pool's": {cluster: pool, args: "simulate machines --size cpu=2,memory=8Gi,price=0.1", says: "is 2 × 2x8Gi"},
		"no GPU holds no MIG slice": {cluster: mig, args: small + ",gpus=0",
			says: "is 1 × old...Cannot hold the pods...small: shop/infer-0 needs nvidia.com/mig-1g.5gb 1"},
		"not every GPU has slices":      {cluster: mig, args: small + ",gpus=2", code: 3, finding: "unproven_type", says: "may be 1 × old...14 mig-1g.5gb"},
		"a whole GPU is a GPU":          {cluster: gpu, args: small + ",gpus=1", says: "is 1 × small"},
		"a label of the machine":        {cluster: selective, args: small, code: 3, finding: "unproven_type", says: family},
		"a pod that fills today's type": {cluster: st.OnePodEach(1, "cpu=3900m", ""), args: "simulate machines", says: "is 1 × 4x16Gi"},
		"a list does not price a spot node": {cluster: spot, args: list("type,cpu,memory_gib,price\nold,4,16,0.2\n"),
			says: "is 2 × old. Today it has 2 nodes. Each...1 spot node"},
		"the configuration does": {cluster: spot, args: list("type,cpu,memory_gib,price\nold,4,16,0.2\n"),
			config: "prices: {instanceTypes: {old: {perHour: 0.5, spotPerHour: 0.05}}}", says: "is 2 × old, at 182.50 a month...Today it has 2 nodes, at 182.50"},
	})
}
