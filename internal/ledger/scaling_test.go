package ledger

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// scalingOfPools takes each node as "NAME CORES LABEL...". It gives each pool as "NAME AUTOSCALED +ADDABLE CORES".
func scalingOfPools(t *testing.T, rules Rules, nodes []string, pools []*kube.NodePool, groups ...fixture.NodeGroup) string {
	t.Helper()
	l := New(rules)
	for _, node := range nodes {
		words := strings.Fields(node)
		capacity := "memory=16Gi pods=110 cpu=" + words[1]
		l.PutNode(ShrinkNode(fixture.Node(words[0], strings.Join(words[2:], " "), capacity, "cpu=1")))
	}
	status, err := kube.ParseAutoscalerStatus(kube.ClusterAutoscaler.Trim(fixture.AutoscalerStatus(groups...)).(*corev1.ConfigMap))
	if err != nil {
		t.Fatal(err)
	}
	l.SetAutoscalers(pools, status, false)
	var described []string
	for _, pool := range l.Books(everything).Pools {
		text := pool.Name + " " + pool.Autoscaled.String()
		if s := pool.Scaling; s != nil {
			cores, isLimited := s.Ceilings[amount.CPU]
			text += fmt.Sprintf(" +%s %s", s.Addable.Human(NodeCount), amount.Optional{Value: cores, Known: isLimited}.Human(amount.CPU))
		}
		described = append(described, text)
	}
	return strings.Join(described, "; ")
}

func TestANodeGroupIsMatchedByEachProvidersFormOfName(t *testing.T) {
	const (
		uuid = "-5ac7d9f2-1b3c-4e5f-8a9b-0c1d2e3f4a5b"
		gce  = "https://www.googleapis.com/compute/v1/projects/shop/zones/europe-west1-"
		gke  = " 4 cloud.google.com/gke-nodepool="
		eks  = " 4 eks.amazonaws.com/nodegroup="
	)
	type groups = []fixture.NodeGroup
	one := func(name string) groups { return groups{{Name: name, Nodes: 1, Max: 3}} }
	for name, c := range map[string]struct {
		nodes  []string
		groups groups
		want   string
	}{
		"GKE, with a group in each zone, one of them empty": {
			[]string{"gke-prod-web-1a2b3c4d-x7kq" + gke + "web", "gke-prod-web-9f8e7d6c-m2pz" + gke + "web"},
			groups{
				{Name: gce + "b/instanceGroups/gke-prod-web-1a2b3c4d-grp", Nodes: 1, Max: 3},
				{Name: gce + "c/instanceGroups/gke-prod-web-9f8e7d6c-grp", Nodes: 1, Max: 3},
				{Name: gce + "d/instanceGroups/gke-prod-web-00ff00ff-grp", Max: 3},
			}, "web true +7 36"},
		"GKE, with a name that is cut short": {
			[]string{"gke-prod-memory-optimise-1a2b3c4d-x7kq" + gke + "memory-optimised-a"},
			one(gce + "b/instanceGroups/gke-prod-memory-optimise-1a2b3c4d-grp"), "memory-optimised-a true +2 12"},
		"GKE, where an empty group may be another pool's": {
			[]string{"gke-prod-memory-optimise-1a2b3c4d-x7kq" + gke + "memory-optimised-a"},
			append(one(gce+"b/instanceGroups/gke-prod-memory-optimise-1a2b3c4d-grp"),
				fixture.NodeGroup{Name: gce + "b/instanceGroups/gke-prod-memory-optimise-00ff00ff-grp", Max: 3}),
			"memory-optimised-a unknown"},
		"GKE, with a zone that no group has": {
			[]string{"gke-prod-web-1a2b3c4d-x7kq" + gke + "web", "gke-prod-web-9f8e7d6c-m2pz" + gke + "web"},
			one(gce + "b/instanceGroups/gke-prod-web-1a2b3c4d-grp"), "web true"},
		"AKS":          {[]string{"aks-web-31415926-vmss000000 4 kubernetes.azure.com/agentpool=web"}, one("aks-web-31415926-vmss"), "web true +2 12"},
		"AKS, Windows": {[]string{"akswin000000 4 kubernetes.azure.com/agentpool=win"}, one("akswin"), "win true +2 12"},
		"AKS, empty":   {nil, groups{{Name: "aks-gpu-31415926-vmss", Max: 2}}, "gpu true +2 -"},
		"EKS, where one name begins another": {
			[]string{"ip-1" + eks + "web", "ip-2" + eks + "web-2"}, one("eks-web-2" + uuid), "web unknown; web-2 true +2 12"},
		"EKS, with two groups of one name": {
			[]string{"ip-1" + eks + "web"}, append(one("eks-web"+uuid), one("eks-web-00000000"+uuid[9:])...), "web unknown"},
		"EKS, with a name of the user's": {[]string{"ip-1" + eks + "web"}, one("terraform-web-2026"), "web unknown"},
		"eksctl": {[]string{"ip-1 4 alpha.eksctl.io/nodegroup-name=ng-1"},
			one("eksctl-prod-nodegroup-ng-1-NodeGroup-1A2B3C4D5E6F"), "ng-1 true +2 12"},
		"DigitalOcean": {[]string{"web-8x2k1 4 doks.digitalocean.com/node-pool=web doks.digitalocean.com/node-pool-id=" + uuid[1:]},
			one(uuid[1:]), "web true +2 12"},
		"Hetzner":     {[]string{"web-1 4 hcloud/node-group=web"}, one("web"), "web true +2 12"},
		"kOps":        {[]string{"i-0a 4 kops.k8s.io/instancegroup=nodes-a"}, one("nodes-a.prod.example.com"), "nodes-a true +2 12"},
		"Cluster API": {[]string{"prod-md-0-7d9f8-x7kqz 4"}, one("MachineDeployment/default/prod-md-0"), "unpooled true +2 12"},
		"OpenShift": {[]string{"prod-x2-worker-a-x7kqz.c.shop.internal 4"},
			one("MachineSet/openshift-machine-api/prod-x2-worker-a"), "unpooled true +2 12"},
		"Cluster API, with more such names than nodes": {
			[]string{"prod-md-0-7d9f8-x7kqz 4", "prod-md-0-gpu-x7kqz 4"}, one("MachineDeployment/default/prod-md-0"), "unpooled false"},
		"a group at its maximum": {[]string{"ip-1" + eks + "web"}, groups{{Name: "eks-web" + uuid, Nodes: 1, Max: 1}}, "web true +0 4"},
		"nodes on their way":     {[]string{"ip-1" + eks + "web"}, groups{{Name: "eks-web" + uuid, Nodes: 2, Max: 3}}, "web true +1 12"},
		"backoff": {[]string{"ip-1" + eks + "web"},
			groups{{Name: "eks-web" + uuid, Nodes: 1, Max: 3, Backoff: "QUOTA_EXCEEDED"}}, "web true +0 12"},
	} {
		equal(t, name, scalingOfPools(t, Rules{}, c.nodes, nil, c.groups...), c.want)
	}
}

