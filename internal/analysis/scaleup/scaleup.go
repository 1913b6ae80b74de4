package scaleup

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// The causes of adds_nodes. The second is for pods that fit on today's nodes in some orders.
const (
	RestsOnNewNodes finding.Cause = "rests_on_new_nodes"
	MayNeedNewNodes finding.Cause = "may_need_new_nodes"
)

// The causes of needs_new_nodes for a group whose limits were read.
const (
	GroupIsPaused   finding.Cause = "group_is_paused"
	GroupIsUnknown  finding.Cause = "group_is_unknown"
	ZoneIsNotChosen finding.Cause = "zone_is_not_chosen"
	NodesAreComing  finding.Cause = "nodes_are_coming"
	TypeIsUnseen    finding.Cause = "type_is_unseen"
	CeilingIsClose  finding.Cause = "ceiling_is_close"
)

// mostSizes is how many machine types are tried as the preferred one, and mostSearches how many of those in full.
const mostSizes, mostSearches = 12, 3

// ScaleUp is some nodes that an autoscaler would add, in their JSON form.
type ScaleUp struct {
	Pool string `json:"pool"`
	// Zone is empty if any will do.
	Zone         string `json:"zone,omitempty"`
	Count        int    `json:"count"`
	InstanceType string `json:"instanceType,omitempty"`
	// CostPerHour is that of all of them, and nil if they have no price.
	CostPerHour *float64 `json:"costPerHour,omitempty"`
	Currency    string   `json:"currency,omitempty"`
}

// Raise is a ceiling with which the pods are sure to fit.
type Raise struct {
	Pool, Zone string
	Resource   amount.Resource
	To         int64
}

// Outcome is what the autoscalers do about some pods that have no room.
type Outcome struct {
	// Plan, if it is not empty, is nodes that they can add and with which the pods are sure to fit. The caller then
	// answers again with those nodes, and adds Findings to that answer's. Otherwise Findings replaces the caller's.
	Plan     Plan
	ScaleUp  []ScaleUp
	Findings finding.List
	// Raises, all together, would make room.
	Raises []Raise
}

// MayResolve reports whether the autoscalers' limits could change some findings.
func (c *Catalog) MayResolve(findings finding.List) bool {
	isOpen := findings.Has(finding.NeedsNewNodes, finding.AtCeiling, finding.DependsOnOrder, finding.SearchIncomplete,
		finding.PendingPodsCompete)
	return isOpen && !c.NoScaleUp && !findings.Has(finding.NoRoom) && len(c.groups()) > 0
}

// Resolve takes the findings of a decision that had the catalog's Autoscaler and Ceiling, the pods that some run left
// over, and all the pods that were to be placed.
func (c *Catalog) Resolve(findings finding.List, left []scheduler.Unscheduled, pods []*scheduler.Pod, try Try) Outcome {
	if !c.MayResolve(findings) {
		return Outcome{Findings: findings}
	}
	if len(left) == 0 && findings.Has(finding.PendingPodsCompete) {
		left, _ = try(nil, nil)
	}
	if len(left) == 0 {
		return Outcome{Findings: findings}
	}
	r := &resolution{Catalog: c, left: left, pods: pods, try: try}
	for _, u := range left {
		r.helpers = c.groupsFor(u.Snapshot, u.Pod, r.helpers)
	}
	if findings.Has(finding.AtCeiling) {
		return r.raiseCeilings(findings)
	}
	plan := r.search(false)
	if len(plan) == 0 {
		return Outcome{Findings: r.explainDoubt(findings)}
	}
	// The scheduler preempts before any node is added.
	o := Outcome{Plan: plan, Findings: findings.Only(finding.Preempts)}
	if findings.Has(finding.NeedsNewNodes) {
		r.describe(&o, RestsOnNewNodes)
	} else {
		r.describe(&o, MayNeedNewNodes)
	}
	return o
}

// resolution is the work of one call of Resolve.
type resolution struct {
	*Catalog
	left []scheduler.Unscheduled
	pods []*scheduler.Pod
	try  Try
	// helpers has the groups that may take some of the pods that are left.
	helpers []*group
}

