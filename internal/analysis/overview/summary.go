// Package overview picks what a reader should see first: the state of the whole cluster, its nodes by group with
// the worst first, and who holds them. It reads only the books, so its cost follows nodes and namespaces, not pods,
// and it knows nothing that /metrics does not.
package overview

import (
	"cmp"
	"slices"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// mostNamed is how many nodes, and how many queues, a summary names.
const mostNamed = 5

// Summary is the state of the whole cluster. Virtual nodes are in none of its figures.
type Summary struct {
	Provenance
	Counts
	// Urgent is the first few of the nodes that are in danger or close to it, the gravest first.
	Urgent []Node
	// WaitingPods have no node, and the scheduler has refused UnschedulablePods of them.
	WaitingPods, UnschedulablePods int64
	// Queues is the first few of the sets of pods that wait, the unschedulable first.
	Queues []Queue
	// Fullest is nil if no pool has anything to give.
	Fullest *Fullest
	// Totals has cpu and memory.
	Totals []diagnosis.Resource
	// Spending is nil without prices.
	Spending *Spending
}

// Counts counts a set of nodes.
type Counts struct {
	Nodes, Cordoned, NotReady int64
	InDanger, Close, Unknown  int64
	// Unmetered have no usage reading, and so are not in the set's usage.
	Unmetered int64
	// ThresholdUnread are those of the Unknown that lack only their eviction threshold.
	ThresholdUnread int64
}

// Queue is the pods of one namespace that wait for one reason.
type Queue struct {
	Namespace string
	Reason    kube.WaitReason
	Pods      int64
}

// Fullest is the pool and resource with the highest share requested.
type Fullest struct {
	Pool     string
	Resource amount.Resource
	Ratio    amount.Ratio
}

// Provenance is what the figures are of, and what they lack.
type Provenance struct {
	origin.Origin
	// FromFile tells a file with no date from a live cluster.
	FromFile bool
	// NoPods marks a file that was most likely taken without them.
	NoPods bool
	// NodeSelector is empty unless some nodes may be left out.
	NodeSelector string
	Down         []DownSource
}

// DownSource is a source that is not being read.
type DownSource struct {
	Name string
	// LastSuccess is zero if it never was.
	LastSuccess time.Time
}

// Summarize needs a view whose nodes and pods are known.
func Summarize(view *state.View, basis Basis) *Summary {
	nodes := realNodes(view.Books)
	s := &Summary{
		Provenance: ProvenanceOf(view), Counts: countsOf(nodes),
		Fullest: fullestPool(view.Books.Pools, basis), Spending: spendingOf(view),
	}
	for _, resource := range []amount.Resource{amount.CPU, amount.Memory} {
		s.Totals = append(s.Totals, diagnosis.ResourceOf(totalOf(view.Books, resource), nil))
	}
	urgent := slices.DeleteFunc(nodes, func(node *ledger.NodeBooks) bool { return len(node.Danger.Findings) == 0 })
	slices.SortStableFunc(urgent, func(a, b *ledger.NodeBooks) int { return cmp.Compare(urgency(b), urgency(a)) })
	for _, node := range urgent[:min(len(urgent), mostNamed)] {
		s.Urgent = append(s.Urgent, nodeOf(node, amount.Memory))
	}
	s.addQueues(view.Books.Queues)
	return s
}

// ProvenanceOf counts only usage as down in a file, for the other optional sources are rarely in one.
func ProvenanceOf(view *state.View) Provenance {
	p := Provenance{Origin: origin.Of(view), FromFile: view.FromFile, NodeSelector: view.NodeSelector.String()}
	p.NoPods = view.FromFile && p.NodeSelector == "" && len(view.Books.Holdings)+len(view.Books.Queues) == 0
	for _, source := range view.Sources {
		isUsage := source.Name == kube.NodeMetrics.Source || source.Name == kube.PodMetrics.Source
		if !source.Up && (isUsage || !view.FromFile && !view.Example) {
			p.Down = append(p.Down, DownSource{Name: source.Name, LastSuccess: source.LastSuccess})
		}
	}
	return p
}

func realNodes(books *ledger.Books) []*ledger.NodeBooks {
	return slices.DeleteFunc(slices.Clone(books.Nodes), func(node *ledger.NodeBooks) bool { return node.Virtual })
}

// totalOf adds up one resource of all the pools.
func totalOf(books *ledger.Books, resource amount.Resource) *ledger.Account {
	total := &ledger.Account{Demand: ledger.Demand{Resource: resource}}
	for _, pool := range books.Pools {
		total.Add(accountOf(pool.Accounts, resource))
	}
	return total
}

// accountOf has nothing known for a resource that the nodes neither offer nor are asked for.
func accountOf(accounts ledger.Accounts, resource amount.Resource) *ledger.Account {
	account := accounts.Of(resource)
	if account == nil {
		return &ledger.Account{Demand: ledger.Demand{Resource: resource}}
	}
	return account
}

func countsOf(nodes []*ledger.NodeBooks) Counts {
	counts := Counts{Nodes: int64(len(nodes))}
	for _, node := range nodes {
		switch node.State() {
		case ledger.Cordoned:
			counts.Cordoned++
		case ledger.NotReady:
			counts.NotReady++
		}
		switch node.Danger.Level {
		case ledger.DangerYes:
			counts.InDanger++
		case ledger.DangerClose:
			counts.Close++
		case ledger.DangerUnknown:
			counts.Unknown++
			if node.Ready && node.Danger.NodeMargin.Known && node.Danger.NodeMargin.Bound != ledger.Exactly {
				counts.ThresholdUnread++
			}
		}
		memory := node.Accounts.Of(amount.Memory)
		if memory == nil || !memory.Usage.Known {
			counts.Unmetered++
		}
	}
	return counts
}

// fullestPool leaves out huge pages, which are set aside to be all taken.
func fullestPool(pools []*ledger.PoolBooks, basis Basis) *Fullest {
	var fullest *Fullest
	for _, pool := range pools {
		for i := range pool.Accounts {
			account := &pool.Accounts[i]
			ratio := account.Ratio(ledger.Requested, basis)
			if ratio.Known && !account.Resource.IsHugePages() && (fullest == nil || ratio.Value > fullest.Ratio.Value) {
				fullest = &Fullest{Pool: pool.Name, Resource: account.Resource, Ratio: ratio}
			}
		}
	}
	return fullest
}

func (s *Summary) addQueues(queues []ledger.Queue) {
	for _, queue := range queues {
		s.WaitingPods += queue.Pods
		if queue.Reason == kube.WaitUnschedulable {
			s.UnschedulablePods += queue.Pods
		}
		s.Queues = append(s.Queues, Queue{Namespace: queue.Namespace, Reason: queue.Reason, Pods: queue.Pods})
	}
	slices.SortStableFunc(s.Queues, func(a, b Queue) int {
		return cmp.Or(cmp.Compare(b.Reason, a.Reason), cmp.Compare(b.Pods, a.Pods))
	})
	s.Queues = s.Queues[:min(len(s.Queues), mostNamed)]
}
