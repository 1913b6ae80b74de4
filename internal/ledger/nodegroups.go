package ledger

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// cluster-autoscaler's status names each group as its cloud does, and does not say which nodes are in it.

const (
	agentPoolLabel = "kubernetes.azure.com/agentpool"
	eksGroupLabel  = "eks.amazonaws.com/nodegroup"
	eksctlLabel    = "alpha.eksctl.io/nodegroup-name"
	kopsLabel      = "kops.k8s.io/instancegroup"
)

var (
	// Google's is the address of an instance group, whose nodes are named after it. A pool has one in each zone.
	googleGroup = regexp.MustCompile(`/zones/([^/]+)/instanceGroups/(([^/]+)-[0-9a-f]{8})-grp$`)
	// The second form is a Windows pool's.
	azureGroup  = regexp.MustCompile(`^aks(?:-([a-z0-9]+)-\d+-vmss|([a-z0-9]{1,6}))$`)
	eksGroup    = regexp.MustCompile(`^eks-(.+)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	eksctlGroup = regexp.MustCompile(`^eksctl-.+?-nodegroup-(.+)-NodeGroup-[A-Za-z0-9]+$`)
	// On most clouds the nodes of Cluster API and OpenShift have the group's name, and one or two random words.
	machineGroup = regexp.MustCompile(`^Machine(?:Deployment|Set)/[^/]+/([^/]+)$`)
)

// groupMark is something that the nodes of a group have in common: a label, or one of the following.
type groupMark struct{ key, value string }

const (
	// byNodeName is a node's name without its last word or two, and byPoolID whatever names its pool to the provider.
	byNodeName = "node name"
	byPoolID   = "pool ID"
)

// indexByMark lists the nodes that have each mark.
func indexByMark(nodes []*NodeBooks) map[groupMark][]*NodeBooks {
	index := map[groupMark][]*NodeBooks{}
	for _, node := range nodes {
		add := func(key, value string) {
			if mark := (groupMark{key, value}); value != "" && !node.Virtual {
				index[mark] = append(index[mark], node)
			}
		}
		for _, key := range []string{agentPoolLabel, eksGroupLabel, eksctlLabel, kopsLabel} {
			add(key, node.Labels.Get(key))
		}
		const digitalOceanID = "doks.digitalocean.com/node-pool-id"
		add(byPoolID, cmp.Or(node.Labels.Get(digitalOceanID), node.Labels.First(providerLabels...)))
		name, _, _ := strings.Cut(node.Name, ".")
		for range 2 {
			name = name[:max(strings.LastIndexByte(name, '-'), 0)]
			add(byNodeName, name)
		}
	}
	return index
}

// groupName is what the name of a node group tells.
type groupName struct {
	mark groupMark
	zone string
	// stem is equal for the groups of one pool.
	stem string
	// namesItsPool says that the mark is the pool's label, which tells the pool even of a group with no node.
	namesItsPool bool
	// isGuess says that the mark holds only if it finds as many nodes as the group has.
	isGuess bool
}

func parseGroupName(name string, index map[groupMark][]*NodeBooks) groupName {
	if m := googleGroup.FindStringSubmatch(name); m != nil {
		return groupName{mark: groupMark{byNodeName, m[2]}, zone: m[1], stem: m[3]}
	}
	// Most small providers use the pool's own name or ID.
	if mark := (groupMark{byPoolID, name}); len(index[mark]) > 0 {
		return groupName{mark: mark}
	}
	if m := azureGroup.FindStringSubmatch(name); m != nil {
		return groupName{mark: groupMark{agentPoolLabel, m[1] + m[2]}, namesItsPool: m[1] != ""}
	}
	if m := eksGroup.FindStringSubmatch(name); m != nil {
		return groupName{mark: groupMark{eksGroupLabel, m[1]}, namesItsPool: true}
	}
	if m := eksctlGroup.FindStringSubmatch(name); m != nil {
		return groupName{mark: groupMark{eksctlLabel, m[1]}}
	}
	if m := machineGroup.FindStringSubmatch(name); m != nil {
		return groupName{mark: groupMark{byNodeName, m[1]}, isGuess: true}
	}
	group, _, _ := strings.Cut(name, ".") // kOps adds the cluster's domain
	return groupName{mark: groupMark{kopsLabel, group}}
}

// nodeGroups has a group for each of cluster-autoscaler's. One that shares a node with another, or that spans pools,
// is matched to no pool.
func (l *Ledger) nodeGroups(nodes []*NodeBooks) []*ScalingGroup {
	status := l.autoscalers.status
	if status == nil {
		return nil
	}
	groups, names := make([]*ScalingGroup, len(status.NodeGroups)), make([]groupName, len(status.NodeGroups))
	index, claims := indexByMark(nodes), map[*NodeBooks]int{}
	for i := range groups {
		own := &status.NodeGroups[i]
		groups[i], names[i] = newNodeGroup(status, own), parseGroupName(own.Name, index)
		groups[i].Zone, groups[i].Nodes = names[i].zone, index[names[i].mark]
		for _, node := range groups[i].Nodes {
			claims[node]++
		}
	}
	poolsByStem := map[string][]string{}
	for i, g := range groups {
		health := &status.NodeGroups[i].Health
		isInDoubt := func(node *NodeBooks) bool { return claims[node] > 1 || node.Pool != g.Nodes[0].Pool }
		switch {
		case health.MaxSize == nil || slices.ContainsFunc(g.Nodes, isInDoubt),
			names[i].isGuess && len(g.Nodes) != int(health.NodeCounts.Registered.Total):
			g.Nodes = nil
		case len(g.Nodes) > 0:
			g.Pool = g.Nodes[0].Pool
			g.Ceilings[0].Present = int64(len(g.Nodes))
			poolsByStem[names[i].stem] = append(poolsByStem[names[i].stem], g.Pool)
		case names[i].namesItsPool && len(l.rules.PoolLabels) == 0 && health.NodeCounts.Registered.Total == 0:
			g.Pool = names[i].mark.value
		}
	}
	matchEmptyZones(groups, names, poolsByStem)
	return groups
}

// matchEmptyZones gives a group with no node the pool of the groups that have its stem. Google cuts long names short,
// and then two pools may share a stem, so the limits of every pool that has it are unknown.
func matchEmptyZones(groups []*ScalingGroup, names []groupName, poolsByStem map[string][]string) {
	isUnknown := map[string]bool{}
	for i, g := range groups {
		pools := slices.Compact(slices.Sorted(slices.Values(poolsByStem[names[i].stem])))
		switch {
		case g.Pool != "" || names[i].stem == "":
		case len(pools) == 1 && len(g.Ceilings) > 0 && strings.HasSuffix(names[i].stem, "-"+pools[0]):
			g.Pool = pools[0]
		default:
			for _, pool := range pools {
				isUnknown[pool] = true
			}
		}
	}
	for _, g := range groups {
		if isUnknown[g.Pool] {
			g.Pool, g.Nodes = "", nil
		}
	}
}

func newNodeGroup(all *kube.AutoscalerStatus, own *kube.NodeGroupStatus) *ScalingGroup {
	const unhealthy = "Unhealthy"
	health := &own.Health
	g := &ScalingGroup{Name: own.Name, Autoscaler: ClusterAutoscaler, MinNodes: int64(health.MinSize)}
	if health.MaxSize != nil {
		target := int64(health.CloudProviderTarget)
		g.Ceilings = []Ceiling{{Resource: NodeCount, Max: int64(*health.MaxSize), Present: target, Reported: target}}
	}
	switch {
	case own.ScaleUp.Status == "Backoff":
		g.Pause = strings.TrimSpace("Backoff " + own.ScaleUp.BackoffInfo.ErrorCode)
	case own.ScaleUp.Status == unhealthy || health.Status == unhealthy || all.ClusterWide.Health.Status == unhealthy:
		g.Pause = unhealthy
	}
	return g
}
