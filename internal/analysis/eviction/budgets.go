package eviction

import (
	"cmp"
	"maps"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// BudgetCause is how a PodDisruptionBudget bears on some evictions.
type BudgetCause string

// The causes. The first five stop the evictions for good.
const (
	// AllowsNone is a budget that wants every one of its pods.
	AllowsNone BudgetCause = "allows_none"
	// Overlaps is one of several budgets of a pod, which the API server then refuses to evict.
	Overlaps BudgetCause = "overlaps"
	// SyncFailed is a budget that its controller cannot work out, as for the pods of a Job.
	SyncFailed BudgetCause = "sync_failed"
	// UsedUp is a budget of which more pods would not come back than it can spare.
	UsedUp BudgetCause = "used_up"
	// HoldsUnready is a budget that wants no pod, and still refuses one that is not Ready while none is.
	HoldsUnready BudgetCause = "holds_unready"
	// OperatorMayLift is one that wants every pod, but belongs to an operator, which may act on the cordon.
	OperatorMayLift BudgetCause = "operator_may_lift"
	// MayBeUsedUp is one that lasts only if those pods are evicted last.
	MayBeUsedUp BudgetCause = "may_be_used_up"
	// Unhealthy is a budget that allows nothing until more of its pods are Ready.
	Unhealthy BudgetCause = "unhealthy"
	// Paces is a budget that lets the pods go a few at a time.
	Paces BudgetCause = "paces"
)

// IsForGood reports whether no wait and no order of evictions gets past the budget.
func (c BudgetCause) IsForGood() bool {
	return c == AllowsNone || c == Overlaps || c == SyncFailed || c == UsedUp || c == HoldsUnready
}

// Budget is a PodDisruptionBudget that stops or slows some evictions.
type Budget struct {
	Namespace string      `json:"namespace"`
	Name      string      `json:"name"`
	Cause     BudgetCause `json:"cause"`
	// Evictions counts the pods under it that are to go.
	Evictions int `json:"evictions"`
	// Healthy of the Expected pods are Ready, and it wants Desired.
	Healthy  int `json:"healthy"`
	Desired  int `json:"desired"`
	Expected int `json:"expected"`
	// Allowed is how many may be away at once.
	Allowed int `json:"allowed"`
}

// Object names the budget.
func (b Budget) Object() finding.Object {
	return finding.Object{Kind: "PodDisruptionBudget", Namespace: b.Namespace, Name: b.Name}
}

// The words of each BudgetCause.
const (
	BudgetAllowsNone  finding.Cause = "budget_allows_none"
	BudgetOverlaps    finding.Cause = "budget_overlaps"
	BudgetSyncFailed  finding.Cause = "budget_sync_failed"
	BudgetUsedUp      finding.Cause = "budget_used_up"
	BudgetMayBeUsedUp finding.Cause = "budget_may_be_used_up"
	BudgetUnhealthy   finding.Cause = "budget_unhealthy"
	BudgetPaces       finding.Cause = "budget_paces"

	BudgetHoldsUnready    finding.Cause = "budget_holds_unready"
	BudgetOperatorMayLift finding.Cause = "budget_operator_may_lift"
)

// Detail has the figures that the budget's cause rests on.
func (b Budget) Detail() finding.Detail {
	detail := finding.Cause("budget_" + b.Cause).With(b.Namespace + "/" + b.Name)
	if b.Cause == AllowsNone || b.Cause == Unhealthy || b.Cause == OperatorMayLift {
		return detail.Counting(int64(b.Desired), int64(b.Expected), int64(b.Healthy))
	}
	return detail.Counting(int64(b.Allowed), int64(b.Evictions))
}

// Budgets is the PodDisruptionBudgets of a view. It is not safe for concurrent use.
type Budgets struct {
	coverage    state.Coverage
	view        *state.View
	byNamespace map[string][]*budget
	selecting   map[selected][]*budget
	// areCounted is set once the budgets have had their pods counted.
	areCounted bool
}

// selected stands for the pods that every selector treats alike.
type selected struct {
	namespace string
	details   *kube.PodDetails
}

type budget struct {
	*policyv1.PodDisruptionBudget
	selector                   labels.Selector
	healthy, desired, expected int
	// live counts its pods that have not finished, once the budgets are counted.
	live                 int
	hasStatus, hasFailed bool
}

// NewBudgets reads a view's budgets. One whose selector is invalid selects no pod, as in the API server.
func NewBudgets(view *state.View) *Budgets {
	objects, coverage := state.Objects[*policyv1.PodDisruptionBudget](view)
	all := &Budgets{
		coverage: coverage, view: view, byNamespace: map[string][]*budget{}, selecting: map[selected][]*budget{},
	}
	for _, object := range objects {
		selector, err := metav1.LabelSelectorAsSelector(object.Spec.Selector)
		if err != nil {
			continue
		}
		b, status := &budget{PodDisruptionBudget: object, selector: selector}, object.Status
		b.hasFailed = len(status.Conditions) > 0 // no other condition is kept
		b.hasStatus = status.ObservedGeneration >= object.Generation && status.ExpectedPods > 0
		if b.hasStatus {
			b.healthy, b.desired = int(status.CurrentHealthy), int(status.DesiredHealthy)
			b.expected = int(status.ExpectedPods)
		}
		all.byNamespace[object.Namespace] = append(all.byNamespace[object.Namespace], b)
	}
	return all
}

// Gaps has a finding if the cluster may have budgets that the view lacks.
func (all *Budgets) Gaps() finding.List {
	if all.coverage.HasObjects() {
		return nil
	}
	return finding.List{finding.UnreadWhole(kube.KindOf[*policyv1.PodDisruptionBudget]())}
}

// Covers reports whether any budget selects a pod.
func (all *Budgets) Covers(pod *kube.PodFacts) bool { return len(all.of(pod)) > 0 }

func (all *Budgets) of(pod *kube.PodFacts) []*budget {
	candidates := all.byNamespace[pod.Namespace]
	if len(candidates) == 0 {
		return nil
	}
	key := selected{pod.Namespace, pod.Details}
	found, isCached := all.selecting[key]
	if isCached {
		return found
	}
	for _, b := range candidates {
		if b.selector.Matches(labels.Set(pod.Details.Labels)) {
			found = append(found, b)
		}
	}
	all.selecting[key] = found
	return found
}

// counted is of, with the budgets' figures.
func (all *Budgets) counted(pod *kube.PodFacts) []*budget {
	budgets := all.of(pod)
	if len(budgets) > 0 && !all.areCounted {
		all.count()
	}
	return budgets
}

// count does the disruption controller's work for the budgets that it has not seen, such as those of a manifest.
// The pods that exist stand in for their controllers' replicas.
func (all *Budgets) count() {
	all.areCounted = true
	for _, pods := range all.view.Pods {
		for _, pod := range pods {
			for _, b := range all.of(pod) {
				if b.live++; !b.hasStatus && !pod.Details.Terminating {
					b.add(pod)
				}
			}
		}
	}
	for _, budgets := range all.byNamespace {
		for _, b := range budgets {
			// A whole number expects every pod that it selects, but one that has finished will never be Ready.
			if minimum := b.Spec.MinAvailable; !b.hasStatus {
				b.findDesired()
			} else if minimum != nil && minimum.Type == intstr.Int && all.view.NodeSelector.Empty() {
				b.expected = min(b.expected, max(b.live, b.healthy))
			}
		}
	}
}

func (b *budget) add(pod *kube.PodFacts) {
	if pod.Running && !pod.Unready {
		b.healthy++
	}
	minimum := b.Spec.MinAvailable
	needsScale := b.Spec.MaxUnavailable != nil || minimum != nil && minimum.Type == intstr.String
	switch kind := pod.Details.Controller.Kind; {
	case !needsScale && minimum == nil, needsScale && kind == "":
	case needsScale && (kind == "Job" || pod.ComesWithNode()):
		b.hasFailed = true
	default:
		b.expected++
	}
}

func (b *budget) findDesired() {
	given := cmp.Or(b.Spec.MaxUnavailable, b.Spec.MinAvailable, &intstr.IntOrString{})
	pods, err := intstr.GetScaledValueFromIntOrPercent(given, b.expected, true)
	b.desired, b.hasFailed = pods, b.hasFailed || err != nil
	if b.Spec.MaxUnavailable != nil {
		b.desired = max(b.expected-pods, 0)
	}
}

// charge is what some evictions ask of one budget.
type charge struct {
	// pods counts those that need its leave, and forGood those of them that are Ready and would not come back.
	pods, forGood int
	overlaps      bool
	// hasUnready and hasOrdinary say that some of the pods are not Ready, and that some have no custom controller.
	hasUnready, hasOrdinary bool
}

// Check lists, by name, the budgets that stop the eviction of some bound pods, and those that only pace it.
// The replacements of those that are away find no node.
func (all *Budgets) Check(pods, away []*kube.PodFacts) (blocking, pacing []Budget) {
	charges, isAway := map[*budget]charge{}, sets.New(away...)
	for _, pod := range pods {
		// The API server asks no budget about a pod that has not started, or is ending anyway.
		if ActionOf(pod) == Stays || !pod.Running || pod.Details.Terminating {
			continue
		}
		budgets := all.counted(pod)
		for _, b := range budgets {
			if len(budgets) == 1 && pod.Unready && b.letsUnreadyGo() {
				continue
			}
			c := charges[b]
			c.pods, c.overlaps = c.pods+1, c.overlaps || len(budgets) > 1
			c.hasUnready, c.hasOrdinary = c.hasUnready || pod.Unready, c.hasOrdinary ||
				!isCustom(pod.Details.Controller)
			if !pod.Unready && (ActionOf(pod) != Moves || isAway.Has(pod)) {
				c.forGood++
			}
			charges[b] = c
		}
	}
	for _, b := range slices.SortedFunc(maps.Keys(charges), kube.CompareNames[*budget]) {
		found := Budget{
			Namespace: b.Namespace, Name: b.Name, Cause: b.cause(charges[b]), Evictions: charges[b].pods,
			Healthy: b.healthy, Desired: b.desired, Expected: b.expected, Allowed: b.allowed(),
		}
		switch found.Cause {
		case "":
		case Paces:
			pacing = append(pacing, found)
		default:
			blocking = append(blocking, found)
		}
	}
	return blocking, pacing
}

func (b *budget) letsUnreadyGo() bool {
	policy := b.Spec.UnhealthyPodEvictionPolicy
	return policy != nil && *policy == policyv1.AlwaysAllow || b.healthy >= b.desired && b.desired > 0
}

func (b *budget) allowed() int {
	if b.hasFailed || b.expected == 0 {
		return 0
	}
	return max(b.healthy-b.desired, 0)
}

// cause is empty if all the pods may go at once. What is allowed refills as replacements turn Ready.
func (b *budget) cause(c charge) BudgetCause {
	switch allowed := b.allowed(); {
	case c.overlaps:
		return Overlaps
	case b.hasFailed:
		return SyncFailed
	case allowed == 0 && b.desired >= b.expected && !c.hasUnready && (!c.hasOrdinary || isCustom(kube.OwnerOf(b))):
		return OperatorMayLift
	case allowed == 0 && b.desired >= b.expected:
		return AllowsNone
	case allowed == 0 && b.desired == 0:
		return HoldsUnready
	case allowed == 0:
		return Unhealthy
	case c.forGood > allowed:
		return UsedUp
	case c.forGood == allowed && c.pods > allowed:
		return MayBeUsedUp
	case c.pods > allowed:
		return Paces
	}
	return ""
}
