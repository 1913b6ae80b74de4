package placement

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
			return r.Key(), r.Values().UnsortedList()
		}
	}
	return "", []string{""}
}

// labelIn is a label in a namespace. An empty namespace or key stands for any.
type labelIn struct{ namespace, key, value string }

// groupsIn yields the groups of one namespace that a selector could match.
func (w *World) groupsIn(namespace string, selector labels.Selector) iter.Seq[*podGroup] {
	key, values := wantedLabel(selector)
	if key == "" {
		return chain(w.boundGroups(namespace), w.added[namespace])
	}
	at := labelIn{namespace: namespace, key: key}
	bound, added := w.groupsByLabel.of(at, w.boundGroups(namespace)), w.addedByLabel.of(at, w.added[namespace])
	var lists [][]*podGroup
	for _, value := range values {
		lists = append(lists, added[value], bound[value])
	}
	return chain(lists...)
}

// groupIndex has, for a namespace and a key, some groups by their value.
type groupIndex map[labelIn]*indexedGroups

type indexedGroups struct {
	byValue map[string][]*podGroup
	// seen is how many groups have been looked at.
	seen int
}

// of brings one entry up to date with a namespace's groups, a list that only grows.
func (x groupIndex) of(at labelIn, groups []*podGroup) map[string][]*podGroup {
	if len(groups) == 0 {
		return nil
	}
	entry := x[at]
	if entry == nil {
		entry = &indexedGroups{byValue: map[string][]*podGroup{}}
		x[at] = entry
	}
	for _, group := range groups[entry.seen:] {
		if value, has := group.Labels[at.key]; has {
			entry.byValue[value] = append(entry.byValue[value], group)
		}
	}
	entry.seen = len(groups)
	return entry.byValue
}

// groupsFor yields every group that a term could select.
func (w *World) groupsFor(t *term) iter.Seq[*podGroup] {
	namespaces := t.namespaces
	if t.namespaceSelector != nil {
		namespaces = slices.AppendSeq(slices.Collect(maps.Keys(w.groups)), maps.Keys(w.ungrouped))
		namespaces = slices.AppendSeq(namespaces, maps.Keys(w.added))
		slices.Sort(namespaces)
		namespaces = slices.Compact(namespaces)
	}
	return func(yield func(*podGroup) bool) {
		for _, namespace := range namespaces {
			for group := range w.groupsIn(namespace, t.pods) {
				if !yield(group) {
					return
				}
			}
		}
	}
}

// repellerIndex has the terms of anti-affinity of some groups, by a label that a pod must have to be repelled.
type repellerIndex map[labelIn][]repeller

type repeller struct {
	group *podGroup
	term  *term
}

func (x repellerIndex) add(group *podGroup) {
	for i := range group.antiAffinity {
		t := &group.antiAffinity[i]
		namespaces := t.namespaces
		if t.namespaceSelector != nil {
			namespaces = []string{""}
		}
		key, values := wantedLabel(t.pods)
		for _, namespace := range namespaces {
			for _, value := range values {
				at := labelIn{namespace, key, value}
				x[at] = append(x[at], repeller{group, t})
			}
		}
	}
}

func (x repellerIndex) clone() repellerIndex {
	clone := make(repellerIndex, len(x))
	for at, repellers := range x {
		clone[at] = slices.Clip(repellers)
	}
	return clone
}

// against lists the terms that could select a pod.
func (x repellerIndex) against(pod *podGroup) (found []repeller) {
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
