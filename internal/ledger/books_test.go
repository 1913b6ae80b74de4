package ledger

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

const (
	mi = 1 << 20
	gi = 1 << 30
)

var (
	noon       = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	everything = Known{Nodes: true, Pods: true}
)

// testLedger takes API objects, as the sources give them.
type testLedger struct {
	*Ledger
	t *testing.T
}

func newTestLedger(t *testing.T) testLedger {
	return testLedger{New(Rules{PoolLabels: []string{"pool"}}), t}
}

func (l testLedger) nodes(nodes ...*corev1.Node) {
	for _, node := range nodes {
		l.PutNode(ShrinkNode(node))
	}
}

func (l testLedger) pods(pods ...*corev1.Pod) {
	for _, pod := range pods {
		l.PutPod(kube.FactsOf(pod))
	}
}

// meter replaces every reading. A key with a slash is a pod's.
func (l testLedger) meter(at time.Time, usage map[string]string) {
	l.t.Helper()
	var nodes []Reading
	l.BeginPodReadings()
	for id, figures := range usage {
		reduced, err := Reduce(fixture.PodMetrics(id, figures, at))
		if err != nil {
			l.t.Fatal(err)
		}
		if reduced.Name != "" {
			l.PutPodReading(ReadingOf(reduced))
			continue
		}
		reduced, _ = Reduce(fixture.NodeMetrics(id, figures, at))
		nodes = append(nodes, ReadingOf(reduced))
	}
	l.EndPodReadings()
	l.ReplaceNodeReadings(nodes)
}

