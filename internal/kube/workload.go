package kube

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
)

// Workload is the object that a person would edit to change the pod. It is zero if the pod has no controller.
// ReplicaSets are not read, so a Deployment is recognised by the name that it gives them: its own, and the hash.
func (d *PodDetails) Workload() Owner {
	hash := d.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	deployment, hasHash := strings.CutSuffix(d.Controller.Name, "-"+hash)
	if d.Controller.Kind == "ReplicaSet" && hash != "" && hasHash {
		return Owner{Kind: "Deployment", Name: deployment}
	}
	return d.Controller
}
