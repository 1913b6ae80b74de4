// Package manifest finds the workloads in the files that people apply, the
// policies that come with them, and what else in them could make pods.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rollout"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The causes of what a manifest shows by itself.
const (
	AdmittedByKueue finding.Cause = "admitted_by_kueue"
	IsSuspended     finding.Cause = "is_suspended"
	UnknownField    finding.Cause = "unknown_field"
	PresumedPodless finding.Cause = "presumed_podless"
	RaisedToMinimum finding.Cause = "raised_to_minimum"
)

// maxWorkloads bounds the time of placing, which follows workloads times nodes.
const maxWorkloads = 20_000

// Builder is the sink of a manifest's objects. Of an object given twice the last one counts, as with kubectl apply.
type Builder struct {
	// Namespace is for the objects that name none; by default, "default".
	Namespace string
	// DefaultNamespace stands in for "default". Unlike Namespace, it draws no warning for a workload that is elsewhere.
	DefaultNamespace string
	Warn             func(message string)

	entries   []*entry
	byID      map[entryKey]*entry
	workloads int
}

type objectID struct{ kind, namespace, name string }

func (id objectID) String() string { return strings.TrimSpace(id.kind + " " + id.name) }

func (id objectID) object() finding.Object {
	return finding.Object{Kind: id.kind, Namespace: id.namespace, Name: id.name}
}

// entryKey has the group too, for a custom resource may share its kind's name with another.
type entryKey struct {
	group string
	objectID
}

// entry is what one object adds. It has at most one of workload, policy and autoscaler.
type entry struct {
	objectID
	workload   *fit.Workload
	policy     kube.Object
	autoscaler *autoscaler
	// needsCount marks a custom workload with no replicas, which can be placed only if an autoscaler says how many.
	needsCount bool
	// isGenerated marks an object with no name of its own, which is new each time.
	isGenerated bool
	podMaking   podMaking
	// usage is what the object itself takes of a quota.
	usage        corev1.ResourceList
	unknownField string
	findings     finding.List
}

func (e *entry) assume(what finding.Detail) {
	e.findings = append(e.findings, finding.Assumption.About(what, e.object()))
}

// MarkSynced does nothing: a manifest adds to a cluster, and never says that it has no more of a kind.
func (*Builder) MarkSynced(kube.Kind) {}

// Put takes one object.
func (b *Builder) Put(kind kube.Kind, object kube.Object) error {
	object.SetNamespace(cmp.Or(object.GetNamespace(), b.Namespace, b.DefaultNamespace, corev1.NamespaceDefault))
	e, err := newEntry(kind, object)
	if err != nil {
		return err
	}
	if e.workload != nil {
		b.workloads++
		if b.workloads > maxWorkloads {
			return fmt.Errorf("the manifest has more than the limit of %d workloads", maxWorkloads)
		}
		if b.Namespace != "" && e.namespace != b.Namespace {
			b.Warn(fmt.Sprintf("%s stays in the namespace that it names, %s", e.objectID, e.namespace))
		}
	}
	key := entryKey{kube.Group(kind.APIVersion), e.objectID}
	if earlier := b.byID[key]; earlier != nil && object.GetName() != "" {
		if e.workload != nil {
			b.Warn(fmt.Sprintf("%s is given twice, and the last one counts", e.objectID))
		}
		*earlier = *e
		return nil
	}
	if b.byID == nil {
		b.byID = map[entryKey]*entry{}
	}
	b.entries, b.byID[key] = append(b.entries, e), e
	return nil
}

