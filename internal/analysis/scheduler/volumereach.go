package scheduler

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// reach is the nodes, in order, that match a volume's node affinity. Volumes that reach the same nodes share one.
type reach struct{ nodes []int }

// affinity is one that some volumes share, parsed.
type affinity struct {
	*reach
	matches func(nodeLabels map[string]string) bool
}

// reachIndex finds a volume's nodes without trying each, since there may be a local volume for every node.
type reachIndex struct {
	snapshot   *Snapshot
	byVolume   map[*corev1.PersistentVolume]*affinity
	byAffinity map[string]*affinity
	// byFirstNode has every distinct reach.
	byFirstNode map[int][]*reach
	// labelled has the nodes by a label's key and value.
	labelled map[string]map[string][]int
}

func newReachIndex(s *Snapshot) *reachIndex {
	return &reachIndex{
		snapshot: s, byVolume: map[*corev1.PersistentVolume]*affinity{}, byAffinity: map[string]*affinity{},
		byFirstNode: map[int][]*reach{}, labelled: map[string]map[string][]int{},
	}
}

func (x *reachIndex) of(v *corev1.PersistentVolume) *reach { return x.affinityOf(v).reach }

func (x *reachIndex) affinityOf(v *corev1.PersistentVolume) *affinity {
	if known := x.byVolume[v]; known != nil {
		return known
	}
	text := v.Spec.NodeAffinity.String()
	if x.byAffinity[text] == nil {
		matches := kube.ReachOf(v)
		nodes := slices.DeleteFunc(x.candidates(v.Spec.NodeAffinity), func(node int) bool {
			return !matches(x.snapshot.Nodes[node].asObject().Labels)
		})
		x.byAffinity[text] = &affinity{x.share(nodes), matches}
	}
	x.byVolume[v] = x.byAffinity[text]
	return x.byVolume[v]
}

func (x *reachIndex) share(nodes []int) *reach {
	if len(nodes) == 0 {
		return &reach{}
	}
	for _, known := range x.byFirstNode[nodes[0]] {
		if slices.Equal(known.nodes, nodes) {
			return known
		}
	}
	added := &reach{nodes}
	x.byFirstNode[nodes[0]] = append(x.byFirstNode[nodes[0]], added)
	return added
}

// candidates lists the nodes that have a value which some term asks for, or all if a term asks for none.
func (x *reachIndex) candidates(affinity *corev1.VolumeNodeAffinity) (nodes []int) {
	if affinity == nil || affinity.Required == nil {
		return x.everyNode()
	}
	for _, term := range affinity.Required.NodeSelectorTerms {
		at := slices.IndexFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			return e.Operator == corev1.NodeSelectorOpIn
		})
		if at < 0 {
			return x.everyNode()
		}
		for _, value := range term.MatchExpressions[at].Values {
			nodes = append(nodes, x.byValue(term.MatchExpressions[at].Key)[value]...)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

func (x *reachIndex) everyNode() []int {
	nodes := make([]int, len(x.snapshot.Nodes))
	for i := range nodes {
		nodes[i] = i
	}
	return nodes
}

func (x *reachIndex) byValue(key string) map[string][]int {
	if x.labelled[key] == nil {
		nodes, t := map[string][]int{}, x.snapshot.topology(key)
		for node, domain := range t.domainOf {
			if domain != noDomain {
				nodes[t.values[domain]] = append(nodes[t.values[domain]], node)
			}
		}
		x.labelled[key] = nodes
	}
	return x.labelled[key]
}

// serves reports whether a pod on a node can use a volume that is bound.
func (s *Snapshot) serves(v *corev1.PersistentVolume, node int) (matches bool) {
	if s.viewReach == nil {
		s.viewReach = newReachIndex(&Snapshot{base: s.base, Nodes: s.viewNodes, topologies: map[string]*topology{}})
	}
	if node < len(s.viewNodes) {
		_, matches = slices.BinarySearch(s.viewReach.of(v).nodes, node)
	} else {
		matches = s.viewReach.affinityOf(v).matches(s.Nodes[node].asObject().Labels)
	}
	return matches && sharesZone(v, &s.Nodes[node])
}

var zoneLabels = []string{
	corev1.LabelTopologyZone, corev1.LabelTopologyRegion,
	corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion,
}

// sharesZone is the scheduler's VolumeZone filter, which reads the labels of a volume.
func sharesZone(v *corev1.PersistentVolume, node *Node) bool {
	if len(v.Labels) == 0 {
		return true
	}
	hasZone, matches := false, true
	for _, key := range zoneLabels {
		value, labelled := node.Labels.Lookup(key)
		hasZone = hasZone || labelled
		if !labelled {
			value, labelled = node.Labels.Lookup(kube.StableLabel(key))
		}
		// The scheduler ignores a label with an empty part.
		if wanted := strings.Split(v.Labels[key], "__"); !slices.Contains(wanted, "") {
			matches = matches && labelled && slices.Contains(wanted, value)
		}
	}
	return matches || !hasZone
}

// allowsTopology reports whether a class may make a volume for a node.
func allowsTopology(class *storagev1.StorageClass, node *Node) bool {
	fails := func(requirement corev1.TopologySelectorLabelRequirement) bool {
		value, labelled := node.Labels.Lookup(requirement.Key)
		return !labelled || !slices.Contains(requirement.Values, value)
	}
	matches := func(term corev1.TopologySelectorTerm) bool {
		return len(term.MatchLabelExpressions) > 0 && !slices.ContainsFunc(term.MatchLabelExpressions, fails)
	}
	return len(class.AllowedTopologies) == 0 || slices.ContainsFunc(class.AllowedTopologies, matches)
}
