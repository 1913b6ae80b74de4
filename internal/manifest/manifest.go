// Package manifest finds the workloads in the files that people apply, and the
// policies that come with them. Of the product it imports dump, fit and object.
package manifest

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/dump"
	"github.com/capacity-exporter/capacity-exporter/internal/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

// Manifest is what some files would add to a cluster.
type Manifest struct {
	Workloads []fit.Workload
	// Policies holds its quotas, LimitRanges and classes, which will bind its own pods.
	Policies []object.Object
}

// Reader reads manifests.
type Reader struct {
	// Namespace is for the objects that name none; by default, "default".
	Namespace string
	Stdin     io.Reader
	Warn      func(message string)
}

// Read reads files, or Stdin for "-". Of an object given twice the last one counts, as with kubectl apply.
func (r Reader) Read(paths ...string) (*Manifest, error) {
	m := &Manifest{}
	files := dump.Reader{
		Kinds: slices.Concat(workloadKinds(), object.Policies()),
		Warn:  r.Warn, Visit: func(o object.Object) error { return r.add(m, o) },
	}
	var names []string
	for _, path := range paths {
		if err := files.ReadFile(path, r.Stdin); err != nil {
			return nil, err
		}
		if path == "-" {
			path = "standard input"
		}
		names = append(names, path)
	}
	if len(m.Workloads) == 0 {
		return nil, fmt.Errorf("%s: holds no Pod, Deployment, StatefulSet, ReplicaSet, DaemonSet, Job or CronJob", strings.Join(names, " with "))
	}
	return m, nil
}

// warnOfUnknown does not refuse, for the field may be of a newer Kubernetes than we know.
func (r Reader) warnOfUnknown(workload fit.Workload, spec *podSpec) {
	if spec.unknown != "" {
		r.Warn(fmt.Sprintf("%s: the unknown field %s is ignored: is it misspelt, or wrongly indented?", workload, spec.unknown))
	}
}

func (r Reader) add(m *Manifest, given object.Object) (err error) {
	given.SetNamespace(cmp.Or(given.GetNamespace(), r.Namespace, corev1.NamespaceDefault))
	var workload fit.Workload
	switch o := given.(type) {
	case *podDocument:
		pod := &corev1.Pod{ObjectMeta: o.ObjectMeta, Spec: o.Spec.PodSpec}
		workload = fit.Workload{Kind: o.Kind, Name: cmp.Or(o.Name, o.GenerateName), Pod: pod, Replicas: 1}
		r.warnOfUnknown(workload, &o.Spec)
	case *controller:
		if workload, err = o.workload(); err != nil {
			return err
		}
		spec, _ := o.pods()
		r.warnOfUnknown(workload, &spec.Template.Spec)
	case *misfiled:
		return fmt.Errorf("apiVersion: a %s is served only as %s", o.Kind, o.servedAs)
	case *scaler:
		if least := o.Spec.MinReplicas; least > 1 {
			r.Warn(fmt.Sprintf("HorizontalPodAutoscaler %s will keep at least %d replicas of %s, and only that workload's own count is placed", o.Name, least, o.Spec.ScaleTargetRef.Name))
		}
		return nil
	default:
		m.Policies = append(m.Policies, o)
		return nil
	}
	if err := workload.Check(); err != nil {
		return err
	}
	if r.Namespace != "" && given.GetNamespace() != r.Namespace {
		r.Warn(fmt.Sprintf("%s stays in the namespace that it names, %s", workload, given.GetNamespace()))
	}
	at := slices.IndexFunc(m.Workloads, func(other fit.Workload) bool {
		return other.Kind == workload.Kind && other.Name == given.GetName() && other.Pod.Namespace == given.GetNamespace()
	})
	if at < 0 {
		m.Workloads = append(m.Workloads, workload)
		return nil
	}
	r.Warn(fmt.Sprintf("%s is given twice, and the last one counts", workload))
	m.Workloads[at] = workload
	return nil
}
