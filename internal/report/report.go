// Package report lays the books out by node, pool, namespace or pod, as a table
// or as data. It only selects and formats: it imports the ledger, and never a source.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Grouping is what a row stands for.
type Grouping string

// The groupings.
const (
	ByNode      Grouping = "node"
	ByPool      Grouping = "pool"
	ByNamespace Grouping = "namespace"
	ByPod       Grouping = "pod"
)

// ofMachines reports whether the rows have a size of their own.
func (g Grouping) ofMachines() bool { return g == ByNode || g == ByPool }

// Options says which rows to show, and how.
type Options struct {
	By    Grouping
	Basis ledger.Basis
	// Pools, Namespaces and Resources keep only those named; an empty list keeps all.
	Pools, Namespaces []string
	Resources         []amount.Resource
	// Labels are the node labels to add as columns.
	Labels []string
	Order  Order
	// Over keeps only the lines with a figure above this share of the basis.
	Over amount.Ratio
	// Example marks the example cluster.
	Example bool
}

// Report is rows and their total, ready to be written.
type Report struct {
	Options
	rows []row
	// total covers every selected row, including those that Over hides.
	total row
	count int
}

type row struct {
	namespace, pod, pool string
	// node is nil unless the row is a node, or a pod that has one.
	node *ledger.NodeBooks
	// nodes counts a pool's nodes.
	nodes int
	// accounts holds a line for each resource. For pods, its sizes are those that they are a share of.
	accounts ledger.Accounts
}

// New selects and orders the rows.
func New(from *ledger.Ledger, books *ledger.Books, options Options) (*Report, error) {
	pools, nodes, err := selectPools(books, options.Pools)
	if err != nil {
		return nil, err
	}
	r, all := &Report{Options: options}, ledger.Sum("", nodes)
	r.total = row{nodes: len(nodes), accounts: all.Accounts}
	switch options.By {
	case ByNode:
		for _, node := range nodes {
			r.rows = append(r.rows, row{node: node, pool: node.Pool, accounts: node.Accounts})
		}
	case ByPool:
		for _, pool := range pools {
			r.rows = append(r.rows, row{pool: pool.Name, nodes: len(pool.Nodes), accounts: pool.Accounts})
		}
	case ByNamespace:
		for _, holding := range from.Namespaces(nodes) {
			r.addHolder(row{namespace: holding.Namespace}, holding.Demands, all.Accounts)
		}
	case ByPod:
		r.addPods(from, nodes)
	}
	if !options.By.ofMachines() {
		r.total = row{accounts: shares(r.boundDemands(), all.Accounts)}
	}
	if err := r.checkResources(); err != nil {
		return nil, err
	}
	r.count = len(r.rows)
	r.sort()
	r.narrow()
	return r, nil
}

func selectPools(books *ledger.Books, names []string) (pools []*ledger.PoolBooks, nodes []*ledger.NodeBooks, err error) {
	var known []string
	for _, pool := range books.Pools {
		if known = append(known, pool.Name); keeps(names, pool.Name) {
			pools = append(pools, pool)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, nil, fmt.Errorf("there is no pool %q; the pools are %s", name, strings.Join(known, ", "))
		}
	}
	for _, node := range books.Nodes {
		if keeps(names, node.Pool) {
			nodes = append(nodes, node)
		}
	}
	return pools, nodes, nil
}

func keeps[T comparable](only []T, value T) bool {
	return len(only) == 0 || slices.Contains(only, value)
}

func (r *Report) addPods(from *ledger.Ledger, nodes []*ledger.NodeBooks) {
	for _, node := range nodes {
		for _, pod := range from.Pods(node.Name) {
			r.addHolder(row{namespace: pod.Namespace, pod: pod.Name, node: node, pool: node.Pool}, pod.Demands, node.Accounts)
		}
	}
	if len(r.Pools) == 0 {
		for _, pod := range from.Pods("") {
			r.addHolder(row{namespace: pod.Namespace, pod: pod.Name}, pod.Demands, nil)
		}
	}
}

func (r *Report) addHolder(holder row, demands []ledger.Demand, of ledger.Accounts) {
	if keeps(r.Namespaces, holder.namespace) {
		holder.accounts = shares(demands, of)
		r.rows = append(r.rows, holder)
	}
}

// shares sets what some pods hold against the machines that they are on.
func shares(demands []ledger.Demand, of ledger.Accounts) ledger.Accounts {
	accounts := make(ledger.Accounts, len(demands))
	for i, demand := range demands {
		accounts[i].Demand = demand
		if whole := of.Of(demand.Resource); whole != nil {
			accounts[i].Size, accounts[i].Metered = whole.Size, whole.Size
		}
	}
	return accounts
}

// boundDemands adds up the rows, but for pods that wait: they hold nothing yet.
func (r *Report) boundDemands() []ledger.Demand {
	var sums []ledger.Demand
	for _, row := range r.rows {
		if r.By == ByPod && row.node == nil {
			continue
		}
		for _, account := range row.accounts {
			at, found := slices.BinarySearchFunc(sums, account.Resource, func(d ledger.Demand, resource amount.Resource) int { return d.Resource.Compare(resource) })
			if found {
				sums[at] = sums[at].Plus(account.Demand)
			} else {
				sums = slices.Insert(sums, at, account.Demand)
			}
		}
	}
	return sums
}
