// Package manifest finds the workloads in the files that people apply, and the
// policies that come with them.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Builder is the sink of a manifest's objects. Of an object given twice the last one counts, as with kubectl apply.
type Builder struct {
	// Namespace is for the objects that name none; by default, "default".
	Namespace string
	Warn      func(message string)

	manifest fit.Manifest
}

// Kinds lists what a Builder takes.
func Kinds() []kube.Kind {
	policies := kube.Kinds(kube.ForAdmission | kube.ForManifests)
	return slices.Concat(workloadKinds(), []kube.Kind{kube.ResourceQuota}, policies)
}

// Manifest is what was put.
func (b *Builder) Manifest() (*fit.Manifest, error) {
	if len(b.manifest.Workloads) == 0 {
		return nil, errors.New("holds no Pod, Deployment, StatefulSet, ReplicaSet, DaemonSet, Job or CronJob")
	}
	return &b.manifest, nil
}

// MarkSynced does nothing: a manifest adds to a cluster, and never says that it has no more of a kind.
func (*Builder) MarkSynced(kube.Kind) {}

// warnOfUnknown does not refuse, for the field may be of a newer Kubernetes than we know.
func (b *Builder) warnOfUnknown(workload fit.Workload, spec *podSpec) {
	if spec.unknown != "" {
		b.Warn(
			fmt.Sprintf(
				"%s: the unknown field %s is ignored: is it misspelt, or wrongly indented?",
				workload,
				spec.unknown,
			),
		)
	}
}

// Put takes one object.
func (b *Builder) Put(_ kube.Kind, given kube.Object) (err error) {
	m := &b.manifest
	given.SetNamespace(cmp.Or(given.GetNamespace(), b.Namespace, corev1.NamespaceDefault))
	var workload fit.Workload
	switch o := given.(type) {
	case *podDocument:
		pod := &corev1.Pod{ObjectMeta: o.ObjectMeta, Spec: o.Spec.PodSpec}
		workload = fit.Workload{Kind: o.Kind, Name: cmp.Or(o.Name, o.GenerateName), Pod: pod, Replicas: 1}
		b.warnOfUnknown(workload, &o.Spec)
	case *controller:
		workload, err = o.workload()
		if err != nil {
			return err
		}
		spec, _ := o.pods()
		b.warnOfUnknown(workload, &spec.Template.Spec)
	case *misfiled:
		return fmt.Errorf("apiVersion: a %s is served only as %s", o.Kind, o.servedAs)
	case *scaler:
		if least := o.Spec.MinReplicas; least > 1 {
			b.Warn(
				fmt.Sprintf(
					"HorizontalPodAutoscaler %s will keep at least %d replicas of %s, "+
						"and only that workload's own count is placed",
					o.Name,
					least,
					o.Spec.ScaleTargetRef.Name,
				),
			)
		}
		return nil
	default:
		m.Policies = append(m.Policies, o)
		return nil
	}
	if err := workload.Check(); err != nil {
		return err
	}
	if b.Namespace != "" && given.GetNamespace() != b.Namespace {
		b.Warn(fmt.Sprintf("%s stays in the namespace that it names, %s", workload, given.GetNamespace()))
	}
	at := slices.IndexFunc(m.Workloads, func(other fit.Workload) bool {
		return other.Kind == workload.Kind && other.Name == given.GetName() &&
			other.Pod.Namespace == given.GetNamespace()
	})
	if at < 0 {
		m.Workloads = append(m.Workloads, workload)
		return nil
	}
	b.Warn(fmt.Sprintf("%s is given twice, and the last one counts", workload))
	m.Workloads[at] = workload
	return nil
}
