//go:build e2e

package rightsize

import (
	"fmt"
	"io"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const (
	hash, oldHash = "7d9f8b6c5d", "5c6b7f9d84"
	// longName leaves room for only seven characters of the hash.
	longName = "a-deployment-whose-name-is-so-long-that-it-is-cut1"
)

// byHand is the advice, as CPU REASON, MEMORY REASON. Every container requests 1 core and 1Gi unless its trap says
// otherwise, and each figure is the level in the comment times 1.15, rounded up to 1m or 1Mi.
var byHand = map[string]string{
	// Its pod that is gone used 400m and 600Mi for three days of seven. The one that runs uses less.
	"shop/web/main": "460m over_requested, 690Mi over_requested",
	// 2 cores and 2000Mi, none of which is web's.
	"shop/web-api/main": "2300m under_requested, 2300Mi under_requested",
	// A StatefulSet whose pods' names start like web's: 40m and 100Mi. Its pod was replaced, which is no restart.
	"shop/web-1/main": "46m over_requested, 115Mi over_requested",
	// 200m and 200Mi, whichever of two jobs scraped it, and without counting the pod's cgroup twice, or the other cluster's namesake.
	"shop/doubled/main": "230m over_requested, 230Mi over_requested",
	// 100m and 100Mi. It started again, and for five minutes it had two series. Nothing shows why.
	"shop/restarted/main": "115m over_requested, 1Gi restarted",
	// The same, where the cgroup's labels are dropped and only the counter of CPU tells.
	"shop/reset/main": "115m over_requested, 1Gi restarted",
	// 100m and 100Mi. Its pod holds 500Mi, for an init container left files in a memory-backed emptyDir.
	"shop/loaded/main": "115m over_requested, 575Mi over_requested",
	// Guaranteed, with 4 cores. It uses 100m and 100Mi, and once 2 cores for a minute.
	"shop/pinned/main": "3 covers_peak, 115Mi over_requested",
	// 600m for four hours a day, which is over a tenth of the time; 3 cores for one hour is not. One scrape saw 700Mi.
	"shop/spiky/main": "690m over_requested, 805Mi over_requested",
	// The busiest of three replicas uses 300m and 400Mi; the sidecar 20m and 40Mi; the injected one 60m and 80Mi.
	"shop/meshed/main":   "345m over_requested, 460Mi over_requested",
	"shop/meshed/logs":   "23m over_requested, 46Mi over_requested",
	"shop/meshed/tunnel": "69m over_requested, 92Mi over_requested",
	// 100m and 100Mi, under a name that the API server cut short, and all in a pod that is gone.
	"shop/" + longName + "/main": "115m over_requested, 115Mi over_requested",
	// Its pod says that it was killed, and it has no limit. It shows 100m and 100Mi.
	"risky/killed/main": "115m over_requested, 1Gi oom_killed",
	// Killed at its limit of 1200Mi.
	"risky/killed-at-limit/main": "115m over_requested, 1380Mi oom_killed",
	// Only kube-state-metrics remembers the kill of this one's earlier pod, and only cAdvisor that of the next.
	"risky/killed-before/main": "115m over_requested, 1Gi oom_killed",
	"risky/child-killed/main":  "115m over_requested, 1Gi oom_killed",
	// Twenty-three hours, in each of two replicas.
	"risky/young/main":  "- short_history, - short_history",
	"risky/unseen/main": "- no_history, - no_history",
	// An HPA scales on its CPU. 100m and 100Mi.
	"risky/scaled/main": "1 scaled_by_hpa, 115Mi over_requested",
	// 100m and 60000Mi, on nodes of 64Gi.
	"risky/huge/main": "115m over_requested, 69000Mi under_requested node_size",
	// 4 cores and 100Mi, under a quota of 3 cores.
	"capped/greedy/main": "4600m under_requested, 115Mi over_requested quota",
	// 2 cores and 400Mi for three minutes each night, in pods that have all finished or gone.
	"jobs/nightly/main": "2300m under_requested, 460Mi over_requested",
	// Its last run failed at its limit of 1200Mi, which only the failed pod tells. It shows 100m and 100Mi.
	"jobs/failing/main": "115m over_requested, 1380Mi oom_killed",
	// 100m and 100Mi, scraped every five minutes.
	"seldom/agent/main": "115m over_requested, 115Mi over_requested",
}

func podOf(deployment, hash, random string) string { return deployment + "-" + hash + "-" + random }

// steady is a Deployment's first pod, which has used 100m and 100Mi for the last two days.
func steady(id string) run {
	return run{id: podOf(id, hash, "bbbbb") + "/main", from: 2 * day, cores: 0.1, mib: 100}
}

func using(cores, mib float64, r run) run {
	r.cores, r.mib = cores, mib
	return r
}

func with(labels string, r run) run {
	r.labels = labels
	return r
}

const prod = `job="kubelet",cluster="prod"`

// cgroup is the label that tells one start of a container, in one pod, from another.
func cgroup(pod, container int) string {
	return fmt.Sprintf(`,id="/kubepods.slice/kubepods-pod%08x_0000_4000_8000_000000000000.slice/cri-containerd-%064x.scope"`, pod, container)
}

func burst(ago time.Duration, cores, mib float64) (float64, float64) {
	if ago == 30*time.Hour+2*time.Minute {
		cores = 2
	}
	return cores, mib
}

func writeTrapHistory(out io.Writer) {
	b := &backfill{end: time.Now(), out: out}
	b.add(
		run{id: podOf("shop/web", oldHash, "x7k2p") + "/main", from: 7 * day, until: 4 * day, cores: 0.4, mib: 600},
		run{id: podOf("shop/web", hash, "bbbbb") + "/main", from: 4 * day, cores: 0.1, mib: 100},
		// What is older than the window does not count.
		run{id: podOf("shop/web", oldHash, "zzzzz") + "/main", from: 9 * day, until: 8 * day, cores: 5, mib: 5000},
		using(2, 2000, steady("shop/web-api")),
		with(prod+cgroup(1, 1), run{id: "shop/web-1-0/main", from: 2 * day, until: day, cores: 0.04, mib: 100}),
		with(prod+cgroup(2, 2), run{id: "shop/web-1-0/main", from: day, cores: 0.04, mib: 100}),
		// A DaemonSet that is gone, whose name has no vowels.
		run{id: "shop/web-https-x7k2p/main", from: 2 * day, until: day, cores: 3, mib: 3000},

		using(0.2, 200, steady("shop/doubled")),
		with(`job="cadvisor",cluster="prod"`, using(0.2, 200, steady("shop/doubled"))),
		with(`job="kubelet",cluster="test"`, using(3, 3000, steady("shop/doubled"))),
		run{id: podOf("shop/doubled", hash, "bbbbb") + "/", from: day, cores: 0.2, mib: 200},
		run{id: podOf("shop/doubled", hash, "bbbbb") + "/POD", from: day, cores: 0.9, mib: 900},

		with(prod+cgroup(3, 3), run{id: steady("shop/restarted").id, from: 2 * day, until: day - 5*time.Minute, cores: 0.1, mib: 100}),
		with(prod+cgroup(3, 4), run{id: steady("shop/restarted").id, from: day, cores: 0.1, mib: 100}),
		run{id: steady("shop/reset").id, from: 2 * day, until: day + scrape, cores: 0.1, mib: 100},
		run{id: steady("shop/reset").id, from: day, cores: 0.1, mib: 100},

		steady("shop/loaded"), run{id: podOf("shop/loaded", hash, "bbbbb") + "/", from: 2 * day, cores: 0.1, mib: 500},
		run{id: podOf("shop/loaded", hash, "bbbbb") + "/load", from: 2 * day, until: 2*day - scrape, cores: 1, mib: 400},
		run{id: steady("shop/pinned").id, from: 2 * day, cores: 0.1, mib: 100, vary: burst},

		run{id: steady("shop/spiky").id, from: 2 * day, cores: 0.1, mib: 100, vary: spikes},

		steady("shop/meshed"),
		run{id: podOf("shop/meshed", hash, "ccccc") + "/main", from: 2 * day, cores: 0.3, mib: 200},
		run{id: podOf("shop/meshed", hash, "ddddd") + "/main", from: 2 * day, cores: 0.2, mib: 400},
		run{id: podOf("shop/meshed", hash, "bbbbb") + "/logs", from: 2 * day, cores: 0.02, mib: 40},
		run{id: podOf("shop/meshed", hash, "bbbbb") + "/tunnel", from: 2 * day, cores: 0.06, mib: 80},

		run{id: "shop/" + longName + "-" + oldHash[:7] + "x7k2p/main", from: 2 * day, cores: 0.1, mib: 100},

		steady("risky/killed"), steady("risky/killed-at-limit"), steady("risky/killed-before"),
		steady("risky/child-killed"), steady("risky/scaled"), using(0.1, 60000, steady("risky/huge")),
		run{id: podOf("risky/young", hash, "bbbbb") + "/main", from: 23 * time.Hour, cores: 0.1, mib: 100},
		run{id: podOf("risky/young", hash, "ccccc") + "/main", from: 23 * time.Hour, cores: 0.1, mib: 100},
		using(4, 100, steady("capped/greedy")),
		run{id: "seldom/agent-x7k2p/main", from: 2 * day, cores: 0.1, mib: 100, every: 5 * time.Minute},
	)
	for night := range 5 {
		ended := time.Duration(night)*day + time.Hour
		id := fmt.Sprintf("jobs/nightly-%d-bbbbb/main", 29935440-1440*night)
		b.add(run{id: id, from: ended + 3*time.Minute, until: ended, cores: 2, mib: 400, every: 30 * time.Second})
		id = strings.Replace(id, "nightly", "failing", 1)
		b.add(run{id: id, from: ended + 3*time.Minute, until: ended, cores: 0.1, mib: 100, every: 30 * time.Second})
	}
	b.sample("kube_pod_container_status_last_terminated_reason", podOf("risky/killed-before", oldHash, "x7k2p")+"/main",
		`job="kube-state-metrics",cluster="prod",reason="OOMKilled"`, 1, 3*day)
	b.sample("kube_pod_container_status_last_terminated_reason", steady("risky/scaled").id,
		`job="kube-state-metrics",cluster="prod",reason="Error"`, 1, day)
	b.sample("container_oom_events_total", steady("risky/child-killed").id, `job="kubelet",cluster="prod"`, 1, day)
	b.sample("container_oom_events_total", steady("risky/scaled").id, `job="kubelet",cluster="prod"`, 0, day)
}

func spikes(ago time.Duration, cores, mib float64) (float64, float64) {
	switch {
	case ago == 30*time.Hour+2*time.Minute:
		mib = 700
	case ago >= 10*time.Hour && ago < 11*time.Hour:
		cores = 3
	case ago%day < 4*time.Hour:
		cores = 0.6
	}
	return cores, mib
}

// trapCluster has the workloads, and their pods as controllers and a webhook would have made them.
type trapCluster struct {
	objects []kube.Object
	pods    []*corev1.Pod
}

func container(name string) corev1.Container { return fixture.Container(name, "cpu=1 memory=1Gi", "") }

func metaOf(id string) metav1.ObjectMeta {
	namespace, name, _ := strings.Cut(id, "/")
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func templateOf(id string, spec corev1.PodSpec) (*metav1.LabelSelector, corev1.PodTemplateSpec) {
	labels := map[string]string{"app": metaOf(id).Name}
	return &metav1.LabelSelector{MatchLabels: labels},
		corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec}
}

func plainSpec() corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{container("main")}}
}

