//go:build e2e

package drain_test

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// world is what the API server has at one time.
type world struct {
	pods        []corev1.Pod
	attachments []storagev1.VolumeAttachment
	// failedJobs and refused have the namespaces and names of the Jobs that have failed, and of the ReplicaSets whose
	// new pods the API server refuses.
	failedJobs, refused map[[2]string]bool
}

func (c *cluster) look(t *testing.T) world {
	pods, err := c.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	attachments, err := c.Client.StorageV1().VolumeAttachments().List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	jobs, err := c.Client.BatchV1().Jobs("").List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	sets, err := c.Client.AppsV1().ReplicaSets("").List(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=metered"})
	testenv.Must(t, err)
	w := world{pods.Items, attachments.Items, map[[2]string]bool{}, map[[2]string]bool{}}
	for _, job := range jobs.Items {
		w.failedJobs[[2]string{job.Namespace, job.Name}] = slices.ContainsFunc(job.Status.Conditions,
			func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobFailureTarget })
	}
	for _, set := range sets.Items {
		w.refused[[2]string{set.Namespace, set.Name}] = slices.ContainsFunc(set.Status.Conditions,
			func(c appsv1.ReplicaSetCondition) bool { return c.Type == appsv1.ReplicaSetReplicaFailure })
	}
	return w
}

// claimOf is empty for a pod with no claim. None has several, and each volume has its claim's name.
func claimOf(pod *corev1.Pod) string {
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			return v.PersistentVolumeClaim.ClaimName
		}
	}
	return ""
}

func (w world) hasItsVolume(pod *corev1.Pod) bool {
	return claimOf(pod) == "" || slices.ContainsFunc(w.attachments, func(a storagev1.VolumeAttachment) bool {
		return a.Status.Attached && a.Spec.NodeName == pod.Spec.NodeName && *a.Spec.Source.PersistentVolumeName == claimOf(pod)
	})
}

// isKeptFromItsVolume holds if a pod on another node has it.
func (w world) isKeptFromItsVolume(pod *corev1.Pod) bool {
	return claimOf(pod) != "" && pod.Spec.NodeName != "" && slices.ContainsFunc(w.pods, func(other corev1.Pod) bool {
		return claimOf(&other) == claimOf(pod) && other.Spec.NodeName != pod.Spec.NodeName && w.hasItsVolume(&other)
	})
}

// census is the state of a case's pods.
type census struct {
	// running counts, by app, the controllers' pods that run, with their volumes, on the nodes that stay.
	running map[string]int
	// stuck counts the replicas that the scheduler or a quota has refused, that wait for a disk which another node has,
	// or that are back on a drained node. inFlight counts the pods that are still to be seen to.
	stuck, inFlight int
	// hasFailedJob says that the case's Job has given up.
	hasFailedJob bool
	// onGoing names the controllers' first pods on the nodes that go, DaemonSets' aside.
	onGoing []string
	// agents counts the DaemonSet's pods that run, and pods all that are in the namespace.
	agents, pods int
}

func (c *seeded) count(w world) census {
	n := census{running: map[string]int{}, hasFailedJob: w.failedJobs[[2]string{c.name, "job"}]}
	isRefused := func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }
	// A quota that is only full refuses for a while.
	if w.refused[[2]string{c.name, "metered"}] && c.planted == overspent {
		n.stuck++
	}
	for i := range w.pods {
		pod := &w.pods[i]
		runs, app := pod.Status.Phase == corev1.PodRunning && w.hasItsVolume(pod), pod.Labels["app"]
		if pod.Namespace == c.name {
			n.pods++
		}
		switch {
		case pod.Namespace != c.name || kube.ControllerOf(pod).Kind == "" || strings.HasPrefix(app, placeholder):
		case app == "agent":
			if runs {
				n.agents++
			}
		case slices.Contains(c.going, pod.Spec.NodeName) && pod.GenerateName != "" && app == "tolerant":
			n.stuck++
		case slices.Contains(c.going, pod.Spec.NodeName):
			if n.onGoing = append(n.onGoing, pod.Name); !runs {
				n.inFlight++
			}
		case runs && pod.DeletionTimestamp == nil:
			n.running[app]++
		case pod.Spec.NodeName == "" && slices.ContainsFunc(pod.Status.Conditions, isRefused), w.isKeptFromItsVolume(pod):
			n.stuck++
		default:
			n.inFlight++
		}
	}
	return n
}

// missing counts the replicas that do not run on a node that stays, but for a Job that has given up.
func (c *seeded) missing(n census) (pods int) {
	for app, replicas := range c.replicas {
		if app != "job" || !n.hasFailedJob {
			pods += replicas - n.running[app]
		}
	}
	return pods
}

// keepsItsService is what a yes promises of a loss, before anybody has deleted the nodes. An app is whole, or has a
// replica and as many as its real budget wants. One that stays short even afterwards must have had a budget.
func (c *seeded) keepsItsService(before, after census, desired map[[2]string]int) bool {
	for app, replicas := range c.replicas {
		least, hasBudget := desired[[2]string{c.name, app}]
		survives := before.running[app] == replicas || before.running[app] >= max(least, 1)
		recovers := after.running[app] == replicas || hasBudget && strings.HasSuffix(app, "-broker")
		if (!survives || !recovers) && (app != "job" || !before.hasFailedJob) {
			return false
		}
	}
	return true
}
