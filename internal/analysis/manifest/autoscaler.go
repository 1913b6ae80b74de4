package manifest

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// autoscaler is a HorizontalPodAutoscaler of any version, or a custom resource that works like one.
type autoscaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Target      scaleTarget `json:"scaleTargetRef"`
		MinReplicas int32       `json:"minReplicas"`
		// The rest are listed so that they are not taken for misspellings.
		MaxReplicas jsontext.Value `json:"maxReplicas"`
		Metrics     jsontext.Value `json:"metrics"`
		Behavior    jsontext.Value `json:"behavior"`
		TargetCPU   jsontext.Value `json:"targetCPUUtilizationPercentage"`
	} `json:"spec"`
	Status jsontext.Value `json:"status"`
}

type scaleTarget struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

// scale raises the target to the autoscaler's minimum. It reports whether all the pods that this takes are counted.
func (a *autoscaler) scale(id objectID, entries map[objectID]*entry) (counted bool) {
	minimum, isHPA := int64(a.Spec.MinReplicas), id.kind == "HorizontalPodAutoscaler"
	target := entries[objectID{cmp.Or(a.Spec.Target.Kind, "Deployment"), id.namespace, a.Spec.Target.Name}]
	if target == nil || target.workload == nil {
		// An HPA does not start a workload that has no replicas, so a minimum of 1 adds no pod.
		return minimum == 0 || isHPA && minimum == 1
	}
	workload := target.workload
	target.needsCount = false
	if workload.Replicas < minimum && (workload.Replicas > 0 || !isHPA) {
		workload.Replicas = minimum
		target.assume(RaisedToMinimum.With(workload.String(), id.String()).Counting(minimum))
	}
	return true
}