// IsUnderCeilings reports whether the autoscalers' limits are sure to allow a plan.
func (c *Catalog) IsUnderCeilings(plan Plan) bool {
	return !slices.ContainsFunc(c.groups(), func(g *group) bool { return c.exceeds(plan, g) })
}

func (c *Catalog) exceeds(plan Plan, g *group) bool {
	return slices.ContainsFunc(g.Ceilings, func(ceiling ledger.Ceiling) bool {
		// Karpenter adds nothing to a pool that is over any of its limits.
		charge := c.charge(plan, g, ceiling.Resource)
		return charge > ceiling.Left() || ceiling.Used() > ceiling.Max && c.charge(plan, g, ledger.NodeCount) > 0
	})
}

func (c *Catalog) allowsOneMore(plan Plan, t Template) bool {
	return !c.exceeds(plan.With(t, 1), t.group)
}

func (c *Catalog) charge(plan Plan, g *group, resource amount.Resource) (sum int64) {
	for _, nodes := range plan {
		if cmp.Or(nodes.group, c.groupOf[c.view.Books.Nodes[nodes.Like]]) == g {
			sum = amount.Add(sum, amount.Times(c.emptyNode(nodes.Template).Charge(resource), int64(nodes.Count)))
		}
	}
	return sum
}

// templates has the nodes that can be counted on, with the groups in order.
func (r *resolution) templates() (templates []Template) {
	for _, g := range r.groups() {
		if slices.Contains(r.helpers, g) && g.Pause == "" && !r.hasPodTiedToAZone(g) {
			templates = append(templates, r.sureTemplates(g, r.left[0].Snapshot, r.pods)...)
		}
	}
	return slices.DeleteFunc(templates, func(t Template) bool {
		return !slices.ContainsFunc(r.pods, func(pod *scheduler.Pod) bool { return Holds(r.emptyNode(t), pod) })
	})
}

func (r *resolution) hasPodTiedToAZone(g *group) bool {
	return slices.ContainsFunc(r.left, func(u scheduler.Unscheduled) bool {
		return g.cannotPickZone(u.Snapshot, u.Pod)
	})
}

// search finds the nodes for every pod, or none. Like an autoscaler it prefers the cheapest that do: it packs the pods
// with each machine type first in turn, and tries the cheapest of those packings in full.
func (r *resolution) search(mayExceed bool) Plan {
	type candidate struct {
		templates []Template
		cost      float64
	}
	templates, limits := r.templates(), limits{allow: r.allowsOneMore, mayExceed: mayExceed}
	slices.SortStableFunc(templates, func(a, b Template) int { return cmp.Compare(r.sizeOf(a), r.sizeOf(b)) })
	var machines []machineType
	for _, t := range templates {
		machines = appendNew(machines, typeOf(r.machineOf(t)))
	}
	isPriced := !slices.ContainsFunc(templates, func(t Template) bool { return r.priceOf(t) == nil })
	var candidates []candidate
	left := r.asKarpenterSpreads(r.left)
	try := func(plan Plan, ignored map[int]bool) ([]scheduler.Unscheduled, bool) {
		more, isSure := r.try(plan, ignored)
		return r.asKarpenterSpreads(more), isSure
	}
	for i := range min(len(machines), mostSizes) {
		// Of many types, an even sample is tried.
		preferred := machines[(len(machines)-1)*i/max(min(len(machines), mostSizes)-1, 1)]
		own := candidate{templates: r.preferring(templates, preferred)}
		hopeless := map[int]bool{}
		for _, nodes := range r.pack(left, own.templates, hopeless, limits, nil) {
			each := r.sizeOf(nodes.Template)
			if isPriced {
				each = r.priceOf(nodes.Template).PerHour.Float()
			}
			own.cost += each * float64(nodes.Count)
		}
		if len(hopeless) == 0 {
			candidates = append(candidates, own)
		}
	}
	// Of two that cost the same, the larger machines lose less to DaemonSets.
	slices.Reverse(candidates)
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
	for _, own := range candidates[:min(len(candidates), mostSearches)] {
		if needed := r.fewest(left, own.templates, try, limits); needed.IsFound {
			return needed.Plan
		}
	}
	return nil
}

