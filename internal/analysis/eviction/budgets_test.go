package eviction_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
)

func budget(spec, more string) *policyv1.PodDisruptionBudget {
	b := st.Fill(&policyv1.PodDisruptionBudget{}, "metadata: {namespace: shop, name: web}, spec: {selector: {matchLabels: {app: web}}, "+spec+"}")
	return st.Fill(b, more)
}

func unready(pod *corev1.Pod) *corev1.Pod {
	pod.Status.Conditions[0].Status = corev1.ConditionFalse
	return pod
}

func TestWhatABudgetDoesToAnEviction(t *testing.T) {
	const ofOperator = "metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: db}]}"
	elsewhere, evicted := st.Pod("web", 1, "b", "cpu=1", ""), web(2, "")
	evicted.Status = corev1.PodStatus{Phase: corev1.PodFailed}
	status := func(healthy, desired, expected int) string {
		return fmt.Sprintf("status: {currentHealthy: %d, desiredHealthy: %d, expectedPods: %d}", healthy, desired, expected)
	}
	for name, c := range map[string]struct {
		objects
		want eviction.BudgetCause
	}{
		"one to spare":                       {objects{web(0, ""), elsewhere, budget("minAvailable: 1", "")}, ""},
		"none to spare":                      {objects{web(0, ""), budget("minAvailable: 1", "")}, eviction.AllowsNone},
		"an operator's pod":                  {objects{ownedBy("Cluster", web(0, "")), budget("minAvailable: 1", "")}, eviction.OperatorMayLift},
		"an operator's budget":               {objects{web(0, ""), budget("minAvailable: 1", ofOperator)}, eviction.OperatorMayLift},
		"but not for a pod that is down":     {objects{unready(web(0, "")), budget("minAvailable: 1", ofOperator)}, eviction.AllowsNone},
		"another may yet turn Ready":         {objects{web(0, ""), unready(elsewhere.DeepCopy()), budget("minAvailable: 1", status(1, 1, 2))}, eviction.Unhealthy},
		"one that has finished never will":   {objects{web(0, ""), evicted, budget("minAvailable: 1", status(1, 1, 2))}, eviction.AllowsNone},
		"it wants none, and none is Ready":   {objects{unready(web(0, "")), budget("minAvailable: 0", status(0, 0, 1))}, eviction.HoldsUnready},
		"unless it always lets such pods go": {objects{unready(web(0, "")), budget("minAvailable: 0, unhealthyPodEvictionPolicy: AlwaysAllow", status(0, 0, 1))}, ""},
	} {
		rules, view := rulesOf(t, c.objects)
		var got eviction.BudgetCause
		blocking, _ := rules.Budgets.Check(view.Pods["a"], nil)
		for _, b := range blocking {
			got += b.Cause
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
