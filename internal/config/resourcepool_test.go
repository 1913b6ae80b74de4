package config

import (
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/config/resourcepool"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const threeSizes = `version: 1
classes:
- {name: small, cpu: 500m, memory: 1Gi}
- {name: medium, cpu: 2, memory: 8Gi}
- {name: large, cpu: 8, memory: 32Gi, gpu: 1}
`

const teamPools = `version: 1
resourcePools:
- name: shared
  default: true
  classes: [{name: tiny, cpu: 100m, memory: 128Mi}]
- name: team
  namespace: notebooks
  users: [user-1]
  quota: {cpu: 2, memory: 10Gi, gpu: 1}
  classes:
  - name: a
    default: true
    cpu: 1
    memory: 3Gi
  - name: b
    cpu: 500m
    memory: 2Gi
`

func TestClassesOnTheirOwnMakeTheDefaultPool(t *testing.T) {
	equal(
		t,
		"pools",
		parse(t, threeSizes).ResourcePools,
		resourcepool.Pools{{Name: "default", Default: true, Public: true, Classes: []*resourcepool.Class{
			{Name: "small", Default: true, Requests: fixture.Resources("cpu=500m memory=1Gi")},
			{Name: "medium", Requests: fixture.Resources("cpu=2 memory=8Gi")},
			{Name: "large", Requests: fixture.Resources("cpu=8 memory=32Gi nvidia.com/gpu=1")},
		}}},
	)
	chosen, err := parse(
		t,
		strings.Replace(threeSizes, "medium,", "medium, default: true,", 1),
	).ResourcePools.Find(
		"default",
	)
	if err != nil || chosen.Name != "medium" {
		t.Errorf("the default class is %+v: %v", chosen, err)
	}
}

func TestWhatAPoolLeavesOut(t *testing.T) {
	pools := parse(t, teamPools).ResourcePools
	shared, team := pools[0], pools[1]
	equal(t, "public", []bool{shared.Public, team.Public}, []bool{true, false})
	equal(t, "priority classes", []string{shared.PriorityClass, team.PriorityClass}, []string{"", "resource-pool-team"})
	equal(t, "an only class is the default", shared.Classes[0].Default, true)
	only := parse(t, "version: 1\nresourcePools: [{name: only, classes: [{name: a, cpu: 1, memory: 1Gi}]}]").ResourcePools[0]
	equal(t, "an only pool is the default", only.Default && only.Public, true)
}

func TestAClassMayTakeTheWholeQuota(t *testing.T) {
	whole := strings.Replace(
		teamPools,
		"cpu: 500m\n    memory: 2Gi",
		"cpu: 1960m\n    memory: 10208Mi\n    gpu: 1",
		1,
	) + "  sidecar: {cpu: 40m, memory: 32Mi}\n"
	equal(
		t,
		"requests",
		parse(t, whole).ResourcePools[1].Classes[1].Requests,
		fixture.Resources("cpu=1960m memory=10208Mi nvidia.com/gpu=1"),
	)
}

func badResourcePools() map[string]string {
	changed := func(from, to string) string { return strings.Replace(teamPools, from, to, 1) }
	// Each of these adds line 18: to the pool team, or to its class b.
	poolWith := func(line string) string { return teamPools + "  " + line }
	classWith := func(line string) string { return teamPools + "    " + line }
	const team, b = "resourcePools[1].", "resourcePools[1].classes[1]."
	bad := map[string]string{}
	for _, c := range [][2]string{
		{changed("default: true", "default: false"), `line 3: resourcePools: exactly one pool must have "default: true", and none has`},
		{teamPools + "- {name: more, default: true, classes: [{name: a, cpu: 1, memory: 1Gi}]}", `line 3: resourcePools: exactly one pool must have "default: true", not shared and more`},
		{changed("default: true", "default: true\n  public: false"), "line 5: resourcePools[0].public: the default pool must be public"},
		{changed("default: true", "default: true\n  quota: {cpu: 1}"), "line 5: resourcePools[0].quota: the default pool must have no quota"},
		{poolWith("public: true"), "line 8: " + team + "users: a public pool is open to everyone"},
		{changed("[user-1]", `[""]`), "line 8: " + team + "users[0]: is empty"},
		{changed("[user-1]", "user-1"), "line 8: " + team + "users: must be a list"},
		{changed("name: team\n  ", ""), "line 6: " + team + "name: is missing"},
		{changed("name: team", "name: a/b"), "line 6: " + team + `name: "a/b" is not a name`},
		{changed("name: team", "name: shared"), "line 6: " + team + `name: "shared" already stands for the earlier pool "shared"`},
		{poolWith("id: shared"), "line 18: " + team + `id: "shared" already stands for the earlier pool`},
		{changed("name: team", "name: Team"), "line 6: " + team + `name: "Team" is not usable in the name of the quota's PriorityClass`},
		{poolWith("priorityClass: system-node-critical"), "line 18: " + team + "priorityClass: names that begin with system- are Kubernetes' own"},
		{poolWith("priorityClass: High"), "line 18: " + team + `priorityClass: "High" is not the name of a PriorityClass`},
		{changed("  namespace: notebooks\n", ""), "line 6: " + team + "namespace: is missing: a quota holds in one namespace"},
		{changed("notebooks", "note.books"), "line 7: " + team + `namespace: "note.books" is not a namespace`},
		{changed("{cpu: 2, memory: 10Gi, gpu: 1}", "{}"), "line 9: " + team + "quota: limits nothing"},
		{changed("{cpu: 2, memory: 10Gi, gpu: 1}", ""), "line 9: " + team + "quota: limits nothing"},
		{changed("cpu: 2,", "cpu: 0,"), "line 9: " + team + "quota.cpu: must be above 0"},
		{changed("10Gi", "10"), "line 9: " + team + `quota.memory: "10" is only 10 bytes: give a unit`},
		{changed("gpu: 1", "gpu: 0.5"), "line 9: " + team + `quota.gpu: "0.5" is not a whole number`},
		{changed("gpu: 1", "gpus: 1"), "line 9: " + team + `quota: unknown key "gpus"; the keys here are cpu, memory, gpu`},
		{poolWith("gpuResource: gpu"), "line 18: " + team + `gpuResource: "gpu" is not a device's resource name`},
		{poolWith("gpuResource: kubernetes.io/gpu"), "line 18: " + team + `gpuResource: "kubernetes.io/gpu" is not a device's resource name`},
		{poolWith("gpuResource: requests.amd.com/gpu"), "line 18: " + team + `gpuResource: "requests.amd.com/gpu" is not a device's resource name`},
		{poolWith("sidecar: {cpu: 40m}"), "line 18: " + team + "sidecar.memory: is missing: under a quota on memory"},
		{poolWith("hibernateAfter: 3600"), "line 18: " + team + `hibernateAfter: "3600" is not a duration`},
		{poolWith("deleteAfter: -1d"), "line 18: " + team + `deleteAfter: "-1d" is not a duration`},
		{teamPools + "classes: [{name: a, cpu: 1, memory: 1Gi}]", "line 18: classes: is short for one resource pool"},

		{changed("[{name: tiny, cpu: 100m, memory: 128Mi}]", "[]"), "line 5: resourcePools[0].classes: a pool needs at least one class"},
		{changed("    default: true\n", ""), "line 11: " + team + `classes: exactly one class must have "default: true", and none has`},
		{classWith("default: true"), "line 11: " + team + `classes: exactly one class must have "default: true", not a and b`},
		{changed("name: b", "name: a"), "line 15: " + b + `name: the class "a" is named twice`},
		{changed("    cpu: 500m\n", ""), "line 15: " + b + "cpu: is missing"},
		{changed("    memory: 2Gi\n", ""), "line 15: " + b + "memory: is missing"},
		{changed("500m", "0,5"), "line 16: " + b + `cpu: "0,5" is not a quantity`},
		{changed("500m", "-1"), "line 16: " + b + `cpu: "-1" is negative`},
		{changed("500m", "0.0005"), "line 16: " + b + `cpu: "0.0005" is finer than 1m`},
		{changed("500m", "1e30"), "line 16: " + b + `cpu: "1e30" is too large`},
		{changed("2Gi", "2GB"), "line 17: " + b + `memory: "2GB" is not a quantity`},
		{changed("2Gi", "512m"), "line 17: " + b + `memory: "512m" is only 1 bytes`},
		{changed("500m", "2001m"), "line 16: " + b + "cpu: one pod needs 2001m, any sidecar included, which is more than the pool's whole quota of 2"},
		{changed("2Gi", "11G"), "line 17: " + b + "memory: one pod needs 11G"},
		{classWith("gpu: 2"), "line 18: " + b + "gpu: one pod needs 2"},
		{classWith("gpu: 0.9999"), "line 18: " + b + `gpu: "0.9999" is not a whole number`},
		{poolWith("sidecar: {cpu: 1001m, memory: 1Mi}"), "line 13: " + team + "classes[0].cpu: one pod needs 2001m"},
		{classWith("defaultStorage: 1Gi\n    maxStorage: 1G"), "line 18: " + b + "defaultStorage: 1Gi is more than maxStorage, 1G"},
		{classWith("tolerations: [gpu]"), "line 18: " + b + "tolerations[0]: must be a mapping with the keys key, value, effect"},
		{classWith("tolerations: [{value: x}]"), "line 18: " + b + "tolerations[0].key: is missing"},
		{classWith("tolerations: [{key: a, value: b c}]"), "line 18: " + b + `tolerations[0].value: "b c" is not a taint's value`},
		{classWith("tolerations: [{key: a, effect: Never}]"), "line 18: " + b + `tolerations[0].effect: "Never" is not NoSchedule`},
		{classWith("nodeAffinities: [{key: a=b}]"), "line 18: " + b + `nodeAffinities[0].key: "a=b" is not a key`},
		{classWith("nodeAffinities: [{key: a, values: [b, c d]}]"), "line 18: " + b + `nodeAffinities[0].values[1]: "c d" is not a label's value`},
		{classWith("nodeAffinities: [{key: a, values: []}]"), "line 18: " + b + "nodeAffinities[0].values: is empty"},
	} {
		bad[c[0]] = c[1]
	}
	return bad
}

func TestAPoolThatBreaksARuleIsRefusedWithItsLine(t *testing.T) { wantRefusals(t, badResourcePools()) }
