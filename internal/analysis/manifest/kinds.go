package manifest

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// misfiled is a workload under an apiVersion that does not serve it.
type misfiled struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	servedAs          string
}

func workloadKinds() []kube.Kind {
	kinds := []kube.Kind{
		{APIVersion: kube.Pod.APIVersion, Name: kube.Pod.Name, New: func() kube.Object { return &podDocument{} }},
		{APIVersion: "autoscaling/v2", Name: "HorizontalPodAutoscaler", New: func() kube.Object { return &scaler{} }},
	}
	for apiVersion, names := range map[string][]string{
		"v1":                   {"ReplicationController"},
		"apps/v1":              {"Deployment", "StatefulSet", "ReplicaSet", "DaemonSet"},
		"batch/v1":             {"Job", "CronJob"},
		"apps.openshift.io/v1": {"DeploymentConfig"},
	} {
		for _, name := range names {
			kinds = append(
				kinds,
				kube.Kind{APIVersion: apiVersion, Name: name, New: func() kube.Object { return &controller{} }},
			)
			// The first kind that matches counts, so the right apiVersion never reaches these.
			for _, wrong := range []string{"v1", "apps/v1", "batch/v1", "extensions/v1beta1"} {
				kinds = append(
					kinds,
					kube.Kind{
						APIVersion: wrong,
						Name:       name,
						New:        func() kube.Object { return &misfiled{servedAs: apiVersion} },
					},
				)
			}
		}
	}
	return kinds
}
