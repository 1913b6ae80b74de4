package headroom

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

// scene is a cluster with one Counter, which remembers from one count to the next.
type scene struct {
	*ledger.Ledger
	t       *testing.T
	rules   Rules
	counter Counter
}

func newScene(t *testing.T, configuration string) *scene {
	t.Helper()
	parsed, err := config.Parse(strings.NewReader("version: 1\n" + configuration))
	if err != nil {
		t.Fatal(err)
	}
	return &scene{Ledger: ledger.New(ledger.Rules{Pools: parsed.NodePools}), t: t, rules: Rules{Pools: parsed.ResourcePools}}
}

func (s *scene) node(name, labels, size string, taints ...string) {
	node := fixture.Node(name, labels, "pods=110 "+size, "")
	for _, key := range taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	s.PutNode(ledger.ShrinkNode(node))
}

func (s *scene) pod(id, node, requests, priorityClass string) {
	pod := fixture.Pod(id, node, requests, "")
	pod.Spec.PriorityClassName = priorityClass
	s.PutPod(ledger.ShrinkPod(pod))
}

func (s *scene) books() *ledger.Books {
	return s.Books(ledger.Known{Nodes: true, Pods: true, Quotas: true})
}

// want takes "CLASS FITS/AFTER-NODE-LOSS LIMIT AUTOSCALED" for each class.
func (s *scene) want(what string, want ...string) {
	s.t.Helper()
	var got []string
	for _, class := range s.counter.Count(s.books(), &s.rules) {
		got = append(got, fmt.Sprintf("%s %d/%d %s %s", class.Name, class.Fits, class.FitsAfterNodeLoss, class.LimitedBy, class.Autoscaled))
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

	applied := s.rules.Pools[1].ResourceQuota()
	applied.Status = corev1.ResourceQuotaStatus{Hard: fixture.Resources("requests.cpu=4"), Used: fixture.Resources("requests.cpu=1")}
	s.PutQuota(ledger.QuotaOf(applied))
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
	s.want("no nodes", "wide 0/0 no_nodes false", "tall 0/0 no_nodes false", "gpu 0/0 no_nodes false", "intolerant 0/0 no_nodes false", "wishful 0/0 no_nodes false")
	for _, name := range []string{"n1", "n2"} {
		s.node(name, "disk=ssd", "cpu=4 memory=8Gi")
		s.pod("ns/"+name, name, "cpu=2100m memory=1Gi", "")
	}
	s.node("g", "disk=ssd gpu=yes", "cpu=32 memory=64Gi nvidia.com/gpu=2", "gpu")
	s.want("3.8 cores free in two crumbs",
		"wide 0/0 cpu false", "tall 4/2 memory false", "gpu 2/0 nvidia.com/gpu false", "intolerant 0/0 node_affinity false", "wishful 2/1 cpu false")
}

func TestAClassIsAutoscaledIfANewNodeWouldHoldIt(t *testing.T) {
	s := newScene(t, `classes:
- {name: small, cpu: 1, memory: 1Gi}
- {name: beside-daemons, cpu: 4, memory: 1Gi}
- {name: huge, cpu: 9, memory: 1Gi}
- {name: denied, cpu: 1, memory: 1Gi, autoscaled: false}
- {name: promised, cpu: 9, memory: 1Gi, autoscaled: true}`)
	s.node("k", "karpenter.sh/nodepool=k", "cpu=4 memory=8Gi")
	s.node("m", "agentpool=m", "cpu=8 memory=8Gi")
	s.PutPod(ledger.ShrinkPod(fixture.OwnedBy("DaemonSet", "d", fixture.Pod("ns/d", "k", "cpu=100m", ""))))
	s.pod("ns/k", "k", "cpu=3900m", "")
	s.pod("ns/m", "m", "cpu=8", "")
	s.want("full", "small 0/0 cpu true", "beside-daemons 0/0 cpu unknown", "huge 0/0 cpu false", "denied 0/0 cpu false", "promised 0/0 cpu true")
}

func TestAnAutoscaledPoolWithNoNodesMayHoldAnything(t *testing.T) {
	newScene(t, "nodePools: [{name: empty, autoscaled: true}]\nclasses: [{name: huge, cpu: 999, memory: 1Gi}]").want("scaled to zero", "huge 0/0 no_nodes true")
}

func TestNoNewNodeHelpsAgainstAQuotaOrALimitRange(t *testing.T) {
	s := newScene(t, teamPools)
	s.node("k", "karpenter.sh/nodepool=k", "cpu=16 memory=64Gi")
	s.pod("ns/waiting", "", "cpu=2 memory=1Gi", "resource-pool-team")
	s.rules.Policies.Put(&corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "small"}, Spec: corev1.LimitRangeSpec{
		Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Max: fixture.Resources("memory=2Gi")}},
	}})
	s.want("spent", "any 4/0 cpu true", "a 0/0 limit_range false", "b 0/0 quota false")
}

func TestWhatRestsOnALostSourceIsLeftOutOrAnUpperBound(t *testing.T) {
	for _, lost := range []object.Kind{object.ResourceQuota, object.LimitRange, object.PriorityClass} {
		s := newScene(t, teamPools)
		s.node("n1", "", "cpu=16 memory=64Gi")
		if got := s.counter.Count(s.Books(ledger.Known{Nodes: true}), &s.rules); got != nil {
			t.Errorf("without pods, counted %v", got)
		}
		s.rules.Lost = []object.Kind{lost}
		s.want(lost.Name, "any 4/0 cpu false")
		answer, err := s.rules.Place(s.books(), fit.Workload{Pod: s.rules.Pools[1].Classes[0].Pod(), Replicas: 1})
		if err != nil || !answer.UpperBound || answer.Verdict != fit.CannotTell || !strings.Contains(answer.Unmodelled[0], lost.Resource) {
			t.Errorf("%s: %+v, %v", lost.Name, answer, err)
		}
	}
}
