package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// controller is any object that makes pods from a template. The kinds differ only in which fields they set.
type controller struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              controllerSpec `json:"spec"`
	isCustom          bool
}

type controllerSpec struct {
	Replicas    *int32                  `json:"replicas"`
	Parallelism *int32                  `json:"parallelism"`
	Completions *int32                  `json:"completions"`
	Template    *corev1.PodTemplateSpec `json:"template"`
	Suspend     bool                    `json:"suspend"`
	// Selector has another form in a ReplicationController.
	Selector jsontext.Value `json:"selector"`
	// Scheduling asks for the gang scheduling of a Job.
	Scheduling  jsontext.Value `json:"scheduling"`
	JobTemplate struct {
		Spec *controllerSpec `json:"spec"`
	} `json:"jobTemplate"`
	VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
	Ordinals             appsv1.StatefulSetOrdinals     `json:"ordinals"`
	// These have other forms in custom resources.
	Strategy       jsontext.Value `json:"strategy"`
	UpdateStrategy jsontext.Value `json:"updateStrategy"`
	Paused         jsontext.Value `json:"paused"`
}

// kueueLabel puts a workload in one of Kueue's queues.
const kueueLabel = "kueue.x-k8s.io/queue-name"

// is reports whether the controller is of one of these kinds of Kubernetes' own.
func (c *controller) is(kinds ...string) bool { return !c.isCustom && slices.Contains(kinds, c.Kind) }

func (c *controller) isSuspended() bool {
	spec, _ := c.pods()
	return c.is("Job", "CronJob") && (c.Spec.Suspend || spec.Suspend)
}

// validate refuses a controller that the API server would, and that would so make no pod.
func (c *controller) validate(spec *controllerSpec) error {
	isJob, policy := c.is("Job", "CronJob"), spec.Template.Spec.RestartPolicy
	if !c.isCustom && policy != "" && isJob == (policy == corev1.RestartPolicyAlways) {
		return fmt.Errorf("template.spec.restartPolicy: a %s cannot have %s", c.Kind, policy)
	}
	if !c.is("Deployment", "StatefulSet", "ReplicaSet", "DaemonSet") || spec.Selector.Kind() != '{' {
		return nil
	}
	var given *metav1.LabelSelector
	if err := json.Unmarshal(spec.Selector, &given); err != nil {
		return fmt.Errorf("selector: %w", err)
	}
	selector, err := metav1.LabelSelectorAsSelector(given)
	if err != nil {
		return fmt.Errorf("selector: %w", err)
	}
	if !selector.Matches(labels.Set(spec.Template.Labels)) {
		return errors.New("selector: does not match the template's labels")
	}
	return nil
}

// pods finds the spec that has the template, which a faulty CronJob may lack.
func (c *controller) pods() (spec *controllerSpec, path string) {
	if c.is("CronJob") {
		return c.Spec.JobTemplate.Spec, "spec.jobTemplate.spec"
	}
	return &c.Spec, "spec"
}

func (c *controller) workload() (w fit.Workload, err error) {
	spec, path := c.pods()
	if spec == nil || spec.Template == nil {
		return w, errors.New(path + ".template: is missing")
	}
	w = fit.Workload{Kind: c.Kind, Name: cmp.Or(c.Name, c.GenerateName), EveryNode: c.is("DaemonSet")}
	if err := c.validate(spec); err != nil {
		return w, fmt.Errorf("%s.%w", path, err)
	}
	if c.is("Job", "CronJob") && spec.Scheduling.Kind() == '{' {
		w.LeftOut = append(w.LeftOut, scheduler.GangScheduling.With())
	}
	w.Update, err = c.update()
	if err != nil {
		return w, fmt.Errorf("%s.%w", path, err)
	}
	w.Pod = &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: w.Name, Labels: c.ownLabels()},
		Spec:       spec.Template.Spec,
	}
	w.Pod.Annotations = spec.Template.Annotations
	maps.Copy(w.Pod.Labels, spec.Template.Labels)
	w.ClaimTemplates, w.FirstOrdinal = spec.VolumeClaimTemplates, int64(spec.Ordinals.Start)
	for i := range spec.VolumeClaimTemplates {
		// A claim template replaces the volume of its name.
		name := spec.VolumeClaimTemplates[i].Name
		w.Pod.Spec.Volumes = slices.DeleteFunc(w.Pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name })
		w.Pod.Spec.Volumes = append(w.Pod.Spec.Volumes, kube.ClaimedVolume(name, name))
	}
	if w.EveryNode {
		tolerateAsDaemon(&w.Pod.Spec)
	}
	w.Replicas, err = spec.podsAtOnce(c.is("Job", "CronJob"))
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
	case "Rollout":
		return map[string]string{"rollouts-pod-template-hash": revision}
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
