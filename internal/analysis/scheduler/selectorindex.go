package scheduler

import (
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Nearly every selector wants some label to have one of a few values. Indexing by that label
// keeps the cost of a rule from following the number of workloads.

// wantedLabel finds such a label. The key is empty if the selector has none.
func wantedLabel(selector labels.Selector) (key string, values []string) {
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if r.Operator() == selection.Equals || r.Operator() == selection.In {
			values = r.ValuesUnsorted()
			slices.Sort(values)
			return r.Key(), slices.Compact(values)
		}
	}
	return "", []string{""}
}

// labelIn is a label in a namespace. An empty namespace or key stands for any.
type labelIn struct{ namespace, key, value string }

// groupSource says which groups to look among: the view's, the added ones, or both.
type groupSource uint8

const (
	amongBound groupSource = 1 << iota
	amongAdded
)

// groupsIn yields the groups of one namespace that a selector could match.
func (s *Snapshot) groupsIn(namespace string, selector labels.Selector, among groupSource) iter.Seq[*podGroup] {
	var bound, added []*podGroup
	if among&amongBound != 0 {
		bound = s.boundGroups(namespace)
	}
	if among&amongAdded != 0 {
		added = s.added[namespace]
	}
	key, values := wantedLabel(selector)
	if key == "" {
		return chain(bound, added)
	}
	boundByValue, addedByValue := s.groupsByLabel.of(key, bound), s.addedByLabel.of(key, added)
	lists := make([][]*podGroup, 0, 2*len(values))
	for _, value := range values {
		lists = append(lists, addedByValue[value], boundByValue[value])
	}
	return chain(lists...)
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
	if x[namespace] == nil {
		x[namespace] = map[string]*indexedGroups{}
	}
	entry := x[namespace][key]
	if entry == nil {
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
			for group := range s.groupsIn(namespace, t.pods, among) {
				if !yield(group) {
					return
				}
			}
		}
	}
}

// antiAffinityIndex has the terms of anti-affinity of some groups, by a label that a pod must have to be repelled.
type antiAffinityIndex map[labelIn][]antiAffinityTerm

type antiAffinityTerm struct {
	group *podGroup
	term  *term
}

func (x antiAffinityIndex) add(group *podGroup) {
	eachEntryOf(group, func(at labelIn, t *term) { x[at] = append(x[at], antiAffinityTerm{group, t}) })
}

// dropLast undoes the last add.
func (x antiAffinityIndex) dropLast(group *podGroup) {
	eachEntryOf(group, func(at labelIn, _ *term) {
		if x[at] = x[at][:len(x[at])-1]; len(x[at]) == 0 {
			delete(x, at)
		}
	})
}

func eachEntryOf(group *podGroup, visit func(labelIn, *term)) {
	for i := range group.antiAffinity {
		t := &group.antiAffinity[i]
		namespaces := t.namespaces
		if t.namespaceSelector != nil {
			namespaces = []string{""}
		}
		key, values := wantedLabel(t.pods)
		for _, namespace := range namespaces {
			for _, value := range values {
				visit(labelIn{namespace, key, value}, t)
			}
		}
	}
}

// against lists the terms that could select a pod.
func (x antiAffinityIndex) against(pod *podGroup) (found []antiAffinityTerm) {
	if len(x) == 0 {
		return nil
	}
	for _, namespace := range slices.Compact([]string{pod.namespace, ""}) {
		found = append(found, x[labelIn{namespace: namespace}]...)
		for key, value := range pod.Labels {
			found = append(found, x[labelIn{namespace, key, value}]...)
		}
	}
	return found
}
