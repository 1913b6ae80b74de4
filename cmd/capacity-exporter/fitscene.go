package main

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/load"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

// fitScene is a cluster as fit needs it: the books, and what they leave out.
type fitScene struct {
	fit.Cluster
	example bool

	loader *load.Loader
	// seen holds the kinds that were listed or of which an object came.
	seen      map[string]bool
	soughtPod types.NamespacedName
	foundPod  *corev1.Pod
}

// fitKinds is all that fit reads, and so the least that a snapshot holds.
func fitKinds() []object.Kind {
	return append([]object.Kind{object.Snapshot, object.Node, object.Pod}, object.Policies()...)
}

func (s *source) readScene(ctx context.Context, q *fitQuestion) (*fitScene, error) {
	options := s.loadOptions()
	options.Idle = nil // fit reads no usage
	scene := &fitScene{Cluster: fit.Cluster{Neighbours: &fit.Neighbours{}}, loader: load.New(options), seen: map[string]bool{}, soughtPod: q.pod}
	if err := s.read(ctx, fitKinds(), scene); err != nil {
		return nil, err
	}
	loaded, err := s.finish(scene.loader)
	if err != nil {
		return nil, err
	}
	scene.Books, scene.example = loaded.Books(), loaded.Example
	scene.warnOfUnread(s)
	policies := &scene.Policies
	for _, policy := range q.policies {
		policies.Put(policy)
	}
	if pools := s.config.ResourcePools; len(q.classes) > 0 {
		policies.Quotas, policies.PriorityClasses = pools.WithQuotas(policies.Quotas, scene.Books), pools.WithPriorityClasses(policies.PriorityClasses)
	}
	return scene, nil
}

func (c *fitScene) Add(o object.Object) error {
	if err := c.loader.Add(o); err != nil {
		return err
	}
	c.seen[o.GetObjectKind().GroupVersionKind().Kind] = true
	c.Policies.Put(o)
	pod, isPod := o.(*corev1.Pod)
	if !isPod {
		return nil
	}
	if pod.Namespace == c.soughtPod.Namespace && pod.Name == c.soughtPod.Name {
		c.foundPod = pod
	}
	c.Neighbours.Put(pod)
	return nil
}

func (c *fitScene) Listed(kind object.Kind) {
	c.loader.Listed(kind)
	c.seen[kind.Name] = true
	c.Policies.AllPriorityClasses = c.Policies.AllPriorityClasses || kind.Is(object.PriorityClass)
	c.Policies.AllRuntimeClasses = c.Policies.AllRuntimeClasses || kind.Is(object.RuntimeClass)
}

func (c *fitScene) warnOfUnread(s *source) {
	var unread []string
	for _, kind := range []object.Kind{object.ResourceQuota, object.LimitRange} {
		if !c.seen[kind.Name] {
			unread = append(unread, kind.Name+"s")
		}
	}
	switch {
	case len(unread) == 0:
	case s.isLive():
		s.env.warn("the cluster's " + strings.Join(unread, " and ") + " are not applied, so fewer may fit")
	default:
		s.env.warn("the dump holds no " + strings.Join(unread, " or ") + ": if the cluster has any, fewer may fit. A snapshot has them, and so has\n" +
			"kubectl get nodes,pods,resourcequotas,limitranges,priorityclasses,runtimeclasses -A -o json")
	}
}

func (c *fitScene) pendingWorkload(q *fitQuestion) (w fit.Workload, err error) {
	switch pod := c.foundPod; {
	case pod == nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return w, fmt.Errorf("there is no pod %s, or it has finished", q.pod)
	case pod.Spec.NodeName != "":
		return w, fmt.Errorf("%s is not waiting for a node: it is on %s. To ask about more like it, give its workload to -f", q.pod, pod.Spec.NodeName)
	}
	return fit.Workload{Kind: "Pod", Name: q.pod.Name, Pod: c.foundPod, Replicas: q.wanted, Pending: true}, nil
}

func (c *fitScene) place(workloads ...fit.Workload) (*fit.Answer, error) {
	answer, err := fit.Place(c.Cluster, workloads...)
	if err == nil {
		answer.Example = c.example
	}
	return answer, err
}