func TestANodePoolAddsWholeNodesOfCapacity(t *testing.T) {
	nodes := []string{"a 8 karpenter.sh/nodepool=p", "b 16 karpenter.sh/nodepool=p"}
	for content, want := range map[string]string{
		"spec: {limits: {cpu: 100}}":                                   "p true +9 100",
		"spec: {limits: {cpu: 31}}":                                    "p true +0 31",
		"spec: {limits: {cpu: 8}}":                                     "p true +0 8",
		"spec: {limits: {cpu: 100, memory: 70Gi}}":                     "p true +2 100",
		"spec: {limits: {nodes: 5}}":                                   "p true +3 72",
		"spec: {limits: {nvidia.com/gpu: 0}}":                          "p true +- -",
		"spec: {}":                                                     "p true +- -",
		"spec: {replicas: 2}":                                          "p false",
		"{spec: {limits: {cpu: 100}}, status: {resources: {cpu: 92}}}": "p true +1 100",
		"{spec: {limits: {cpu: 100}}, status: {conditions: [{type: Ready, status: 'False'}]}}": "p true +0 100",
	} {
		equal(t, content, scalingOfPools(t, Rules{}, nodes, []*kube.NodePool{fixture.NodePool("p", content)}), want)
	}
	empty := []*kube.NodePool{fixture.NodePool("new", "spec: {limits: {cpu: 100}}"), fixture.NodePool("off", "spec: {limits: {cpu: 0}}")}
	equal(t, "pools with no node", scalingOfPools(t, Rules{}, nodes, empty), "new true +- 100; off true +0 0; p true")
}

func TestTheConfigurationWins(t *testing.T) {
	nodes := []string{"a 4 karpenter.sh/nodepool=p", "b 4 hcloud/node-group=q", "c 4"}
	pools, group := []*kube.NodePool{fixture.NodePool("p", "spec: {limits: {cpu: 100}}")}, fixture.NodeGroup{Name: "q", Nodes: 1, Max: 9}
	for want, rules := range map[string]PoolRules{
		"p true +1 8; q true +1 8; unpooled true +1 8": {MaxNodes: new(2)},
		"p false; q false; unpooled false":             {Autoscaled: new(false)},
		"p true +24 100; q true +8 36; unpooled false": {MinNodes: new(1)},
	} {
		all := Rules{Pools: map[string]PoolRules{"p": rules, "q": rules, Unpooled: rules}}
		equal(t, "pools", scalingOfPools(t, all, nodes, pools, group), want)
	}
}

func TestAPoolThatHasPartOfAGroupHasNoCeiling(t *testing.T) {
	nodes := []string{"a 4 karpenter.sh/nodepool=p team=x", "b 4 karpenter.sh/nodepool=p team=y"}
	pools := []*kube.NodePool{fixture.NodePool("p", "spec: {limits: {cpu: 100}}")}
	equal(t, "pools", scalingOfPools(t, Rules{PoolLabels: []string{"team"}}, nodes, pools), "x true; y true")
}