// preferring orders templates by Karpenter's weights, and within each weight has one machine type first.
func (r *resolution) preferring(templates []Template, machine machineType) []Template {
	rank := func(t Template) []int {
		rank := []int{0, 1}
		if t.group.NodePool != nil {
			rank[0] = -int(t.group.NodePool.Spec.Weight)
		}
		if typeOf(r.machineOf(t)) == machine {
			rank[1] = 0
		}
		return rank
	}
	return slices.SortedStableFunc(slices.Values(templates), func(a, b Template) int {
		return slices.Compare(rank(a), rank(b))
	})
}

// machineType tells machines apart even where no label names their type.
type machineType struct {
	name          string
	cores, memory int64
}

func typeOf(node *ledger.NodeBooks) machineType {
	if node.InstanceType != "" {
		return machineType{name: node.InstanceType}
	}
	return machineType{cores: node.Charge(amount.CPU), memory: node.Charge(amount.Memory) >> 28}
}

// machineOf is a node of a template's type.
func (c *Catalog) machineOf(t Template) *ledger.NodeBooks {
	if t.launch != nil {
		return t.launch.machine
	}
	return c.view.Books.Nodes[t.Like]
}

// sizeOf stands for a price where there is none. A core weighs like 8Gi, and a device like 16 cores.
func (c *Catalog) sizeOf(t Template) float64 {
	node := c.machineOf(t)
	size := float64(node.Charge(amount.CPU))/1000 + float64(node.Charge(amount.Memory)>>28)/32
	for i := range node.Accounts {
		size += 16 * node.Accounts[i].Resource.AcceleratorsPerUnit() * float64(node.Accounts[i].Capacity)
	}
	return size
}

func (c *Catalog) priceOf(t Template) *ledger.NodePrice {
	return c.view.Config.Prices.Of(c.emptyNode(t).Node, c.Pool(t))
}

// Cost is that of a plan's nodes.
func (c *Catalog) Cost(plan Plan) (cost amount.Cost) {
	for _, nodes := range plan {
		own := amount.Cost{Unpriced: int64(nodes.Count)}
		if price := c.priceOf(nodes.Template); price != nil {
			own = amount.Cost{PerHour: price.PerHour * amount.Money(nodes.Count), Priced: int64(nodes.Count)}
		}
		cost = cost.Plus(own)
	}
	return cost
}

// mindZones reports whether it may matter to some pods in which zone a new node is.
func mindZones(s *scheduler.Snapshot, pods []*scheduler.Pod) bool {
	return slices.ContainsFunc(pods, func(pod *scheduler.Pod) bool {
		isOfZone := func(r corev1.NodeSelectorRequirement) bool { return strings.Contains(r.Key, "/zone") }
		return pod.ReadsOtherPods() ||
			slices.ContainsFunc(append(pod.NodeRequirements(), s.VolumeRequirements(pod.Facts)...), isOfZone)
	})
}

func (r *resolution) describe(o *Outcome, cause finding.Cause) {
	mindsZones := mindZones(r.left[0].Snapshot, r.pods)
	type kind struct {
		pool, zone string
		machine    machineType
	}
	var kinds []kind
	counts, costs, like := map[kind]int{}, map[kind]amount.Cost{}, map[kind]string{}
	for _, nodes := range o.Plan {
		key := kind{pool: r.Pool(nodes.Template), machine: typeOf(r.machineOf(nodes.Template))}
		if mindsZones {
			key.zone = nodes.Zone
		}
		kinds, counts[key] = appendNew(kinds, key), counts[key]+nodes.Count
		like[key] = cmp.Or(like[key], r.machineOf(nodes.Template).Name)
		costs[key] = costs[key].Plus(r.Cost(Plan{nodes}))
	}
	slices.SortStableFunc(kinds, func(a, b kind) int {
		return cmp.Or(cmp.Compare(a.pool, b.pool), cmp.Compare(a.zone, b.zone))
	})
	for _, key := range kinds {
		up, price := ScaleUp{Pool: key.pool, Zone: key.zone, Count: counts[key], InstanceType: key.machine.name}, ""
		if cost := costs[key]; cost.Unpriced == 0 {
			up.CostPerHour, up.Currency = new(cost.PerHour.Float()), r.view.Config.Prices.Currency
			price = cost.PerHour.HumanMonthlyIn(up.Currency)
		}
		detail := cause.With(key.pool, key.zone, like[key], up.InstanceType, price).Counting(int64(up.Count))
		o.ScaleUp = append(o.ScaleUp, up)
		o.Findings = append(o.Findings, finding.AddsNodes.About(detail, finding.Named("Pool", key.pool)...))
	}
}

