package breakdown

import (
	"maps"
	"math"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// builder fills in a Result's rows and total.
type builder struct {
	*Result
	pods func(node string) []ledger.PodBooks
}

func (b *builder) addNodes(nodes []*ledger.NodeBooks) {
	for _, node := range nodes {
		row := Row{
			Node:    node.Name,
			Pool:    node.Pool,
			Fargate: node.Fargate,
			Labels:  b.labelsOf(node),
			Status:  &NodeStatus{State: node.State(), Danger: diagnosis.DangerOf(node)},
			Lines:   b.nodeLines(node.Accounts),
		}
		for _, overage := range node.Overages {
			line := row.line(overage.Resource)
			line.Over100 = append(line.Over100, Overage{Measure: overage.Measure, Reason: overage.Reason})
		}
		b.Rows = append(b.Rows, row)
	}
}

func (b *builder) addPools(pools []*ledger.PoolBooks) {
	for _, pool := range pools {
		b.Rows = append(b.Rows, b.poolRow(pool))
	}
}

func (b *builder) poolRow(pool *ledger.PoolBooks) Row {
	row := Row{
		Pool:          pool.Name,
		Nodes:         amount.Some(int64(len(pool.Nodes))),
		CordonedNodes: pool.ByState[ledger.Cordoned],
		NotReadyNodes: pool.ByState[ledger.NotReady],
		Lines:         b.nodeLines(pool.Accounts),
	}
	for _, node := range pool.Nodes {
		if node.Fargate {
			row.FargateNodes++
		}
		switch node.Danger.Level {
		case ledger.DangerYes:
			row.NodesByDanger.Yes++
		case ledger.DangerClose:
			row.NodesByDanger.Close++
		case ledger.DangerUnknown:
			row.NodesByDanger.Unknown++
		}
	}
	return row
}

// addVirtual adds the rows of the virtual nodes, which no total counts.
func (b *builder) addVirtual(nodes []*ledger.NodeBooks) {
	if len(nodes) == 0 {
		return
	}
	first := len(b.Rows)
	switch b.By {
	case ByNode:
		b.addNodes(nodes)
	case ByPool:
		b.Rows = append(b.Rows, b.poolRow(ledger.Sum(ledger.VirtualPool, nodes)))
	case ByNamespace:
		b.addNamespaces(nodes, nil)
	case ByPod:
		b.addBoundPods(nodes)
	}
	for i := first; i < len(b.Rows); i++ {
		row := &b.Rows[i]
		row.Virtual = true
		for j := range row.Lines {
			row.Lines[j].Free = amount.Optional{}
		}
	}
}

// addNamespaces adds a row for each namespace with pods on these nodes, and returns the pods that it counted.
func (b *builder) addNamespaces(nodes []*ledger.NodeBooks, whole ledger.Accounts) []ledger.PodBooks {
	byNamespace := map[string][]ledger.PodBooks{}
	for _, node := range nodes {
		for _, pod := range b.selectedPods(node.Name) {
			byNamespace[pod.Namespace] = append(byNamespace[pod.Namespace], pod)
		}
	}
	var counted []ledger.PodBooks
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		pods := byNamespace[namespace]
		b.Rows = append(b.Rows, Row{Namespace: namespace, Lines: b.podLines(ledger.SumPods(pods).Demands, whole)})
		counted = append(counted, pods...)
	}
	return counted
}

// addBoundPods adds a row for each pod on these nodes, and returns those pods.
func (b *builder) addBoundPods(nodes []*ledger.NodeBooks) []ledger.PodBooks {
	var counted []ledger.PodBooks
	for _, node := range nodes {
		labels := b.labelsOf(node)
		for _, pod := range b.selectedPods(node.Name) {
			b.Rows = append(b.Rows, Row{
				Namespace: pod.Namespace,
				Pod:       pod.Name,
				Node:      node.Name,
				Pool:      node.Pool,
				Labels:    labels,
				Lines:     b.podLines(pod.Demands(), node.Accounts),
			})
			counted = append(counted, pod)
		}
	}
	return counted
}