func (c *trapCluster) addPod(id, kind, owner string, spec corev1.PodSpec) *corev1.Pod {
	pod := fixture.OwnedBy(kind, owner, fixture.Pod(id, "", "", ""))
	pod.Spec, pod.Status.Phase = *spec.DeepCopy(), corev1.PodRunning
	pod.Spec.NodeName = "node-1"
	c.pods = append(c.pods, pod)
	return pod
}

func (c *trapCluster) addDeployment(id string, spec corev1.PodSpec, randoms ...string) (pods []*corev1.Pod) {
	deployment := &appsv1.Deployment{ObjectMeta: metaOf(id)}
	deployment.Spec.Selector, deployment.Spec.Template = templateOf(id, spec)
	kube.KindOf[*appsv1.Deployment]().Stamp(deployment)
	c.objects = append(c.objects, deployment)
	for _, random := range append([]string{"bbbbb"}, randoms...) {
		prefix := deployment.Name + "-" + hash + "-"
		name := prefix[:min(len(prefix), 58)] + random
		pod := c.addPod(deployment.Namespace+"/"+name, "ReplicaSet", deployment.Name+"-"+hash, spec)
		pod.Labels = map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: hash}
		pods = append(pods, pod)
	}
	return pods
}

func oomKilled() corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137}}
}

