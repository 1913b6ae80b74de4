//go:build bench

package bench

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const (
	pools, podShapes  = 6, 199
	nodesPerNamespace = 10
	poolLabel         = "cloud.google.com/gke-nodepool"
	teamLabel         = "team"
)

// generator makes a cluster of any size. Its workloads have three to ten replicas, and names and labels of their own,
// but their resources are those of a few seeded shapes.
type generator struct {
	nodes, podsPerNode int
	// noneAlike makes each pod a workload.
	noneAlike  bool
	nodeShapes []*corev1.Node
	podShapes  []*corev1.Pod
}

func newGenerator(nodes, podsPerNode int) generator {
	g, random := generator{nodes: nodes, podsPerNode: podsPerNode}, rand.New(rand.NewPCG(1, 0))
	for pool := range pools {
		g.nodeShapes = append(g.nodeShapes, nodeShape(random, pool))
	}
	for i := range podShapes {
		g.podShapes = append(g.podShapes, podShape(random, fmt.Sprint("service-", i)))
	}
	return g
}

// recorded has the shapes as a real API server stores them, with defaults and managed fields.
func (g generator) recorded(b *testing.B, plane *testenv.ControlPlane) generator {
	plane.CreateNodes(b, g.nodeShapes...)
	plane.CreatePods(b, g.podShapes...)
	stored := generator{nodes: g.nodes, podsPerNode: g.podsPerNode, noneAlike: g.noneAlike}
	for _, shape := range g.nodeShapes {
		node, err := plane.Client.CoreV1().Nodes().Get(b.Context(), shape.Name, metav1.GetOptions{})
		testenv.Must(b, err)
		stored.nodeShapes = append(stored.nodeShapes, node)
	}
	for _, shape := range g.podShapes {
		pod, err := plane.Client.CoreV1().Pods(shape.Namespace).Get(b.Context(), shape.Name, metav1.GetOptions{})
		testenv.Must(b, err)
		stored.podShapes = append(stored.podShapes, pod)
	}
	return stored
}

func (g generator) pods() int { return g.nodes * g.podsPerNode }

func (g generator) namespaces() int { return max(g.nodes/nodesPerNamespace, 1) }

// objects yields the whole cluster, kind by kind. The nodes of one pool have devices.
func (g generator) objects(yield func(kube.Kind, []kube.Object) bool) {
	_ = yield(kube.Namespace, first(g.namespaces(), namespace)) &&
		yield(kube.KindOf[*resourcev1.ResourceSlice](), first(g.nodes/pools, deviceSlice)) &&
		yield(kube.Node, first(g.nodes, func(i int) kube.Object { return g.node(i) })) &&
		yield(kube.Pod, first(g.pods(), func(i int) kube.Object { return g.pod(i) }))
}

func namespace(i int) kube.Object {
	const namespacesPerTeam = 10
	labels := map[string]string{teamLabel: fmt.Sprint("department-", i/namespacesPerTeam)}
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("team-", i), UID: uid(i), Labels: labels}}
}

func deviceSlice(i int) kube.Object {
	node := nodeName(i * pools)
	return &resourcev1.ResourceSlice{
		ObjectMeta: metav1.ObjectMeta{Name: node + "-gpus", UID: uid(i)},
		Spec: resourcev1.ResourceSliceSpec{
			Driver: "gpu.example.com", NodeName: &node, Pool: resourcev1.ResourcePool{Name: node, ResourceSliceCount: 1},
			Devices: first(8, func(i int) resourcev1.Device {
				attributes := map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{
					"productName": {StringValue: new("Example 80GB")}, "index": {IntValue: new(int64(i))},
				}
				return resourcev1.Device{Name: fmt.Sprint("gpu-", i), Attributes: attributes}
			}),
		},
	}
}

func nodeName(i int) string { return fmt.Sprintf("gke-production-pool-%d-5f1c09ab-%05d", i%pools, i) }

func (g generator) node(i int) *corev1.Node {
	node := g.nodeShapes[i%pools].DeepCopy()
	node.Name, node.UID = nodeName(i), uid(i)
	node.Labels[corev1.LabelHostname] = node.Name
	node.Labels[corev1.LabelTopologyZone] = "europe-west1-" + []string{"b", "c", "d"}[i/pools%3]
	return node
}

func (g generator) workloadOf(pod int) int {
	const workloadsInARound, podsInARound = 8, 3 + 4 + 5 + 6 + 7 + 8 + 9 + 10
	if g.noneAlike {
		return pod
	}
	workload := pod / podsInARound * workloadsInARound
	for replicas, left := 3, pod%podsInARound; left >= replicas; replicas, left = replicas+1, left-replicas {
		workload++
	}
	return workload
}

func (g generator) shapeOf(pod int) int { return g.workloadOf(pod) % podShapes }

// pod is in its workload's namespace. Every namespace has pods in every pool.
func (g generator) pod(i int) *corev1.Pod {
	workload := g.workloadOf(i)
	random := rand.New(rand.NewPCG(2, uint64(workload)))
	pod := named(g.podShapes[g.shapeOf(i)], fmt.Sprint("service-", workload), fmt.Sprintf("%010x", random.Uint64()>>24))
	pod.Namespace = fmt.Sprint("team-", random.IntN(g.namespaces()))
	pod.Name, pod.UID, pod.Spec.NodeName = fmt.Sprintf("%s%06d", pod.GenerateName, i), uid(i), nodeName(i%g.nodes)
	return pod
}

