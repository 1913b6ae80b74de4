package scheduler

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const csiDisk = "accessModes: [ReadWriteOnce], csi: {driver: d, volumeHandle: h}"

// withDisk has the nodes a and b, of 4 and 2 cores, and the claim data, whose volume has these fields.
func withDisk(volume, driver string, more ...kube.Object) []kube.Object {
	return withStorage("9", append(more, nodeWith("b", "zone=x", 2),
		claimWith("data", "annotations: {pv.kubernetes.io/bind-completed: done}", "volumeName: v, accessModes: [ReadWriteOnce]"),
		with(&corev1.PersistentVolume{}, "metadata: {name: v}, spec: {"+volume+"}"),
		with(&storagev1.CSIDriver{}, "metadata: {name: d}, spec: {"+driver+"}"))...)
}

func diskUser(node string) *corev1.Pod { return podWith("shop/on-"+node, node, "app=web", mountsData) }

func TestADiskAttachesToOneNode(t *testing.T) {
	const once = "accessModes: [ReadWriteOnce], "
	attachedTo := func(node string) kube.Object {
		return with(&storagev1.VolumeAttachment{},
			"metadata: {name: va}, spec: {attacher: d, nodeName: "+node+", source: {persistentVolumeName: v}}")
	}
	checkFilter(t, map[string]filterCase{
		"that is free":          {mountsData, withDisk(csiDisk, ""), 4, ""},
		"that no pod mounts":    {mountsData, withDisk(csiDisk, "", attachedTo("b")), 4, ""},
		"in use here":           {mountsData, withDisk(csiDisk, "", diskUser("a")), 4, ""},
		"in use elsewhere":      {mountsData, withDisk(csiDisk, "attachRequired: true", diskUser("b")), 0, AttachedElsewhere},
		"waited for here":       {mountsData, withDisk(csiDisk, "", diskUser("a"), diskUser("b"), attachedTo("b")), 0, AttachedElsewhere},
		"in-tree":               {mountsData, withDisk(once+"awsElasticBlockStore: {volumeID: x}", "", diskUser("b"), with(&storagev1.CSIDriver{}, "metadata: {name: ebs.csi.aws.com}")), 0, AttachedElsewhere},
		"iSCSI":                 {mountsData, withDisk(once+"iscsi: {iqn: x}", "", diskUser("b")), 0, AttachedElsewhere},
		"with no attachment":    {mountsData, withDisk(csiDisk, "attachRequired: false", diskUser("b")), 4, ""},
		"NFS":                   {mountsData, withDisk(once+"nfs: {server: s, path: /}", "", diskUser("b")), 4, ""},
		"that many nodes share": {mountsData, withDisk("accessModes: [ReadWriteOnce, ReadOnlyMany], csi: {driver: d}", "", diskUser("b")), 4, ""},
	})
}

func TestTheSchedulerMayMissADisk(t *testing.T) {
	together := mountsData + ", affinity: {" + termOn("podAffinity", hostname, "web", "") + "}"
	for name, c := range map[string]struct {
		spec     string
		users    []kube.Object
		replicas int64
		count    Count
		cause    finding.Cause
	}{
		"one pod takes a free disk":      {mountsData, nil, 1, Count{1, 4}, ""},
		"the second may go elsewhere":    {mountsData, nil, 2, Count{1, 4}, MayMissItsDisk},
		"no node holds five":             {mountsData, nil, 5, Count{1, 4}, CannotAllFit},
		"affinity keeps them together":   {together, nil, 2, Count{2, 4}, ""},
		"the first may miss one in use":  {mountsData, all(diskUser("b")), 1, Count{0, 2}, MayMissItsDisk},
		"its node is too small":          {mountsData, all(diskUser("b")), 3, Count{0, 2}, CannotAllFit},
		"affinity leads to it":           {together, all(diskUser("b")), 2, Count{2, 2}, ""},
		"a selector leads to it":         {mountsData + ", nodeSelector: {" + hostname + ": b}", all(diskUser("b")), 2, Count{2, 2}, ""},
		"a selector leads away from it ": {mountsData + ", nodeSelector: {" + hostname + ": a}", all(diskUser("b")), 1, Count{}, CannotAllFit},
	} {
		s, pod := snapshotWith(t, withDisk(csiDisk, "", c.users...)...), parsed(t, podWith("shop/web", "", "app=web", c.spec))
		bounds, _ := s.NewCycle(pod).countByBounds()
		if count := s.NewCycle(pod).Count(); count != c.count || bounds != c.count {
			t.Errorf("%s: counted %v, within %v; want %v", name, count, bounds, c.count)
		}
		var cause finding.Cause
		for _, f := range (&Problem{Snapshot: s, Demands: []Demand{{Pod: pod, Count: c.replicas}}}).Decide().Findings {
			cause += f.Detail.Cause
		}
		if cause != c.cause {
			t.Errorf("%s: found %q, want %q", name, cause, c.cause)
		}
	}
}

func TestAPodHoldsItsDiskUntilItIsGone(t *testing.T) {
	s := snapshotWith(t, withDisk(csiDisk, "", diskUser("b"))...)
	old := s.View.Pods["b"][0]
	if claims := s.AttachedClaims(old); !slices.Equal(claims, []string{"data"}) {
		t.Errorf("the attached claims are %v", claims)
	}
	allowed := func() []bool {
		c := s.NewCycle(s.Replacement(old))
		return []bool{c.Allows(0), c.Allows(1)}
	}
	for _, step := range []struct {
		name   string
		change func()
		want   []bool
	}{
		{"terminating", func() { s.Terminate(old) }, []bool{false, true}},
		{"moved", func() { s.Rebind(old, 0) }, []bool{true, false}},
		{"removed", func() { s.RemovePod(old) }, []bool{true, true}},
	} {
		if step.change(); !slices.Equal(allowed(), step.want) {
			t.Errorf("%s: a and b allow %v, want %v", step.name, allowed(), step.want)
		}
	}
}
