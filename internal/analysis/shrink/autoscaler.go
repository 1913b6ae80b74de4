package shrink

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// The reasons that an autoscaler's settings keep a node.
const (
	KeptByMinimum    scheduler.Reason = "min_nodes"
	KeptByNodeBudget scheduler.Reason = "node_budget"
)

// The causes of those, and of the finding about budgets that only slow a plan.
const (
	AtMinimumSize      finding.Cause = "at_minimum_size"
	NodeBudgetIsNil    finding.Cause = "node_budget_is_nil"
	NodeBudgetIsNilNow finding.Cause = "node_budget_is_nil_now"
	NodeBudgetPaces    finding.Cause = "node_budget_paces"
)

// The causes for which a node's own autoscaler leaves it, beside those of a Hold.
const (
	HasNoAutoscaler   finding.Cause = "has_no_autoscaler"
	OverThreshold     finding.Cause = "over_threshold"
	HoldsSystemPod    finding.Cause = "holds_system_pod"
	HoldsLocalStorage finding.Cause = "holds_local_storage"
	OnlyWhenEmpty     finding.Cause = "only_when_empty"
	NeverConsolidates finding.Cause = "never_consolidates"
	WaitsForQuiet     finding.Cause = "waits_for_quiet"
	WaitsToBeUnneeded finding.Cause = "waits_to_be_unneeded"
	NothingKeepsIt    finding.Cause = "nothing_keeps_it"
)

// scaleDownThreshold is cluster-autoscaler's default. Its flags cannot be read.
const scaleDownThreshold = 0.5

// StillHere says why one node is still in the cluster.
type StillHere struct {
	Node string `json:"node"`
	// Autoscaler is empty if it is not known.
	Autoscaler ledger.Autoscaler `json:"autoscaler,omitempty"`
	// Reasons is why that autoscaler has not removed the node. It is never empty.
	Reasons []Hold `json:"-"`
}

// groupsByNode has the group of each node that is in one.
func groupsByNode(books *ledger.Books) map[string]*ledger.ScalingGroup {
	groups := map[string]*ledger.ScalingGroup{}
	for _, group := range books.ScalingGroups {
		for _, node := range group.Nodes {
			groups[node.Name] = group
		}
	}
	return groups
}

// checkMinimum reports whether a node's pool may lose it, with those that the plan removes already.
func (p *plan) checkMinimum(node int) bool {
	books := p.view.Books.Nodes[node]
	var least int64
	isPeer := func(other *ledger.NodeBooks) bool { return other.Pool == books.Pool }
	if configured := p.view.Config.NodePools[books.Pool].MinNodes; configured != nil {
		least = int64(*configured)
	} else if group := p.groups[books.Name]; group != nil {
		least, isPeer = group.MinNodes, func(other *ledger.NodeBooks) bool { return p.groups[other.Name] == group }
	}
	staying := int64(0)
	for i := 0; i < len(p.isRemoved) && staying < least; i++ {
		if i != node && !p.isRemoved[i] && isPeer(p.view.Books.Nodes[i]) {
			staying++
		}
	}
	if staying < least {
		p.kept[node].hold(Hold{Detail: AtMinimumSize.With(books.Pool).Counting(least)}, KeptByMinimum)
		p.isPreferred[node] = true
	}
	return staying >= least
}

// holdForNodeBudget keeps a node that its NodePool's budgets do not let go now.
func (p *plan) holdForNodeBudget(node int) {
	name := p.view.Books.Nodes[node].Name
	group := p.groups[name]
	if group == nil || group.NodePool == nil {
		return
	}
	reason := p.disruptionReason(name)
	if allowed, budget := p.allowedAtOnce(group, reason); allowed == 0 {
		detail := NodeBudgetIsNil.With(group.Name, strings.ToLower(reason), budget.Schedule, budget.Duration)
		if budget.Schedule != "" {
			detail.Cause = NodeBudgetIsNilNow
		}
		p.kept[node].hold(Hold{Detail: detail}, KeptByNodeBudget)
	}
}

