package resourcepool

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func threePools() Pools {
	pools := Pools{
		{Name: "shared", Default: true, Public: true},
		{
			Name:          "team",
			ID:            "7",
			Users:         []string{"user-1"},
			Namespace:     "ns",
			PriorityClass: "team-quota",
			Quota:         fixture.Resources("cpu=2 memory=10Gi"),
		},
		{Name: "closed"},
	}
	for _, pool := range pools {
		pool.Classes = []*Class{{Pool: pool, Name: "a"}, {Pool: pool, Name: "b", Default: true}}
	}
	return pools
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestFind(t *testing.T) {
	const known = "; the classes are shared/a, shared/b, team/a, team/b"
	for id, want := range map[string]string{
		"team/a": "team/a", "team": "team/b",
		"team/": `there is no class "team/"` + known, "a": `there is no class "a"` + known, "team/a/b": `there is no class "team/a/b"` + known,
	} {
		if class, err := threePools()[:2].Find(id); err != nil {
			equal(t, id, err.Error(), want)
		} else {
			equal(t, id, class.ID(), want)
		}
	}
}

func TestAUserHasThePublicPoolsAndThoseThatNameThem(t *testing.T) {
	for user, want := range map[string][]string{"user-1": {"shared", "team"}, "User-1": {"shared"}, "": {"shared"}} {
		var got []string
		for _, pool := range threePools().For(user) {
			got = append(got, pool.Name)
		}
		equal(t, user, got, want)
	}
}

func TestTheFirstMarkThatNamesAPoolDecides(t *testing.T) {
	for marks, want := range map[[2]string]string{
		{"7", ""}: "team", {"", "team-quota"}: "team", {"closed", "team-quota"}: "closed", {"8", "team-quota"}: "team", {"", ""}: "shared", {"8", "high"}: "shared",
	} {
		equal(t, marks[0]+","+marks[1], threePools().Holding(marks[:]...).Name, want)
	}
}

func TestAClassesPodLimitsAllButCPUAndCarriesTheSidecar(t *testing.T) {
	team := threePools()[1]
	team.Sidecar, team.Classes[0].Requests = fixture.Resources(
		"cpu=40m memory=32Mi",
	), fixture.Resources(
		"cpu=1 memory=3Gi nvidia.com/gpu=1",
	)
	pod := team.Classes[0].Pod()
	equal(t, "where it counts", []string{pod.Namespace, pod.Spec.PriorityClassName}, []string{"ns", "team-quota"})
	equal(
		t,
		"containers",
		[]corev1.ResourceRequirements{pod.Spec.Containers[0].Resources, pod.Spec.Containers[1].Resources},
		[]corev1.ResourceRequirements{
			fixture.Container("", "cpu=1 memory=3Gi nvidia.com/gpu=1", "memory=3Gi nvidia.com/gpu=1").Resources,
			fixture.Container("", "cpu=40m memory=32Mi", "memory=32Mi").Resources,
		},
	)
}

func TestOnlyTheSameAmountsAndScopeEnforceAQuota(t *testing.T) {
	team := threePools()[1]
	for name, c := range map[string]struct {
		change func(*corev1.ResourceQuota)
		want   bool
	}{
		"spelt otherwise": {func(q *corev1.ResourceQuota) {
			q.Spec.Hard = fixture.Resources("requests.cpu=2000m requests.memory=10737418240")
		}, true},
		"another amount":    {func(q *corev1.ResourceQuota) { q.Spec.Hard = fixture.Resources("requests.cpu=3 requests.memory=10Gi") }, false},
		"no scope":          {func(q *corev1.ResourceQuota) { q.Spec.ScopeSelector = nil }, false},
		"another namespace": {func(q *corev1.ResourceQuota) { q.Namespace = "other" }, false},
	} {
		quota := team.ResourceQuota()
		c.change(quota)
		equal(t, name, team.EnforcedBy([]*corev1.ResourceQuota{quota}), c.want)
	}
}

func TestAQuotaThatIsNotAppliedIsChargedFromTheBooks(t *testing.T) {
	books := ledger.New(ledger.Rules{})
	put := func(id, node, priorityClass string, phase corev1.PodPhase) {
		pod := fixture.Pod(id, node, "cpu=300m memory=1Gi", "")
		pod.Spec.PriorityClassName, pod.Status.Phase = priorityClass, phase
		books.PutPod(kube.FactsOf(pod))
	}
	put("ns/running", "n", "team-quota", corev1.PodRunning)
	put("ns/waiting", "", "team-quota", corev1.PodPending)
	put("ns/finished", "n", "team-quota", corev1.PodSucceeded)
	put("ns/unmarked", "n", "", corev1.PodRunning)
	put("other/running", "n", "team-quota", corev1.PodRunning)
	put("ns/hibernated", "n", "team-quota", corev1.PodRunning)
	books.RemovePod("ns", "hibernated")

	now := books.Books(ledger.Known{Nodes: true, Pods: true})
	quotas := threePools().WithQuotas(nil, now)
	equal(t, "used", quotas[0].Status.Used, fixture.Resources("requests.cpu=600m requests.memory=2Gi"))
	equal(t, "quotas once it is applied", len(threePools().WithQuotas(quotas, now)), 1)
}
