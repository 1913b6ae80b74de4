package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestFitWithDevices(t *testing.T) {
	const opaque = "config: [{opaque: {driver: gpu.io, parameters: {key: SECRET}}}]"
	object := func(kind, name, fields string) string {
		return storageObject("resource.k8s.io/v1", kind, name, "", fields)
	}
	slice := func(pool, place string, generation, count int) string {
		var devices []string
		for i := range count {
			devices = append(devices, fmt.Sprintf("{name: d%d, attributes: {index: {int: %d}}}", i, i))
		}
		return object("ResourceSlice", fmt.Sprint(pool, generation), fmt.Sprintf(
			"spec: {driver: gpu.io, %s, pool: {name: %s, generation: %d, resourceSliceCount: 1}, devices: [%s]}",
			place, pool, generation, strings.Join(devices, ", ")))
	}
	spec := func(more string) string {
		return "spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, " + more + "}}], " + opaque + "}}"
	}
	template := func(more string) string { return object("ResourceClaimTemplate", "t", "spec: {"+spec(more)+"}") }
	selecting := func(expression string) string {
		return template("selectors: [{cel: {expression: '" + expression + "'}}]")
	}
	pod := func(claim string) string {
		return storageObject("v1", "Pod", "p", "",
			"spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}], resourceClaims: [{name: g, "+claim+"}]}")
	}
	fresh, shared := pod("resourceClaimTemplateName: t"), pod("resourceClaimName: s")
	local := slice("a", "nodeName: a", 1, 3) + slice("b", "nodeName: b", 1, 2)
	held := object("ResourceClaim", "s", spec("")+", status: {allocation: {"+
		"devices: {results: [{request: r, driver: gpu.io, pool: a, device: d0}]}, "+
		"nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}}}")
	cluster := storageCluster(false) + object("DeviceClass", "gpu", "spec: {"+opaque+"}")
	for _, kind := range []string{"ResourceClaim", "ResourceClaimTemplate", "DeviceTaintRule"} {
		cluster += "---\n{apiVersion: resource.k8s.io/v1, kind: " + kind + "List, items: []}\n"
	}
	for _, c := range []struct{ name, cluster, manifest, want string }{
		{"one each", local + template(""), fresh, "enough 5-5"},
		{"two each, by the manifest's template", local, template("count: 2") + fresh, "enough 2-2"},
		{"more than any node has", local, template("count: 4") + fresh, "too_few 0-0"},
		{"a selector", local, selecting(`device.attributes["gpu.io"].index == 0`) + fresh, "enough 2-2"},
		{"a selector that fails", local, selecting("nonsense") + fresh, "cannot_tell 0-12"},
		{"one is held", local + held + template(""), fresh, "enough 4-4"},
		{"a newer generation", local + slice("a", "nodeName: a", 2, 1) + template(""), fresh, "enough 3-3"},
		{"every node reaches them", slice("net", "allNodes: true", 1, 3) + template(""), fresh, "enough 3-3"},
		{"an allocated claim", local + held, shared, "enough 4-4"},
		{"a claim that the first allocates", local + object("ResourceClaim", "s", spec("")), shared, "enough 4-4"},
		{"a request as v1beta1 wrote it", local, fresh + storageObject("resource.k8s.io/v1beta1",
			"ResourceClaimTemplate", "t", "", "spec: {spec: {devices: {requests: [{name: r, deviceClassName: gpu}]}}}"),
			"cannot_tell 0-12"},
		{"no such template", local, fresh, "too_few 0-0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			snapshot := runProgram(t, cluster+c.cluster, "snapshot --from-file -").ok(t)
			if strings.Contains(snapshot, "SECRET") {
				t.Errorf("the snapshot leaks: %s", snapshot)
			}
			checkVolumeAnswer(t, cluster+c.cluster, c.manifest, c.want, "")
			checkVolumeAnswer(t, snapshot, c.manifest, c.want, "")
		})
	}
	checkVolumeAnswer(t, storageCluster(false), fresh, "cannot_tell 0-12", "resource claim g")
}
