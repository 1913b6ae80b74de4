package eviction

import (
	"regexp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Why a pod is not replaced, or may not be.
const (
	HasNoController finding.Cause = "has_no_controller"
	RunsOnce        finding.Cause = "runs_once"
	JobFails        finding.Cause = "job_fails"
	JobMayFail      finding.Cause = "job_may_fail"
	MayRunOnce      finding.Cause = "may_run_once"
)

// isCustom holds for an owner that is none of Kubernetes' own controllers.
func isCustom(owner kube.Owner) bool {
	builtIn := []string{"", "ReplicaSet", "Deployment", "ReplicationController", "StatefulSet", "DaemonSet", "Job",
		"CronJob"}
	return !slices.Contains(builtIn, owner.Kind)
}

// runsOnce holds for a step of a workflow, a Spark driver and the like, whose controller takes its end for a result.
func runsOnce(pod *kube.PodFacts) bool {
	return pod.Details.Eviction.RunsOnce && isCustom(pod.Details.Controller)
}

// ordinal is too short to be the five random characters that end a generated name.
var ordinal = regexp.MustCompile(`-\d{1,4}$`)

// keepsItsName holds for a pod whose replacement cannot be made until the pod itself is gone.
func keepsItsName(pod *kube.PodFacts) bool {
	controller := pod.Details.Controller
	return controller.Kind == "StatefulSet" || isCustom(controller) && ordinal.MatchString(pod.Name)
}

// jobOf is nil unless the pod is a Job's, and the view has that.
func (r *Rules) jobOf(pod *kube.PodFacts) *batchv1.Job {
	if pod.Details.Controller.Kind != kube.Job.Name {
		return nil
	}
	job, _ := r.view.Object(kube.Job, pod.Namespace, pod.Details.Controller.Name).(*batchv1.Job)
	return job
}

func (r *Rules) jobWaitsFor(pod *kube.PodFacts) bool {
	job := r.jobOf(pod)
	return job != nil && job.Spec.PodReplacementPolicy != nil && *job.Spec.PodReplacementPolicy == batchv1.Failed
}

// findReplaced counts each evicted pod of a Job as one of its failures.
func (r *Rules) findReplaced(pods []*kube.PodFacts) *Outcome {
	isDue := func(pod *kube.PodFacts) bool { return ActionOf(pod) != Ends || r.jobWaitsFor(pod) }
	failures := map[*batchv1.Job]int{}
	for _, pod := range pods {
		if isDue(pod) {
			failures[r.jobOf(pod)]++
		}
	}
	o := &Outcome{}
	for _, pod := range pods {
		// kubectl refuses a pod with no controller even while it is terminating.
		if !isDue(pod) && pod.Details.Controller.Name != "" {
			continue
		}
		found := r.whyNotReplaced(pod, failures)
		if o.Findings = append(o.Findings, found...); len(found) > 0 && found[0].Verdict == finding.TooFew {
			o.NotReplaced = append(o.NotReplaced, pod)
		} else {
			o.Replaced = append(o.Replaced, pod)
		}
	}
	o.Findings = o.Findings.Merged()
	return o
}

func (r *Rules) whyNotReplaced(pod *kube.PodFacts, failures map[*batchv1.Job]int) finding.List {
	because := func(cause finding.Cause) finding.Finding {
		return finding.PodNotReplaced.About(cause.With(), finding.Pod(pod))
	}
	switch controller, job := pod.Details.Controller, r.jobOf(pod); {
	case controller.Name == "":
		return finding.List{because(HasNoController)}
	case runsOnce(pod):
		return finding.List{because(RunsOnce)}
	case isCustom(controller) && !r.view.Holds(kube.EvictionFields):
		return finding.List{because(MayRunOnce).Unproved()}
	case controller.Kind != kube.Job.Name:
	case job == nil && r.view.Coverage(kube.Job) != state.Complete:
		return finding.List{finding.UnreadWhole(kube.Job)}
	case job != nil:
		if retries, isKnown := kube.RetriesOf(job); !isKnown {
			return finding.List{because(JobMayFail).Unproved()}
		} else if failures[job] > retries {
			return finding.List{because(JobFails)}
		}
	}
	return nil
}
