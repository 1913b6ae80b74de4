package kube

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Workload is the object that a person would edit to change the pod. It is zero if the pod has no controller.
// It goes by the names that controllers give to what they make; state.View.Workload first asks the objects.
func (d *PodDetails) Workload() Owner {
	name := d.Controller.Name
	at := strings.LastIndexByte(name, '-')
	if at <= 0 {
		return d.Controller
	}
	hasHash := func(label string) (stem string, found bool) {
		stem, found = strings.CutSuffix(name, "-"+d.Labels[label])
		return stem, found && d.Labels[label] != ""
	}
	switch d.Controller.Kind {
	case "ReplicaSet":
		if stem, found := hasHash(appsv1.DefaultDeploymentUniqueLabelKey); found {
			return Owner{Kind: "Deployment", Name: stem}
		}
		if stem, found := hasHash("rollouts-pod-template-hash"); found {
			return Owner{Kind: "Rollout", Name: stem}
		}
	case "ReplicationController":
		if d.Labels["deploymentconfig"] == name[:at] {
			return Owner{Kind: "DeploymentConfig", Name: name[:at]}
		}
	case "Job":
		if isScheduledTime(name[at+1:]) {
			return Owner{Kind: "CronJob", Name: name[:at]}
		}
	}
	return d.Controller
}

// isScheduledTime recognises the end of the name that a CronJob gives a Job: minutes since 1970.
// The range, from 2019 to 2046, leaves out a date such as 20261201.
func isScheduledTime(text string) bool {
	minutes, err := strconv.Atoi(text)
	return err == nil && minutes >= 26_000_000 && minutes < 40_000_000
}

// ControllerOf is zero for an object that has no controller.
func ControllerOf(object Object) Owner {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return Owner{}
	}
	return Owner{Kind: owner.Kind, Name: owner.Name}
}

func trimReplicaSet(set *appsv1.ReplicaSet) *appsv1.ReplicaSet {
	meta := nameOf(set)
	meta.OwnerReferences = trimOwners(set)
	return &appsv1.ReplicaSet{TypeMeta: set.TypeMeta, ObjectMeta: meta}
}

func trimCronJob(job *batchv1.CronJob) *batchv1.CronJob {
	return &batchv1.CronJob{TypeMeta: job.TypeMeta, ObjectMeta: ownedMeta(job)}
}

// OwnerOf is what made a workload, such as an operator's resource, or zero. Not every operator marks it the controller.
func OwnerOf(workload Object) Owner {
	owners := ownedMeta(workload).OwnerReferences
	if owners == nil {
		return Owner{}
	}
	return Owner{Kind: owners[0].Kind, Name: owners[0].Name}
}

// ownedMeta names a workload, with its controller or else its first owner.
func ownedMeta(workload Object) metav1.ObjectMeta {
	meta := nameOf(workload)
	meta.OwnerReferences = trimOwners(workload)
	if owners := workload.GetOwnerReferences(); meta.OwnerReferences == nil && len(owners) > 0 {
		first := owners[0]
		meta.OwnerReferences = []metav1.OwnerReference{{APIVersion: first.APIVersion, Kind: first.Kind,
			Name: first.Name}}
	}
	return meta
}

// trimOwners keeps only the controller.
func trimOwners(object Object) []metav1.OwnerReference {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return nil
	}
	return []metav1.OwnerReference{
		{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, Controller: owner.Controller},
	}
}
