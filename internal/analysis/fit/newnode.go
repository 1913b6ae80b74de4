package fit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// growth says which pools could add a node that holds a candidate.
type growth struct {
	pools []*ledger.PoolBooks
	hosts *hostMap
	// daemonSets are the question's own, which would run on a new node too.
	daemonSets []*candidate
}

func newGrowth(books *ledger.Books, hosts *hostMap, candidates []*candidate) *growth {
	g := &growth{pools: books.Pools, hosts: hosts}
	for _, c := range candidates {
		if c.EveryNode {
			g.daemonSets = append(g.daemonSets, c)
		}
	}
	return g
}

// poolsFor lists the pools of one kind in which new nodes would make up a shortfall.
func (g *growth) poolsFor(c *candidate, autoscaled ledger.Autoscaled) []string {
	if !c.lacksOnlyNodes() || c.Autoscaled != nil && !*c.Autoscaled || c.namesItsNode() {
		return nil
	}
	var names []string
	for _, pool := range g.pools {
		if pool.Autoscaled != autoscaled {
			continue
		}
		// Of a pool with no nodes, nothing rules the pod out.
		holds := len(pool.Nodes) == 0
		for i := 0; i < len(g.hosts.nodes) && !holds; i++ {
			holds = g.hosts.nodes[i].Pool == pool.Name && g.copyHolds(i, c)
		}
		if holds {
			names = append(names, pool.Name)
		}
	}
	return names
}

// copyHolds reports whether a new node like this one, with the pods that come with every node, holds the candidate.
func (g *growth) copyHolds(node int, c *candidate) bool {
	conflicts := func(other *podInfo) bool { return len(c.appendConflicts(nil, other, true, true)) > 0 }
	added := taken{}
	for _, daemonSet := range g.daemonSets {
		if len(daemonSet.nodeFailures[node]) > 0 {
			continue
		}
		if conflicts(daemonSet.self) {
			return false
		}
		for _, request := range daemonSet.requests {
			added[request.Resource] = amount.Add(added[request.Resource], request.Requested)
		}
	}
	original := g.hosts.nodes[node]
	return c.fitsCopyOf(original, added, original.IsKarpenter()) &&
		!slices.ContainsFunc(g.hosts.pods[node], func(pod *podInfo) bool { return pod.onEveryNode && conflicts(pod) })
}

func (s *podShape) namesItsNode() bool {
	_, named := s.pod.Spec.NodeSelector[corev1.LabelHostname]
	return named || s.skipsScheduler()
}

// fitsCopyOf compares the pod with a new node like this one, which has only
// its DaemonSets' pods, its static pods and what is added. With anyMachine, Karpenter picks its machine.
func (s *podShape) fitsCopyOf(node *ledger.NodeBooks, added taken, anyMachine bool) bool {
	if s.namesItsNode() || node.Virtual || node.Fargate {
		return false
	}
	for _, request := range s.requests {
		needed := amount.Add(request.Requested, added[request.Resource])
		account := node.Accounts.Of(request.Resource)
		fitsSameSize := account != nil && amount.Add(account.ComesWithNode(), needed) <= account.Allocatable
		if !fitsSameSize && (!anyMachine || !karpenterMayOffer(request.Resource, needed, account != nil)) {
			return false
		}
	}
	for i := range node.Taints {
		if taint := &node.Taints[i]; !isTransient(taint) && s.isUntolerated(taint) {
			return false
		}
	}
	if s.affinity == nil && len(s.pod.Spec.NodeSelector) == 0 {
		return true
	}
	const newName = "a new node"
	labels := node.Labels.Map()
	labels[corev1.LabelHostname] = newName
	if len(s.mismatches(newName, labels)) == 0 {
		return true
	}
	return anyMachine && len(s.mismatches(newName, s.withKarpentersChoice(labels))) == 0
}

// isTransient holds for a taint that tells of one node's state, which a new node would not share.
func isTransient(taint *corev1.Taint) bool {
	prefixes := []string{
		"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "karpenter.sh/", "ToBeDeletedByClusterAutoscaler",
	}
	return hasAnyPrefix(taint.Key, prefixes)
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
