package cost

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// roundUnits makes a core, 4Gi of memory and a tenth of a GPU cost 0.04 each.
const roundUnits = "default: {perCoreHour: 0.04, perGiBHour: 0.01, perGPUHour: 0.4}"

func rulesOf(t *testing.T, configuration string) ledger.Rules {
	t.Helper()
	return ledger.Rules{PoolLabels: []string{"pool"}, Prices: statetest.Config(t, configuration).Prices}
}

func booksOf(rules ledger.Rules, nodes []*corev1.Node, pods []*corev1.Pod) *ledger.Books {
	l := ledger.New(rules)
	for _, node := range nodes {
		l.PutNode(ledger.ShrinkNode(node))
	}
	for _, pod := range pods {
		l.PutPod(kube.FactsOf(pod))
	}
	return l.Books(ledger.Known{Nodes: true, Pods: true})
}

func ofType(instanceType string) string { return corev1.LabelInstanceTypeStable + "=" + instanceType }

func TestANodeTakesItsPoolsPriceThenItsTypesThenTheDefault(t *testing.T) {
	const (
		size     = "cpu=2 memory=8Gi"
		unpriced = -1
		noGPU    = "prices: {default: {perCoreHour: 0.04, perGiBHour: 0.01}}"
		all      = "prices: {instanceTypes: {big: {perHour: 0.5}}, " + roundUnits + "}\n" +
			"nodePools: [{name: spot, price: {perHour: 0.07}}, {name: owned, price: {perHour: 0}}]"
	)
	for _, c := range []struct {
		name, configuration, labels, capacity string
		want                                  float64
	}{
		{"the pool comes first", all, "pool=spot " + ofType("big"), size, 0.07},
		{"then the instance type", all, "pool=other " + ofType("big"), size, 0.5},
		{"the older label names the type too", all, corev1.LabelInstanceType + "=big", size, 0.5},
		{"then the units of capacity", all, ofType("small"), size + " ephemeral-storage=1Ti pods=110", 0.16},
		{"a price of 0 is a price", all, "pool=owned", size, 0},
		{"huge pages are not paid for twice", all, "", size + " hugepages-2Mi=2Gi", 0.16},
		{"GPUs of any vendor count", all, "", size + " amd.com/gpu=2", 0.96},
		{"time-sliced replicas are one GPU", all, "nvidia.com/gpu.replicas=4", size + " nvidia.com/gpu=8", 0.96},
		{"seven MIG slices are one GPU", all, "", size + " nvidia.com/mig-3g.20gb=2 nvidia.com/mig-1g.5gb=1", 0.56},
		{"another device is no GPU", noGPU, "", size + " vpc.amazonaws.com/pod-eni=9", 0.16},
		{"GPUs are not free for want of a price", noGPU, "", size + " nvidia.com/gpu=1", unpriced},
		{"a node that reports no size is not free", all, "", "", unpriced},
		{"a virtual node's size is made up", all, "type=virtual-kubelet", "cpu=10000 memory=4Ti", unpriced},
		{"no price applies", "prices: {instanceTypes: {big: {perHour: 1}}}", ofType("small"), size, unpriced},
		{"there are no prices", "", "", size, unpriced},
	} {
		books := booksOf(rulesOf(t, c.configuration), []*corev1.Node{fixture.Node("n", c.labels, c.capacity, "")}, nil)
		want := amount.Cost{PerHour: amount.MoneyOf(c.want), Priced: 1}
		if c.want == unpriced {
			want = amount.Cost{Unpriced: 1}
		}
		if got := OfNodes(books.Nodes...).Cost; got != want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, want)
		}
	}
}

