//go:build e2e

package exporter

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const sandboxOverhead = "cpu=130m memory=70Mi"

// randomCluster makes and changes seeded nodes and pods, in every shape that kubectl counts rightly.
type randomCluster struct {
	*rand.Rand
	*testenv.ControlPlane
	nodeCount, made int
	// pods holds those that the test may still change.
	pods map[string]*corev1.Pod
}

func newRandomCluster(t *testing.T, plane *testenv.ControlPlane, seed uint64, nodes int) *randomCluster {
	plane.Apply(t, `{"apiVersion":"node.k8s.io/v1","kind":"RuntimeClass","metadata":{"name":"sandbox"},"handler":"sandbox","overhead":{"podFixed":{"cpu":"130m","memory":"70Mi"}}}`)
	return &randomCluster{Rand: rand.New(rand.NewPCG(seed, 0)), ControlPlane: plane, nodeCount: nodes, pods: map[string]*corev1.Pod{}}
}

// startSmallCluster starts a control plane with 4 nodes and 40 pods.
func startSmallCluster(t *testing.T, seed uint64) *randomCluster {
	c := newRandomCluster(t, testenv.StartControlPlane(t), seed, 4)
	for i := range c.nodeCount {
		c.CreateNodes(t, c.node(i))
	}
	c.addPods(t, 40)
	return c
}

func (c *randomCluster) oneIn(n int) bool { return c.IntN(n) == 0 }

func nodeName(i int) string { return fmt.Sprintf("node-%02d", i) }

func (c *randomCluster) node(i int) *corev1.Node {
	cores, memoryKi := 2<<c.IntN(5), 4<<20+c.IntN(120<<20)
	node := fixture.Node(nodeName(i), fmt.Sprint("cloud.google.com/gke-nodepool=pool-", c.IntN(4)),
		fmt.Sprintf("cpu=%d memory=%dKi ephemeral-storage=98868448Ki pods=110 hugepages-2Mi=%dMi nvidia.com/gpu=%d", cores, memoryKi, 512*c.IntN(3), 4*c.IntN(3)),
		fmt.Sprintf("cpu=%dm memory=%dKi ephemeral-storage=47093746742", 1000*cores-c.IntN(400), memoryKi-c.IntN(2<<20)))
	node.Spec.Unschedulable = c.oneIn(10)
	return node
}

func (c *randomCluster) container(name string) corev1.Container {
	cpu, memory := 1+c.IntN(900), 1+c.IntN(3000)
	requests := fmt.Sprintf("cpu=%dm memory=%d%s", cpu, memory, []string{"Mi", "M", "Ki", "e3"}[c.IntN(4)])
	limits := fmt.Sprintf("cpu=%dm memory=%dMi", cpu+c.IntN(2000), memory+c.IntN(3000))
	switch c.IntN(12) {
	case 0:
		requests, limits = "", ""
	case 1:
		requests = ""
	case 2, 3:
		limits = ""
	case 4:
		limits += " nvidia.com/gpu=1"
	case 5:
		limits += " hugepages-2Mi=64Mi"
	case 6:
		requests, limits = requests+" ephemeral-storage=1Gi", limits+" ephemeral-storage=2G"
	}
	return fixture.Container(name, requests, limits)
}

func (c *randomCluster) pod(id string) *corev1.Pod {
	pod := fixture.Pod(id, nodeName(c.IntN(c.nodeCount)), "", "")
	pod.Spec.Containers[0] = c.container("main")
	for i := range c.IntN(3) {
		pod.Spec.Containers = append(pod.Spec.Containers, c.container(fmt.Sprint("app-", i)))
	}
	for i := range c.IntN(4) {
		init := c.container(fmt.Sprint("init-", i))
		if c.oneIn(2) {
			init.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, init)
	}
	if c.oneIn(6) {
		pod.Spec.RuntimeClassName, pod.Spec.Overhead = new("sandbox"), fixture.Resources(sandboxOverhead)
	}
	switch c.IntN(25) {
	case 0:
		pod.Status.Phase = corev1.PodSucceeded
	case 1:
		pod.Status.Phase = corev1.PodFailed
	case 2:
		pod.Status.Phase = corev1.PodPending
	case 3:
		pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "static"}
	case 4, 5:
		fixture.OwnedBy("DaemonSet", "agent", pod)
	case 6:
		pod.Spec.NodeName, pod.Status.Phase = "", corev1.PodPending
		fixture.Unschedulable("no room", pod)
	}
	return pod
}

