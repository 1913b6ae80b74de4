package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// controller is any object that makes pods from a template. The kinds differ only in which fields they set.
type controller struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              controllerSpec `json:"spec"`
}

type controllerSpec struct {
	Replicas    *int32       `json:"replicas"`
	Parallelism *int32       `json:"parallelism"`
	Completions *int32       `json:"completions"`
	Template    *podDocument `json:"template"`
	JobTemplate struct {
		Spec *controllerSpec `json:"spec"`
	} `json:"jobTemplate"`
	VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
}

// podDocument is a Pod, or the template of one.
type podDocument struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              podSpec `json:"spec"`
}

// scaler is a HorizontalPodAutoscaler.
type scaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		MinReplicas    int32                       `json:"minReplicas"`
		ScaleTargetRef corev1.LocalObjectReference `json:"scaleTargetRef"`
	} `json:"spec"`
}

// pods finds the spec that has the template, which a faulty CronJob may lack.
func (c *controller) pods() (spec *controllerSpec, path string) {
	if c.Kind == "CronJob" {
		return c.Spec.JobTemplate.Spec, "spec.jobTemplate.spec"
	}
	return &c.Spec, "spec"
}

func (c *controller) workload() (w fit.Workload, err error) {
	spec, path := c.pods()
	if spec == nil || spec.Template == nil {
		return w, errors.New(path + ".template: is missing")
	}
	w = fit.Workload{Kind: c.Kind, Name: cmp.Or(c.Name, c.GenerateName), EveryNode: c.Kind == "DaemonSet"}
	w.Pod = &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: w.Name, Labels: c.ownLabels()},
		Spec:       spec.Template.Spec.PodSpec,
	}
	maps.Copy(w.Pod.Labels, spec.Template.Labels)
	for i := range spec.VolumeClaimTemplates {
		w.Pod.Spec.Volumes = append(w.Pod.Spec.Volumes, kube.ClaimedVolume(spec.VolumeClaimTemplates[i].Name))
	}
	if w.EveryNode {
		tolerateAsDaemon(&w.Pod.Spec)
	}
	w.Replicas, err = spec.podsAtOnce(c.Kind == "Job" || c.Kind == "CronJob")
	if err != nil {
		return w, fmt.Errorf("%s.%w", path, err)
	}
	return w, nil
}

func (s *controllerSpec) podsAtOnce(isJob bool) (int64, error) {
	count, field := s.Replicas, "replicas"
	if isJob {
		count, field = s.Parallelism, "parallelism"
	}
	if count == nil {
		count = new(int32(1))
	}
	if isJob && s.Completions != nil && *s.Completions < *count {
		count, field = s.Completions, "completions"
	}
	if *count < 0 {
		return 0, fmt.Errorf("%s: %d is negative", field, *count)
	}
	return int64(*count), nil
}

// ownLabels stands for the labels that a controller adds, by which anti-affinity can tell one revision from another.
func (c *controller) ownLabels() map[string]string {
	revision := fmt.Sprintf("new-%08x", crc32.ChecksumIEEE([]byte(c.Kind+c.Name+c.GenerateName)))
	switch c.Kind {
	case "Deployment":
		return map[string]string{"pod-template-hash": revision}
	case "StatefulSet", "DaemonSet":
		return map[string]string{"controller-revision-hash": revision}
	case "Job", "CronJob":
		name := revision
		if c.Kind == "Job" {
			name = cmp.Or(c.Name, revision)
		}
		return map[string]string{
			"job-name":                           name,
			"batch.kubernetes.io/job-name":       name,
			"batch.kubernetes.io/controller-uid": revision,
		}
	}
	return map[string]string{}
}

// tolerateAsDaemon adds the tolerations that the DaemonSet controller does.
func tolerateAsDaemon(spec *corev1.PodSpec) {
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			spec.Tolerations = append(
				spec.Tolerations,
				corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect},
			)
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(
		corev1.TaintEffectNoSchedule,
		corev1.TaintNodeDiskPressure,
		corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure,
		corev1.TaintNodeUnschedulable,
	)
	if spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
}
