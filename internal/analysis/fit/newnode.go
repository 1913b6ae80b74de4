package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// growth says which pools could add a node that holds a candidate. A pool may reach zones in which it has no
// node today, so no rule about a wider domain than the node itself is taken to stand in the way.
type growth struct {
	view  *state.View
	world *placement.World
	// daemonSets are the question's own, which would run on a new node too.
	daemonSets []*candidate
}

func newGrowth(view *state.View, world *placement.World, candidates []*candidate) *growth {
	g := &growth{view: view, world: world}
	for _, c := range candidates {
		if c.EveryNode {
			g.daemonSets = append(g.daemonSets, c)
		}
	}
	return g
}

// poolsFor lists the pools of one kind in which new nodes would make up a shortfall.
func (g *growth) poolsFor(c *candidate, autoscaled ledger.Autoscaled) []string {
	if !c.lacksOnlyNodes() || c.Autoscaled != nil && !*c.Autoscaled || namesItsNode(c.replica) {
		return nil
	}
	if g.world.VolumesRuleOutNewNodes(c.replica) {
		return nil
	}
	var names []string
	for _, pool := range g.view.Books.Pools {
		if pool.Autoscaled != autoscaled {
			continue
		}
		// Of a pool with no nodes, nothing rules the pod out.
		holds := len(pool.Nodes) == 0
		for i := 0; i < len(g.world.Nodes) && !holds; i++ {
			holds = g.world.Nodes[i].Pool == pool.Name && g.copyHolds(&g.world.Nodes[i], c.replica)
		}
		if holds {
			names = append(names, pool.Name)
		}
	}
	return names
}

// copyHolds reports whether a new node like this one, with the pods that come with every node, holds the pod.
func (g *growth) copyHolds(node *placement.Node, pod *placement.Pod) bool {
	added := map[amount.Resource]int64{}
	for _, daemonSet := range g.daemonSets {
		if len(daemonSet.template.MatchNode(node))+len(daemonSet.replica.FilterNode(node)) > 0 {
			continue
		}
		if !g.world.CanShareHost(pod, daemonSet.replica.Facts) {
			return false
		}
		for _, request := range daemonSet.replica.Requests {
			added[request.Resource] = amount.Add(added[request.Resource], request.Requested)
		}
	}
	isInTheWay := func(other *kube.PodFacts) bool { return other.ComesWithNode() && !g.world.CanShareHost(pod, other) }
	return fitsCopyOf(pod, node.NodeBooks, added, node.IsKarpenter()) &&
		!slices.ContainsFunc(g.view.Pods[node.Name], isInTheWay)
}

func namesItsNode(pod *placement.Pod) bool {
	_, named := pod.Object.Spec.NodeSelector[corev1.LabelHostname]
	return named || pod.SkipsScheduler()
}

// fitsCopyOf compares the pod with a new node like this one, which has only
// its DaemonSets' pods, its static pods and what is added. With anyMachine, Karpenter picks its machine.
func fitsCopyOf(pod *placement.Pod, node *ledger.NodeBooks, added map[amount.Resource]int64, anyMachine bool) bool {
	if namesItsNode(pod) || node.Virtual || node.Fargate {
		return false
	}
	for _, request := range pod.Requests {
		needed := amount.Add(request.Requested, added[request.Resource])
		account := node.Accounts.Of(request.Resource)
		fitsSameSize := account != nil && amount.Add(account.ComesWithNode(), needed) <= account.Allocatable
		if !fitsSameSize && (!anyMachine || !karpenterMayOffer(request.Resource, needed, account != nil)) {
			return false
		}
	}
	repels := func(taint corev1.Taint) bool { return !ledger.IsTransient(taint) && pod.IsRepelledBy(&taint) }
	if slices.ContainsFunc(node.Taints, repels) {
		return false
	}
	if !pod.SelectsNodes() {
		return true
	}
	newNode := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a new node", Labels: node.Labels.Map()}}
	newNode.Labels[corev1.LabelHostname] = newNode.Name
	if anyMachine && len(pod.MatchLabels(newNode)) > 0 {
		newNode.Labels = withKarpentersChoice(pod.Object, newNode.Labels)
	}
	return len(pod.MatchLabels(newNode)) == 0
}

// NewNodeHolds reports whether an autoscaler could add a node like this one that holds the pod.
func NewNodeHolds(view *state.View, world *placement.World, node *placement.Node, pod *placement.Pod) bool {
	return newGrowth(view, world, nil).copyHolds(node, pod)
}
