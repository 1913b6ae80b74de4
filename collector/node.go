package collector

import (
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func nodeFamily(suffix, help string, labels []string, each func(*ledger.NodeBooks, *samples)) family {
	return family{
		name:   "capacity_node_" + suffix,
		help:   help,
		labels: append([]string{"node", "pool"}, labels...),
		each: func(s *figures.Scrape, out *samples) {
			if out.nodes == nil {
				out.nodes = nodeSubjects(s.Books.Nodes, out.spell)
			}
			for _, node := range out.nodes {
				out.aboutSpelt(node.name, node.pool)
				each(node.books, out)
			}
		},
	}
}

type nodeSubject struct {
	name, pool string
	books      *ledger.NodeBooks
}

// nodeSubjects spells the names once, and side by side. Every family reads them all, and in a large
// cluster fetching each from its own corner of the heap takes longer than writing it.
func nodeSubjects(nodes []*ledger.NodeBooks, spell func(string) string) []nodeSubject {
	var all strings.Builder
	copyOf := func(name string) string {
		start := all.Len()
		all.WriteString(spell(name))
		return all.String()[start:]
	}
	subjects := make([]nodeSubject, len(nodes))
	for i, node := range nodes {
		subjects[i] = nodeSubject{name: copyOf(node.Name), pool: copyOf(node.Pool), books: node}
	}
	return subjects
}

func nodeFamilies() []family {
	return []family{
		nodeFamily("info", "1, with what the node is.",
			[]string{"provider", "instance_type", "zone", "os", "kubelet_version"},
			func(node *ledger.NodeBooks, out *samples) {
				out.add(
					1,
					string(node.Reservation.Provider),
					node.InstanceType,
					node.Zone,
					node.OS,
					node.KubeletVersion,
				)
			}),
		nodeFamily("schedulable", "1 when the node is Ready and not cordoned, else 0.", nil,
			func(node *ledger.NodeBooks, out *samples) { out.flag(node.State() == ledger.Schedulable) }),
		nodeFamily("pressure", "1 while MemoryPressure, DiskPressure or PIDPressure holds; absent otherwise.",
			[]string{"condition"},
			func(node *ledger.NodeBooks, out *samples) {
				for _, condition := range node.Pressure {
					out.add(1, condition)
				}
			}),
		nodeFamily("danger",
			"1 for each cause of eviction that holds (level yes) or is near (close): memory_pressure, "+
				"disk_pressure, pid_pressure, node_memory or pod_memory, and with --kubelet.stats "+
				"disk_space, inodes or pids. "+
				"A node with none is safe only if it has an eviction_headroom, and unknown otherwise.",
			[]string{"level", "cause"},
			func(node *ledger.NodeBooks, out *samples) {
				for _, finding := range node.Danger.Findings {
					out.add(1, string(finding.Level), string(finding.Cause))
				}
			}),
		nodeFamily("eviction_headroom",
			"Memory left before the kubelet evicts pods: the smaller of the machine's margin and the pods'. "+
				"With a term missing, it is the bound that decides the danger, and absent if none does."+cached,
			[]string{"resource", "unit"},
			func(node *ledger.NodeBooks, out *samples) { out.amount(amount.Memory, node.Danger.Headroom.Optional) }),
		nodeFamily("over_100",
			"1 while requested, limit or usage is over allocatable, with the reason; absent otherwise.",
			[]string{"resource", "measure", "reason"},
			func(node *ledger.NodeBooks, out *samples) {
				for _, overage := range node.Overages {
					out.add(1, string(overage.Resource), string(overage.Measure), string(overage.Reason))
				}
			}),
		nodeFamily("reservation_info",
			"1, with the policy, the source of the split (kubelet, policy, none) and the state "+
				"(matches, older, custom, unknown).",
			[]string{"policy", "source", "state"},
			func(node *ledger.NodeBooks, out *samples) {
				out.add(1, node.Reservation.Policy, node.Reservation.Source.String(), node.Reservation.State.String())
			}),
	}
}
