package state

import (
	"hash/maphash"
	"iter"
	"reflect"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// podFilter says which pods are kept beyond their sums. Its zero value keeps none.
type podFilter struct {
	// forFit keeps those that bear on an ordinary new pod: they may repel it, take its room, or be pushed out by it.
	all, forFit bool
	// isTimed is nil unless there are idle rules, and idleSelector is then theirs.
	idleSelector string
	isTimed      func(*kube.PodFacts) bool
}

func (f podFilter) keeps(pod *kube.PodFacts) bool {
	if pod.Finished || pod.Details == nil {
		return false
	}
	bearsOnFit := len(pod.Details.AntiAffinity) > 0 || pod.IsPlaceholder() || pod.Node == ""
	return f.all || f.forFit && bearsOnFit || f.isTimed != nil && f.isTimed(pod)
}

func (f podFilter) keepsForFit() bool { return f.all || f.forFit }

func (f podFilter) keepsTimed(idleSelector string) bool {
	return f.all || idleSelector == "" || f.idleSelector == idleSelector
}

// podIndex holds the facts of the pods that a feature needs one by one.
type podIndex struct {
	// wanted is what the configuration needs, and kept what the index is known to have in full.
	wanted, kept podFilter
	// byName is keyed by namespace first, which takes less memory than one key of both.
	byName  map[string]map[string]*kube.PodFacts
	details *detailsCache
	// byNode is nil once byName has changed. Views share it, so it is never changed in place.
	byNode map[string][]*kube.PodFacts
}

func (x *podIndex) put(pod *kube.PodFacts) {
	if !x.wanted.keeps(pod) {
		x.remove(pod.Namespace, pod.Name)
		return
	}
	if x.byName == nil {
		x.byName, x.details = map[string]map[string]*kube.PodFacts{}, &detailsCache{seed: maphash.MakeSeed()}
	}
	pod.Details = x.details.share(pod)
	if x.byName[pod.Namespace] == nil {
		x.byName[pod.Namespace] = map[string]*kube.PodFacts{}
	}
	x.byName[pod.Namespace][pod.Name] = pod
	x.byNode = nil
}

func (x *podIndex) remove(namespace, name string) {
	pods := x.byName[namespace]
	if pods[name] == nil {
		return
	}
	delete(pods, name)
	if len(pods) == 0 {
		delete(x.byName, namespace)
	}
	x.byNode = nil
}

// replace takes a list whose details were dropped unless filter keeps them.
func (x *podIndex) replace(pods []*kube.PodFacts, filter podFilter) {
	*x = podIndex{wanted: x.wanted, kept: filter}
	for _, pod := range pods {
		x.put(pod)
	}
	x.narrow()
}

// narrow drops the pods that are no longer wanted, and reports whether the index has all that are.
func (x *podIndex) narrow() (complete bool) {
	for pod := range x.all() {
		if !x.wanted.keeps(pod) {
			x.remove(pod.Namespace, pod.Name)
		}
	}
	kept := podFilter{all: x.kept.all, forFit: x.wanted.forFit && x.kept.keepsForFit()}
	if x.kept.keepsTimed(x.wanted.idleSelector) {
		kept.idleSelector = x.wanted.idleSelector
	}
	x.kept = kept
	return kept.forFit == x.wanted.forFit && kept.idleSelector == x.wanted.idleSelector
}

func (x *podIndex) all() iter.Seq[*kube.PodFacts] {
	return func(yield func(*kube.PodFacts) bool) {
		for _, pods := range x.byName {
			for _, pod := range pods {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// grouped lists each node's pods in order of name. The pods that wait are under the empty name.
func (x *podIndex) grouped() map[string][]*kube.PodFacts {
	if x.byNode != nil || len(x.byName) == 0 {
		return x.byNode
	}
	x.byNode = map[string][]*kube.PodFacts{}
	for pod := range x.all() {
		x.byNode[pod.Node] = append(x.byNode[pod.Node], pod)
	}
	for _, pods := range x.byNode {
		slices.SortFunc(pods, kube.ComparePods)
	}
	return x.byNode
}

// detailsCache lets the replicas of one controller share their details.
// A new entry overwrites an old one, so its size is fixed.
type detailsCache struct {
	seed    maphash.Seed
	entries [1 << 12]*kube.PodDetails
}

func (c *detailsCache) share(pod *kube.PodFacts) *kube.PodDetails {
	hash := maphash.Comparable(c.seed, [2]string{pod.Namespace, pod.Details.Controller.Name})
	entry := &c.entries[hash%uint64(len(c.entries))]
	if !reflect.DeepEqual(*entry, pod.Details) {
		*entry = pod.Details
	}
	return *entry
}