// disruptionReason is the one for which Karpenter would remove a node.
func (p *plan) disruptionReason(node string) string {
	if len(p.workloadsOn(node)) == 0 {
		return "Empty"
	}
	return "Underutilized"
}

func (p *plan) workloadsOn(node string) []*kube.PodFacts {
	return eviction.PodsThat(p.view.Pods[node], eviction.Moves, eviction.IsLost)
}

// allowedAtOnce is the smallest of the budgets that hold now.
func (p *plan) allowedAtOnce(group *ledger.ScalingGroup, reason string) (allowed int, tightest kube.NodeBudget) {
	allowed = math.MaxInt
	for _, budget := range group.NodePool.Spec.Disruption.Budgets {
		if len(budget.Reasons) > 0 && !slices.Contains(budget.Reasons, reason) || !isActive(budget, p.view.TakenAt) {
			continue
		}
		// Karpenter, too, takes a figure that it cannot read for 0.
		figure := intstr.Parse(cmp.Or(budget.Nodes, "10%"))
		nodes, _ := intstr.GetScaledValueFromIntOrPercent(&figure, len(group.Nodes), true)
		if nodes < allowed {
			allowed, tightest = nodes, budget
		}
	}
	return allowed, tightest
}

// isActive is false for a budget with a schedule if the time is not known.
func isActive(budget kube.NodeBudget, now time.Time) bool {
	if budget.Schedule == "" {
		return true
	}
	schedule, err := cron.ParseStandard("TZ=UTC " + budget.Schedule)
	duration, durationErr := time.ParseDuration(budget.Duration)
	if err != nil || durationErr != nil {
		return true
	}
	start := schedule.Next(now.Add(-duration))
	return !now.IsZero() && !start.IsZero() && !start.After(now)
}

// findPacing has a finding for each NodePool whose budgets make the plan take several rounds.
func (p *plan) findPacing(removable []string) (findings finding.List) {
	going := map[*ledger.ScalingGroup]int{}
	for _, name := range removable {
		going[p.groups[name]]++
	}
	for _, group := range p.view.Books.ScalingGroups {
		if group.NodePool == nil {
			continue
		}
		if allowed, _ := p.allowedAtOnce(group, "Underutilized"); allowed > 0 && allowed < going[group] {
			findings = append(findings,
				finding.Assumption.About(NodeBudgetPaces.With(group.Name).Counting(int64(allowed))))
		}
	}
	return findings
}

// whyStillHere is nil if no node is named. It plans as an autoscaler does, which fills nodes to the brim.
func whyStillHere(ctx context.Context, view *state.View, name string) *StillHere {
	if name == "" {
		return nil
	}
	p := newPlan(ctx, view, Question{Node: name, MaxRequested: 100, Survive: survival.None})
	books := p.view.Books.Node(p.Node)
	node, _ := p.today.NodeIndex(p.Node)
	here, group := &StillHere{Node: p.Node}, cmp.Or(p.groups[p.Node], &ledger.ScalingGroup{})
	if here.Autoscaler = group.Autoscaler; books.IsKarpenter() {
		here.Autoscaler = ledger.Karpenter
	}
	p.tryRemove(p.today.Fork(), node, anywhere)
	here.Reasons = slices.DeleteFunc(p.kept[node].Holds, func(h Hold) bool { return isIgnoredBy(here.Autoscaler, h) })
	otherwise := NothingKeepsIt.With()
	switch {
	case group.NodePool != nil:
		here.Reasons = append(p.karpenterReasons(group), here.Reasons...)
		if wait, _ := time.ParseDuration(group.NodePool.Spec.Disruption.ConsolidateAfter); wait > 0 {
			otherwise = WaitsForQuiet.With(group.NodePool.Spec.Disruption.ConsolidateAfter)
		}
	case here.Autoscaler == ledger.ClusterAutoscaler:
		here.Reasons, otherwise = append(p.clusterAutoscalerReasons(books), here.Reasons...), WaitsToBeUnneeded.With()
	case !slices.ContainsFunc(p.view.Books.Pools, func(pool *ledger.PoolBooks) bool {
		return pool.Name == books.Pool && pool.Autoscaled == ledger.AutoscaledTrue
	}):
		here.Reasons = slices.Insert(here.Reasons, 0, Hold{Detail: HasNoAutoscaler.With()})
	}
	if len(here.Reasons) == 0 {
		here.Reasons = []Hold{{Detail: otherwise}}
	}
	return here
}