func (l testLedger) account(node string, resource amount.Resource) *Account {
	return l.Books(everything).Node(node).Accounts.Of(resource)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestPercentagesReadAsKubectlPrintsThem(t *testing.T) {
	l := newTestLedger(t)
	l.nodes(
		fixture.Node("a", "", "cpu=1", "cpu=930m"),
		fixture.Node("b", "", "cpu=2", "cpu=940m"),
		fixture.Node("c", "", "cpu=2 pods=1", "cpu=1930m"),
		fixture.Node("d", "", "cpu=1", ""),
	)
	l.pods(
		fixture.Pod("x/a", "a", "cpu=878m", ""),
		fixture.Pod("x/c", "c", "cpu=1", "cpu=2166m"),
		fixture.Pod("x/d", "d", "cpu=290m", ""),
	)
	l.meter(noon, map[string]string{"b": "cpu=162000001n memory=1Gi"})
	equal(t, "878m of 930m", l.account("a", amount.CPU).Ratio(Requested, OfAllocatable).String(), "94%")
	equal(t, "163m of 940m", l.account("b", amount.CPU).Ratio(Usage, OfAllocatable).String(), "17%")
	equal(t, "163m of 2", l.account("b", amount.CPU).Ratio(Usage, OfCapacity).String(), "8%")
	equal(t, "2166m of 1930m", l.account("c", amount.CPU).Ratio(Limit, OfAllocatable).String(), "112%")
	equal(t, "290m of 1", l.account("d", amount.CPU).Ratio(Requested, OfAllocatable).String(), "28%")
	equal(t, "reason", l.Books(everything).Node("c").Overages, []Overage{{amount.CPU, Limit, LimitsOvercommitted}})
}

// The node has 1000Mi, of which 800Mi is allocatable. Its kubelet says 150Mi is for the system and 50Mi the threshold.
func TestTheFirstReasonThatHoldsIsGiven(t *testing.T) {
	for _, c := range []struct {
		node, pods int
		kubelet    bool
		want       Reason
	}{
		{node: 800, pods: 700},
		{node: 1001, pods: 900, want: OverCapacity},
		{node: 1000, want: UsageInReserved},
		{node: 900, pods: 801, want: PodsOverAllocatable},
		{node: 900, pods: 699, want: SystemOverReservation},
		{node: 900, pods: 700, want: SystemUsageCounted},
		{node: 900, pods: 749, kubelet: true, want: SystemOverReservation},
		{node: 900, pods: 750, kubelet: true, want: SystemUsageCounted},
	} {
		l := newTestLedger(t)
		l.nodes(fixture.Node("n", "", "cpu=1 memory=1000Mi pods=1", "memory=800Mi"))
		l.pods(fixture.Pod("x/p", "n", "", ""))
		usage := map[string]string{"n": fmt.Sprintf("cpu=1m memory=%dMi", c.node)}
		if c.pods > 0 {
			usage["x/p"] = fmt.Sprintf("cpu=1m memory=%dMi", c.pods)
		}
		l.meter(noon, usage)
		if c.kubelet {
			settings, err := reservation.ParseKubeletConfig(
				reservation.KubeletConfig{
					KubeReserved: fixture.Pairs("memory=150Mi"),
					EvictionHard: fixture.Pairs("memory.available=50Mi"),
				},
			)
			if err != nil {
				t.Fatal(err)
			}
			l.SetKubelet("n", settings)
		}
		var want []Overage
		if c.want != "" {
			want = []Overage{{amount.Memory, Usage, c.want}}
		}
		equal(t, fmt.Sprintf("%+v", c), l.Books(everything).Node("n").Overages, want)
	}
}

func TestARequestForWhatANodeLacksIsOverWithNoRatio(t *testing.T) {
	l := newTestLedger(t)
	l.nodes(fixture.Node("n", "", "pods=1 hugepages-1Gi=0", ""))
	l.pods(fixture.Pod("x/p", "n", "nvidia.com/gpu=1", ""))
	equal(
		t,
		"overages",
		l.Books(everything).Node("n").Overages,
		[]Overage{{"nvidia.com/gpu", Requested, RequestsOverAllocatable}},
	)
	equal(t, "ratio", l.account("n", "nvidia.com/gpu").Ratio(Requested, OfAllocatable), amount.Ratio{})
	equal(t, "a resource that is neither had nor asked for", l.account("n", "hugepages-1Gi"), nil)
}

func TestWhichPodsCount(t *testing.T) {
	l := newTestLedger(t)
	l.nodes(fixture.Node("n", "", "cpu=1 pods=10", ""))
	for i, phase := range []corev1.PodPhase{
		corev1.PodPending, corev1.PodRunning, corev1.PodUnknown, corev1.PodSucceeded, corev1.PodFailed,
	} {
		pod := fixture.Pod("x/"+string(phase), "n", fmt.Sprintf("cpu=%dm", 1<<i), "")
		pod.Status.Phase = phase
		l.pods(pod)
	}
	terminating, gated := fixture.Pod("x/terminating", "n", "cpu=32m", ""), fixture.Pod("x/gated", "", "cpu=2", "")
	terminating.DeletionTimestamp, gated.Spec.SchedulingGates = new(
		metav1.NewTime(noon),
	), []corev1.PodSchedulingGate{
		{Name: "gate"},
	}
	l.pods(terminating, gated, fixture.OwnedBy("DaemonSet", "d", fixture.Pod("x/agent", "n", "cpu=64m", "")),
		fixture.Pod("x/new", "", "cpu=1", ""), fixture.Unschedulable("", fixture.Pod("x/large", "", "cpu=3", "")))

	cpu := l.account("n", amount.CPU)
	equal(
		t,
		"requested, DaemonSets and free",
		[]int64{cpu.Requested.Value, cpu.DaemonSets.Value, cpu.Free.Value},
		[]int64{1 + 2 + 4 + 32 + 64, 64, 897},
	)
	equal(t, "pods", l.account("n", amount.Pods).Requested.Value, 5)
	waiting := map[string]int64{}
	for _, queue := range l.Books(everything).Queues {
		waiting[queue.Reason.String()] = DemandOf(queue.Demands, amount.CPU).Requested.Value
	}
	equal(t, "pending", waiting, map[string]int64{"new": 1000, "gated": 2000, "unschedulable": 3000})
}

func TestAPoolIsARatioOfSums(t *testing.T) {
	l := newTestLedger(t)
	cordoned := fixture.Node("c", "pool=p", "cpu=4 memory=1Gi pods=9", "")
	cordoned.Spec.Unschedulable = true
	l.nodes(
		fixture.Node("a", "pool=p", "cpu=2 memory=1Gi pods=9", ""),
		fixture.Node("b", "pool=p", "cpu=10 memory=1Gi pods=9", ""),
		cordoned,
	)
	l.pods(fixture.Pod("x/a", "a", "cpu=3", ""), fixture.Pod("x/b", "b", "cpu=1", ""))
	l.meter(noon, map[string]string{"a": "cpu=1 memory=1Mi", "x/a": "cpu=750m memory=1Mi"})

	pool := l.Books(everything).Pools[0]
	cpu := pool.Accounts.Of(amount.CPU)
	equal(t, "4 of 16 cores", cpu.Ratio(Requested, OfAllocatable).Value, 0.25)
	equal(t, "usage of the one node that reported", cpu.Ratio(Usage, OfAllocatable).Value, 0.5)
	equal(t, "free: none of the overfull node's or the cordoned one's", cpu.Free.Value, 9000)
	equal(t, "usage over the requests of the pod that reported", pool.RequestUsage[0].Value, 0.25)
	equal(t, "without b, 4 cores on 2", pool.NodeLoss[0].Value, 2)
	equal(t, "states", pool.ByState, [...]int64{Schedulable: 2, Cordoned: 1, NotReady: 0})
}

func TestPoolOfANode(t *testing.T) {
	for labels, want := range map[string]string{
		"karpenter.sh/nodepool=k eks.amazonaws.com/nodegroup=e":  "k true",
		"cloud.google.com/gke-nodepool=g":                        "g unknown",
		"node-role.kubernetes.io/control-plane= agentpool=azure": "azure unknown",
		"node-role.kubernetes.io/control-plane=":                 "control-plane false",
		"cloud.google.com/gke-nodepool=":                         "unpooled false",
	} {
		l := New(Rules{})
		l.PutNode(ShrinkNode(fixture.Node("n", labels, "cpu=1", "")))
		pool := l.Books(everything).Pools[0]
		equal(t, labels, pool.Name+" "+pool.Autoscaled.String(), want)
	}
	configured := New(Rules{Pools: map[string]PoolRules{"empty": {Autoscaled: new(true)}}}).Books(everything).Pools[0]
	equal(t, "a configured pool with no nodes", configured.Name+" "+configured.Autoscaled.String(), "empty true")
}

func TestUnknownIsNotZero(t *testing.T) {
	l := newTestLedger(t)
	l.nodes(fixture.Node("n", "", "cpu=1 memory=1Gi pods=9", ""))
	usage := map[string]string{"n": "cpu=1 memory=1Gi"}
	for i := range 5 {
		l.pods(fixture.Pod(fmt.Sprint("x/", i), "n", "cpu=1m", ""))
	}
	for reported, want := range []amount.Optional{{}, {}, {}, amount.Some(2), amount.Some(2)} {
		usage[fmt.Sprint("x/", reported)] = "cpu=300u memory=1"
		l.meter(noon, usage)
		equal(
			t,
			fmt.Sprintf("pod usage, rounded once, with %d of 5 reporting", reported+1),
			l.account("n", amount.CPU).PodUsage,
			want,
		)
	}
	withoutPods := l.Books(Known{Nodes: true}).Node("n").Accounts.Of(amount.CPU)
	equal(
		t,
		"with pods lost",
		[]bool{
			withoutPods.Requested.Known,
			withoutPods.Free.Known,
			withoutPods.PodUsage.Known,
			withoutPods.Usage.Known,
		},
		[]bool{false, false, false, true},
	)

	l.ExpireReadings(noon)
	equal(t, "usage at the cutoff", l.account("n", amount.CPU).Usage, amount.Some(1000))
	l.ExpireReadings(noon.Add(time.Second))
	equal(
		t,
		"stale usage",
		[]amount.Optional{l.account("n", amount.CPU).Usage, l.account("n", amount.CPU).PodUsage},
		[]amount.Optional{{}, {}},
	)
}

func TestARecreatedObjectInheritsNoReading(t *testing.T) {
	l := newTestLedger(t)
	node, pod := fixture.Node("n", "", "cpu=1 memory=1Gi pods=9", ""), fixture.Pod("x/p", "n", "", "")
	usage := map[string]string{"n": "cpu=1 memory=1Gi", "x/p": "cpu=1 memory=1Gi"}
	l.nodes(node)
	l.pods(pod)
	l.meter(noon, usage)
	node.CreationTimestamp = metav1.NewTime(noon.Add(time.Second))
	pod.CreationTimestamp = node.CreationTimestamp
	l.nodes(node)
	l.pods(pod)
	for _, when := range []string{"at once", "when the old reading is served again"} {
		equal(
			t,
			when,
			[]amount.Optional{l.account("n", amount.CPU).Usage, l.account("n", amount.CPU).PodUsage},
			[]amount.Optional{{}, {}},
		)
		l.meter(noon, usage)
	}
}

func TestHugeAmountsNeitherWrapNorLinger(t *testing.T) {
	l := newTestLedger(t)
	l.nodes(fixture.Node("a", "", "memory=8Ei", ""), fixture.Node("b", "", "memory=8Ei", "memory=1"))
	l.pods(
		fixture.Pod("x/small", "a", "memory=5", ""),
		fixture.Pod("x/1", "a", "memory=8Ei", ""),
		fixture.Pod("x/2", "a", "memory=8Ei", ""),
	)
	pool := l.Books(everything).Pools[0].Accounts.Of(amount.Memory)
	equal(
		t,
		"capacity and requested",
		[]int64{pool.Capacity, pool.Requested.Value},
		[]int64{math.MaxInt64, math.MaxInt64},
	)
	l.RemovePod("x", "1")
	l.RemovePod("x", "2")
	equal(t, "what is left", l.account("a", amount.Memory).Requested.Value, 5)
}
