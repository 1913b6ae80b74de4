// Package peak finds the workloads that HPAs and KEDA scale, and the pods that they would add.
package peak

import (
	"cmp"
	"maps"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Purposes is what a view needs, with every pod.
const Purposes = eviction.Purposes | kube.ForScaling

// What is not known of the workloads that scale.
const (
	NothingIsScaled finding.Cause = "nothing_is_scaled"
	MaximumNotKept  finding.Cause = "maximum_not_kept"
	PodIsUnknown    finding.Cause = "pod_is_unknown"
	TargetIsMissing finding.Cause = "target_is_missing"
	ScalerIsPaused  finding.Cause = "scaler_is_paused"
)

// scaler is an HPA, a ScaledObject or a ScaledJob.
type scaler struct {
	target finding.Object
	most   int64
	// leavesZero is false for an HPA, which a workload with no replicas switches off.
	leavesZero bool
	// job is set for a ScaledJob, which is its own target.
	job *batchv1.JobSpec
}

// findScalers has one for each target, in order of name. A ScaledObject and the HPA that it owns count once.
func findScalers(view *state.View) (scalers []scaler, findings finding.List) {
	byTarget, paused := map[finding.Object]scaler{}, []finding.Object{}
	add := func(object kube.Object, kind, name string, s scaler) {
		s.target = finding.Object{Kind: kind, Namespace: object.GetNamespace(), Name: name}
		if kube.IsPaused(object) {
			paused = append(paused, s.target)
			return
		}
		// Of two that fight over one workload, either may win.
		other := byTarget[s.target]
		s.most, s.leavesZero = max(s.most, other.most), s.leavesZero || other.leavesZero
		byTarget[s.target] = s
	}
	mostOf := func(given *int32) int64 { return int64(ptr.Deref(given, kube.KEDAMaxReplicas)) }
	scaledObjects, _ := state.Objects[*kube.ScaledObject](view)
	for _, o := range scaledObjects {
		target := o.Spec.ScaleTargetRef
		add(o, cmp.Or(target.Kind, "Deployment"), target.Name,
			scaler{most: mostOf(o.Spec.MaxReplicaCount), leavesZero: true})
	}
	scaledJobs, jobsCoverage := state.Objects[*kube.ScaledJob](view)
	for _, o := range scaledJobs {
		job := &o.Spec.JobTargetRef
		podsEach := int64(min(ptr.Deref(job.Parallelism, 1), ptr.Deref(job.Completions, math.MaxInt32)))
		most := podsEach * mostOf(o.Spec.MaxReplicaCount)
		add(o, scaledJob.Name, o.Name, scaler{most: most, leavesZero: true, job: job})
	}
	hpas, coverage := state.Objects[*autoscalingv2.HorizontalPodAutoscaler](view)
	hasKEDA := len(scaledObjects) > 0
	for _, o := range hpas {
		isKEDAs := kube.OwnerOf(o).Kind == "ScaledObject"
		target, leavesZero := o.Spec.ScaleTargetRef, isKEDAs || ptr.Deref(o.Spec.MinReplicas, 1) == 0
		add(o, target.Kind, target.Name, scaler{most: int64(o.Spec.MaxReplicas), leavesZero: leavesZero})
		hasKEDA = hasKEDA || isKEDAs
	}
	for _, target := range paused {
		delete(byTarget, target)
	}
	switch {
	case !coverage.HasObjects():
		findings = append(findings, finding.UnreadWhole(kube.HorizontalPodAutoscaler))
	case len(hpas) > 0 && !view.Holds(kube.ScalingFields):
		return nil, finding.List{finding.Unread(kube.HorizontalPodAutoscaler, MaximumNotKept.With())}
	}
	// A server refuses even what it does not serve, so ScaledJobs are missed only where there is a sign of KEDA.
	jobs, _ := state.Objects[*batchv1.Job](view)
	isScaled := func(job *batchv1.Job) bool { return kube.ControllerOf(job).Kind == scaledJob.Name }
	if !jobsCoverage.HasObjects() && (hasKEDA && !view.IsPlainDump || slices.ContainsFunc(jobs, isScaled)) {
		findings = append(findings, finding.UnreadWhole(scaledJob))
	}
	findings.Add(finding.Assumption, ScalerIsPaused.With(), paused)
	return slices.SortedFunc(maps.Values(byTarget), func(a, b scaler) int {
		return cmp.Or(cmp.Compare(a.target.Namespace, b.target.Namespace), cmp.Compare(a.target.Name, b.target.Name),
			cmp.Compare(a.target.Kind, b.target.Kind))
	}), findings
}

var (
	scaledJob   = kube.KindOf[*kube.ScaledJob]()
	deployment  = kube.KindOf[*appsv1.Deployment]()
	statefulSet = kube.KindOf[*appsv1.StatefulSet]()
)
