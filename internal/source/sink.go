// Package source says how objects reach the state. Each package beneath it is one
// source: an API server, the kubelets, a dump, the example cluster.
package source

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Sink takes what a source reads once. Of an object that is put twice, the last one counts.
//
// The state also takes reduced objects, which are much cheaper to read: a *kube.ReducedPod, a node that lacks the
// fields which we never read and, in a poll, a *kube.ReducedMetrics.
type Sink interface {
	// Put adds or replaces an object. It may keep the object, so the source must not use it again.
	Put(kind kube.Kind, object kube.Object) error
	// MarkSynced says that the sink now holds every object of a kind, even if that is none.
	MarkSynced(kind kube.Kind)
}

// WatchSink also takes the changes that follow. It is safe for concurrent use, with one source for each kind.
type WatchSink interface {
	Sink
	Delete(kind kube.Kind, namespace, name string)
	// Replace makes the listed objects the only ones of their kind, and marks the kind as synced.
	// If the list fails, it removes nothing and returns that error.
	Replace(kind kube.Kind, list List) error
	// MarkFailed says that what the sink holds of a kind may be out of date, and why.
	MarkFailed(kind kube.Kind, cause error)
}

// List hands every object of one kind to visit, as it arrives.
type List func(visit func(kube.Object) error) error

// PutAll puts those of a whole cluster's objects that are of these kinds, and marks the kinds as synced.
func PutAll(sink Sink, kinds []kube.Kind, objects []kube.Object) error {
	for _, object := range objects {
		at := slices.IndexFunc(kinds, func(kind kube.Kind) bool { return kind.Holds(object) })
		if at < 0 {
			continue
		}
		if err := sink.Put(kinds[at], object); err != nil {
			return err
		}
	}
	for _, kind := range kinds {
		if kind.Resource != "" {
			sink.MarkSynced(kind)
		}
	}
	return nil
}
