package admission

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Usage is what objects other than pods take of quotas, by namespace.
type Usage map[string]corev1.ResourceList

// Add adds one object's usage.
func (u Usage) Add(namespace string, usage corev1.ResourceList) {
	if u[namespace] == nil {
		u[namespace] = corev1.ResourceList{}
	}
	for name, each := range usage {
		total := u[namespace][name]
		total.Add(each)
		u[namespace][name] = total
	}
}

// Remove takes away the usage of an object that its quota has counted already.
func (u Usage) Remove(namespace string, usage corev1.ResourceList) {
	negated := usage.DeepCopy()
	for name, each := range negated {
		each.Neg()
		negated[name] = each
	}
	u.Add(namespace, negated)
}

// AddClaims adds the claims that a StatefulSet makes for its replicas or, for a negative count, takes them away.
func (u Usage) AddClaims(namespace string, templates []corev1.PersistentVolumeClaim, replicas int64) {
	for i := range templates {
		usage := ObjectUsage(corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), &templates[i])
		for name, each := range usage {
			total := each.DeepCopy()
			total.Mul(replicas)
			usage[name] = total
		}
		u.Add(namespace, usage)
	}
}

// ObjectsExceedQuota is the cause for objects that fit a quota only if they replace some that it has counted.
const ObjectsExceedQuota finding.Cause = "objects_exceed_quota"

// Exceeded has a finding for each limit of a quota that the objects would pass if they were all new.
// Not all that exist are read, so this is no firm no.
func (u Usage) Exceeded(quota *corev1.ResourceQuota) (findings finding.List) {
	hard := HardLimits(quota)
	for _, name := range names(hard) {
		limit, used, added := hard[name], quota.Status.Used[name], u[quota.Namespace][name]
		if added.Sign() > 0 && times(limit, used, added) == 0 {
			detail := ObjectsExceedQuota.With(quota.Name, string(name), used.String(), limit.String(), added.String())
			findings = append(findings, finding.NotModelled.About(detail, QuotaObject(quota)))
		}
	}
	return findings
}

// QuotaObject names a quota.
func QuotaObject(quota *corev1.ResourceQuota) finding.Object {
	return finding.Object{Kind: kube.ResourceQuota.Name, Namespace: quota.Namespace, Name: quota.Name}
}

// ownedResources has what a controller must create before it can create a pod.
var ownedResources = map[schema.GroupKind]corev1.ResourceName{
	{Group: "apps", Kind: "Deployment"}:                    "count/replicasets.apps",
	{Group: "argoproj.io", Kind: "Rollout"}:                "count/replicasets.apps",
	{Group: "apps", Kind: "StatefulSet"}:                   "count/controllerrevisions.apps",
	{Group: "apps", Kind: "DaemonSet"}:                     "count/controllerrevisions.apps",
	{Group: "batch", Kind: "CronJob"}:                      "count/jobs.batch",
	{Group: "apps.openshift.io", Kind: "DeploymentConfig"}: "count/replicationcontrollers",
}

// ObjectUsage is what creating one object takes of a quota, under every name that a quota may use.
// Pods are left to Allowances.
func ObjectUsage(kind schema.GroupVersionKind, object metav1.Object) corev1.ResourceList {
	usage := corev1.ResourceList{}
	if _, isPod := object.(*corev1.Pod); isPod {
		return usage
	}
	guessed, _ := meta.UnsafeGuessKindToResource(kind)
	// The guess is wrong for a kind such as Gateway, and a name that no quota has does no harm.
	for _, plural := range []string{guessed.Resource, strings.ToLower(kind.Kind) + "s"} {
		name := schema.GroupResource{Group: kind.Group, Resource: plural}.String()
		usage[corev1.ResourceName("count/"+name)] = count(1)
		if kind.Group == "" {
			usage[corev1.ResourceName(name)] = count(1)
		}
	}
	if owned, ok := ownedResources[kind.GroupKind()]; ok {
		usage[owned] = count(1)
	}
	switch o := object.(type) {
	case *corev1.Service:
		addServiceUsage(usage, &o.Spec)
	case *corev1.PersistentVolumeClaim:
		addClaimUsage(usage, o)
	}
	return usage
}

func count(n int64) resource.Quantity { return *resource.NewQuantity(n, resource.DecimalSI) }

func addServiceUsage(usage corev1.ResourceList, spec *corev1.ServiceSpec) {
	isBalancer := spec.Type == corev1.ServiceTypeLoadBalancer
	if isBalancer {
		usage[corev1.ResourceServicesLoadBalancers] = count(1)
	}
	allocates := spec.Type == corev1.ServiceTypeNodePort ||
		isBalancer && (spec.AllocateLoadBalancerNodePorts == nil || *spec.AllocateLoadBalancerNodePorts)
	var nodePorts int64
	for _, port := range spec.Ports {
		if allocates || isBalancer && port.NodePort != 0 {
			nodePorts++
		}
	}
	usage[corev1.ResourceServicesNodePorts] = count(nodePorts)
}

func addClaimUsage(usage corev1.ResourceList, claim *corev1.PersistentVolumeClaim) {
	size := claim.Spec.Resources.Requests[corev1.ResourceStorage]
	usage[corev1.ResourceRequestsStorage] = size
	named := cmp.Or(claim.Spec.StorageClassName, new(""))
	if class := cmp.Or(claim.Annotations[corev1.BetaStorageClassAnnotation], *named); class != "" {
		prefix := corev1.ResourceName(class + ".storageclass.storage.k8s.io/")
		usage[prefix+corev1.ResourceRequestsStorage] = size
		usage[prefix+corev1.ResourcePersistentVolumeClaims] = count(1)
	}
}
