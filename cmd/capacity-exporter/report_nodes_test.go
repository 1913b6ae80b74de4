package main

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func dumpOfObjects(t testing.TB, objects ...kube.Object) string {
	t.Helper()
	dump, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	if err != nil {
		t.Fatal(err)
	}
	return string(dump)
}

// wantAnswers checks the phrases of each command, both on the objects and on a snapshot of them.
func wantAnswers(t *testing.T, answers map[string][]string, objects ...kube.Object) {
	t.Helper()
	dump := dumpOfObjects(t, objects...)
	for _, input := range []string{dump, runProgram(t, dump, "snapshot --from-file -").ok(t)} {
		for args, phrases := range answers {
			wantPhrases(t, runProgram(t, input, args+" --from-file -").ok(t), phrases...)
		}
	}
}

func TestAVirtualNodeIsInNoTotal(t *testing.T) {
	for _, mark := range []struct{ labels, taint string }{
		{labels: "type=virtual-kubelet"},
		{labels: "liqo.io/type=virtual-node"},
		{labels: "node-role.kubernetes.io/virtual-node="},
		{labels: "node-role.kubernetes.io/virtual-kubelet="},
		{labels: "node.kubernetes.io/instance-type=eklet"},
		{taint: "virtual-kubelet.io/provider"},
		{taint: "eks.tke.cloud.tencent.com/eklet"},
	} {
		t.Run(mark.labels+mark.taint, func(t *testing.T) {
			virtual := fixture.Node("aci", "agentpool=main "+mark.labels, "cpu=10000 pods=5000", "")
			if mark.taint != "" {
				virtual.Spec.Taints = []corev1.Taint{{Key: mark.taint, Effect: corev1.TaintEffectNoSchedule}}
			}
			const total, caveat = "TOTAL cpu 4.000 3.600 90% 0.000 0% - - 0.400", "rows below TOTAL are not in it"
			wantAnswers(t, map[string][]string{
				"report --long":                        {"worker main", total, "aci virtual-kubelet", caveat},
				"report --long --by pool":              {"main 1", total, "virtual-kubelet 1", "cpu 10000.000 8.000 0% 0.000 0% - - -"},
				"report --long --by namespace":         {"TOTAL cpu 3.600 90%", "shop cpu 8.000 -", caveat},
				"report --long --by pod":               {"TOTAL cpu 3.600 90%", "shop burst aci", caveat},
				"report --long --pool virtual-kubelet": {"TOTAL aci"},
				"report -o json":                       {`"node": "aci"`, `"virtual": true`, `"total": { "nodes": 1,`},
				"report -o csv":                        {"worker,", ",false", "aci,", ",true"},
				"explain aci":                          {"This is a virtual node"},
				"explain aci -o json":                  {`"virtual": true`},
				"report -o prometheus": {
					`capacity_pool_allocatable{pool="main",resource="cpu",unit="core"} 4 ` +
						`capacity_pool_allocatable{pool="main",resource="pods",unit="integer"} 110 #`,
				},
			},
				virtual, fixture.Node("worker", "agentpool=main", "cpu=4 pods=110", ""),
				fixture.Pod("shop/web", "worker", "cpu=3600m", ""), fixture.Pod("shop/burst", "aci", "cpu=8", ""))
		})
	}
}

func TestAFargateNodeTakesNoOtherPod(t *testing.T) {
	pod := fixture.Pod("shop/web", "f", "cpu=200m memory=384Mi", "")
	pod.Annotations = map[string]string{"CapacityProvisioned": "0.25vCPU 0.5GB"}
	wantAnswers(t, map[string][]string{
		"report --long":     {"TOTAL cpu 2.000 0.200 10% 0.000 0% - - 1.800", "1 Fargate node", "no other pod can start there"},
		"report -o json":    {`"fargate": true`, `"fargateNodes": 1`},
		"explain f":         {"no other pod can start there", "80% of the 250m of cpu", "75% of the 512Mi of memory"},
		"explain f -o json": {`"fargate": true, "provisioned": { "cpu": 0.25, "memory": 536870912 }`},
	}, pod, fixture.Node("f", "eks.amazonaws.com/compute-type=fargate", "cpu=2 memory=2Gi pods=1", ""))
}

// Ten cores of requests would add up on three nodes of four, but no node has room for a second pod.
func TestASpareNodeRestsOnPackingAndNotOnASum(t *testing.T) {
	var objects []kube.Object
	for _, name := range []string{"a", "b", "c", "d"} {
		objects = append(objects,
			fixture.Node(name, "", "cpu=4 memory=16Gi pods=110", ""), fixture.Pod("shop/"+name, name, "cpu=2500m memory=1Gi", ""))
	}
	wantAnswers(t, map[string][]string{"report -o prometheus": {
		`capacity_pool_spare_nodes{pool="unpooled"} 0 `,
		`capacity_pool_node_loss_unplaced_pods{pool="unpooled",resource="cpu"} 1 `,
		`capacity_pool_node_loss_unplaced_pods{pool="unpooled",resource="memory"} 0 `,
	}}, objects...)
	wantPhrases(t, runProgram(t, "", "report --demo -o prometheus").ok(t), `capacity_pool_spare_nodes{pool="control-plane"} 0 `)
}

