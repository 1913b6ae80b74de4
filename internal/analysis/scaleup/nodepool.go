package scaleup

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Karpenter picks a machine to suit the pods, within a NodePool's requirements. We have no list of a cloud's machine
// types, so we are sure only of those that some node of the cluster has.

// launch is a node that Karpenter would make from a NodePool.
type launch struct {
	// machine is a node of the same type.
	machine *ledger.NodeBooks
	labels  map[string]string
}

func requirementsOf(pool *kube.NodePool) (all requirements) {
	for _, r := range pool.Spec.Template.Spec.Requirements {
		all = all.and(r.NodeSelectorRequirement)
	}
	labels := pool.NodeLabels()
	labels["karpenter.sh/registered"], labels["karpenter.sh/initialized"] = "true", "true"
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		all = all.and(requiring(key, corev1.NodeSelectorOpIn, labels[key])...)
	}
	return all
}

// machinesFor has a node of each type that meets the NodePool's requirements: its own, and then any other.
func (c *Catalog) machinesFor(g *group) (machines []int) {
	nodes, isListed := c.view.Books.Nodes, map[machineType]bool{}
	for _, isOwn := range []bool{true, false} {
		for _, t := range c.Shapes(corev1.LabelInstanceTypeStable, kube.NodePoolLabel) {
			node := nodes[t.Like]
			name := typeOf(node)
			// The NodeClass, which we do not read, decides the operating system.
			isForeign := node.InstanceType == "" || node.IsControlPlane() ||
				len(g.Nodes) > 0 && node.OS != g.Nodes[0].OS
			if (c.groupOf[node] == g) != isOwn || isListed[name] || !isOwn && isForeign {
				continue
			}
			if _, isAllowed := g.labelsFor(node, nil); isAllowed {
				machines, isListed[name] = append(machines, t.Like), true
			}
		}
	}
	return machines
}

// labelsFor has the labels of a new node that meets a pod's term. With no machine, its type is any that would do.
func (g *group) labelsFor(machine *ledger.NodeBooks, term requirements) (labels map[string]string, isPossible bool) {
	all, labels := slices.Concat(g.requirements, term), map[string]string{}
	if machine != nil {
		labels = machine.Labels.Map()
		maps.DeleteFunc(labels, func(key, _ string) bool { return !isOfMachine(key) })
	}
	for _, key := range all.and(requiring(capacityTypeLabel, corev1.NodeSelectorOpExists)...).keys() {
		value, isSet := labels[key]
		switch {
		case key == corev1.LabelHostname:
			value, isSet = newName, true
		case machine != nil && isOfMachine(key):
			// Only Karpenter's own nodes have all of its labels.
			if !isSet && !machine.IsKarpenter() {
				return nil, false
			}
		// A label that is neither well known nor the NodePool's stays missing.
		case isWellKnown(key) || g.requirements.mention(key):
			values := all.values(key)
			if isSet = len(values) > 0; isSet {
				value = values[0]
			} else if key == capacityTypeLabel || key == corev1.LabelTopologyZone {
				return nil, false
			}
			if usual := g.usualValue(key); slices.Contains(values, usual) {
				value = usual
			}
		}
		if !all.allow(key, value, isSet) {
			return nil, false
		}
		if isSet {
			labels[key] = value
		}
	}
	return labels, true
}

func (g *group) usualValue(key string) string {
	if len(g.Nodes) == 0 {
		return ""
	}
	return g.Nodes[0].Labels.Get(key)
}

// anyMachine stands for a type that no node shows.
const anyMachine = -1

// launchKey is all that decides a launch.
type launchKey struct {
	group   *group
	machine int
	// term and labels are as text, and one of them is empty.
	term, labels string
}

// launchFor is the node that meets a term, or else the zero Template.
func (c *Catalog) launchFor(g *group, machine int, term requirements) Template {
	key := launchKey{group: g, machine: machine, term: term.String()}
	t, isKnown := c.launches[key]
	if isKnown {
		return t
	}
	var node *ledger.NodeBooks
	if machine == anyMachine {
		machine = append(g.machines, 0)[0] // only for its DaemonSets and storage drivers
	} else {
		node = c.view.Books.Nodes[machine]
	}
	if labels, isPossible := g.labelsFor(node, term); isPossible {
		if node != nil && labels[corev1.LabelTopologyZone] != node.Zone {
			delete(labels, "topology.k8s.aws/zone-id")
		}
		t = c.launchTemplate(g, machine, labels)
	}
	c.launches[key] = t
	return t
}