// named is a shape as the pod of a workload, whose name its labels, owner and first container have.
func named(shape *corev1.Pod, workload, hash string) *corev1.Pod {
	pod := *shape
	pod.GenerateName, pod.Labels = workload+"-"+hash+"-", maps.Clone(shape.Labels)
	pod.Labels["app.kubernetes.io/name"], pod.Labels["pod-template-hash"] = workload, hash
	pod.OwnerReferences, pod.Spec.Containers = slices.Clone(shape.OwnerReferences), slices.Clone(shape.Spec.Containers)
	pod.Status.ContainerStatuses = slices.Clone(shape.Status.ContainerStatuses)
	pod.OwnerReferences[0].Name = workload + "-" + hash
	pod.Spec.Containers[0].Name, pod.Status.ContainerStatuses[0].Name = workload, workload
	return &pod
}

func uid(i int) types.UID { return types.UID(fmt.Sprintf("%08x-7d1e-4c55-9a3b-0f6e2d8c41b7", i)) }

func digest(random *rand.Rand) string {
	return fmt.Sprintf("%016x%016x%016x%016x", random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64())
}

func nodeShape(random *rand.Rand, pool int) *corev1.Node {
	node := fixture.Node(fmt.Sprint("shape-", pool), fmt.Sprintf(`%s=pool-%d kubernetes.io/os=linux kubernetes.io/arch=amd64
		beta.kubernetes.io/os=linux beta.kubernetes.io/arch=amd64 node.kubernetes.io/instance-type=n2-standard-16
		topology.kubernetes.io/region=europe-west1 topology.kubernetes.io/zone=europe-west1-b topology.gke.io/zone=europe-west1-b
		cloud.google.com/gke-boot-disk=pd-balanced cloud.google.com/gke-container-runtime=containerd cloud.google.com/gke-os-distribution=cos
		cloud.google.com/gke-max-pods-per-node=110 cloud.google.com/machine-family=n2 cloud.google.com/private-node=true`, poolLabel, pool),
		"cpu=16 memory=65851340Ki ephemeral-storage=98831908Ki hugepages-1Gi=0 hugepages-2Mi=0 pods=110",
		"cpu=15890m memory=60004300Ki ephemeral-storage=47060071478")
	node.Annotations = fixture.Pairs("node.alpha.kubernetes.io/ttl=30 volumes.kubernetes.io/controller-managed-attach-detach=true")
	node.Status.NodeInfo.KubeletVersion, node.Status.NodeInfo.MachineID = "v1.34.3-gke.1000", digest(random)[:32]
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeNetworkUnavailable} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNo" + string(pressure)})
	}
	for i := range 25 {
		image := fmt.Sprint("registry.example/team/service-", i)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{image + "@sha256:" + digest(random), image + ":1.2.3"}, SizeBytes: random.Int64N(1 << 30)})
	}
	return node
}

// podShape has 1.4 containers on average, and none that the peer's query would miscount.
func podShape(random *rand.Rand, name string) *corev1.Pod {
	pod, hash, started := fixture.Pod("default/"+name, "shape-0", "", ""), digest(random)[:10], metav1.NewTime(time.Unix(1_780_000_000, 0))
	pod.GenerateName = name + "-" + hash + "-"
	pod.Labels = fixture.Pairs(fmt.Sprintf("app.kubernetes.io/name=%s app.kubernetes.io/version=1.2.3 app.kubernetes.io/managed-by=Helm pod-template-hash=%s", name, hash))
	pod.Annotations = fixture.Pairs("prometheus.io/scrape=true checksum/config=" + digest(random))
	fixture.OwnedBy([]string{"ReplicaSet", "DaemonSet"}[random.IntN(10)/9], name+"-"+hash, pod)
	pod.Spec.Volumes = []corev1.Volume{
		{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}}},
		{Name: "credentials", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}}},
	}
	pod.Spec.Containers = nil
	for _, containerName := range []string{"main", "proxy"}[:1+random.IntN(10)/6] {
		container := containerShape(random, containerName, "registry.example/team/"+name+":1.2.3")
		pod.Spec.Containers = append(pod.Spec.Containers, container)
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, ImageID: "sha256:" + digest(random), ContainerID: "containerd://" + digest(random),
			Ready: true, Started: new(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}},
			AllocatedResources: container.Resources.Requests, Resources: &container.Resources,
		})
	}
	for _, condition := range []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled} {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: started})
	}
	pod.Status.StartTime, pod.Status.HostIP, pod.Status.PodIP = &started, "192.0.2.1", "192.0.2.2"
	return pod
}

func containerShape(random *rand.Rand, name, image string) corev1.Container {
	cpu, memory := 10*(1+random.IntN(50)), 64*(1+random.IntN(24))
	container := fixture.Container(name, fmt.Sprintf("cpu=%dm memory=%dMi", cpu, memory), fmt.Sprintf("cpu=%dm memory=%dMi", 2*cpu, memory))
	container.Image = image
	for i := range 3 + random.IntN(8) {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint(strings.ToUpper(name), "_SETTING_", i), Value: digest(random)[:24]})
	}
	container.VolumeMounts = []corev1.VolumeMount{{Name: "config", MountPath: "/etc/config"}, {Name: "credentials", MountPath: "/etc/credentials", ReadOnly: true}}
	probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(8080)}}}
	container.LivenessProbe, container.ReadinessProbe = probe, probe
	return container
}
