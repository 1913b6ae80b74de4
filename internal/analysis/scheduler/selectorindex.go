package scheduler

import (
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// podSelector has a label that a selector wants to have one of a few values, as nearly all do. Indexing by that label
// keeps the cost of a rule from following the number of workloads.
type podSelector struct {
	labels.Selector
	// key is empty if there is no such label.
	key    string
	values []string
}

func newPodSelector(selector labels.Selector) podSelector {
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if r.Operator() == selection.Equals || r.Operator() == selection.In {
			return podSelector{selector, r.Key(), slices.Compact(slices.Sorted(slices.Values(r.ValuesUnsorted())))}
		}
	}
	return podSelector{selector, "", []string{""}}
}

// groupSource says which groups to look among: the view's, the added ones, or both.
type groupSource uint8

const (
	amongBound groupSource = 1 << iota
	amongAdded
)

// groupsIn yields the groups of one namespace that a selector could match.
func (s *Snapshot) groupsIn(namespace string, selector *podSelector, among groupSource) iter.Seq[*podGroup] {
	return func(yield func(*podGroup) bool) {
		if among&amongAdded != 0 && !s.addedByLabel.visit(selector, s.added[namespace], yield) {
			return
		}
		if among&amongBound != 0 {
			s.groupsByLabel.visit(selector, s.boundGroups(namespace), yield)
		}
	}
}

// visit yields those of a namespace's groups that a selector could match, and reports whether it got through them.
func (x groupIndex) visit(selector *podSelector, groups []*podGroup, yield func(*podGroup) bool) bool {
	for _, value := range selector.values {
		candidates := groups
		if selector.key != "" {
			candidates = x.of(selector.key, groups)[value]
		}
		for _, group := range candidates {
			if !yield(group) {
				return false
			}
		}
	}
	return true
}

// groupIndex has, for a namespace and a key, some groups by their value.
type groupIndex map[string]map[string]*indexedGroups

type indexedGroups struct {
	byValue map[string][]*podGroup
	// seen is how many groups have been looked at.
	seen int
}

// of brings one entry up to date with a namespace's groups, a list that changes only at its end.
func (x groupIndex) of(key string, groups []*podGroup) map[string][]*podGroup {
	if len(groups) == 0 {
		return nil
	}
	namespace := groups[0].namespace
	entry := x[namespace][key]
	if entry == nil {
		if x[namespace] == nil {
			x[namespace] = map[string]*indexedGroups{}
		}
		entry = &indexedGroups{byValue: map[string][]*podGroup{}}
		x[namespace][key] = entry
	}
	for _, group := range groups[entry.seen:] {
		if value, has := group.Labels[key]; has {
			entry.byValue[value] = append(entry.byValue[value], group)
		}
	}
	entry.seen = len(groups)
	return entry.byValue
}

// dropLast forgets the last group of its namespace, which leaves so many.
func (x groupIndex) dropLast(group *podGroup, left int) {
	for key, entry := range x[group.namespace] {
		if value, has := group.Labels[key]; has && entry.seen > left {
			entry.byValue[value] = entry.byValue[value][:len(entry.byValue[value])-1]
		}
		entry.seen = min(entry.seen, left)
	}
}

// groupsFor yields every group that a term could select.
func (s *Snapshot) groupsFor(t *term, among groupSource) iter.Seq[*podGroup] {
	namespaces := t.namespaces
	if t.namespaceSelector != nil {
		namespaces = slices.AppendSeq(slices.Collect(maps.Keys(s.groups)), maps.Keys(s.ungrouped))
		namespaces = slices.AppendSeq(namespaces, maps.Keys(s.added))
		slices.Sort(namespaces)
		namespaces = slices.Compact(namespaces)
	}
	return func(yield func(*podGroup) bool) {
		for _, namespace := range namespaces {
			for group := range s.groupsIn(namespace, &t.pods, among) {
				if !yield(group) {
					return
				}
			}
		}
	}
}

// antiAffinityIndex has the terms of anti-affinity of some groups, by the namespace and the label that a pod must have
// to be repelled. An empty namespace or key stands for any.
type antiAffinityIndex map[string]map[podLabel][]antiAffinityTerm

type podLabel struct{ key, value string }

type antiAffinityTerm struct {
	group *podGroup
	term  *term
}

func (x antiAffinityIndex) add(group *podGroup) {
	eachEntryOf(group, func(namespace string, at podLabel, t *term) {
		if x[namespace] == nil {
			x[namespace] = map[podLabel][]antiAffinityTerm{}
		}
		x[namespace][at] = append(x[namespace][at], antiAffinityTerm{group, t})
	})
}

// dropLast undoes the last add.
func (x antiAffinityIndex) dropLast(group *podGroup) {
	eachEntryOf(group, func(namespace string, at podLabel, _ *term) {
		byLabel := x[namespace]
		switch terms := byLabel[at]; {
		case len(terms) > 1:
			byLabel[at] = terms[:len(terms)-1]
		case len(byLabel) > 1:
			delete(byLabel, at)
		default:
			delete(x, namespace)
		}
	})
}

func eachEntryOf(group *podGroup, visit func(namespace string, at podLabel, t *term)) {
	for i := range group.antiAffinity {
		t := &group.antiAffinity[i]
		namespaces := t.namespaces
		if t.namespaceSelector != nil {
			namespaces = []string{""}
		}
		for _, namespace := range namespaces {
			for _, value := range t.pods.values {
				visit(namespace, podLabel{t.pods.key, value}, t)
			}
		}
	}
}

// against lists the terms that could select a pod.
func (x antiAffinityIndex) against(pod *podGroup) (found []antiAffinityTerm) {
	for _, namespace := range slices.Compact([]string{pod.namespace, ""}) {
		if byLabel := x[namespace]; len(byLabel) > 0 {
			found = append(found, byLabel[podLabel{}]...)
			for key, value := range pod.Labels {
				found = append(found, byLabel[podLabel{key, value}]...)
			}
		}
	}
	return found
}
