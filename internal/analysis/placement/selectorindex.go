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
	index := labelIn{namespace: namespace, key: key}
	byValue := w.groupsByLabel[index]
	if byValue == nil {
		byValue = map[string][]*podGroup{}
		for _, group := range w.boundGroups(namespace) {
			if value, has := group.Labels[key]; has {
				byValue[value] = append(byValue[value], group)
			}
		}
		w.groupsByLabel[index] = byValue
	}
	lists := [][]*podGroup{w.added[namespace]}
	for _, value := range values {
		lists = append(lists, byValue[value])
	}
	return chain(lists...)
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
