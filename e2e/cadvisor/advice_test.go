//go:build e2e && linux

// Package cadvisor tries rightsize on what a real kubelet's cAdvisor records of an OOM kill and of a memory-backed
// emptyDir. It takes minutes, so it runs only with -node: make e2e-cadvisor.
package cadvisor

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/realnode"
	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

var onNode = flag.Bool("node", false, "Start the virtual machine.")

func TestMain(m *testing.M) {
	flag.Parse()
	if *onNode {
		realnode.Main(m)
	}
	os.Exit(m.Run())
}

const mebibyte = 1 << 20

// deployment has one container, app, with these fields. podSpec adds to the pod's.
func deployment(name, container, podSpec string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {
    hostNetwork: true, automountServiceAccountToken: false, terminationGracePeriodSeconds: 1,
    containers: [{name: app, image: %q, %s}], %s}}}}
`, name, realnode.Busybox, container, podSpec)
}

const mounted = "volumeMounts: [{name: files, mountPath: /files}]"

var workloads = "" +
	// It idles until it is told to ask for 200Mi at once, as a large request would.
	deployment("killed", mounted+`, resources: {requests: {cpu: 100m, memory: 100Mi}, limits: {memory: 100Mi}},
      command: [sh, -c, 'until rm /files/go 2>/dev/null; do sleep 3; done; exec dd if=/dev/zero of=/dev/null bs=200M count=1']`,
		"volumes: [{name: files, emptyDir: {}}]") +
	// Its init container leaves 400Mi in memory, which no running container shows.
	deployment("loaded", mounted+", resources: {requests: {cpu: 100m, memory: 900Mi}}",
		`volumes: [{name: files, emptyDir: {medium: Memory}}], initContainers: [{name: load, image: "`+realnode.Busybox+`",
      command: [fallocate, -l, 400M, /files/model], `+mounted+`}]`) +
	// It holds 50Mi.
	deployment("control", `resources: {requests: {cpu: 100m, memory: 150Mi}},
      command: [sh, -c, 'dd if=/dev/zero bs=50M count=1 iflag=fullblock | sleep 1000d']`, "")

// waitForPod waits until a running pod of the Deployment is as wanted.
func waitForPod(t *testing.T, n *realnode.Node, app string, isWanted func(corev1.Pod) bool) (name string) {
	t.Helper()
	testenv.Eventually(t, realnode.Patience, func() error {
		for _, pod := range n.Pods(t) {
			runs := pod.Status.Phase == corev1.PodRunning && pod.Status.ContainerStatuses[0].State.Running != nil
			if pod.Labels["app"] == app && runs && isWanted(pod) {
				name = pod.Name
				return nil
			}
		}
		return fmt.Errorf("no such pod of %s runs", app)
	})
	return name
}

func TestAdviceOnARealNodesHistory(t *testing.T) {
	if !*onNode {
		t.Skip("run make e2e-cadvisor")
	}
	exporter := testenv.Build(t, "capacity-exporter")
	n := realnode.Start(t, "")
	n.RunPods(t, workloads)
	pods := map[string]string{}
	for _, app := range []string{"killed", "loaded", "control"} {
		pods[app] = waitForPod(t, n, app, func(corev1.Pod) bool { return true })
	}
	r := startRecording(t, n)
	for _, pod := range pods {
		r.waitForStarts(t, pod, 1)
	}
	r.markSteady(t)

	n.Exec(t, pods["killed"], "touch /files/go")
	waitForPod(t, n, "killed", func(pod corev1.Pod) bool {
		last := pod.Status.ContainerStatuses[0].LastTerminationState.Terminated
		return last != nil && last.ExitCode == 137
	})
	r.waitForStarts(t, pods["killed"], 2)
	// With the pod goes the cluster's only record of the kill.
	n.Kubectl(t, "delete", "pod", pods["killed"])
	r.waitForStarts(t, waitForPod(t, n, "killed", func(pod corev1.Pod) bool { return pod.Name != pods["killed"] }), 1)

	url := testenv.StartPrometheus(t, "{}", r.backfillADay(t)).URL
	output := testenv.Run(t, "", exporter, "rightsize", "--kubeconfig", n.Kubeconfig, "--prometheus.url", url, "-o", "json")
	var answer struct {
		Workloads []struct {
			Name       string
			Containers []struct {
				Memory struct {
					Recommended float64
					Reason      string
				}
			}
		}
	}
	testenv.Must(t, json.Unmarshal([]byte(output.OK(t)), &answer))
	// What each holds, and 15%. The upper bounds leave a few Mi for the processes and the kernel's own memory.
	want := map[string][2]float64{"killed": {100, 116}, "loaded": {460, 480}, "control": {57.5, 70}}
	for _, workload := range answer.Workloads {
		memory, bounds := workload.Containers[0].Memory, want[workload.Name]
		got := memory.Recommended / mebibyte
		t.Logf("%s: %gMi, %s", workload.Name, got, memory.Reason)
		if got < bounds[0] || got > bounds[1] {
			t.Errorf("%s should get from %g to %gMi", workload.Name, bounds[0], bounds[1])
		}
		delete(want, workload.Name)
	}
	if len(want) > 0 {
		t.Errorf("no advice for %v", want)
	}
}
