package manifest

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Kinds lists the kinds that a Builder knows. OtherKind covers the rest.
func Kinds() []kube.Kind {
	kinds := append(controllerKinds(),
		strictKind[corev1.Pod, corev1.Pod]("v1", "Pod"),
		strictKind[autoscaler, autoscaler]("autoscaling/v2", "HorizontalPodAutoscaler"),
	)
	for _, policy := range append(kube.Kinds(kube.ForAdmission|kube.ForManifests), kube.ResourceQuota) {
		if slices.ContainsFunc(kinds, policy.Is) {
			continue // in a manifest it is a workload
		}
		newPolicy := policy.New
		policy.New = func() kube.Object { return &strictObject{Object: newPolicy(), schema: newPolicy()} }
		kinds = append(kinds, policy)
	}
	return kinds
}

func controllerKinds() []kube.Kind {
	return []kube.Kind{
		strictKind[controller, corev1.ReplicationController]("v1", "ReplicationController"),
		strictKind[controller, appsv1.Deployment]("apps/v1", "Deployment"),
		strictKind[controller, appsv1.StatefulSet]("apps/v1", "StatefulSet"),
		strictKind[controller, appsv1.ReplicaSet]("apps/v1", "ReplicaSet"),
		strictKind[controller, appsv1.DaemonSet]("apps/v1", "DaemonSet"),
		strictKind[controller, batchv1.Job]("batch/v1", "Job"),
		strictKind[controller, batchv1.CronJob]("batch/v1", "CronJob"),
	}
}

// OtherKind reads an object of any kind that Kinds lacks.
func OtherKind(apiVersion, name string) (kube.Kind, bool) {
	kind := kube.Kind{APIVersion: apiVersion, Name: name, New: func() kube.Object { return &otherObject{} }}
	// A quota charges more than a count for a Service.
	if kube.Group(apiVersion) == "" && name == "Service" {
		kind.New = func() kube.Object { return &corev1.Service{} }
	}
	return kind, true
}

// checkSpelling refuses a kind that we know under a wrong apiVersion, and a misspelt kind where a group is known to
// have no other. A custom resource's group has a dot, so it is never refused.
func checkSpelling(kind kube.Kind) error {
	group := kube.Group(kind.APIVersion)
	if strings.Contains(group, ".") {
		return nil
	}
	var ofGroup []string
	for _, known := range Kinds() {
		if known.Name == kind.Name {
			return fmt.Errorf("apiVersion: a %s is served only as %s", kind.Name, known.APIVersion)
		}
		if kube.Group(known.APIVersion) == group {
			ofGroup = append(ofGroup, known.Name)
		}
	}
	if slices.Contains([]string{"apps", "batch", "autoscaling"}, group) && kind.Name != "ControllerRevision" {
		const format = "kind: %s has no %s: is it a misspelling of %s?"
		return fmt.Errorf(format, kind.APIVersion, kind.Name, strings.Join(ofGroup, " or "))
	}
	return nil
}
