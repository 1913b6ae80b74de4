package disruption_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/peak"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// scaledTo gives a ReplicaSet an HPA.
func (s scene) scaledTo(app string, most int) scene {
	return s.and(st.Fill(&autoscalingv2.HorizontalPodAutoscaler{}, fmt.Sprintf("metadata: {namespace: shop, name: %s}, "+
		"spec: {maxReplicas: %d, scaleTargetRef: {kind: ReplicaSet, name: %[1]s}}", app, most)))
}

func (s scene) withScalers(t *testing.T) *state.View {
	return statetest.Read(t, kube.Kinds(kube.ForEverything), s...)
}

func (s scene) peak(t *testing.T, text string) *disruption.PeakAnswer {
	t.Helper()
	scale, err := peak.ParseScale(text)
	if err != nil {
		t.Fatal(err)
	}
	answer, err := disruption.AskPeak(t.Context(), s.withScalers(t), disruption.Question{Scale: scale})
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func peakInBrief(a *disruption.PeakAnswer) string {
	parts := []string{string(a.Verdict)}
	for _, f := range a.Deciding() {
		parts = append(parts, string(f.Code))
	}
	for _, w := range a.Scaled {
		parts = append(parts, fmt.Sprintf("%s %d→%d/%d", w.Name, w.From, w.Fits, w.To))
	}
	if a.RunsOutFirst != nil {
		parts = append(parts, strings.TrimSpace(fmt.Sprint("up to ", a.Largest, " ", a.RunsOutFirst.Reason)))
	}
	for _, nodes := range a.NodesNeeded {
		parts = append(parts, fmt.Sprintf("+%d %s", nodes.Count, nodes.Zone))
	}
	return strings.Join(parts, ", ")
}

func TestPeaksWorkedByHand(t *testing.T) {
	web := func() scene { return fixedPool(4, 4).running("web", "1", "", "n1 n2") }
	meshed := fixedPool(4, 4).running("web", "1", "initContainers: [{name: proxy, restartPolicy: Always, "+
		"resources: {requests: {cpu: 1}}}]", "n1 n2")
	quota := st.Fill(&corev1.ResourceQuota{}, "metadata: {namespace: shop, name: cpu}, spec: {hard: {requests.cpu: 5}}, "+
		"status: {hard: {requests.cpu: 5}, used: {requests.cpu: 2}}")
	keda := func(metadata, spec string) kube.Object {
		return st.Fill(&kube.ScaledObject{}, "metadata: {namespace: shop, name: keda, "+metadata+"}, spec: {"+spec+"}")
	}
	const ofWeb = "scaleTargetRef: {kind: ReplicaSet, name: web}"
	atZero := st.Fill(&appsv1.Deployment{}, "metadata: {namespace: shop, name: worker}, spec: {replicas: 0, "+
		"template: {spec: {containers: [{name: app, resources: {requests: {cpu: 3}}}]}}}")
	for name, c := range map[string]struct {
		scene
		scale, want string
	}{
		"eight cores hold eight pods":            {web().scaledTo("web", 8), "max", "enough, web 2→8/8"},
		"but not ten":                            {web().scaledTo("web", 10), "max", "too_few, no_room, web 2→8/10, up to 4x cpu, +1 a"},
		"a multiple is rounded up":               {web().scaledTo("web", 10), "1.2x", "enough, web 2→3/3"},
		"and stays within the maximum":           {web().scaledTo("web", 5), "9x", "enough, web 2→5/5"},
		"a running pod shows its sidecar":        {meshed.scaledTo("web", 5), "max", "too_few, no_room, web 2→4/5, up to 2x cpu, +1 a"},
		"a quota runs out before the nodes":      {web().scaledTo("web", 8).and(quota), "max", "too_few, quota_exceeded, web 2→5/8, up to 2.5x"},
		"with nothing to scale there is no yes":  {web(), "max", "cannot_tell, nothing_scales"},
		"KEDA's maximum is 100 if none is given": {web().and(keda("", ofWeb)), "4x", "enough, web 2→8/8"},
		"a ScaledObject and its HPA count once": {
			web().scaledTo("web", 6).and(keda("", ofWeb+", maxReplicaCount: 6")), "max", "enough, web 2→6/6"},
		"a paused one does not scale": {
			web().scaledTo("web", 6).and(keda("annotations: {autoscaling.keda.sh/paused: 'true'}", ofWeb)), "max",
			"cannot_tell, nothing_scales"},
		"a workload at zero is made from its template": {
			web().and(atZero, keda("", "scaleTargetRef: {name: worker}, maxReplicaCount: 3")), "max",
			"too_few, no_room, worker 0→2/3, up to 1x cpu, +1 a"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := peakInBrief(c.peak(t, c.scale)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestALossAtThePeak(t *testing.T) {
	view := fixedPool(4, 4, 4).running("web", "1", "", "n1 n2 n3").scaledTo("web", 12).withScalers(t)
	for scale, want := range map[peak.Scale]finding.Verdict{0: finding.Enough, 200: finding.Enough, 300: finding.TooFew} {
		each, err := disruption.AskEach(t.Context(), view, disruption.Question{Event: disruption.Lose, Scale: scale}, st.Zone)
		if err != nil || each.Verdict != want {
			t.Errorf("at %s: got %+v, %v; want %s", scale, each, err, want)
		}
	}
}

func TestTheLargestMultipleFits(t *testing.T) {
	checked := 0
	for seed := range uint64(30) {
		s := seededScene(seed).scaledTo("app0", 40).scaledTo("app2", 25)
		a := s.peak(t, "max")
		if a.Largest == 0 {
			continue
		}
		if checked++; s.peak(t, a.Largest.String()).Findings.Has(finding.NoRoom, finding.DependsOnOrder) {
			t.Errorf("seed %d: %s, but that multiple does not fit", seed, peakInBrief(a))
		}
	}
	if checked < 15 {
		t.Errorf("only %d were checked", checked)
	}
}