// Each node has 600m beside its static pod, so losing one leaves 1200m for the 300m that must move.
func TestStaticPodsDoNotMove(t *testing.T) {
	annotated, owned := fixture.Pod("sys/a", "a", "cpu=1400m", ""), fixture.Pod("sys/b", "b", "cpu=1400m", "")
	annotated.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "8f3a"}
	owned.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: "b", Controller: new(true)}}
	daemon := fixture.OwnedBy("DaemonSet", "agent", fixture.Pod("sys/c", "c", "cpu=1400m", ""))
	objects := []kube.Object{annotated, owned, daemon, fixture.Pod("shop/web", "a", "cpu=300m", "")}
	for _, name := range []string{"a", "b", "c"} {
		objects = append(objects, fixture.Node(name, "karpenter.sh/nodepool=p", "cpu=2 pods=3", ""))
	}
	wantAnswers(t, map[string][]string{"report -o prometheus": {
		`capacity_pool_spare_nodes{pool="p"} 2 `,
		`capacity_pool_node_loss_ratio{pool="p",resource="cpu"} 0.25 `,
		`capacity_pool_node_loss_ratio{pool="p",resource="pods"} 0.25 `,
		`capacity_pool_daemonset_requested{pool="p",resource="cpu",unit="core"} 1.4 `,
	}}, objects...)
}

func TestAClaimedDeviceIsNotCountedAgainstAllocatable(t *testing.T) {
	const gpu, class = "nvidia.com/gpu", "deviceclass.resource.kubernetes.io/fpga"
	claiming := func(id, node, requests string) *corev1.Pod {
		pod := fixture.Pod(id, node, requests, requests)
		pod.Status.ExtendedResourceClaimStatus = &corev1.PodExtendedResourceClaimStatus{
			RequestMappings: []corev1.ContainerExtendedResourceRequest{{ResourceName: gpu}},
		}
		return pod
	}
	const caveat = "ResourceClaims (DRA) supply 3 nvidia.com/gpu"
	wantAnswers(t, map[string][]string{
		// The node with a device plugin counts its pod, as the scheduler does.
		"report --long":                {"TOTAL nvidia.com/gpu 2 1 50% 1 50%", caveat},
		"report --long --by namespace": {"ml nvidia.com/gpu 4 50% 4 50%", caveat},
		"report -o json":               {`"requested": 0, "claimed": 3`},
		"explain dra":                  {"supply 1 " + class, caveat},
		"explain dra -o json":          {`"over100": []`, `"nvidia.com/gpu": 3`},
	},
		fixture.Node("dra", "", "cpu=8 pods=9", ""), claiming("ml/a", "dra", gpu+"=3 "+class+"=1"),
		fixture.Node("plugin", "", "cpu=8 pods=9 "+gpu+"=2", ""), claiming("ml/b", "plugin", gpu+"=1"))
}

func TestPoolsOfOtherProviders(t *testing.T) {
	for labels, pool := range map[string]string{
		"worker.gardener.cloud/pool=p":                                   "p",
		"k8s.scaleway.com/pool-name=p":                                   "p",
		"ibm-cloud.kubernetes.io/worker-pool-name=p":                     "p",
		"hcloud/node-group=p":                                            "p",
		"vke.vultr.com/node-pool=p":                                      "p",
		"node.exoscale.net/nodepool-id=p":                                "p",
		"yandex.cloud/node-group-id=p":                                   "p",
		"magnum.openstack.org/nodegroup=p":                               "p",
		"node-role.kubernetes.io/infra= node-role.kubernetes.io/worker=": "infra",
		"node-role.kubernetes.io/infra= node-role.kubernetes.io/master=": "control-plane",
	} {
		wantAnswers(
			t,
			map[string][]string{"report -o csv": {"n," + pool + ","}},
			fixture.Node("n", labels, "cpu=1", ""),
		)
	}
}

func TestAPoolSaysWhyItHasLessFree(t *testing.T) {
	node := func(name string) *corev1.Node { return fixture.Node(name, "agentpool=p", "cpu=1", "") }
	cordoned, down := node("b"), node("c")
	cordoned.Spec.Unschedulable, down.Status.Conditions = true, nil
	wantAnswers(t, map[string][]string{
		"report --long --by pool":  {"Pool p has 1 cordoned node and 1 node not Ready"},
		"report --by pool -o json": {`"nodes": 3, "cordonedNodes": 1, "notReadyNodes": 1`},
	}, node("a"), cordoned, down)

	if ordinary := runProgram(t, "", reportSmall+"--by pool").ok(t); strings.Contains(ordinary, "not free") {
		t.Errorf("a pool with every node open has a caveat:\n%s", ordinary)
	}
}
