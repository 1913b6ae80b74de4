package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// fixedNode is in a pool that no autoscaler is known to grow.
func fixedNode(name, pool, size string) *corev1.Node {
	return fixture.Node(name, st.Host+"="+name+" eks.amazonaws.com/nodegroup="+pool, size+" pods=110", "")
}

func fourCores(name string) *corev1.Node { return fixedNode(name, "p", "cpu=4 memory=8Gi") }

func TestEveryCommandGivesOneVerdict(t *testing.T) {
	mixedPool := objects(fixedNode("c", "p", "cpu=8 memory=16Gi"), fixedNode("r", "p", "cpu=4 memory=64Gi"), st.Pod("big", 0, "r", "cpu=1 memory=40Gi", ""))
	sameCPU := objects(fourCores("a"), fixedNode("b", "p", "cpu=4 memory=32Gi"), st.Pod("big", 0, "b", "cpu=1 memory=20Gi", ""))
	db := fourCores("db")
	db.Labels["role"] = "db"
	priorities := objects(fourCores("a"), fourCores("b"), st.Pod("low", 0, "a", "cpu=3", "priority: 0"),
		st.Pod("high", 0, "b", "cpu=3", "priority: 1000, priorityClassName: high"),
		st.Fill(&schedulingv1.PriorityClass{}, "metadata: {name: high}, value: 1000"))
	roomy := objects(fourCores("a"), fourCores("b"), st.Pod("web", 0, "a", "cpu=1", ""))
	const autoscaled = "nodePools: [{name: p, autoscaled: true}]"

	checkVerdicts(t, map[string]verdictCase{
		"drain copies any shape of a pool": {cluster: mixedPool, config: autoscaled, args: "simulate drain r", code: 3, finding: "needs_new_nodes"},
		"and so does fit":                  {cluster: mixedPool, config: autoscaled, args: "fit --cpu 1 --memory 40Gi", code: 3, finding: "needs_new_nodes"},
		"shapes may differ in memory only": {cluster: sameCPU, args: "fit --cpu 1 --memory 20Gi", code: 1, says: "Add 1 node like b"},
		"as a drain finds":                 {cluster: sameCPU, args: "simulate drain b", code: 1, says: "add 1 new node like b"},
		"a label may equal its node's name": {
			cluster: objects(db, fixedNode("w", "q", "cpu=4 memory=8Gi"), st.Pod("pg", 0, "db", "cpu=1", "nodeSelector: {role: db}")),
			args:    "simulate drain db", code: 1, says: "add 1 new node like db",
		},
		"a drain names its victims": {cluster: priorities, args: "simulate drain b", code: 3, finding: "preempts", says: "shop/low-0"},
		"and so do new pods":        {cluster: priorities, args: "fit --cpu 3 --priority-class high", code: 3, finding: "preempts", says: "shop/low-0"},
		"a victim can be accepted":  {cluster: priorities, args: "simulate drain b --accept preempts:shop/low", finding: "preempts", says: "Accepted: preempts"},
		"placeholders are there to be pushed out": {
			cluster: objects(fourCores("a"), fourCores("b"), st.Pod("web", 0, "a", "cpu=2", ""), st.Pod("pause", 0, "b", "cpu=3", "priority: -1")),
			args:    "simulate drain a", finding: "preempts",
		},
		"fit on a plain dump":    {cluster: roomy, isPlain: true, args: "fit --cpu 1", code: 3, finding: "unread_kind", says: "There is room"},
		"drain on a plain dump":  {cluster: roomy, isPlain: true, args: "simulate drain a", code: 3, finding: "unread_kind", says: "each finds a node"},
		"shrink on a plain dump": {cluster: slices.Concat(roomy, objects(fourCores("c"))), isPlain: true, args: "simulate shrink --max-requested 100 --pool p", code: 3, finding: "unread_kind"},
		"fit, accepted":          {cluster: roomy, isPlain: true, args: "fit --cpu 1 --accept unread_kind", finding: "unread_kind"},
		"drain, accepted in the configuration": {
			cluster: roomy, isPlain: true, config: "accept: [{code: unread_kind, reason: we have no budgets}]", args: "simulate drain a", finding: "unread_kind",
		},
		"no answer without pods":         {cluster: roomy[:2], isPlain: true, args: "simulate shrink", code: 2, says: "pods were not read"},
		"a misspelt namespace":           {cluster: roomy, args: "fit --cpu 1 -n shap", code: 2, says: "shop"},
		"a namespace that is only new":   {cluster: roomy, args: "fit --cpu 1 -n payments", says: "Yes"},
		"a misspelt code":                {cluster: roomy, args: "fit --cpu 1 --accept preemts", code: 2, says: "did you mean preempts?"},
		"a lack of room is never waived": {cluster: roomy, args: "fit --cpu 9 --accept no_room", code: 2, says: "cannot be accepted"},
	})
}

// The pod of 2 cores may take the only node with room for the pod of 3.
func TestNodesThatNoPodCanUseAffordNoYes(t *testing.T) {
	cluster := objects(fixture.Node("a", "", "cpu=8 pods=2000", ""), fixture.Node("three", "", "cpu=3 pods=2000", ""),
		fixture.Node("two", "", "cpu=2 pods=2000", ""), st.Pod("large", 0, "a", "cpu=3", ""), st.Pod("small", 0, "a", "cpu=2", ""))
	for i := range 1500 {
		cluster = append(cluster, st.Pod(fmt.Sprint("idle", i), 0, "a", "", ""))
	}
	var tainted []kube.Object
	for i := range 2000 {
		tainted = append(tainted, st.Fill(fourCores(fmt.Sprint("tainted-", i)), "spec: {taints: [{key: other, effect: NoSchedule}]}"))
	}
	checkVerdicts(t, map[string]verdictCase{
		"alone":       {cluster: cluster, args: "simulate drain a", code: 3},
		"beside them": {cluster: slices.Concat(cluster, tainted), args: "simulate drain a", code: 3},
	})
}

func TestASnapshotOfSomeNodesGivesNoFirmNo(t *testing.T) {
	dump := wholeDumpOf(t, fourCores("a"), fourCores("b"), fixedNode("c", "q", "cpu=4 memory=8Gi"),
		st.Pod("web", 0, "a", "cpu=3", ""), st.Pod("web", 1, "b", "cpu=3", ""))
	const selector = "eks.amazonaws.com/nodegroup=p"
	snapshot := runProgram(t, dump, "snapshot --from-file - -l "+selector).ok(t)
	got := runProgram(t, snapshot, "simulate drain a --from-file -")
	if got.code != 3 || !strings.Contains(got.stdout, selector) {
		t.Errorf("%+v", got)
	}
}