// launchTemplate is the one template for these labels. Its DaemonSets and storage drivers are those of the group's
// own nodes, if it has any.
func (c *Catalog) launchTemplate(g *group, machine int, labels map[string]string) Template {
	key := launchKey{group: g, machine: machine, labels: fmt.Sprintf("%q", labels)}
	if known, isKnown := c.launches[key]; isKnown {
		return known
	}
	nodes := c.view.Books.Nodes
	t := Template{Like: machine, Zone: labels[corev1.LabelTopologyZone], group: g}
	t.launch = &launch{nodes[machine], labels}
	if len(g.machines) > 0 && c.groupOf[nodes[machine]] != g && c.groupOf[nodes[g.machines[0]]] == g {
		t.Like = g.machines[0]
	}
	c.launches[key] = t
	return t
}

func (l *launch) books(t Template, like *ledger.NodeBooks, name string) *ledger.NodeBooks {
	labels := maps.Clone(l.labels)
	labels[corev1.LabelHostname] = name
	for key := range like.Labels.Map() {
		if t.Zone != "" && canonicalKey(key) == corev1.LabelTopologyZone {
			labels[key] = t.Zone
		}
	}
	books := l.machine.EmptyCopy(name, labels)
	books.Pool, books.Taints = t.group.Pool, t.group.NodePool.Spec.Template.Spec.Taints
	books.Spot = labels[capacityTypeLabel] == "spot"
	for i := range books.Accounts {
		account := &books.Accounts[i]
		account.Requested.Value = max(account.Requested.Value, Overhead(like, account.Resource))
	}
	return books
}

func inZone(term requirements, zone string) requirements {
	if zone == "" {
		return term
	}
	return term.and(requiring(corev1.LabelTopologyZone, corev1.NodeSelectorOpIn, zone)...)
}

// sureLaunches lists the nodes that the NodePool is sure to be able to launch, with the labels that some pods ask for.
func (c *Catalog) sureLaunches(g *group, pods []*scheduler.Pod) (templates []Template) {
	choices, isListed, narrowsTypes := []requirements{nil}, map[string]bool{}, false
	for _, pod := range pods {
		for _, term := range pod.NodeTerms() {
			choice := slices.DeleteFunc(requirements{}.and(term...), func(r corev1.NodeSelectorRequirement) bool {
				narrowsTypes = narrowsTypes || isOfMachine(r.Key) &&
					r.Key != corev1.LabelOSStable && r.Key != corev1.LabelArchStable
				return r.Key != capacityTypeLabel && (isWellKnown(r.Key) || !g.requirements.mention(r.Key))
			})
			if key := choice.String(); !isListed[key] {
				choices, isListed[key] = append(choices, choice), true
			}
		}
	}
	// That enough types remain for minValues is known only where Karpenter has launched the like before.
	needsVariety := slices.ContainsFunc(g.NodePool.Spec.Template.Spec.Requirements,
		func(r kube.NodeRequirement) bool { return r.MinValues > 1 })
	for _, machine := range g.machines {
		node := c.view.Books.Nodes[machine]
		if needsVariety && (narrowsTypes || c.groupOf[node] != g) {
			continue
		}
		for _, zone := range c.launchZones(g) {
			for _, choice := range choices {
				if t := c.launchFor(g, machine, inZone(choice, zone)); t.launch != nil {
					templates = appendNew(templates, t)
				}
			}
		}
	}
	return templates
}

// launchZones has those that the NodePool names, or else those in which Karpenter has launched a node.
func (c *Catalog) launchZones(g *group) []string {
	zones := g.requirements.named(corev1.LabelTopologyZone)
	if len(zones) > 0 {
		return zones
	}
	for _, t := range c.Shapes() {
		if c.view.Books.Nodes[t.Like].IsKarpenter() {
			zones = appendNew(zones, t.Zone)
		}
	}
	for i := 0; i < len(g.machines) && len(zones) == 0; i++ {
		zones = append(zones, c.view.Books.Nodes[g.machines[i]].Zone)
	}
	return zones
}