// addPendingPods adds the pods that wait for a node. They are in no pool, so naming a pool leaves them out.
func (b *builder) addPendingPods() {
	if len(b.Pools) > 0 {
		return
	}
	for _, pod := range b.selectedPods("") {
		b.Rows = append(b.Rows, Row{Namespace: pod.Namespace, Pod: pod.Name, Lines: b.podLines(pod.Demands(), nil)})
	}
}

// totalPods totals the pods themselves rather than the rows, so that the grouping does not change the total.
// Its usage counts every reading, even those in a namespace where too few pods reported to show its own usage.
func (b *builder) totalPods(pods []ledger.PodBooks, whole ledger.Accounts) {
	sum := ledger.SumPods(pods)
	for i := range sum.Demands {
		sum.Demands[i].Usage = sum.ReportedUsage(sum.Demands[i].Resource)
	}
	b.PodsUnreported, b.PodsExpected = sum.PodsExpected-sum.PodsReported, sum.PodsExpected
	b.Total = Row{Lines: b.podLines(sum.Demands, whole)}
	for i := range b.Total.Lines {
		usage := &b.Total.Lines[i].Usage
		usage.Partial = usage.Amount.Known && b.PodsUnreported > 0
	}
}

func (b *builder) selectedPods(node string) []ledger.PodBooks {
	var selected []ledger.PodBooks
	for _, pod := range b.pods(node) {
		if isSelected(b.Namespaces, pod.Namespace) {
			selected = append(selected, pod)
		}
	}
	return selected
}

func (b *builder) labelsOf(node *ledger.NodeBooks) map[string]string {
	labels := map[string]string{}
	for _, key := range b.Labels {
		if value, exists := node.Labels.Lookup(key); exists {
			labels[key] = value
		}
	}
	return labels
}

// nodeLines makes the lines of a node, or of a sum of nodes.
func (b *builder) nodeLines(accounts ledger.Accounts) []Line {
	lines := make([]Line, len(accounts))
	for i := range accounts {
		account := &accounts[i]
		line := b.lineOf(account)
		line.Capacity = amount.Some(account.Capacity)
		line.Allocatable = amount.Some(account.Allocatable)
		line.BasisSize = amount.Some(account.On(b.Basis))
		line.Reserved = account.Reserved
		line.PodUsage = account.PodUsage
		line.Free = account.Free
		lines[i] = line
	}
	return lines
}

// podLines makes the lines of a pod, or of a sum of pods, as shares of the nodes whose accounts are whole.
func (b *builder) podLines(demands []ledger.Demand, whole ledger.Accounts) []Line {
	lines := make([]Line, len(demands))
	for i, demand := range demands {
		account := ledger.Account{Demand: demand}
		if nodes := whole.Of(demand.Resource); nodes != nil {
			account.Size, account.Metered = nodes.Size, nodes.Size
			account.Claimed = min(account.Claimed, nodes.Claimed) // a node with some of its own counts claims too
		}
		account.Demand = account.WithoutClaimed()
		lines[i] = b.lineOf(&account)
		lines[i].Requested.Amount, lines[i].Limit.Amount = demand.Requested, demand.Limit
	}
	return lines
}

func (b *builder) lineOf(account *ledger.Account) Line {
	return Line{
		Resource:  account.Resource,
		Requested: b.figureOf(account, Requested),
		Limit:     b.figureOf(account, Limit),
		Usage:     b.figureOf(account, Usage),
		Claimed:   account.Claimed,
	}
}

func (b *builder) figureOf(account *ledger.Account, measure Measure) Figure {
	figure := Figure{Measure: measure, Amount: account.Amount(measure), Ratio: account.Ratio(measure, b.Basis)}
	figure.Fullness = figure.Ratio.Value
	if b.By.GroupsNodes() && !figure.Ratio.Known && figure.Amount.Value > 0 {
		figure.Fullness = math.Inf(1)
	}
	return figure
}
