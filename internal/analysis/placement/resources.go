package placement

import (
	"fmt"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// withPodSlot lists what a pod takes of a node: its requests, and one of "pods".
func withPodSlot(requirements kube.Requirements) kube.Requirements {
	requests := make(kube.Requirements, 0, len(requirements)+1)
	for _, requirement := range requirements {
		if requirement.Requested > 0 {
			requests = append(requests, requirement)
		}
	}
	return append(requests, kube.Requirement{Resource: amount.Pods, Requested: 1})
}

// addRequests books so many pods, or takes them off for a negative count. There is room, so nothing overflows.
func (w *World) addRequests(node int, requests kube.Requirements, count int64) {
	n := &w.Nodes[node]
	if n.change == nil {
		w.booked = append(w.booked, node)
	}
	change := append(make(kube.Requirements, 0, max(len(n.change), len(requests))), n.change...)
	for _, request := range requests {
		at := slices.IndexFunc(change, func(r kube.Requirement) bool { return r.Resource == request.Resource })
		if at < 0 {
			at, change = len(change), append(change, kube.Requirement{Resource: request.Resource})
		}
		change[at].Requested += count * request.Requested
	}
	n.change = change
	for _, c := range w.columns {
		c.set(node, n)
	}
}

// unrequested is what the pods on a node leave of a resource.
func (n *Node) unrequested(resource amount.Resource) int64 {
	account := n.Accounts.Of(resource)
	if account == nil {
		return 0
	}
	return max(account.Allocatable-amount.Add(account.Requested.Value, n.change.Of(resource).Requested), 0)
}

// Offers reports whether the node has any of a resource at all.
func (n *Node) Offers(resource amount.Resource) bool {
	account := n.Accounts.Of(resource)
	return account != nil && account.Allocatable > 0
}

// Free is what a node has left for the pod. It differs from the books' figure:
// it ignores a cordon, which a pod may tolerate, and subtracts nominated pods.
func (p *Pod) Free(node *Node, resource amount.Resource) int64 {
	free := node.unrequested(resource)
	for i := range node.Nominated {
		free = max(free-p.heldBy(&node.Nominated[i], resource), 0)
	}
	return free
}

func (p *Pod) heldBy(nominee *ledger.Nomination, resource amount.Resource) int64 {
	switch {
	case !p.yieldsTo(nominee.Namespace, nominee.Name, nominee.Priority):
		return 0
	case resource == amount.Pods:
		return 1
	}
	return nominee.Requirements.Of(resource).Requested
}

// ResourceRoom is how many fit in what a node has left, and the resource that runs out first. It allocates nothing.
func (p *Pod) ResourceRoom(node *Node) (fits int64, limit Limit) {
	var scarcest float64
	for _, request := range p.Requests {
		if slices.Contains(p.Unchecked, request.Resource) {
			continue
		}
		if !node.Offers(request.Resource) {
			return 0, Limit{Reason: Reason(request.Resource), Absent: true}
		}
		free := p.Free(node, request.Resource)
		// Of two that run out at the same pod, the one further from holding it is to blame.
		count, share := free/request.Requested, float64(free)/float64(request.Requested)
		if limit.Reason == "" || count < fits || count == fits && share < scarcest {
			fits, limit, scarcest = count, Limit{Reason: Reason(request.Resource)}, share
		}
	}
	return fits, limit
}

// shortages lists each resource of which a node has too little for one pod.
func (p *Pod) shortages(node *Node) []Failure {
	var found []Failure
	for _, request := range p.Requests {
		free := p.Free(node, request.Resource)
		if free < request.Requested && !slices.Contains(p.Unchecked, request.Resource) {
			found = append(found, p.shortage(node, request, free))
		}
	}
	return found
}

func (p *Pod) shortage(node *Node, request kube.Requirement, free int64) Failure {
	resource := request.Resource
	if !node.Offers(resource) {
		return Failure{Limit: Limit{Reason: Reason(resource), Absent: true}, Detail: "has no " + string(resource)}
	}
	has, needs := resource.Human(free), resource.Human(request.Requested)
	if has == needs {
		has, needs = resource.Exact(free), resource.Exact(request.Requested)
	}
	detail := fmt.Sprintf("%s: %s free, needs %s", resource, has, needs)
	if resource == amount.Pods {
		detail = fmt.Sprintf("all %d pod slots are taken", node.Accounts.Of(resource).Allocatable)
	}
	if slices.ContainsFunc(node.Nominated, func(n ledger.Nomination) bool { return p.heldBy(&n, resource) > 0 }) {
		detail += " (some is held for a nominated pod)"
	}
	return failure(Reason(resource), detail)
}

// emptiness is the scheduler's default score: the share of cpu and of memory that is left with one more pod.
func (p *Pod) emptiness(node *Node) (score float64) {
	for _, resource := range [...]amount.Resource{amount.CPU, amount.Memory} {
		if account := node.Accounts.Of(resource); account != nil {
			left := p.Free(node, resource) - p.Requests.Of(resource).Requested
			score += amount.Some(left).Over(account.Allocatable).Value
		}
	}
	return score
}
