package scaleup

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// newName is that of a node which is not in a snapshot. No real node has a space in its name.
const newName = "new node"

var withoutDashes = strings.NewReplacer("-", "", "_", "")

// namesTheNode holds for a label by which Kubernetes, or a storage driver, tells one node from every other.
func namesTheNode(key string) bool {
	word := withoutDashes.Replace(strings.ToLower(path.Base(key)))
	return slices.Contains([]string{"hostname", "host", "node", "nodename", "nodeid"}, word)
}

// labelsOfCopy has the labels of a new node like one that exists. Drivers repeat a node's name and zone under keys of
// their own, so those change too.
// Any other label stays, even if its value happens to be the node's name.
func labelsOfCopy(node *ledger.NodeBooks, name, zone string, repeatsName map[string]bool) (labels map[string]string) {
	labels = node.Labels.Map()
	for key, value := range labels {
		switch {
		case value == "":
		case value == node.Zone && strings.HasSuffix(key, "zone"):
			labels[key] = zone
		case isNameOf(node, value) && (namesTheNode(key) || repeatsName[key]):
			labels[key] = name
		}
	}
	return labels
}

func isNameOf(node *ledger.NodeBooks, value string) bool {
	return value == node.Name || value == node.Labels.Get(corev1.LabelHostname)
}

// findRepeatedNames finds the labels that every node which has them, and more than one, sets to its own name.
func findRepeatedNames(nodes []*ledger.NodeBooks) map[string]bool {
	own, others := map[string]int{}, map[string]bool{}
	for _, node := range nodes {
		for key, value := range node.Labels.Map() {
			if isNameOf(node, value) {
				own[key]++
			} else {
				others[key] = true
			}
		}
	}
	repeated := map[string]bool{}
	for key, count := range own {
		repeated[key] = count > 1 && !others[key]
	}
	return repeated
}

// books is a new node with only the pods that come with every node.
func (c *Catalog) books(t Template, name string) *ledger.NodeBooks {
	if c.repeatsName == nil {
		c.repeatsName = findRepeatedNames(c.view.Books.Nodes)
	}
	like := c.view.Books.Nodes[t.Like]
	if t.launch != nil {
		return t.launch.books(t, like, name)
	}
	labels := labelsOfCopy(like, name, t.Zone, c.repeatsName)
	if t.Machine == nil {
		return like.EmptyCopy(name, labels)
	}
	maps.Copy(labels, t.Machine.Labels)
	labels[corev1.LabelHostname] = name
	books := like.EmptyCopy(name, labels)
	books.Accounts = nil
	for _, resource := range slices.SortedFunc(maps.Keys(t.Machine.Allocatable), amount.Resource.Compare) {
		allocatable := t.Machine.Allocatable[resource]
		books.Accounts = append(books.Accounts, ledger.Account{
			Demand: ledger.Demand{Resource: resource, Requested: amount.Some(Overhead(like, resource))},
			Size:   ledger.Size{Capacity: allocatable, Allocatable: allocatable},
		})
	}
	return books
}

func (c *Catalog) emptyNode(t Template) *scheduler.Node {
	if c.empty[t] == nil {
		c.empty[t] = new(scheduler.NewNode(c.books(t, newName)))
	}
	return c.empty[t]
}

// EmptyNode is a new node like an existing one, for a caller that has no Catalog.
func EmptyNode(like *ledger.NodeBooks) *scheduler.Node {
	return new(scheduler.NewNode(like.EmptyCopy(newName, labelsOfCopy(like, newName, like.Zone, nil))))
}

// NodeName names a node of a snapshot of the view, even one that is no longer in it.
func (c *Catalog) NodeName(node int) string {
	if nodes := c.view.Books.Nodes; node >= len(nodes) {
		return fmt.Sprint(newName, " ", node-len(nodes)+1)
	}
	return c.view.Books.Nodes[node].Name
}

// Add adds one new node to a snapshot, and returns its index.
func (c *Catalog) Add(s *scheduler.Snapshot, t Template) int {
	node := s.AddNode(c.books(t, c.NodeName(len(s.Nodes))), t.Like)
	s.Nodes[node].IsLastResort = t.group != nil
	return node
}

// addWithDaemonSets is Add for a snapshot in which the new DaemonSets have had their turn already.
func (c *Catalog) addWithDaemonSets(s *scheduler.Snapshot, t Template) int {
	node, problem := c.Add(s, t), scheduler.Problem{Snapshot: s}
	for _, daemonSet := range c.DaemonSets {
		if len(daemonSet.Template.MatchNode(&s.Nodes[node])) == 0 {
			problem.Demands = append(problem.Demands,
				scheduler.Demand{Pod: daemonSet.Pod, Count: 1, OnNodes: []int{node}})
		}
	}
	problem.Schedule(scheduler.Usual())
	return node
}

// Nodes is some new nodes of one template.
type Nodes struct {
	Template
	Count int
}

// Plan is some new nodes. Its methods leave it as it is.
type Plan []Nodes

// With has so many more nodes of a template, or fewer for a negative count.
func (p Plan) With(t Template, count int) Plan {
	p = slices.Clone(p)
	at := slices.IndexFunc(p, func(nodes Nodes) bool { return nodes.Template == t })
	if at < 0 {
		at, p = len(p), append(p, Nodes{Template: t})
	}
	p[at].Count += count
	return slices.DeleteFunc(p, func(nodes Nodes) bool { return nodes.Count == 0 })
}

// WithEvenly has so many more nodes, of each template in turn.
func (p Plan) WithEvenly(templates []Template, count int) Plan {
	for i, t := range templates {
		p = p.With(t, (count+len(templates)-1-i)/len(templates))
	}
	return p
}

// Total counts the nodes.
func (p Plan) Total() (count int) {
	for _, nodes := range p {
		count += nodes.Count
	}
	return count
}

// AddAll adds a plan's nodes to a snapshot.
func (c *Catalog) AddAll(s *scheduler.Snapshot, plan Plan) {
	for _, nodes := range plan {
		for range nodes.Count {
			c.Add(s, nodes.Template)
		}
	}
}

// NewNodes is some nodes like one that exists, each with its DaemonSets' and static pods, in their JSON form.
type NewNodes struct {
	Pool  string `json:"pool"`
	Count int    `json:"count"`
	Zone  string `json:"zone,omitempty"`
	Like  string `json:"like"`
}

// IsInAPool is false for nodes whose labels name none.
func (n NewNodes) IsInAPool() bool { return n.Pool != ledger.Unpooled }

// Describe names a plan's nodes, in order of pool and zone.
func (c *Catalog) Describe(plan Plan) []NewNodes {
	described := []NewNodes{}
	for _, nodes := range plan {
		like := c.view.Books.Nodes[nodes.Like]
		described = append(described, NewNodes{Pool: like.Pool, Count: nodes.Count, Zone: nodes.Zone, Like: like.Name})
	}
	slices.SortFunc(described, func(a, b NewNodes) int {
		return cmp.Or(cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Like, b.Like))
	})
	return described
}
