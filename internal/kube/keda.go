package kube

import (
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// KEDAMaxReplicas is KEDA's maximum where none is given.
const KEDAMaxReplicas = 100

// ScaledObject is the fields that we read of KEDA's kind. Its triggers, which may hold credentials, are not among them.
type ScaledObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		// ScaleTargetRef names a Deployment if it has no kind.
		ScaleTargetRef  autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
		MaxReplicaCount *int32                                    `json:"maxReplicaCount,omitempty"`
	} `json:"spec"`
}

// ScaledJob is the same for KEDA's kind that makes Jobs.
type ScaledJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		JobTargetRef    batchv1.JobSpec `json:"jobTargetRef"`
		MaxReplicaCount *int32          `json:"maxReplicaCount,omitempty"`
	} `json:"spec"`
}

// DeepCopyObject implements runtime.Object.
func (s *ScaledObject) DeepCopyObject() runtime.Object {
	own := *s
	own.ObjectMeta, own.Spec.MaxReplicaCount = *s.DeepCopy(), clonePointer(s.Spec.MaxReplicaCount)
	return &own
}

// DeepCopyObject implements runtime.Object.
func (s *ScaledJob) DeepCopyObject() runtime.Object {
	own := *s
	own.ObjectMeta, own.Spec.MaxReplicaCount = *s.DeepCopy(), clonePointer(s.Spec.MaxReplicaCount)
	own.Spec.JobTargetRef = *s.Spec.JobTargetRef.DeepCopy()
	return &own
}

func clonePointer[T int32 | int64](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

const pausedAnnotation = "autoscaling.keda.sh/paused"

// IsPaused reports whether KEDA has been told not to scale a ScaledObject or a ScaledJob.
func IsPaused(scaler Object) bool {
	annotations := scaler.GetAnnotations()
	_, isFixed := annotations[pausedAnnotation+"-replicas"]
	text, isGiven := annotations[pausedAnnotation]
	isPaused, err := strconv.ParseBool(text)
	return isFixed || isGiven && (isPaused || err != nil)
}

func scalerMeta(scaler Object) metav1.ObjectMeta {
	meta := nameOf(scaler)
	if IsPaused(scaler) {
		meta.Annotations = map[string]string{pausedAnnotation: "true"}
	}
	return meta
}

func trimScaledObject(s *ScaledObject) *ScaledObject {
	return &ScaledObject{TypeMeta: s.TypeMeta, ObjectMeta: scalerMeta(s), Spec: s.Spec}
}

func trimScaledJob(s *ScaledJob) *ScaledJob {
	trimmed, job := &ScaledJob{TypeMeta: s.TypeMeta, ObjectMeta: scalerMeta(s)}, &s.Spec.JobTargetRef
	trimmed.Spec.MaxReplicaCount = s.Spec.MaxReplicaCount
	trimmed.Spec.JobTargetRef = batchv1.JobSpec{
		Parallelism: job.Parallelism, Completions: job.Completions, Template: trimTemplate(&job.Template),
	}
	return trimmed
}
