package scheduler

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// The reason and causes of the scheduler's PodTopologySpread.
const (
	TopologySpread Reason = "topology_spread"

	LacksSpreadKey        finding.Cause = "lacks_spread_key"
	SkewTooLarge          finding.Cause = "skew_too_large"
	TooFewDomains         finding.Cause = "too_few_domains"
	MaxSkewNotInFile      finding.Cause = "max_skew_not_in_file"
	SpreadOverHiddenNodes finding.Cause = "spread_over_hidden_nodes"
)

// spreadConstraint is a topology spread constraint that says DoNotSchedule. The others only score.
type spreadConstraint struct {
	key                          string
	maxSkew, minDomains          int64
	selector                     podSelector
	honorsAffinity, honorsTaints bool
	// eligibility has all that eligibleNodes reads of the pod's constraints.
	eligibility string
}

func parseSpread(all []corev1.TopologySpreadConstraint, podLabels map[string]string) ([]spreadConstraint, error) {
	var constraints []spreadConstraint
	for i, given := range all {
		if given.WhenUnsatisfiable == corev1.ScheduleAnyway {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(given.LabelSelector)
		if err != nil {
			return nil, fmt.Errorf("topologySpreadConstraints[%d].labelSelector: %w", i, err)
		}
		own := labels.Set{}
		for _, key := range given.MatchLabelKeys {
			if value, set := podLabels[key]; set {
				own[key] = value
			}
		}
		if requirements, _ := own.AsSelector().Requirements(); given.LabelSelector != nil {
			selector = selector.Add(requirements...)
		}
		is := func(policy *corev1.NodeInclusionPolicy, value corev1.NodeInclusionPolicy) bool {
			return policy != nil && *policy == value
		}
		constraints = append(constraints, spreadConstraint{
			key: given.TopologyKey, selector: newPodSelector(selector),
			maxSkew: int64(given.MaxSkew), minDomains: int64(*cmp.Or(given.MinDomains, new(int32(1)))),
			honorsAffinity: !is(given.NodeAffinityPolicy, corev1.NodeInclusionPolicyIgnore),
			honorsTaints:   is(given.NodeTaintsPolicy, corev1.NodeInclusionPolicyHonor),
		})
	}
	for i := range constraints {
		c := &constraints[i]
		c.eligibility = fmt.Sprint("spread", c.honorsAffinity, c.honorsTaints, len(constraints), "\x00")
		for _, other := range constraints {
			c.eligibility += other.key + "\x00"
		}
	}
	return constraints, nil
}

// counts reports whether a bound pod counts. With an empty selector none does, though the pod itself matches.
func (c *spreadConstraint) counts(pod *Pod, other *podGroup) bool {
	return other.namespace == pod.self.namespace && !other.Terminating &&
		!c.selector.Empty() && c.selector.Matches(labels.Set(other.Labels))
}

// spreadFilter is one constraint. Unlike any other filter, it can give a node more room when a replica goes elsewhere.
type spreadFilter struct {
	spreadConstraint
	*topology
	// pods counts each domain's pods, and is notEligible for a domain with no eligible node.
	pods []int64
	// minimum is the least of pods, or always 0 while tooFewDomains.
	minimum int64
	// atMinimum counts the domains that have the minimum, so that it is seldom searched for.
	atMinimum     int
	tooFewDomains bool
	// self is 1 if the pod matches its own selector, and grows says that a placed replica is then counted.
	self  int64
	grows bool
	// nominated counts the pods that are added to a node's domain when that very node is tried.
	nominated map[int]int64
	// announced counts the other new pods that the constraint would count.
	announced int64
}

const notEligible = math.MaxInt64

func newSpreadFilters(c *Cycle) (all []Filter) {
	if c.pod.SkipsScheduler() {
		return nil
	}
	selected := c.snapshot.View.NodeSelector
	for i, constraint := range c.pod.spread {
		switch {
		case constraint.maxSkew < 1:
			c.leaveOut(MaxSkewNotInFile.With(constraint.key))
		case !selected.Empty() && (!constraint.honorsAffinity || !c.pod.isConfinedTo(selected)):
			c.leaveOut(SpreadOverHiddenNodes.With(constraint.key))
		default:
			all = append(all, c.snapshot.countSpread(c.pod, i, c.relations))
		}
	}
	return all
}

func (s *Snapshot) countSpread(pod *Pod, constraint int, all []*relations) *spreadFilter {
	c := pod.spread[constraint]
	f := &spreadFilter{spreadConstraint: c, topology: s.topology(c.key), grows: c.counts(pod, &pod.self)}
	if c.selector.Matches(labels.Set(pod.self.Labels)) {
		f.self = 1
	}
	f.pods = slices.Repeat([]int64{notEligible}, len(f.values))
	eligible := s.eligibleNodes(pod, c)
	var domains int64
	for node, domain := range f.domainOf {
		if eligible[node] == isEligible && f.pods[domain] == notEligible {
			f.pods[domain] = 0
			if domains++; domains == int64(len(f.pods)) {
				break
			}
		}
	}
	var groups []*podGroup
	for _, r := range all {
		groups = append(groups, r.counted[constraint]...)
	}
	for _, group := range groups {
		f.announced += group.announcedBeside(pod)
		for m := range s.membersOf(group) {
			if m.node == unreadNode || eligible[m.node] != isEligible {
				continue
			}
			if !s.Nodes[m.node].hasRemovedPods || !s.terminating[m.pod] {
				f.pods[f.domainOf[m.node]]++
			}
		}
	}
	if len(s.nominees) > 0 {
		f.nominated = map[int]int64{}
	}
	for node := range s.nominees {
		for nominee := range s.nomineesAgainst(pod, node) {
			// The scheduler adds a nominated pod by its selector alone, even an empty one.
			group := nominee.group
			isSelected := group.namespace == pod.self.namespace && c.selector.Matches(labels.Set(group.Labels))
			if eligible[node] == isEligible && isSelected {
				f.nominated[node]++
			}
		}
	}
	f.tooFewDomains = domains < max(c.minDomains, 1)
	f.findMinimum()
	return f
}

const isEligible = 1

// eligibleNodes marks the nodes that have the keys of all the pod's constraints, and that one of them includes.
func (s *Snapshot) eligibleNodes(pod *Pod, c spreadConstraint) []uint8 {
	return s.testNodes(c.eligibility+pod.nodeRules, func(node *Node) uint8 {
		lacksKey := func(other spreadConstraint) bool { return !node.Labels.Has(other.key) }
		if node.Removed || slices.ContainsFunc(pod.spread, lacksKey) || !c.includes(pod, node) {
			return 0
		}
		return isEligible
	})
}

// includes applies the constraint's two policies. A cordon counts only through its taint.
func (c spreadConstraint) includes(pod *Pod, node *Node) bool {
	if c.honorsAffinity && pod.SelectsNodes() && len(pod.MatchLabels(node.asObject())) > 0 {
		return false
	}
	repels := func(taint corev1.Taint) bool { return pod.IsRepelledBy(&taint) }
	return !c.honorsTaints || !slices.ContainsFunc(node.Taints, repels)
}

func (f *spreadFilter) findMinimum() {
	if !f.tooFewDomains {
		f.minimum = slices.Min(f.pods)
	}
	f.atMinimum = 0
	for _, pods := range f.pods {
		if pods == f.minimum {
			f.atMinimum++
		}
	}
}

// podsAround is the count of a node's domain, which the node must have.
func (f *spreadFilter) podsAround(node int) int64 {
	if pods := f.pods[f.domainOf[node]]; pods != notEligible {
		return pods
	}
	return 0
}

// allows reports whether one more replica on a node keeps the skew within its limit.
func (f *spreadFilter) allows(node int) bool {
	if f.domainOf[node] == noDomain {
		return false
	}
	pods := f.podsAround(node)
	if pods+f.self-f.minimum > f.maxSkew {
		return false
	}
	if len(f.nominated) == 0 || f.nominated[node] == 0 {
		return true
	}
	// The node must also pass with its nominated pods, which may raise the minimum.
	withNominated := *f
	withNominated.pods, withNominated.nominated = slices.Clone(f.pods), nil
	withNominated.pods[f.domainOf[node]] += f.nominated[node]
	withNominated.findMinimum()
	return withNominated.allows(node)
}

func (f *spreadFilter) room(node int, _ int64) (int64, Status) {
	if f.allows(node) {
		return math.MaxInt64, Status{}
	}
	if f.grows && f.domainOf[node] != noDomain {
		return 0, Status{TopologySpread, OfSpread}
	}
	return 0, Status{Reason: TopologySpread}
}

func (f *spreadFilter) explain(node int) []Failure {
	if f.domainOf[node] == noDomain {
		return failure(TopologySpread, OfLoad, LacksSpreadKey.With(f.key))
	}
	cause := SkewTooLarge
	if f.tooFewDomains {
		cause = TooFewDomains
	}
	domain, pods := f.values[f.domainOf[node]], f.podsAround(node)+f.nominated[node]
	return failure(TopologySpread, OfLoad, cause.With(domain).Counting(pods, f.minimum, f.maxSkew))
}

func (f *spreadFilter) reserve(node int) func() {
	if !f.grows {
		return nil
	}
	f.add(node, 1)
	return func() { f.add(node, -1) }
}

func (f *spreadFilter) couple(c *coupling) { c.spread = append(c.spread, f) }

// hasFixedMinimum holds if no placement can raise the minimum, as when the emptiest domain is a drained or lost zone.
func (f *spreadFilter) hasFixedMinimum(nodes []Node) bool {
	isOpen := make([]bool, len(f.pods))
	for node, domain := range f.domainOf {
		if domain != noDomain && !nodes[node].IsClosed {
			isOpen[domain] = true
		}
	}
	for domain, pods := range f.pods {
		if pods == f.minimum && !isOpen[domain] {
			return true
		}
	}
	return f.tooFewDomains
}

func (f *spreadFilter) add(node int, sign int64) {
	pods := &f.pods[f.domainOf[node]]
	if *pods == f.minimum {
		f.atMinimum--
	}
	*pods += sign
	if *pods == f.minimum {
		f.atMinimum++
	}
	if !f.tooFewDomains && (f.atMinimum == 0 || *pods < f.minimum) {
		f.findMinimum()
	}
}
