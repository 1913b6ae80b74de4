package demo

import (
	_ "embed" // for the configuration
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// Config is the configuration file of the example: its resource pools, idle rules and made-up prices.
//
//go:embed config.yaml
var Config string

const day = 24 * time.Hour

// notebook is a pod whose reading is the mean over a window.
// The example has no history, so a long window stands in for it.
type notebook struct {
	name, priorityClass, requests, usage string
	window, lastActivity                 time.Duration
}

// addNotebooks adds a pool whose free room is split into pieces too small for the class large.
func (c *cluster) addNotebooks() {
	const (
		research = "resource-pool-research"
		small    = "cpu=500m memory=1Gi"
		medium   = "cpu=1 memory=4Gi"
		standard = "cpu=2 memory=8Gi"
	)
	c.addNotebookNode("notebooks-1", "cpu=1980m memory=8900Mi",
		notebook{"protein-folding", research, standard, "cpu=1850m memory=6800Mi", time.Minute, 2 * time.Hour},
		notebook{"coursework", "", medium, "cpu=4m memory=1300Mi", 31 * time.Hour, 32 * time.Hour})
	c.addNotebookNode("notebooks-2", "cpu=160m memory=4100Mi",
		notebook{"survey-analysis", research, standard, "cpu=12m memory=2900Mi", 5 * time.Hour, 6 * time.Hour},
		notebook{"scratch", "", small, "cpu=25m memory=400Mi", time.Hour, 10 * time.Minute})
	c.addNotebookNode("notebooks-3", "cpu=830m memory=4400Mi",
		notebook{"forecast", "", medium, "cpu=700m memory=2700Mi", time.Minute, time.Minute},
		notebook{"tutorial", "", medium, "cpu=3m memory=900Mi", 2 * time.Hour, 3 * time.Hour})
	c.addOwner("thesis-draft", "kubeflow-resource-stopped", 20*day)
	c.addOwner("workshop", "kubeflow-resource-stopped", 3*day)

	c.addPoolQuota("research", "requests.cpu=5 requests.memory=17Gi", "requests.cpu=4 requests.memory=16Gi")
	c.addPoolQuota("gpu", "requests.cpu=16 requests.memory=64Gi requests.nvidia.com/gpu=4",
		"requests.cpu=0 requests.memory=0 requests.nvidia.com/gpu=0")
}

// addPoolQuota adds what the quotas command prints for a resource pool, as the cluster then holds it.
func (c *cluster) addPoolQuota(pool, hard, used string) {
	name := "resource-pool-" + pool
	class := &schedulingv1.PriorityClass{
		ObjectMeta: metav1.ObjectMeta{Name: name}, PreemptionPolicy: new(corev1.PreemptNever),
	}
	scope := corev1.ScopedResourceSelectorRequirement{
		ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn, Values: []string{name},
	}
	quota := &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: "notebooks", Name: name},
		Spec: corev1.ResourceQuotaSpec{
			Hard:          fixture.Resources(hard),
			ScopeSelector: &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{scope}},
		},
		Status: corev1.ResourceQuotaStatus{Hard: fixture.Resources(hard), Used: fixture.Resources(used)},
	}
	c.objects = append(c.objects, class, quota)
}

func (c *cluster) addNotebookNode(name, usage string, notebooks ...notebook) {
	node := c.addNode(name, machine{
		labels: "eks.amazonaws.com/nodegroup=notebooks " +
			"node.kubernetes.io/instance-type=m5a.xlarge " +
			"topology.kubernetes.io/zone=zone-a",
		version:     "v1.34.2-eks-ecaa3a6",
		image:       "Amazon Linux 2023.9.20251117",
		capacity:    "cpu=4 memory=16164852Ki ephemeral-storage=20893676Ki pods=58",
		allocatable: "cpu=3920m memory=15148020Ki ephemeral-storage=18181869946",
	}, usage)
	node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Value: "notebooks", Effect: corev1.TaintEffectNoSchedule}}
	for _, n := range notebooks {
		id := "notebooks/" + n.name + "-0"
		limits := "memory=" + fixture.Pairs(n.requests)["memory"]
		pod := c.addPod(node.Name, workload{id: id, requests: n.requests, limits: limits})
		pod.Labels, pod.Spec.PriorityClassName = map[string]string{"notebook-name": n.name}, n.priorityClass
		reading := fixture.PodMetrics(id, n.usage, Now())
		reading.Window.Duration = n.window
		c.objects = append(c.objects, reading)
		c.addOwner(n.name, "notebooks.kubeflow.org/last-activity", n.lastActivity)
	}
}

func (c *cluster) addOwner(name, annotation string, ago time.Duration) {
	owner := &kube.CustomResource{ObjectMeta: metav1.ObjectMeta{
		Namespace:   "notebooks",
		Name:        name,
		Annotations: map[string]string{annotation: Now().Add(-ago).Format(time.RFC3339)},
	}}
	kube.Kind{APIVersion: "kubeflow.org/v1", Name: "Notebook"}.Stamp(owner)
	c.objects = append(c.objects, owner)
}
