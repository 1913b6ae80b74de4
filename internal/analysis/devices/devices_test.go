package devices_test

import (
	"fmt"
	"testing"

	resourcev1 "k8s.io/api/resource/v1"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/devices"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

func from[T any](t *testing.T, name, fields string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte("{metadata: {name: "+name+"}, "+fields+"}"), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestTotals(t *testing.T) {
	slice := func(name, spec string) kube.Object {
		return from[resourcev1.ResourceSlice](t, name, "spec: {"+spec+"}")
	}
	claim := func(name, result string) kube.Object {
		return from[resourcev1.ResourceClaim](t, name, "status: {allocation: {devices: {results: [{"+result+"}]}}}")
	}
	const pool = "cloud.google.com/gke-nodepool=ml"
	cluster := []kube.Object{
		fixture.Node("a", pool, "cpu=4", ""), fixture.Node("b", pool, "cpu=4", ""),
		slice("a-old", "driver: gpu, nodeName: a, pool: {name: a, generation: 1}, devices: [{name: x}, {name: w}, {name: z}]"),
		slice("a-new", "driver: gpu, nodeName: a, pool: {name: a, generation: 2}, devices: [{name: x}, {name: w}]"),
		slice("each", "driver: gpu, perDeviceNodeSelection: true, pool: {name: p}, devices: [{name: x, nodeName: b}]"),
		slice("fabric", "driver: nic, allNodes: true, pool: {name: p}, devices: [{name: x}]"),
		slice("gone", "driver: gpu, nodeName: deleted, pool: {name: d}, devices: [{name: x}]"),
	}
	claims := []kube.Object{
		claim("train", "driver: gpu, pool: a, device: x"), claim("share", "driver: gpu, pool: a, device: x"),
		claim("monitor", "driver: gpu, pool: a, device: w, adminAccess: true"),
		claim("link", "driver: nic, pool: p, device: x"),
	}
	describe := func(totals []devices.Total) (text string) {
		for _, total := range totals {
			text += fmt.Sprintf("%s/%s %s %s of %d; ", total.Pool, total.Node, total.Driver, total.Allocated.Human("devices"), total.Devices)
		}
		return text
	}
	view := statetest.Dump(t, append(cluster, claims...)...)
	for got, want := range map[string]string{
		describe(devices.ByNode(view)):                          "/ nic 1 of 1; ml/a gpu 1 of 2; ml/b gpu 0 of 1; ",
		describe(devices.ByPool(view)):                          "/ nic 1 of 1; ml/ gpu 1 of 3; ",
		describe(devices.ByPool(statetest.Dump(t, cluster...))): "/ nic - of 1; ml/ gpu - of 3; ",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
