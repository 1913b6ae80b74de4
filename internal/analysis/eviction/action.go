// Package eviction says what becomes of a pod when it is evicted or its node is lost, and which budgets are in the way.
package eviction

import (
	"errors"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Purposes is what a view needs, with every pod, to simulate evictions.
const Purposes = kube.ForAdmission | kube.ForPlacement | kube.ForEviction

// ErrNoPods is the error for a view in which every node would seem empty.
var ErrNoPods = errors.New("the cluster's pods were not read, so every node would seem empty: " +
	"a dump needs kubectl get nodes,pods -A -o json")

// Action is what becomes of a pod when its node is emptied.
type Action uint8

// The actions.
const (
	// Stays is a DaemonSet's or a static pod, which ends only with its node.
	Stays Action = iota
	// Ends is a pod that is terminating already, and whose controller no longer counts it.
	Ends
	// IsLost is a pod of which no controller is known to make another.
	IsLost
	// Moves is a pod whose replacement needs a node.
	Moves
)

// ActionOf is the action for a bound pod, as far as the pod itself tells. Rules also asks its Job.
func ActionOf(pod *kube.PodFacts) Action {
	switch {
	case pod.ComesWithNode():
		return Stays
	case pod.Details.Terminating && !keepsItsName(pod):
		return Ends
	case pod.Details.Controller.Name == "" || runsOnce(pod):
		return IsLost
	}
	return Moves
}

// PodsThat lists those of some pods that have one of the actions.
func PodsThat(pods []*kube.PodFacts, actions ...Action) []*kube.PodFacts {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *kube.PodFacts) bool {
		return !slices.Contains(actions, ActionOf(pod))
	})
}

// Move is one pod's change of node.
type Move struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	From      string `json:"from"`
	To        string `json:"to"`
}
