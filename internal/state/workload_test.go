package state_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

func TestAPodsWorkloadIsItsTopOwner(t *testing.T) {
	owned := func(namespace, name, kind, owner string) metav1.ObjectMeta {
		meta := metav1.ObjectMeta{Namespace: namespace, Name: name}
		if kind != "" {
			meta.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: owner, Controller: new(true)}}
		}
		return meta
	}
	owners := []kube.Object{
		&appsv1.ReplicaSet{ObjectMeta: owned("a", "adopted", "Deployment", "web")},
		&appsv1.ReplicaSet{ObjectMeta: owned("a", "orphan-5d9", "", "")},
		&appsv1.ReplicaSet{ObjectMeta: owned("b", "elsewhere", "Deployment", "web")},
		&batchv1.Job{ObjectMeta: owned("a", "by-hand", "CronJob", "backup")},
		&batchv1.Job{ObjectMeta: owned("a", "ticket-30000000", "", "")},
	}
	for _, c := range []struct{ kind, name, labels, want string }{
		{"", "", "", "/"},
		{"StatefulSet", "db-1", "", "StatefulSet/db-1"},
		{"ReplicaSet", "web-api-5d9", "pod-template-hash=5d9", "Deployment/web-api"},
		{"ReplicaSet", "web-api", "pod-template-hash=5d9", "ReplicaSet/web-api"},
		{"ReplicaSet", "web-api", "", "ReplicaSet/web-api"},
		{"ReplicaSet", "canary-77b", "rollouts-pod-template-hash=77b", "Rollout/canary"},
		{"ReplicationController", "old-3", "deploymentconfig=old", "DeploymentConfig/old"},
		{"ReplicationController", "old-3", "", "ReplicationController/old-3"},
		{"Job", "nightly-report-29935440", "", "CronJob/nightly-report"},
		{"Job", "migrate-20261201", "", "Job/migrate-20261201"},
		{"Job", "migrate-2", "", "Job/migrate-2"},
		// Where the object between is known, its word counts.
		{"ReplicaSet", "adopted", "", "Deployment/web"},
		{"ReplicaSet", "orphan-5d9", "pod-template-hash=5d9", "ReplicaSet/orphan-5d9"},
		{"ReplicaSet", "elsewhere", "", "ReplicaSet/elsewhere"},
		{"Job", "by-hand", "", "CronJob/backup"},
		{"Job", "ticket-30000000", "", "Job/ticket-30000000"},
	} {
		pod := fixture.Pod("a/p", "", "", "")
		pod.Labels = fixture.Pairs(c.labels)
		pod.OwnerReferences = owned("", "", c.kind, c.name).OwnerReferences
		view := statetest.Dump(t, append(owners, pod)...)
		if got := view.Workload(view.Pods[""][0]); got.Kind+"/"+got.Name != c.want {
			t.Errorf("%s %s with the labels %q: got %v, want %s", c.kind, c.name, c.labels, got, c.want)
		}
	}
}
