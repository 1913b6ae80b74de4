package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const poolsWithAQuota = `version: 1
resourcePools:
- {name: shared, default: true, classes: [{name: a, cpu: 1, memory: 1Gi}]}
- {name: "2026", namespace: "true", quota: {cpu: 2.5, memory: 10G, gpu: 0}, classes: [{name: a, cpu: 1, memory: 1Gi}]}
`

func TestQuotasPrintsAClassThatEvictsNoOneAndAQuotaScopedToIt(t *testing.T) {
	got := runProgram(t, "", "quotas --config.file "+tempFile(t, "config.yaml", poolsWithAQuota)).ok(t)
	want := `apiVersion: scheduling.k8s.io/v1
description: Pods that name this class count against the quota of the resource pool 2026.
kind: PriorityClass
metadata:
  labels:
    capacity-exporter/resource-pool: "2026"
  name: resource-pool-2026
preemptionPolicy: Never
value: 0
---
apiVersion: v1
kind: ResourceQuota
metadata:
  labels:
    capacity-exporter/resource-pool: "2026"
  name: resource-pool-2026
  namespace: "true"
spec:
  hard:
    requests.cpu: 2500m
    requests.memory: 10G
    requests.nvidia.com/gpu: "0"
  scopeSelector:
    matchExpressions:
    - operator: In
      scopeName: PriorityClass
      values:
      - resource-pool-2026
`
	if diff := cmp.Diff(strings.Fields(want), strings.Fields(got)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestQuotasSaysWhyItPrintsNothing(t *testing.T) {
	for _, c := range []struct {
		args, cause string
		code        int
	}{
		{"", "quotas needs the resource pools of a --config.file", exitBadInput},
		{"--config.file " + tempFile(t, "bad.yaml", strings.Replace(poolsWithAQuota, "10G", "10GB", 1)), "bad.yaml: line 4: resourcePools[1].quota.memory", exitBadInput},
		{"--config.file " + tempFile(t, "none.yaml", "version: 1"), "none.yaml: no resource pool has a quota", 0},
	} {
		if got := runProgram(t, "", "quotas "+c.args); got.code != c.code || got.stdout != "" || !strings.Contains(got.stderr, c.cause) {
			t.Errorf("%q: got %+v, want %q", c.args, got, c.cause)
		}
	}
}