// isIgnoredBy holds for what keeps a node in our plan, but does not stop its autoscaler: the other's annotations, and
// most of the harm that an eviction does.
func isIgnoredBy(autoscaler ledger.Autoscaler, h Hold) bool {
	switch {
	case autoscaler == "":
		return false
	case h.Detail.Cause == IsLastNode:
		return true
	case h.Finding != nil:
		return autoscaler == ledger.Karpenter || h.Finding.Code != finding.PodNotReplaced
	case h.Detail.Cause == NodeIsAnnotated || h.Detail.Cause == PodIsAnnotated:
		return strings.HasPrefix(h.Detail.Names[0], "karpenter.sh/") != (autoscaler == ledger.Karpenter)
	}
	return false
}

func (p *plan) karpenterReasons(group *ledger.ScalingGroup) []Hold {
	switch settings, pods := group.NodePool.Spec.Disruption, p.workloadsOn(p.Node); {
	case settings.ConsolidateAfter == "Never":
		return []Hold{{Detail: NeverConsolidates.With(group.Name)}}
	case settings.ConsolidationPolicy == "WhenEmpty" && len(pods) > 0:
		return []Hold{{Detail: OnlyWhenEmpty.With(group.Name), Pods: pods}}
	}
	return nil
}

// clusterAutoscalerReasons follows its defaults. It judges a node with GPUs by those alone.
func (p *plan) clusterAutoscalerReasons(node *ledger.NodeBooks) (holds []Hold) {
	resources := []amount.Resource{amount.CPU, amount.Memory}
	for i := range node.Accounts {
		if account := &node.Accounts[i]; account.Resource.IsWholeGPU() && account.Capacity > 0 {
			resources = []amount.Resource{account.Resource}
		}
	}
	share := func(resource amount.Resource) float64 { return requestedShare(node.Accounts, resource).Value }
	fullest := slices.MaxFunc(resources, func(a, b amount.Resource) int { return cmp.Compare(share(a), share(b)) })
	if share(fullest) > scaleDownThreshold {
		percent := int64(math.Ceil(share(fullest)*100 - 1e-9))
		holds = append(holds, Hold{Detail: OverThreshold.With(string(fullest)).Counting(percent)})
	}
	withData, ofSystem := p.unwelcomeMoves(node.Name)
	if len(ofSystem) > 0 {
		holds = append(holds, Hold{Detail: HoldsSystemPod.With(), Pods: ofSystem})
	}
	// AKS turns this rule off.
	if len(withData) > 0 && !node.Labels.Has("kubernetes.azure.com/agentpool") {
		holds = append(holds, Hold{Detail: HoldsLocalStorage.With(), Pods: withData})
	}
	return holds
}

// unwelcomeMoves lists the pods of some nodes that cluster-autoscaler would rather not evict.
func (p *plan) unwelcomeMoves(nodes ...string) (withData, ofSystem []*kube.PodFacts) {
	for _, name := range nodes {
		for _, pod := range eviction.PodsThat(p.view.Pods[name], eviction.Moves) {
			marks := pod.Details.Eviction
			if marks.LocalStorage && !marks.SafeToEvict {
				withData = append(withData, pod)
			}
			if pod.Namespace == metav1.NamespaceSystem && !marks.SafeToEvict && !p.rules.Budgets.Covers(pod) {
				ofSystem = append(ofSystem, pod)
			}
		}
	}
	return withData, ofSystem
}
