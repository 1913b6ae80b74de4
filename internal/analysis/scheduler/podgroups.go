package scheduler

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// podGroup is pods that every rule about other pods treats alike, so that a selector is matched once for all of them.
type podGroup struct {
	namespace string
	*kube.PodDetails
	antiAffinity []term
	members      []member
	// announced is set while a proof stands the group in for pods that are still to be placed.
	announced *Demand
}

// announcedBeside counts the group's announced pods, but for the one replica of a pod that is being looked at.
func (g *podGroup) announcedBeside(pod *Pod) int64 {
	switch {
	case g.announced == nil:
		return 0
	case g.announced.Pod == pod:
		return g.announced.Count - 1
	}
	return g.announced.Count
}

// member is one pod on a node.
type member struct {
	group *podGroup
	name  string
	// node is unreadNode for a pod on a node that the view lacks.
	node int
	// pod is nil for a pod that was added to the snapshot.
	pod *kube.PodFacts
}

const unreadNode = -1

func (m member) String() string { return strings.TrimPrefix(m.group.namespace+"/"+m.name, "/") }

func (m member) isBefore(other member) bool {
	return cmp.Or(cmp.Compare(m.group.namespace, other.group.namespace), cmp.Compare(m.name, other.name)) < 0
}

// podIndex is the view's pods. Most questions need few of them, so a namespace's are grouped on first use.
type podIndex struct {
	// groups has the bound pods by namespace, and boundAntiAffinity their anti-affinity.
	groups            map[string][]*podGroup
	boundAntiAffinity antiAffinityIndex
	groupsByLabel     groupIndex
	// ungrouped has the bound pods that groups still lacks. None has host ports or anti-affinity.
	ungrouped map[string]*[]*kube.PodFacts
	// nominees has, by node, the pods for which the scheduler is making room there.
	nominees map[int][]member
}

// newPodGroup ignores, as the scheduler does, the terms of a pod that an older API server let through with a fault.
func newPodGroup(pod *kube.PodFacts) *podGroup {
	terms, _ := parseTerms(pod.Details.AntiAffinity, pod.Namespace)
	return &podGroup{namespace: pod.Namespace, PodDetails: pod.Details, antiAffinity: terms}
}

func (s *Snapshot) indexPods() {
	s.groups, s.nominees = map[string][]*podGroup{}, map[int][]member{}
	s.ungrouped = map[string]*[]*kube.PodFacts{}
	s.boundAntiAffinity, s.groupsByLabel = antiAffinityIndex{}, groupIndex{}
	var inTheWay []*kube.PodFacts
	for nodeName, pods := range s.View.Pods {
		if nodeName == "" {
			s.indexNominees(pods)
			continue
		}
		for _, pod := range pods {
			if len(pod.Details.HostPorts)+len(pod.Details.AntiAffinity) > 0 {
				inTheWay = append(inTheWay, pod)
				continue
			}
			list := s.ungrouped[pod.Namespace]
			if list == nil {
				list = new([]*kube.PodFacts)
				s.ungrouped[pod.Namespace] = list
			}
			*list = append(*list, pod)
		}
	}
	s.groupPods(inTheWay)
}

type groupKey struct {
	namespace string
	details   *kube.PodDetails
}

func (s *Snapshot) groupPods(pods []*kube.PodFacts) {
	byKey := map[groupKey]*podGroup{}
	for _, pod := range pods {
		key := groupKey{pod.Namespace, pod.Details}
		group := byKey[key]
		if group == nil {
			group = newPodGroup(pod)
			byKey[key] = group
			s.groups[pod.Namespace] = append(s.groups[pod.Namespace], group)
			s.boundAntiAffinity.add(group)
		}
		node, known := s.nodeIndex[pod.Node]
		if !known {
			node = unreadNode
		}
		added := member{group: group, name: pod.Name, node: node, pod: pod}
		group.members = append(group.members, added)
		if known && len(group.HostPorts) > 0 {
			s.Nodes[node].portHolders = append(slices.Clip(s.Nodes[node].portHolders), added)
		}
	}
}

// boundGroups lists the groups of the view's pods in one namespace.
func (s *Snapshot) boundGroups(namespace string) []*podGroup {
	if pods := s.ungrouped[namespace]; pods != nil {
		delete(s.ungrouped, namespace)
		s.groupPods(*pods)
	}
	return s.groups[namespace]
}

func (s *Snapshot) indexNominees(waiting []*kube.PodFacts) {
	for _, pod := range waiting {
		if node, known := s.nodeIndex[pod.NominatedNode]; known {
			nominee := member{group: newPodGroup(pod), name: pod.Name, node: node, pod: pod}
			s.nominees[node] = append(s.nominees[node], nominee)
		}
	}
}

func (s *Snapshot) addGroup(group *podGroup) {
	s.added[group.namespace] = append(s.added[group.namespace], group)
	s.addedAntiAffinity.add(group)
	s.onRevert(func() {
		left := len(s.added[group.namespace]) - 1
		s.added[group.namespace] = s.added[group.namespace][:left]
		s.addedByLabel.dropLast(group, left)
		s.addedAntiAffinity.dropLast(group)
	})
}

func (s *Snapshot) addMember(group *podGroup, name string, node int) {
	added := member{group: group, name: name, node: node}
	group.members = append(group.members, added)
	s.onRevert(func() { group.members = group.members[:len(group.members)-1] })
	if len(group.HostPorts) > 0 {
		n := s.edit(node)
		n.portHolders = append(slices.Clip(n.portHolders), added)
	}
}

// membersOf yields the pods of a group that are still in the snapshot.
func (s *Snapshot) membersOf(group *podGroup) iter.Seq[member] {
	return func(yield func(member) bool) {
		for _, m := range group.members {
			s.followRebound(&m)
			if !s.isGone(&m) && !yield(m) {
				return
			}
		}
	}
}

func (s *Snapshot) isGone(m *member) bool {
	if m.node == unreadNode {
		return s.removed[m.pod]
	}
	node := &s.Nodes[m.node]
	return node.Removed || node.hasRemovedPods && s.removed[m.pod]
}

// nomineesAgainst yields the nominated pods that hold their room on a node against a pod.
func (s *Snapshot) nomineesAgainst(pod *Pod, node int) iter.Seq[member] {
	return func(yield func(member) bool) {
		for _, m := range s.nominees[node] {
			if pod.yieldsTo(m.pod.Namespace, m.name, m.pod.Priority) && !yield(m) {
				return
			}
		}
	}
}

// RepelsUnlabelled reports whether any pod of a view has a term that could keep away a pod with no labels.
// If none has, such a pod's room on a node follows from that node alone, and needs no snapshot.
func RepelsUnlabelled(view *state.View) bool {
	selectsUnlabelled := func(t term) bool { return t.pods.Matches(labels.Set{}) }
	seen := map[*kube.PodDetails]bool{}
	for _, pods := range view.Pods {
		for _, pod := range pods {
			if len(pod.Details.AntiAffinity) == 0 || seen[pod.Details] {
				continue
			}
			seen[pod.Details] = true
			if slices.ContainsFunc(newPodGroup(pod).antiAffinity, selectsUnlabelled) {
				return true
			}
		}
	}
	return false
}
