package disruption_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// upgrade reads "gke", or "gke 2 1" with the surge and the unavailable nodes.
func (s scene) upgrade(t *testing.T, words string, add ...disruption.Addition) *disruption.UpgradeAnswer {
	t.Helper()
	fields, q := strings.Fields(words), disruption.UpgradeQuestion{Pool: "general", Add: add}
	if len(fields) > 0 {
		q.Strategy = disruption.Strategy(fields[0])
	}
	if len(fields) == 3 {
		q.MaxSurge, q.MaxUnavailable = new(intstr.Parse(fields[1])), new(intstr.Parse(fields[2]))
	}
	answer, err := disruption.AskUpgrade(t.Context(), statetest.Dump(t, s...), q)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func upgradeInBrief(a *disruption.UpgradeAnswer) string {
	parts := []string{string(a.Verdict)}
	for _, f := range a.Deciding() {
		if !slices.Contains(parts, string(f.Code)) {
			parts = append(parts, string(f.Code))
		}
	}
	parts = append(parts, fmt.Sprint("peak ", a.PeakNodes))
	for _, remedy := range a.Remedies {
		if remedy.Settings != nil {
			parts = append(parts, fmt.Sprintf("or %d/%d", remedy.MaxSurge, remedy.MaxUnavailable))
		}
		for _, nodes := range remedy.Nodes {
			parts = append(parts, fmt.Sprintf("+%d %s", nodes.Count, nodes.Zone))
		}
	}
	return strings.Join(parts, ", ")
}

// brokers has a replica on each of three nodes, whose disk is in that node's zone.
func brokers() scene {
	s := fixedPool(4, 4, 4).and(st.StorageKinds()...).guarded("maxUnavailable: 1")
	for i, zone := range []string{"a", "b", "c"} {
		pod := fixture.OwnedBy("StatefulSet", "web", st.Pod("web", i, fmt.Sprint("n", i+1), "cpu=1", ""))
		s = s.and(st.Volume(pod, st.Zone, zone, corev1.ReadWriteOnce)...).and(pod)
	}
	return s
}

func TestUpgradesWorkedByHand(t *testing.T) {
	full := fixedPool(4, 4, 4).running("web", "3", "", "n1 n2 n3")
	roomy := fixedPool(4, 4, 4).running("web", "1", "", "n1 n2 n3")
	bare := st.Pod("debug", 0, "n1", "cpu=1", "volumes: [{name: v, emptyDir: {}}]")
	bare.OwnerReferences = nil
	for name, c := range map[string]struct {
		scene
		settings, want string
	}{
		"a roomy pool needs no surge":         {roomy, "in-place", "enough, peak 3"},
		"a full one needs one":                {full, "in-place", "too_few, no_room, peak 3, or 1/0, +1 a"},
		"which GKE adds":                      {full, "gke", "enough, peak 4"},
		"EKS may add two nodes in every zone": {full, "eks", "enough, peak 9"},
		"EKS cordons the old nodes, so their room is of no use": {
			fixedPool(4, 4, 4).running("web", "3", "", "n1 n2"), "eks 1 2", "cannot_tell, depends_on_order, peak 4, or 1/1"},
		"two nodes at once are one too many": {
			fixedPool(4, 4, 4).running("web", "2", "", "n1 n2 n3"), "in-place 0 2", "too_few, no_room, peak 3, or 0/1, +1 a"},
		"GKE surges in each broker's zone": {brokers(), "gke", "enough, peak 4"},
		"one surge node cannot serve three zones, wherever it comes up": {
			brokers(), "aks", "too_few, no_room, peak 4, or 3/0, +1 a, +1 b, +1 c"},
		"three do":                             {brokers(), "aks 3 0", "enough, peak 6"},
		"a budget that wants every pod holds":  {roomy.guarded("minAvailable: 3"), "gke", "too_few, budget_blocks, peak 4"},
		"platforms force what kubectl refuses": {roomy.and(bare), "gke", "enough, peak 4"},
		"a local disk goes with its node": {
			roomy.storing("StatefulSet", st.Host, "n1", corev1.ReadWriteOnce), "gke", "too_few, pinned_by_volume, peak 4"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := upgradeInBrief(c.upgrade(t, c.settings)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestAnEphemeralLocalVolumeDoesNotPinItsPod(t *testing.T) {
	pod := st.Pod("cache", 0, "n1", "cpu=1", "")
	disk := st.Volume(pod, st.Host, "n1", corev1.ReadWriteOnce)
	disk[0].SetName("cache-0-data")
	pod.Spec.Volumes = nil
	st.Fill(&pod.Spec, "volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: local}}}}]")
	class := st.Fill(&storagev1.StorageClass{},
		"metadata: {name: local}, provisioner: "+st.Driver+", volumeBindingMode: WaitForFirstConsumer")
	a := fixedPool(4, 4).and(st.StorageKinds()...).and(disk...).and(pod, class).upgrade(t, "gke")
	if a.Verdict != finding.Enough {
		t.Errorf("its replacement gets a new volume, but got %s", upgradeInBrief(a))
	}
}

func TestTheStrategyFollowsFromTheProvider(t *testing.T) {
	for label, want := range map[string]string{
		"eks.amazonaws.com/nodegroup":    "eks 3 1",
		"cloud.google.com/gke-nodepool":  "gke 1 0",
		"kubernetes.azure.com/agentpool": "aks 2 0", // a tenth of 12, rounded up
	} {
		s := fixedPool(slices.Repeat([]int{4}, 12)...)
		for _, node := range s {
			delete(node.GetLabels(), "cloud.google.com/gke-nodepool")
			node.GetLabels()[label] = "general"
		}
		a := s.running("web", "1", "", "n1").upgrade(t, "")
		if got := fmt.Sprint(a.Strategy, " ", a.MaxSurge, " ", a.MaxUnavailable); got != want {
			t.Errorf("%s: got %s, want %s", label, got, want)
		}
	}
}

// An upgrade in place may begin with any node, so it is no surer than their drains. A remedy gives every pod a node.
func TestUpgradesAgreeWithDrainsAndTheirRemediesWork(t *testing.T) {
	verdicts, cures := map[finding.Verdict]int{}, 0
	for seed := range uint64(24) {
		s := seededScene(seed)
		a := s.upgrade(t, "in-place")
		verdicts[a.Verdict]++
		for _, step := range a.Steps {
			if drain := s.ask(t, "drain "+step.Nodes[0]); a.Verdict == finding.Enough && drain.Findings.Has(finding.NoRoom) {
				t.Errorf("seed %d: %s, but the drain of %s is %s", seed, upgradeInBrief(a), step.Nodes[0], inBrief(drain))
			}
		}
		for _, remedy := range a.Remedies {
			settings, add := "in-place", []disruption.Addition{}
			if remedy.Settings != nil {
				settings = fmt.Sprint("in-place ", remedy.MaxSurge, " ", remedy.MaxUnavailable)
			}
			for _, nodes := range remedy.Nodes {
				add = append(add, disruption.Addition{Pool: nodes.Pool, Zone: nodes.Zone, Count: nodes.Count})
			}
			if cures++; s.upgrade(t, settings, add...).Findings.Has(finding.NoRoom, finding.DependsOnOrder) {
				t.Errorf("seed %d: %s has a remedy that does not work", seed, upgradeInBrief(a))
			}
		}
	}
	if t.Log(verdicts, cures); min(verdicts[finding.Enough], verdicts[finding.TooFew], cures) < 3 {
		t.Error("both verdicts and remedies should be common")
	}
}

func TestNodeCountsAreWholeNumbersOrPercentages(t *testing.T) {
	for text, isValid := range map[string]bool{
		"0": true, "3": true, "25%": true, "100%": true, "101%": false, "-1": false, "1.5": false, "": false, "9999999": false,
	} {
		if _, err := disruption.ParseNodeCount(text); (err == nil) != isValid {
			t.Errorf("%q: %v", text, err)
		}
	}
}
