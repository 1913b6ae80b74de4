package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/manifest"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
	"github.com/capacity-exporter/capacity-exporter/internal/resourcepool"
)

// fitQuestion is what fit was asked, checked before any cluster is read.
type fitQuestion struct {
	wanted    int64
	workloads []fit.Workload
	// policies come with a manifest, and classes has the class of each workload that is one.
	policies []object.Object
	classes  []*resourcepool.Class
	// pod stands in for workloads until the cluster is read.
	pod types.NamespacedName
}

func (f *fitFlags) question(s *source) (q *fitQuestion, err error) {
	if err := f.check(s.sourceFlags); err != nil {
		return nil, err
	}
	q = &fitQuestion{}
	if q.wanted, err = f.wanted(); err != nil {
		return nil, err
	}
	switch {
	case f.hasSizes():
		pod, err := f.sizedPod(s.env)
		q.workloads = []fit.Workload{{Pod: pod, Replicas: q.wanted}}
		return q, err
	case len(f.manifests) > 0:
		return q, f.askManifests(q, s.env)
	case f.pod != "":
		return q, f.askPod(q)
	}
	return q, f.askClasses(q, s.config.ResourcePools)
}

func (f *fitFlags) askManifests(q *fitQuestion, env environment) error {
	m, err := manifest.Reader{Namespace: f.namespace, Stdin: env.stdin, Warn: env.warn}.Read(f.manifests...)
	if err != nil {
		return err
	}
	q.workloads, q.policies = m.Workloads, m.Policies
	switch {
	case f.replicas == "":
	case len(q.workloads) > 1:
		return fmt.Errorf("--replicas needs a manifest with one workload, and this has %d, each with its own count", len(q.workloads))
	case q.workloads[0].EveryNode:
		return errors.New("--replicas does not apply to a DaemonSet, which has one pod on each node")
	default:
		q.workloads[0].Replicas = q.wanted
	}
	return nil
}

func (f *fitFlags) askPod(q *fitQuestion) error {
	namespace, name, qualified := strings.Cut(f.pod, "/")
	if !qualified {
		namespace, name = cmp.Or(f.namespace, corev1.NamespaceDefault), f.pod
	}
	if namespace == "" || name == "" || strings.Contains(name, "/") {
		return fmt.Errorf("--pod: %q is not NAMESPACE/NAME", f.pod)
	}
	if f.namespace != "" && f.namespace != namespace {
		return fmt.Errorf("--pod names the namespace %s, and --namespace names %s", namespace, f.namespace)
	}
	q.pod = types.NamespacedName{Namespace: namespace, Name: name}
	return nil
}

func (f *fitFlags) askClasses(q *fitQuestion, pools resourcepool.Pools) error {
	q.classes = pools.For(f.user).Classes()
	if f.class != "" {
		class, err := pools.Find(f.class)
		if err != nil {
			return fmt.Errorf("--class: %w", err)
		}
		if f.user != "" && !slices.Contains(q.classes, class) {
			return fmt.Errorf("--class: the resource pool %s is private, and %s is not among its users", class.Pool.Name, f.user)
		}
		q.classes = []*resourcepool.Class{class}
	}
	if len(q.classes) == 0 {
		return errors.New("--user: no classes are configured: define them in the file that --config.file names")
	}
	for _, class := range q.classes {
		pod := class.Pod()
		if pod.Namespace = cmp.Or(pod.Namespace, f.namespace); f.class != "" && f.namespace != "" && pod.Namespace != f.namespace {
			return fmt.Errorf("--namespace: the pods of the resource pool %s run in %s", class.Pool.Name, pod.Namespace)
		}
		q.workloads = append(q.workloads, fit.Workload{Kind: "Class", Name: class.ID(), Pod: pod, Replicas: q.wanted, Autoscaled: class.Autoscaled})
	}
	return nil
}
