package scheduler

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const mountsData = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"

func claimWith(name, metadata, spec string) kube.Object {
	return with(&corev1.PersistentVolumeClaim{}, "metadata: {namespace: shop, name: "+name+", "+metadata+"}, spec: {"+spec+"}")
}

// boundClaim has a volume of the driver d, which the nodes of one zone reach.
func boundClaim(name, zone, accessMode string) []kube.Object {
	return all(
		claimWith(name, "annotations: {pv.kubernetes.io/bind-completed: done}", "volumeName: "+name+", accessModes: ["+accessMode+"]"),
		with(&corev1.PersistentVolume{}, "metadata: {name: "+name+"}, spec: {csi: {driver: d, volumeHandle: "+name+"}, "+
			"nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: ["+zone+"]}]}]}}}"),
	)
}

func csiNodeWith(count string) kube.Object {
	return with(&storagev1.CSINode{}, "metadata: {name: a}, spec: {drivers: [{name: d, allocatable: {count: "+count+"}}]}")
}

// withStorage adds the node a, and an object of every kind of storage, so that each counts as read.
func withStorage(limit string, objects ...kube.Object) []kube.Object {
	return slices.Concat(simulatetest.StorageKinds(), objects, all(nodeWith("a", "zone=x", 4), csiNodeWith(limit),
		with(&corev1.PersistentVolume{}, "metadata: {name: unused}, spec: {storageClassName: other}")))
}

func TestVolumeBinding(t *testing.T) {
	unbound := func(class string) []kube.Object {
		return withStorage("9", claimWith("data", "", "storageClassName: own, accessModes: [ReadWriteMany]"),
			with(&storagev1.StorageClass{}, "metadata: {name: own}, "+class))
	}
	const waits = "volumeBindingMode: WaitForFirstConsumer, "
	checkFilter(t, map[string]filterCase{
		"in its zone":   {mountsData, withStorage("9", boundClaim("data", "x", "ReadWriteMany")...), 4, ""},
		"in another":    {mountsData, withStorage("9", boundClaim("data", "w", "ReadWriteMany")...), 0, VolumeOutOfReach},
		"for one pod":   {mountsData, withStorage("9", boundClaim("data", "x", "ReadWriteOncePod")...), 1, ""},
		"which has it":  {mountsData, withStorage("9", append(boundClaim("data", "x", "ReadWriteOncePod"), podWith("shop/1", "a", "", mountsData))...), 0, ClaimInUse},
		"to be made":    {mountsData, unbound(waits + "provisioner: d"), 4, ""},
		"by nobody":     {mountsData, unbound(waits + "provisioner: kubernetes.io/no-provisioner"), 0, NoFreeVolume},
		"not bound yet": {mountsData, unbound("volumeBindingMode: Immediate, provisioner: d"), 0, ClaimUnbound},
		"elsewhere":     {mountsData, unbound(waits + "provisioner: d, allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [w]}]}]"), 0, OutsideTopologies},
	})
}
