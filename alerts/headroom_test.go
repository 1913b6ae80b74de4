package alerts

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func quota(hard, used string) *corev1.ResourceQuota {
	quota := &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "team"},
		Spec:       corev1.ResourceQuotaSpec{Hard: fixture.Resources(hard)},
		Status:     corev1.ResourceQuotaStatus{Hard: fixture.Resources(hard), Used: fixture.Resources(used)},
	}
	kube.ResourceQuota.Stamp(quota)
	return quota
}

func classFaults(t *testing.T) []fault {
	const alert = "CapacityClassDoesNotFit class=large resource_pool=default"
	const lesser = "CapacityClassDoesNotFitInfo class=large resource_pool=default severity=info"
	withClass := func(cpu string, c cluster) *collector.Snapshot {
		return c.snapshotUnder(t, "resourcePools: [{name: default, default: true, namespace: shop, classes: [{name: large, cpu: "+cpu+", memory: 1Gi}]}]")
	}
	fullKarpenter := karpenter().node("n1", light, requesting("cpu=3900m"))
	return []fault{
		{"a class does not fit", alert, 15 * time.Minute, "default/large has room for 0 more pods, and no autoscaler will change that. It is limited by cpu.",
			withClass("4", plain().node("n1", light, requesting("cpu=6001m"))), withClass("4", plain().node("n1", light, requesting("cpu=6")))},
		{"a class outgrows the nodes that Karpenter chose", lesser, 15 * time.Minute, "has room for 0 more pods",
			withClass("3921m", fullKarpenter), withClass("3920m", fullKarpenter)},
		{"a class on a managed pool", lesser, 15 * time.Minute, "unknown whether an autoscaler would add a node",
			withClass("1", gke().node("n1", light, requesting("cpu=931m"))), withClass("1", gke().node("n1", light, requesting("cpu=930m")))},
		{"a quota stops a class that could grow", alert, 15 * time.Minute, "It is limited by quota.",
			withClass("2", karpenter().node("n1", light).and(quota("requests.cpu=4", "requests.cpu=2001m"))),
			withClass("2", karpenter().node("n1", light).and(quota("requests.cpu=4", "requests.cpu=2")))},
	}
}

func quotaFaults(t *testing.T) []fault {
	var all []fault
	for _, key := range []string{"requests.cpu", "limits.memory", "requests.nvidia.com/gpu", "pods", "fast.storageclass.storage.k8s.io/requests.storage"} {
		// Neither a spent count of objects nor a ban is a fault.
		const others = " services.loadbalancers=1 count/secrets=1 requests.ephemeral-storage=0"
		using := func(used string) *collector.Snapshot {
			return plain().node("n1", light).and(quota(key+"=100"+others, key+"="+used+others)).snapshot(t)
		}
		all = append(all, fault{"a quota on " + key, "CapacityQuotaNearlySpent namespace=shop resource=" + key + " resourcequota=team", 30 * time.Minute,
			"Namespace shop has used 91% of the " + key + " that its quota team allows.", using("91"), using("90")})
	}
	return all
}

func idleFaults(t *testing.T) []fault {
	const settings = `idle:
  selector: notebook
  hibernateAfter: 1d
  deleteAfter: 7d
  owner: {apiVersion: example.com/v1, kind: Notebook, resource: notebooks, nameLabel: notebook, hibernatedSince: {annotation: stopped}}`
	quietFor := func(window time.Duration) *collector.Snapshot {
		c := plain().node("n1", light)
		for i := range 2 {
			name := fmt.Sprint("notebook-", i)
			pod, reading := fixture.Pod("shop/"+name, "n1", "cpu=1", ""), fixture.PodMetrics("shop/"+name, "cpu=5m memory=100Mi", start())
			pod.Labels, reading.Window.Duration = map[string]string{"notebook": name}, window
			c = c.and(pod, reading)
		}
		return c.snapshotUnder(t, settings)
	}
	stoppedFor := func(duration time.Duration) *collector.Snapshot {
		return plain().node("n1", light).and(&kube.CustomResource{ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: "old", Annotations: map[string]string{"stopped": start().Add(-duration).Format(time.RFC3339)},
		}}).snapshotUnder(t, "classes: [{name: small, cpu: 1, memory: 1Gi}]\n"+settings)
	}
	return []fault{
		{"due for hibernation", "CapacityIdleWorkloadsOverdue action=hibernate severity=info", time.Hour,
			"2 workloads should have been hibernated by now.", quietFor(day), quietFor(day - time.Second)},
		{"due for deletion", "CapacityIdleWorkloadsOverdue action=delete resource_pool=default severity=info", time.Hour,
			"1 workload of resource pool default should have been deleted by now.", stoppedFor(7 * day), stoppedFor(7*day - time.Second)},
	}
}
