package simulatetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// Busy is a seeded EKS node group of 16-core nodes in three zones, with a share of its CPU requested by workloads of
// every size. Some are spread over zones, some keep their replicas apart, and some have zonal disks or budgets.
func Busy(nodes int, share float64) []kube.Object {
	const cores, agentMillis = 16, 100
	b := &busy{random: rand.New(rand.NewPCG(uint64(nodes), 27)), objects: StorageKinds()}
	for i := range nodes {
		node := Node(fmt.Sprint("node-", i), "", fmt.Sprint("zone-", i%3), cores)
		delete(node.Labels, Pool)
		node.Labels["eks.amazonaws.com/nodegroup"] = "general"
		node.Labels[corev1.LabelInstanceTypeStable] = "m7i.4xlarge"
		agent := Pod("agent", i, node.Name, fmt.Sprintf("cpu=%dm memory=128Mi", agentMillis), "")
		b.objects = append(b.objects, node, fixture.OwnedBy("DaemonSet", "agent", agent), AttachLimit(node.Name, 25))
		b.free = append(b.free, 1000*cores-agentMillis)
	}
	for i, requested := 0, nodes*agentMillis; float64(requested) < share*float64(1000*cores*nodes); i++ {
		first := len(b.objects)
		requested += b.addWorkload(fmt.Sprint("app", i))
		moveTo(fmt.Sprint("team-", i%max(nodes/5, 1)), b.objects[first:])
	}
	return b.objects
}

func moveTo(namespace string, objects []kube.Object) {
	for _, object := range objects {
		if volume, isVolume := object.(*corev1.PersistentVolume); isVolume {
			volume.Spec.ClaimRef.Namespace = namespace
		} else {
			object.SetNamespace(namespace)
		}
	}
}

const templateHash = "7d9f8b6c5d"

type busy struct {
	random  *rand.Rand
	objects []kube.Object
	// free has each node's millicores.
	free []int
}

// addWorkload returns the millicores that it requests.
func (b *busy) addWorkload(app string) (requested int) {
	millis, replicas := 50+10*b.random.IntN(10+b.random.IntN(190)), 2+b.random.IntN(2+b.random.IntN(22))
	requests := fmt.Sprintf("cpu=%dm memory=%dMi", millis, millis*(2+b.random.IntN(3)))
	var rules []string
	kind, firstZone := b.random.IntN(8), b.random.IntN(3)
	isStateful := kind == 4
	if kind <= 2 {
		rules = append(rules, Spread(Zone, app, ""))
	}
	if kind >= 2 && kind <= 4 {
		rules = append(rules, Affinity("podAntiAffinity", Host, app))
	}
	if isStateful {
		replicas = 3
	}
	var taken []int
	for replica := range replicas {
		zone := (firstZone + replica) % 3
		node := b.roomyNode(zone, taken)
		if node < 0 || b.free[node] < millis {
			break
		}
		pod := Pod(app, replica, fmt.Sprint("node-", node), requests, strings.Join(rules, ", "))
		if !isStateful {
			pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = templateHash
			fixture.OwnedBy("ReplicaSet", app+"-"+templateHash, pod)
		} else {
			fixture.OwnedBy("StatefulSet", app, pod)
			b.objects = append(b.objects, Volume(pod, Zone, fmt.Sprint("zone-", zone), corev1.ReadWriteOnce)...)
		}
		b.objects, taken = append(b.objects, pod), append(taken, node)
		b.free[node], requested = b.free[node]-millis, requested+millis
	}
	if !isStateful && len(taken) > 0 {
		pod := Pod(app, 0, "", requests, strings.Join(rules, ", "))
		b.objects = append(b.objects, &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: app},
			Spec: appsv1.DeploymentSpec{
				Replicas: new(int32(len(taken))), Selector: &metav1.LabelSelector{MatchLabels: pod.Labels},
				Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
			},
		})
	}
	if b.random.IntN(2) == 0 {
		b.objects = append(b.objects, Fill(&policyv1.PodDisruptionBudget{}, fmt.Sprintf(
			"metadata: {namespace: shop, name: %s}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: %[1]s}}}",
			app)))
	}
	return requested
}

// roomyNode is the emptiest of a few in a zone, much as the scheduler would choose. It is -1 if they are all taken.
func (b *busy) roomyNode(zone int, taken []int) int {
	best := -1
	for range 8 {
		node := zone + 3*b.random.IntN(len(b.free)/3)
		if !slices.Contains(taken, node) && (best < 0 || b.free[node] > b.free[best]) {
			best = node
		}
	}
	return best
}
