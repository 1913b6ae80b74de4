package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/listwatch"
)

const (
	writeTimeout     = 30 * time.Second
	concurrentWrites = 16
	fieldManager     = "capacity-observer"
)

// errSuperseded means that the indicant was edited, replaced or deleted during the tick.
var errSuperseded = errors.New("the indicant has changed")

// store reads indicants from a cache and writes them to the API server.
type store struct {
	informer cache.SharedIndexInformer
	reader   dynamic.NamespaceableResourceInterface
	// writer asks for only the metadata in a reply, so that the history is not sent back.
	writer metadata.Getter
	writes *semaphore.Weighted
}

func newStore(config *rest.Config) (*store, error) {
	reader, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	writer, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s := &store{
		reader: reader.Resource(indicant.Resource()),
		writer: writer.Resource(indicant.Resource()),
		writes: semaphore.NewWeighted(concurrentWrites),
	}
	listWatch := listwatch.WithPagingFallback(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := s.reader.List(ctx, options)
			if apierrors.IsNotFound(err) {
				err = fmt.Errorf("the ObservabilityIndicant CRD is not installed: %w", err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return s.reader.Watch(ctx, options)
		},
	})
	options := cache.SharedIndexInformerOptions{ObjectDescription: indicant.Resource().Resource}
	s.informer = cache.NewSharedIndexInformerWithOptions(listWatch, &unstructured.Unstructured{}, options)
	return s, s.informer.SetTransform(func(object any) (any, error) {
		if raw, ok := object.(*unstructured.Unstructured); ok {
			return decode(raw), nil
		}
		return object, nil
	})
}

// decode reads an object part by part and never fails, so that one odd object cannot stop the
// watch for all. An unreadable status counts as none, and an unreadable spec as naming no metric.
func decode(raw *unstructured.Unstructured) *indicant.Indicant {
	in := &indicant.Indicant{ObjectMeta: metav1.ObjectMeta{
		Name:              raw.GetName(),
		Namespace:         raw.GetNamespace(),
		UID:               raw.GetUID(),
		ResourceVersion:   raw.GetResourceVersion(),
		Generation:        raw.GetGeneration(),
		DeletionTimestamp: raw.GetDeletionTimestamp(),
		Finalizers:        raw.GetFinalizers(),
	}}
	spec, _ := raw.Object["spec"].(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &in.Spec) != nil {
		source, _ := spec["source"].(string)
		in.Spec = indicant.Spec{Source: source}
	}
	status, _ := raw.Object["status"].(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(status, &in.Status) != nil {
		in.Status = indicant.Status{}
	}
	return in
}

// cached returns the indicant, which must not be modified, or nil.
func (s *store) cached(name cache.ObjectName) *indicant.Indicant {
	object, _, _ := s.informer.GetStore().GetByKey(name.String())
	in, _ := object.(*indicant.Indicant)
	return in
}

// writeStatus stores next(in) and returns the indicant as stored, or nil if that would change nothing.
func (s *store) writeStatus(
	ctx context.Context,
	in *indicant.Indicant,
	next func(*indicant.Indicant) indicant.Status,
) (*indicant.Indicant, error) {
	var stored indicant.Indicant
	version, err := s.update(ctx, in, func(current *indicant.Indicant) *patchOperation {
		stored = *current
		stored.Status = next(current)
		if equality.Semantic.DeepEqual(stored.Status, current.Status) {
			return nil
		}
		return &patchOperation{Op: "add", Path: "/status", Value: stored.Status}
	}, "status")
	if version == "" {
		return nil, err
	}
	stored.ResourceVersion = version
	return &stored, nil
}

func (s *store) removeArbiterFinalizer(ctx context.Context, in *indicant.Indicant) error {
	_, err := s.update(ctx, in, func(current *indicant.Indicant) *patchOperation {
		others := slices.DeleteFunc(slices.Clone(current.Finalizers), func(finalizer string) bool {
			return finalizer == indicant.ArbiterFinalizer
		})
		if len(others) == len(current.Finalizers) {
			return nil
		}
		return &patchOperation{Op: "replace", Path: "/metadata/finalizers", Value: others}
	})
	return err
}

// patchOperation is one step of a JSON patch.
type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// update applies a change to the exact version it was computed from, so that neither a stale cache
// nor a former leader can lose a record. On a conflict it computes the change again.
// It returns the resourceVersion that it wrote, if any.
func (s *store) update(
	ctx context.Context,
	in *indicant.Indicant,
	change func(*indicant.Indicant) *patchOperation,
	subresource ...string,
) (version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := s.writes.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer s.writes.Release(1)

	current := in
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		step := change(current)
		if step == nil {
			return nil
		}
		precondition := patchOperation{Op: "replace", Path: "/metadata/resourceVersion", Value: current.ResourceVersion}
		patch, err := json.Marshal([]patchOperation{precondition, *step})
		if err != nil {
			return err
		}
		writer := s.writer.Namespace(in.Namespace)
		options := metav1.PatchOptions{FieldManager: fieldManager}
		written, err := writer.Patch(ctx, in.Name, types.JSONPatchType, patch, options, subresource...)
		if err == nil {
			version = written.ResourceVersion
		}
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return err
		}
		raw, readErr := s.reader.Namespace(in.Namespace).Get(ctx, in.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(readErr):
			return errSuperseded
		case readErr != nil:
			return readErr
		case raw.GetUID() != in.UID || raw.GetGeneration() != in.Generation:
			return errSuperseded
		case apierrors.IsNotFound(err):
			return fmt.Errorf("the CRD has no status subresource; replace Arbiter's CRD with this project's: %w", err)
		}
		current = decode(raw)
		return err
	})
	return version, err
}
