// Package scaleup says which nodes a pool could add, whether its autoscaler would add enough for some pods, and how few
// would do.
package scaleup

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Template is a kind of new node: one like an existing node, in a zone.
type Template struct {
	// Like is the index of one of the view's nodes.
	Like int
	Zone string
	// Machine is nil for a node of the same type.
	Machine *Machine

	// group is set for a node that an autoscaler adds, and launch if Karpenter makes it from a NodePool.
	group  *group
	launch *launch
}

// Machine is another type of machine.
type Machine struct {
	// Labels replace those of the node.
	Labels      map[string]string
	Allocatable map[amount.Resource]int64
}

// Catalog has the templates of a cluster. It is not safe for concurrent use.
type Catalog struct {
	view *state.View
	// IsLost, which may be nil, reports whether a new node would be in a domain that is being lost.
	IsLost func(*ledger.NodeBooks) bool
	// DaemonSets are not in the cluster yet, and would have a pod on a new node too.
	DaemonSets []DaemonSet
	// NoScaleUp counts on no autoscaler.
	NoScaleUp bool

	// shapes has the templates by the labels that tell them apart, and empty the node of each template.
	shapes map[string][]Template
	empty  map[Template]*scheduler.Node
	// repeatsName has the labels that several nodes set to their own name.
	repeatsName map[string]bool
	// The rest is filled by groups.
	allGroups []*group
	groupOf   map[*ledger.NodeBooks]*group
	launches  map[launchKey]Template
}

// DaemonSet is a pod that comes with each node that its Template, which has not been through admission, matches.
type DaemonSet struct{ Template, Pod *scheduler.Pod }

// NewCatalog reads nothing of the view until it is asked.
func NewCatalog(view *state.View) *Catalog {
	return &Catalog{view: view, shapes: map[string][]Template{}, empty: map[Template]*scheduler.Node{}}
}

// Pool is the pool of a template's nodes.
func (c *Catalog) Pool(t Template) string {
	if t.launch != nil {
		return t.group.Pool
	}
	return c.view.Books.Nodes[t.Like].Pool
}

// shape is equal for two nodes whose empty copies would take the same pods.
func shape(node *ledger.NodeBooks, labelKeys []string) string {
	return node.Zone + "\x00" + shapeInAnyZone(node, labelKeys)
}

func shapeInAnyZone(node *ledger.NodeBooks, labelKeys []string) string {
	words := []string{node.Pool}
	for _, account := range node.Accounts {
		// Machines of one type differ a little in what they report of these.
		size := account.Allocatable
		if account.Resource.IsBytes() {
			size >>= 28
		}
		words = append(words, string(account.Resource), strconv.FormatInt(size, 10))
	}
	for _, taint := range node.Taints {
		if !ledger.IsTransient(taint) {
			words = append(words, taint.ToString())
		}
	}
	for _, key := range labelKeys {
		value, exists := node.Labels.Lookup(key)
		words = append(words, value, strconv.FormatBool(exists))
	}
	return strings.Join(words, "\x00")
}

// Shapes has a template for each distinct shape of each pool in each of its zones, the largest first.
// Nodes that differ in one of the labels are of different shapes.
func (c *Catalog) Shapes(labelKeys ...string) []Template {
	cacheKey := strings.Join(labelKeys, "\x00")
	if known, isCached := c.shapes[cacheKey]; isCached {
		return known
	}
	nodes := c.view.Books.Nodes
	var templates []Template
	index := map[string]int{}
	for i, node := range nodes {
		key := shape(node, labelKeys)
		switch at, isKnown := index[key]; {
		case node.Virtual || node.Fargate:
		case !isKnown:
			index[key], templates = len(templates), append(templates, Template{Like: i, Zone: node.Zone})
		// A node whose DaemonSets have not all started would make its copies seem roomier than they are.
		case Overhead(node, amount.Pods) > Overhead(nodes[templates[at].Like], amount.Pods):
			templates[at].Like = i
		}
	}
	size := func(t Template) []int64 {
		node := scheduler.NewNode(nodes[t.Like])
		return []int64{node.Allocatable(amount.CPU), node.Allocatable(amount.Memory) >> 28}
	}
	slices.SortStableFunc(templates, func(a, b Template) int { return slices.Compare(size(b), size(a)) })
	c.shapes[cacheKey] = slices.Clip(templates)
	return c.shapes[cacheKey]
}

// Overhead is what the pods that come with every node request of one.
func Overhead(node *ledger.NodeBooks, resource amount.Resource) int64 {
	if account := node.Accounts.Of(resource); account != nil {
		return account.ComesWithNode()
	}
	return 0
}

// Zones lists the zones in which some pool has a node.
func (c *Catalog) Zones() (zones []string) {
	for _, t := range c.Shapes() {
		if t.Zone != "" && !slices.Contains(zones, t.Zone) {
			zones = append(zones, t.Zone)
		}
	}
	return zones
}

// Largest has a pool's largest shape in each of its zones.
func (c *Catalog) Largest(pool string) (largest []Template) {
	for _, t := range c.Shapes() {
		sharesZone := func(known Template) bool { return known.Zone == t.Zone }
		if c.Pool(t) == pool && !slices.ContainsFunc(largest, sharesZone) {
			largest = append(largest, t)
		}
	}
	return largest
}

// Selected lists the node labels, the hostname aside, that some pods or their volumes select by, and the zones named.
func Selected(s *scheduler.Snapshot, pods []*scheduler.Pod) (labelKeys, zones []string) {
	keys, named := sets.New[string](), sets.New[string]()
	for _, pod := range pods {
		for _, r := range append(pod.NodeRequirements(), s.VolumeRequirements(pod.Facts)...) {
			switch {
			case namesTheNode(r.Key):
			case !isZone(r.Key):
				keys.Insert(r.Key)
			case r.Operator == corev1.NodeSelectorOpIn:
				named.Insert(r.Values...)
			}
		}
	}
	return sets.List(keys), sets.List(named)
}

// TemplatesFor lists the nodes that the pools could add for some pods: each shape in its own zone and then, where its
// pool has no node, in the zones that the pods are tied to. A pool that is lost whole may grow in any other zone.
func (c *Catalog) TemplatesFor(s *scheduler.Snapshot, pods ...*scheduler.Pod) []Template {
	labelKeys, zones := Selected(s, pods)
	return c.inZones(labelKeys, zones)
}

func (c *Catalog) inZones(labelKeys, zones []string) []Template {
	shapes := c.Shapes(labelKeys...)
	templates := c.Usable(shapes)
	type place struct{ pool, zone string }
	hasNodes, isLeft := map[place]bool{}, map[string]bool{}
	for _, t := range templates {
		hasNodes[place{c.Pool(t), t.Zone}], isLeft[c.Pool(t)] = true, true
	}
	for _, t := range shapes {
		others := zones
		if !isLeft[c.Pool(t)] {
			others = append(c.Zones(), zones...)
		}
		for _, zone := range others {
			moved := Template{Like: t.Like, Zone: zone}
			if t.Zone != "" && zone != "" && !hasNodes[place{c.Pool(t), zone}] && !slices.Contains(templates, moved) {
				templates = append(templates, c.Usable([]Template{moved})...)
			}
		}
	}
	return templates
}

// Usable leaves out the templates whose nodes would be lost with the others, as those in a lost zone.
func (c *Catalog) Usable(templates []Template) []Template {
	return slices.DeleteFunc(slices.Clone(templates), func(t Template) bool {
		return c.IsLost != nil && c.IsLost(c.emptyNode(t).NodeBooks)
	})
}
