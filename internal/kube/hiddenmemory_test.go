package kube_test

import (
	"math"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestHowMuchMemoryAPodMayHide(t *testing.T) {
	with := func(volume, sizeLimit string, change func(*corev1.Pod)) *corev1.Pod {
		pod := fixture.WithMemoryVolume(volume, sizeLimit, fixture.Pod("x/p", "n", "", "memory=100Mi"))
		if change != nil {
			change(pod)
		}
		return pod
	}
	for name, c := range map[string]struct {
		pod  *corev1.Pod
		want int64
	}{
		"an init container with no limit": {with("data", "", nil), math.MaxInt64},
		"a size limit":                    {with("data", "64Mi", nil), 64 * mi},
		"a limit on every container": {with("data", "", func(pod *corev1.Pod) {
			pod.Spec.InitContainers[0].Resources.Limits = fixture.Resources("memory=200Mi")
		}), 200 * mi},
		"a DaemonSet's pod": {fixture.OwnedBy("DaemonSet", "agent", with("data", "64Mi", nil)), 64 * mi},
		"Istio's volume":    {with("istio-envoy", "", nil), 0},
		"a volume on disk":  {with("data", "", func(pod *corev1.Pod) { pod.Spec.Volumes[0].EmptyDir.Medium = "" }), 0},
		"writers that all still run": {with("data", "", func(pod *corev1.Pod) {
			pod.Spec.InitContainers[0] = fixture.Sidecar("proxy", "", "")
		}), 0},
		"a writer that restarted": {with("data", "", func(pod *corev1.Pod) {
			ended := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}
			pod.Spec.InitContainers = nil
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", LastTerminationState: ended}}
		}), 100 * mi},
	} {
		for form, pod := range map[string]*corev1.Pod{"whole": c.pod, "trimmed": kube.Pod.Trim(c.pod).(*corev1.Pod)} {
			if got := kube.FactsOf(pod).HiddenMemory; got != c.want {
				t.Errorf("%s, %s: got %d, want %d", name, form, got, c.want)
			}
		}
	}
}
