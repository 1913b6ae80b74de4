//go:build e2e

package drain_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const (
	host, zone = simulatetest.Host, simulatetest.Zone
	agentCPU   = 100
)

// seeded is a small cluster. It shares a control plane with others, so it has its own namespace and nodes.
type seeded struct {
	name, event string
	random      *rand.Rand
	nodes       []*corev1.Node
	// going names the nodes that are drained or lost.
	going []string
	// lostZone is set if they are asked about as a zone.
	lostZone string
	// pods are created bound, and then adopted by the controllers among the objects.
	pods     []*corev1.Pod
	objects  []kube.Object
	replicas map[string]int
	// planted is the situation that the seed adds, if any. rival is a pod that is created only just before the event.
	planted string
	rival   *corev1.Pod
	// bare names the pods that have no controller.
	bare []string
	// free has each node's millicores. No pod asks for more memory to a core than a node has.
	free map[string]int
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// newPool has nodes and workloads, to which nothing happens yet. At the size 1, a pod may take half of a node.
func newPool(event string, seed, size int) *seeded {
	c := &seeded{
		name: fmt.Sprint(event, "-", seed), event: event, replicas: map[string]int{}, free: map[string]int{},
		random: rand.New(rand.NewPCG(uint64(seed), uint64(len(event)))),
	}
	capacity := 0
	for i := range 4 + c.random.IntN(5) {
		cores := size * pick(c.random, 4, 4, 8)
		node := simulatetest.Node(fmt.Sprint(c.name, "-", i), "", fmt.Sprint(c.name, "-zone-", i%3), cores)
		delete(node.Labels, simulatetest.Pool)
		node.Labels["case"] = c.name
		node.Annotations = map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
		c.nodes, c.free[node.Name], capacity = append(c.nodes, node), 1000*cores-agentCPU, capacity+1000*cores
	}
	target := capacity * (25 + c.random.IntN(55)) / 100
	for i, requested := 0, 0; requested < target && i < 6+6*size; i++ {
		requested += c.addWorkload(fmt.Sprint("app", i))
	}
	agent := c.template("agent", fmt.Sprintf("cpu=%dm", agentCPU), "")
	c.objects = append(c.objects, &appsv1.DaemonSet{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"}, ObjectMeta: c.meta("agent"),
		Spec: appsv1.DaemonSetSpec{Selector: selecting("agent"), Template: agent},
	})
	return c
}

// newSeeded has some nodes that are drained or lost.
func newSeeded(event string, seed int) *seeded {
	c := newPool(event, seed, 1)
	first, form := c.random.IntN(len(c.nodes)), c.random.IntN(6)
	for i, node := range c.nodes {
		isSecond, sharesZone := i == (first+1)%len(c.nodes), i%3 == first%3
		if i == first || form == 0 && isSecond || form == 1 && sharesZone {
			c.going = append(c.going, node.Name)
		}
	}
	c.plant(seed)
	return c
}

func (c *seeded) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.name, Name: name}
}

func selecting(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func (c *seeded) template(app, requests, spec string) corev1.PodTemplateSpec {
	pod := simulatetest.Pod(app, 0, "", requests, spec)
	if pod.Spec.NodeSelector == nil {
		pod.Spec.NodeSelector = map[string]string{}
	}
	pod.Spec.NodeSelector["case"] = c.name
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}
}

