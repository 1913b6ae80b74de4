package kube

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// retriesAnnotation stands in a trimmed Job for its limits, its failures and its podFailurePolicy.
const retriesAnnotation = "capacity-exporter/retries"

// RetriesOf is how many of a trimmed Job's pods can be evicted and still be replaced. It is not known of a Job from an
// older snapshot, nor where it depends on an exit code or on which index has failed.
func RetriesOf(job *batchv1.Job) (retries int, isKnown bool) {
	retries, err := strconv.Atoi(job.Annotations[retriesAnnotation])
	return retries, err == nil
}

// countRetries follows the Job controller, for which an evicted pod has failed unless a rule says otherwise.
func countRetries(job *batchv1.Job) (retries int32, isKnown bool) {
	const defaultBackoffLimit = 6
	mayFail := false
	for _, rule := range cmp.Or(job.Spec.PodFailurePolicy, &batchv1.PodFailurePolicy{}).Rules {
		fails := rule.Action == batchv1.PodFailurePolicyActionFailJob ||
			rule.Action == batchv1.PodFailurePolicyActionFailIndex
		if !slices.ContainsFunc(rule.OnPodConditions, isDisruption) {
			mayFail = mayFail || fails && matchesASignal(rule.OnExitCodes)
			continue
		}
		if fails {
			return 0, true
		}
		if rule.Action == batchv1.PodFailurePolicyActionIgnore {
			return math.MaxInt32, !mayFail
		}
		break
	}
	limit := cmp.Or(job.Spec.BackoffLimit, new(int32(defaultBackoffLimit)))
	if perIndex := job.Spec.BackoffLimitPerIndex; perIndex != nil {
		// An index has at most one pod, and at most all of the Job's failures.
		if limit = cmp.Or(job.Spec.BackoffLimit, new(int32(math.MaxInt32))); *perIndex <= job.Status.Failed {
			return 0, *perIndex == 0
		}
	}
	retries = max(*limit-job.Status.Failed, 0)
	return retries, retries == 0 || !mayFail
}

func isDisruption(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
	return c.Type == corev1.DisruptionTarget && cmp.Or(c.Status, corev1.ConditionTrue) == corev1.ConditionTrue
}

// matchesASignal holds for a rule that matches the exit code of SIGKILL or SIGTERM.
func matchesASignal(codes *batchv1.PodFailurePolicyOnExitCodesRequirement) bool {
	return codes != nil && slices.ContainsFunc([]int32{137, 143}, func(code int32) bool {
		return slices.Contains(codes.Values, code) == (codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
	})
}

func trimJob(job *batchv1.Job) *batchv1.Job {
	trimmed := &batchv1.Job{TypeMeta: job.TypeMeta, ObjectMeta: nameOf(job)}
	trimmed.OwnerReferences, trimmed.Spec.PodReplacementPolicy = trimOwners(job), job.Spec.PodReplacementPolicy
	if job.Spec.PodFailurePolicy != nil {
		trimmed.Spec.PodReplacementPolicy = new(batchv1.Failed)
	}
	if len(job.Spec.Template.Spec.Containers) == 0 && job.Spec.BackoffLimit == nil {
		trimmed.Annotations = keepKeys(job.Annotations, retriesAnnotation) // it has been trimmed before
	} else if retries, isKnown := countRetries(job); isKnown {
		metav1.SetMetaDataAnnotation(&trimmed.ObjectMeta, retriesAnnotation, strconv.Itoa(int(retries)))
	}
	return trimmed
}
