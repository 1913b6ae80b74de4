//go:build e2e

package observer_test

import (
	"slices"
	"testing"
)

func (r running) labelsAndIndex(t *testing.T) {
	labels := map[string]string{"group": "pick"}
	r.addNode(t, "pick-c", labels)
	r.create(t, manifest{name: "picked", source: "prometheus", target: "kind: Node, labels: {group: pick}, index: 1",
		metrics: promQL(`load{node="{{.metadata.name}}"}`)})
	o := r.awaitReason(t, "picked", "IndexOutOfRange")
	expectMention(t, o.Status.Conditions[0].Message, "index 1 is out of range: the labels group=pick match 1")
	expect(t, "metrics", len(o.Status.Metrics), "0")

	for _, step := range []struct{ added, picked, value string }{{"pick-a", "pick-c", "3.000000"}, {"pick-b", "pick-b", "2.000000"}} {
		r.addNode(t, step.added, labels)
		o = r.await(t, "picked", func(o object) bool { return o.entry("m").TargetItem == step.picked && len(o.values("m")) >= 2 })
		expect(t, "distinct values of "+step.picked, slices.Compact(o.values("m")), "["+step.value+"]")
	}
	r.Kubectl(t, "delete", "node", "pick-c", "pick-a")
	expectKept(t, o, r.awaitReason(t, "picked", "IndexOutOfRange"))
}

func (r running) namedPod(t *testing.T) {
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop, labels: {app.kubernetes.io/name: store}, annotations: {note: hunter2}},
  spec: {nodeName: node-1, containers: [{name: web, image: web, env: [{name: PASSWORD, value: hunter2}]}]}}`
	const target = "kind: Pod, namespace: shop, name: web, labels: {ignored: beside-a-name}"
	r.Kubectl(t, "create", "namespace", "shop")
	r.create(t, manifest{name: "pod", source: "prometheus", target: target, metrics: promQL(`by_pod{namespace="{{.metadata.namespace}}",
		pod="{{.metadata.name}}", node="{{.spec.nodeName}}", app="{{index .metadata.labels "app.kubernetes.io/name"}}"}`)})
	r.awaitReason(t, "pod", "TargetNotFound")
	r.Apply(t, pod)
	first := r.awaitRecords(t, "pod", 2)
	expect(t, "value", first.values("m")[0], "40.000000")

	for name, query := range map[string]string{
		"env": `"{{(index (index .spec.containers 0).env 0).value}}"`, "annotation": `"{{.metadata.annotations.note}}"`, "whole": `"{{.}}"`,
	} {
		r.create(t, manifest{name: name, source: "counter", target: target, metrics: promQL(query)})
		r.awaitReason(t, name, "BadTemplate")
	}

	r.Kubectl(t, "delete", "pod", "-n", "shop", "web", "--force")
	gone := r.awaitReason(t, "pod", "TargetNotFound")
	expectKept(t, first, gone)
	r.Apply(t, pod)
	if oldest := r.awaitRecords(t, "pod", 1).entry("m").Records[0]; slices.Contains(gone.entry("m").Records, oldest) {
		t.Errorf("a new pod of the same name inherited the record %v", oldest)
	}
}

func (r running) valuesStayText(t *testing.T) {
	r.Apply(t, `{apiVersion: v1, kind: Node, metadata: {name: a.b},
  status: {addresses: [{type: Hostname, address: 'x"} or vector(99) #'}]}}`)
	r.create(t, manifest{name: "text", source: "prometheus", target: "kind: Node, name: a.b", metrics: `
    m: {unit: "", query: 'sum(by_host{host=~"{{.metadata.name}}"})'},
    address: {unit: "", query: 'by_host{host="{{(index .status.addresses 0).address}}"}'}`})
	o := r.awaitRecords(t, "text", 1)
	expect(t, "a dot in a pattern", o.values("m")[0], "10.000000")
	expect(t, "a quote in a value", o.values("address")[0], "30.000000")
}
