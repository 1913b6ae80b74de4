package placement

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// spreadConstraint is a topology spread constraint that says DoNotSchedule. The others only score.
type spreadConstraint struct {
	key                          string
	maxSkew, minDomains          int64
	selector                     labels.Selector
	honorsAffinity, honorsTaints bool
}

func parseSpread(pod *corev1.Pod) ([]spreadConstraint, error) {
	var constraints []spreadConstraint
	for i, given := range pod.Spec.TopologySpreadConstraints {
		if given.WhenUnsatisfiable == corev1.ScheduleAnyway {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(given.LabelSelector)
		if err != nil {
			return nil, fmt.Errorf("topologySpreadConstraints[%d].labelSelector: %w", i, err)
		}
		own := labels.Set{}
		for _, key := range given.MatchLabelKeys {
			if value, set := pod.Labels[key]; set {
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
			key: given.TopologyKey, selector: selector,
			maxSkew: int64(given.MaxSkew), minDomains: int64(*cmp.Or(given.MinDomains, new(int32(1)))),
			honorsAffinity: !is(given.NodeAffinityPolicy, corev1.NodeInclusionPolicyIgnore),
			honorsTaints:   is(given.NodeTaintsPolicy, corev1.NodeInclusionPolicyHonor),
		})
	}
	return constraints, nil
}

// counts reports whether a bound pod counts. With an empty selector none does, though the pod itself matches.
func (c spreadConstraint) counts(pod *Pod, other *podGroup) bool {
	return other.namespace == pod.self.namespace && !other.Terminating &&
		!c.selector.Empty() && c.selector.Matches(labels.Set(other.Labels))
}

// spreadCounts is the state of one constraint. It is no rule: a replica elsewhere can give a node more room.
type spreadCounts struct {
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
}

const notEligible = math.MaxInt64

func newSpreadCounts(p *Placer) []*spreadCounts {
	pod := p.pod
	if len(pod.spread) == 0 || pod.SkipsScheduler() {
		return nil
	}
	var all []*spreadCounts
	for _, c := range pod.spread {
		switch {
		case c.maxSkew < 1:
			p.leaveOut("topology spread by " + c.key + ", whose maxSkew is not in the file")
		case !p.seesEveryDomain(c):
			p.leaveOut("topology spread by " + c.key + " over nodes that were not read")
		default:
			all = append(all, p.countSpread(c))
		}
	}
	return all
}

// seesEveryDomain holds unless --node.selector hides nodes that the constraint would count.
func (p *Placer) seesEveryDomain(c spreadConstraint) bool {
	requirements, _ := p.world.view.NodeSelector.Requirements()
	own := labels.Set(p.pod.Object.Spec.NodeSelector)
	return !slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return !c.honorsAffinity || !own.Has(r.Key()) || !r.Matches(own)
	})
}

func (p *Placer) countSpread(c spreadConstraint) *spreadCounts {
	w, pod := p.world, p.pod
	s := &spreadCounts{spreadConstraint: c, topology: w.topology(c.key), grows: c.counts(pod, &pod.self)}
	if c.selector.Matches(labels.Set(pod.self.Labels)) {
		s.self = 1
	}
	s.pods = slices.Repeat([]int64{notEligible}, len(s.values))
	eligible := w.eligibleNodes(pod, c)
	var domains int64
	for node, domain := range s.domainOf {
		if eligible[node] == isEligible && s.pods[domain] == notEligible {
			s.pods[domain] = 0
			domains++
		}
	}
	for group := range w.groupsIn(pod.self.namespace, c.selector) {
		if !c.counts(pod, group) {
			continue
		}
		for m := range w.membersOf(group) {
			if m.node == unreadNode || eligible[m.node] != isEligible {
				continue
			}
			if !w.Nodes[m.node].hasLeavers || !w.terminating[m.pod] {
				s.pods[s.domainOf[m.node]]++
			}
		}
	}
	s.nominated = map[int]int64{}
	for node := range w.nominees {
		for nominee := range w.nomineesAgainst(pod, node) {
			// The scheduler adds a nominated pod by its selector alone, even an empty one.
			group := nominee.group
			isSelected := group.namespace == pod.self.namespace && c.selector.Matches(labels.Set(group.Labels))
			if eligible[node] == isEligible && isSelected {
				s.nominated[node]++
			}
		}
	}
	s.tooFewDomains = domains < max(c.minDomains, 1)
	s.findMinimum()
	return s
}

const isEligible = 1

// eligibleNodes marks the nodes that have the keys of all the pod's constraints, and that one of them includes.
func (w *World) eligibleNodes(pod *Pod, c spreadConstraint) []uint8 {
	key := fmt.Sprint("spread", c.honorsAffinity, c.honorsTaints, len(pod.spread))
	for _, other := range pod.spread {
		key += "\x00" + other.key
	}
	return w.testNodes(key+"\x00"+pod.nodeRules(), func(node *Node) uint8 {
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

func (s *spreadCounts) findMinimum() {
	if !s.tooFewDomains {
		s.minimum = slices.Min(s.pods)
	}
	s.atMinimum = 0
	for _, pods := range s.pods {
		if pods == s.minimum {
			s.atMinimum++
		}
	}
}

// podsAround is the count of a node's domain, which the node must have.
func (s *spreadCounts) podsAround(node int) int64 {
	if pods := s.pods[s.domainOf[node]]; pods != notEligible {
		return pods
	}
	return 0
}

// allows reports whether one more replica on a node keeps the skew within its limit.
func (s *spreadCounts) allows(node int) bool {
	if s.domainOf[node] == noDomain {
		return false
	}
	pods := s.podsAround(node)
	if pods+s.self-s.minimum > s.maxSkew {
		return false
	}
	if len(s.nominated) == 0 || s.nominated[node] == 0 {
		return true
	}
	// The node must also pass with its nominated pods, which may raise the minimum.
	withNominated := *s
	withNominated.pods, withNominated.nominated = slices.Clone(s.pods), nil
	withNominated.pods[s.domainOf[node]] += s.nominated[node]
	withNominated.findMinimum()
	return withNominated.allows(node)
}

func (s *spreadCounts) explain(node int) string {
	if s.domainOf[node] == noDomain {
		return "lacks the label " + s.key + " for topology spread"
	}
	least := "the emptiest"
	if s.tooFewDomains {
		least = "under minDomains the least is"
	}
	domain, pods := s.values[s.domainOf[node]], s.podsAround(node)+s.nominated[node]
	return fmt.Sprintf("spread: %s has %d, %s %d, maxSkew %d", domain, pods, least, s.minimum, s.maxSkew)
}

func (s *spreadCounts) add(node int, sign int64) {
	if !s.grows {
		return
	}
	pods := &s.pods[s.domainOf[node]]
	if *pods == s.minimum {
		s.atMinimum--
	}
	*pods += sign
	if *pods == s.minimum {
		s.atMinimum++
	}
	if !s.tooFewDomains && (s.atMinimum == 0 || *pods < s.minimum) {
		s.findMinimum()
	}
}