func (c *randomCluster) addPods(t *testing.T, count int) []*corev1.Pod {
	pods := make([]*corev1.Pod, count)
	for i := range pods {
		c.made++
		id := fmt.Sprintf("team-%d/pod-%d", c.IntN(5), c.made)
		pods[i] = c.pod(id)
		c.pods[id] = pods[i]
	}
	c.CreatePods(t, pods...)
	return pods
}

// take picks a pod, which will not be picked again.
func (c *randomCluster) take() *corev1.Pod {
	id := slices.Sorted(maps.Keys(c.pods))[c.IntN(len(c.pods))]
	defer delete(c.pods, id)
	return c.pods[id]
}

// terminate starts a pod's graceful deletion, which no kubelet will finish.
func (c *randomCluster) terminate(t *testing.T) {
	pod := c.take()
	testenv.Must(t, c.Client.CoreV1().Pods(pod.Namespace).Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))
}

func (c *randomCluster) patchPod(t *testing.T, pod *corev1.Pod, subresource, patch string) {
	t.Helper()
	_, err := c.Client.CoreV1().Pods(pod.Namespace).Patch(t.Context(), pod.Name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, subresource)
	testenv.Must(t, err)
}

// resize creates a pod, and takes it part or all of the way through an in-place resize.
func (c *randomCluster) resize(t *testing.T) {
	c.made++
	pod := fixture.Pod(fmt.Sprint("team-0/resized-", c.made), nodeName(c.IntN(c.nodeCount)), "cpu=500m", "")
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{runningWith("main", "cpu=500m", "")}
	c.CreatePods(t, pod)
	size := fmt.Sprintf(`{"requests":{"cpu":"%dm"}}`, 1+c.IntN(1000))
	c.patchPod(t, pod, "resize", `{"spec":{"containers":[{"name":"main","resources":`+size+`}]}}`)
	if c.oneIn(2) {
		c.patchPod(t, pod, "status", `{"status":{"containerStatuses":[{"name":"main","state":{"running":{}},"resources":`+size+`}]}}`)
	}
}

func runningWith(name, requests, limits string) corev1.ContainerStatus {
	return corev1.ContainerStatus{
		Name: name, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
		AllocatedResources: fixture.Resources(requests), Resources: new(fixture.Container(name, requests, limits).Resources),
	}
}

// churn makes random changes of every kind.
func (c *randomCluster) churn(t *testing.T, changes int) {
	t.Helper()
	nodes := c.Client.CoreV1().Nodes()
	for range changes {
		switch node := c.IntN(c.nodeCount); c.IntN(12) {
		case 0, 1:
			pod := c.take()
			c.DeletePod(t, pod.Namespace, pod.Name)
		case 2:
			pod := c.take()
			c.DeletePod(t, pod.Namespace, pod.Name)
			c.CreatePods(t, c.pod(pod.Namespace+"/"+pod.Name))
		case 3:
			c.terminate(t)
		case 4:
			c.patchPod(t, c.take(), "status", `{"status":{"phase":"Failed"}}`)
		case 5:
			c.resize(t)
		case 6:
			testenv.Must(t, nodes.Delete(t.Context(), nodeName(node), metav1.DeleteOptions{}))
			c.CreateNodes(t, c.node(node))
		case 7:
			patch := fmt.Sprintf(`{"metadata":{"labels":{"cloud.google.com/gke-nodepool":"pool-%d"}},"spec":{"unschedulable":%t}}`, c.IntN(5), c.oneIn(3))
			_, err := nodes.Patch(t.Context(), nodeName(node), types.MergePatchType, []byte(patch), metav1.PatchOptions{})
			testenv.Must(t, err)
		default:
			c.addPods(t, 2)
		}
	}
}

// deleteRunningPods deletes pods that hold something, so that a missed delete shows.
func (c *randomCluster) deleteRunningPods(t *testing.T, count int) {
	t.Helper()
	for count > 0 {
		if pod := c.take(); pod.Status.Phase == corev1.PodRunning {
			c.DeletePod(t, pod.Namespace, pod.Name)
			count--
		}
	}
}
