package collector

import (
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

const cached = " Cached from metrics-server; absent without a fresh reading."

// figure is something that a node's account and a pool's both have.
type figure struct {
	suffix, help string
	labels       []string
	each         func(*ledger.Account, *samples)
}

func sharedFigures() []figure {
	return []figure{
		amountFigure("capacity", "The size of the machine, from the node's status.",
			func(a *ledger.Account) amount.Optional { return amount.Some(a.Capacity) }),
		amountFigure("allocatable", "What the scheduler may give to pods, from the node's status.",
			func(a *ledger.Account) amount.Optional { return amount.Some(a.Allocatable) }),
		amountFigure("reserved", "Capacity less allocatable. For a device, such as a GPU, this means unhealthy.",
			func(a *ledger.Account) amount.Optional { return a.Reserved }),
		{
			suffix: "reserved_part",
			help: "Reserved, split into kube, system, eviction, hugepages and unexplained (which may be " +
				"negative). Zero parts are absent.",
			labels: []string{"resource", "unit", "part"},
			each:   reservedParts,
		},
		amountFigure("requested",
			"Requests of the pods that have not finished, as the scheduler counts them. For pods, their number.",
			func(a *ledger.Account) amount.Optional { return a.Requested }),
		amountFigure("limit", "Limits of the pods that have not finished. A missing limit adds nothing.",
			func(a *ledger.Account) amount.Optional { return a.Limit }),
		amountFigure("free", "Allocatable less requested, not below 0. A node that is not schedulable has none.",
			func(a *ledger.Account) amount.Optional { return a.Free }),
		amountFigure("daemonset_requested", "The part of requested that belongs to DaemonSets; cpu and memory.",
			func(a *ledger.Account) amount.Optional {
				return amount.Optional{Value: a.DaemonSets.Value, Known: a.DaemonSets.Known && a.Resource.IsMetered()}
			}),
		{
			suffix: "unlimited_pods",
			help:   "Pods with no limit; cpu and memory.",
			labels: []string{"resource"},
			each:   func(a *ledger.Account, out *samples) { out.count(a.UnlimitedPods, string(a.Resource)) },
		},
		amountFigure("usage", "Usage of the whole machine, system included, as kubectl top node shows it."+cached,
			func(a *ledger.Account) amount.Optional { return a.Usage }),
		amountFigure("pod_usage",
			"Usage of the pods: a lower bound, for nodes where four in five running pods reported."+cached,
			func(a *ledger.Account) amount.Optional { return a.PodUsage }),
		ratioFigure(ledger.Requested, "Requested over the basis, allocatable or capacity."),
		ratioFigure(ledger.Limit, "Limits over the basis, allocatable or capacity."),
		ratioFigure(ledger.Usage,
			"Usage over the basis, allocatable or capacity, counting only nodes that reported."+cached),
		{
			suffix: "system_usage_ratio",
			help: "Usage less pod usage, over what is held back for the system. " +
				"It overstates, for pod usage is a lower bound." + cached,
			labels: []string{"resource"},
			each:   func(a *ledger.Account, out *samples) { out.ratio(a.SystemRatio(), string(a.Resource)) },
		},
	}
}

func amountFigure(suffix, help string, pick func(*ledger.Account) amount.Optional) figure {
	return figure{
		suffix: suffix,
		help:   help,
		labels: []string{"resource", "unit"},
		each:   func(a *ledger.Account, out *samples) { out.amount(a.Resource, pick(a)) },
	}
}

func ratioFigure(measure ledger.Measure, help string) figure {
	return figure{
		suffix: string(measure) + "_ratio",
		help:   help,
		labels: []string{"resource", "basis"},
		each: func(a *ledger.Account, out *samples) {
			for _, basis := range ledger.Bases() {
				out.ratio(a.Ratio(measure, basis), string(a.Resource), string(basis))
			}
		},
	}
}

func reservedParts(a *ledger.Account, out *samples) {
	for part, value := range a.Parts {
		if value != 0 {
			out.add(a.Resource.InBaseUnit(value), string(a.Resource), a.Resource.Unit(), ledger.Part(part).String())
		}
	}
}

func (f figure) addSamples(accounts ledger.Accounts, out *samples) {
	for i := range accounts {
		f.each(&accounts[i], out)
	}
}

func nodeAccountFamilies() []family {
	expected := amountFigure("reserved_expected",
		"What reserved would be under the provider's policy, eviction and hugepages included; cpu and memory.",
		func(a *ledger.Account) amount.Optional { return a.Expected })
	var families []family
	for _, f := range append(sharedFigures(), expected) {
		each := func(node *ledger.NodeBooks, out *samples) { f.addSamples(node.Accounts, out) }
		families = append(families, nodeFamily(f.suffix, f.help, f.labels, each))
	}
	return families
}

func poolAccountFamilies() []family {
	drift := amountFigure("reserved_drift",
		"Reserved less what the policy expects, signed, over the nodes with a known policy; cpu and memory.",
		func(a *ledger.Account) amount.Optional { return a.Drift })
	var families []family
	for _, f := range append(sharedFigures(), drift) {
		each := func(pool *ledger.PoolBooks, out *samples) { f.addSamples(pool.Accounts, out) }
		families = append(families, poolFamily(f.suffix, f.help, f.labels, each))
	}
	return families
}
