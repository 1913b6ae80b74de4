package scheduler_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

func storageFrom[T any](t *testing.T, fields string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func podWithClaim(name, node string) *corev1.Pod {
	pod := fixture.Pod("shop/"+name, node, "cpu=1", "")
	pod.Spec.Volumes = []corev1.Volume{kube.ClaimedVolume("data", "data-"+name)}
	return pod
}

func TestARemovedPodReleasesItsVolumes(t *testing.T) {
	view := statetest.Dump(t,
		fixture.Node("a", "", "cpu=4 memory=8Gi pods=10", ""), podWithClaim("db-0", "a"),
		storageFrom[corev1.PersistentVolumeClaim](t, "metadata: {namespace: shop, name: data-db-0, annotations: "+
			"{pv.kubernetes.io/bind-completed: done}}, spec: {volumeName: v, accessModes: [ReadWriteOncePod]}"),
		storageFrom[corev1.PersistentVolume](t, "metadata: {name: v}, spec: {csi: {driver: d, volumeHandle: h}}"),
		storageFrom[storagev1.CSINode](t, "metadata: {name: a}, spec: {drivers: [{name: d, allocatable: {count: 1}}]}"),
		storageFrom[storagev1.VolumeAttachment](t,
			"metadata: {name: va}, spec: {attacher: d, nodeName: a, source: {persistentVolumeName: v}}"),
	)
	replacement, err := scheduler.NewPod(podWithClaim("db-0", ""))
	if err != nil {
		t.Fatal(err)
	}
	snapshot := scheduler.NewSnapshot(t.Context(), view)
	fork := snapshot.Fork()
	fork.RemovePod(view.Pods["a"][0])
	two := scheduler.Problem{Snapshot: fork, Demands: []scheduler.Demand{{Pod: replacement, Count: 2}}}
	if placed := two.Schedule(scheduler.Usual()).Counts[0]; placed != 1 {
		t.Errorf("%d pods took the claim that was released, and one may", placed)
	}
	if snapshot.NewCycle(replacement).Allows(0) || fork.NewCycle(replacement).Allows(0) {
		t.Error("a pod may take a ReadWriteOncePod claim that another has")
	}
}

func TestReplicasWithTheirOwnClaimsShareTheirDetails(t *testing.T) {
	pods := statetest.Dump(t, podWithClaim("db-0", "a"), podWithClaim("db-1", "a")).Pods["a"]
	if claims := slices.Collect(pods[1].Claims()); !slices.Equal(claims, []string{"data-db-1"}) {
		t.Errorf("db-1 has the claims %v", claims)
	}
	if pods[0].Details != pods[1].Details {
		t.Error("each has details of its own")
	}
}