// addWorkload returns the millicores that it requests. Its pods go to consecutive nodes, and so to different zones.
func (c *seeded) addWorkload(app string) int {
	millis, first := 100*(2+c.random.IntN(19)), c.random.IntN(len(c.nodes))
	requests := fmt.Sprintf("cpu=%dm memory=%dMi", millis, millis*(1+c.random.IntN(4)))
	rules := []string{
		simulatetest.Spread(zone, app, ""), simulatetest.Spread(zone, app, "nodeTaintsPolicy: Honor"),
		simulatetest.Spread(host, app, ""),
		simulatetest.Affinity("podAntiAffinity", host, app), simulatetest.Affinity("podAntiAffinity", zone, app),
		simulatetest.Affinity("podAffinity", zone, "app0"),
		"priorityClassName: high", "volumes: [{name: scratch, emptyDir: {}}]",
		"tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}]",
	}
	kind, replicas, rule := c.random.IntN(3*len(rules)), 1+c.random.IntN(3), ""
	if kind < len(rules) {
		rule = rules[kind]
	}
	template := c.template(app, requests, rule)
	hasPort, hasVolume := kind == len(rules), kind == len(rules)+1 || kind == len(rules)+2
	isStateful, isBare := hasVolume || kind == len(rules)+3, kind == len(rules)+4
	if hasPort {
		port := int32(8000 + len(c.objects))
		template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: port, HostPort: port}}
	}
	if hasVolume || isBare {
		replicas = 1
	}
	var nodes []*corev1.Node
	for _, node := range slices.Concat(c.nodes[first:], c.nodes[:first]) {
		if len(nodes) < replicas && c.free[node.Name] >= millis {
			nodes, c.free[node.Name] = append(nodes, node), c.free[node.Name]-millis
		}
	}
	if len(nodes) == 0 {
		return 0
	}
	if hasVolume {
		key, mode := pick(c.random, zone, zone, zone, host), pick(c.random, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
		template.Spec.Volumes = c.addVolume(c.name+"-"+app, key, nodes[0], mode)
	}
	pods := c.addPods(app, template, nodes...)
	if isBare {
		c.bare = append(c.bare, pods[0].Name)
		return millis
	}
	c.addController(app, template, pods, isStateful)
	if c.random.IntN(5) == 0 {
		c.addBudget(app, pick(c.random, "maxUnavailable: 1", "maxUnavailable: 1", "maxUnavailable: 40%",
			"minAvailable: 1", "minAvailable: 50%", "minAvailable: 2"))
	}
	return millis * len(nodes)
}

func (c *seeded) addPods(app string, template corev1.PodTemplateSpec, nodes ...*corev1.Node) (pods []*corev1.Pod) {
	for i, node := range nodes {
		pod := simulatetest.Pod(app, i, "", "", "")
		pod.Namespace, pod.OwnerReferences, pod.Spec = c.name, nil, *template.Spec.DeepCopy()
		pod.Spec.NodeName, pods = node.Name, append(pods, pod)
	}
	c.pods = append(c.pods, pods...)
	return pods
}

// addVolume makes the claim data-NAME, of a disk that is reached by the nodes that share a label with one.
func (c *seeded) addVolume(name, key string, node *corev1.Node, mode corev1.PersistentVolumeAccessMode) []corev1.Volume {
	pod, size := fixture.Pod(c.name+"/"+name, "", "", ""), fixture.Resources("storage=1Gi")
	objects := simulatetest.Volume(pod, key, node.Labels[key], mode)
	claim, volume := objects[0].(*corev1.PersistentVolumeClaim), objects[1].(*corev1.PersistentVolume)
	claim.Spec.Resources.Requests, volume.Spec.Capacity, volume.Spec.AccessModes = size, size, claim.Spec.AccessModes
	claim.Annotations = nil // the real controller binds it
	kube.KindOf[*corev1.PersistentVolumeClaim]().Stamp(claim)
	kube.KindOf[*corev1.PersistentVolume]().Stamp(volume)
	c.objects = append(c.objects, objects...)
	return pod.Spec.Volumes
}

func (c *seeded) addController(app string, template corev1.PodTemplateSpec, pods []*corev1.Pod, isStateful bool) kube.Object {
	c.replicas[app] = len(pods)
	count := new(int32(len(pods)))
	var controller kube.Object = &appsv1.ReplicaSet{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ReplicaSet"}, ObjectMeta: c.meta(app),
		Spec: appsv1.ReplicaSetSpec{Replicas: count, Selector: selecting(app), Template: template},
	}
	if isStateful {
		for _, pod := range pods {
			pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
		}
		controller = &appsv1.StatefulSet{
			TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"}, ObjectMeta: c.meta(app),
			Spec: appsv1.StatefulSetSpec{
				Replicas: count, Selector: selecting(app), Template: template,
				PodManagementPolicy: appsv1.ParallelPodManagement,
				UpdateStrategy:      appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
			},
		}
	}
	c.objects = append(c.objects, controller)
	return controller
}

func (c *seeded) addBudget(app, limit string) {
	budget := simulatetest.Fill(&policyv1.PodDisruptionBudget{ObjectMeta: c.meta(app)}, "spec: {"+limit+"}")
	budget.Spec.Selector = selecting(app)
	kube.KindOf[*policyv1.PodDisruptionBudget]().Stamp(budget)
	c.objects = append(c.objects, budget)
}
