package scheduler

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// The causes of the scheduler's NodeResourcesFit, whose reason is the resource's name.
const (
	HasNone        finding.Cause = "has_none"
	TooLittle      finding.Cause = "too_little"
	HeldForNominee finding.Cause = "held_for_nominee"
	SlotsTaken     finding.Cause = "slots_taken"
)

// resourceFilter compares the pod's requests with what each node has left.
type resourceFilter struct {
	stateless
	cycle *Cycle
	needs []need
	// cpu and memory are what scores read, whether or not the pod asks for any.
	cpu, memory need
}

// need is what the pod requests of one resource.
type need struct {
	*column
	requested int64
}

func newResourceFilter(c *Cycle) resourceFilter {
	s, pod := c.snapshot, c.pod
	needOf := func(resource amount.Resource) need {
		return need{s.columnOf(resource), pod.Requests.Of(resource).Requested}
	}
	f := resourceFilter{cycle: c, cpu: needOf(amount.CPU), memory: needOf(amount.Memory)}
	f.needs = make([]need, 0, len(pod.Requests))
	for _, request := range pod.Requests {
		if !slices.Contains(pod.unchecked, request.Resource) {
			f.needs = append(f.needs, needOf(request.Resource))
		}
	}
	return f
}

// mayHold leaves out the room that is held for nominated pods.
func (f *resourceFilter) mayHold(node int) bool {
	for i := range f.needs {
		if f.needs[i].unrequested[node] < f.needs[i].requested {
			return false
		}
	}
	return true
}

// yieldsToNominees reports whether that room leaves too little.
func (f *resourceFilter) yieldsToNominees(node int) bool {
	if s := f.cycle.snapshot; !s.hasNominated || len(s.Nodes[node].Nominated) == 0 {
		return false
	}
	room, _ := f.room(node, 1)
	return room == 0
}

func (f *resourceFilter) room(node int, _ int64) (int64, Status) {
	return f.cycle.pod.ResourceRoom(&f.cycle.snapshot.Nodes[node])
}

// appendShortages adds a status for each resource of which a node has too little for one pod.
func (f *resourceFilter) appendShortages(statuses []Status, node int) []Status {
	s := f.cycle.snapshot
	for _, need := range f.needs {
		free := need.unrequested[node]
		if s.hasNominated {
			free = f.cycle.pod.Free(&s.Nodes[node], need.resource)
		}
		if need.allocatable[node] == 0 {
			statuses = append(statuses, Status{Reason(need.resource), LacksResource})
		} else if free < need.requested {
			statuses = append(statuses, Status{Reason: Reason(need.resource)})
		}
	}
	return statuses
}

func (f *resourceFilter) explain(node int) (found []Failure) {
	pod, n := f.cycle.pod, &f.cycle.snapshot.Nodes[node]
	for _, status := range f.appendShortages(nil, node) {
		resource, cause := amount.Resource(status.Reason), TooLittle
		numbers := []int64{pod.Free(n, resource), pod.Requests.Of(resource).Requested}
		switch {
		case status.Scope == LacksResource:
			cause, numbers = HasNone, nil
		case slices.ContainsFunc(n.Nominated, func(n ledger.Nomination) bool { return pod.heldBy(&n, resource) > 0 }):
			cause = HeldForNominee
		case resource == amount.Pods:
			cause, numbers = SlotsTaken, []int64{n.Accounts.Of(resource).Allocatable}
		}
		found = append(found, Failure{status, cause.With(string(resource)).Counting(numbers...)})
	}
	return found
}

// shareLeft is the share of a node's resource that would be free with one more replica.
func (n need) shareLeft(node int) float64 {
	return float64(max(n.unrequested[node]-n.requested, 0)) * n.perUnit[node]
}

// withPodSlot lists what a pod takes of a node: its requests, and one of "pods".
func withPodSlot(requirements kube.Requirements) kube.Requirements {
	requests := make(kube.Requirements, 0, 4) // a constant, so that a list which is used once stays on the stack
	for _, requirement := range requirements {
		if requirement.Requested > 0 {
			requests = append(requests, requirement)
		}
	}
	return append(requests, kube.Requirement{Resource: amount.Pods, Requested: 1})
}

// Free is what a node has left for the pod. It differs from the books' figure:
// it ignores a cordon, which a pod may tolerate, and subtracts nominated pods.
func (p *Pod) Free(node *Node, resource amount.Resource) int64 {
	free := max(node.Unrequested(resource), 0)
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
func (p *Pod) ResourceRoom(node *Node) (fits int64, status Status) {
	var scarcest float64
	for _, request := range p.Requests {
		if slices.Contains(p.unchecked, request.Resource) {
			continue
		}
		if node.Allocatable(request.Resource) == 0 {
			return 0, Status{Reason(request.Resource), LacksResource}
		}
		free := p.Free(node, request.Resource)
		// Of two that run out at the same pod, the one further from holding it is to blame.
		count, share := free/request.Requested, float64(free)/float64(request.Requested)
		if status.Reason == "" || count < fits || count == fits && share < scarcest {
			fits, status, scarcest = count, Status{Reason: Reason(request.Resource)}, share
		}
	}
	return fits, status
}
