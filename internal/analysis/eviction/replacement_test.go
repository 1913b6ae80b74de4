package eviction_test

import (
	"testing"

	batchv1 "k8s.io/api/batch/v1"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
)

func job(spec, status string) *batchv1.Job {
	return st.Fill(&batchv1.Job{}, "metadata: {namespace: shop, name: web}, status: {"+status+"}, "+
		"spec: {template: {spec: {containers: [{name: c}]}}, "+spec+"}")
}

func TestWhetherAPodIsReplaced(t *testing.T) {
	const never, onDisruption = "restartPolicy: Never", "onPodConditions: [{type: DisruptionTarget}]"
	bare, one, two := web(0, ""), ownedBy("Job", web(0, never)), ownedBy("Job", web(1, never))
	bare.OwnerReferences = nil
	policy := func(rules string) string { return "podFailurePolicy: {rules: [" + rules + "]}" }
	checkEvictions(t, map[string]evictionCase{
		"a ReplicaSet's":                   {objects{web(0, "")}, ""},
		"with no controller":               {objects{bare}, "too_few has_no_controller web-0"},
		"an operator's server":             {objects{ownedBy("Cluster", web(0, ""))}, ""},
		"a workflow's step":                {objects{ownedBy("Workflow", web(0, never))}, "too_few runs_once web-0"},
		"a Job with the default retries":   {objects{one, job("", "")}, ""},
		"with none":                        {objects{one, job("backoffLimit: 0", "")}, "too_few job_fails web-0"},
		"with its last":                    {objects{one, job("backoffLimit: 2", "failed: 1")}, ""},
		"with one for two pods":            {objects{one, two, job("backoffLimit: 2", "failed: 1")}, "too_few job_fails web-0 web-1"},
		"that ignores disruptions":         {objects{one, job("backoffLimit: 0, "+policy("{action: Ignore, "+onDisruption+"}"), "")}, ""},
		"that fails on them":               {objects{one, job(policy("{action: FailJob, "+onDisruption+"}"), "")}, "too_few job_fails web-0"},
		"that fails on an exit code":       {objects{one, job(policy("{action: FailJob, onExitCodes: {operator: In, values: [42]}}"), "")}, ""},
		"or on any but that":               {objects{one, job(policy("{action: FailJob, onExitCodes: {operator: NotIn, values: [42]}}"), "")}, "cannot_tell job_may_fail web-0"},
		"with retries for each index":      {objects{one, job("backoffLimitPerIndex: 1", "")}, ""},
		"which its index may have used up": {objects{one, job("backoffLimitPerIndex: 1", "failed: 1")}, "cannot_tell job_may_fail web-0"},
	})
}
