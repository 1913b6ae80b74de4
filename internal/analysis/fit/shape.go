package fit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// podShape is what the scheduler compares with a node, other pods' labels and ports aside.
type podShape struct {
	pod *corev1.Pod
	// requests has the pod's slot last, and nothing of which it asks for none.
	requests []kube.Requirement
	priority int32
	affinity *nodeaffinity.NodeSelector
	// exists marks a Pending pod, whose own nomination is not in its way.
	exists bool
	// fromDeviceClass lists the resources that are assumed to come from a DeviceClass.
	fromDeviceClass []amount.Resource
	// usesVirtualNodes assumes that a virtual node has the room that it states.
	usesVirtualNodes bool
}

// newPodShape reads a pod that has been through admission.
func newPodShape(pod *corev1.Pod) (*podShape, error) {
	s := &podShape{pod: pod}
	for _, claim := range kube.RequirementsOf(pod) {
		if claim.Requested > 0 {
			s.requests = append(s.requests, claim)
		}
	}
	s.requests = append(s.requests, kube.Requirement{Resource: amount.Pods, Requested: 1})
	if pod.Spec.Priority != nil {
		s.priority = *pod.Spec.Priority
	}
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.NodeAffinity == nil {
		return s, nil
	}
	if required := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		var err error
		s.affinity, err = nodeaffinity.NewNodeSelector(required)
		if err != nil {
			return nil, fmt.Errorf("node affinity: %w", err)
		}
	}
	return s, nil
}

// taken is what pods that we have placed ourselves hold of a node.
type taken map[amount.Resource]int64

// room is how many fit in what a node has left, and the resource that runs out first. It allocates nothing.
func (s *podShape) room(node *ledger.NodeBooks, placed taken) (fits int64, limit roomLimit) {
	var scarcest float64
	for i, request := range s.checkedRequests() {
		if hasNo(node, request.Resource) {
			return 0, roomLimit{reason: Reason(request.Resource), absent: true}
		}
		free := s.free(node, placed, request.Resource)
		// Of two that run out at the same pod, the one further from holding it is to blame.
		count, share := free/request.Requested, float64(free)/float64(request.Requested)
		if i == 0 || count < fits || count == fits && share < scarcest {
			fits, limit, scarcest = count, roomLimit{reason: Reason(request.Resource)}, share
		}
	}
	return fits, limit
}

func hasNo(node *ledger.NodeBooks, resource amount.Resource) bool {
	account := node.Accounts.Of(resource)
	return account == nil || account.Allocatable == 0
}

// free differs from the books' figure: it ignores a cordon, which a pod may tolerate, and subtracts nominated pods.
func (s *podShape) free(node *ledger.NodeBooks, placed taken, resource amount.Resource) int64 {
	account := node.Accounts.Of(resource)
	if account == nil {
		return 0
	}
	held := account.Requested.Value
	if placed != nil {
		held = amount.Add(held, placed[resource])
	}
	for i := range node.Nominated {
		switch nominee := &node.Nominated[i]; {
		case !s.yieldsTo(nominee.Namespace, nominee.Name, nominee.Priority):
		case resource == amount.Pods:
			held = amount.Add(held, 1)
		default:
			held = amount.Add(held, nominee.Requirements.Of(resource).Requested)
		}
	}
	return max(account.Allocatable-held, 0)
}

// yieldsTo reports whether a nominated pod holds its room against this one.
func (s *podShape) yieldsTo(namespace, name string, priority int32) bool {
	itself := s.exists && name == s.pod.Name && namespace == s.pod.Namespace
	return priority >= s.priority && !itself && !s.skipsScheduler()
}

// skipsScheduler holds for a pod that names its node, which only the kubelet checks.
func (s *podShape) skipsScheduler() bool { return s.pod.Spec.NodeName != "" }

// shortages lists each resource of which a node has too little for one pod.
func (s *podShape) shortages(node *ledger.NodeBooks, placed taken) []filterFailure {
	var found []filterFailure
	for _, request := range s.checkedRequests() {
		resource := request.Resource
		free := s.free(node, placed, resource)
		if free >= request.Requested {
			continue
		}
		if hasNo(node, resource) {
			detail := "has no " + string(resource)
			found = append(found, filterFailure{reason: Reason(resource), detail: detail, absent: true})
			continue
		}
		has, needs := resource.Human(free), resource.Human(request.Requested)
		if has == needs {
			has, needs = resource.Exact(free), resource.Exact(request.Requested)
		}
		detail := fmt.Sprintf("%s: %s free, needs %s", resource, has, needs)
		if resource == amount.Pods {
			detail = fmt.Sprintf("all %d pod slots are taken", node.Accounts.Of(resource).Allocatable)
		}
		if slices.ContainsFunc(node.Nominated, func(n ledger.Nomination) bool {
			return s.yieldsTo(n.Namespace, n.Name, n.Priority) &&
				(resource == amount.Pods || n.Requirements.Of(resource).Requested > 0)
		}) {
			detail += " (some is held for a nominated pod)"
		}
		found = append(found, filterFailure{reason: Reason(resource), detail: detail})
	}
	return found
}
