//go:build bench

package bench

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// spreadWorkloads has twenty Deployments, each spread over zones and with one pod to a node.
func spreadWorkloads(pods int) []fit.Workload {
	const deployments = 20
	return first(deployments, func(i int) fit.Workload {
		name := fmt.Sprint("spread-", i)
		pod := fixture.Pod("team-0/"+name, "", "cpu=10m memory=16Mi", "")
		pod.Labels, pod.Status = map[string]string{"app": name}, corev1.PodStatus{}
		itself := &metav1.LabelSelector{MatchLabels: pod.Labels}
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			TopologyKey: corev1.LabelTopologyZone, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: itself,
		}}
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{TopologyKey: corev1.LabelHostname, LabelSelector: itself},
			},
		}}
		return fit.Workload{Kind: "Deployment", Name: name, Pod: pod, Replicas: int64(pods / deployments)}
	})
}

// timePlacing is the median of five runs of the whole of fit's analysis, garbage collection included.
func timePlacing(b *testing.B, g generator, pods int) (cpuSeconds, seconds float64) {
	objects := first(g.nodes, func(i int) kube.Object { return g.node(i) })
	view := statetest.Dump(b, append(objects, first(g.pods(), func(i int) kube.Object { return g.pod(i) })...)...)
	var cpu, wall []float64
	for range 5 {
		runtime.GC()
		before, began := ownCPU(b), time.Now()
		answer, err := fit.Ask(b.Context(), view, &fit.Question{Workloads: spreadWorkloads(pods)})
		cpu, wall = append(cpu, (ownCPU(b)-before).Seconds()), append(wall, time.Since(began).Seconds())
		testenv.Must(b, err)
		if answer.Verdict != finding.Enough || answer.Fits != int64(pods) {
			b.Fatalf("%s: %d of %d were placed", answer.Verdict, answer.Fits, pods)
		}
	}
	return median(cpu), median(wall)
}

func ownCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	testenv.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkPlacingBesideReading(b *testing.B) {
	large := newGenerator(5000, podsPerNode)
	tenth, _ := timePlacing(b, newGenerator(500, podsPerNode), 1000)
	placing, _ := timePlacing(b, large, 10_000)

	dump, _ := (&cluster{generator: large}).writeDump(b)
	reading, _ := reportFrom(b, buildFirstRelease(b), dump)

	const format = "\nCPU to place 10,000 pods on 5,000 nodes: %.3f s, and a tenth of both: %.3f s. To read them: %.1f s\n"
	fmt.Printf(format, placing, tenth, reading)
	judge(b, "placing over reading", placing/reading, 1)
	// Sorting and the processor's caches add a little to ten. A square would give a hundred.
	judge(b, "ten times the nodes and pods: CPU to place", placing/tenth, 15)
}

func BenchmarkPlacingBesideTheScheduler(b *testing.B) {
	const pods = 2000
	g := newGenerator(1000, 3)
	_, placing := timePlacing(b, g, pods)

	plane := testenv.StartControlPlane(b)
	plane.CreateNodes(b, first(g.nodes, g.node)...)
	plane.CreatePods(b, first(g.pods(), g.pod)...)
	workloads := spreadWorkloads(pods)
	plane.CreatePods(b, first(pods, func(i int) *corev1.Pod {
		pod := workloads[i*len(workloads)/pods].Pod.DeepCopy()
		pod.Name = fmt.Sprint(pod.Name, "-", i)
		return pod
	})...)
	waiting, err := plane.Client.CoreV1().Pods("team-0").Watch(b.Context(), metav1.ListOptions{
		FieldSelector: "spec.nodeName=",
	})
	testenv.Must(b, err)
	defer waiting.Stop()
	plane.StartScheduler(b, "--kube-api-qps=5000", "--kube-api-burst=5000")

	// A pod that is bound leaves the watch. The clock starts with the first, so the scheduler's start is not counted.
	var bound []time.Time
	for event := range waiting.ResultChan() {
		if event.Type == watch.Deleted {
			bound = append(bound, time.Now())
		}
		if len(bound) == pods {
			break
		}
	}
	if len(bound) < pods {
		b.Fatalf("the watch ended after %d pods", len(bound))
	}
	ours, theirs := pods/placing, (pods-1)/bound[pods-1].Sub(bound[0]).Seconds()
	fmt.Printf("\nPods a second on 1,000 nodes: we place %.0f, and kube-scheduler binds %.0f\n", ours, theirs)
	judge(b, "the scheduler's rate over ours", theirs/ours, 1.0/50)
}
