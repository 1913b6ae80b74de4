package placement

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// podGroup is pods that every rule about other pods treats alike, so that a selector is matched once for all of them.
type podGroup struct {
	namespace string
	*kube.PodDetails
	antiAffinity []term
	members      []member
}

// member is one pod on a node.
type member struct {
	group *podGroup
	name  string
	// node is unreadNode for a pod on a node that the view lacks.
	node int
	// pod is nil for a pod that was added to the world.
	pod *kube.PodFacts
}

const unreadNode = -1

func (m member) String() string { return strings.TrimPrefix(m.group.namespace+"/"+m.name, "/") }

func (m member) isBefore(other member) bool {
	return cmp.Or(cmp.Compare(m.group.namespace, other.group.namespace), cmp.Compare(m.name, other.name)) < 0
}

// podIndex is the view's pods. Most questions need few of them, so a namespace's are grouped on first use.
type podIndex struct {
	// groups has the bound pods by namespace, and boundRepellers their anti-affinity.
	groups         map[string][]*podGroup
	boundRepellers repellerIndex
	groupsByLabel  groupIndex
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

func (w *World) indexPods() {
	w.groups, w.nominees = map[string][]*podGroup{}, map[int][]member{}
	w.ungrouped = map[string]*[]*kube.PodFacts{}
	w.boundRepellers, w.groupsByLabel = repellerIndex{}, groupIndex{}
	var repelling []*kube.PodFacts
	for nodeName, pods := range w.view.Pods {
		if nodeName == "" {
			w.indexNominees(pods)
			continue
		}
		for _, pod := range pods {
			if len(pod.Details.HostPorts)+len(pod.Details.AntiAffinity) > 0 {
				repelling = append(repelling, pod)
				continue
			}
			list := w.ungrouped[pod.Namespace]
			if list == nil {
				list = new([]*kube.PodFacts)
				w.ungrouped[pod.Namespace] = list
			}
			*list = append(*list, pod)
		}
	}
	w.groupPods(repelling)
}

func (w *World) groupPods(pods []*kube.PodFacts) {
	type groupKey struct {
		namespace string
		details   *kube.PodDetails
	}
	byKey := map[groupKey]*podGroup{}
	for _, pod := range pods {
		key := groupKey{pod.Namespace, pod.Details}
		group := byKey[key]
		if group == nil {
			group = newPodGroup(pod)
			byKey[key] = group
			w.groups[pod.Namespace] = append(w.groups[pod.Namespace], group)
			w.boundRepellers.add(group)
		}
		node, known := w.nodeIndex[pod.Node]
		if !known {
			node = unreadNode
		}
		added := member{group: group, name: pod.Name, node: node, pod: pod}
		group.members = append(group.members, added)
		if known && len(group.HostPorts) > 0 {
			w.Nodes[node].portHolders = append(slices.Clip(w.Nodes[node].portHolders), added)
		}
	}
}

// boundGroups lists the groups of the view's pods in one namespace.
func (w *World) boundGroups(namespace string) []*podGroup {
	if pods := w.ungrouped[namespace]; pods != nil {
		delete(w.ungrouped, namespace)
		w.groupPods(*pods)
	}
	return w.groups[namespace]
}

func (w *World) indexNominees(waiting []*kube.PodFacts) {
	for _, pod := range waiting {
		if node, known := w.nodeIndex[pod.NominatedNode]; known {
			nominee := member{group: newPodGroup(pod), name: pod.Name, node: node, pod: pod}
			w.nominees[node] = append(w.nominees[node], nominee)
		}
	}
}

func (w *World) addGroup(group *podGroup) {
	if w.added == nil {
		w.added = map[string][]*podGroup{}
	}
	w.added[group.namespace] = append(w.added[group.namespace], group)
	w.repellers.add(group)
}

func (w *World) addMember(group *podGroup, name string, node int) {
	added := member{group: group, name: name, node: node}
	group.members = append(group.members, added)
	if len(group.HostPorts) > 0 {
		w.Nodes[node].portHolders = append(slices.Clip(w.Nodes[node].portHolders), added)
	}
}

// removeLastMember undoes addMember.
func (w *World) removeLastMember(group *podGroup) {
	last := group.members[len(group.members)-1]
	group.members = group.members[:len(group.members)-1]
	if holders := &w.Nodes[last.node].portHolders; len(group.HostPorts) > 0 {
		*holders = (*holders)[:len(*holders)-1]
	}
}

func chain(lists ...[]*podGroup) iter.Seq[*podGroup] {
	return func(yield func(*podGroup) bool) {
		for _, list := range lists {
			for _, group := range list {
				if !yield(group) {
					return
				}
			}
		}
	}
}

// membersOf yields the pods of a group that are still in the world.
func (w *World) membersOf(group *podGroup) iter.Seq[member] {
	return func(yield func(member) bool) {
		for _, m := range group.members {
			w.followRebound(&m)
			if !w.isGone(&m) && !yield(m) {
				return
			}
		}
	}
}

func (w *World) isGone(m *member) bool {
	if m.node == unreadNode {
		return w.removed[m.pod]
	}
	node := &w.Nodes[m.node]
	return node.Removed || node.hasLeavers && w.removed[m.pod]
}

// nomineesAgainst yields the nominated pods that hold their room on a node against a pod.
func (w *World) nomineesAgainst(pod *Pod, node int) iter.Seq[member] {
	return func(yield func(member) bool) {
		for _, m := range w.nominees[node] {
			if pod.yieldsTo(m.pod.Namespace, m.name, m.pod.Priority) && !yield(m) {
				return
			}
		}
	}
}
