package demo

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const (
	templateHash = "6d8f7c9b5"
	appLabel     = "app.kubernetes.io/name"
)

// addControllers gives the running pods what decides whether they can move, and where to.
func (c *cluster) addControllers() {
	for _, object := range c.objects {
		pod, isPod := object.(*corev1.Pod)
		if isPod && len(pod.OwnerReferences) == 0 && (pod.Spec.NodeName != "" || pod.Namespace == "shop") {
			control(pod)
		}
	}
	c.addRules()
}

// appOf is a pod's name without its number.
func appOf(pod *corev1.Pod) string { return strings.TrimRight(pod.Name, "-0123456789") }

func control(pod *corev1.Pod) {
	app := appOf(pod)
	switch {
	case app == "report": // someone started it by hand
	case app == "kube-apiserver", app == "etcd":
		pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "mirror"}
	case app == "etl": // a CronJob names its Jobs by the minute for which they were scheduled
		ownByJob(fmt.Sprint(app, "-", pod.CreationTimestamp.Unix()/60), pod)
	case app == "train-small":
		ownByJob(app, pod)
	case strings.HasSuffix(pod.Name, "-0"):
		fixture.OwnedBy("StatefulSet", app, pod)
	default:
		fixture.OwnedBy("ReplicaSet", app+"-"+templateHash, pod)
		setLabel(pod, appsv1.DefaultDeploymentUniqueLabelKey, templateHash)
	}
}

func ownByJob(name string, pod *corev1.Pod) {
	fixture.OwnedBy("Job", name, pod).OwnerReferences[0].APIVersion = "batch/v1"
}

func setLabel(pod *corev1.Pod, key, value string) {
	metav1.SetMetaDataLabel(&pod.ObjectMeta, key, value)
}

func (c *cluster) addRules() {
	for _, object := range c.objects {
		pod, isPod := object.(*corev1.Pod)
		if !isPod || pod.Spec.NodeName == "" || kube.ControllerOf(pod).Kind == "DaemonSet" {
			continue
		}
		app, spec := appOf(pod), &pod.Spec
		setLabel(pod, appLabel, app)
		switch {
		case app == "web":
			spec.NodeSelector = fixture.Pairs("cloud.google.com/gke-nodepool=general")
			spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				TopologyKey: corev1.LabelTopologyZone, MaxSkew: 1, WhenUnsatisfiable: corev1.DoNotSchedule,
				LabelSelector: selectApp(app),
			}}
		case app == "search":
			index := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
			spec.Volumes = []corev1.Volume{{Name: "index", VolumeSource: index}}
		case app == "mailer":
			pod.Annotations = map[string]string{kube.SafeToEvictAnnotation: "false"}
		case app == "prometheus":
			c.addVolume(pod, corev1.LabelTopologyZone, "zone-c")
		case app == "postgres":
			c.addVolume(pod, corev1.LabelHostname, spec.NodeName)
		case pod.Namespace == "ml":
			spec.Tolerations = []corev1.Toleration{{Key: "nvidia.com/gpu", Operator: corev1.TolerationOpExists}}
		case pod.Namespace == "notebooks":
			spec.NodeSelector = fixture.Pairs("eks.amazonaws.com/nodegroup=notebooks")
			spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Value: "notebooks"}}
		}
	}
	one := new(intstr.FromInt32(1))
	c.addBudget("shop", "api", policyv1.PodDisruptionBudgetSpec{MaxUnavailable: one})
	c.addBudget("billing", "invoices", policyv1.PodDisruptionBudgetSpec{MinAvailable: one})
}

func selectApp(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: app}}
}

func (c *cluster) addBudget(namespace, app string, spec policyv1.PodDisruptionBudgetSpec) {
	spec.Selector = selectApp(app)
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: app}, Spec: spec}
	c.objects = append(c.objects, budget)
}

// addVolume mounts in a pod a volume that only the nodes with a label reach.
func (c *cluster) addVolume(pod *corev1.Pod, key, value string) {
	name, modes := "data-"+pod.Name, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	pod.Spec.Volumes = []corev1.Volume{kube.ClaimedVolume("data", name)}
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: name, Annotations: fixture.Pairs("pv.kubernetes.io/bind-completed=yes"),
		},
		Spec: corev1.PersistentVolumeClaimSpec{VolumeName: name, AccessModes: modes},
	}
	reach := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}
	terms := []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{reach}}}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
		AccessModes: modes, ClaimRef: &corev1.ObjectReference{Namespace: pod.Namespace, Name: name},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}},
	}}
	c.objects = append(c.objects, claim, volume)
}
