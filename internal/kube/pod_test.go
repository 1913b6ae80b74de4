package kube_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const (
	mi = 1 << 20
	gi = 1 << 30
)

func requirements(requests, limits string) *corev1.ResourceRequirements {
	return &corev1.ResourceRequirements{Requests: fixture.Resources(requests), Limits: fixture.Resources(limits)}
}

func actuated(name, requests, limits string) corev1.ContainerStatus {
	return corev1.ContainerStatus{
		Name:               name,
		AllocatedResources: fixture.Resources(requests),
		Resources:          requirements(requests, limits),
	}
}

// Every expected value is worked by hand from the scheduler's rules.
func TestAPodCountsAsTheSchedulerCountsIt(t *testing.T) {
	cpu := func(requested, limit int64) kube.Requirements {
		return kube.Requirements{{Resource: amount.CPU, Requested: requested, Limit: limit}}
	}
	cases := map[string]struct {
		requests, limits string
		shape            func(*corev1.Pod)
		want             kube.Requirements
	}{
		"containers add up, and a missing limit adds nothing": {"cpu=200m", "cpu=300m", func(p *corev1.Pod) {
			p.Spec.Containers = append(p.Spec.Containers, fixture.Container("b", "cpu=150m", ""))
		}, cpu(350, 300)},
		"an init container counts with the sidecars before it, then overhead": {"cpu=200m", "", func(p *corev1.Pod) {
			p.Spec.InitContainers = []corev1.Container{
				fixture.Container("a", "cpu=500m", ""),
				fixture.Sidecar("b", "cpu=100m", ""),
				fixture.Container("c", "cpu=450m", ""),
			}
			p.Spec.Overhead = fixture.Resources("cpu=50m")
		}, cpu(600, 0)},
		"overhead joins a limit that is set": {
			"cpu=100m",
			"cpu=200m",
			func(p *corev1.Pod) { p.Spec.Overhead = fixture.Resources("cpu=50m") },
			cpu(150, 250),
		},
		"pod-level resources replace the containers'": {
			"cpu=100m",
			"",
			func(p *corev1.Pod) { p.Spec.Resources = requirements("cpu=1", "cpu=2") },
			cpu(1000, 2000),
		},
		"overhead counts once when pod-level status includes it": {"", "", func(p *corev1.Pod) {
			p.Spec.Resources, p.Spec.Overhead = requirements(
				"memory=1.5Gi",
				"memory=2Gi",
			), fixture.Resources(
				"memory=512Mi",
			)
			p.Status.Resources, p.Status.AllocatedResources = requirements(
				"memory=2Gi",
				"memory=2560Mi",
			), fixture.Resources(
				"memory=2Gi",
			)
		}, kube.Requirements{{Resource: amount.Memory, Requested: 2 * gi, Limit: 2560 * mi}}},
		"a shrink counts the old size until it is done": {"cpu=1", "cpu=1", func(p *corev1.Pod) {
			p.Status.ContainerStatuses = []corev1.ContainerStatus{actuated("main", "cpu=2", "cpu=3")}
		}, cpu(2000, 3000)},
		"a deferred growth counts the new size": {"cpu=4", "", func(p *corev1.Pod) {
			p.Status.ContainerStatuses = []corev1.ContainerStatus{actuated("main", "cpu=2", "")}
			p.Status.Conditions = []corev1.PodCondition{
				{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonDeferred},
			}
		}, cpu(4000, 0)},
		"an infeasible growth counts the old size": {"cpu=400", "", func(p *corev1.Pod) {
			p.Status.ContainerStatuses = []corev1.ContainerStatus{actuated("main", "cpu=2", "")}
			p.Status.Conditions = []corev1.PodCondition{
				{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible},
			}
		}, cpu(2000, 0)},
		"two containers that swap sizes count the larger total": {"cpu=1", "", func(p *corev1.Pod) {
			p.Spec.Containers = append(p.Spec.Containers, fixture.Container("b", "cpu=2", ""))
			p.Status.ContainerStatuses = []corev1.ContainerStatus{
				actuated("main", "cpu=2", ""),
				actuated("b", "cpu=1", ""),
			}
		}, cpu(3000, 0)},
		"fractions round up": {
			"cpu=100u memory=0.1Gi",
			"memory=100m",
			nil,
			kube.Requirements{
				{Resource: amount.CPU, Requested: 1, Limit: 0},
				{Resource: amount.Memory, Requested: 107374183, Limit: 1},
			},
		},
		"an exponent is a number": {
			"memory=1e3",
			"",
			nil,
			kube.Requirements{{Resource: amount.Memory, Requested: 1000, Limit: 0}},
		},
		"huge amounts stop at the largest integer": {"cpu=8Ei memory=8Ei", "", func(p *corev1.Pod) {
			p.Spec.Containers = append(p.Spec.Containers, fixture.Container("b", "memory=8Ei", ""))
		}, kube.Requirements{
			{Resource: amount.CPU, Requested: math.MaxInt64},
			{Resource: amount.Memory, Requested: math.MaxInt64},
		}},
		"devices and huge pages count too": {
			"nvidia.com/gpu=2 hugepages-2Mi=4Mi",
			"nvidia.com/gpu=2",
			nil,
			kube.Requirements{
				{Resource: "hugepages-2Mi", Requested: 4 * mi, Limit: 0},
				{Resource: "nvidia.com/gpu", Requested: 2, Limit: 2},
			},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			pod := fixture.Pod("ns/pod", "node", c.requests, c.limits)
			if c.shape != nil {
				c.shape(pod)
			}
			// Twice, for Kubernetes' helpers can add into the pod that they are given.
			for range 2 {
				if diff := cmp.Diff(c.want, kube.FactsOf(pod).Requirements); diff != "" {
					t.Fatal(diff)
				}
			}
		})
	}
}

func TestAPodIsUnlimitedIfAnythingThatKeepsRunningIs(t *testing.T) {
	for name, c := range map[string]struct {
		init corev1.Container
		pod  *corev1.ResourceRequirements
		want bool
	}{
		"an init container without a limit": {init: fixture.Container("a", "", "")},
		"a sidecar without a limit":         {init: fixture.Sidecar("a", "", ""), want: true},
		"the same under a pod-level limit":  {init: fixture.Sidecar("a", "", ""), pod: requirements("", "cpu=1")},
	} {
		pod := fixture.Pod("ns/pod", "node", "", "cpu=1")
		pod.Spec.InitContainers, pod.Spec.Resources = []corev1.Container{c.init}, c.pod
		if got := kube.FactsOf(pod); got.UnlimitedCPU != c.want || !got.UnlimitedMemory {
			t.Errorf(
				"%s: unlimited cpu %v and memory %v, want %v and true",
				name,
				got.UnlimitedCPU,
				got.UnlimitedMemory,
				c.want,
			)
		}
	}
}
