package breakdown

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// podSet is the pods, or the parts of pods, that agree in every key.
type podSet struct {
	names Row
	pods  []ledger.PodBooks
}

// podSets collects the podSets of one nodeSet.
type podSets struct {
	onNodes    Row
	inOrder    []*podSet
	byIdentity map[string]*podSet
}

// groupPods makes the rows and the total of sets of pods.
func (b *builder) groupPods(selected selection) {
	var counted []ledger.PodBooks
	for _, set := range b.splitNodes(selected.nodes) {
		counted = append(counted, b.addPodsOn(set, set.accounts())...)
	}
	if b.listsPending() {
		waiting := &podSets{}
		for _, pod := range b.selectedPods("") {
			b.addToSets(waiting, pod, nil)
		}
		b.addPodSets(waiting, nil)
	}
	for _, set := range b.splitNodes(selected.virtualNodes) {
		var whole ledger.Accounts
		if slices.Contains(b.keys, ByNode) {
			whole = set.accounts()
		}
		b.addPodsOn(set, whole)
	}
	b.totalPods(counted, ledger.SumPools(selected.pools))
}

// listsPending reports whether pods that wait have rows. They are in no pool, so naming a pool leaves them out.
func (b *builder) listsPending() bool { return slices.Contains(b.keys, ByPod) && len(b.Pools) == 0 }

// addPodsOn adds the rows of the pods on some nodes, as shares of whole, and returns those pods.
func (b *builder) addPodsOn(set *nodeSet, whole ledger.Accounts) []ledger.PodBooks {
	var counted []ledger.PodBooks
	sets := &podSets{onNodes: set.names}
	for _, node := range set.nodes {
		for _, pod := range b.selectedPods(node.Name) {
			b.addToSets(sets, pod, node.Price)
			counted = append(counted, pod)
		}
	}
	b.addPodSets(sets, whole)
	return counted
}

func (b *builder) selectedPods(node string) []ledger.PodBooks {
	var selected []ledger.PodBooks
	for _, pod := range b.view.PodBooks(node) {
		matches := b.PodSelector == nil || b.PodSelector.Matches(labels.Set(pod.Details.Labels))
		if matches && isSelected(b.Namespaces, pod.Namespace) {
			selected = append(selected, pod)
		}
	}
	return selected
}

// addToSets puts a pod in its set, or each of its containers in theirs.
func (b *builder) addToSets(sets *podSets, pod ledger.PodBooks, price *ledger.NodePrice) {
	parts := []ledger.ContainerBooks{{PodBooks: pod}}
	if slices.Contains(b.keys, ByContainer) {
		parts = pod.ByContainer(price)
	}
	if sets.byIdentity == nil {
		sets.byIdentity = map[string]*podSet{}
	}
	for _, part := range parts {
		names, identity := b.namesOf(part, sets.onNodes)
		set := sets.byIdentity[identity]
		if set == nil {
			set = &podSet{names: names}
			sets.inOrder, sets.byIdentity[identity] = append(sets.inOrder, set), set
		}
		set.pods = append(set.pods, part.PodBooks)
	}
}

// namesOf adds the values of the keys that are of a pod. Its identity differs wherever they do.
func (b *builder) namesOf(part ledger.ContainerBooks, onNodes Row) (names Row, identity string) {
	names = onNodes
	names.Group = maps.Clone(onNodes.Group)
	var quoted []byte
	for _, key := range b.keys {
		var value string
		switch {
		case key.isOfNode():
			continue
		case key == ByNamespace:
			value = part.Namespace
		case key == ByPod:
			value = part.Name
		case key == ByContainer:
			value = cmp.Or(part.Container, RestOfPod)
		case key == ByWorkload:
			workload := b.view.Workload(part.PodFacts)
			names.Kind, value = workload.Kind, cmp.Or(workload.Name, None)
		default:
			value = cmp.Or(part.Details.Labels[key.Label()], b.view.NamespaceLabel(part.Namespace, key.Label()))
		}
		names.setName(key, value)
		quoted = strconv.AppendQuote(quoted, value)
	}
	return names, string(quoted) + names.Kind
}

