package rightsize

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Purposes is what the view of a Survey needs, with every pod.
const Purposes = kube.ForAdvice | kube.ForWorkloads | eviction.Purposes

// Selection narrows the workloads. Its zero value takes all.
type Selection struct {
	Namespaces []string
	// Workloads has NAME or KIND/NAME.
	Workloads []string
}

// Survey is the workloads of a cluster, ready for their history.
type Survey struct {
	view   *state.View
	groups []*podGroup
}

type workloadKey struct {
	namespace string
	kube.Owner
}

// podGroup is the pods of one workload.
type podGroup struct {
	workloadKey
	live, finished []*kube.PodFacts
	// newest stands for the workload's template.
	newest *kube.PodFacts
}

// NewSurvey fails if the selection names something that has no pods.
func NewSurvey(view *state.View, selection Selection) (*Survey, error) {
	groups, err := selection.filter(groupPods(view))
	if err != nil {
		return nil, err
	}
	return &Survey{view: view, groups: groups}, nil
}

func (g *podGroup) all() []*kube.PodFacts { return slices.Concat(g.live, g.finished) }

func groupPods(view *state.View) []*podGroup {
	byKey := map[workloadKey]*podGroup{}
	groupOf := func(pod *kube.PodFacts) *podGroup {
		key := workloadKey{pod.Namespace, view.Workload(pod)}
		if key.Kind == "" || pod.Static {
			key.Owner = kube.Owner{Kind: kube.Pod.Name, Name: pod.Name}
		}
		if byKey[key] == nil {
			byKey[key] = &podGroup{workloadKey: key}
		}
		return byKey[key]
	}
	for _, node := range slices.Sorted(maps.Keys(view.Pods)) {
		for _, pod := range view.Pods[node] {
			group := groupOf(pod)
			group.live = append(group.live, pod)
		}
	}
	for _, pod := range view.FinishedPods {
		group := groupOf(pod)
		group.finished = append(group.finished, pod)
	}
	var groups []*podGroup
	for _, group := range byKey {
		switch {
		case len(group.live) > 0:
			group.newest = slices.MaxFunc(group.live, compareAge)
		case group.Kind == "CronJob":
			// It will run again, which nothing else whose pods have all finished is sure to.
			group.newest = slices.MaxFunc(group.finished, compareAge)
		default:
			continue
		}
		groups = append(groups, group)
	}
	slices.SortFunc(groups, func(a, b *podGroup) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return groups
}

func compareAge(a, b *kube.PodFacts) int {
	return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.Name, b.Name))
}

func (s Selection) filter(groups []*podGroup) ([]*podGroup, error) {
	namespaceOf := func(g *podGroup) string { return g.namespace }
	isIn := func(g *podGroup, namespace string) bool { return g.namespace == namespace }
	groups, err := keepNamed(groups, s.Namespaces, isIn, "namespace with pods", namespaceOf)
	if err != nil {
		return nil, err
	}
	nameOf := func(g *podGroup) string { return strings.ToLower(g.Kind) + "/" + g.Name }
	return keepNamed(groups, s.Workloads, (*podGroup).isCalled, "workload with pods", nameOf)
}

// keepNamed keeps the groups that match any of the names, or all if there is none. Each name must match some group.
func keepNamed(
	groups []*podGroup, names []string, matches func(*podGroup, string) bool,
	noun string, nameOf func(*podGroup) string,
) ([]*podGroup, error) {
	var kept []*podGroup
	var known []string
	for _, group := range groups {
		known = append(known, nameOf(group))
		if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return matches(group, name) }) {
			kept = append(kept, group)
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(kept, func(g *podGroup) bool { return matches(g, name) }) {
			return nil, nearest.Unknown(noun, name, known)
		}
	}
	return kept, nil
}

// isCalled takes what "kubectl get -o name" prints, such as deployment.apps/web, or less of it.
func (g *podGroup) isCalled(name string) bool {
	resource, name, hasKind := strings.Cut(name, "/")
	if !hasKind {
		return g.Name == resource
	}
	kind, _, _ := strings.Cut(resource, ".")
	return g.Name == name && strings.EqualFold(kind, g.Kind)
}