// possibleLaunches has a node for each way in which the NodePool may take a pod, by labels, taints and size. Unless the
// group's types are all known, their own size means nothing.
func (c *Catalog) possibleLaunches(g *group, pod *scheduler.Pod, zones []string) (templates []Template) {
	if !pod.MayTolerateAll(g.NodePool.Spec.Template.Spec.Taints) {
		return nil
	}
	for _, zone := range append(g.requirements.named(corev1.LabelTopologyZone), zones...) {
		for _, own := range pod.NodeTerms() {
			term := inZone(requirements{}.and(own...), zone)
			if !g.knowsEveryType {
				if t := c.launchFor(g, anyMachine, g.withSize(term, pod)); t.launch != nil && c.mayExist(pod) {
					templates = appendNew(templates, t)
				}
				continue
			}
			for _, machine := range g.machines {
				if t := c.launchFor(g, machine, term); t.launch != nil {
					if room, _ := pod.ResourceRoom(c.emptyNode(t)); room > 0 {
						templates = appendNew(templates, t)
					}
				}
			}
		}
	}
	return templates
}

func isCoresLabel(key string) bool {
	return isOfMachine(key) && (strings.HasSuffix(key, "/instance-cpu") || strings.HasSuffix(key, "/sku-cpu"))
}

// withSize adds what a pod's requests ask of the labels by which a provider tells a machine's size and devices.
// Some of every machine is held back, so it must be larger than the request.
func (g *group) withSize(term requirements, pod *scheduler.Pod) requirements {
	over := func(key string, bound int64) {
		term = term.and(requiring(key, corev1.NodeSelectorOpGt, strconv.FormatInt(bound, 10))...)
	}
	all := slices.Concat(g.requirements, term)
	var gpus int64
	for _, request := range pod.Requests {
		if request.Resource.IsWholeGPU() {
			gpus = max(gpus, request.Requested)
		}
	}
	for _, key := range slices.DeleteFunc(all.keys(), func(key string) bool { return !isOfMachine(key) }) {
		_, name, _ := strings.Cut(key, "/")
		switch name = strings.TrimPrefix(strings.TrimPrefix(name, "instance-"), "sku-"); {
		case isCoresLabel(key):
			over(key, pod.Requests.Of(amount.CPU).Requested/1000)
		case name == "memory" && !strings.HasPrefix(key, "karpenter.kwok.sh/"): // the clouds' are in MiB
			over(key, pod.Requests.Of(amount.Memory).Requested>>20)
		case gpus == 0:
		case name == "gpu-count":
			over(key, gpus-1)
		case name == "category":
			term = term.and(requiring(key, corev1.NodeSelectorOpIn, "g", "p")...)
		case key == "karpenter.azure.com/sku-family":
			term = term.and(requiring(key, corev1.NodeSelectorOpIn, "N")...)
		}
	}
	return term
}

// mayExist is false for a pod that no cloud's machine holds: one too large, or with a resource that is misspelt.
func (c *Catalog) mayExist(pod *scheduler.Pod) bool {
	return !slices.ContainsFunc(pod.Requests, func(request kube.Requirement) bool {
		resource := request.Resource
		isOffered := func(pool *ledger.PoolBooks) bool {
			account := pool.Accounts.Of(resource)
			return account != nil && account.Capacity > 0
		}
		// Amazon's network interfaces and cores of accelerators are resources too.
		isKnown := !resource.IsExtended() || resource.AcceleratorsPerUnit() > 0 ||
			strings.Contains(string(resource), "amazon") || slices.ContainsFunc(c.view.Books.Pools, isOffered)
		return isLargerThanAnyMachine(request) || !isKnown
	})
}

// leastCores is the size of the smallest machine that may hold a pod, in millicores.
func (g *group) leastCores(pod *scheduler.Pod) int64 {
	least := pod.Requests.Of(amount.CPU).Requested/1000 + 1
	all := g.withSize(nil, pod).and(g.requirements...)
	for _, key := range slices.DeleteFunc(all.keys(), func(key string) bool { return !isCoresLabel(key) }) {
		var sizes []int64
		for _, value := range all.values(key) {
			if cores, err := strconv.ParseInt(value, 10, 32); err == nil {
				sizes = append(sizes, cores)
			}
		}
		if len(sizes) > 0 {
			least = max(least, slices.Min(sizes))
		}
	}
	return least * 1000
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
