package fit

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// scene is a watched cluster with one counter, which remembers from one count to the next.
type scene struct {
	*state.State
	t       *testing.T
	counter ClassCounter
}

// newScene has no staleness, so a kind that fails is unread at once.
func newScene(t *testing.T, configuration string) *scene {
	return &scene{State: statetest.Watched(statetest.Config(t, configuration), -time.Second), t: t}
}

func (s *scene) put(object kube.Object) { statetest.Put(s.t, s.State, object) }

func (s *scene) ask(class string) *Answer {
	s.t.Helper()
	view := s.View()
	question, err := ParseQuestion(Params{Class: class}, view.Config.ResourcePools)
	if err != nil {
		s.t.Fatal(err)
	}
	answer, err := newSolver(s.t.Context(), view, question).solveOnce()
	if err != nil {
		s.t.Fatal(err)
	}
	return answer
}

func (s *scene) node(name, labels, size string, taints ...string) {
	node := fixture.Node(name, labels, "pods=110 "+size, "")
	for _, key := range taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	s.put(node)
}

func (s *scene) pod(id, node, requests, priorityClass string) {
	pod := fixture.Pod(id, node, requests, "")
	pod.Spec.PriorityClassName = priorityClass
	s.put(pod)
}

// want takes "CLASS FITS/AFTER-NODE-LOSS LIMIT AUTOSCALED" for each class.
func (s *scene) want(what string, want ...string) {
	s.t.Helper()
	var got []string
	for _, class := range s.counter.Count(s.View()).Classes {
		got = append(
			got,
			fmt.Sprintf(
				"%s %d/%d %s %s",
				class.Name,
				class.Fits,
				class.FitsAfterNodeLoss,
				class.LimitedBy,
				class.Autoscaled,
			),
		)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

const teamPools = `resourcePools:
- {name: shared, default: true, classes: [{name: any, cpu: 4, memory: 1Gi}]}
- name: team
  namespace: ns
  quota: {cpu: 2, memory: 10Gi}
  classes: [{name: a, default: true, cpu: 1, memory: 3Gi}, {name: b, cpu: 500m, memory: 2Gi}]
`

func TestAQuotaHoldsBeforeItIsAppliedAndTheClustersOwnAfter(t *testing.T) {
	s := newScene(t, teamPools)
	s.node("n1", "", "cpu=16 memory=64Gi")
	s.node("n2", "", "cpu=16 memory=64Gi")
	s.want("empty", "any 8/4 cpu false", "a 2/2 quota false", "b 4/4 quota false")
	s.pod("ns/a", "n1", "cpu=1 memory=3Gi", "resource-pool-team")
	s.want("with one a", "any 7/3 cpu false", "a 1/1 quota false", "b 2/2 quota false")

	applied := s.View().Config.ResourcePools[1].ResourceQuota()
	applied.Status = corev1.ResourceQuotaStatus{
		Hard: fixture.Resources("requests.cpu=4"),
		Used: fixture.Resources("requests.cpu=1"),
	}
	s.put(applied)
	s.want("applied with more", "any 7/3 cpu false", "a 3/3 quota false", "b 6/6 quota false")
}

func TestASidecarCountsAgainstTheQuota(t *testing.T) {
	s := newScene(t, teamPools+"  sidecar: {cpu: 40m, memory: 32Mi}")
	s.node("n1", "", "cpu=16 memory=64Gi")
	s.want("one node", "any 4/0 cpu false", "a 1/0 quota false", "b 3/0 quota false")
}

func TestCrumbsTaintsAndAffinities(t *testing.T) {
	s := newScene(t, `classes:
- {name: wide, cpu: 2, memory: 1Gi}
- {name: tall, cpu: 100m, memory: 3Gi}
- {name: gpu, cpu: 1, memory: 1Gi, gpu: 1, tolerations: [{key: gpu}]}
- {name: intolerant, cpu: 1, memory: 1Gi, nodeAffinities: [{key: disk, values: [ssd]}, {key: gpu}]}
- {name: wishful, cpu: 1, memory: 1Gi, nodeAffinities: [{key: absent, required: false}]}`)
	s.want(
		"no nodes",
		"wide 0/0 no_nodes false",
		"tall 0/0 no_nodes false",
		"gpu 0/0 no_nodes false",
		"intolerant 0/0 no_nodes false",
		"wishful 0/0 no_nodes false",
	)
	for _, name := range []string{"n1", "n2"} {
		s.node(name, "disk=ssd", "cpu=4 memory=8Gi")
		s.pod("ns/"+name, name, "cpu=2100m memory=1Gi", "")
	}
	s.node("g", "disk=ssd gpu=yes", "cpu=32 memory=64Gi nvidia.com/gpu=2", "gpu")
	s.want(
		"3.8 cores free in two crumbs",
		"wide 0/0 cpu false",
		"tall 4/2 memory false",
		"gpu 2/0 nvidia.com/gpu false",
		"intolerant 0/0 node_affinity false",
		"wishful 2/1 cpu false",
	)
}

func TestAClassIsAutoscaledIfANewNodeWouldHoldIt(t *testing.T) {
	s := newScene(t, `classes:
- {name: small, cpu: 1, memory: 1Gi}
- {name: beside-daemons, cpu: 8, memory: 1Gi, nodeAffinities: [{key: agentpool}]}
- {name: managed, cpu: 4, memory: 1Gi, nodeAffinities: [{key: agentpool}]}
- {name: huge, cpu: 9, memory: 1Gi}
- {name: denied, cpu: 1, memory: 1Gi, autoscaled: false}
- {name: promised, cpu: 9, memory: 1Gi, autoscaled: true}`)
	s.node("k", "karpenter.sh/nodepool=k", "cpu=4 memory=8Gi")
	s.node("m", "agentpool=m", "cpu=8 memory=8Gi")
	s.put(fixture.OwnedBy("DaemonSet", "d", fixture.Pod("ns/d", "m", "cpu=100m", "")))
	s.pod("ns/k", "k", "cpu=4", "")
	s.pod("ns/m", "m", "cpu=7900m", "")
	s.want(
		"full",
		"small 0/0 cpu true",
		"beside-daemons 0/0 cpu false",
		"managed 0/0 cpu unknown",
		"huge 0/0 cpu unknown",
		"denied 0/0 cpu false",
		"promised 0/0 cpu true",
	)
}

func TestAnAutoscaledPoolWithNoNodesMayHoldAnything(t *testing.T) {
	newScene(
		t,
		"nodePools: [{name: empty, autoscaled: true}]\nclasses: [{name: huge, cpu: 999, memory: 1Gi}]",
	).want("scaled to zero", "huge 0/0 no_nodes true")
}

func TestNoNewNodeHelpsAgainstAQuotaOrALimitRange(t *testing.T) {
	s := newScene(t, teamPools)
	s.node("k", "karpenter.sh/nodepool=k", "cpu=16 memory=64Gi")
	s.pod("ns/waiting", "", "cpu=2 memory=1Gi", "resource-pool-team")
	s.put(&corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "small"}, Spec: corev1.LimitRangeSpec{
		Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Max: fixture.Resources("memory=2Gi")}},
	}})
	s.want("spent", "any 4/0 cpu true", "a 0/0 limit_range false", "b 0/0 quota false")
}