func markKilled(pod *corev1.Pod) {
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", LastTerminationState: oomKilled()}}
}

func newTrapCluster() *trapCluster {
	c := &trapCluster{}
	for _, id := range []string{
		"shop/web", "shop/doubled", "shop/restarted", "shop/reset", "shop/spiky", "shop/" + longName, "risky/killed-before",
		"risky/child-killed", "risky/unseen", "risky/scaled", "risky/huge", "capped/greedy",
	} {
		c.addDeployment(id, plainSpec())
	}
	c.addDeployment("risky/young", plainSpec(), "ccccc")
	markKilled(c.addDeployment("risky/killed", plainSpec())[0])
	limited := plainSpec()
	limited.Containers[0].Resources.Limits = fixture.Resources("memory=1200Mi")
	markKilled(c.addDeployment("risky/killed-at-limit", limited)[0])
	c.addDeployment("shop/web-api", limited)

	loaded := plainSpec()
	loaded.InitContainers = []corev1.Container{fixture.Container("load", "", "")}
	inMemory := &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}
	loaded.Volumes = []corev1.Volume{{Name: "files", VolumeSource: corev1.VolumeSource{EmptyDir: inMemory}}}
	c.addDeployment("shop/loaded", loaded)
	c.addDeployment("shop/pinned", corev1.PodSpec{
		Containers: []corev1.Container{fixture.Container("main", "cpu=4 memory=1Gi", "cpu=4 memory=1Gi")},
	})

	meshed := plainSpec()
	meshed.InitContainers = []corev1.Container{container("migrate"), fixture.Sidecar("logs", "cpu=1 memory=1Gi", "")}
	for _, pod := range c.addDeployment("shop/meshed", meshed, "ccccc", "ddddd") {
		pod.Spec.Containers = append(pod.Spec.Containers, container("tunnel"))
	}
	c.addOtherKinds()
	return c
}