// raiseCeilings says how far the ceilings must rise, if the machine types that are known would then do.
func (r *resolution) raiseCeilings(findings finding.List) Outcome {
	plan := r.search(true)
	o := Outcome{Findings: slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		return f.Code == finding.AtCeiling
	})}
	for _, g := range r.groups() {
		for _, c := range g.Ceilings {
			if more := r.charge(plan, g, c.Resource); more > c.Left() {
				raised := amount.Add(c.Used(), more)
				if c.Resource.IsBytes() {
					raised = (raised + 1<<30 - 1) >> 30 << 30
				}
				o.Raises = append(o.Raises, Raise{Pool: g.name(), Zone: g.Zone, Resource: c.Resource, To: raised})
				o.Findings = append(o.Findings, g.atCeiling(RaiseCeiling, c, raised))
			}
		}
	}
	if o.Findings = doubtIfOverrun(o.Findings, r.helpers); len(o.Raises) == 0 {
		o.Findings = findings
	}
	return o
}

// explainDoubt says why each group that may take the pods cannot be counted on to.
func (r *resolution) explainDoubt(findings finding.List) finding.List {
	at := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Code == finding.NeedsNewNodes })
	if at < 0 || len(r.helpers) == 0 {
		return findings
	}
	var doubts, atCeiling finding.List
	var unread []string
	for _, u := range r.left {
		for _, pool := range r.poolsWithoutLimits(u.Snapshot, u.Pod, ledger.AutoscaledTrue, true) {
			unread = appendNew(unread, pool)
		}
	}
	about := func(detail finding.Detail) finding.Finding {
		return finding.NeedsNewNodes.About(detail, findings[at].Objects...)
	}
	if len(unread) > 0 {
		doubts = append(doubts, about(scheduler.AutoscalerAdds.With(strings.Join(unread, ", "))))
	}
	for _, g := range r.groups() {
		isSpent := func(c ledger.Ceiling) bool {
			return c.Max <= min(c.Present, c.Reported) && !c.Resource.IsExtended()
		}
		switch {
		case !slices.Contains(r.helpers, g):
		case slices.ContainsFunc(g.Ceilings, isSpent):
			atCeiling = append(atCeiling, about(CeilingIsClose.With(g.name())))
		default:
			doubts = append(doubts, about(r.doubtAbout(g)))
		}
	}
	if len(doubts) == 0 {
		doubts = atCeiling
	}
	return slices.Concat(findings[:at], doubts, findings[at+1:])
}

func (r *resolution) doubtAbout(g *group) finding.Detail {
	switch {
	case g.Pause != "":
		return GroupIsPaused.With(g.name(), g.Pause)
	case g.Pool == "":
		return GroupIsUnknown.With(g.Name)
	case g.NodePool != nil && slices.ContainsFunc(r.left, r.countsUnreachableZone):
		return SpreadCountsOtherZone.With(g.name())
	case r.hasPodTiedToAZone(g):
		return ZoneIsNotChosen.With(g.name())
	case slices.ContainsFunc(g.Ceilings, func(c ledger.Ceiling) bool { return c.Reported > c.Present }):
		return NodesAreComing.With(g.name())
	case !g.knowsEveryType || len(r.sureTemplates(g, r.left[0].Snapshot, r.pods)) == 0:
		return TypeIsUnseen.With(g.name())
	}
	return CeilingIsClose.With(g.name())
}