func newEntry(kind kube.Kind, object kube.Object) (*entry, error) {
	e := &entry{
		objectID:    objectID{kind.Name, object.GetNamespace(), cmp.Or(object.GetName(), object.GetGenerateName())},
		isGenerated: object.GetName() == "",
	}
	strict, isKnown := object.(*strictObject)
	if isKnown {
		object, e.unknownField = strict.Object, strict.unknownField
	}
	e.usage = admission.ObjectUsage(kind.GroupVersionKind(), object)
	var err error
	switch o := object.(type) {
	case *corev1.Pod:
		pod := &corev1.Pod{ObjectMeta: o.ObjectMeta, Spec: o.Spec}
		err = e.setWorkload(fit.Workload{Kind: e.kind, Name: e.name, Pod: pod, Replicas: 1,
			Update: &rollout.Update{Type: rollout.Immutable}})
	case *controller:
		err = e.setController(o)
	case *autoscaler:
		e.autoscaler = o
	case *otherObject:
		err = e.setOther(kind, o)
	default:
		if isKnown {
			e.policy = o
		}
	}
	return e, err
}

func (e *entry) setWorkload(workload fit.Workload) error {
	if e.isGenerated {
		workload.Update = nil
	}
	workload.LeftOut = append(workload.LeftOut, unitSlips(&workload.Pod.Spec)...)
	e.workload = &workload
	return workload.Check()
}

func (e *entry) setController(c *controller) error {
	workload, err := c.workload()
	if err != nil {
		return err
	}
	switch {
	case c.Labels[kueueLabel] != "":
		// Kueue resumes a suspended Job when its queue has room.
		workload.LeftOut = append(workload.LeftOut, AdmittedByKueue.With())
	case c.isSuspended():
		e.assume(IsSuspended.With(e.String()).Counting(workload.Replicas))
		workload.Replicas = 0
	}
	return e.setWorkload(workload)
}

func (e *entry) setOther(kind kube.Kind, o *otherObject) error {
	if err := checkSpelling(kind); err != nil {
		return err
	}
	e.autoscaler, e.podMaking = o.autoscaler, podMakingOf(kind, o.podFields)
	if o.controller == nil || e.podMaking != mayMakePods {
		return nil
	}
	c := o.controller
	c.Kind, c.Namespace, c.isCustom = e.kind, e.namespace, true
	e.unknownField = o.unknownField
	e.needsCount = c.Spec.Replicas == nil && e.kind != "DeploymentConfig"
	return e.setController(c)
}

// Manifest is what was put.
func (b *Builder) Manifest() (*fit.Manifest, error) {
	b.applyAutoscalers()
	m := &fit.Manifest{ObjectUsage: admission.Usage{}}
	presumed := map[string]bool{}
	for _, e := range b.entries {
		m.ObjectUsage.Add(e.namespace, e.usage)
		m.Findings = append(m.Findings, e.findings...)
		if e.unknownField != "" {
			m.Findings = append(m.Findings, finding.NotModelled.About(UnknownField.With(e.unknownField), e.object()))
		}
		switch {
		case e.workload != nil && !e.needsCount:
			m.Workloads = append(m.Workloads, *e.workload)
			m.ObjectUsage.AddClaims(e.namespace, e.workload.ClaimTemplates, e.workload.Replicas)
		case e.policy != nil:
			m.Policies = append(m.Policies, e.policy)
		case e.podMaking == mayMakePods:
			m.Skipped = append(m.Skipped, e.object())
		case e.podMaking == presumablyNoPods:
			presumed[e.kind] = true
		}
	}
	if len(m.Workloads)+len(m.Skipped) == 0 {
		return nil, errors.New("holds no Pod, Deployment, StatefulSet, ReplicaSet, DaemonSet, Job or CronJob")
	}
	if len(presumed) > 0 {
		kinds := strings.Join(slices.Sorted(maps.Keys(presumed)), ", ")
		m.Findings = append(m.Findings, finding.Assumption.About(PresumedPodless.With(kinds)))
	}
	return m, nil
}

// applyAutoscalers runs once all is read, since an autoscaler may come before its target.
func (b *Builder) applyAutoscalers() {
	workloads := map[objectID]*entry{}
	for _, e := range b.entries {
		if e.workload != nil {
			workloads[e.objectID] = e
		}
	}
	for _, e := range b.entries {
		if e.autoscaler == nil {
			continue
		}
		e.podMaking = mayMakePods
		if e.autoscaler.scale(e.objectID, workloads) {
			e.podMaking = makesNoPods
		}
	}
}