func (b *builder) addPodSets(sets *podSets, whole ledger.Accounts) {
	for _, set := range sets.inOrder {
		sum := ledger.SumPods(set.pods)
		row := b.podSetRow(set, &sum, whole)
		row.setUnused(sum.Readings, false)
		b.Rows = append(b.Rows, row)
	}
}

func (b *builder) podSetRow(set *podSet, sum *ledger.PodSum, whole ledger.Accounts) Row {
	row := set.names
	row.Pods, row.Lines = int64(len(set.pods)), b.podLines(sum.Demands, whole)
	if b.view.Config.Prices != nil {
		row.Cost = sum.Cost
	}
	return row
}

// totalPods totals the pods themselves rather than the rows, so that the grouping does not change the total.
// Its usage counts every reading, even those in a row where too few pods reported to show its own usage.
func (b *builder) totalPods(pods []ledger.PodBooks, whole ledger.Accounts) {
	sum := ledger.SumPods(pods)
	for i := range sum.Demands {
		sum.Demands[i].Usage = sum.Readings.Usage(sum.Demands[i].Resource)
	}
	b.Readings = sum.Readings
	b.Total = b.podSetRow(&podSet{pods: pods}, &sum, whole)
	b.Total.setUnused(b.Readings, true)
	for i := range b.Total.Lines {
		line := &b.Total.Lines[i]
		line.UsagePartial = line.Usage.Known && b.Readings.Reported < b.Readings.Expected
	}
}

// holdingRows makes a row for each namespace or team without any pod, from what the ledger says that it holds.
func (b *builder) holdingRows() (rows []Row, total Row) {
	holdings := b.view.Books.Holdings
	if b.By == ByTeam {
		holdings = b.view.Teams()
	}
	nameOf := func(holding ledger.Holding) string { return cmp.Or(holding.Namespace, holding.Team) }
	var held, all []ledger.Holding
	whole := ledger.SumPools(b.view.Books.Pools)
	rowOf := func(held []ledger.Holding) Row {
		sum := ledger.SumHoldings(held)
		row := Row{Cost: sum.Cost, Lines: b.podLines(sum.Demands, whole)}
		row.Pods = ledger.DemandOf(sum.Demands, amount.Pods).Requested.Value
		row.setUnused(sum.Readings, false)
		return row
	}
	for i, holding := range holdings {
		if holding.Pool != ledger.VirtualPool {
			held, all = append(held, holding), append(all, holding)
		}
		if isLast := i+1 == len(holdings) || nameOf(holdings[i+1]) != nameOf(holding); isLast && len(held) > 0 {
			row := rowOf(held)
			row.setName(b.By, nameOf(holding))
			rows, held = append(rows, row), held[:0]
		}
	}
	if b.By == ByNamespace {
		rows = b.withWaiting(rows, whole)
	}
	return rows, rowOf(all)
}

// withWaiting counts each namespace's Pending pods, and adds the namespaces that have no other. The rows are in order.
func (b *builder) withWaiting(rows []Row, whole ledger.Accounts) []Row {
	none := []ledger.Demand{
		{Resource: amount.CPU, Requested: amount.Some(0)}, {Resource: amount.Memory, Requested: amount.Some(0)},
	}
	for _, queue := range b.view.Books.Queues {
		at, exists := slices.BinarySearchFunc(rows, queue.Namespace, func(row Row, name string) int {
			return cmp.Compare(row.Namespace, name)
		})
		if !exists {
			rows = slices.Insert(rows, at, Row{Namespace: queue.Namespace, Lines: b.podLines(none, whole)})
		}
		rows[at].Waiting += queue.Pods
	}
	return rows
}
