// Package simulate answers what would happen if nodes were drained, lost, removed or replaced. It changes no cluster:
// it moves pods in a placement world, and applies the rules of eviction.
package simulate

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Purposes is what a view needs, with every pod, for any question here.
const Purposes = kube.ForAdmission | kube.ForPlacement | kube.ForEviction

// Fate is what becomes of a pod when its node is emptied.
type Fate uint8

// The fates.
const (
	// Stays is a DaemonSet's or a static pod, which ends only with its node.
	Stays Fate = iota
	// Ends is a pod that is terminating already, and whose controller no longer counts it.
	Ends
	// IsLost is a pod with no controller to make another.
	IsLost
	// Moves is a pod whose replacement needs a node.
	Moves
)

// FateOf is the fate of a bound pod.
func FateOf(pod *kube.PodFacts) Fate {
	switch {
	case pod.ComesWithNode():
		return Stays
	case pod.Details.Terminating && !keepsItsName(pod):
		return Ends
	case pod.Details.Controller.Name == "":
		return IsLost
	}
	return Moves
}

// keepsItsName holds for a pod whose replacement cannot be made until the pod itself is gone.
func keepsItsName(pod *kube.PodFacts) bool { return pod.Details.Controller.Kind == "StatefulSet" }

// Move is one pod's change of node.
type Move struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	From      string `json:"from"`
	To        string `json:"to"`
}

// Batch is pods whose replacements the scheduler cannot tell apart.
type Batch struct {
	Replacement *placement.Pod
	Pods        []*kube.PodFacts
}

// Batches groups those of some bound pods that move, in the order of each batch's first pod.
func Batches(world *placement.World, pods []*kube.PodFacts) []Batch {
	return batchesOf(pods, world.Replacement)
}

func batchesOf(pods []*kube.PodFacts, replace func(*kube.PodFacts) *placement.Pod) []Batch {
	type likeness struct {
		namespace string
		details   *kube.PodDetails
		priority  int32
	}
	var batches []Batch
	latest := map[likeness]int{}
	for _, pod := range pods {
		if FateOf(pod) != Moves {
			continue
		}
		key := likeness{pod.Namespace, pod.Details, pod.Priority}
		if at, seen := latest[key]; seen && needsTheSame(batches[at].Pods[0], pod) {
			batches[at].Pods = append(batches[at].Pods, pod)
			continue
		}
		latest[key] = len(batches)
		batches = append(batches, Batch{Replacement: replace(pod), Pods: []*kube.PodFacts{pod}})
	}
	return batches
}

// needsTheSame compares two pods that share their details.
func needsTheSame(a, b *kube.PodFacts) bool {
	return slices.Equal(a.Requirements, b.Requirements) &&
		slices.Equal(slices.Collect(a.Claims()), slices.Collect(b.Claims()))
}