func (c *trapCluster) addOtherKinds() {
	set := &appsv1.StatefulSet{ObjectMeta: metaOf("shop/web-1")}
	set.APIVersion, set.Kind = "apps/v1", "StatefulSet"
	set.Spec.Selector, set.Spec.Template = templateOf("shop/web-1", plainSpec())
	c.addPod("shop/web-1-0", "StatefulSet", "web-1", plainSpec())

	agent := &appsv1.DaemonSet{ObjectMeta: metaOf("seldom/agent")}
	agent.APIVersion, agent.Kind = "apps/v1", "DaemonSet"
	agent.Spec.Selector, agent.Spec.Template = templateOf("seldom/agent", plainSpec())
	c.addPod("seldom/agent-x7k2p", "DaemonSet", "agent", plainSpec())

	nightly := &batchv1.CronJob{ObjectMeta: metaOf("jobs/nightly"), Spec: batchv1.CronJobSpec{Schedule: "@daily"}}
	nightly.APIVersion, nightly.Kind = "batch/v1", "CronJob"
	once := plainSpec()
	once.RestartPolicy = corev1.RestartPolicyNever
	nightly.Spec.JobTemplate.Spec.Template.Spec = once
	c.addPod("jobs/nightly-29935440-bbbbb", "Job", "nightly-29935440", once).Status.Phase = corev1.PodSucceeded

	failing := nightly.DeepCopy()
	failing.Name = "failing"
	limited := failing.Spec.JobTemplate.Spec.Template.Spec
	limited.Containers[0].Resources.Limits = fixture.Resources("memory=1200Mi")
	failed := c.addPod("jobs/failing-29935440-bbbbb", "Job", "failing-29935440", limited)
	failed.Status.Phase = corev1.PodFailed
	failed.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", State: oomKilled()}}

	scaler := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metaOf("risky/scaled")}
	kube.HorizontalPodAutoscaler.Stamp(scaler)
	scaler.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{
		APIVersion: "apps/v1", Kind: "Deployment", Name: "scaled",
	}
	scaler.Spec.MaxReplicas = 10

	quota := &corev1.ResourceQuota{ObjectMeta: metaOf("capped/cores")}
	kube.ResourceQuota.Stamp(quota)
	quota.Spec.Hard = fixture.Resources("requests.cpu=3")
	c.objects = append(c.objects, set, agent, nightly, failing, scaler, quota)
}
