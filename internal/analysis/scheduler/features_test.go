package scheduler

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

func TestNodeDeclaredFeatures(t *testing.T) {
	const (
		restartsAll = "initContainers: [{name: i, restartPolicyRules: [{action: RestartAllContainers}]}]"
		ownUsers    = "hostNetwork: true, hostUsers: false"
	)
	node := func(name, status string) kube.Object { return with(nodeWith(name, "", 4), "status: {"+status+"}") }
	declaring := func(name string) kube.Object {
		return node(name, "declaredFeatures: [RestartAllContainersOnContainerExits]")
	}
	checkFilter(t, map[string]filterCase{
		"declared":              {restartsAll, all(declaring("a")), 4, ""},
		"another is declared":   {ownUsers, all(declaring("a")), 0, LacksFeature},
		"an older kubelet":      {restartsAll, all(node("a", ""), declaring("b")), 0, LacksFeature},
		"none on 1.36":          {restartsAll, all(node("a", "nodeInfo: {kubeletVersion: v1.36.0}")), 0, LacksFeature},
		"a pod that needs none": {"hostUsers: false", all(declaring("a")), 4, ""},
	})
	old := snapshotWith(t, node("a", "nodeInfo: {kubeletVersion: v1.35.0}"))
	gaps := old.NewCycle(parsed(t, podWith("shop/web", "", "", restartsAll))).Gaps()
	if len(gaps) != 1 || gaps[0].Detail.Cause != FeaturesNotKnown {
		t.Errorf("where no node declares features, the gaps are %v", gaps)
	}
}
