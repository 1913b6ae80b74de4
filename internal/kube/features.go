package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/nodedeclaredfeatures"
	"k8s.io/component-helpers/nodedeclaredfeatures/features"
	"k8s.io/component-helpers/nodedeclaredfeatures/features/volumebindmountoptions"
)

// NeededFeatures names what a node must declare for the scheduler to give it a pod. Most pods need nothing.
func NeededFeatures(spec *corev1.PodSpec) (names []string) {
	pod := &nodedeclaredfeatures.PodInfo{Spec: spec}
	for _, feature := range features.AllFeatures {
		if feature.InferForScheduling(pod) {
			names = append(names, feature.Name())
		}
	}
	return names
}

// keptFeatures leaves out what a pod needs for its volume mounts, which are not read of a pod that exists.
func keptFeatures(spec *corev1.PodSpec) []string {
	names := slices.DeleteFunc(NeededFeatures(spec), func(name string) bool {
		return name == volumebindmountoptions.Feature.Name()
	})
	return append([]string(nil), names...)
}

// keepFeatureNeeds copies the fields on which keptFeatures depends.
func keepFeatureNeeds(to, from *corev1.PodSpec) {
	if from.HostNetwork && from.HostUsers != nil && !*from.HostUsers {
		to.HostNetwork, to.HostUsers = true, from.HostUsers
	}
	keepRules := func(to, from []corev1.Container) {
		for i := range from {
			for _, rule := range from[i].RestartPolicyRules {
				to[i].RestartPolicyRules = append(to[i].RestartPolicyRules,
					corev1.ContainerRestartRule{Action: rule.Action})
			}
		}
	}
	keepRules(to.Containers, from.Containers)
	keepRules(to.InitContainers, from.InitContainers)
}
