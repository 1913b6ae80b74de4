// Package simulatetest builds small clusters with running pods, for tests of what moves them.
package simulatetest

import (
	"fmt"
	"math/rand/v2"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// The labels that Node sets, and the CSI driver of Volume.
const (
	Host   = corev1.LabelHostname
	Zone   = corev1.LabelTopologyZone
	Pool   = "karpenter.sh/nodepool"
	Driver = "disk.example.com"
)

// Node has 4Gi for each core, all of it allocatable.
func Node(name, pool, zone string, cores int) *corev1.Node {
	labels := fmt.Sprintf("%s=%s %s=%s %s=%s", Host, name, Pool, pool, Zone, zone)
	return fixture.Node(name, labels, fmt.Sprintf("cpu=%d memory=%dGi pods=110", cores, 4*cores), "")
}

// Pod is the Ready pod shop/APP-INDEX of the ReplicaSet APP, labelled app=APP, with these YAML fields in its spec.
func Pod(app string, index int, node, requests, spec string) *corev1.Pod {
	pod := fixture.OwnedBy("ReplicaSet", app, fixture.Pod(fmt.Sprintf("shop/%s-%d", app, index), node, requests, ""))
	pod.Labels = map[string]string{"app": app}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	Fill(&pod.Spec, spec)
	return pod
}

// Fill sets YAML fields of an object. It panics on bad YAML.
func Fill[T any](object *T, fields string) *T {
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), object); err != nil {
		panic(err)
	}
	return object
}

// Spread is the field of a pod's spec that spreads an app by a key with a maxSkew of 1.
func Spread(key, app, more string) string {
	return fmt.Sprintf("topologySpreadConstraints: [{topologyKey: %q, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, "+
		"labelSelector: {matchLabels: {app: %q}}, %s}]", key, app, more)
}

// Affinity is the field of a pod's spec that has one required term of podAffinity or podAntiAffinity.
func Affinity(kind, key, app string) string {
	return fmt.Sprintf("affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: "+
		"[{topologyKey: %q, labelSelector: {matchLabels: {app: %q}}}]}}", kind, key, app)
}

// Volume mounts a new claim in a pod. It returns the claim, and its volume, which only nodes with a label reach.
func Volume(pod *corev1.Pod, key, value string, mode corev1.PersistentVolumeAccessMode) []kube.Object {
	name := "data-" + pod.Name
	pod.Spec.Volumes = append(pod.Spec.Volumes, kube.ClaimedVolume("data", name))
	claim := Fill(&corev1.PersistentVolumeClaim{}, fmt.Sprintf(`
		metadata: {namespace: %s, name: %s, annotations: {pv.kubernetes.io/bind-completed: "yes"}},
		spec: {volumeName: %[2]s, accessModes: [%s]}`, pod.Namespace, name, mode))
	volume := Fill(&corev1.PersistentVolume{}, fmt.Sprintf(`metadata: {name: %s}, spec: {
		csi: {driver: %s, volumeHandle: %[1]s}, claimRef: {namespace: %[3]s, name: %[1]s}, nodeAffinity: {required:
		{nodeSelectorTerms: [{matchExpressions: [{key: %[4]q, operator: In, values: [%[5]q]}]}]}}}`,
		name, Driver, pod.Namespace, key, value))
	return []kube.Object{claim, volume}
}

// AttachLimit lets a node attach so many of Volume's volumes.
func AttachLimit(node string, count int) *storagev1.CSINode {
	return Fill(&storagev1.CSINode{}, fmt.Sprintf(
		"metadata: {name: %s}, spec: {drivers: [{name: %s, allocatable: {count: %d}}]}", node, Driver, count))
}

// StorageKinds has an object of the kinds that a dump must show for attach limits to be checked.
func StorageKinds() []kube.Object {
	return []kube.Object{
		&storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: Driver}},
		&storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: "none"}},
		AttachLimit("none", 1),
	}
}

// Cluster is a seeded cluster of the pools general and batch, with every rule of placement somewhere in it.
// No node is overfull, but as in a real cluster a pod need not meet its other rules where it runs now.
func Cluster(seed uint64) []kube.Object {
	random := rand.New(rand.NewPCG(seed, 14))
	objects := StorageKinds()
	var nodes []*corev1.Node
	free := map[string]int{}
	for i := range 4 + random.IntN(12) {
		cores := 4 << random.IntN(2)
		node := Node(fmt.Sprint("node-", i), "general", fmt.Sprint("zone-", i%3), cores)
		if i > 2 && random.IntN(4) == 0 {
			node.Labels[Pool] = "batch"
			Fill(&node.Spec, "taints: [{key: batch, effect: NoSchedule}]")
		}
		agent := Pod("agent", i, node.Name, "cpu=100m memory=64Mi", "tolerations: [{operator: Exists}]")
		objects = append(objects, node, fixture.OwnedBy("DaemonSet", "agent", agent), AttachLimit(node.Name, 2))
		nodes, free[node.Name] = append(nodes, node), cores*1000-100
	}
	for workload := range 2 + random.IntN(2*len(nodes)) {
		app, millis, kind := fmt.Sprint("app", workload), 100*(1+random.IntN(15)), random.IntN(16)
		requests := fmt.Sprintf("cpu=%dm memory=%dMi", millis, millis*(1+random.IntN(4)))
		for replica := range 1 + random.IntN(4) {
			node := nodes[random.IntN(len(nodes))]
			if free[node.Name] < millis {
				continue
			}
			free[node.Name] -= millis
			objects = append(objects, withRule(kind, Pod(app, replica, node.Name, requests, ""), node)...)
		}
	}
	return objects
}

// withRule gives a pod one kind of rule, or none, and returns it with the objects that it then needs.
func withRule(kind int, pod *corev1.Pod, node *corev1.Node) []kube.Object {
	app := pod.Labels["app"]
	specs := []string{
		Spread(Zone, app, ""), Spread(Host, app, ""), Spread(Zone, app, "nodeTaintsPolicy: Honor"),
		Affinity("podAntiAffinity", Host, app), Affinity("podAntiAffinity", Zone, app),
		Affinity("podAffinity", Zone, "app0"), Affinity("podAffinity", Host, app),
		"tolerations: [{key: batch, operator: Exists}]",
		fmt.Sprintf("nodeSelector: {%s: %s}", Zone, node.Labels[Zone]),
	}
	switch kind - len(specs) {
	case 0:
		pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	case 1:
		return append(Volume(pod, Zone, node.Labels[Zone], corev1.ReadWriteOnce), pod)
	case 2:
		return append(Volume(pod, Zone, node.Labels[Zone], corev1.ReadWriteOncePod), pod)
	case 3:
		if !strings.HasSuffix(pod.Name, "-1") {
			break
		}
		// A second pod, which requests nothing, shares the disk.
		disk, sharer := Volume(pod, Zone, node.Labels[Zone], corev1.ReadWriteOnce),
			Pod(app+"-backup", 0, node.Name, "", "")
		sharer.Spec.Volumes = pod.Spec.Volumes
		return append(disk, pod, sharer)
	}
	if kind < len(specs) {
		Fill(&pod.Spec, specs[kind])
	}
	return []kube.Object{pod}
}

// OnePodEach has 4-core nodes n0, n1 and so on, in three zones in turn, each with one pod of the app web.
func OnePodEach(nodes int, requests, spec string) (objects []kube.Object) {
	for i := range nodes {
		name := fmt.Sprint("n", i)
		objects = append(objects, Node(name, "general", fmt.Sprint("z", i%3), 4), Pod("web", i, name, requests, spec))
	}
	return objects
}
