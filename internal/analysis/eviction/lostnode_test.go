package eviction_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
)

func TestWhoWaitsForTheDeletionOfALostNode(t *testing.T) {
	generated := ownedBy("CloneSet", web(0, ""))
	generated.Name = "web-24567"
	withDisk := func(mode corev1.PersistentVolumeAccessMode) objects {
		pod := web(0, "")
		return append(append(st.Volume(pod, st.Zone, "x", mode), st.StorageKinds()...), pod)
	}
	for name, c := range map[string]struct {
		objects
		want eviction.Wait
	}{
		"a ReplicaSet's pod":               {objects{web(0, "")}, ""},
		"a StatefulSet's":                  {objects{ownedBy("StatefulSet", web(0, ""))}, eviction.KeepsItsName},
		"an operator's, with an ordinal":   {objects{ownedBy("StrimziPodSet", web(0, ""))}, eviction.KeepsItsName},
		"with a generated name":            {objects{generated}, ""},
		"a Job's":                          {objects{ownedBy("Job", web(0, "")), job("", "")}, ""},
		"that waits for it to fail":        {objects{ownedBy("Job", web(0, "")), job("podReplacementPolicy: Failed", "")}, eviction.KeepsItsName},
		"one that tolerates it for ever":   {objects{web(0, "tolerations: [{operator: Exists}]")}, eviction.NeverEvicted},
		"one with a disk":                  {withDisk(corev1.ReadWriteOnce), eviction.HoldsDisk},
		"one with a volume for many nodes": {withDisk(corev1.ReadWriteMany), ""},
	} {
		rules, view := rulesOf(t, c.objects)
		if got := rules.WaitOf(view.Pods["a"][0], false); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