func TestWhatRestsOnALostSourceIsLeftOutOrAnUpperBound(t *testing.T) {
	for _, lost := range []kube.Kind{
		kube.KindOf[*corev1.LimitRange](), kube.KindOf[*schedulingv1.PriorityClass](), kube.ResourceQuota,
	} {
		s := newScene(t, teamPools)
		s.node("n1", "", "cpu=16 memory=64Gi")
		s.MarkFailed(lost, errors.New("refused"))
		s.want(lost.Name, "any 4/0 cpu false")
		answer := s.ask("team/a")
		if !answer.UpperBound || answer.Verdict != finding.CannotTell ||
			answer.Findings[0].Objects[0].Kind != lost.Name {
			t.Errorf("%s: %+v", lost.Name, answer)
		}
		s.MarkFailed(kube.Pod, errors.New("refused"))
		s.want("without pods")
	}
}

// repelling keeps every pod of every namespace out of its own domain.
func repelling(pod *corev1.Pod, topologyKey string) *corev1.Pod {
	all := &metav1.LabelSelector{}
	pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{TopologyKey: topologyKey, LabelSelector: all, NamespaceSelector: all},
		},
	}}
	return pod
}

func TestAClassHeedsOtherPodsAntiAffinity(t *testing.T) {
	s := newScene(t, "classes: [{name: a, cpu: 1, memory: 1Gi}, {name: huge, cpu: 9, memory: 1Gi}]")
	for _, name := range []string{"n1", "n2"} {
		s.node(name, "zone=z "+corev1.LabelHostname+"="+name, "cpu=4 memory=8Gi")
	}
	s.put(repelling(fixture.Pod("ns/alone", "n1", "", ""), corev1.LabelHostname))
	s.want("one node is closed", "a 4/0 cpu false", "huge 0/0 cpu false")
	s.put(repelling(fixture.Pod("ns/alone", "n1", "", ""), "zone"))
	s.want("the zone is closed", "a 0/0 pod_anti_affinity false", "huge 0/0 pod_anti_affinity false")
}