func TestAPriceIsSplitInTheProportionsOfTheDefaultOrElseOpenCosts(t *testing.T) {
	const flat = "instanceTypes: {a: {perHour: 0.096}}"
	for _, c := range []struct {
		name, prices, capacity string
		want                   []float64
	}{
		{"the default's", flat + ", " + roundUnits, "cpu=2 memory=16Gi", []float64{0.032, 0.064}},
		// 0.096 × 0.063222 / (0.063222 + 0.033896)
		{"OpenCost's", flat, "cpu=2 memory=8Gi", []float64{0.062494203, 0.033505797}},
		{
			"OpenCost's, if the default weighs nothing", flat + ", default: {perCoreHour: 0, perGiBHour: 0}",
			"cpu=2 memory=8Gi", []float64{0.062494203, 0.033505797},
		},
		// 0.096 × (0.063222, 0.033896, 0.95) / 1.047118
		{
			"all OpenCost's, if the default lacks GPUs", flat + ", default: {perCoreHour: 500, perGiBHour: 70}",
			"cpu=2 memory=8Gi nvidia.com/gpu=1", []float64{0.005796206, 0.003107592, 0.087096202},
		},
	} {
		node := fixture.Node("n", ofType("a"), c.capacity, "")
		var got []float64
		for _, share := range booksOf(rulesOf(t, "prices: {"+c.prices+"}"), []*corev1.Node{node}, nil).Nodes[0].Price.Resources {
			got = append(got, share.PerHour.Float())
		}
		if diff := cmp.Diff(c.want, got, cmpopts.EquateApprox(0, 2e-9)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestWhereANodesPriceGoes(t *testing.T) {
	for _, c := range []struct {
		name, capacity, allocatable, daemonSet, workload string
		// want is reserved, DaemonSets, workloads and unrequested.
		want [partCount]float64
	}{
		{
			"an ordinary node", "cpu=4 memory=16Gi", "cpu=3500m memory=14Gi", "cpu=250m memory=1Gi", "cpu=1 memory=8Gi",
			[...]float64{0.02 + 0.02, 0.01 + 0.01, 0.04 + 0.08, 0.09 + 0.05},
		},
		{
			"requests over allocatable share its price", "cpu=4 memory=16Gi", "cpu=3", "cpu=2", "cpu=4",
			[...]float64{0.04, 0.04, 0.08, 0.16},
		},
		{
			"a GPU failed under its pod", "cpu=1 memory=4Gi amd.com/gpu=4", "amd.com/gpu=3", "", "amd.com/gpu=4",
			[...]float64{0.4, 0, 1.2, 0.08},
		},
		{
			"huge pages are no reservation", "cpu=1 memory=16Gi hugepages-1Gi=4Gi", "memory=11Gi", "", "hugepages-1Gi=3Gi",
			[...]float64{0.01, 0, 0.03, 0.04 + 0.11 + 0.01},
		},
		{
			"allocatable over capacity costs no more", "cpu=1 memory=4Gi", "cpu=2", "", "cpu=1500m",
			[...]float64{0, 0, 0.04, 0.04},
		},
		{
			"nothing is allocatable", "cpu=1 memory=4Gi", "cpu=0 memory=0", "cpu=1", "memory=1Gi",
			[...]float64{0.08, 0, 0, 0},
		},
		{
			"what the node lacks costs nothing", "cpu=1 memory=4Gi", "", "", "nvidia.com/gpu=1",
			[...]float64{0, 0, 0, 0.08},
		},
	} {
		books := booksOf(rulesOf(t, "prices: {"+roundUnits+"}"),
			[]*corev1.Node{fixture.Node("n", "", c.capacity, c.allocatable)},
			[]*corev1.Pod{
				fixture.OwnedBy("DaemonSet", "logs", fixture.Pod("a/logs", "n", c.daemonSet, "")),
				fixture.Pod("b/web", "n", c.workload, ""),
			})
		var want Parts
		for part, sum := range c.want {
			want[part] = amount.MoneyOf(sum)
		}
		if got := OfNodes(books.Nodes...).Parts; got != want {
			t.Errorf("%s: got %v, want %v", c.name, got, want)
		}
		if a, b := books.Holdings[0].Cost, books.Holdings[1].Cost; a.PerHour != want[DaemonSets] || b.PerHour != want[Workloads] {
			t.Errorf("%s: the namespaces cost %+v and %+v", c.name, a, b)
		}
	}
}

func TestInAMixedPoolAPodPaysItsOwnNodesRate(t *testing.T) {
	const size, half = "cpu=2 memory=8Gi", "cpu=1 memory=4Gi"
	books := booksOf(rulesOf(t, "prices: {instanceTypes: {cheap: {perHour: 0.1}, dear: {perHour: 0.9}}}"),
		[]*corev1.Node{
			fixture.Node("cheap", ofType("cheap"), size, ""),
			fixture.Node("dear", ofType("dear"), size, ""),
			fixture.Node("unpriced", ofType("new"), size, ""),
		},
		[]*corev1.Pod{
			fixture.Pod("a/1", "cheap", size, ""),
			fixture.Pod("b/1", "dear", size, ""), fixture.Pod("b/2", "unpriced", half, ""),
			fixture.Pod("c/1", "unpriced", half, ""), fixture.Pod("c/waits", "", half, ""),
		})
	got := []amount.Cost{OfNodes(books.Nodes...).Cost}
	for _, holding := range books.Holdings {
		got = append(got, holding.Cost)
	}
	want := []amount.Cost{
		{PerHour: amount.MoneyOf(1), Priced: 2, Unpriced: 1},
		{PerHour: amount.MoneyOf(0.1), Priced: 1},
		{PerHour: amount.MoneyOf(0.9), Priced: 1, Unpriced: 1},
		{Unpriced: 1},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the pool, then each namespace (-want +got):\n%s", diff)
	}
}

func TestAMachineThatIsNotInTheCluster(t *testing.T) {
	const listed = "instanceTypes: {big: {perHour: 0.5}}"
	for _, c := range []struct {
		prices, instanceType string
		want                 amount.Cost
	}{
		{listed + ", " + roundUnits, "big", amount.Cost{PerHour: amount.MoneyOf(0.5), Priced: 1}},
		{listed + ", " + roundUnits, "small", amount.Cost{PerHour: amount.MoneyOf(0.16), Priced: 1}},
		{listed, "small", amount.Cost{Unpriced: 1}},
		{"", "big", amount.Cost{Unpriced: 1}},
	} {
		prices := rulesOf(t, "prices: {"+c.prices+"}").Prices
		if got := OfMachine(prices, c.instanceType, fixture.Resources("cpu=2 memory=8Gi")); got != c.want {
			t.Errorf("%s with %s: got %+v, want %+v", c.instanceType, c.prices, got, c.want)
		}
	}
}
