package alerts

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check/threshold"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

// checkers has, for each snapshot, a function that checks the cluster that it was made of.
var checkers sync.Map

func (c cluster) check(t *testing.T, options app.Options) *check.Answer {
	t.Helper()
	options.Purposes, options.EveryPod, options.MaxStaleness = check.Purposes, true, time.Minute
	opened, err := app.Read(t.Context(), app.Input{Objects: c.and(kube.NewSnapshotHeader(start())), Warn: func(string) {}}, options)
	must(t, err)
	answer, err := opened.Check(t.Context(), nil)
	must(t, err)
	return answer
}

func severitiesOf(code finding.Code, snapshot *collector.Snapshot) (severities []check.Severity) {
	checker, _ := checkers.Load(snapshot)
	for _, f := range checker.(func() *check.Answer)().Findings {
		if f.Code == code {
			severities = append(severities, f.Severity)
		}
	}
	return severities
}

// Each fault is just past its alert's threshold, and has a twin that is just short of it.
func TestCheckHasTheAlertsThresholdsAndSeverities(t *testing.T) {
	codeOf := map[string]finding.Code{
		"NodeMemoryPressure": finding.NodeDanger, "NodeDiskPressure": finding.NodeDanger, "NodePIDPressure": finding.NodeDanger,
		"NodeMemoryNearEviction": finding.NodeDanger, "NodeNearEviction": finding.NodeDanger,
		"NodeSystemOverReservation": finding.SystemOverReservation, "PoolReservationDrift": finding.ReservationDrift,
		"PoolRequestsNearlyFull": finding.PoolNearlyFull, "PoolPodSlotsRunningOut": finding.PoolNearlyFull,
		"PoolNearCeiling": finding.NearCeiling, "PoolCannotLoseNode": finding.CannotLoseNode,
		"QuotaNearlySpent": finding.QuotaSpent,
	}
	untried := maps.Clone(codeOf)
	for _, f := range faults(t) {
		name := strings.TrimSuffix(strings.TrimPrefix(strings.Fields(f.alert)[0], "Capacity"), "Info")
		code, isCovered := codeOf[name]
		if delete(untried, name); !isCovered {
			continue
		}
		want := check.Warning
		if strings.Contains(f.alert, "severity=info") {
			want = check.Info
		} else if name == "NodeMemoryPressure" {
			want = check.Critical
		}
		over, short := severitiesOf(code, f.over), severitiesOf(code, f.short)
		if !slices.Equal(over, []check.Severity{want}) || len(short) > 0 {
			t.Errorf("%s: %s is %v, and %v just short of it; want %s, and none", f.name, code, over, short, want)
		}
	}
	if len(untried) > 0 {
		t.Errorf("there is no fault for %v", untried)
	}
}

func TestCheckWarnsOfAWaitingPodWhenItsAlertWould(t *testing.T) {
	rules, err := os.ReadFile("rules.yaml")
	must(t, err)
	if !strings.Contains(string(rules), fmt.Sprintf("> 60 * %g # threshold", threshold.LongWait.Minutes())) {
		t.Error("the alert has another threshold")
	}
	for age, want := range map[time.Duration]check.Severity{10 * time.Minute: check.Info, 601 * time.Second: check.Warning} {
		snapshot := karpenter().node("n1", light).and(unschedulable("late", -age)).snapshot(t)
		if got := severitiesOf(finding.PodsPending, snapshot); !slices.Equal(got, []check.Severity{want}) {
			t.Errorf("after %s: got %v, want %s", age, got, want)
		}
	}
}

// inProduction gives a cluster zones, and makes its pods those of meshed Deployments with HPAs and budgets,
// StatefulSets with zonal disks, and Jobs.
func (c cluster) inProduction(zones int) cluster {
	zoneOf, all := map[string]string{}, c.and(st.StorageKinds()...)
	for _, object := range c {
		if node, isNode := object.(*corev1.Node); isNode {
			zoneOf[node.Name] = fmt.Sprint("zone-", len(zoneOf)%zones)
			node.Labels[st.Zone], node.Labels[st.Host] = zoneOf[node.Name], node.Name
		}
		p, isPod := object.(*corev1.Pod)
		if !isPod || len(p.OwnerReferences) > 0 {
			continue
		}
		app := "app" + p.Name[len(p.Name)-1:]
		p.Labels, p.Status.Conditions = map[string]string{"app": app}, st.Pod(app, 0, "", "", "").Status.Conditions
		p.Spec.InitContainers = []corev1.Container{fixture.Sidecar("istio-proxy", "cpu=1m memory=1Mi", "")}
		st.Fill(&p.Spec, "volumes: [{name: istio-envoy, emptyDir: {medium: Memory}}]")
		switch app {
		case "app0":
			all = all.and(st.Volume(fixture.OwnedBy("StatefulSet", app, p), st.Zone, zoneOf[p.Spec.NodeName], corev1.ReadWriteOnce)...)
		case "app1":
			fixture.OwnedBy("Job", app, p)
		default:
			fixture.OwnedBy("ReplicaSet", app, p)
		}
	}
	for _, app := range []string{"app0", "app2"} {
		all = all.and(st.Fill(&policyv1.PodDisruptionBudget{}, fmt.Sprintf(
			"metadata: {namespace: shop, name: %s}, spec: {maxUnavailable: 34%%, selector: {matchLabels: {app: %[1]s}}}", app)))
	}
	return all.and(st.Fill(&autoscalingv2.HorizontalPodAutoscaler{},
		"metadata: {namespace: shop, name: app2}, spec: {maxReplicas: 8, scaleTargetRef: {kind: ReplicaSet, name: app2}}"))
}

func TestHealthyClustersPassTheCheck(t *testing.T) {
	for name, test := range ordinaryPlatforms() {
		for _, share := range ordinaryShares {
			for variant, c := range map[string]cluster{
				"as it is":       ordinary(test.label, share),
				"in one zone":    ordinary(test.label, share).inProduction(1),
				"in three zones": ordinary(test.label, share).inProduction(3),
			} {
				answer := c.check(t, app.Options{Config: app.Config{Config: statetest.Config(t, test.settings)}})
				fleet := []check.Cluster{{Name: name, Answer: answer}}
				var shown strings.Builder
				program := func(string) []string { return []string{"capacity-exporter"} }
				must(t, text.CheckDocument(fleet, program, start(), false).Write(&shown, terminal.Style{}))
				if check.Verdict(fleet, check.Warning) != finding.Enough || strings.Count(shown.String(), "\n") > 5 {
					t.Errorf("at %g, %s:\n%s", share, variant, &shown)
				}
			}
		}
	}
}
